"""Tracing on a whole model: naming a faulty pattern, shrinking the input, and opening a long log.

Usage: python -m benchmarks.trace MODEL.mlir [TOOL]
"""

import subprocess
import sys
import tempfile
import time
from pathlib import Path

from irscope.bindings.opt_tool import bundled_opt
from irscope.dumps.log import Log
from irscope.session.origin import Options, Origin
from irscope.session.session import Session
from irscope.tracing.first_fault import Search
from irscope.tracing.reduce import shrink
from irscope.tracing.runner import Runner
from irscope.tracing.trace import Trace
from tests.tracing.support import with_fault_in_the_middle

FLAGS = ["--linalg-fuse-elementwise-ops"]


def find_and_shrink(model: Path, tool: str | None) -> None:
    text, runner = with_fault_in_the_middle(model.read_text()), Runner(tool)
    started = time.perf_counter()
    with Session(Origin(model.name, data=text.encode()), Options(opt=tool)) as session:
        search = Search(Trace.run(session, runner, FLAGS))
        assert search.fault
        found, runs = time.perf_counter(), runner.runs
        print(f"named {search.fault.step.line} among {len(search.tracer.plan.patterns)} attempts")
        print(f"  {found - started:.1f} s from opening the file, {runs} runs of {runner.name}")
        ops = shrink(search).ops
        print(f"shrank it to {ops} ops: {time.perf_counter() - found:.1f} s, {runner.runs - runs} runs")


def open_logs(model: Path) -> None:
    command = [bundled_opt(), model, "--cse", "--canonicalize", "--mlir-print-ir-after-all"]
    two_dumps = subprocess.run(command, capture_output=True, check=True).stderr
    with tempfile.TemporaryDirectory() as folder:
        for copies in (1, 100_000_000 // len(two_dumps) + 1):
            path = Path(folder, f"{copies}.log")
            path.write_bytes(two_dumps * copies)
            started = time.perf_counter()
            log = Log(path, path.name)
            log.history.text_of(log.history.root)
            first = time.perf_counter()
            dumps = len(log.index().steps)
            print(
                f"log of {path.stat().st_size / 1e6:.0f} MB: first dump's text in {first - started:.3f} s, "
                f"all {dumps} indexed in {time.perf_counter() - first:.2f} s"
            )


if __name__ == "__main__":
    find_and_shrink(Path(sys.argv[1]), sys.argv[2] if len(sys.argv) > 2 else None)
    open_logs(Path(sys.argv[1]))
