"""How many of LLVM 22's known faults are found from cases on which it is right, and at what cost.

With no argument, from ordinary_cases.mlir. With a folder of LLVM's dialect tests, from those.
Times are CPU seconds of all processes.
"""

import re
import resource
import sys
import threading
from pathlib import Path

from irscope.lit.cases import cases_of
from irscope.review.faults import FaultSearch
from irscope.review.records import Result, Review, ReviewedCase, Settings
from irscope.review.workers import Workers
from irscope.tracing.pipeline import offered_pipelines
from irscope.variations.records import Fault, Rewriter

TOOL = "mlir-opt-22"
ORDINARY = Path(__file__).with_name("ordinary_cases.mlir")
KNOWN = {
    "a padded value inserted with a stride": ("value", "FoldInsertPadIntoFill", ""),
    "a splat packed with a run-time value": ("value", "fold", r"dense<[^[]"),
    "a generic taken for a transpose": ("value", "LinalgTransposeOp", "linalg.generic"),
    "a collapse whose inner dim is 1 at run time": ("value", "CollapseShape", "strided"),
    "unpack(pack) into a shorter dest": ("value", "linalg.unpack", "linalg.pack"),
    "expand(pad) with a late size": ("verifier", "FoldReshapeWithProducerPadOpByExpansion", "dominate"),
    "pack(pad) of an untiled dim": ("verifier", "FoldPadWithPackOp", ""),
    "slice(unpack) of an untiled dim": ("verifier", "linalg.unpack|FoldUnpackWithExtract", "extract_slice"),
    "pad(unpack) with a dynamic dim": ("verifier", "PushDownUnPackThroughPadOp", "dynamic size"),
    "lower_unpack with an untiled unit dim": ("verifier", "lower_unpack", "out-of-bounds"),
    "a pack decomposed with a dynamic dim": ("crash", "DecomposeOuterUnitDimsPackOpPattern", r"\?"),
    "an expand with two dynamic dims in a group": ("crash", "ExpandShape", r"\?x\?"),
    "an attribute lost": ("attribute", "FoldConsecutiveConstantPadding|FoldCollapseOfCastOp", ""),
}
"""Each fault's kind, and expressions that its pattern and its input or message match."""
_PATTERNS = "--test-linalg-transform-patterns"
LLVM_FILES = {
    "Linalg/canonicalize.mlir": "--canonicalize",
    "Tensor/fold-into-pack-and-unpack.mlir": f"{_PATTERNS}=test-fold-into-pack-and-unpack",
    "Linalg/data-layout-propagation.mlir": "--test-linalg-data-layout-propagation",
    "Linalg/decompose-pack.mlir": f"{_PATTERNS}=test-decompose-linalg-pack",
}


def review_of(file: Path, flag: str = "") -> Review:
    """Without a flag, each case goes through the RUN line in its own chunk."""
    review = Review(file.name)
    for case in (each for each in cases_of(file.read_text()) if each.functions):
        rewriter = Rewriter((flag,) if flag else tuple(offered_pipelines(case.text)[0]), TOOL)
        results = [Result(rewriter, flag, case.text)]
        review.cases.append(ReviewedCase(file.name, case.name, case.line, case.text, results=results))
    return review


def known_name(fault: Fault) -> str:
    shown = fault.input + fault.message
    for name, (kind, pattern, text) in KNOWN.items():
        if fault.kind == kind and re.search(pattern, fault.pattern) and re.search(text, shown):
            return name
    return ""


def cpu_seconds() -> float:
    usage = map(resource.getrusage, (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN))
    return sum(each.ru_utime + each.ru_stime for each in usage)


def searched(file: Path, flag: str = "") -> tuple[Review, int]:
    """With the number of variations that were tried."""
    review = review_of(file, flag)
    with Workers(lambda _: None, threading.Event()) as workers:
        FaultSearch(review, Settings(Rewriter()), workers).run()
    return review, sum(case.results[0].tally.tried for case in review.cases)


def main() -> None:
    files = (
        {Path(sys.argv[1], name): flag for name, flag in LLVM_FILES.items()}
        if sys.argv[1:]
        else {ORDINARY: ""}
    )
    found = set()
    for file, flag in files.items():
        start = cpu_seconds()
        review, tried = searched(file, flag)
        seconds = cpu_seconds() - start
        print(f"{file.name}: {len(review.cases)} cases, {tried} variations, {seconds:.1f} s")
        for case, fault in review.faults:
            found |= {known_name(fault)} if fault.variation else set()
            what = known_name(fault) or fault.message[:110]
            print(f"  {fault.kind} {fault.pattern} {case.name}, if {fault.variation or 'as written'}: {what}")
    print(f"{len(found - {''})} of {len(KNOWN)} known faults; not found: {sorted(KNOWN.keys() - found)}")


if __name__ == "__main__":
    main()
