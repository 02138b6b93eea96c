"""Times the Elements view, edits, saving, reopening and exporting.

Usage: python -m benchmarks.walkthrough MODEL.mlir
"""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from statistics import median

from irscope.elements.chain import element_chain
from irscope.elements.svg import elements_svg
from irscope.elements.text import Painter
from irscope.export.document import export_walkthrough
from irscope.history.autosave import Autosave
from irscope.history.tree import Step
from irscope.history.walkthrough import read_walkthrough, write_walkthrough
from irscope.loading.load import load_text
from irscope.session.origin import Options, Origin
from irscope.session.session import Session
from irscope.support.theme import load_theme

STEPS = 50
RUNS = 7


def milliseconds(action: Callable[[], object], runs: int = 1) -> float:
    times = []
    for _ in range(runs):
        start = time.perf_counter()
        action()
        times.append(1000 * (time.perf_counter() - start))
    return median(times)


def report(name: str, action: Callable[[], object], runs: int = 1) -> None:
    print(f"{name:30}{milliseconds(action, runs):8.1f} ms")


def irscope(*words: object) -> None:
    subprocess.run([sys.executable, "-m", "irscope", *map(str, words)], capture_output=True, check=True)


def time_elements() -> None:
    program = load_text((Path(__file__).parents[1] / "tests/elements/moves.mlir").read_text()).program
    op = next(op for op in program.walk() if op.name == "linalg.pack" and "4090x4093" in op.operand_types[0])
    theme = load_theme("dark")

    def paint() -> None:
        chain = element_chain(program, op)
        Painter(chain, theme, chain.corners()[0], 0).side_by_side(0, 100, 24)

    report("4090x4093 pack, 100x24 cells", paint, 9)
    report("4090x4093 pack, SVG", lambda: elements_svg(program, op, theme), 9)


def time_history(model: Path, folder: Path) -> None:
    saved, page = folder / "saved.toml", folder / "page.html"
    with Session(Origin(model.name, data=model.read_bytes()), Options()) as session:
        autosave, noting = Autosave(session.history, model.name), []
        for turn in range(STEPS):
            # Spread over the file, so that no step finds the ops of the one before.
            ops = list(session.program.walk())
            offer = session.next_match(ops[turn * len(ops) // STEPS].id)
            assert offer, "the model has too few matches"
            session.apply(offer.step)
            noting.append(milliseconds(autosave.note_change))
        autosave.close(saved=True)
        print(f"autosave, a step              {median(noting):8.2f} ms (most {max(noting):.2f})")
        report(f"save {STEPS} steps", lambda: write_walkthrough(session.history, saved))
        report("export, in the session", lambda: export_walkthrough(session, page))
        edits = (session.program.text().replace("arith.addf", "arith.subf", 1).encode() for _ in range(RUNS))
        times = [milliseconds(partial(session.add_text_step, Step("edit", "edit"), text)) for text in edits]
        print(f"{'an edit of one line':30}{median(times):8.1f} ms")
    report("read the file", lambda: read_walkthrough(saved.read_bytes(), ""))
    with Session(Origin(""), Options(), read_walkthrough(saved.read_bytes(), "")) as session:
        report("undo, to a stored step", session.undo, RUNS)
        session.go_to(session.history.root)
        report("redo, to a stored step", session.redo, RUNS)
    report("irscope export", lambda: irscope("export", saved, "-o", page))
    report("irscope apply", lambda: irscope("apply", saved))
    print(f"file {saved.stat().st_size:,} bytes, page {page.stat().st_size:,} bytes")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["IRSCOPE_HOME"] = scratch
        time_elements()
        time_history(Path(sys.argv[1]), Path(scratch))
