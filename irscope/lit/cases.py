"""A test file's cases: its chunks between `// -----` lines, or else its functions."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator
from typing import NamedTuple

from msgspec import Struct

from irscope.ir.attributes import unquoted
from irscope.ir.lexer import NAME, STRING, bracket_end, masked
from irscope.ir.symbol_table import symbols_in
from irscope.parser.pastes.chunks import holds_code, spans_of, title_of

_FUNCTION = re.compile(r"^[ \t]*(?:\w+\.func\b[\w ]*(?=@)|\"\w+\.func\"(?=\())", re.MULTILINE)
_NAME = re.compile(rf"(?:@|\bsym_name = )({STRING}|{NAME})")
_SIGNATURE_PART = re.compile(r"\battributes\s*\{|->|[(<{}]|\n\s*(?:\w+\.\w|\")")
_MORE_ON_THE_LINE = re.compile(r"[ \t]*(?:\}|\w+\.\w)")


class Function(NamedTuple):
    name: str
    first: int
    last: int
    """Indexes of lines."""


class LitCase(Struct, frozen=True):
    name: str
    """No other case of the file has it. Empty for a chunk that holds only comments."""
    text: str
    """Whole IR. For a function, the file without the functions that it does not need."""
    lines: tuple[int, ...]
    """The number in the file of each line of the text."""
    own: tuple[int, int]
    """The first and last of the file's lines that belong to no other case."""
    line: int
    functions: tuple[str, ...]
    is_chunk: bool


def cases_of(text: str) -> list[LitCase]:
    """With the chunks that hold only comments, for which the tool prints an empty module."""
    spans, seen = spans_of(text), Counter[str]()

    def unique(name: str) -> str:
        seen[name] += 1
        return f"{name} ({seen[name]})" if seen[name] > 1 else name

    if len(spans) == 1 and len((parts := Parts(text)).functions) > 1:
        cases = []
        for each in parts.functions:
            rows = parts.rows_for([each.name])
            own, numbers = (each.first + 1, each.last + 1), tuple(row + 1 for row in rows)
            part = parts.text_of(rows)
            cases.append(LitCase(unique(each.name), part, numbers, own, own[0], (each.name,), False))
        return cases
    cases, first, done = [], 1, 0
    for span in spans:
        first, done = first + text.count("\n", done, span.start), span.start
        part = text[span.start : span.end]
        numbers, functions = tuple(range(first, first + part.count("\n") + 1)), functions_in(part)
        title = functions[0].name if functions else title_of(text, span)
        name = unique(title) if holds_code(text, span) else ""
        line = first + (functions[0].first if functions else 0)
        own = first, first + part.removesuffix("\n").count("\n")
        cases.append(LitCase(name, part, numbers, own, line, tuple(each.name for each in functions), True))
    return cases


def functions_in(text: str) -> list[Function]:
    """Those that have a body, and that share no line with another."""
    found, row, done = [], 0, 0
    for start, end in _bodies(masked(text)):
        row, done = row + text.count("\n", done, start), start
        if name := _NAME.search(text, start, end):
            found.append(Function(f"@{unquoted(name[1])}", row, row + text.count("\n", start, end)))
    return found


def _bodies(code: str) -> Iterator[tuple[int, int]]:
    at = 0
    while head := _FUNCTION.search(code, at):
        at = head.end()
        while part := _SIGNATURE_PART.search(code, at):
            if part[0] == "}" or part[0].startswith("\n"):
                break
            at = part.end() if part[0] == "->" else bracket_end(code, part.end() - 1)
            if part[0] == "{" or code.startswith("({", part.start()):
                if not _MORE_ON_THE_LINE.match(code, at):
                    yield head.start(), at
                break


class Parts:
    """Cuts a module's text down to some of its functions."""

    def __init__(self, text: str) -> None:
        self._lines, self.functions = text.split("\n"), functions_in(text)
        self._rows: defaultdict[str, list[int]] = defaultdict(list)
        """Each function's lines. Under "", those of all that is no function."""
        done = 0
        for each in (*self.functions, Function("", len(self._lines), len(self._lines) - 1)):
            # The comments between functions are mostly other cases' CHECK lines.
            for row in range(done, each.first):
                code, _, comment = self._lines[row].partition("//")
                if code.strip() or "expected-" in comment:
                    self._rows["" if code.strip() else each.name].append(row)
            self._rows[each.name] += range(each.first, each.last + 1)
            done = each.last + 1
        self._needs = {
            name: {f"@{each}" for row in rows for each in symbols_in(self._lines[row].partition("//")[0])}
            for name, rows in self._rows.items()
        }

    def rows_for(self, names: Collection[str]) -> list[int]:
        """With all that is no function, and the functions that any of that refers to."""
        wanted = list(dict.fromkeys(("", *names)))
        for name in wanted:
            wanted += self._needs.get(name, set()).difference(wanted)
        return sorted(row for name in wanted for row in self._rows.get(name, ()))

    def text_of(self, rows: list[int]) -> str:
        return "\n".join(self._lines[row] for row in rows)
