"""Offers back the work in the journals of runs that have ended."""

import os
import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import unquote_to_bytes

from msgspec.structs import replace

from irscope.history.journal import (
    Added,
    Opened,
    Position,
    Revised,
    Weights,
    delete_journal,
    entries_of,
    journal_folder,
    key_of,
    lock_of,
    modified_at,
)
from irscope.history.records import Damaged, StepRecord, history_from
from irscope.history.tree import History
from irscope.support.errors import UserError

KEPT_DAYS = 30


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
            for entry in entries_of(self.journal):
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
        delete_journal(self.journal)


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
    entries = entries_of(journal)
    opened = next(entries, None)
    lines = [entry.step.line for entry in entries if isinstance(entry, Added)]
    if not isinstance(opened, Opened) or not lines:
        return None
    source = Path(os.fsdecode(unquote_to_bytes(opened.path))) if opened.path else None
    steps = f"{len(lines) - 1} step{'s' * (len(lines) != 2)}, the last {lines[-1]}" if lines[1:] else "notes"
    when = time.strftime("%Y-%m-%d %H:%M", time.localtime(written))
    chunk = f", chunk {opened.chunk}" if opened.chunk > 1 else ""
    changed = "; the file has changed since" if modified_at(source) != opened.modified else ""
    return Resumable(
        journal,
        opened.name,
        source,
        f"{opened.name}{chunk}, {when}: {steps}{changed}",
        0 if changed else opened.chunk,
    )
