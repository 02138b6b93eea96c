"""Actions that open a document: the first file, a lesson, a paste, another chunk, unsaved work."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from itertools import islice
from pathlib import Path

from irscope.history.autosave import Autosave
from irscope.history.journal import Resumable, resumable
from irscope.ir.ops import ROOT
from irscope.session.lessons import lessons, sample_files, walkthroughs_in
from irscope.session.opening import open_chunk, open_document, open_pasted, open_resumed
from irscope.session.origin import Options
from irscope.session.session import Session
from irscope.support.errors import UserError
from irscope.support.files import is_named_as_ir
from irscope.tui.controller import Controller
from irscope.tui.screens.dialogs import StartScreen
from irscope.tui.ui import Choice, nothing

_MOST_FILES = 500


@dataclass
class Opening(Controller):
    options: Options
    start_presenting: Callable[[], None]

    def open(
        self,
        label: str,
        opener: Callable[[], Session],
        *,
        resumed: Resumable | None = None,
        then: Callable[[], object] | None = None,
        fatal: bool = False,
    ) -> None:
        """Open a document in the background. With `fatal`, the app exits if it cannot be read."""

        def work() -> None:
            try:
                session = opener()
                session.listing  # noqa: B018 - built here, off the screen's thread
            except UserError as error:
                if not fatal:
                    raise
                self.jobs.on_main(self.ui.exit, str(error))
                return
            self.jobs.on_main(self._attach, session, resumed)
            self._select_first_match(session)
            if then:
                self.jobs.on_main(then)
            elif not resumed and session.origin.path and (offers := resumable(session.origin.path)):
                self.jobs.on_main(self._offer_to_resume, offers)

        self.jobs.submit(f"Opening {label}", work)

    def _attach(self, session: Session, resumed: Resumable | None) -> None:
        origin = session.origin
        chunk = session.chunk if origin.data and origin.path else 0
        self.document.attach(session, Autosave(session.history, origin.name, origin.path, resumed, chunk))
        if (session.history.root.note or session.history.root.exercise) and not resumed:
            self.start_presenting()
        elif session.loaded.notices:
            self.ui.tell(" ".join(session.loaded.notices))

    def _select_first_match(self, session: Session) -> None:
        """So that a newcomer's first Enter does something. It gives way if the user has moved meanwhile."""
        document, start = self.document, self.document.here.op.id
        if any(found.is_error for found in session.findings) or not session.origin.data or document.presented:
            return
        if offer := session.next_match(None):
            op = session.program.ops[offer.op]
            self.jobs.on_main(lambda: document.select(op) if document.here.op.id == start else None)

    def _offer_to_resume(self, offers: list[Resumable]) -> None:
        def discard() -> None:
            for offer in offers:
                offer.discard()

        keep = "Not now", "it is offered again next time", nothing
        choices = [*map(self._resuming, offers), keep, ("Discard", "the unsaved work", discard)]
        self.ui.choose("There is unsaved work on this file", choices)

    def _resuming(self, offer: Resumable) -> Choice:
        opener = partial(open_resumed, offer, self.options)
        return "Resume", offer.description, lambda: self.open(offer.name, opener, resumed=offer)

    def outline(self) -> None:
        document, session, program = self.document, self.document.session, self.document.here.program

        def select(op: int) -> None:
            if op in program.ops:
                document.select(program.ops[op], remember=True)

        def switch(number: int) -> None:
            self.open(f"chunk {number}", partial(open_chunk, session, number), then=nothing)

        functions = [op for op in program.functions() if op.text and op.id != ROOT]
        choices: list[Choice] = [
            (op.label, f"line {op.line}  {op.attribute('function_type')}", partial(select, op.id))
            for op in functions
        ]
        choices += [
            (f"chunk {chunk.number}", f"line {chunk.line}  {chunk.title}", partial(switch, chunk.number))
            for chunk in session.origin.chunks
            if chunk.number != session.chunk
        ]
        current = program.function_of(document.here.op)
        if choices:
            start = functions.index(current) if current in functions else 0
            self.ui.choose("Functions and chunks", choices, start)
        else:
            self.ui.tell("This file has no functions.")

    def pick(self) -> None:
        def open_file(path: Path) -> None:
            self.open(
                path.name, partial(open_document, str(path), replace(self.options, chunk=None, step=None))
            )

        nearby = (path for kind in ("*", "*/*") for path in Path().glob(kind))
        own = sorted(islice(filter(is_named_as_ir, nearby), _MOST_FILES)) + walkthroughs_in(Path())
        files = [(f"Lesson {number}", title, path) for number, (title, path) in enumerate(lessons(), 1)]
        files += [("Sample", path.name, path) for path in sample_files()]
        listed = {path.resolve() for _, _, path in files}
        files += [("File", str(path), path) for path in own if path.resolve() not in listed]
        choices: list[Choice] = [
            (f"{kind:<9} {title}", "", partial(open_file, path)) for kind, title, path in files
        ]
        choices += map(self._resuming, resumable(None)[:3])
        current = self.document.session.origin.path if self.document.selection else None
        start = next((index + 1 for index, (_, _, path) in enumerate(files) if path == current), 0)
        self.ui.open(
            StartScreen([choice[:2] for choice in choices], self.ui.theme, start, self.open_paste),
            lambda chosen: chosen and choices[chosen[0]][2](),
            escaped=nothing if self.document.selection else self.leave,
        )

    def open_paste(self, text: str) -> None:
        def opener() -> Session:
            try:
                return open_pasted(text.encode(errors="replace"), replace(self.options, chunk=None))
            except UserError:
                if not self.document.selection:
                    self.jobs.on_main(self.pick)
                raise

        self.open("the paste", opener)

    def leave(self) -> None:
        self.ui.exit()
