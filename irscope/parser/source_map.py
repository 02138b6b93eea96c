"""Text derived from other text by edits, which can still say where each character came from."""

from bisect import bisect_right
from collections.abc import Iterable
from functools import cached_property
from itertools import accumulate
from typing import NamedTuple

from irscope.ir.lexer import masked


class Edit(NamedTuple):
    start: int
    end: int
    text: str


class Draft:
    def __init__(self, text: str) -> None:
        self.text = text
        self.base: Draft | None = None
        self._edits: list[Edit] = []
        self._starts: list[int] = []

    def edited(self, edits: Iterable[Edit]) -> "Draft":
        """A draft with the edits made. They must not overlap."""
        ordered = sorted(edits, key=lambda edit: edit[:2])
        if not ordered:
            return self
        parts: list[str] = []
        starts, copied, length = [], 0, 0
        for edit in ordered:
            parts += (self.text[copied : edit.start], edit.text)
            length += edit.start - copied
            starts.append(length)
            length += len(edit.text)
            copied = edit.end
        draft = Draft("".join(parts) + self.text[copied:])
        draft.base, draft._edits, draft._starts = self, ordered, starts
        return draft

    def offset_in(self, ancestor: "Draft", offset: int) -> int:
        """Where an offset lies in an earlier draft. New text maps to the start of what it replaced."""
        draft = self
        while draft is not ancestor:
            assert draft.base is not None
            index = bisect_right(draft._starts, offset) - 1
            if index >= 0:
                edit = draft._edits[index]
                beyond = offset - draft._starts[index] - len(edit.text)
                offset = edit.start if beyond < 0 else edit.end + beyond
            draft = draft.base
        return offset

    @cached_property
    def original(self) -> "Draft":
        draft = self
        while draft.base is not None:
            draft = draft.base
        return draft

    @cached_property
    def code(self) -> str:
        """The text with its comments and strings blanked."""
        return masked(self.text)

    @cached_property
    def line_starts(self) -> list[int]:
        return [0, *accumulate([len(line) + 1 for line in self.text.split("\n")])]

    def offset_at(self, line: int, byte_column: int) -> int:
        """The offset of a place that MLIR reports."""
        start = self.line_starts[line - 1]
        if self.text.isascii():
            return start + byte_column - 1
        prefix = self.text[start : start + byte_column].encode()[: byte_column - 1]
        return start + len(prefix.decode(errors="ignore"))

    def place(self, offset: int) -> tuple[int, int]:
        """The line and column of an offset, in the file as given."""
        original = self.original
        if original is not self:
            offset = self.offset_in(original, offset)
        line = bisect_right(original.line_starts, offset)
        return line, offset - original.line_starts[line - 1] + 1


class Unparsable(Exception):
    """Text that cannot be read, and where in the file as given."""

    def __init__(self, draft: Draft, offset: int, message: str) -> None:
        super().__init__(message)
        self.place = draft.place(offset)
