"""Keeps unsaved work in an append-only journal, one JSON record a line, and offers it back.

Each run has a journal of its own and holds a lock on it, which the system drops if the run dies.
"""

import os
import time
from collections import deque
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from hashlib import sha256
from itertools import islice
from pathlib import Path
from urllib.parse import quote_from_bytes, unquote_to_bytes

from filelock import FileLock
from msgspec import DecodeError, Struct, json
from msgspec.structs import replace

from irscope.folders import user_folder
from irscope.history.records import Damaged, StepRecord, described, encodable, history_from, text_fields
from irscope.history.tree import History, Step
from irscope.model.errors import UserError

KEPT_DAYS = 30
_WATCHED = 32
"""How many recently visited steps are looked at again: a verdict arrives after the user has moved on."""


class _Opened(Struct, tag=True):
    name: str
    path: str
    """Percent-encoded, since a path is bytes."""
    modified: int
    chunk: int = 0
    """Which of the file's chunks it is; 0 if the history did not start from IR in a file."""


class _Added(Struct, tag=True):
    step: StepRecord


class _Revised(Struct, tag=True):
    number: int
    step: StepRecord


class _Weights(Struct, tag=True):
    literals: dict[str, str]


class _Position(Struct, tag=True):
    title: str
    current: int


_Entry = _Opened | _Added | _Revised | _Weights | _Position


class Autosave:
    def __init__(
        self,
        history: History,
        source_name: str,
        source: Path | None = None,
        resumed: "Resumable | None" = None,
        chunk: int = 0,
    ) -> None:
        """Writes nothing until there is work to lose. It takes over from the journal of `resumed`."""
        self._history, self.source = history, source
        path = quote_from_bytes(bytes(source.resolve())) if source else ""
        self._opened = _Opened(encodable(source_name), path, _modified(source), chunk)
        self._name_journal(resumed.journal.stem.split("-")[:-1] if resumed else [_key(source)])
        self._writer = ThreadPoolExecutor(1, "autosave")
        self._failure: str | None = None
        self._reported = self._closed = False
        self._recent: deque[Step] = deque([history.current], _WATCHED)
        self._start_afresh()
        if resumed:
            self._has_work = True
            self.note_change()
            self._writer.submit(lambda: None if self._failure else resumed.discard())

    def _name_journal(self, keys: list[str]) -> None:
        """The keys are those of the files that offer it: the source, then a walkthrough saved from it."""
        self._keys = keys
        self._journal = _folder() / f"{'-'.join(keys)}-{os.urandom(8).hex()}.jsonl"
        self._lock = _lock_of(self._journal)

    @property
    def has_work(self) -> bool:
        """Whether the journal holds something that is saved nowhere else."""
        return self._has_work and not self._failure

    def _start_afresh(self) -> None:
        self._has_work = False
        self._saved_title = self._history.title
        self._saved_notes = [step.note for step in self._history.steps]
        self._written: list[StepRecord] = []
        self._weights_written = 0
        self._position: _Position | None = None

    def note_change(self, step: Step | None = None) -> str | None:
        """Call after a step, a move, a note or a verdict; name the step if it was not visited lately.

        Returns, once, why autosaving has stopped.
        """
        if self._history.current is not self._recent[-1]:
            self._recent.append(self._history.current)
        self._record([*self._recent, *([step] if step else [])])
        if self._failure and not self._reported:
            self._reported = True
            return self._failure
        return None

    def mark_saved(self, walkthrough: Path | None = None) -> None:
        """The user has saved all there is so far. Opening that walkthrough will offer later work too."""
        self._writer.submit(lambda: _remove(self._journal, self._lock))
        if walkthrough:
            self._writer.submit(self._name_journal, [self._keys[0], _key(walkthrough)])
        self._start_afresh()

    def rewrite(self) -> None:
        """Call after steps were deleted. The old journal stays until a new one is whole."""
        self.flush()
        journal, lock = self._journal, self._lock
        self._name_journal(self._keys)
        self._start_afresh()
        self._has_work = len(self._history.steps) > 1 or bool(self._history.root.note or self._history.title)
        self.note_change()
        self._writer.submit(lambda: None if self._failure else _remove(journal, lock))

    def flush(self) -> None:
        """Wait until all that was noted is on disk."""
        self._writer.submit(lambda: None).result()

    def close(self, saved: bool) -> None:
        """Unless `saved`, the journal stays, to be offered next time."""
        if self._closed:
            return
        if saved:
            self.mark_saved()
        else:
            self._record(self._history.steps)
        self._closed = True
        self._writer.shutdown()
        self._lock.release()

    def _record(self, watched: list[Step]) -> None:
        history = self._history
        watched = [step for step in watched if history.holds(step)]
        self._has_work = self._has_work or self._finds_work(watched)
        if not self._has_work or self._failure or self._closed:
            return
        entries: list[_Entry | tuple[Step, StepRecord]] = [] if self._written else [self._opened]
        if len(history.weights) > self._weights_written:
            entries.append(_Weights(dict(islice(history.weights.items(), self._weights_written, None))))
            self._weights_written = len(history.weights)
        for step in history.steps[len(self._written) :]:
            self._written.append(described(step))
            entries.append((step, self._written[-1]))
        for step in watched:
            if (record := described(step)) != self._written[step.number]:
                self._written[step.number] = record
                entries.append(_Revised(step.number, record))
        if (position := _Position(encodable(history.title), history.current.number)) != self._position:
            self._position = position
            entries.append(position)
        if entries:
            self._writer.submit(self._append, entries)

    def _finds_work(self, watched: list[Step]) -> bool:
        """Reading a file, a log or a trace can be done again. Patterns, edits and notes cannot."""
        fresh = self._history.steps[len(self._saved_notes) :]
        self._saved_notes += [""] * len(fresh)
        return (
            self._history.title != self._saved_title
            or any(step.kind in ("pattern", "edit") for step in fresh)
            or any(step.note != self._saved_notes[step.number] for step in watched)
        )

    def _append(self, entries: Iterable[_Entry | tuple[Step, StepRecord]]) -> None:
        """On the writer's thread, where the input's text is joined, so that a step never waits."""
        if self._failure:
            return
        try:
            if not self._lock.is_locked:
                _folder().mkdir(0o700, parents=True, exist_ok=True)
                self._lock.acquire()
            with open(self._journal, "ab", opener=lambda path, flags: os.open(path, flags, 0o600)) as stream:
                for entry in entries:
                    if isinstance(entry, tuple):
                        entry = _Added(replace(entry[1], **text_fields(self._history, entry[0])))
                    stream.write(json.encode(entry) + b"\n")
                stream.flush()
                os.fsync(stream.fileno())
        except (OSError, UserError, UnicodeError) as error:
            self._failure = f"autosave has stopped: {error}"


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
        position = _Position("", 0)
        try:
            for entry in _entries(self.journal):
                if isinstance(entry, _Added):
                    records.append(entry.step)
                    position = _Position(position.title, len(records) - 1)
                elif isinstance(entry, _Revised):
                    old = records[entry.number]
                    records[entry.number] = replace(entry.step, ir=old.ir, diff=old.diff)
                elif isinstance(entry, _Weights):
                    weights |= entry.literals
                elif isinstance(entry, _Position):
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
    for journal in _folder().glob(f"*{_key(source) if source else ''}-*.jsonl"):
        # A running irscope holds the lock, and the timeout is an OSError.
        with suppress(OSError), _lock_of(journal):
            written = journal.stat().st_mtime
            if offer := _offer(journal, written):
                offers.append((written, offer))
    for written, offer in offers:
        if time.time() - written > KEPT_DAYS * 86400:
            offer.discard()
    return [offer for _, offer in sorted(offers, key=lambda pair: -pair[0]) if offer.journal.exists()]


