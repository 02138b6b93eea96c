"""Picks the lines of a step that are worth printing, and ties their `%names` to values."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Literal

from irscope.ir.hunks import Hunk
from irscope.ir.lexer import value_tokens
from irscope.ir.ops import NONE, Op
from irscope.ir.program import Program, defined_by
from irscope.support.messages import counted

CONTEXT = 4
MOST_LINES = 400
_LONGEST_LINE = 2000


@dataclass
class Line:
    sign: Literal[" ", "+", "-", "gap"]
    text: str
    index: int | None = None
    """Its place in the step's text, unless it was removed."""
    is_faulty: bool = False
    in_focus: bool = False
    is_dominated: bool = False
    """The value in focus may be used here, on a step that is about control flow."""
    is_far: bool = False
    """From all that the step is about, so that print leaves it out."""
    number: int = 0
    """In the file as given, as findings count; 0 for text that a step wrote."""
    op: int = NONE
    values: dict[str, int] | None = None

    def parts(self) -> Iterator[tuple[str, int | None]]:
        """The text in pieces, each with the id of the value that it names, if any."""
        end = 0
        for token in value_tokens(self.text):
            yield self.text[end : token.start()], None
            yield token[0], (self.values or {}).get(token[0])
            end = token.end()
        yield self.text[end:], None


def shown_lines(
    line_at: Callable[[int], str], count: int, hunks: Sequence[Hunk], landmarks: Sequence[int], context: int
) -> list[Line]:
    """The hunks, and what is within `context` of them or of a landmark. The new text has `count` lines."""
    removed: dict[int, tuple[str, ...]] = {}
    added: set[int] = set()
    spans = [(landmark, landmark + 1) for landmark in landmarks]
    shift = 0
    for hunk in hunks:
        start = hunk.start + shift
        removed[start] = removed.get(start, ()) + hunk.removed
        added.update(range(start, start + len(hunk.added)))
        spans.append((start, start + len(hunk.added)))
        shift += len(hunk.added) - len(hunk.removed)

    def all_lines() -> Iterator[Line]:
        done = 0
        for start, end in sorted(spans):
            if start - context > done + 1:
                yield _gap(start - context - done)
                done = start - context
            for index in range(done, max(min(end + context, count), done) + 1):
                yield from (Line("-", _cut(text)) for text in removed.pop(index, ()))
                if index < min(end + context, count):
                    yield Line("+" if index in added else " ", _cut(line_at(index)), index)
                    done = index + 1
        if done < count:
            yield _gap(count - done)

    lines = list(islice(all_lines(), MOST_LINES + 1))
    if len(lines) > MOST_LINES:
        gone = sum(len(hunk.removed) for hunk in hunks)
        lines[-1] = Line("gap", f"cut short: in all, this step adds {len(added)} lines and removes {gone}")
    return lines


def _gap(count: int) -> Line:
    return Line("gap", f"{counted(count, 'line')} not shown")


def _cut(text: str) -> str:
    text = text.removesuffix("\r")
    return text if len(text) <= _LONGEST_LINE else f"{text[:_LONGEST_LINE]} … ({len(text)} characters)"


def values_of(program: Program, ops: Sequence[Op]) -> dict[str, int]:
    """The values that some ops use or define, by each way to spell them."""
    used = [program.values[value] for op in ops for value in op.operands if value in program.values]
    values = [*used, *(value for op in ops for value in defined_by(op))]
    return {name: value.id for value in values for name in (value.name, value.name.removesuffix("#0"))}
