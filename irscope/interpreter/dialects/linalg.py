"""Structured linalg ops, named ones included: all run through their maps and bodies."""

from collections.abc import Sequence
from itertools import product
from math import prod
from typing import Any

import numpy as np

from irscope.dialects import linalg
from irscope.interpreter.affine import is_linear
from irscope.interpreter.assumptions import RACE_FREE
from irscope.interpreter.faults import UndefinedBehaviour, Unsupported
from irscope.interpreter.interpreter import Interpreter
from irscope.interpreter.iteration import loop_sizes, window
from irscope.interpreter.numbers import Array, element_of, spell_shape
from irscope.interpreter.overlap import overlap
from irscope.interpreter.reduction import recognised, reduced
from irscope.interpreter.registry import Operands, impl
from irscope.interpreter.values import ANY_NAN, Data, MemRef, Shape, computed, contents, reserve
from irscope.interpreter.vectorize import is_lanewise
from irscope.ir.affine import AffineMap, Dim, dims_in
from irscope.ir.ops import Op


@impl(reads="dim")
def index(interp: Interpreter, view: linalg.Index[Data]) -> Data:
    return Data.index(interp.loop_indices[view.dim])


@impl("linalg.softmax", reads="dimension")
def softmax(interp: Interpreter, op: Op, operands: Operands) -> Data:
    source, axis = operands[0], op.integers("dimension")[0]
    if source.shape != operands[1].shape:
        raise UndefinedBehaviour(f"its output is not {spell_shape(source.shape)}")
    element = element_of(op.result.type)
    wide = source.values.astype(np.float64)
    powers = np.exp(wide - wide.max(axis, keepdims=True, initial=-np.inf))
    values = interp.widened(powers / powers.sum(axis, keepdims=True), element)
    return computed(values, [source], element.epsilon, source.mask().any(axis, keepdims=True), ANY_NAN)


# `cast` and `kind` are spelled out in the body.
@impl(
    reads="indexing_maps iterator_types strides dilations dimensions permutation",
    ignores="doc library_call cast kind",
)
def structured(interp: Interpreter, view: linalg.Structured[Any]) -> list[Data]:
    op, operands, first_output = view.op, view.operands, len(view.inputs)
    if not op.regions:
        raise Unsupported("this op is not supported")
    if (maps := view.indexing_maps) is None:
        raise Unsupported("its indexing maps are not known")
    loops = loop_sizes(maps, [item.shape for item in operands])
    data = [contents(operand) for operand in operands]
    if 0 in loops:
        return data[first_output:] if op.results else []
    _note_races(interp, view.iterator_types, maps[first_output:], loops)
    _require_no_overlap(interp, view, maps, loops)
    outer_indices = interp.loop_indices
    nest = _Nest(interp, linalg.Structured(op, data), maps, loops)
    results = nest.at_once() or nest.in_turn()
    interp.loop_indices = outer_indices
    for dest, result in zip(operands[first_output:], results):
        if isinstance(dest, MemRef):
            dest.write(result)
    return results if op.results else []


def _note_races(interp: Interpreter, kinds: list[str], outputs: Sequence[AffineMap], loops: Shape) -> None:
    """A loop that is called parallel, though all its iterations write the same elements."""
    for loop, kind in enumerate(kinds):
        moved = (any(loop in dims_in(result) for result in mapping.results) for mapping in outputs)
        if kind == "parallel" and loops[loop] > 1 and not all(moved):
            interp.assumed.add(RACE_FREE)


def _require_no_overlap(
    interp: Interpreter, structured: linalg.Structured[Any], maps: Sequence[AffineMap], loops: Shape
) -> None:
    """The order of the iterations is open, so one may share with another no element that it writes."""
    op, operands, first_output = structured.op, structured.operands, len(structured.inputs)
    if not any(isinstance(operand, MemRef) for operand in operands):
        return
    program, arguments = interp.program, op.blocks[0].arguments
    for inner in program.walk(op):
        touched = operands[first_output:] if inner.name == "memref.load" else operands
        for view in map(interp.values.get, inner.operands if inner.id != op.id else ()):
            if view and inner.name != "memref.dim" and any(overlap(view, other) for other in touched):
                raise Unsupported(f"the {inner.name} in its body reaches one of its own operands")

    def addresses(place: int) -> Array:
        view = operands[place]
        return window(Data(np.broadcast_to(view.addresses(), view.shape).copy()), maps[place], loops).values

    for output in range(first_output, len(operands)):
        for other in range(output):
            is_idle = other < first_output and not program.use_count(arguments[other].id)
            if is_idle or not overlap(operands[other], operands[output]):
                continue
            written = addresses(output)
            is_in_place = written.shape == loops and np.array_equal(written, addresses(other))
            if other >= first_output or not is_in_place:
                raise UndefinedBehaviour(f"operand {other} overlaps operand {output}, which it writes")


