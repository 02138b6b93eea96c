"""Asks MLIR about one statement at a time, so that many faults do not cost a whole parse each."""

import re
from collections import defaultdict
from collections.abc import Iterator
from functools import cached_property, lru_cache

from irscope.bindings.parse import UNDECLARED, parser_errors
from irscope.ir.lexer import BLOCK_NAME, NAME, VALUE_NAME, VALUE_USE
from irscope.parser.recovery.opaque import UNKNOWN_TYPE
from irscope.parser.recovery.outline import Statement
from irscope.parser.recovery.patches import MISSING_VALUE, Patches
from irscope.support.lazy_regex import regex

_OPERAND = regex(f"{VALUE_USE}|{MISSING_VALUE.pattern}")
_SPELLED = regex(r"use of value '%p(\d+)' expects different type than prior uses: '(.*)' vs '", re.DOTALL)
_LABEL = regex(BLOCK_NAME)
_PROBE_NAME = regex(r"%p(\d+)")
_SINGLE_RESULT = regex(rf"({VALUE_NAME})\s*=\s*")
_SCALAR = regex(rf"({VALUE_NAME}): (\w+)[,)]")
_DEFINED = regex(r"use of value '%result' expects different type than prior uses: '.*?' vs '(.*)'", re.DOTALL)

Uses = list[list[re.Match[str]]]
"""A statement's value tokens, grouped by the value they name."""


class Prober:
    def __init__(self, patches: Patches) -> None:
        self.patches, self.outline = patches, patches.outline

    def refusal(self, statement: Statement) -> str | None:
        """What the parser says of a statement that it refuses."""
        return _refusal(*self._alone(statement)[:2])

    def is_use(self, offset: int) -> bool:
        statement = self.outline.at(offset)
        operands = self._operands(statement) if statement else []
        return any(token.start() == offset for tokens, _ in operands for token in tokens)

    def type_missing_values(self) -> None:
        for statement in dict.fromkeys(value.statement for value in self.patches.placeholders):
            for tokens, type_text in self._operands(statement):
                if value := self.patches.detached.get(tokens[0].start()):
                    value.type = type_text

    def detach_uses_of_own_regions(self) -> None:
        """MLIR's parser takes an op that uses a value of its own region, but loses that operand."""
        code = self.outline.code
        for statement in self.outline.statements:
            # A function's head holds no uses, and its body is the whole model.
            if statement.regions and not statement.name.endswith("func"):
                named = {token[0] for token in self.outline.value_tokens(statement)}
                spans = _definitions(statement) if named else ()
                inside = {name for span in spans for name in _OPERAND.findall(code, *span)}
                for name in sorted(named):
                    if name.partition("#")[0] in inside:
                        self._detach(statement, name)

    def detach_name(self, name: str) -> None:
        """Give each use of a name a placeholder. That does a sound use no harm: it is joined up again."""
        for statement in self._statements_by_name[name]:
            self._detach(statement, name)

    def detach_doubtful(self) -> None:
        """Give a placeholder to each use that is not known to spell the type of the last definition."""
        code = self.outline.code
        types: dict[str, str | None] = {}
        for statement in self.outline.statements:
            if statement.is_alias or statement in self.patches.opaque:
                continue
            aliases, text, uses = self._alone(statement)
            for index, type_text in (_operand_types(aliases, text) or {}).items():
                if types.get(uses[index][0][0]) != type_text:
                    self._detach_use(uses[index], type_text, statement)
            if single := _SINGLE_RESULT.fullmatch(code, statement.start, statement.name_start):
                types[single[1]] = _result_type(aliases, text)
            for label in (label for region in statement.regions for label in region.labels):
                types.update(_SCALAR.findall(code, *label))

    @cached_property
    def _statements_by_name(self) -> defaultdict[str, list[Statement]]:
        found = defaultdict(list)
        for statement in self.outline.statements:
            for name in {token[0] for token in self.outline.value_tokens(statement)}:
                found[name].append(statement)
        return found

    def _detach(self, statement: Statement, name: str) -> None:
        for tokens, type_text in self._operands(statement):
            if name == tokens[0][0]:
                self._detach_use(tokens, type_text, statement)

    def _detach_use(self, tokens: list[re.Match[str]], type_text: str, statement: Statement) -> None:
        if tokens[0].start() not in self.patches.detached:
            value = self.patches.placeholder(tokens[0][0], type_text, statement)
            self.patches.detached.update((token.start(), value) for token in tokens)

    def _operands(self, statement: Statement) -> list[tuple[list[re.Match[str]], str]]:
        """Each value that the statement itself uses: its tokens, and the type it is given."""
        if statement.is_alias or statement in self.patches.opaque:
            return []
        aliases, text, uses = self._alone(statement)
        types = _operand_types(aliases, text) if uses else None
        return [(uses[index], type_text) for index, type_text in (types or {}).items()]

    def _alone(self, statement: Statement) -> tuple[str, str, Uses]:
        """The aliases it needs, and its text with empty regions and with values called %p0, %p1..."""
        text = self.outline.text
        numbers: dict[str | int, int] = {}
        uses: Uses = []
        parts: list[str] = []
        for at, end in statement.own_spans():
            for token in _OPERAND.finditer(self.outline.code, at, end):
                number = numbers.setdefault(token[0] if token[0][0] == "%" else token.start(), len(uses))
                if number == len(uses):
                    uses.append([])
                uses[number].append(token)
                parts += (text[at : token.start()], f"%p{number}")
                at = token.end()
            parts.append(text[at:end])
        alone = "".join(parts)
        if name := self.patches.respelled.get(statement.name_start + statement.quoted):
            alone = alone.replace(statement.name, name.text, 1)
        if "loc" in alone:
            alone = re.sub(rf" loc\s*\(#{NAME}\)", "", alone)
        aliases = "".join(f"{text[alias.start : alias.end]}\n" for alias in self.outline.aliases_in(alone))
        return aliases, alone, uses


