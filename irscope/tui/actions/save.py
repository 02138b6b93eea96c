"""Actions that write files. None replaces a file without asking, but for a walkthrough as it was left."""

import os
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

from irscope.session import saving
from irscope.session.lessons import is_lesson
from irscope.support.errors import UserError
from irscope.support.files import is_same_file, read_input, write_atomically
from irscope.tui.screens.dialogs import Chooser, Prompt

if TYPE_CHECKING:
    from irscope.tui.app import IrscopeApp


def ask_and_write(app: "IrscopeApp", heading: str, suffix: str, write: Callable[[Path], str | None]) -> None:
    """Ask for a path, and call `write` with it on the session's thread. It may return a remark."""
    origin, step = app.session.origin, app.session.step
    stem = origin.path.stem if origin.path else "irscope"
    is_walkthrough = suffix in (".toml", ".html", ".md")
    suggestion = f"{stem}{suffix}" if is_walkthrough else f"{stem}.step{step.depth}{suffix}"
    if suffix == ".toml" and origin.walkthrough and not is_lesson(origin.walkthrough[0]):
        suggestion = str(origin.walkthrough[0])

    def start(path: Path) -> None:
        app.runner.submit(
            f"Writing {path}",
            lambda: write(path),
            lambda remark: app.tell(f"Wrote {path}" + (f". {remark}" if remark else "")),
        )

    def named(answer: str | None) -> None:
        if not answer:
            return
        path = Path(os.path.expanduser(answer))  # noqa: PTH111 - Path's own raises on an unknown user
        if not os.path.lexists(path):
            start(path)
            return
        on_disk = app.session.on_disk
        has_changed = on_disk and is_same_file(path, on_disk.path) and on_disk.read() != on_disk.data
        if suffix == ".toml" and origin.walkthrough and origin.walkthrough[0].resolve() == path.resolve():
            has_changed = read_input(str(path)) != origin.walkthrough[1]
            if not has_changed:
                start(path)
                return
        state = "has changed since you opened it" if has_changed else "exists"
        choices = [("Keep it", "and write nothing"), ("Replace it", "")]
        app.push_screen(
            Chooser(f"{path} {state}", choices, app.palette),
            lambda chosen: start(path) if chosen == [1] else None,
        )

    app.push_screen(Prompt(heading, suggestion), named)


def save_ir(app: "IrscopeApp") -> None:
    ask_and_write(app, "Save the IR as", ".mlir", lambda path: saving.save_ir(app.session, path))


def save_walkthrough(app: "IrscopeApp") -> None:
    from irscope.history.walkthrough import write_walkthrough

    def write(path: Path) -> None:
        write_walkthrough(app.session.history, path)
        app.session.origin.walkthrough = (path, read_input(str(path))) if path.is_file() else None
        if app.autosave:
            app.call_from_thread(app.autosave.mark_saved, path)

    ask_and_write(app, "Save the walkthrough as", ".toml", write)


def export(app: "IrscopeApp") -> None:
    session, op, theme = app.session, app.here.op, app.palette
    depth = getattr(app.panes.views.made["graph"], "depth", None)

    def this_step(path: Path) -> None:
        from irscope.graph.render.svg import step_svg

        # Drawing the earlier side takes the step back, which must not happen under the screen.
        svg = step_svg(
            session.program.copy(), session.change, theme, session.findings, saving.title_of(session)
        )
        write_atomically(path, svg)

    def elements(path: Path) -> None:
        from irscope.elements.svg import elements_svg

        if (svg := elements_svg(session.program, op, theme)) is None:
            raise UserError(f"{op.name} has no element map: select a pad, pack, reshape, transpose or slice")
        write_atomically(path, svg)

    def page(path: Path) -> None:
        from irscope.export.document import export_walkthrough

        export_walkthrough(session, path, theme)

    kinds: list[tuple[str, str, str, Callable[[Path], str | None]]] = [
        (
            "Graph around the selection",
            "SVG, PNG or DOT",
            ".svg",
            lambda path: saving.save_graph(session, path, theme, op, depth),
        ),
        (
            "Whole graph",
            "SVG, PNG or DOT",
            ".whole.svg",
            lambda path: saving.save_graph(session, path, theme, None, None),
        ),
        *(
            [("This step", "before and after, as one SVG", ".diff.svg", this_step)]
            if session.step.parent
            else []
        ),
        ("Elements", "of the selected op, as SVG", ".elements.svg", elements),
        ("Web page", "the walkthrough as one HTML file", ".html", page),
        ("Markdown", "the walkthrough, with SVGs beside it", ".md", page),
    ]

    def chosen(indexes: list[int] | None) -> None:
        if indexes:
            name, _, suffix, write = kinds[indexes[0]]
            ask_and_write(app, f"Export: {name}", suffix, write)

    app.push_screen(Chooser("Export", [kind[:2] for kind in kinds], theme), chosen)
