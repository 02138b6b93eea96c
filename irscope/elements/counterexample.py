"""Finds the place of a counterexample among the element maps: its op, its sizes and its element."""

from collections.abc import Mapping

from irscope.elements.chain import Chain, Stage, element_chain
from irscope.elements.move import moved_shape, moves_elements
from irscope.elements.sizes import ChosenSizes, spelled
from irscope.ir.ops import Op, Value
from irscope.ir.program import Program, defined_by
from irscope.ir.types import shaped
from irscope.ir.verdict import Counterexample


def free_sizes_of(example: Counterexample) -> dict[str, int]:
    free_sizes = {"vscale": example.vscale}
    for given in example.inputs:
        free_sizes |= {f"{given.name} dim {dim}": size for dim, size in enumerate(given.sizes)}
        free_sizes |= {f"{given.name} stride {dim}": stride for dim, stride in enumerate(given.strides)}
        free_sizes |= {f"{given.name} offset": given.offset} if given.strides else {}
        free_sizes |= {} if given.number is None else {given.name: given.number}
    return free_sizes


def op_showing(program: Program, example: Counterexample) -> Op | None:
    """An op whose element map holds the value that differs, or else the op that computes that tensor."""
    if not (value := _value(program, example)):
        return None
    producer = program.producer(value.id)
    users = (user for user in program.users(value.id) if user.operands[0] == value.id)
    moving = next((op for op in (producer, *users) if op and moves_elements(op)), None)
    return moving or (producer if value.type.startswith("tensor<") and shaped(value.type) else None)


def chain_showing(
    program: Program, op: Op, example: Counterexample | None, chosen: Mapping[str, int]
) -> Chain:
    """The chain through `op`. If that computes the tensor that differs, it is of that tensor alone.

    Raises NoElements.
    """
    if example and not moves_elements(op) and op == op_showing(program, example):
        sizes = ChosenSizes(program, chosen, moved_shape)
        value = next(value for value in op.results if value.label == example.value)
        shape = sizes.shape(value.id)
        sizes.require(min(shape, default=1) > 0, f"A shape of {spelled(shape)} holds no elements.")
        return Chain([Stage(value.label, shape, {}, None)], [], 0, sizes.free_sizes)
    return element_chain(program, op, chosen)


def stage_showing(program: Program, chain: Chain, example: Counterexample) -> int | None:
    """The stage that is the value that differs, if the chain has the example's sizes."""
    value, free_sizes = _value(program, example), free_sizes_of(example)
    if not value or any(free_sizes.get(key, n) != n for key, n in chain.free_sizes.items()):
        return None
    values = chain.values if chain.moves else [value.id]
    if value.id not in values:
        return None
    stage = values.index(value.id)
    index, shape = example.index, chain.stages[stage].shape
    is_inside = index is None or (len(index) == len(shape) and all(at < n for at, n in zip(index, shape)))
    return stage if is_inside else None


def _value(program: Program, example: Counterexample) -> Value | None:
    """Only a function's own block is searched, since a region inside it may use the name again."""
    owners = [op for op in program.functions() if op.label == example.function] or [program.root]
    ops = (op for owner in owners for op in (owner, *program.children(owner)))
    results = (value for op in ops for value in (defined_by(op) if op in owners else op.results))
    return next((value for value in results if value.label == example.value), None) if example.value else None
