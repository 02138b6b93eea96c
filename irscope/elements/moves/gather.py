"""`tensor.gather`: a table says where each slice of the result lies. It may name one place twice."""

from math import prod

from irscope.dialects import tensor
from irscope.elements.move import Index, Move, dims_named
from irscope.elements.sizes import ChosenSizes, NoElements, Shape, flattened, spelled, unflattened
from irscope.ir.ops import Op
from irscope.ir.program import Program
from irscope.shapes.expr import Expr
from irscope.shapes.inference import SizeInference

_MOST_COORDINATES = 1 << 16


def _coordinates(program: Program, op: Op) -> tuple[Expr, ...] | None:
    indices = op.operands[1:]
    return SizeInference(program).elements(indices[0], _MOST_COORDINATES) if indices else None


class Gather(Move):
    names = tensor.Gather.names
    shrinks = True

    @staticmethod
    def depends_on_data(program: Program, op: Op) -> bool:
        return _coordinates(program, op) is None

    def read(self, sizes: ChosenSizes, op: Op, source: Shape) -> Shape:
        if (listed := _coordinates(sizes.program, op)) is None:
            raise NoElements("its indices are not a constant that is written out in the IR")
        gather = tensor.Gather(op, op.operands)
        dims, shape = gather.gather_dims, sizes.shape(gather.indices)
        numbers, valid = tuple(map(sizes.evaluated, listed)), set(dims) & set(range(len(source)))
        fits = 0 < len(valid) == len(dims) and shape[-1:] == (len(dims),)
        sizes.require(fits, f"gather_dims {list(dims)} do not fit indices of {spelled(shape)}")
        sizes.require(len(numbers) == prod(shape), f"it has {len(numbers)} indices for {spelled(shape)}")
        points = tuple(numbers[start : start + len(dims)] for start in range(0, len(numbers), len(dims)))
        for dim, column in zip(dims, zip(*points)):
            for index in (min(column), max(column)):
                reason = f"index {index} is outside dim {dim} of {spelled(source)}"
                sizes.require(0 <= index < source[dim], reason, index + 1)
        is_reduced = sizes.type_of(op.result.id).rank < len(shape) - 1 + len(source)
        self.dims, self.points, self.summary = dims, points, f"gathers along dims {list(dims)}"
        self.batch = shape[:-1]
        """The result's first dims, which pick a row of the table."""
        self.kept = [dim for dim in range(len(source)) if not (is_reduced and dim in dims)]
        """The dims of the source that follow the batch in the result."""
        self._first_rows = {point: row for row, point in reversed(list(enumerate(points)))}
        return (*self.batch, *(1 if dim in dims else source[dim] for dim in self.kept))

    def outward(self, inner: Index) -> Index:
        outer = dict(zip(self.kept, inner[len(self.batch) :]))
        outer.update(zip(self.dims, self.points[flattened(inner, self.batch)]))
        return tuple(outer[dim] for dim in sorted(outer))

    def inward(self, outer: Index) -> Index | None:
        """The first of its copies."""
        if (row := self._first_rows.get(tuple(outer[dim] for dim in self.dims))) is None:
            return None
        return (*unflattened(row, self.batch), *(0 if dim in self.dims else outer[dim] for dim in self.kept))

    def arithmetic(self, outer: Index) -> list[str]:
        point = tuple(outer[dim] for dim in self.dims)
        said, count = f"{dims_named(self.dims)}: {list(point)} is", self.points.count(point)
        if not count:
            return [f"{said} not among the indices"]
        others = f", and {count - 1} more" if count > 1 else ""
        return [f"{said} at indices{list(unflattened(self._first_rows[point], self.batch))}{others}"]
