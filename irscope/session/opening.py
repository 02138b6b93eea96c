"""Opens whatever a path holds: IR, a walkthrough, a dump log or a folder of dumps."""

from pathlib import Path

from irscope.engine.client import Engine, start_engine
from irscope.files import STANDARD_INPUT, read_input
from irscope.history.tree import History
from irscope.history.walkthrough import is_walkthrough, read_walkthrough
from irscope.model.errors import UserError
from irscope.reading.decoding import check_file_size
from irscope.session.origin import Options, Origin
from irscope.session.session import Session
from irscope.tracing import logs


def identify(name: str, at_end: bool = False) -> tuple[Origin, History | None]:
    """A file's history if it has one; otherwise the origin holds its bytes.

    With `at_end` the history is whole, and on its last step. Without, a log holds only its first
    dump until `origin.log.index()` is called.
    """
    origin, history = _read(name)
    if history and at_end:
        if origin.log:
            origin.log.index()
        history.move_to(history.line_end(history.current))
    return origin, history


def _log(origin: Origin, source: Path | bytes) -> tuple[Origin, History]:
    origin.log = logs.Log(source, origin.short_name)
    return origin, origin.log.history


def _read(name: str) -> tuple[Origin, History | None]:
    path = None if name == STANDARD_INPUT else Path(name)
    origin = Origin(name if path else "<stdin>", path)
    if path and (path.is_dir() or path.is_file()) and logs.is_log(path):
        return _log(origin, path)
    if path and path.is_file():
        check_file_size(path.stat().st_size, name)
    return _identified(origin, read_input(name))


def _identified(origin: Origin, data: bytes) -> tuple[Origin, History | None]:
    path = origin.path
    if is_walkthrough(path, data):
        origin.walkthrough = (path, data) if path and path.is_file() else None
        return origin, read_walkthrough(data, origin.name)
    if not (path and path.is_file()) and logs.is_log(data):
        return _log(origin, data)
    origin.data = data
    return origin, None


def open_document(
    name: str, options: Options, engine: Engine | None = None, *, at_end: bool = False
) -> Session:
    engine = engine or start_engine()
    try:
        origin, history = identify(name, at_end)
    except UserError:
        engine.close()
        raise
    return Session(origin, options, history, engine)


def open_pasted(data: bytes, options: Options) -> Session:
    origin, history = _identified(Origin("<paste>"), data)
    return Session(origin, options, history, None)
