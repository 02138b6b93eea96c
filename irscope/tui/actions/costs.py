"""Actions about the bytes that ops move: the totals, and the search for steps that move fewer."""

from functools import partial
from typing import Any

from rich.text import Text

from irscope.ir.offers import Hint
from irscope.session import graphs
from irscope.support.theme import Theme
from irscope.tui import glyphs
from irscope.tui.controller import PaneController
from irscope.tui.text import plain

_SHADINGS = (None, "moved", "padding")


class Costs(PaneController):
    def shade_graph(self) -> None:
        document = self.document
        measure = document.shading = _SHADINGS[(_SHADINGS.index(document.shading) + 1) % len(_SHADINGS)]
        self.panes.action_open_tab("layers" if self.panes.views.active == "layers" else "graph")
        graph: Any = self.panes.views.made["graph"]
        graph.shade((lambda _: graphs.shades(document.session, measure)) if measure else None)
        said = {
            None: "The graph is not shaded.",
            "moved": "Shaded by bytes moved.",
            "padding": "Shaded by padding.",
        }
        self.ui.tell(said[measure])

    def show_costs(self) -> None:
        self.panes.remove_class("zoomed")
        self.panes.action_open_tab("costs")
        self.panes.details.view.focus()

    def find_hint(self) -> None:
        document = self.document

        def show(hint: Hint) -> None:
            work = partial(document.session.apply_run, hint.title, hint.steps)
            action = "takes it as one move" if hint.steps else ""
            take = partial(self.jobs.submit, "Applying the hint", work)
            self.ui.show("Hint", _paragraphs(hint, self.ui.theme), action, take)

        self.jobs.submit(
            "Looking for steps that move fewer bytes",
            lambda: document.session.hint(document.here.op.id),
            show,
        )


def _paragraphs(hint: Hint, theme: Theme) -> list[Text]:
    lines = [plain(f"{hint.title}.", "bold")]
    if hint.steps:
        lines += [plain(f"  {line}", theme.accent) for line in hint.steps]
        lines += [Text(), glyphs.cost_text(str(hint.cost), hint.cost, theme)]
    for obstacle in hint.obstacles:
        lines += [Text(), plain(obstacle.heading, theme.warning), plain(f"  {obstacle.refusal}")]
        if obstacle.steps:
            lines.append(plain(f"  That is after {', '.join(obstacle.steps)}.", theme.muted))
    return lines
