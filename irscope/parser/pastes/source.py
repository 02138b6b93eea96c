"""A file's text and its chunks, found once so that each chunk then costs only its own size. Needs no MLIR."""

import re
from functools import cached_property

from irscope.parser.large_constants import without_weights
from irscope.parser.loaded import Chunk
from irscope.parser.pastes.chunks import Span, holds_code, spans_of, title_of
from irscope.parser.pastes.line_prefixes import without_margins
from irscope.parser.pastes.unified_diff import sides_of
from irscope.parser.source_map import Draft, Edit
from irscope.support.errors import UserError


class Source:
    def __init__(self, text: str, name: str, notices: tuple[str, ...] = ()) -> None:
        self.name, self.notices = name, notices
        self.given = Draft(text)
        plain = without_margins(self.given)
        self.has_margins = plain is not self.given
        if self.has_margins:
            self.notices += ("Left out the quote marks, line numbers or colours before the lines.",)
        self.short, self.weights = without_weights(plain)
        self.sides = sides_of(self.short)
        """If it is a diff, each side of each hunk is a chunk."""
        self.spans = [] if self.sides else spans_of(self.short.text)
        self.count = len(self.sides or self.spans)

    @cached_property
    def with_code(self) -> list[int]:
        """The numbers of the chunks that hold more than comments."""
        numbers = range(1, self.count + 1)
        return [n for n in numbers if self.sides or holds_code(self.short.text, self.spans[n - 1])]

    @cached_property
    def chunks(self) -> tuple[Chunk, ...]:
        if self.sides:
            return tuple(
                Chunk(number, side.draft.place(0)[0], "after" if side.is_after else "before")
                for number, side in enumerate(self.sides, 1)
            )
        return tuple(
            Chunk(number, self.short.place(span.start)[0], title_of(self.short.text, span))
            for number, span in enumerate(self.spans, 1)
        )

    def chunk(self, number: int) -> Draft:
        """Its text, with placeholders for the weights."""
        if not 1 <= number <= self.count:
            raise UserError(f"{self.name} has no chunk {number}: it has {self.count}")
        return self.sides[number - 1].draft if self.sides else self._cut(self.spans[number - 1])

    def surroundings(self, number: int) -> Draft:
        """A chunk and the text up to the next, since Markdown shows an error outside its IR's fence."""
        if self.sides:
            return self.chunk(number)
        start = self.spans[number - 1].start if number > 1 else 0
        end = self.spans[number].start if number < self.count else len(self.short.text)
        return self._cut(Span(start, end))

    def _cut(self, span: Span) -> Draft:
        whole = self.short
        if span == Span(0, len(whole.text)):
            return whole
        edits = [Edit(0, span.start, ""), Edit(span.end, len(whole.text), "")]
        if span.margin:
            margins = re.compile(
                f"^(?:{re.escape(span.margin)}|{re.escape(span.margin.rstrip())})", re.MULTILINE
            )
            edits += (Edit(*found.span(), "") for found in margins.finditer(whole.text, span.start, span.end))
        return whole.edited(edits)
