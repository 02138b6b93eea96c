"""Calls, and the terminators that hand values to the op around them."""

from collections.abc import Sequence
from typing import Any

from irscope.interpreter.assumptions import Assumption, promises_of
from irscope.interpreter.externals import call_external
from irscope.interpreter.interpreter import Exit, Interpreter
from irscope.interpreter.registry import Operands, impl
from irscope.interpreter.symbols import symbol
from irscope.ir.ops import Op


@impl("func.return", "util.return", "scf.yield", "scf.condition", "scf.reduce.return", "affine.yield")
@impl("linalg.yield", "tensor.yield", "tm_tensor.yield", "memref.alloca_scope.return", "flow.return")
@impl("hal.return", "stream.return", "iree_codegen.yield")
def leave(interp: Interpreter, op: Op, operands: Operands) -> Exit:
    return Exit(operands)


@impl("func.call", "util.call", reads="callee arg_attrs res_attrs", ignores="no_inline tied_operands")
def call(interp: Interpreter, op: Op, operands: Operands) -> Sequence[Any]:
    callee = symbol(interp.program, op, "callee")
    for owner in (op, callee):
        interp.assumed |= {Assumption(f"{text} in a call of {callee.label}") for text in promises_of(owner)}
    if not callee.blocks:
        return call_external(interp, op, callee, operands)
    return interp.call(callee.regions[0], operands)


@impl(
    *("func.func", "util.func", "memref.global", "util.global", "flow.executable", "builtin.module"),
    reads="sym_name function_type arg_attrs res_attrs type initial_value constant is_mutable alignment",
    ignores="sym_visibility no_inline inlining_policy tied_operands",
)
def declare(interp: Interpreter, op: Op, operands: Operands) -> None:
    """A fragment's ops may stand among declarations, which do nothing until they are used."""
