"""Tells what an input is: IR, a diff, a walkthrough, a dump log or a folder of dumps."""

from functools import partial
from itertools import pairwise
from pathlib import Path

from irscope.dumps import log
from irscope.history.tree import History, Step
from irscope.history.walkthrough import is_walkthrough, read_walkthrough
from irscope.ir.verdict import Verdict
from irscope.parser.limits import BYTECODE_MAGIC
from irscope.parser.pastes.line_prefixes import HEAD, without_margins
from irscope.parser.pastes.source import Source
from irscope.parser.pastes.unified_diff import is_diff
from irscope.parser.source_map import Draft
from irscope.session.origin import Origin
from irscope.support.errors import UserError
from irscope.support.files import (
    MAX_FILE_BYTES,
    STANDARD_INPUT,
    as_text,
    read_head,
    read_input,
    without_compression,
)

_LARGE = 1_000_000
_ANOTHER_HUNK = Verdict("unknown", "another hunk starts here, with nothing earlier to compare")


def identify(
    source: str | bytes, at_end: bool = False, name: str = "<input>", step: int | None = None
) -> tuple[Origin, History | None]:
    """The history in a named file, or in bytes called `name`. If there is none, the origin holds the bytes.

    With `at_end` the history is whole, and on its last step. Without, a log holds only its first
    dump until `origin.log.index()` is called. A `step` is gone to in either case.
    """
    origin, history = _read(source) if isinstance(source, str) else _identified(Origin(name), source)
    if history and (at_end or step is not None):
        if origin.log:
            origin.log.index()
        history.move_to(history.line_end(history.current))
    if step is not None:
        if history is None:
            raise UserError(f"--step needs a log or a walkthrough, and {origin.name} has no steps")
        history.move_to(numbered_step(history, step, origin.name))
    return origin, history


def numbered_step(history: History, number: int, name: str) -> Step:
    """A negative number counts back from the last step, which is -1. Raises UserError."""
    steps = history.steps if number >= 0 else history.path(history.line_end(history.current))
    if not -len(steps) <= number < len(steps):
        raise UserError(f"{name} has no step {number}: its steps are 0 to {len(history.steps) - 1}")
    return steps[number]


def _log(origin: Origin, source: Path | bytes) -> tuple[Origin, History]:
    origin.log = log.Log(source, origin.short_name)
    return origin, origin.log.history


def _read(name: str) -> tuple[Origin, History | None]:
    path = None if name == STANDARD_INPUT else Path(name)
    origin = Origin(name if path else "<stdin>", path)
    if path and (log.is_log(path) if path.is_dir() else _is_large_log(path)):
        return _log(origin, path)
    return _identified(origin, read_input(name))


def _is_large_log(path: Path) -> bool:
    """Such a log is mapped and never held whole, so it may be past the limit if a dump starts it."""
    size = path.stat().st_size if path.is_file() else 0
    if size < _LARGE or not _is_plain(head := read_head(path, HEAD)):
        return False
    return (size <= MAX_FILE_BYTES or b" IR Dump " in head) and log.is_log(path)


def _is_plain(data: bytes) -> bool:
    """Whether it starts as UTF-8 with no margin, and so needs no conversion."""
    head = b"".join(data[:HEAD].splitlines(keepends=True)[:-1])
    return _plain(head).split() == head.split()


def _plain(data: bytes) -> bytes:
    return without_margins(Draft(as_text(data))).text.encode()


def _identified(origin: Origin, data: bytes) -> tuple[Origin, History | None]:
    path = origin.path
    if data.startswith(BYTECODE_MAGIC):
        origin.data = data
        return origin, None
    # A walkthrough's notes may quote IR, and those quotes must stay.
    plain = data if is_walkthrough(None, data) or _is_plain(data) else _plain(data)
    if is_walkthrough(path and without_compression(path), plain):
        origin.walkthrough = (path, data) if path and path.is_file() and plain is data else None
        return origin, read_walkthrough(plain, origin.name)
    if log.is_log(plain):
        return _log(origin, plain)
    if is_diff(as_text(plain[:HEAD])) and (history := _steps_of_a_diff(Source(as_text(data), origin.name))):
        origin.diff = data
        return origin, history
    origin.data = data
    return origin, None


def _steps_of_a_diff(source: Source) -> History | None:
    """Each hunk's before, then its after."""
    steps: list[Step] = []
    for side, earlier in zip(source.sides, (None, *source.sides)):
        line = "after" if side.is_after else "before"
        if source.count > 2:
            line += f" (line {side.draft.place(0)[0]})"
        steps.append(Step(line, "edit" if steps else "input", source=partial(str, side.draft.text)))
        if earlier and earlier.hunk != side.hunk:
            steps[-1].verdict = _ANOTHER_HUNK
    if not steps:
        return None
    history = History(steps[0], weights=source.weights)
    for parent, step in pairwise(steps):
        history.add(parent, step)
    return history
