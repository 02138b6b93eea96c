"""The targets of `trace`, `review` and logs of dumps."""

import json
import os
import subprocess
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path

from benchmarks import terminal
from benchmarks.targets import shared
from benchmarks.timing import IREE_OPT, IRSCOPE, Row, command, compared, in_turns, judged, ms
from benchmarks.variations import ORDINARY, TOOL, searched

_IREE_FLAGS = """--iree-hal-target-device=local --iree-hal-local-target-device-backends=llvm-cpu
--iree-llvmcpu-target-cpu=znver3 --iree-opt-data-tiling --mlir-disable-threading --mlir-print-ir-after-all"""
_CHECKED = (0, 1, 3)
_VARIATIONS_A_SECOND, _JSON_SECONDS, _DUMP_SECONDS = 100, 32, 0.3
_GIGABYTE = 10**9


def write_iree_log(model: Path, log: Path) -> None:
    with log.open("wb") as dumps:
        compiler = Path(IREE_OPT).with_name("iree-compile")
        subprocess.run([compiler, model, "-o", os.devnull, *_IREE_FLAGS.split()], stderr=dumps, check=True)


def lit_file(repeats: int) -> Iterator[Row]:
    path, flag = shared("corpus/llvm/Linalg/drop-unit-extent-dims.mlir"), "--linalg-fold-unit-extent-dims"
    [plain] = in_turns(3 * repeats, command(TOOL, path, "--split-input-file", flag))
    given = (path, "--opt", TOOL)
    trace = command(
        *IRSCOPE, "trace", *given, "--report", "--", "--split-input-file", flag, statuses=_CHECKED
    )
    yield compared("`trace --report` of a 40-case lit file", trace(), plain, times=50)
    review = command(*IRSCOPE, "review", *given, "--vary", 0, "--json", "--", flag, statuses=_CHECKED)
    yield compared("`review --vary 0` of it", review(), plain, times=25)


def variations(_repeats: int) -> Iterator[Row]:
    start = time.perf_counter()
    _, tried = searched(ORDINARY)
    seconds = time.perf_counter() - start
    target = judged(f"{_VARIATIONS_A_SECOND} a second", tried / seconds >= _VARIATIONS_A_SECOND)
    what = f"{tried:,} variations in `review`, with the search for each fault's pattern"
    yield Row(what, f"{ms(seconds)} ms", "", f"{tried / seconds:.0f} a second", target)


def log(repeats: int) -> Iterator[Row]:
    write_iree_log(shared("cases/pipelines/mlp.mlir"), path := Path("mlp.log"))
    dumps = path.read_bytes()
    find = ("--find", "linalg.pack")
    reading = command(IREE_OPT, shared("models/llama-packed.mlir"))
    own, peer = in_turns(repeats, command(*IRSCOPE, "trace", path, *find), reading)
    yield compared(f"`trace --find` in a log of {len(dumps) / 1e6:.0f} MB", own, peer, times=3)

    copies = _GIGABYTE // len(dumps)
    with Path("long.log").open("wb") as long:
        long.writelines([dumps] * copies)
    wall = command(*IRSCOPE, "trace", "long.log", *find)().wall
    growth = f"{wall / own.wall:.0f} times as long"
    linear = judged(f"{copies} times", wall <= copies * own.wall)
    yield Row(f"The same in {copies} times as much, 1 GB", f"{ms(wall)} ms", "", growth, linear)

    start = time.perf_counter()
    steps = json.loads(subprocess.run([*IRSCOPE, "trace", path, "--json"], capture_output=True).stdout)[
        "steps"
    ]
    seconds, values = time.perf_counter() - start, Counter(str(step["values"]) for step in steps)
    verdicts = ", ".join(f"{count} {verdict}" for verdict, count in values.most_common())
    target = judged(f"{_JSON_SECONDS} s", seconds <= _JSON_SECONDS)
    yield Row("`trace --json` of the short log", f"{ms(seconds)} ms", "", verdicts, target)


def next_dump(_repeats: int) -> Iterator[Row]:
    """One pack near the top is lowered, and MLIR's printer then gives most values another number."""
    model = shared("models/llama-packed.mlir")
    command(*IRSCOPE, "apply", model, "-s", "lower-pack", "-o", "lowered.mlir")()
    with (path := Path("two.log")).open("wb") as dumps:
        for each in (model, "lowered.mlir"):
            dumps.write(b"// -----// IR Dump After Canonicalizer (canonicalize) //----- //\n")
            dumps.write(subprocess.run([IREE_OPT, each], stdout=subprocess.PIPE, check=True).stdout)
    with closing(terminal.Tui(path)) as tui:
        tui.start()
        tui.quiet(1.5)
        seconds = tui.latency("r", "step 1 of 1")
    target = judged(f"{ms(_DUMP_SECONDS)} ms", seconds <= _DUMP_SECONDS)
    yield Row(
        "Key to frame for the next dump of llama-packed, renumbered", f"{ms(seconds)} ms", "", "", target
    )


TRACE_TARGETS = [lit_file, variations, log, next_dump]
