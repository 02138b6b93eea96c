"""Divides text that MLIR refuses into statements and regions, by brackets and op names alone.

It knows no op's syntax, so it only says where to patch. MLIR has the last word on every patch.
"""

import re
from bisect import bisect_right
from collections.abc import Iterator
from functools import cached_property

from msgspec import Struct

from irscope.ir.aliases import Aliases, aliases_used
from irscope.ir.lexer import ALIAS_NAME, BARE_ID, BLOCK_NAME, VALUE_NAME, VALUE_USE, bracket_end
from irscope.parser.op_spans import RESULTS
from irscope.parser.source_map import Draft
from irscope.support.lazy_regex import regex

_DOTTED = r"[A-Za-z_][\w$]*+(?:\.[\w$]++)++"
_QUOTED = r'"[^"\n]*"(?=\s*\()'
# Any other bare word that starts a line continues the op above it, as `ins` and `into` do.
_BARE = (
    r"(?:return|yield|call|call_indirect|module|func|br|cond_br|switch|assert|store|dealloc|tensor_store)"
    r"(?![\w.])"
)
STATEMENT = (
    rf"(?:(?<!, ){RESULTS}(?P<named>{_QUOTED}|(?!affine_map|max |min ){BARE_ID})"
    rf"|(?P<unnamed>{_QUOTED}|{_DOTTED}|{_BARE})(?!<|\s*[=,]))"
)
# After a colon it is a use, as in `memref.global @g : !type = dense<0>`.
ALIAS = rf"(?<!: ){ALIAS_NAME}(?=\s*=)"
LABEL = rf"{BLOCK_NAME}\s*(?:\((?:[^()]|\((?:[^()]|\([^()]*\))*\))*\))?\s*:"
IR_LINE = regex(rf"^[ \t]*(?:{ALIAS}|{LABEL}|{STATEMENT})", re.MULTILINE)
_START = rf"(?<![^\s{{}}])(?:(?P<label>{LABEL})|(?P<alias>{ALIAS})|{STATEMENT})"
_UNNAMED_START = re.sub(r"\?P<\w+>", "?:", _START)
# What opens or starts nothing is skipped inside the pattern, since Python would pay for each token.
_SKIPPED = (
    r"\([^(){}\n]*+\)|\[[^\[\]{}\n]*+\]|<[^<>{}\n]*+(?<!-)>|->|<=|\s<\s|\s(?: *+(?!<))?+"
    rf"|(?!{_UNNAMED_START})(?:[^\s()\[\]{{}}<>-]++|-)"
)
_TOKEN = regex(
    rf"(?P<skipped>(?:{_SKIPPED})*+)"
    rf"(?:(?P<open>[(\[<]|\{{(?!-#))|(?P<close>[)\]>}}])|(?P<resources>\{{-#.*?#-\}})|{_START}|.|\Z)",
    re.DOTALL,
)
_UNIT_ATTRIBUTE = regex(r"\s*[{}]")
_OPENER = regex(r"[(\[{<]")
_NAMED_OP = regex(r"custom op '(.*?)'")
_VALUE = regex(VALUE_USE)


class Region(Struct, eq=False):
    open: int
    close: int
    statements: list["Statement"]
    labels: list[tuple[int, int]]


class Statement(Struct, eq=False):
    """An op, or an alias definition."""

    start: int
    name_start: int
    name_end: int
    end: int
    name: str
    quoted: bool
    """It is in generic form."""
    parent: "Statement | None"
    regions: list[Region]

    @property
    def is_alias(self) -> bool:
        return self.name[:1] in ("#", "!")

    def own_spans(self) -> list[tuple[int, int]]:
        """Its text from its name on, without what its regions hold."""
        cuts = [self.name_start]
        for region in self.regions:
            cuts += (region.open + 1, region.close)
        cuts.append(self.end)
        return list(zip(cuts[::2], cuts[1::2]))

    def lineage(self) -> Iterator["Statement"]:
        statement: Statement | None = self
        while statement:
            yield statement
            statement = statement.parent


