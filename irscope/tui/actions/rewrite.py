"""Actions that apply one pattern, or show what it would do."""

from collections.abc import Callable

from rich.text import Text

from irscope.ir.offers import Offer
from irscope.ir.ops import Op
from irscope.session.states import new_findings
from irscope.support.errors import Cancelled, PatternFailed, StepRefused, UserError, WorkerLost
from irscope.support.theme import Theme
from irscope.tui import glyphs
from irscope.tui.controller import PaneController
from irscope.tui.text import highlighted, plain, printable
from irscope.worker.outcomes import Outcome


class Rewriting(PaneController):
    def _visible_choice(self) -> tuple[Offer | None, Op]:
        """A pattern is never applied from a hidden tab, except where a presented note asks for it."""
        panes, finding = self.panes, self.panes.highlighted_finding
        if panes.details.active == "patterns" or self.document.presented or (finding and finding.mends):
            return panes.highlighted_offer, self.document.here.op
        if finding:
            raise StepRefused("No step mends this finding. E edits the IR, and 1 shows the patterns.")
        panes.action_open_tab("patterns")
        raise Cancelled("These are the patterns here. Enter applies the highlighted one.")

    def _chosen_offer(self) -> Callable[[], Offer]:
        """Keys can run ahead of the screen. What they act on is settled by their turn at the latest."""
        settled = None if self.jobs.will_move else self._visible_choice()

        def offer() -> Offer:
            shown, op = settled or self.jobs.on_main(self._visible_choice)
            offers = [shown] if shown else self.document.session.offers_at(op.id)
            if not offers:
                raise StepRefused(f"No pattern starts at {op.name}. n goes to an op where one applies.")
            return min(offers, key=lambda each: (not each.applies, not each.needs_options))

        return offer

    def apply_chosen(self) -> None:
        patterns = self.panes.patterns
        if self.panes.details.view is patterns and patterns.is_on_the_fold and not self.jobs.will_move:
            patterns.action_fold()
            return
        chosen = self._chosen_offer()

        def work() -> None:
            if (offer := chosen()).needs_options:
                self.jobs.on_main(self._ask_for_options, offer)
            else:
                self.document.session.apply(_step_of(offer))

        self.jobs.submit("Applying", work)

    def type_step(self) -> None:
        self._ask_for_step("", "PATTERN [OP] [OPTION=VALUE]..., as in: pack-operands %mm tiles=8,4,16")

    def _ask_for_options(self, offer: Offer) -> None:
        info = self.panes.patterns.infos[offer.pattern]
        wanted = next((option for option in info.options if "=" not in option), "")
        self._ask_for_step(f"{offer.step} {wanted}=", f"{info.rule}\n{offer.reason}")

    def _ask_for_step(self, initial: str, explanation: str) -> None:
        """A step that is refused comes back to be corrected, under the reason."""

        def attempt(line: str) -> None:
            try:
                self.document.session.apply(line)
            except UserError as error:
                if isinstance(error, Cancelled | WorkerLost | PatternFailed):
                    raise
                self.jobs.on_main(self._ask_for_step, line, f"{glyphs.ERROR} {error}")

        def answered(line: str) -> None:
            self.jobs.submit(f"Applying {line}", lambda: attempt(line))

        patterns = self.panes.patterns
        steps = [offer.step for offer in patterns.offers if offer.applies or offer.needs_options]
        self.ui.ask("Step", answered, initial, explanation, [*steps, *patterns.infos])

    def preview(self) -> None:
        chosen, document = self._chosen_offer(), self.document

        def show(outcome: Outcome) -> None:
            session, theme, line = document.session, self.ui.theme, outcome.line
            lines = _coloured_diff(session.diff_of(outcome.change), theme)
            if cost := session.cost_of(outcome.change):
                lines.insert(0, glyphs.cost_text(str(cost), cost, theme))
            for finding in new_findings(session.findings, (*outcome.findings, *outcome.step_findings)):
                glyph, colour = glyphs.finding_glyph(finding, theme)
                lines.insert(0, plain(f"{glyph} {finding.message}", colour))

            def apply() -> None:
                self.jobs.submit(f"Applying {line}", lambda: session.apply(line))

            self.ui.show(f"{line}  {outcome.change.summary()}", lines, "applies", apply)

        self.jobs.submit("Previewing", lambda: document.session.preview(_step_of(chosen())), show)

    def show_code(self) -> None:
        offer = self.panes.highlighted_offer
        if not (info := offer and self.panes.patterns.infos.get(offer.pattern)):
            self.ui.tell("Highlight a pattern first.")
            return

        def show(source: str) -> None:
            from rich.syntax import Syntax

            theme = self.ui.theme
            style = "github-dark" if theme.dark else "default"
            code = Syntax(
                printable(source), "python", theme=style, word_wrap=True, background_color=theme.background
            )
            upstream = [plain(f"Upstream: {info.upstream}\n", theme.muted)] if info.upstream else []
            self.ui.show(info.name, [*upstream, code])

        self.jobs.submit("Reading its code", lambda: self.document.session.pattern_code(info.name), show)


def _step_of(offer: Offer) -> str:
    if not offer.applies:
        raise StepRefused(f"{offer.pattern} does not apply: {offer.reason}")
    return offer.step


def _coloured_diff(lines: list[str], theme: Theme) -> list[Text]:
    signs = {"+": theme.added, "~": theme.changed}
    return [
        Text.assemble((line[0], f"bold {signs[line[0]]}"), highlighted(line[1:], theme))
        if line[0] in signs
        else plain(line, theme.removed if line[0] == "-" else theme.muted)
        for line in lines
    ]
