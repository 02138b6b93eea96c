"""Writes, for an op whose syntax MLIR cannot parse, a generic op that it can.

The stand-in keeps the op's results, successors and regions. It names its operands in an attribute,
because generic form would need their types.
"""

import re

from irscope.ir.lexer import BLOCK_NAME, NAME, STRING, VALUE_NAME, bracket_end, item_end, split_top_level
from irscope.parser.op_spans import result_names
from irscope.parser.recovery.outline import Outline, Region, Statement
from irscope.parser.source_map import Edit
from irscope.support.lazy_regex import regex

OPAQUE_OP = "irscope.opaque"
UNKNOWN_TYPE = "!irscope.unknown"

_TYPE_START = regex(
    rf"\s*((?:tensor|memref|vector|complex|tuple)(?=<)|!{NAME}|(?:[su]?i\d+|[bt]?f\d+\w*|index)\b)"
)
_TYPES_FOLLOW = regex(r"->|\b(?:to|into)\b|:|[(\[{<]")
_SYMBOL = regex(rf"\s*(?:\w+\s+)*@({STRING}|{NAME})(\s*\()?")
_SUCCESSOR = regex(BLOCK_NAME)
_COLON = regex(r"\s*:")
_NAME = regex(f"{VALUE_NAME}|{BLOCK_NAME}")


class StandIns:
    def __init__(self, outline: Outline) -> None:
        self.outline = outline
        self._names_inside: dict[Statement | None, set[str]] = {}

    def edits(self, statement: Statement, *, bare: bool) -> list[Edit]:
        """With `bare`, nothing in the text is taken for a type."""
        spans = statement.own_spans()
        operands, arguments = self._operands_and_arguments(statement)
        types = [dict.fromkeys(group, UNKNOWN_TYPE) for group in arguments] if bare else arguments
        labels = [", ".join(f"{name}: {group[name]} loc(unknown)" for name in group) for group in types]
        openings = [f"{{ ^irscope_entry({label}):" if label else "{" for label in labels]
        named = _SUCCESSOR.findall(self.outline.own_code(statement))
        successors = [name for name in named if name in self._visible_in(statement.parent)]
        head = f'"{OPAQUE_OP}"()' + (f"[{', '.join(successors)}]" if successors else "")
        count = len(result_names(self.outline.code[statement.start : statement.name_start]))
        guessed = [] if bare or not count else self._result_types(statement)
        if len(guessed) == 1:
            guessed *= count
        results = guessed[-count:] if len(guessed) >= count else [UNKNOWN_TYPE] * count
        facts = [
            f'name = "{statement.name}"',
            f'operands = "{" ".join(operands)}"',
            f'arguments = "{";".join(" ".join(group) for group in arguments)}"',
            *self._symbol_facts(statement, arguments, bare),
        ]
        tail = f" {{{', '.join(facts)}}} : () -> ({', '.join(results)})"
        if not statement.regions:
            return [Edit(*spans[0], head + tail)]
        texts = [f"{head} ({openings[0]}", *(f"}}, {opening}" for opening in openings[1:]), "})" + tail]
        return [Edit(*span, text) for span, text in zip(spans, texts)]

    def _operands_and_arguments(self, statement: Statement) -> tuple[list[str], list[dict[str, str]]]:
        """A name that is new here, and that a region follows, is taken for that region's argument."""
        operands: list[str] = []
        arguments: list[dict[str, str]] = [{} for _ in statement.regions]
        for token in self.outline.value_tokens(statement):
            name = token[0]
            index = sum(region.open < token.start() for region in statement.regions)
            if index == len(arguments) or not self._declares(statement, statement.regions[index], token):
                if not any(name in group for group in arguments):
                    operands.append(name)
            elif name not in arguments[index]:
                colon = _COLON.match(self.outline.code, token.end())
                written = colon and _leading_type(self.outline.text, colon.end())
                arguments[index][name] = written or UNKNOWN_TYPE
        return operands, arguments

    def _declares(self, statement: Statement, region: Region, token: re.Match[str]) -> bool:
        labelled = region.labels and not self.outline.code[region.open + 1 : region.labels[0][0]].strip()
        if labelled or "#" in token[0]:
            return False
        return not any(token[0] in self._visible_in(outer.parent) for outer in statement.lineage())

    def _visible_in(self, owner: Statement | None) -> set[str]:
        if owner not in self._names_inside:
            regions = owner.regions if owner else [self.outline.top]
            spans = owner.own_spans() if owner else []
            for region in regions:
                spans += region.labels
                spans += [(child.start, child.name_start) for child in region.statements]
            code = self.outline.code
            self._names_inside[owner] = {name for span in spans for name in _NAME.findall(code, *span)}
        return self._names_inside[owner]

    def _symbol_facts(self, statement: Statement, arguments: list[dict[str, str]], bare: bool) -> list[str]:
        symbol = _SYMBOL.match(self.outline.text, statement.name_end)
        if not symbol or statement.start < statement.name_start:
            return []
        at_file_level = not statement.parent or statement.parent.name.endswith("module")
        if not statement.regions and not at_file_level:
            return []
        facts = [f"sym_name = {symbol[1]}" if symbol[1][0] == '"' else f'sym_name = "{symbol[1]}"']
        if symbol[2] and statement.regions and not bare:
            inputs, results = ", ".join(arguments[0].values()), ", ".join(self._result_types(statement))
            facts.append(f"function_type = ({inputs}) -> ({results})")
        return facts

    def _result_types(self, statement: Statement) -> list[str]:
        """The types after the last `->`, `to`, `into` or `:`, which is where most syntax puts them."""
        found: list[str] = []
        at = statement.name_end
        while mark := _TYPES_FOLLOW.search(self.outline.code, at, statement.end):
            at = mark.end()
            if mark[0] in "([{<":
                at = bracket_end(self.outline.code, mark.start())
            else:
                found = self._types_at(at, statement.end) or found
        return found

    def _types_at(self, start: int, end: int) -> list[str]:
        rest = self.outline.text[start:end].lstrip()
        if rest.startswith("("):
            rest = rest[1 : bracket_end(rest, 0) - 1]
        return [kind for part in split_top_level(rest) if (kind := _leading_type(part, 0))]


def _leading_type(text: str, offset: int) -> str:
    start = _TYPE_START.match(text, offset)
    return text[start.start(1) : item_end(start)] if start else ""
