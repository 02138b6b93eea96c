"""Times irscope beside its peers, and prints Markdown tables.

    python -m benchmarks.run [targets | scaling | commands | keys] [--only WORD,...] [--repeats N]

`targets` is the table of docs/performance.md. `scaling` gives each command ten times its usual input.
`commands` and `keys` time the other commands and the TUI's keys, on models and on awkward shapes.
IRSCOPE_SHARED names a folder with models/ and corpus/.
"""

import argparse
import compileall
import os
import tempfile
from collections.abc import Callable, Iterator
from contextlib import chdir
from functools import partial
from pathlib import Path

import irscope
from benchmarks import shapes, terminal
from benchmarks.scaling import SCALING, step_flags
from benchmarks.targets import SAMPLES, TARGETS, shared
from benchmarks.timing import IREE_OPT, IRSCOPE, command, in_turns, ms
from benchmarks.trace_targets import TRACE_TARGETS

Rows = Iterator[dict[str, str]]
Jobs = dict[str, Callable[[int], Rows]]
"""By the name that --only looks at. Each is given the number of repeats."""


def targets() -> Jobs:
    heads = ("What", "irscope", "Peer", "Result", "Target")
    jobs = (*TARGETS, *TRACE_TARGETS)
    return {job.__name__: lambda n, job=job: (dict(zip(heads, row)) for row in job(n)) for job in jobs}


def scaling() -> Jobs:
    def rows(name: str, _repeats: int) -> Rows:
        size, task = SCALING[name]
        usual, tenfold = task(size)().cpu, task(10 * size)().cpu
        times = {"CPU ms": ms(usual), "at ten times": ms(tenfold), "growth": f"{tenfold / usual:.1f}"}
        yield {"What": name, "Size": f"{size:,}"} | times

    return {name: partial(rows, name) for name in SCALING}


def for_each_input(figures: Callable[[Path, int], dict[str, str]]) -> Jobs:
    files = [SAMPLES / "conv.mlir", *sorted(shared("models").glob("*.mlir"))]
    paths = {path.stem: path for path in (*files, *sorted(shared("corpus/nelli").glob("*.mlir")))}

    def rows(name: str, repeats: int) -> Rows:
        if not (path := paths.get(name)):
            (path := Path(f"{name}.mlir")).write_text(shapes.generated(name))
        yield {"Input": name} | figures(path, repeats)

    return {name: partial(rows, name) for name in (*paths, *shapes.NAMES)}


def commands(path: Path, repeats: int) -> dict[str, str]:
    lines = {
        "iree-opt": (IREE_OPT, path),
        "check": (*IRSCOPE, "check", path),
        "stats": (*IRSCOPE, "stats", path),
        "patterns": (*IRSCOPE, "patterns", path),
        "graph": (*IRSCOPE, "graph", path, "-o", "g.svg"),
        "apply": (*IRSCOPE, "apply", path, *step_flags(path, 1), "-o", "stepped.mlir"),
        "compare": (*IRSCOPE, "compare", path, "stepped.mlir"),
    }
    times = in_turns(repeats, *(command(*line, statuses=(0, 1, 3)) for line in lines.values()))
    return {name: f"{ms(time.wall)} (CPU {ms(time.cpu)})" for name, time in zip(lines, times)}


def keys(path: Path, repeats: int) -> dict[str, str]:
    return {name: ms(seconds) for name, seconds in terminal.keys(path, 2 * repeats).items()}


PARTS: dict[str, Callable[[], Jobs]] = {
    "targets": targets,
    "scaling": scaling,
    "commands": partial(for_each_input, commands),
    "keys": partial(for_each_input, keys),
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("part", nargs="?", choices=PARTS, default="targets")
    parser.add_argument("--only", default="")
    parser.add_argument("--repeats", type=int, default=3)
    args = parser.parse_args()
    # As installed: without bytecode, imports take three times as long.
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    compileall.compile_dir(irscope.__path__[0], quiet=1)
    has_head = False
    for name, job in PARTS[args.part]().items():
        if not any(word in name for word in args.only.split(",")):
            continue
        with tempfile.TemporaryDirectory() as scratch, chdir(scratch):
            os.environ["IRSCOPE_HOME"] = scratch
            for row in job(args.repeats):
                if not has_head:
                    print(f"| {' | '.join(row)} |\n|---|{'--:|' * (len(row) - 1)}")
                    has_head = True
                print(f"| {' | '.join(row.values())} |", flush=True)


if __name__ == "__main__":
    main()
