"""Actions that apply many patterns: to a fixed point, or in every order."""

from collections import Counter
from dataclasses import dataclass, field
from functools import partial

from rich.text import Text

from irscope.ir.offers import OrderReport
from irscope.support.errors import Cancelled
from irscope.support.messages import counted
from irscope.tui.controller import PaneController
from irscope.tui.screens.dialogs import Chooser
from irscope.tui.text import plain


@dataclass
class Strategies(PaneController):
    _last_chosen: list[str] = field(default_factory=list)

    def fixed_point(self) -> None:
        here, offer, names = self.document.here, self.panes.highlighted_offer, self._last_chosen
        known = self.panes.patterns.infos.values()
        infos = [info for info in known if all("=" in option for option in info.options)]
        function = here.program.function_of(here.op)
        where = f" in {function.label}" if function else ""

        def report(result: tuple[int, str | None]) -> None:
            count, stopped = result
            tried = ", ".join(names) if len(names) <= 3 else f"these {len(names)} patterns"
            outcome = f"A fixed point of {tried} after {counted(count, 'step')}."
            unmatched = f"No match{where} for {tried}."
            self.ui.tell(stopped or (outcome if count else unmatched), error=bool(stopped))

        def progress(count: int) -> None:
            self.jobs.report(f"Applying to a fixed point: {counted(count, 'step')}")
            if self.jobs.cancelled.is_set():
                raise Cancelled

        def work() -> tuple[int, str | None]:
            try:
                return here.session.apply_to_fixed_point(names, function.id if function else None, progress)
            except Cancelled:
                raise Cancelled("Cancelled. The steps so far are kept.") from None

        def run(chosen: list[int]) -> None:
            names[:] = [infos[index].name for index in chosen]
            self.jobs.submit("Applying to a fixed point", work, report)

        start = next((index for index, info in enumerate(infos) if offer and info.name == offer.pattern), 0)
        # One name was taken from under the cursor, and ticking it would keep Enter from taking the next.
        ticked = {index for index, info in enumerate(infos) if len(names) > 1 and info.name in names}
        choices = [(info.name, f"{'…':>11}  {info.rule}") for info in infos]
        chooser = Chooser(f"Apply to a fixed point{where}", choices, self.ui.theme, start, ticked)
        self.ui.open(chooser, run)

        def show_counts(counts: Counter[str]) -> None:
            found = [counts[info.name] for info in infos]
            told = [f"{n} {'match  ' if n == 1 else 'matches'}" if n else "" for n in found]
            remarks = [(info.name, f"{each:>11}  {info.rule}") for info, each in zip(infos, told)]
            chooser.revise(remarks, [-n for n in found])

        count = partial(here.session.match_counts, function or here.program.root)
        # The list opens first, so that keys typed ahead reach it.
        self.jobs.submit("Counting the matches", count, show_counts, "counts")

    def compare_orders(self) -> None:
        document = self.document

        def show(report: OrderReport) -> None:
            lines = [plain(report.explanation)]
            for number, steps in enumerate(report.ends, 1):
                lines += [Text(), Text(f"End {number}", "bold")]
                lines += [plain(f"  {line}", self.ui.theme.accent) for line in steps]
            action = "adds each end to the history" if any(report.ends) else ""
            add = partial(
                self.jobs.submit, "Applying each order", partial(document.session.add_branches, report.ends)
            )
            self.ui.show("Does order matter?", lines, action, add)

        self.jobs.submit(
            "Trying every order", lambda: document.session.order_report(document.here.op.id), show
        )
