"""How many of LLVM 22's known faults are found from cases on which it is right, and at what cost.

With no argument, from ordinary_cases.mlir. With a folder of LLVM's dialect tests, from those.
Times are CPU seconds of all processes.
"""

import re
import resource
import sys
from pathlib import Path

from irscope.review.faults import find_faults
from irscope.tracing.pipeline import offered_pipelines
from irscope.variations.records import Case, Fault, Rewriter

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


def cases_of(file: Path, flag: str = "") -> list[Case]:
    chunks = re.split(r"(?m)^// -----.*", file.read_text())
    return [
        Case(name[1], chunk, Rewriter((flag,) if flag else tuple(offered_pipelines(chunk)[0]), TOOL))
        for chunk in chunks
        if (name := re.search(r"(?m)^\s*func\.func.*? @([\w.]+)", chunk))
    ]


def known_name(fault: Fault) -> str:
    shown = fault.input + fault.message
    for name, (kind, pattern, text) in KNOWN.items():
        if fault.kind == kind and re.search(pattern, fault.pattern) and re.search(text, shown):
            return name
    return ""


def cpu_seconds() -> float:
    usage = map(resource.getrusage, (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN))
    return sum(each.ru_utime + each.ru_stime for each in usage)


def main() -> None:
    files = (
        {Path(sys.argv[1], name): flag for name, flag in LLVM_FILES.items()}
        if sys.argv[1:]
        else {ORDINARY: ""}
    )
    found = set()
    for file, flag in files.items():
        start, cases = cpu_seconds(), cases_of(file, flag)
        findings = find_faults(cases, coverage=False)
        seconds, tried = cpu_seconds() - start, sum(tally.tried for tally in findings.tallies)
        print(f"{file.name}: {len(cases)} cases, {tried} variations, {seconds:.1f} s")
        for fault in findings.faults:
            found |= {known_name(fault)} if fault.variation else set()
            what = known_name(fault) or fault.message[:110]
            print(
                f"  {fault.kind} {fault.pattern} @{fault.case}, if {fault.variation or 'as written'}: {what}"
            )
    print(f"{len(found - {''})} of {len(KNOWN)} known faults; not found: {sorted(KNOWN.keys() - found)}")


if __name__ == "__main__":
    main()