def _definitions(owner: Statement) -> Iterator[tuple[int, int]]:
    """The spans that define values in its regions, at any depth."""
    for region in owner.regions:
        yield from region.labels
        for statement in region.statements:
            yield statement.start, statement.name_start
            yield from _definitions(statement)


def _around(aliases: str, statement: str) -> tuple[str, str]:
    # A branch parses only if its targets exist.
    targets = "".join(f"\n{label}:" for label in dict.fromkeys(_LABEL.findall(statement)))
    return f"{aliases}func.func @probe() {{\n", targets + "\n}"


@lru_cache(maxsize=8192)
def _refusal(aliases: str, statement: str) -> str | None:
    errors = parser_errors(statement.join(_around(aliases, statement)))
    return next((error.message for error in errors if error.message != UNDECLARED), None)


@lru_cache(maxsize=8192)
def _operand_types(aliases: str, statement: str) -> dict[int, str] | None:
    """The type of each %pN that is an operand. None if the statement does not parse.

    The parser lists the names that lack a definition, and tells a name's type when given a wrong one.
    """
    opening, closing = _around(aliases, statement)
    text = f"{opening}{statement}{closing}"
    lines = text.encode().split(b"\n")
    types: dict[int, str] = {}
    for error in parser_errors(text):
        if error.message != UNDECLARED:
            return None
        name = _PROBE_NAME.match(lines[error.line - 1][error.column - 1 :].decode())
        wrong = f'%p{name[1]} = "irscope.probe"() : () -> {UNKNOWN_TYPE}\n' if name else ""
        for answer in parser_errors(f"{opening}{wrong}{statement}{closing}"):
            if spelled := _SPELLED.search(answer.message):
                types[int(spelled[1])] = spelled[2]
    return types


@lru_cache(maxsize=8192)
def _result_type(aliases: str, statement: str) -> str | None:
    """The parser tells it when a use spells a wrong one."""
    use = f'"irscope.probe"(%result) : ({UNKNOWN_TYPE}) -> ()'
    errors = parser_errors(f"{aliases}func.func @probe() {{\n%result = {statement}\n{use}\n}}")
    return next((found[1] for error in errors if (found := _DEFINED.search(error.message))), None)
