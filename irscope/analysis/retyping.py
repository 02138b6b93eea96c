"""Changes the types that an op spells, and leaves the rest of the user's text alone."""

import re
from collections.abc import Sequence

from msgspec.structs import replace

from irscope.model.ir import Op
from irscope.model.syntax import masked

_PIECE_BREAK = "\0"


def retyped(op: Op, operand_types: Sequence[str], result_types: Sequence[str]) -> Op | None:
    """None unless it is plain which text spells each type: an alias, for one, hides it."""
    old = (*op.operand_types, *(value.type for value in op.results))
    new = (*operand_types, *result_types)
    text = _PIECE_BREAK.join(piece.text for piece in op.text)
    edits: list[tuple[int, int, str]] = []
    for spelled in {before for before, after in zip(old, new) if before != after}:
        wanted = [after for before, after in zip(old, new) if before == spelled]
        spans = _spans(text, spelled)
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


def _spans(text: str, type_text: str) -> list[tuple[int, int]]:
    """Where the type stands by itself, however it is spaced."""
    loose = r"\s*".join(map(re.escape, type_text.replace(" ", "")))
    return [match.span() for match in re.finditer(rf"(?<![\w<?!.#%@^$]){loose}(?![\w<.>])", masked(text))]
