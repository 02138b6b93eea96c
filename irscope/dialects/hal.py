"""The interface of an IREE kernel: a function that gets its memory from bindings, and runs in workgroups."""

from irscope.dialects.view import Attribute, Operand, OptionalOperand, OpView, T, Variadic, integer
from irscope.ir.ops import NONE, Op
from irscope.ir.program import Program
from irscope.ir.symbol_table import symbols_in

STREAM_BINDING = "!stream.binding"
LAUNCHERS = ("iree_codegen.dispatch_config", "hal.executable.export", "stream.executable.export")
"""The ops whose first region counts a kernel's workgroups. The first of these that it has decides."""


class Subspan(OpView[T]):
    names = ("hal.interface.binding.subspan",)
    byte_offset = OptionalOperand("byte offset", "offset")
    dynamic_sizes = Variadic("dynamic size", "size")
    binding = Attribute(integer)


class StreamSubspan(OpView[T]):
    names = ("stream.binding.subspan",)
    binding = Operand("binding")
    byte_offset = Operand("byte offset", "offset")
    dynamic_sizes = Variadic("dynamic size", "size")


def is_kernel(program: Program, op: Op) -> bool:
    signature = op.attribute("function_type") or ""
    if signature == "() -> ()":
        return any(inner.name.startswith("hal.interface.") for inner in program.walk(op))
    return STREAM_BINDING in signature


def launchers_of(program: Program, kernel: Op) -> list[Op]:
    """They stand beside it, or beside the module that holds it."""
    blocks = {kernel.block, program.ops[kernel.parent].block} - {NONE}
    beside = (op for block in blocks for op in program.ops_in(block) if op.name in LAUNCHERS)
    found = (op for op in beside if symbols_in(op.attribute("function_ref") or op.label) == [kernel.symbol])
    return sorted(found, key=lambda op: LAUNCHERS.index(op.name))
