"""How many steps of two real pipelines get a verdict on their values, and why the others do not.

Usage: python -m benchmarks.pipeline_values FOLDER [MLIR_OPT]

FOLDER holds mm.mlir, mm.flags and the files that those name, and mlp.mlir. Both pipelines are right, so
every "different" is false blame.
"""

import contextlib
import os
import re
import sys
import tempfile
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path

import irscope
from benchmarks.trace_targets import write_iree_log
from irscope.dialects.hal import is_kernel
from irscope.history.tree import Step
from irscope.ir.program import Program
from irscope.tracing.checks import Checks
from tests.equivalence.support import compared, edited, optimised
from tests.interpreter.test_loop_nests import MATMUL


def cpu_seconds() -> float:
    """With that of the processes that have ended."""
    return sum(os.times()[:4])


def touched_functions(search: Checks) -> Iterator[tuple[Step, Program, list[int]]]:
    """Each step that changes the IR, with the program after it and the functions that it changed."""
    session = search.session
    for step in (checked.step for checked in search.steps):
        if step.parent and not step.unchanged:
            session.go_to(step)
            program, change = session.program, session.change
            ops = [program.ops[key] for key in change.marks() if key in program.ops]
            ops += [
                program.ops[op.parent]
                for op in change.before
                if op.parent in program.ops and op.id in change.marks()
            ]
            functions = (op if op.is_function else program.function_of(op) for op in ops)
            yield step, program, list({function.id for function in functions if function})


def has_llvm(program: Program, function: int) -> bool:
    return any(op.name.startswith("llvm.") for op in program.walk(program.ops[function]))


def before_llvm(search: Checks, only_kernels: bool) -> list[Step]:
    return [
        step
        for step, program, functions in touched_functions(search)
        if not any(has_llvm(program, each) for each in functions)
        and (not only_kernels or any(is_kernel(program, program.ops[each]) for each in functions))
    ]


def report(title: str, steps: Sequence[Step]) -> None:
    verdicts = [step.verdict for step in steps]
    kinds = Counter(verdict.verdict if verdict else "unknown" for verdict in verdicts)
    decided = len(steps) - kinds["unknown"]
    print(f"{title}: a verdict for {decided} of {len(steps)} ({decided / len(steps):.1%})")
    print(f"  {kinds['same']} same, {kinds['different']} different")
    headlines = (
        each.headline if each else "not compared"
        for each in verdicts
        if not each or each.verdict == "unknown"
    )
    for reason, count in Counter(re.sub(r"^@\S+ ", "", line) for line in headlines).most_common():
        print(f"  {count} unknown: {reason}")


def time_long_nest() -> None:
    text = MATMUL.replace("200", "465")
    shortened = edited(text, "%k = 0 to 465", "%k = 0 to 464")
    for name, after in (
        ("tiled", optimised(text, "--affine-loop-tile=tile-size=32")),
        ("cut short", shortened),
    ):
        start = cpu_seconds()
        verdict = compared(text, after).verdict
        print(f"a matmul of {465**3:,} iterations, {name}: {verdict} in {cpu_seconds() - start:.1f} s of CPU")


def main(folder: Path, tool: str) -> None:
    time_long_nest()
    with contextlib.chdir(folder):
        flags = Path("mm.flags").read_text()
        with irscope.trace(Path("mm.mlir"), flags, opt=tool) as traced:
            report("mm.mlir, steps before the LLVM dialect", before_llvm(traced.search, only_kernels=False))
    with tempfile.TemporaryDirectory() as scratch:
        log = Path(scratch, "mlp.log")
        write_iree_log(folder / "mlp.mlir", log)
        with irscope.trace(log) as traced:
            if traced.fault:
                print(f"It blamed {traced.fault.step.line}, and stopped there.")
            report("mlp.mlir, changes to kernels before it", before_llvm(traced.search, only_kernels=True))


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve(), sys.argv[2] if len(sys.argv) > 2 else "mlir-opt-22")
