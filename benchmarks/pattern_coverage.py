"""Holds the catalogue against other people's IR.

`soundness PATH...` takes every step on offer, and checks that it verifies and keeps the values.
`reach PATH...` finds the functions in which one of upstream's drivers rewrites a pad, pack or reshape,
and counts those in which irscope offers a step too.
"""

import argparse
import random
import re
import sys
import tempfile
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from irscope.bindings.opt_tool import run_opt
from irscope.driver.catalogue import Catalogue
from irscope.driver.search import matches
from irscope.driver.step import take_step
from irscope.equivalence.compare import compare_excerpt
from irscope.equivalence.slicing.excerpt import excerpt
from irscope.ir.change import Change
from irscope.ir.ops import Op
from irscope.ir.program import Program
from irscope.ir.verdict import Verdict
from irscope.loading.load import load_text
from irscope.support.errors import UserError
from tests.patterns.fuzz.checking import checked, steps_on_offer

SUBJECT = re.compile(r"tensor\.pad|linalg\.(?:un)?pack|(?:tensor|memref)\.(?:expand|collapse)_shape")
# A test's own script often needs an op or a syntax that the bundled MLIR lacks.
TRANSFORM_SCRIPT = re.compile(
    r"^module attributes \{ ?transform[^\n]*\n(?:(?!func\.func @).)*?^\}", re.M | re.S
)
PASSES = {
    "canonicalize": "--canonicalize",
    "fuse": "--linalg-fuse-elementwise-ops",
    "simplify": "--iree-global-opt-simplify-pack-unpack",
    "slice of pad": "--pass-pipeline=builtin.module(func.func(iree-codegen-fuse-tensor-pad-with-consumer))",
    "lower memref": "--expand-strided-metadata",
}
PATTERN_SETS = {
    "expand": "linalg.fold_reshape_ops_by_expansion",
    "collapse": "iree.bubble_collapse",
    "propagate": "linalg.data_layout_propagation poison_padding = true",
    "fold": "tensor.fold_into_pack_and_unpack",
    "pack of empty": "linalg.fold_pack_unpack_into_empty",
    "reshape of empty": "tensor.fold_tensor_empty",
    "reshape and slice": "tensor.reassociative_reshape_folding",
    "bubble slice": "tensor.bubble_up_extract_slice",
    "constant": "tensor.rewrite_as_constant",
    "lower pack": "linalg.decompose_pack_unpack",
    "lower pad": "linalg.decompose_pad",
}
SCRIPT = """module attributes {transform.with_named_sequence} {
  transform.named_sequence @driver(%root: !transform.any_op {transform.readonly}) {
    %f = transform.structured.match ops{["func.func"]} in %root : (!transform.any_op) -> !transform.any_op
    transform.apply_patterns to %f { transform.apply_patterns.PATTERNS } : !transform.any_op
    transform.yield
  }
}"""


def cases(paths: list[Path], skipped: Counter[str]) -> Iterator[tuple[str, Program]]:
    """Each valid chunk that holds a pad, pack or reshape."""
    for file in (file for path in paths for file in sorted(path.rglob("*.mlir")) or [path]):
        for number, chunk in enumerate(re.split(r"^// -----.*\n", file.read_text(), flags=re.M), 1):
            if not SUBJECT.search(re.sub("//.*", "", chunk)):
                continue
            try:
                loaded = load_text(TRANSFORM_SCRIPT.sub("", chunk))
            except UserError:
                skipped["chunks that do not parse"] += 1
                continue
            if loaded.verified:
                yield f"{file.parent.name}/{file.name} chunk {number}", loaded.program
            else:
                skipped["chunks that do not verify"] += 1


def signature(op: Op) -> tuple[object, ...]:
    return op.name, op.properties, op.operand_types, tuple(result.type for result in op.results)


def distinct_steps(catalogue: Catalogue, program: Program, totals: Counter[str]) -> Iterator[str]:
    """One of each kind: a model repeats its layers, and checking one step means verifying the whole file."""
    seen = set()
    for op, step in steps_on_offer(catalogue, program, random.Random(0)):
        producers = filter(None, map(program.producer, op.operands))
        kind = (
            step.split()[0],
            *(signature(inner) for near in (op, *producers) for inner in program.walk(near)),
        )
        if kind in seen:
            totals["repeats of a checked step"] += 1
        else:
            seen.add(kind)
            yield step


