"""Notes, and presenting a walkthrough: the same panes, with the note in front and one key to go on."""

from contextlib import suppress
from typing import TYPE_CHECKING

from irscope.ir.addressing import address, find_op
from irscope.ir.ops import ROOT, Op
from irscope.support.errors import UserError

if TYPE_CHECKING:
    from irscope.tui.app import IrscopeApp


def follow_step(app: "IrscopeApp") -> Op | None:
    """Open the views that the current step asks for, and give the op that it is about, if it has one."""
    session = app.session
    step, program = session.step, session.program
    presented = bool(app.presented) and step in app.presented_path
    if presented:
        app.presented = step
        app.panes.details.open("note")
        if not app.panes.has_class("zoomed"):
            # A note's keys mean the same for every reader, wherever the last step left the focus.
            app.panes.set_focus(app.panes.source)
        if step.view in app.panes.views.views:
            app.panes.views.open(step.view)
    elif app.presented and app.panes.details.active == "note":
        app.panes.details.open("patterns")
    if session.focus is not None and session.focus != ROOT:
        return program.ops[session.focus]
    # Undo stays with the op that was restored; any other move goes to where the step acted.
    if not presented and app.panes.history.shown_step in step.children:
        return None
    with suppress(UserError):
        if step.focus:
            return find_op(program, step.focus)
    marks = session.change.marks()
    if app.here.op.id in marks and app.here.op.id in program.ops:
        return None
    touched = [op for op in session.change.after if op.id in marks and op.text and op.id != ROOT]
    blamed = [op for op in touched if any(found.op == op.id for found in session.findings[:50])]
    return next(iter(blamed or [op for op in touched if op.operands] or touched), None)


def toggle_presenting(app: "IrscopeApp") -> None:
    history = app.session.history
    app.presented = None if app.presented else history.current
    app.presented_path = history.path(history.line_end(history.current))
    app.panes.set_class(bool(app.presented), "presenting")
    app.show_keys()
    if app.presented:
        app.stepped()
    else:
        app.action_open_tab("patterns")
        app.annotations_changed()


def advance(app: "IrscopeApp", direction: int) -> None:
    """From off the path, either key returns to the step where it was left."""

    def work() -> None:
        session, path = app.session, app.presented_path
        if app.presented and session.step is not app.presented:
            session.go_to(app.presented)
        elif 0 <= session.step.depth + direction < len(path):
            session.go_to(path[session.step.depth + direction])
        elif direction > 0:
            app.call_from_thread(
                app.tell, "That was the last step. L opens another lesson; P stops presenting."
            )

    app.runner.submit("Reading the step", work)


def write_note(app: "IrscopeApp") -> None:
    from irscope.tui.screens.dialogs import NoteEditor

    step = app.session.step
    focus, view = address(app.here.program, app.here.op), app.panes.views.active

    def keep(note: str | None) -> None:
        if note is not None and note != step.note:
            # What the author was looking at is what the audience should see.
            step.note, step.focus, step.view = note, focus, view
            app.panes.details.open("note")
            app.annotations_changed()
            app.note_change(step)

    app.push_screen(NoteEditor(f"Note for step {step.depth}: {step.line}", step.note, keep), keep)


def set_title(app: "IrscopeApp") -> None:
    from irscope.tui.screens.dialogs import Prompt

    history = app.session.history

    def keep(title: str | None) -> None:
        if title:
            history.title = title
            app.annotations_changed()
            app.note_change()

    app.push_screen(Prompt("Title", history.title), keep)
