"""Changes the types and sizes that an op spells, and leaves the rest of the user's text alone."""

import re
from collections.abc import Sequence

from msgspec.structs import replace

from irscope.bindings.rebuilding import type_of
from irscope.ir.aliases import aliases_above, expand_aliases
from irscope.ir.attributes import DYNAMIC, entries
from irscope.ir.lexer import ALIAS_USE, bracket_end, masked
from irscope.ir.ops import Op
from irscope.ir.program import Program
from irscope.ir.types import Extent
from irscope.support.lazy_regex import regex

_ALONE = r"(?<![\w<?!.#%@^$])"
_TYPE_START = regex(rf"{_ALONE}(?:(?:tensor|memref|vector)\s*<|![\w$-]++(?![.<]))")
_PIECE_BREAK = "\0"
_OUTPUT_SHAPE = regex(r"\boutput_shape\s*\[([^\]]*)\]")
_STATIC_OUTPUT_SHAPE = regex(r"\bstatic_output_shape\s*=\s*(array\s*<[^>]*>)")


def retyped(program: Program, op: Op, operand_types: Sequence[str], result_types: Sequence[str]) -> Op | None:
    """None unless it is plain which text spells each type."""
    old = (*op.operand_types, *(value.type for value in op.results))
    new = (*operand_types, *result_types)
    text = _PIECE_BREAK.join(piece.text for piece in op.text)
    edits: list[tuple[int, int, str]] = []
    for spelled in {before for before, after in zip(old, new) if before != after}:
        wanted = [after for before, after in zip(old, new) if before == spelled]
        spans = _type_spans(program, text, spelled)
        in_other_roles = spelled in op.properties + op.attributes or any(
            argument.type == spelled for block in op.blocks for argument in block.arguments
        )
        # Custom syntax may spell once a type that several operands and results share.
        if not spans or in_other_roles or (len(spans) != len(wanted) and len(set(wanted)) > 1):
            return None
        edits += ((*span, wanted[min(at, len(wanted) - 1)]) for at, span in enumerate(spans))
    for start, end, replacement in sorted(edits, reverse=True):
        text = text[:start] + replacement + text[end:]
    return replace(
        op,
        operand_types=tuple(operand_types),
        results=tuple(replace(value, type=kind) for value, kind in zip(op.results, result_types)),
        text=tuple(replace(piece, text=part) for piece, part in zip(op.text, text.split(_PIECE_BREAK))),
    )


def with_output_shape(program: Program, op: Op, shape: Sequence[Extent]) -> Op | None:
    """An expand_shape with these sizes. None unless it has an operand for each dynamic one."""
    values, wanted = program.operands(op), shape.count(None)
    text = op.text[0].text
    code = masked(text)
    if wanted and wanted != len(values) - 1:
        return None
    array = f"array<i64: {', '.join(str(DYNAMIC if size is None else size) for size in shape)}>"
    if written := _OUTPUT_SHAPE.search(code):
        names = (value.name for value in values[1:])
        spelled = ", ".join(next(names) if size is None else str(size) for size in shape)
    elif (written := _STATIC_OUTPUT_SHAPE.search(code)) and wanted == len(values) - 1:
        spelled = array
    else:
        return None
    properties = {**entries(op.properties), "static_output_shape": array}
    return replace(
        op,
        operands=op.operands[: 1 + wanted],
        operand_types=op.operand_types[: 1 + wanted],
        properties=", ".join(f"{key} = {value}" for key, value in properties.items()),
        text=(replace(op.text[0], text=text[: written.start(1)] + spelled + text[written.end(1) :]),),
    )


def _type_spans(program: Program, text: str, type_text: str) -> list[tuple[int, int]]:
    """Where the type stands by itself, spelled in any way: spaced out, as an alias, or with one inside."""
    code = masked(text)
    loose = r"\s*".join(map(re.escape, type_text.replace(" ", "")))
    spans = {match.span() for match in re.finditer(rf"{_ALONE}{loose}(?![\w<.>])", code)}
    aliases: dict[str, str] | None = None
    end = 0
    while found := _TYPE_START.search(code, end):
        end = bracket_end(code, found.end() - 1) if found[0].endswith("<") else found.end()
        written = text[found.start() : end]
        if aliases is None and re.search(ALIAS_USE, written):
            aliases = aliases_above([*program.children(program.root), program.root])
        if str(type_of(expand_aliases(written, aliases or {}))) == type_text:
            spans.add((found.start(), end))
    return sorted(spans)
