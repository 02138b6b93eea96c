"""Finds the large literals that MLIR must see in place of their placeholders."""

from irscope.bindings.parse import is_registered
from irscope.ir.ops import Op
from irscope.loading.with_tool import errors_at
from irscope.parser.large_constants import restored, used_in
from irscope.parser.loaded import Loaded
from irscope.parser.source_map import Draft, Edit

_TAKE_RESOURCES = ("arith.constant", "memref.global", "util.global")


def literals_needed(loaded: Loaded, kept: Draft, weights: dict[str, str]) -> list[Edit]:
    """Puts back the literals of ops that may be faulted for holding a resource in their place."""
    program = loaded.program
    holders = [
        op
        for op in program.ops.values()
        if op.name not in _TAKE_RESOURCES and used_in(_own_text(op), weights)
    ]
    faulted = set(errors_at(program, holders))
    faulted.update(op.id for op in holders if op.objection and is_registered(op.name))
    return restored(kept.text, used_in("".join(_own_text(program.ops[op]) for op in faulted), weights))


def _own_text(op: Op) -> str:
    return "".join((op.properties, op.attributes, *(piece.text for piece in op.text)))
