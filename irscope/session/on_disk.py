"""Follows the open chunk in a file that other programs edit too."""

from contextlib import suppress
from pathlib import Path

from irscope.parser.large_constants import with_weights
from irscope.parser.limits import BYTECODE_MAGIC
from irscope.parser.pastes.chunks import Span
from irscope.parser.pastes.extract import extent_of_ir
from irscope.parser.pastes.source import Source
from irscope.support.errors import UserError
from irscope.support.files import as_text, read_input


class OnDisk:
    """What irscope last saw of one chunk of a file: as opened, saved or read again."""

    def __init__(self, path: Path, data: bytes, chunk: int) -> None:
        self.path = path
        self._modified = path.stat().st_mtime_ns
        self.note(data, chunk)

    def note(self, data: bytes, chunk: int) -> None:
        self.data, self.chunk = data, chunk

    def read(self) -> bytes:
        return read_input(str(self.path))

    def has_news(self) -> bool:
        """True once for each save by another program."""
        with suppress(OSError, UserError):
            earlier, self._modified = self._modified, self.path.stat().st_mtime_ns
            return earlier != self._modified and self.read() != self.data
        return False

    def number_in(self, data: bytes, *, edited: bool = False) -> int:
        """Which chunk of the file's present bytes it is. With `edited`, an equal title will do."""
        if data == self.data:
            return self.chunk
        old, new = _chunks(self.data), _chunks(data)
        if len(old) == len(new) == 1:
            return 1
        known_text, known_title = old[self.chunk - 1]
        numbers = [n for n, (text, _) in enumerate(new, 1) if text == known_text]
        if edited and not numbers:
            numbers = [n for n, (_, title) in enumerate(new, 1) if title == known_title]
        if len(numbers) == 1:
            return numbers[0]
        if self.chunk in numbers and len(old) == len(new):
            return self.chunk
        raise UserError(f"{self.path} has changed, and {known_title} cannot be told among its chunks")


def chunk_bytes(data: bytes, number: int) -> bytes:
    chunks = _chunks(data)
    return data if len(chunks) == 1 else chunks[number - 1][0].encode()


def chunk_holding(data: bytes, text: str) -> int:
    """The number of the one chunk that has this text, or 0."""
    numbers = [number for number, (own, _) in enumerate(_chunks(data), 1) if own == text]
    return numbers[0] if len(numbers) == 1 else 0


def holds_more_than_ir(data: bytes) -> bool:
    """Other chunks, or prose or a tool's output around the IR."""
    source = _source(data)
    whole = (0, len(source.short.text))
    return source.spans != [Span(*whole)] or extent_of_ir(source.short) != whole


def _chunks(data: bytes) -> list[tuple[str, str]]:
    """Each one's text and title."""
    source = _source(data)
    return [
        (with_weights(source.chunk(each.number).text, source.weights), each.title) for each in source.chunks
    ]


def _source(data: bytes) -> Source:
    return Source("" if data.startswith(BYTECODE_MAGIC) else as_text(data), "the file")
