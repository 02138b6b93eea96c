"""Each job that has a target, beside its peer. A function here runs in an empty folder and yields rows."""

import os
import random
import re
import subprocess
from collections.abc import Callable, Iterator
from itertools import cycle, islice
from pathlib import Path

from benchmarks import terminal
from benchmarks.timing import (
    IREE_OPT,
    IRSCOPE,
    ONE_REWRITE,
    Row,
    Time,
    command,
    compared,
    in_turns,
    judged,
    one_after_another,
)
from irscope.bindings.parse import is_valid

SAMPLES = Path(__file__).parents[1].absolute() / "samples"
SEPARATOR = "\n// -----\n"
_SMALL_CHUNK = 3000
_MOST_MEGABYTES = 500


def shared(name: str) -> Path:
    return Path(os.environ["IRSCOPE_SHARED"], name)


def lit_files() -> dict[Path, list[str]]:
    """Other projects' tests in which every case is valid, with their cases."""
    files = sorted(path for name in ("llvm", "iree") for path in shared(f"corpus/{name}").rglob("*.mlir"))
    cases = {path: re.split(r"(?m)^// -----$", path.read_text()) for path in files}
    return {
        path: each for path, each in cases.items() if "func" in "".join(each) and all(map(is_valid, each))
    }


def valid_chunks(count: int) -> str:
    """Those cases, shuffled. Each is numbered, so that no two have the same text."""
    cases = [case for each in lit_files().values() for case in each if len(case) < _SMALL_CHUNK]
    cases = [case for case in cases if "func.func" in case]
    random.Random(0).shuffle(cases)
    numbered = (case.replace("@", f"@n{n}_") for n, case in enumerate(islice(cycle(cases), count)))
    return SEPARATOR.join(numbered)


def check_small(repeats: int) -> Iterator[Row]:
    path = SAMPLES / "conv.mlir"
    times = in_turns(5 * repeats, command(*IRSCOPE, "check", path), command(IREE_OPT, path))
    yield compared("`check` of one small file", *times, times=6)


def check_chunks(repeats: int) -> Iterator[Row]:
    (path := Path("chunks.mlir")).write_text(valid_chunks(2000))
    times = in_turns(repeats, command(*IRSCOPE, "check", path), command(IREE_OPT, "--split-input-file", path))
    yield compared("`check` of 2,000 valid chunks", *times, faster=2)


def check_folder(repeats: int) -> Iterator[Row]:
    (folder := Path("lit")).mkdir()
    for number, path in enumerate(lit_files()):
        (folder / f"{number}-{path.name}").write_bytes(path.read_bytes())
    each = [command(IREE_OPT, "--split-input-file", path) for path in folder.iterdir()]
    times = in_turns(repeats, command(*IRSCOPE, "check", folder), one_after_another(*each))
    yield compared(f"`check` of a folder of {len(each)} valid lit files", *times, faster=2)


def tui(repeats: int) -> Iterator[Row]:
    path = shared("models/llama-packed.mlir")
    peer = command(IREE_OPT, path, ONE_REWRITE)
    start, rewrite = in_turns(repeats, lambda: Time(terminal.first_frame(path)), peer)
    yield compared("First usable frame of llama-packed", start, rewrite, times=3)
    step, megabytes = terminal.steps_with_the_graph(path, 4 * repeats)
    yield compared("Key to frame for a step there, the graph included", Time(step), rewrite, faster=10)
    limit = judged(f"{_MOST_MEGABYTES} MB", megabytes <= _MOST_MEGABYTES)
    yield Row(
        "Memory after those steps, all processes, the prover included", f"{megabytes:.0f} MB", "", "", limit
    )


def overview(repeats: int) -> Iterator[Row]:
    path = shared("models/llama-packed.mlir")
    times = in_turns(repeats, command(*IRSCOPE, "graph", path, "-o", "own.svg"), command(IREE_OPT, path))
    yield compared("The overview of llama-packed as SVG", *times, times=5)


def flat(repeats: int) -> Iterator[Row]:
    path = shared("models/bert-packed.mlir")
    [own] = in_turns(repeats, command(*IRSCOPE, "graph", path, "--flat", "-o", "own.svg"))
    view = [IREE_OPT, path, "--view-op-graph", "-o", os.devnull]
    Path("peer.dot").write_bytes(subprocess.run(view, stderr=subprocess.PIPE, check=True).stderr)
    peer = one_after_another(command(*view), command("dot", "-Tsvg", "peer.dot"))()
    yield compared("`--flat` SVG of bert-packed, beside the `dot` on the PATH", own, peer, faster=10)


TARGETS: list[Callable[[int], Iterator[Row]]] = [check_small, check_chunks, check_folder, tui, overview, flat]
