"""The autosave's files, and the work that they offer back once their run has ended.

A journal has one JSON record a line, and a lock beside it. Released journals hold these tags.
"""

import os
import time
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from hashlib import sha256
from pathlib import Path
from typing import TYPE_CHECKING
from urllib.parse import unquote_to_bytes

from msgspec import DecodeError, Struct, json
from msgspec.structs import replace

from irscope.history.records import Damaged, StepRecord, history_from
from irscope.history.tree import History
from irscope.support.errors import UserError
from irscope.support.folders import user_folder
from irscope.support.messages import counted

if TYPE_CHECKING:
    from filelock import FileLock

KEPT_DAYS = 30


class Opened(Struct, tag="_Opened"):
    name: str
    path: str
    """Percent-encoded, since a path is bytes."""
    modified: int
    chunk: int = 0
    """Which of the file's chunks it is; 0 if the history did not start from IR in a file."""


class Added(Struct, tag="_Added"):
    step: StepRecord


class Revised(Struct, tag="_Revised"):
    number: int
    step: StepRecord


class Weights(Struct, tag="_Weights"):
    literals: dict[str, str]


class Position(Struct, tag="_Position"):
    title: str
    current: int


Entry = Opened | Added | Revised | Weights | Position


def _entries_of(journal: Path) -> Iterator[Entry]:
    """Up to the first record that is torn."""
    decoder = json.Decoder(Entry)
    with journal.open("rb") as stream, suppress(DecodeError, UnicodeError):
        yield from map(decoder.decode, stream)


def journal_folder() -> Path:
    return user_folder("state") / "autosave"


def key_of(source: Path | None) -> str:
    return sha256(bytes(source.resolve())).hexdigest()[:16] if source else "unnamed"


def modified_at(source: Path | None) -> int:
    try:
        return source.stat().st_mtime_ns if source else 0
    except OSError:
        return 0


def lock_of(journal: Path) -> "FileLock":
    from filelock import FileLock  # Too slow to import before the first frame.

    return FileLock(journal.with_suffix(".lock"), timeout=0, mode=0o600, thread_local=False)


def release_and_delete(journal: Path, lock: "FileLock") -> None:
    lock.release()
    _delete(journal)


def _delete(journal: Path) -> None:
    for path in (journal, journal.with_suffix(".lock")):
        with suppress(OSError):
            path.unlink()


@dataclass(frozen=True)
class Resumable:
    """The work of a run that ended without saving."""

    journal: Path
    name: str
    source: Path | None
    description: str
    chunk: int
    """The chunk of `source` that the work started from; 0 if the file no longer holds it."""

    def load(self) -> History:
        records: list[StepRecord] = []
        weights: dict[str, str] = {}
        position = Position("", 0)
        try:
            for entry in _entries_of(self.journal):
                if isinstance(entry, Added):
                    records.append(entry.step)
                    position = Position(position.title, len(records) - 1)
                elif isinstance(entry, Revised):
                    old = records[entry.number]
                    records[entry.number] = replace(entry.step, ir=old.ir, diff=old.diff)
                elif isinstance(entry, Weights):
                    weights |= entry.literals
                elif isinstance(entry, Position):
                    position = entry
            history = history_from(records, position.title, weights, position.current)
        except (OSError, IndexError, Damaged) as error:
            raise UserError(f"cannot resume from {self.journal}: {error}") from None
        history.move_to(history.current)
        return history

    def discard(self) -> None:
        _delete(self.journal)


def resumable(source: Path | None) -> list[Resumable]:
    """The unsaved work on a file, or on anything if it is None, newest first."""
    offers = []
    for journal in journal_folder().glob(f"*{key_of(source) if source else ''}-*.jsonl"):
        # A running irscope holds the lock, and the timeout is an OSError.
        with suppress(OSError), lock_of(journal):
            written = journal.stat().st_mtime
            if offer := _offer(journal, written):
                offers.append((written, offer))
    for written, offer in offers:
        if time.time() - written > KEPT_DAYS * 86400:
            offer.discard()
    return [offer for _, offer in sorted(offers, key=lambda pair: -pair[0]) if offer.journal.exists()]


def _offer(journal: Path, written: float) -> Resumable | None:
    entries = _entries_of(journal)
    opened = next(entries, None)
    lines = [entry.step.line for entry in entries if isinstance(entry, Added)]
    if not isinstance(opened, Opened) or not lines:
        return None
    source = Path(os.fsdecode(unquote_to_bytes(opened.path))) if opened.path else None
    steps = f"{counted(len(lines) - 1, 'step')}, the last {lines[-1]}" if lines[1:] else "notes"
    when = time.strftime("%Y-%m-%d %H:%M", time.localtime(written))
    chunk = f", chunk {opened.chunk}" if opened.chunk > 1 else ""
    changed = "; the file has changed since" if modified_at(source) != opened.modified else ""
    description = f"{opened.name}{chunk}, {when}: {steps}{changed}"
    return Resumable(journal, opened.name, source, description, 0 if changed else opened.chunk)
