"""Actions about the bytes that ops move: the totals, and the search for steps that move fewer."""

from functools import partial

from rich.text import Text

from irscope.ir.offers import Hint
from irscope.support.theme import Theme
from irscope.tui import glyphs
from irscope.tui.controller import PaneController
from irscope.tui.text import plain


class Costs(PaneController):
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
