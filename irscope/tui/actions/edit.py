"""Actions that make a step from new text."""

import os
import shlex
import subprocess
import tempfile
from contextlib import nullcontext
from pathlib import Path
from typing import TYPE_CHECKING

from irscope.history.tree import Step
from irscope.support.errors import UserError
from irscope.tui.screens.dialogs import Chooser, Reader
from irscope.tui.text import plain
from irscope.worker.outcomes import Outcome

if TYPE_CHECKING:
    from irscope.tui.app import IrscopeApp

_TAKES_A_LINE = ("vi", "vim", "nvim", "nano", "emacs", "emacsclient", "micro", "kak")


def edit(app: "IrscopeApp") -> None:
    if not (app.unread_edit and app.unread_edit[0] is app.session.step and app.unread_edit[1].exists()):
        _edit_afresh(app)
        return
    draft = app.unread_edit[1]

    def answered(chosen: list[int] | None) -> None:
        if chosen == [0]:
            _edit_file(app, draft)
        elif chosen:
            draft.unlink()
            _edit_afresh(app)

    choices = [("Go on with it", ""), ("Discard it", "and start from this step's text")]
    app.push_screen(Chooser("Your last edit could not be read", choices, app.palette), answered)


def _edit_afresh(app: "IrscopeApp") -> None:
    handle, name = tempfile.mkstemp(".mlir", "irscope-")
    with os.fdopen(handle, "w", encoding="utf-8") as stream:
        stream.write(app.here.program.text())
    _edit_file(app, Path(name), app.session.listing.first_row(app.here.op) + 1)


def _edit_file(app: "IrscopeApp", path: Path, line: int | None = None) -> None:
    """The file is removed only once its text is in the history, so that an edit is never lost."""
    try:
        editor = shlex.split(os.environ.get("VISUAL") or os.environ.get("EDITOR") or "vi")
    except ValueError as error:
        raise UserError(f"cannot read $EDITOR: {error}") from None
    place = [f"+{line}"] if line and Path(editor[0]).name in _TAKES_A_LINE else []
    failure = _run_in_terminal(app, [*editor, *place, str(path)])

    def work() -> Outcome | UserError:
        try:
            return app.session.add_text_step(Step("edit", "edit"), path.read_bytes())
        except (UserError, OSError) as error:
            return UserError(error)

    def finish(result: Outcome | UserError) -> None:
        if isinstance(result, UserError):
            app.unread_edit = app.session.step, path
            kept = f"\nYour text is kept in {path}, and E offers it again."
            lines = [plain(str(result)), plain(kept, app.palette.muted)]
            reader = Reader("The edit cannot be read", lines, app.palette, action="edits it again")
            app.push_screen(reader, lambda again: _edit_file(app, path) if again else None)
            return
        path.unlink()
        if failure:
            app.tell(failure, error=True)
        else:
            tell_outcome(app, result)

    app.runner.submit("Reading the edit", work, finish)


def tell_outcome(app: "IrscopeApp", outcome: Outcome) -> None:
    if not (outcome.change.before or outcome.change.after):
        app.tell("Nothing was changed.")
    elif outcome.notices:
        app.tell(" ".join(outcome.notices))


def _run_in_terminal(app: "IrscopeApp", command: list[str]) -> str | None:
    """Returns why the command could not start."""
    with nullcontext() if app.is_headless else app.suspend():
        try:
            subprocess.run(command, check=False)
        except OSError as error:
            return f"Cannot run {command[0]}: {error.strerror}. Set $EDITOR."
    return None


def reformat(app: "IrscopeApp") -> None:
    app.runner.submit("Reformatting", app.session.reformat)
