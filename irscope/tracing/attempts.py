"""Which op each pattern was tried on, read from the tool's action log."""

import re
from collections import Counter
from collections.abc import Sequence

from msgspec import Struct

from irscope.dumps.dump import short_name
from irscope.ir.lexer import BARE_ID, VALUE_USE
from irscope.tracing.printed import names_at, place_in

_ATTEMPT = re.compile(r"begins .*?Action `apply-pattern pattern: (.*?) \((?!anonymous namespace\))(.*)")
_OP_NAME = re.compile(rf'(?:%[^=]* = )?"?({BARE_ID})')
_ORIGIN = re.compile(r'"<stdin>":(\d+):(\d+)')
_SHORT_NAMES = {"return": "func.return", "call": "func.call", "module": "builtin.module"}
_VALUE = re.compile(VALUE_USE)
_TAIL = re.compile(r"\{\.\.\.\}| loc\(|\)`$")


class Attempt(Struct, frozen=True, gc=False):
    pattern: str
    op: str
    """The op as the tool printed it, with its location."""

    @property
    def op_name(self) -> str:
        name = _OP_NAME.match(self.op)
        # Within a function or a module, their own dialects' ops are printed without a prefix.
        return _SHORT_NAMES.get(name[1], name[1]) if name else "op"

    @property
    def is_generic(self) -> bool:
        name = _OP_NAME.match(self.op)
        return name is not None and '"' in name[0]

    @property
    def fingerprint(self) -> str:
        """What a printout that holds the op has too, once its values are `nameless`."""
        return nameless(_TAIL.split(self.op, 1)[0].partition(".")[2])

    @property
    def origin(self) -> tuple[int, int] | None:
        """The line and column of the input's op that this one is, or came from."""
        return place_in(self.op.rpartition(" loc(")[2])


class Visit(Struct, frozen=True):
    """The driver's work on one op, up to the attempt that rewrote it."""

    attempt: Attempt
    failed: tuple[str, ...]

    def label(self, input_lines: Sequence[str]) -> str:
        """The user's name for the op if it is one of theirs, or else what kind of op it is."""
        names = names_at(input_lines, self.attempt.origin, self.attempt.op_name)
        return names[0].partition("#")[0] if names else self.attempt.op_name


def nameless(text: str) -> str:
    return _VALUE.sub("%", text)


def read_attempts(log: str) -> list[Attempt]:
    return [Attempt(short_name(pattern), op) for pattern, op in _ATTEMPT.findall(log)]


def visit_ending_at(attempts: Sequence[Attempt], index: int) -> Visit:
    """A driver leaves an op at the first pattern that succeeds, so those before it have failed."""
    last, start = attempts[index], index
    while start and attempts[start - 1].op == last.op:
        start -= 1
        if last.pattern and attempts[start].pattern == last.pattern:
            start += 1
            break
    failed = dict.fromkeys(attempt.pattern or "an unnamed pattern" for attempt in attempts[start:index])
    return Visit(last, tuple(failed))


def matching_visit(some: Sequence[Attempt], patterns: Sequence[str], number: int) -> Visit | None:
    """Attempt `number` among a filtered log's attempts: where the longest run of names before it agrees."""

    def agreement(index: int) -> int:
        length = 0
        while (
            length <= min(index, number - 1) and some[index - length].pattern == patterns[number - 1 - length]
        ):
            length += 1
        return length

    ends = [i for i in range(len(some)) if i + 1 == len(some) or some[i + 1].op != some[i].op]
    best = max(ends, key=agreement, default=None)
    return visit_ending_at(some, best) if best is not None and agreement(best) else None


def changed_origins(before: str, after: str) -> list[str]:
    """The locations, as the log's filter spells them, of the ops that differ between two prints."""
    old, new = (Counter(nameless(text).splitlines()) for text in (before, after))
    places = {place for line in (old - new) + (new - old) for place in _ORIGIN.findall(line)}
    return [f"<stdin>:{line}:{column}" for line, column in sorted(places)]
