"""Actions that add or delete many steps at once."""

from typing import TYPE_CHECKING

from rich.text import Text

from irscope.ir.offers import OrderReport
from irscope.support.errors import Cancelled, UserError
from irscope.support.messages import counted
from irscope.tui.actions.rewrite import offer_on_screen
from irscope.tui.screens.dialogs import Chooser, Reader
from irscope.tui.text import plain

if TYPE_CHECKING:
    from irscope.tui.app import IrscopeApp


def delete_step(app: "IrscopeApp") -> None:
    session, step = app.session, app.session.step
    if step.kind in ("input", "dump"):
        raise UserError("This is the input. Go to a step of your own to delete it.")

    def delete() -> None:
        session.history.remove(step)
        app.traces.forget()
        if app.presented and step in app.presented_path:
            app.action_perform("toggle_presenting")
        app.panes.history.listed = []
        if app.autosave:
            app.autosave.rewrite()
        app.panes.history.show(session, app.palette)
        app.annotations_changed()

    def answered(chosen: list[int] | None) -> None:
        if chosen == [1] and (parent := step.parent):
            app.runner.submit("Deleting", lambda: session.go_to(parent), lambda _: delete())

    later = len(session.history.family(step)) - 1
    choices = [("Keep it", ""), ("Delete it", f"and the {counted(later, 'step')} after it" if later else "")]
    app.push_screen(Chooser(f"Step {step.depth}: {step.title}", choices, app.palette), answered)


def fixed_point(app: "IrscopeApp") -> None:
    infos = [
        info for info in app.panes.patterns.infos.values() if all("=" in option for option in info.options)
    ]
    function = app.here.program.function_of(app.here.op)
    highlighted_offer = offer_on_screen(app)
    start = next(
        (i for i, info in enumerate(infos) if highlighted_offer and info.name == highlighted_offer.pattern), 0
    )

    names = app.answers.setdefault("fixed point", [])
    where = f" in {function.label}" if function else ""

    def report(result: tuple[int, str | None]) -> None:
        count, stopped = result
        tried = ", ".join(names) if len(names) <= 3 else f"these {len(names)} patterns"
        outcome = f"A fixed point of {tried} after {counted(count, 'step')}."
        app.tell(stopped or (outcome if count else f"No match{where} for {tried}."), error=bool(stopped))

    def progress(count: int) -> None:
        app.runner.label = f"Applying to a fixed point: {counted(count, 'step')}"
        if app.runner.cancelled.is_set():
            raise Cancelled

    def work(scope: int | None) -> tuple[int, str | None]:
        try:
            return app.session.apply_to_fixed_point(names, scope, progress)
        except Cancelled:
            raise Cancelled("Cancelled. The steps so far are kept.") from None

    def run(chosen: list[int] | None) -> None:
        if chosen:
            names[:], scope = [infos[index].name for index in chosen], function.id if function else None
            app.runner.submit("Applying to a fixed point", lambda: work(scope), report)

    # One name was taken from under the cursor, and ticking it would keep Enter from taking the next.
    ticked = {index for index, info in enumerate(infos) if len(names) > 1 and info.name in names}
    choices = [(info.name, info.rule) for info in infos]
    app.push_screen(Chooser(f"Apply to a fixed point{where}", choices, app.palette, start, ticked), run)


def compare_orders(app: "IrscopeApp") -> None:
    def show(report: OrderReport) -> None:
        lines = [plain(report.explanation)]
        for number, steps in enumerate(report.ends, 1):
            lines += [
                Text(),
                Text(f"End {number}", "bold"),
                *(plain(f"  {line}", app.palette.accent) for line in steps),
            ]
        action = "adds each end to the history" if any(report.ends) else ""
        app.push_screen(
            Reader("Does order matter?", lines, app.palette, action),
            lambda taken: branch(report) if taken else None,
        )

    def branch(report: OrderReport) -> None:
        def work() -> None:
            start = app.session.step
            for steps in report.ends:
                app.session.go_to(start)
                for line in steps:
                    app.session.apply(line)

        app.runner.submit("Applying each order", work)

    app.runner.submit("Trying every order", lambda: app.session.order_report(app.here.op.id), show)
