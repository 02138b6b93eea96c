"""Actions that make a step from new text."""

import os
import shlex
import subprocess
import tempfile
from contextlib import nullcontext
from pathlib import Path
from typing import TYPE_CHECKING

from irscope.engine.outcomes import Outcome
from irscope.history.tree import Step
from irscope.model.errors import UserError
from irscope.tui.dialogs import Reader
from irscope.tui.text import plain

if TYPE_CHECKING:
    from irscope.tui.app import IrscopeApp

_TAKES_A_LINE = ("vi", "vim", "nvim", "nano", "emacs", "emacsclient", "micro", "kak")


def edit(app: "IrscopeApp") -> None:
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
            lines = [plain(str(result)), plain(f"\nYour text is kept in {path}", app.palette.muted)]
            reader = Reader("The edit cannot be read", lines, app.palette, action="edits it again")
            app.push_screen(reader, lambda again: _edit_file(app, path) if again else None)
            return
        path.unlink()
        if failure or not (result.change.before or result.change.after):
            app.tell(failure or "Nothing was changed.", error=bool(failure))
        elif result.notices:
            app.tell(" ".join(result.notices))

    app.runner.submit("Reading the edit", work, finish)


def _run_in_terminal(app: "IrscopeApp", command: list[str]) -> str | None:
    """Returns why the command could not start."""
    with nullcontext() if app.is_headless else app.suspend():
        try:
            subprocess.run(command, check=False)
        except OSError as error:
            return f"Cannot run {command[0]}: {error.strerror}. Set $EDITOR."
    return None


def reformat(app: "IrscopeApp") -> None:
    def work() -> None:
        session = app.session
        text = session.engine.call(
            "irscope.reading.printing:custom_form", session.program.text(), session.options.opt
        )
        session.add_text_step(Step("reformat", "edit"), text.encode())

    app.runner.submit("Reformatting", work)
