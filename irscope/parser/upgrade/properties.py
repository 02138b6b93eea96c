"""Upgrades the properties of an op that the user's tool has read. Its name and its text stay as they are."""

from functools import lru_cache

from msgspec.structs import replace

from irscope.bindings.parse import is_missing_from_its_dialect
from irscope.ir.lexer import bracket_end
from irscope.ir.ops import Op
from irscope.parser.source_map import Draft
from irscope.parser.upgrade.apply import upgraded


def with_current_properties(op: Op) -> Op:
    """Steps are verified and evaluated by today's rules, whichever tool read the file."""
    is_retired = op.name.startswith("linalg.") and is_missing_from_its_dialect(op.name)
    has_packed_bits = "xi1>" in op.properties and 'dense<"' in op.properties
    if not op.properties or not (is_retired or has_packed_bits or op.name.startswith("llvm.")):
        return op
    signature = f"({', '.join(op.operand_types)}) -> ({', '.join(value.type for value in op.results)})"
    return replace(op, properties=_properties(f'"{op.name}"() <{{{op.properties}}}> : {signature}'))


@lru_cache(maxsize=8192)
def _properties(statement: str) -> str:
    text = upgraded(Draft(statement)).draft.text
    start = text.index("<{") + 1
    return text[start + 1 : bracket_end(text, start) - 1]
