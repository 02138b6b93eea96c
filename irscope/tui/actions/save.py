"""Actions that write files. None replaces a file without asking, but for a walkthrough as it was left."""

import os
from collections.abc import Callable
from copy import copy
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from irscope.exercises.progress import passed
from irscope.ir.ops import Op
from irscope.session import graphs, saving
from irscope.session.lessons import is_lesson
from irscope.support.errors import UserError
from irscope.support.files import write_atomically
from irscope.tui.controller import Controller
from irscope.tui.ui import Choice, nothing
from irscope.tui.widgets.tabs import Tabs

Writer = Callable[[Path], str | None]
"""It runs on the session's thread, and may return a remark."""


@dataclass
class Saving(Controller):
    views: Tabs
    save_test: Callable[[], None]

    def ask_and_write(self, heading: str, suffix: str, write: Writer) -> None:
        session, origin = self.document.session, self.document.session.origin
        stem = origin.path.stem if origin.path else "irscope"
        is_walkthrough = suffix in (".toml", ".html", ".md")
        suggestion = f"{stem}{suffix}" if is_walkthrough else f"{stem}.step{session.step.number}{suffix}"
        if suffix == ".toml" and origin.walkthrough and not is_lesson(origin.walkthrough[0]):
            suggestion = str(origin.walkthrough[0])

        def start(path: Path) -> None:
            self.jobs.submit(
                f"Writing {path}",
                lambda: write(path),
                lambda remark: self.ui.tell(f"Wrote {path}" + (f". {remark}" if remark else "")),
            )

        def named(answer: str) -> None:
            path = Path(os.path.expanduser(answer))  # noqa: PTH111 - Path's own raises on an unknown user
            if not os.path.lexists(path) or (suffix == ".toml" and saving.is_own_walkthrough(session, path)):
                start(path)
                return
            has_changed = saving.has_changed(session, path)
            self.ui.choose(
                f"{path} {'has changed since you opened it' if has_changed else 'exists'}",
                [("Keep it", "and write nothing", nothing), ("Replace it", "", partial(start, path))],
            )

        self.ui.ask(heading, named, suggestion)

    def save_ir(self) -> None:
        self.ask_and_write("Save the IR as", ".mlir", partial(saving.save_ir, self.document.session))

    def save_walkthrough(self) -> None:
        session, autosave = self.document.session, self.document.autosave

        def write(path: Path) -> str | None:
            saving.save_walkthrough(session, path)
            if autosave:
                self.jobs.on_main(autosave.mark_saved, path)
            if behind := passed(session.history):
                past = f"past the exercise of step {behind[0].number}"
                return f"It opens here, {past}. For students, save it at step 0."
            return None

        self.ask_and_write("Save the walkthrough as", ".toml", write)

    def export(self) -> None:
        session, op, theme = self.document.session, self.document.here.op, self.ui.theme
        depth = getattr(self.views.made["graph"], "depth", None)

        def graph(at: Op | None, depth: int | None, path: Path) -> str:
            view = graphs.view_of(session, at, depth, flat=False, shade=self.document.shading)
            return graphs.save_graph(session, path, theme, view)

        neighbourhood, whole_graph = partial(graph, op, depth), partial(graph, None, None)

        def this_step(path: Path) -> None:
            from irscope.graph.render.svg import step_svg

            # Drawing the earlier side takes the step back, which must not happen under the screen.
            program, title = session.program.copy(), saving.title_of(session)
            write_atomically(path, step_svg(program, session.change, theme, session.findings, title))

        def elements(path: Path) -> None:
            from irscope.elements.svg import elements_svg

            if (svg := elements_svg(session.program, op, theme)) is None:
                raise UserError(
                    f"{op.name} has no element map: select a pad, pack, reshape, transpose or slice"
                )
            write_atomically(path, svg)

        def page(path: Path) -> None:
            from irscope.export.document import export_walkthrough

            # An export visits every step, which must not count as presenting them.
            presented = copy(self.document.presented)
            export_walkthrough(session, path, theme)
            self.document.presented = self.document.presented and presented

        def kind(name: str, remark: str, suffix: str, write: Writer) -> Choice:
            return name, remark, partial(self.ask_and_write, f"Export: {name}", suffix, write)

        step = kind("This step", "before and after, as one SVG", ".diff.svg", this_step)
        kinds = [
            kind("Graph around the selection", "SVG, PNG or DOT", ".svg", neighbourhood),
            kind("Whole graph", "SVG, PNG or DOT; a model as an overview", ".whole.svg", whole_graph),
            *([step] if session.step.parent else []),
            kind("Elements", "of the selected op, as SVG", ".elements.svg", elements),
            kind("Web page", "the walkthrough as one HTML file", ".html", page),
            kind("Markdown", "the walkthrough, with SVGs beside it", ".md", page),
            kind("Graph to explore", "one HTML file: unfold, zoom and search", ".graph.html", whole_graph),
            ("Lit test", "this step, with a RUN line and CHECK lines", self.save_test),
        ]
        self.ui.choose("Export", kinds)