class _Nest:
    """The loops of a structured op, none of them empty."""

    def __init__(
        self, interp: Interpreter, view: linalg.Structured[Data], maps: Sequence[AffineMap], loops: Shape
    ) -> None:
        self.interp, self.loops, self.body = interp, loops, view.op.blocks[0]
        self.inputs = [window(item, mapping, loops) for item, mapping in zip(view.inputs, maps)]
        self.outputs, self.maps = view.operands[len(self.inputs) :], maps[len(self.inputs) :]
        self.ops = interp.program.ops_in(self.body.id)
        self.lanewise = is_lanewise(self.ops)
        uses_index = not self.lanewise or any(inner.name == "linalg.index" for inner in self.ops)
        self.indices = np.indices(loops, sparse=True) if uses_index else ()

    def at_once(self) -> list[Data] | None:
        """Every iteration in one pass over the body; None if their order may matter."""
        interp, yielded = self.interp, self.ops[-1].operands
        orders = [self._written_loops(mapping, item.shape) for mapping, item in zip(self.maps, self.outputs)]
        if not self.lanewise or None in orders:
            return None
        starts = [window(item, mapping, self.loops) for item, mapping in zip(self.outputs, self.maps)]
        reductions = {}
        for place, start in enumerate(starts):
            if start.shape != self.loops:
                accumulator = self.body.arguments[len(self.inputs) + place]
                if not (reduction := recognised(interp.program, accumulator, yielded[place])):
                    return None
                reductions[place] = reduction
        replaced = {key for reduction in reductions.values() for key in reduction.replaced}
        interp.loop_indices = self.indices
        interp.bind(self.body, self.inputs + starts)
        for inner in self.ops[:-1]:
            if inner.id not in replaced:
                interp.run(inner)
        results = []
        for place, (start, order, output) in enumerate(zip(starts, orders, self.outputs)):
            if place in reductions:
                lanes = reduced(interp, reductions[place], start, self.loops)
            else:
                lanes = interp.read(yielded[place])
            results.append(self._gathered(lanes.broadcast(start.shape), order or [], output.shape))
        for value in (*self.body.arguments, *(result for inner in self.ops for result in inner.results)):
            interp.values.pop(value.id, None)
        return results

    @staticmethod
    def _written_loops(mapping: AffineMap, shape: Shape) -> list[int] | None:
        """The loop along each dim of an output that is written in full, ignoring unit dims indexed by 0."""
        results = [result for result, size in zip(mapping.results, shape) if (result, size) != (0, 1)]
        loops = [result.position for result in results if isinstance(result, Dim)]
        return loops if len(set(loops)) == len(results) else None

    def _gathered(self, lanes: Data, order: list[int], shape: Shape) -> Data:
        axes = order + [loop for loop in range(len(self.loops)) if loop not in order]
        return lanes.moved(lambda array: array.transpose(axes).reshape(shape))

    def in_turn(self) -> list[Data]:
        """One pass over the body for each point of the loops that write an element more than once."""
        if not all(is_linear(result) for mapping in self.maps for result in mapping.results):
            raise Unsupported("an output's indexing map is not linear")
        serial = {loop for loop in range(len(self.loops)) if not self._is_parallel(loop)}
        results = [
            Data(item.values.copy(), item.mask().copy(), item.rounding, item.marks) for item in self.outputs
        ]
        windows = [window(item, mapping, self.loops) for item, mapping in zip(results, self.maps)]
        count = prod(reserve([size for loop, size in enumerate(self.loops) if loop in serial]))
        spans = [
            [slice(at, at + 1) for at in range(size)] if loop in serial else [slice(None)]
            for loop, size in enumerate(self.loops)
        ]
        for point in self.interp.paced(product(*spans), count):
            targets = [_at(item, point) for item in windows]
            for target, result in zip(targets, results):
                target.rounding, target.marks = result.rounding, result.marks
            arguments = [_at(item, point) for item in self.inputs] + [item.moved(np.copy) for item in targets]
            indices = [_at(Data(index), point) for index in self.indices]
            if not self.lanewise:
                arguments, indices = ([item.reshaped(()) for item in side] for side in (arguments, indices))
            self.interp.loop_indices = [index.values for index in indices]
            yielded = self.interp.run_region((self.body,), arguments)
            for result, target, value in zip(results, targets, yielded):
                target.values[...] = value.values
                target.mask()[...] = value.mask()
                result.rounding = max(result.rounding, value.rounding)
                result.marks |= value.marks
        return results

    def _is_parallel(self, loop: int) -> bool:
        return self.lanewise and all(
            Dim(loop) in mapping.results
            and all(isinstance(result, Dim) or loop not in dims_in(result) for result in mapping.results)
            for mapping in self.maps
        )


def _at(lanes: Data, point: Sequence[slice]) -> Data:
    where: Any = (*(span if size > 1 else slice(None) for span, size in zip(point, lanes.shape)), ...)
    return lanes.moved(lambda array: array[where])