def soundness(paths: list[Path]) -> int:
    catalogue, totals = Catalogue(), Counter[str]()
    faults = 0
    for name, program in cases(paths, totals):

        def judge(change: Change, program: Program = program) -> Verdict:
            return compare_excerpt(excerpt(program, change))

        for step in distinct_steps(catalogue, program, totals):
            outcome = checked(catalogue, program, step, judge)
            totals[outcome.result] += 1
            faults += outcome.is_fault
            if outcome.result != "same":
                detail = outcome.detail if outcome.is_fault else outcome.detail.partition("\n")[0]
                print(f"{name}: {step}: {outcome.result}: {detail}", flush=True)
    print(", ".join(f"{number} {result}" for result, number in totals.most_common()))
    return 1 if faults else 0


def drivers(folder: Path) -> dict[str, list[str]]:
    flags = {name: [flag] for name, flag in PASSES.items()}
    for number, (name, patterns) in enumerate(PATTERN_SETS.items()):
        script = folder / f"{number}.mlir"
        script.write_text(SCRIPT.replace("PATTERNS", patterns))
        flags[name] = [
            f"--transform-preload-library=transform-library-paths={script}",
            "--transform-interpreter=entry-point=driver",
        ]
    return flags


def subjects(program: Program) -> dict[str | None, Counter[object]]:
    return {
        function.symbol: Counter(signature(op) for op in program.walk(function) if SUBJECT.fullmatch(op.name))
        for function in program.functions()
    }


def rewritten_functions(program: Program, flags: list[str]) -> list[str | None]:
    """Those that lose or alter a pad, pack or reshape. A driver that fails rewrites none."""
    flags = [*flags, "--allow-unregistered-dialect", "--mlir-disable-threading"]
    run = run_opt(None, flags, program.text().encode())
    if run.returncode:
        return []
    before, after = subjects(program), subjects(load_text(run.stdout.decode()).program)
    return [symbol for symbol in before if symbol in after and before[symbol] - after[symbol]]


def patterns_by_function(catalogue: Catalogue, program: Program) -> dict[str | None, set[str]]:
    """The patterns with a step that is rooted at a pad, pack or reshape, or that removes or alters one."""
    found: dict[str | None, set[str]] = {function.symbol: set() for function in program.functions()}
    for offer in list(matches(catalogue, program)):
        root = program.ops[offer.op]
        function = program.function_of(root)
        if function and offer.pattern not in found.setdefault(function.symbol, set()):
            touched = (root, *take_step(catalogue, program, offer.step).change.before)
            if any(SUBJECT.fullmatch(op.name) for op in touched):
                found[function.symbol].add(offer.pattern)
    return found


def reach(paths: list[Path]) -> int:
    catalogue, totals = Catalogue(), Counter[str]()
    with tempfile.TemporaryDirectory() as folder:
        flags = drivers(Path(folder))
        by_driver = Counter(dict.fromkeys(flags, 0))
        for name, program in cases(paths, totals):
            upstream: dict[str | None, list[str]] = {}
            for driver in flags:
                for symbol in rewritten_functions(program, flags[driver]):
                    upstream.setdefault(symbol, []).append(driver)
                    by_driver[driver] += 1
            ours = patterns_by_function(catalogue, program)
            for symbol, rewriters in upstream.items():
                # Nearly any pad or pack can be lowered, so a lowering answers only a lowering here.
                lowers = all(driver.startswith("lower") for driver in rewriters)
                alike = [
                    step for step in ours[symbol] if lowers or not step.startswith(("lower-", "decompose-"))
                ]
                totals["functions that upstream rewrites"] += 1
                totals["with a step"] += bool(ours[symbol])
                totals["with a step that is no lowering, unless upstream only lowers"] += bool(alike)
                if not alike:
                    offered = ", ".join(sorted(ours[symbol])) or "nothing"
                    print(f"{name} @{symbol}: upstream: {', '.join(rewriters)}; here: {offered}", flush=True)
    print("functions by driver:", ", ".join(f"{driver} {number}" for driver, number in by_driver.items()))
    print("\n".join(f"{number} {what}" for what, number in totals.items()))
    return 0


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("measure", choices=["soundness", "reach"])
    parser.add_argument("paths", type=Path, nargs="+")
    args = parser.parse_args()
    sys.exit({"soundness": soundness, "reach": reach}[args.measure](args.paths))
