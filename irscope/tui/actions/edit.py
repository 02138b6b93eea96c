"""Actions that make a step from new text: an edit, the file as it is now, or a paste."""

import os
import shlex
import subprocess
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from irscope.dumps.log import is_log
from irscope.history.tree import Step
from irscope.history.walkthrough import is_walkthrough
from irscope.session.on_disk import chunk_bytes
from irscope.support.errors import UserError
from irscope.tui.controller import Controller
from irscope.tui.text import plain
from irscope.tui.ui import Choice
from irscope.worker.outcomes import Outcome

_TAKES_A_LINE = ("vi", "vim", "nvim", "nano", "emacs", "emacsclient", "micro", "kak")


@dataclass
class Editing(Controller):
    unread_edit: tuple[Step, Path] | None = None
    """An edit that could not be read, and the step that it started from."""

    def edit(self) -> None:
        step, draft = self.unread_edit or (None, Path())
        if step is not self.document.session.step or not draft.exists():
            self._edit_afresh()
            return

        def discard() -> None:
            draft.unlink()
            self._edit_afresh()

        choices: list[Choice] = [
            ("Go on with it", "", partial(self._edit_file, draft)),
            ("Discard it", "and start from this step's text", discard),
        ]
        self.ui.choose("Your last edit could not be read", choices)

    def _edit_afresh(self) -> None:
        here = self.document.here
        handle, name = tempfile.mkstemp(".mlir", "irscope-")
        with os.fdopen(handle, "w", encoding="utf-8") as stream:
            stream.write(here.program.text())
        self._edit_file(Path(name), here.session.listing.first_row(here.op) + 1)

    def _edit_file(self, path: Path, line: int | None = None) -> None:
        """The file is removed only once its text is in the history, so that an edit is never lost."""
        try:
            editor = shlex.split(os.environ.get("VISUAL") or os.environ.get("EDITOR") or "vi")
        except ValueError as error:
            raise UserError(f"cannot read $EDITOR: {error}") from None
        place = [f"+{line}"] if line and Path(editor[0]).name in _TAKES_A_LINE else []
        failure = None
        with self.ui.suspended():
            try:
                subprocess.run([*editor, *place, str(path)], check=False)
            except OSError as error:
                failure = f"Cannot run {editor[0]}: {error.strerror}. Set $EDITOR."

        def work() -> Outcome | Exception:
            try:
                return self._add_step("edit", path.read_bytes())
            except (UserError, OSError) as error:
                return error

        def finish(result: Outcome | Exception) -> None:
            if isinstance(result, Exception):
                self.unread_edit = self.document.session.step, path
                kept = plain(f"\nYour text is kept in {path}, and E offers it again.", self.ui.theme.muted)
                again = partial(self._edit_file, path)
                self.ui.show("The edit cannot be read", [plain(str(result)), kept], "edits it again", again)
                return
            path.unlink()
            if failure:
                self.ui.tell(failure, error=True)
            else:
                self._tell_outcome(result)

        self.jobs.submit("Reading the edit", work, finish)

    def reread(self) -> None:
        session = self.document.session
        if not (on_disk := session.on_disk):
            raise UserError(f"{session.origin.short_name} is not a file of IR: L opens it afresh")

        def work() -> Outcome:
            data = on_disk.read()
            number = on_disk.number_in(data, edited=True)
            outcome = self._add_step(f"read {on_disk.path.name}", chunk_bytes(data, number))
            on_disk.note(data, number)
            return outcome

        self.jobs.submit(f"Reading {on_disk.path.name}", work, self._tell_outcome)

    def offer_paste(self, text: str, open_by_itself: Callable[[str], None]) -> None:
        data = text.encode(errors="replace")

        def add() -> None:
            self.jobs.submit("Reading the paste", lambda: self._add_step("paste", data), self._tell_outcome)

        choices: list[Choice] = [("Open it", "by itself", partial(open_by_itself, text))]
        if not (is_log(data) or is_walkthrough(None, data)):
            choices.append(("Make it the next step", "to see how it differs from this one", add))
        self.ui.choose("Pasted text", choices)

    def reformat(self) -> None:
        self.jobs.submit("Reformatting", self.document.session.reformat)

    def _add_step(self, line: str, data: bytes) -> Outcome:
        return self.document.session.add_text_step(Step(line, "edit"), data)

    def _tell_outcome(self, outcome: Outcome) -> None:
        if not (outcome.change.before or outcome.change.after):
            self.ui.tell("Nothing was changed.")
        elif outcome.notices:
            self.ui.tell(" ".join(outcome.notices))
