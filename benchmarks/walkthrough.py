"""Times the Elements view, saving, autosaving and exporting: python benchmarks/walkthrough.py MODEL.mlir"""

import os
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from statistics import median

from irscope.drawing.elements import elements_svg
from irscope.drawing.elements_text import Painter
from irscope.drawing.theme import load_theme
from irscope.evaluation.elements import element_chain
from irscope.export.document import export_walkthrough
from irscope.history.autosave import Autosave
from irscope.history.walkthrough import read_walkthrough, write_walkthrough
from irscope.reading.load import load_text
from irscope.session.session import Session

STEPS = 10


def milliseconds(action: Callable[[], object], runs: int = 1) -> float:
    times = []
    for _ in range(runs):
        start = time.perf_counter()
        action()
        times.append(1000 * (time.perf_counter() - start))
    return median(times)


def report(name: str, action: Callable[[], object], runs: int = 1) -> None:
    print(f"{name:30}{milliseconds(action, runs):8.1f} ms")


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
    with Session.open_text(model.read_text(), model.name) as session:
        autosave, noting = Autosave(session.history, model.name), []
        for _ in range(STEPS):
            offer = session.next_match(None)
            assert offer, "the model has too few matches"
            session.apply(offer.step)
            noting.append(milliseconds(autosave.note_change))
        autosave.close(saved=True)
        print(f"autosave, a step              {median(noting):8.2f} ms (most {max(noting):.2f})")
        report(f"save {STEPS} steps", lambda: write_walkthrough(session.history, saved))
        report("export, in the session", lambda: export_walkthrough(session, page))
    report("read the file", lambda: read_walkthrough(saved.read_bytes(), ""))
    with Session.open_history(read_walkthrough(saved.read_bytes(), ""), "") as session:
        report("export, from the file", lambda: export_walkthrough(session, page))
    print(f"file {saved.stat().st_size:,} bytes, page {page.stat().st_size:,} bytes")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["IRSCOPE_HOME"] = scratch
        time_elements()
        time_history(Path(sys.argv[1]), Path(scratch))
