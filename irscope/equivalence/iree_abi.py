"""Sees through the opaque types in which IREE passes a function's tensors."""

from dataclasses import replace

from msgspec import structs

from irscope.equivalence.entries import Entry
from irscope.interpreter.symbols import CALLS, callee_of
from irscope.ir.ops import Value
from irscope.ir.program import Program

_BUFFER = "!hal.buffer_view"
_FENCE = "!hal.fence"
_NO_DATA = "tensor<0xi8>"


def unwrapped(entry: Entry) -> Entry:
    """With each input typed as the tensor that it holds."""
    inputs = [structs.replace(value, type=held_type(entry.program, value)) for value in entry.inputs]
    return replace(entry, inputs=tuple(inputs))


def held_type(program: Program, value: Value) -> str:
    """For a buffer, the type that it is imported as or exported from, here or in a callee."""
    if value.type != _BUFFER:
        return _NO_DATA if value.type == _FENCE else value.type
    pending = [value]
    for current in pending:
        producer, found = program.producer(current.id), []
        if producer and producer.name == "hal.tensor.export":
            return producer.operand_types[0]
        if producer and producer.name in CALLS and (callee := callee_of(program, producer)) and callee.blocks:
            found += program.operands(program.children(callee)[-1])[current.index : current.index + 1]
        for user in program.users(current.id):
            if user.name == "hal.tensor.import":
                return user.result.type
            if user.name in CALLS and (callee := callee_of(program, user)) and callee.blocks:
                found += [
                    new for old, new in zip(user.operands, callee.blocks[0].arguments) if old == current.id
                ]
        pending += [item for item in found if item not in pending]
    return value.type
