"""Times irscope beside its peers, and prints Markdown tables.

    python -m benchmarks.run [--only NAME,...] [--parts cli,tui,steps,svg] [--repeats N]

IRSCOPE_SHARED names a folder with models/ and corpus/. Without it, only the generated inputs run.
"""

import argparse
import os
import random
import re
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterable
from itertools import combinations, islice
from pathlib import Path

import psutil

from benchmarks import shapes, terminal
from irscope.bindings.opt_tool import bundled_opt
from irscope.session.opening import open_document
from irscope.session.origin import Options
from irscope.session.session import Session
from irscope.support import gc_pause

IRSCOPE = [sys.executable, "-m", "irscope"]
ONE_REWRITE = "--canonicalize=max-num-rewrites=1 max-iterations=1"
PEER_LAYOUT = "import pygraphviz, sys; pygraphviz.AGraph(sys.argv[1]).draw(sys.argv[2], prog='dot')"
PEER_PATIENCE = 20
FURTHER_STEPS = 300
Row = dict[str, str]


def inputs(scratch: Path, only: list[str]) -> dict[str, Path]:
    files = {"conv": Path(__file__).parents[1] / "samples/conv.mlir"}
    if shared := os.environ.get("IRSCOPE_SHARED"):
        files |= {path.stem: path for path in sorted(Path(shared, "models").glob("*.mlir"))}
        files |= {f"nelli-{path.stem}": path for path in sorted(Path(shared, "corpus/nelli").glob("*.mlir"))}
        # One reshape reads a value that is defined further down.
        llama = files["llama-packed"].read_text()
        uses = list(re.finditer(r"tensor\.collapse_shape (%\w+) .*: (tensor<\S+>) into", llama))
        early, late = next((a, b) for a, b in combinations(uses, 2) if a[2] == b[2] and a[1] != b[1])
        files["llama-broken"] = scratch / "llama-broken.mlir"
        files["llama-broken"].write_text(llama[: early.start(1)] + late[1] + llama[early.end(1) :])
    for name in shapes.NAMES:
        if not only or name in only:
            files[name] = scratch / f"{name}.mlir"
            files[name].write_text(shapes.generated(name))
    return {name: path for name, path in files.items() if not only or name in only}


def timed(action: Callable[[], object], repeats: int = 1) -> float:
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        action()
        times.append(time.perf_counter() - start)
    return statistics.median(times)


def command(words: Iterable[object], repeats: int, statuses: tuple[int, ...] = (0, 1)) -> float:
    def run() -> None:
        done = subprocess.run(
            [str(word) for word in words], stdout=subprocess.DEVNULL, stderr=subprocess.PIPE
        )
        assert done.returncode in statuses, done.stderr.decode()

    return timed(run, repeats)


def peer_run(path: Path, repeats: int) -> float | None:
    """The peer stops early at a file that it cannot read, so its sound twin is timed, if it has one."""
    if path.stem == "llama-broken":
        path = Path(os.environ["IRSCOPE_SHARED"], "models/llama-packed.mlir")
    elif path.stem in ("broken-22k", "old-syntax-22k"):
        path = path.with_name("twin.mlir")
        path.write_text(shapes.generated("chain-22k"))
    try:
        return command([bundled_opt(), path, ONE_REWRITE], repeats, statuses=(0,))
    except AssertionError:
        return None


def ms(seconds: float | None) -> str:
    return (
        "-" if seconds is None else f"{seconds * 1000:,.0f}" if seconds >= 0.01 else f"{seconds * 1000:.1f}"
    )


def against(seconds: float, peer: float | None) -> str:
    return f"{ms(seconds)} ({seconds / peer:.2g})" if peer else ms(seconds)


def next_steps(session: Session, count: int) -> Iterable[str]:
    """Steps at pads, packs and reshapes all over the file, picked at random from those on offer."""
    rng = random.Random(0)
    roots = [op.id for op in session.program.walk() if op.name.endswith((".pad", "pack", "_shape"))]
    rng.shuffle(roots)
    offered = (session.offers_at(op) for op in roots if op in session.program.ops)
    applying = ([offer.step for offer in offers if offer.applies] for offers in offered)
    return islice((rng.choice(steps) for steps in applying if steps), count)


