"""Actions that take a step, or show what one would do."""

from collections.abc import Callable
from typing import TYPE_CHECKING

from rich.text import Text

from irscope.ir.addressing import address
from irscope.ir.change import Change
from irscope.ir.offers import Offer
from irscope.ir.ops import Op
from irscope.ir.removed_rows import diff_lines
from irscope.session.session import Session
from irscope.support.errors import Cancelled, StepRefused, UserError, WorkerLost
from irscope.support.theme import Theme
from irscope.tui import glyphs
from irscope.tui.screens.dialogs import Prompt, Reader
from irscope.tui.text import highlighted, plain, printable
from irscope.tui.widgets.findings import FindingsView
from irscope.worker.outcomes import Outcome

if TYPE_CHECKING:
    from irscope.tui.app import IrscopeApp


def offer_on_screen(app: "IrscopeApp") -> Offer | None:
    """The highlighted mend or pattern, unless the pane still shows those of another op."""
    here, view = app.here, app.panes.details.view
    if isinstance(view, FindingsView) and view.finding and view.finding.mends:
        mend, op = view.finding.mends[0], here.program.ops[view.finding.op]
        return Offer(mend, op.id, f"{mend} {address(here.program, op)}")
    patterns = app.panes.patterns
    return patterns.offer if patterns.about == (here.session.step, here.op.id) else None


def _require_a_visible_choice(app: "IrscopeApp") -> None:
    """A pattern is never applied from a hidden tab, except where a presented note asks for it."""
    details, view = app.panes.details, app.panes.details.view
    finding = view.finding if isinstance(view, FindingsView) else None
    if details.active == "patterns" or app.presented or (finding and finding.mends):
        return
    if finding:
        raise StepRefused("No step mends this finding. E edits the IR, and 1 shows the patterns.")
    app.action_open_tab("patterns")
    raise Cancelled("These are the patterns here. Enter applies the highlighted one.")


def _chooser_of_offer(app: "IrscopeApp") -> Callable[[], Offer]:
    """Keys can run ahead of the screen. What they act on is settled when their turn comes, if not by now."""

    def on_screen() -> tuple[Offer | None, Op]:
        _require_a_visible_choice(app)
        return offer_on_screen(app), app.here.op

    settled = None if app.runner.will_move else on_screen()

    def offer() -> Offer:
        shown, op = settled or app.call_from_thread(on_screen)
        offers = [shown] if shown else app.session.offers_at(op.id)
        if not offers:
            raise StepRefused(f"No pattern starts at {op.name}. n goes to an op where one applies.")
        return min(offers, key=lambda each: (not each.applies, not each.needs_options))

    return offer


def _step_of(offer: Offer) -> str:
    if not offer.applies:
        raise StepRefused(f"{offer.pattern} does not apply: {offer.reason}")
    return offer.step


def apply_chosen(app: "IrscopeApp") -> None:
    choose = _chooser_of_offer(app)

    def work() -> None:
        offer = choose()
        if offer.needs_options:
            app.call_from_thread(_ask_for_options, app, offer)
        else:
            app.session.apply(_step_of(offer))

    app.runner.submit("Applying", work)


def apply_line(app: "IrscopeApp", line: str | None) -> None:
    if line:
        app.runner.submit(f"Applying {line}", lambda: app.session.apply(line))


def type_step(app: "IrscopeApp") -> None:
    _ask_for_step(app, "", "PATTERN [OP] [OPTION=VALUE]..., as in: pack-operands %mm tiles=8,4,16")


def _ask_for_options(app: "IrscopeApp", offer: Offer) -> None:
    info = app.panes.patterns.infos[offer.pattern]
    wanted = next((option for option in info.options if "=" not in option), "")
    _ask_for_step(app, f"{offer.step} {wanted}=", f"{info.rule}\n{offer.reason}")


def _ask_for_step(app: "IrscopeApp", initial: str, explanation: str) -> None:
    """A step that is refused comes back to be corrected, under the reason."""

    def attempt(line: str) -> None:
        try:
            app.session.apply(line)
        except UserError as error:
            if isinstance(error, Cancelled | WorkerLost) or error.details:
                raise
            app.call_from_thread(_ask_for_step, app, line, f"{glyphs.ERROR} {error}")

    def answered(line: str | None) -> None:
        if line:
            app.runner.submit(f"Applying {line}", lambda: attempt(line))

    patterns = app.panes.patterns
    completions = [
        *(offer.step for offer in patterns.offers if offer.applies or offer.needs_options),
        *patterns.infos,
    ]
    app.push_screen(Prompt("Step", initial, explanation, completions), answered)


def preview(app: "IrscopeApp") -> None:
    choose = _chooser_of_offer(app)

    def show(outcome: Outcome) -> None:
        theme = app.palette
        lines = coloured_diff(_diff_of(app.session, outcome.change), theme)
        for finding in (*outcome.findings, *outcome.step_findings):
            if finding not in app.session.findings:
                glyph, colour = glyphs.finding_glyph(finding, theme)
                lines.insert(0, plain(f"{glyph} {finding.message}", colour))
        reader = Reader(f"{outcome.line}  {outcome.change.summary()}", lines, theme, action="applies")
        app.push_screen(reader, lambda accepted: apply_line(app, outcome.line if accepted else None))

    app.runner.submit("Previewing", lambda: app.session.preview(_step_of(choose())), show)


def _diff_of(session: Session, change: Change) -> list[str]:
    session.listing.apply(change)
    try:
        return diff_lines(session.listing, change)
    finally:
        session.listing.apply(change.inverse())


def coloured_diff(lines: list[str], theme: Theme) -> list[Text]:
    signs = {"+": theme.added, "~": theme.changed}
    return [
        Text.assemble((line[0], f"bold {signs[line[0]]}"), highlighted(line[1:], theme))
        if line[0] in signs
        else plain(line, theme.removed if line[0] == "-" else theme.muted)
        for line in lines
    ]


def show_code(app: "IrscopeApp") -> None:
    offer = offer_on_screen(app)
    info = offer and app.panes.patterns.infos.get(offer.pattern)
    if not info:
        app.tell("Highlight a pattern first.")
        return

    def show(source: str) -> None:
        from rich.syntax import Syntax

        theme = app.palette
        style = "github-dark" if theme.dark else "default"
        code = Syntax(
            printable(source), "python", theme=style, word_wrap=True, background_color=theme.background
        )
        upstream = [plain(f"Upstream: {info.upstream}\n", theme.muted)] if info.upstream else []
        app.push_screen(Reader(info.name, [*upstream, code], theme))

    app.runner.submit("Reading its code", lambda: app.session.pattern_code(info.name), show)


def undo(app: "IrscopeApp") -> None:
    app.runner.submit("Undoing", app.session.undo)


def redo(app: "IrscopeApp") -> None:
    app.runner.submit("Redoing", app.session.redo)
