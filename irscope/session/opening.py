"""Opens whatever a path holds: IR, a walkthrough, a dump log or a folder of dumps."""

from pathlib import Path

from irscope.engine.client import Engine, start_engine
from irscope.files import STANDARD_INPUT, read_input
from irscope.history.tree import History
from irscope.history.walkthrough import is_walkthrough, read_walkthrough
from irscope.model.errors import UserError
from irscope.session.session import Options, Origin, Session
from irscope.tracing import logs


def identify(name: str) -> tuple[Origin, History | None]:
    """A file's history if it has one; otherwise the origin holds its bytes."""
    path = None if name == STANDARD_INPUT else Path(name)
    origin = Origin(name if path else "<stdin>", path)
    if path and (path.is_dir() or path.is_file()) and logs.is_log(path):
        return origin, logs.open_log(path)
    data = read_input(name)
    if is_walkthrough(path, data):
        return origin, read_walkthrough(data, origin.name)
    if not (path and path.is_file()) and logs.is_log(data):
        return origin, logs.open_log(data)
    origin.data = data
    return origin, None


def open_document(
    name: str, options: Options, engine: Engine | None = None, *, at_end: bool = False
) -> Session:
    """With `at_end`, a history opens on its last step."""
    engine = engine or start_engine()
    try:
        origin, history = identify(name)
    except UserError:
        engine.close()
        raise
    if history and at_end:
        history.move_to(history.line_end(history.current))
    return Session(origin, options, history, engine)
