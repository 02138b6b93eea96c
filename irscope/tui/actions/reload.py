"""Text that reaches an open document from outside: the file saved elsewhere, or a paste."""

from dataclasses import replace
from typing import TYPE_CHECKING

from irscope.dumps.log import is_log
from irscope.history.tree import Step
from irscope.history.walkthrough import is_walkthrough
from irscope.session.on_disk import chunk_bytes
from irscope.session.opening import open_pasted
from irscope.support.errors import UserError
from irscope.tui.actions.documents import open_in
from irscope.tui.actions.edit import tell_outcome
from irscope.tui.screens.dialogs import Chooser

if TYPE_CHECKING:
    from irscope.tui.app import IrscopeApp


def reread(app: "IrscopeApp") -> None:
    session = app.session
    if not (on_disk := session.on_disk):
        raise UserError(f"{session.origin.short_name} is not a file of IR: L opens it afresh")

    def work() -> None:
        data = on_disk.read()
        number = on_disk.number_in(data, edited=True)
        outcome = session.add_text_step(Step(f"read {on_disk.path.name}", "edit"), chunk_bytes(data, number))
        on_disk.note(data, number)
        app.call_from_thread(tell_outcome, app, outcome)

    app.runner.submit(f"Reading {on_disk.path.name}", work)


def offer_paste(app: "IrscopeApp", text: str) -> None:
    data = text.encode(errors="replace")

    def answered(chosen: list[int] | None) -> None:
        if chosen == [0]:
            open_in(app, "the paste", lambda: open_pasted(data, replace(app.options, chunk=None)))
        elif chosen:
            app.runner.submit(
                "Reading the paste",
                lambda: app.session.add_text_step(Step("paste", "edit"), data),
                lambda outcome: tell_outcome(app, outcome),
            )

    choices = [("Open it", "by itself")]
    if not (is_log(data) or is_walkthrough(None, data)):
        choices.append(("Make it the next step", "to see how it differs from this one"))
    app.push_screen(Chooser("Pasted text", choices, app.palette), answered)
