"""Keeps unsaved work in an append-only journal.

Each run has a journal of its own and holds a lock on it, which the system drops if the run dies.
"""

import os
from collections import deque
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING
from urllib.parse import quote_from_bytes

from msgspec import json
from msgspec.structs import replace

from irscope.history.journal import (
    Added,
    Entry,
    Opened,
    Position,
    Resumable,
    Revised,
    Weights,
    journal_folder,
    key_of,
    lock_of,
    modified_at,
    release_and_delete,
)
from irscope.history.records import StepRecord, described, encodable, text_fields
from irscope.history.tree import History, Step
from irscope.support.errors import UserError

if TYPE_CHECKING:
    from filelock import FileLock

_WATCHED = 32
"""How many recently visited steps are looked at again: a verdict arrives after the user has moved on."""


class Autosave:
    def __init__(
        self,
        history: History,
        source_name: str,
        source: Path | None = None,
        resumed: Resumable | None = None,
        chunk: int = 0,
    ) -> None:
        """Writes nothing until there is work to lose. It takes over from the journal of `resumed`."""
        self._history, self.source = history, source
        path = quote_from_bytes(bytes(source.resolve())) if source else ""
        self._opened = Opened(encodable(source_name), path, modified_at(source), chunk)
        self._name_journal(resumed.journal.stem.split("-")[:-1] if resumed else [key_of(source)])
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
        self._journal = journal_folder() / f"{'-'.join(keys)}-{os.urandom(8).hex()}.jsonl"
        self._lock = lock_of(self._journal)

    @property
    def has_work(self) -> bool:
        """Whether the journal holds something that is saved nowhere else."""
        return self._has_work and not self._failure

    def _start_afresh(self) -> None:
        self._has_work = False
        self._saved_title = self._history.title
        self._saved_notes = [(step.note, step.exercise) for step in self._history.steps]
        self._written: list[StepRecord] = []
        self._weights_written = 0
        self._position: Position | None = None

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
        self._writer.submit(lambda: release_and_delete(self._journal, self._lock))
        if walkthrough:
            self._writer.submit(self._name_journal, [self._keys[0], key_of(walkthrough)])
        self._start_afresh()

    def rewrite(self) -> None:
        """Call after steps were deleted. The old journal stays until a new one is whole."""

        def begin() -> tuple[Path, "FileLock"]:
            old = self._journal, self._lock
            self._name_journal(self._keys)
            return old

        old = self._writer.submit(begin)
        self._start_afresh()
        self._has_work = len(self._history.steps) > 1 or bool(self._history.root.note or self._history.title)
        self.note_change()
        self._writer.submit(lambda: None if self._failure else release_and_delete(*old.result()))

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
        entries: list[Entry | tuple[Step, StepRecord]] = [] if self._written else [self._opened]
        if len(history.weights) > self._weights_written:
            entries.append(Weights(dict(islice(history.weights.items(), self._weights_written, None))))
            self._weights_written = len(history.weights)
        for step in history.steps[len(self._written) :]:
            self._written.append(described(step))
            entries.append((step, self._written[-1]))
        for step in watched:
            if (record := described(step)) != self._written[step.number]:
                self._written[step.number] = record
                entries.append(Revised(step.number, record))
        if (position := Position(encodable(history.title), history.current.number)) != self._position:
            self._position = position
            entries.append(position)
        if entries:
            self._writer.submit(self._append, entries)

    def _finds_work(self, watched: list[Step]) -> bool:
        """Reading a file, a log or a trace can be done again. Patterns, edits and notes cannot."""
        fresh = self._history.steps[len(self._saved_notes) :]
        self._saved_notes += [("", None)] * len(fresh)
        return (
            self._history.title != self._saved_title
            or any(step.kind in ("pattern", "edit") for step in fresh)
            or any((step.note, step.exercise) != self._saved_notes[step.number] for step in watched)
        )

    def _append(self, entries: Iterable[Entry | tuple[Step, StepRecord]]) -> None:
        """On the writer's thread, where the input's text is joined, so that a step never waits."""
        if self._failure:
            return
        try:
            if not self._lock.is_locked:
                journal_folder().mkdir(0o700, parents=True, exist_ok=True)
                self._lock.acquire()
            with open(self._journal, "ab", opener=lambda path, flags: os.open(path, flags, 0o600)) as stream:
                for entry in entries:
                    if isinstance(entry, tuple):
                        entry = Added(replace(entry[1], **text_fields(self._history, entry[0])))
                    stream.write(json.encode(entry) + b"\n")
                stream.flush()
                os.fsync(stream.fileno())
        except (OSError, UserError, UnicodeError) as error:
            self._failure = f"autosave has stopped: {error}"