def cli_row(path: Path, repeats: int) -> Row:
    peer = peer_run(path, repeats)
    with open_document(str(path), Options()) as session:
        steps = [session.apply(line).line for line in next_steps(session, FURTHER_STEPS + 1)]
    flags = [word for line in steps for word in ("-s", line)]
    further = command([*IRSCOPE, "apply", path, *flags, "-o", "stepped.mlir"], repeats)
    first = command([*IRSCOPE, "apply", path, *flags[:2], "-o", "stepped.mlir"], repeats)
    compare = command([*IRSCOPE, "compare", path, "stepped.mlir"], 1, statuses=(0, 3))
    further = (further - first) / max(len(steps) - 1, 1)
    return {
        "peer": ms(peer),
        "check": against(command([*IRSCOPE, "check", path], repeats), peer),
        "patterns": against(command([*IRSCOPE, "patterns", path], 1), peer),
        "apply, one step": against(first, peer),
        "each further step": against(further, peer) if len(steps) > 60 else "-",
        "compare": against(compare, peer),
    }


def tui_row(path: Path, repeats: int) -> Row:
    peer = peer_run(path, repeats)
    figures = terminal.measure(path, 2 * repeats)
    memory = figures.pop("memory")
    relative = {name: against(figures.pop(name), peer) for name in ("start", "step", "undo", "redo")}
    return (
        {"peer": ms(peer)}
        | relative
        | {name: ms(value) for name, value in figures.items()}
        | {"MB": f"{memory:.0f}"}
    )


def steps_row(path: Path, repeats: int) -> Row:
    """What the TUI asks of the session for one step: rewrite, verify, findings, listing and new offers."""

    def megabytes() -> float:
        return (
            sum(psutil.Process(pid).memory_info().rss for pid in (os.getpid(), session.worker.process.pid))
            / 1e6
        )

    def step(line: str) -> None:
        session.apply(line)
        session.offers_at(session.focus or 0)

    peer = peer_run(path, repeats)
    with open_document(str(path), Options()) as session:
        ops, _ = len(session.program.ops), (session.listing, session.pattern_infos())
        before = megabytes()
        times = [timed(lambda line=line: step(line)) for line in next_steps(session, 1000)]  # type: ignore[misc]
        return {
            "ops": f"{ops:,}",
            "peer": ms(peer),
            "steps": str(len(times)),
            "median step": against(statistics.median(times), peer),
            "slowest": ms(max(times)),
            "MB added": f"{megabytes() - before:.0f}",
        }


def svg_row(path: Path, repeats: int) -> Row:
    def peer() -> None:
        with Path("peer.dot").open("wb") as dot:
            subprocess.run([bundled_opt(), path, "--view-op-graph", "-o", os.devnull], stderr=dot, check=True)
        layout = [sys.executable, "-c", PEER_LAYOUT, "peer.dot", "peer.svg"]
        subprocess.run(layout, stderr=subprocess.DEVNULL, timeout=PEER_PATIENCE, check=True)

    own = command([*IRSCOPE, "graph", path, "--flat", "-o", "own.svg"], repeats, statuses=(0,))
    try:
        theirs = timed(peer)
    except subprocess.TimeoutExpired:
        return {
            "irscope": ms(own),
            "peer": f"over {ms(PEER_PATIENCE)}",
            "times faster": f"over {PEER_PATIENCE / own:.1f}" if own < PEER_PATIENCE else "-",
        }
    except subprocess.CalledProcessError:
        return {"irscope": ms(own), "peer": "fails", "times faster": "-"}
    return {"irscope": ms(own), "peer": ms(theirs), "times faster": f"{theirs / own:.1f}"}


PARTS = {
    "cli": ("Commands, whole process", cli_row),
    "tui": ("TUI, from key to frame", tui_row),
    "steps": ("Up to 1,000 steps in one session", steps_row),
    "svg": ("Whole-file SVG, whole process", svg_row),
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", default="")
    parser.add_argument("--parts", default=",".join(PARTS))
    parser.add_argument("--repeats", type=int, default=3)
    args = parser.parse_args()
    gc_pause.may_freeze = True  # As in the commands.
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    print("Milliseconds, and in brackets the same in peer runs.")
    with tempfile.TemporaryDirectory() as scratch:
        files = {
            name: path.absolute()
            for name, path in inputs(Path(scratch), args.only.split(",") if args.only else []).items()
        }
        os.chdir(scratch)
        for part in args.parts.split(","):
            title, row_of = PARTS[part]
            print(f"\n### {title}\n")
            for number, (name, path) in enumerate(files.items()):
                os.environ["IRSCOPE_HOME"] = tempfile.mkdtemp(dir=scratch)
                row = row_of(path, 1 if name == "chain-220k" else args.repeats)
                if number == 0:
                    print(f"| Input | {' | '.join(row)} |\n|---|{'--:|' * len(row)}")
                print(f"| {name} | {' | '.join(row.values())} |", flush=True)


if __name__ == "__main__":
    main()
