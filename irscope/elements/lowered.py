"""A lowered pack or unpack is defined for more sizes than the op was. This finds those that the op had."""

from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import replace
from typing import TYPE_CHECKING

from irscope.elements.move import moved_shape
from irscope.elements.sizes import ChosenSizes, NoElements
from irscope.ir.program import Program

if TYPE_CHECKING:
    from irscope.elements.chain import Chain

_UNLIKELY = 1009


def as_before_lowering(
    program: Program,
    chain: "Chain",
    chosen: Mapping[str, int],
    chain_at: Callable[[Mapping[str, int]], "Chain"],
) -> "Chain":
    """Any other chain stays as it is, and so do the `chosen` sizes. `chain_at` raises NoElements."""
    if not chain.free_sizes or (dest := _dest(program, chain)) is None:
        return chain

    def open_dims(value: int, count: int) -> dict[str, int]:
        dims = _free_dims(program, value).items()
        return {name: dim for name, dim in dims if dim < count and name in chain.free_sizes.keys() - chosen}

    def resized(name: str, number: int) -> "Chain | None":
        with suppress(NoElements):
            return chain_at(chain.free_sizes | {name: number})
        return None

    source, is_unpack = chain.values[0], chain.moves[-1].shrinks
    plain = -1 if is_unpack else 0
    rank = len(chain.stages[plain].shape)
    of_dest = {
        name: dim for name, dim in open_dims(dest, rank).items() if name not in _free_dims(program, source)
    }
    if is_unpack and len((whole := chain.stages[-2]).shape) == rank:
        for name, dim in of_dest.items():
            chain = resized(name, whole.shape[dim] - (whole.tiles.get(dim, 1) > 1)) or chain
    # As few tiles as hold the plain tensor.
    for name in open_dims(source, rank) if is_unpack else of_dest:
        too_few = 0
        while (middle := (too_few + chain.free_sizes[name]) // 2) > too_few:
            smaller = resized(name, middle)
            if smaller and smaller.stages[plain].shape == chain.stages[plain].shape:
                chain = smaller
            else:
                too_few = middle
    # A pack's dest follows from the other sizes, so it is not offered for change.
    offered = {name: n for name, n in chain.free_sizes.items() if is_unpack or name not in of_dest}
    return replace(chain, free_sizes=offered)


def _dest(program: Program, chain: "Chain") -> int | None:
    """The tensor that the chain is written into, if it ends as a lowered pack or unpack does."""
    last = chain.moves[-1]
    if last.op.name == "tensor.extract_slice":
        writers = [op for op in program.users(last.target) if op.name == "linalg.copy"]
    else:
        writers = [move.op for move in chain.moves if move.op.name == "linalg.transpose"][-1:]
    return next((op.operands[1] for op in writers if len(op.operands) == 2), None)


def _free_dims(program: Program, value: int) -> dict[str, int]:
    """The free sizes that are dims of a value. Each dim's default is a mark that finds its size."""
    sizes, marks = ChosenSizes(program, {}, moved_shape), range(0)
    with suppress(NoElements):
        marks = range(_UNLIKELY, _UNLIKELY + sizes.type_of(value).rank)
        sizes.shape(value, tuple(marks))
    return {name: marks.index(number) for name, number in sizes.free_sizes.items() if number in marks}
