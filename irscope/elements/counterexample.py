"""Finds the place of a counterexample among the element maps: its op, its sizes and its element."""

from irscope.elements.chain import Chain
from irscope.elements.move import moves_elements
from irscope.ir.ops import Op, Value
from irscope.ir.program import Program, defined_by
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
    """An op whose element map holds the value that differs."""
    if value := _value(program, example):
        users = (user for user in program.users(value.id) if user.operands[0] == value.id)
        return next((op for op in (program.producer(value.id), *users) if op and moves_elements(op)), None)
    return None


def stage_showing(program: Program, chain: Chain, example: Counterexample) -> int | None:
    """The stage that is the value that differs, if the chain has the example's sizes."""
    values = [chain.moves[0].op.operands[0], *(move.target for move in chain.moves)]
    value, free_sizes = _value(program, example), free_sizes_of(example)
    if (
        not value
        or value.id not in values
        or any(free_sizes.get(key, n) != n for key, n in chain.free_sizes.items())
    ):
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