class Outline:
    def __init__(self, draft: Draft) -> None:
        self.text, self.code = draft.text, draft.code
        self.top = Region(-1, len(self.text), [], [])
        self.statements: list[Statement] = []
        self.unclosed: int | None = None
        """The innermost bracket that nothing closes."""
        self.balanced = True
        """Its braces are."""
        self._scan()
        self._starts = [statement.start for statement in self.statements]

    def at(self, offset: int) -> Statement | None:
        """The innermost statement that holds an offset or ends at it."""
        index = bisect_right(self._starts, offset) - 1
        around = self.statements[index].lineage() if index >= 0 else ()
        return next((statement for statement in around if offset <= statement.end), None)

    def blamed(self, offset: int, message: str) -> Statement | None:
        """The statement that MLIR's error is about. One that ends too early is reported at what follows."""
        statement = self.at(offset)
        named = _NAMED_OP.match(message)
        blames_another = message.startswith("expected") or (
            statement and named and named[1].rpartition(".")[2] != statement.name.rpartition(".")[2]
        )
        follows = not statement or offset == statement.start or self.code.startswith("}", offset)
        if follows and blames_another:
            return self.at(len(self.code[:offset].rstrip()))
        return statement

    def own_matches(self, statement: Statement, pattern: re.Pattern[str]) -> list[re.Match[str]]:
        """In its own text, which leaves out its results and what its regions hold."""
        return [found for span in statement.own_spans() for found in pattern.finditer(self.code, *span)]

    def value_tokens(self, statement: Statement) -> list[re.Match[str]]:
        return self.own_matches(statement, _VALUE)

    def own_code(self, statement: Statement) -> str:
        return " ".join(self.code[start:end] for start, end in statement.own_spans())

    def aliases_in(self, text: str) -> list[Statement]:
        """The definitions that a text uses, directly or through others, in the file's order."""
        used = (self.aliases[name] for name in aliases_used(text, self.alias_bodies))
        return sorted(used, key=lambda alias: alias.start)

    def dictionaries(self, statement: Statement) -> Iterator[tuple[int, str]]:
        """Each of its `{...}` outside other brackets, by its offset, with the brackets inside it blanked."""
        for start, end in statement.own_spans():
            while bracket := _OPENER.search(self.code, start, end):
                start = bracket_end(self.code, bracket.start())
                if bracket[0] == "{" and start <= end:
                    yield bracket.start(), _without_inner_brackets(self.code[bracket.start() : start])

    @cached_property
    def aliases(self) -> dict[str, Statement]:
        return {statement.name: statement for statement in self.top.statements if statement.is_alias}

    @cached_property
    def alias_bodies(self) -> Aliases:
        """What each alias stands for, with comments and strings blanked."""
        written = ((name, self.code[alias.name_end : alias.end]) for name, alias in self.aliases.items())
        return {name: text.partition("=")[2].strip() for name, text in written}

    @cached_property
    def value_names(self) -> set[str]:
        return set(re.findall(VALUE_NAME, self.code))

    def _scan(self) -> None:
        code = self.code
        brackets: list[int] = []
        regions = [(self.top, 0)]
        current: Statement | None = None
        owners: list[Statement] = []
        for token in _TOKEN.finditer(code):
            kind, start = token.lastgroup, token.end("skipped")
            if kind is None or kind == "skipped":
                continue
            if kind == "open":
                brackets.append(start)
                continue
            region, depth = regions[-1]
            if kind == "close":
                self._close(brackets, token["close"])
                if len(brackets) < depth:
                    self._end(current, start)
                    region.close, current = start, owners.pop()
                    regions.pop()
                continue
            if len(brackets) > depth and current and self._leaves_open(current, brackets[depth:], token):
                del brackets[depth:]
            if len(brackets) > depth:
                if not current or not self._opens_region(brackets[-1], token):
                    continue
                region = Region(brackets[-1], len(code), [], [])
                current.regions.append(region)
                owners.append(current)
                regions.append((region, len(brackets)))
            elif kind == "alias" and owners:
                continue
            else:
                self._end(current, start)
            current = None
            if kind == "label":
                region.labels.append(token.span(kind))
            elif kind != "resources":
                name = self.text[token.start(kind) : token.end()].strip('"')
                parent = owners[-1] if owners else None
                quoted = token[0].endswith('"')
                current = Statement(
                    start, token.start(kind), token.end(), len(code), name, quoted, parent, []
                )
                region.statements.append(current)
                self.statements.append(current)
        self._end(current, len(code))
        self.unclosed = next((at for at in reversed(brackets) if code[at] != "<"), None)
        self.balanced &= all(code[at] != "{" for at in brackets)

    def _close(self, brackets: list[int], closer: str) -> None:
        # `<` and `>` are also comparisons, so neither may unbalance the other brackets.
        if closer == ">":
            if brackets and self.code[brackets[-1]] == "<":
                brackets.pop()
            return
        # Only braces divide the text: a slip in another bracket is a syntax error of one op.
        while brackets and self.code[brackets[-1]] in ("<([" if closer == "}" else "<"):
            brackets.pop()
        if brackets and (closer == "}" or self.code[brackets[-1]] != "{"):
            brackets.pop()
        elif closer == "}":
            self.balanced = False

    def _leaves_open(self, current: Statement, brackets: list[int], following: re.Match[str]) -> bool:
        """Whether an op lacks a closing bracket: the next line starts another, indented no further."""
        start = following.end("skipped")
        margin = self.code[self.code.rfind("\n", 0, start) + 1 : start]
        column = current.start - self.code.rfind("\n", 0, current.start)
        is_aligned = not margin.strip() and len(margin) < column
        return is_aligned and all(self.code[at] != "{" for at in brackets)

    def _opens_region(self, bracket: int, first: re.Match[str]) -> bool:
        if self.code[bracket] != "{" or first.lastgroup == "alias":
            return False
        between = self.code[bracket + 1 : first.end("skipped")]
        if between.strip():
            return False
        could_be_attribute = first.lastgroup == "unnamed" and "." in first["unnamed"] and "\n" not in between
        return not (could_be_attribute and _UNIT_ATTRIBUTE.match(self.code, first.end()))

    def _end(self, statement: Statement | None, limit: int) -> None:
        if statement:
            while self.code[limit - 1].isspace():
                limit -= 1
            statement.end = limit


def _without_inner_brackets(text: str) -> str:
    while inner := _OPENER.search(text, 1):
        close = bracket_end(text, inner.start())
        text = text[: inner.start()] + " " * (close - inner.start()) + text[close:]
    return text
