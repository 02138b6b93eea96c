"""The autosave's files: one JSON record a line, and a lock beside each. Released journals hold these tags."""

from collections.abc import Iterator
from contextlib import suppress
from hashlib import sha256
from pathlib import Path

from filelock import FileLock
from msgspec import DecodeError, Struct, json

from irscope.history.records import StepRecord
from irscope.support.folders import user_folder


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


def entries_of(journal: Path) -> Iterator[Entry]:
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


def lock_of(journal: Path) -> FileLock:
    return FileLock(journal.with_suffix(".lock"), timeout=0, mode=0o600, thread_local=False)


def release_and_delete(journal: Path, lock: FileLock) -> None:
    lock.release()
    delete_journal(journal)


def delete_journal(journal: Path) -> None:
    for path in (journal, journal.with_suffix(".lock")):
        with suppress(OSError):
            path.unlink()
