"""Opening documents in the app: the first file, a lesson, another chunk, unsaved work."""

import threading
from collections.abc import Callable
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING

from irscope.dumps.log import Log
from irscope.history.autosave import Autosave
from irscope.history.resuming import Resumable, resumable
from irscope.history.tree import History
from irscope.ir.offers import PatternInfo
from irscope.session.lessons import lessons, sample_files, walkthroughs_in
from irscope.session.on_disk import chunk_holding
from irscope.session.opening import open_document, open_pasted
from irscope.session.origin import Origin
from irscope.session.session import Session
from irscope.support.errors import UserError
from irscope.support.files import is_named_as_ir, read_input
from irscope.tui.actions.navigation import select_finding
from irscope.tui.selection import first_op

if TYPE_CHECKING:
    from irscope.tui.app import IrscopeApp

_MOST_FILES = 500


def open_in(
    app: "IrscopeApp",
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
            app.call_from_thread(app.exit, str(error))
            return
        app.call_from_thread(_attach, app, session, resumed)
        _go_to_first_match(app, session)
        if then:
            app.call_from_thread(then)
        elif not resumed and session.origin.path and (offers := resumable(session.origin.path)):
            app.call_from_thread(_offer_to_resume, app, offers)

    app.runner.submit(f"Opening {label}", work)


def _attach(app: "IrscopeApp", session: Session, resumed: Resumable | None) -> None:
    app.panes.remove_class("presenting", "zoomed")
    errors = [finding for finding in session.findings if finding.is_error]
    app.panes.details.open("findings" if errors else "patterns")
    app.panes.patterns.infos = {}
    origin = session.origin
    chunk = session.chunk if origin.data and origin.path else 0
    autosave = Autosave(session.history, origin.name, origin.path, resumed, chunk)
    app.attach(session, first_op(session.program), autosave)
    if errors:
        select_finding(app, errors[0])
    app.show_keys()
    if session.history.root.note and not resumed:
        app.action_perform("toggle_presenting")
    elif session.loaded.notices:
        app.tell(" ".join(session.loaded.notices))
    if session.origin.log:
        _index_log(app, session, session.origin.log)
    if session.options.patterns:
        _watch_patterns(app, session, session.options.patterns)


def _index_log(app: "IrscopeApp", session: Session, log: Log) -> None:
    def add(batch: Callable[[], None]) -> None:
        batch()
        if app.selection and app.session is session:
            app.annotations_changed()

    app.run_worker(
        lambda: log.index(lambda batch: app.call_from_thread(add, batch)),
        "log",
        thread=True,
        exit_on_error=False,
    )


def _go_to_first_match(app: "IrscopeApp", session: Session) -> None:
    """So that a newcomer's first Enter does something. It gives way if the user has moved meanwhile."""
    start = app.here.op.id
    if any(finding.is_error for finding in session.findings) or not session.origin.data or app.presented:
        return
    offer = session.next_match(None)

    def go() -> None:
        if offer and app.here.op.id == start:
            app.select(session.program.ops[offer.op])

    app.call_from_thread(go)


def _offer_to_resume(app: "IrscopeApp", offers: list[Resumable]) -> None:
    from irscope.tui.screens.dialogs import Chooser

    choices = [("Resume", offer.description) for offer in offers]
    choices += [("Not now", "it is offered again next time"), ("Discard", "the unsaved work")]

    def answered(chosen: list[int] | None) -> None:
        if chosen and chosen[0] < len(offers):
            _resume(app, offers[chosen[0]])
        elif chosen == [len(choices) - 1]:
            for offer in offers:
                offer.discard()

    app.push_screen(Chooser("There is unsaved work on this file", choices, app.palette), answered)


def _resume(app: "IrscopeApp", offer: Resumable) -> None:
    def opener() -> Session:
        history, source = offer.load(), offer.source
        data = (
            read_input(str(source)) if source and source.is_file() and history.root.kind == "input" else b""
        )
        chunk = offer.chunk or (data and chunk_holding(data, history.text_of(history.root))) or None
        origin = Origin(offer.name, source, data if chunk else b"")
        return Session(origin, replace(app.options, chunk=chunk), history, None)

    open_in(app, offer.name, opener, resumed=offer)


def open_chunk(app: "IrscopeApp", number: int) -> None:
    """Each chunk keeps its history while another is open."""
    session = app.session
    histories: dict[int, History] = session.origin.chunk_histories
    if len(session.history.steps) > 1 or session.history.root.note:
        histories[session.chunk] = session.history
    options = replace(session.options, chunk=number)
    open_in(
        app,
        f"chunk {number}",
        lambda: Session(session.origin, options, histories.get(number), None),
        then=lambda: None,
    )


def pick(app: "IrscopeApp") -> None:
    from irscope.tui.screens.start import StartScreen

    unsaved = resumable(None)[:3]
    nearby = (path for kind in ("*", "*/*") for path in Path().glob(kind))
    own = sorted(islice(filter(is_named_as_ir, nearby), _MOST_FILES))
    files = [(f"Lesson {number}", title, path) for number, (title, path) in enumerate(lessons(), 1)]
    files += [("Sample", path.name, path) for path in sample_files()]
    listed = {path.resolve() for _, _, path in files}
    own += walkthroughs_in(Path())
    files += [("File", str(path), path) for path in own if path.resolve() not in listed]
    choices = [(f"{kind:<9} {title}", "") for kind, title, _ in files] + [
        ("Resume", each.description) for each in unsaved
    ]

    def paste(data: bytes) -> Session:
        try:
            return open_pasted(data, replace(app.options, chunk=None))
        except UserError:
            if not app.selection:
                app.call_from_thread(pick, app)
            raise

    def answered(chosen: list[int] | None) -> None:
        if data := screen.pasted.encode(errors="replace"):
            open_in(app, "the paste", lambda: paste(data))
        elif chosen and chosen[0] >= len(files):
            _resume(app, unsaved[chosen[0] - len(files)])
        elif chosen:
            path = files[chosen[0]][2]
            open_in(app, path.name, lambda: open_document(str(path), replace(app.options, chunk=None)))
        elif not app.selection:
            app.exit()

    paths = [path for _, _, path in files]
    current = app.session.origin.path if app.selection else None
    start = paths.index(current) + 1 if current in paths else 0
    screen = StartScreen("irscope: open a lesson or a file, or paste IR", choices, app.palette, start)
    app.push_screen(screen, answered)


def _watch_patterns(app: "IrscopeApp", session: Session, path: Path) -> None:
    """Reload the user's patterns whenever their file is saved."""
    from watchfiles import watch

    def reloaded(infos: list[PatternInfo]) -> None:
        app.panes.patterns.infos = {info.name: info for info in infos}
        app.panes.source.forget_matches()
        app.tell(f"Reloaded {path.name}")

    def reload() -> None:
        if app.selection and app.session is session:
            app.runner.submit(
                f"Loading {path.name}", lambda: session.pattern_infos(reload=True), reloaded, "reload"
            )
            app.ask_for_offers()

    def follow() -> None:
        # Editors replace the file rather than write to it, so it is the folder that is watched.
        target = path.resolve()
        saves = watch(
            target.parent,
            watch_filter=lambda _, name: Path(name) == target,
            stop_event=session.closed,
            recursive=False,
            debounce=200,
        )
        for _ in saves:
            app.call_later(reload)

    threading.Thread(target=follow, name="pattern watcher").start()


def leave(app: "IrscopeApp") -> None:
    app.exit()