def _offer(journal: Path, written: float) -> Resumable | None:
    entries = _entries(journal)
    opened = next(entries, None)
    lines = [entry.step.line for entry in entries if isinstance(entry, _Added)]
    if not isinstance(opened, _Opened) or not lines:
        return None
    source = Path(os.fsdecode(unquote_to_bytes(opened.path))) if opened.path else None
    steps = f"{len(lines) - 1} step{'s' * (len(lines) != 2)}, the last {lines[-1]}" if lines[1:] else "notes"
    when = time.strftime("%Y-%m-%d %H:%M", time.localtime(written))
    changed = "; the file has changed since" if _modified(source) != opened.modified else ""
    return Resumable(
        journal,
        opened.name,
        source,
        f"{opened.name}, {when}: {steps}{changed}",
        0 if changed else opened.chunk,
    )


def _entries(journal: Path) -> Iterator[_Entry]:
    """Up to the first record that is torn."""
    decoder = json.Decoder(_Entry)
    with journal.open("rb") as stream, suppress(DecodeError, UnicodeError):
        yield from map(decoder.decode, stream)


def _folder() -> Path:
    return user_folder("state") / "autosave"


def _key(source: Path | None) -> str:
    return sha256(bytes(source.resolve())).hexdigest()[:16] if source else "unnamed"


def _modified(source: Path | None) -> int:
    try:
        return source.stat().st_mtime_ns if source else 0
    except OSError:
        return 0


def _lock_of(journal: Path) -> FileLock:
    return FileLock(journal.with_suffix(".lock"), timeout=0, mode=0o600, thread_local=False)


def _remove(journal: Path, lock: FileLock) -> None:
    lock.release()
    _delete(journal)


def _delete(journal: Path) -> None:
    for path in (journal, journal.with_suffix(".lock")):
        with suppress(OSError):
            path.unlink()
