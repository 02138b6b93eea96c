"""Reshapes, transposes and casts: the result holds every element of the source, and no other."""

from collections.abc import Sequence
from itertools import combinations
from math import prod

from irscope.dialects import linalg, memref, tensor
from irscope.elements.move import Index, Move, Span, chief_spans, dims_named, permutation, require_dest
from irscope.elements.sizes import ChosenSizes, Shape, flattened, spelled, unflattened
from irscope.ir.ops import Op
from irscope.shapes.inference import SizeInference


class Regrouping(Move):
    """Every element keeps its row-major position."""

    groups: list[tuple[Index, Index]]
    """Dims of the source, and the dims of the result that hold the same elements."""

    def outward(self, inner: Index) -> Index:
        return unflattened(flattened(inner, self.source), self.result)

    def inward(self, outer: Index) -> Index:
        return unflattened(flattened(outer, self.result), self.source)

    def spans(self) -> tuple[Span, Span]:
        def span(group: int) -> Span:
            ours, theirs = self.groups[group]
            sizes = ([self.source[dim] for dim in ours], [self.result[dim] for dim in theirs])
            split = max(([size for size in side if size > 1] for side in sizes), key=len)
            return Span(ours, theirs, tile=prod(split[1:]))

        def weight(group: int) -> tuple[int, ...]:
            return span(group).tile > 1, prod(self.source[dim] for dim in self.groups[group][0])

        return chief_spans(len(self.groups), weight, span)

    def arithmetic(self, outer: Index) -> list[str]:
        inner = self.inward(outer)
        return [
            f"{dims_named(ours)} → {dims_named(theirs)}: "
            f"{_sum(inner, self.source, ours)} = {_sum(outer, self.result, theirs)}"
            for ours, theirs in self.groups
            if len(ours) > 1 or len(theirs) > 1
        ]


def _sum(index: Index, shape: Shape, dims: tuple[int, ...]) -> str:
    terms = [f"{index[dim]} × {prod(shape[dim + 1 : dims[-1] + 1])}" for dim in dims[:-1]]
    return " + ".join([*terms, str(index[dims[-1]])]) if dims else "0"


def _require_in_order(sizes: ChosenSizes, groups: Sequence[Index], expanded_rank: int) -> None:
    listed = [dim for group in groups for dim in group]
    complete = all(groups) and (not groups or listed == list(range(expanded_rank)))
    sizes.require(complete, f"its groups do not list the {expanded_rank} dims in order")


def _tiles_of_groups(groups: Sequence[tuple[int, ...]], expanded: Shape) -> dict[int, int]:
    runs = {dim: prod(expanded[inner] for inner in group[1:]) for dim, group in enumerate(groups)}
    return {dim: run for dim, run in runs.items() if run > 1}


class CollapseShape(Regrouping):
    names = tensor.CollapseShape.names

    def read(self, sizes: ChosenSizes, op: Op, source: Shape) -> Shape:
        groups = tensor.CollapseShape(op, op.operands).reassociation
        _require_in_order(sizes, groups, len(source))
        result = tuple(prod(source[dim] for dim in group) for group in groups)
        sizes.require(prod(result) == prod(source), f"{spelled(source)} is more than one element")
        self.groups = [(group, (dim,)) for dim, group in enumerate(groups)]
        self.summary = f"joins dims {op.attribute('reassociation')}"
        self.result_tiles = _tiles_of_groups(groups, source)
        return result


class ExpandShape(Regrouping):
    names = tensor.ExpandShape.names

    def read(self, sizes: ChosenSizes, op: Op, source: Shape) -> Shape:
        expand = tensor.ExpandShape(op, op.operands)
        (static, supplied), groups = expand.output_shape, expand.reassociation
        _require_in_order(sizes, groups, len(static))
        sizes.require(len(groups) == len(source), f"it has {len(groups)} groups for {len(source)} dims")
        sizes.require(static.count(None) == len(supplied), "its output_shape lacks operands")
        result, operands = [size or 0 for size in static], iter(supplied)
        for size, group in zip(source or (1,), groups or [tuple(range(len(static)))]):
            dynamic = [dim for dim in group if static[dim] is None]
            for dim in dynamic:
                is_last = dim == dynamic[-1]
                others = prod(result[other] for other in group if other != dim)
                result[dim] = sizes.index(next(operands), size // max(others, 1) if is_last else 2, is_last)
            parts = [result[dim] for dim in group]
            reason = f"a dim of size {size} does not split into {spelled(parts)}"
            hints = prod(parts), 2 * prod(part or 1 for part in parts), size
            sizes.require(prod(parts) == size, reason, *hints)
        self.groups = [((dim,), group) for dim, group in enumerate(groups)]
        self.summary = f"splits into dims {op.attribute('reassociation')}"
        self.source_tiles = _tiles_of_groups(groups, tuple(result))
        return tuple(result)


class Reshape(Regrouping):
    names = tensor.Reshape.names
    summary = "keeps row-major order"

    def read(self, sizes: ChosenSizes, op: Op, source: Shape) -> Shape:
        if (listed := SizeInference(sizes.program).elements(op.operands[1])) is not None:
            result = tuple(map(sizes.evaluated, listed))
        else:
            stated = sizes.type_of(op.result.id).shape
            result = sizes.with_free_sizes(op.label, stated, (2,) * len(stated))
        reason = f"{spelled(source)} and {spelled(result)} differ in their number of elements"
        sizes.require(prod(source) == prod(result), reason, prod(source), prod(result))
        self.groups = [(tuple(range(len(source))), tuple(range(len(result))))]
        return result


class Transpose(Move):
    """Dim i of the result is dim order[i] of the source."""

    names: tuple[str, ...] = ("linalg.transpose", "memref.transpose")
    can_turn = True

    def read(self, sizes: ChosenSizes, op: Op, source: Shape) -> Shape:
        if op.name == "memref.transpose":
            listed = op.attribute("permutation") and memref.Transpose(op, ()).permutation.projection()
        else:
            listed = linalg.Structured(op, ()).permutation
        self.order = permutation(sizes, listed or (), len(source))
        if op.name == "linalg.transpose":
            require_dest(sizes, op, self.outward(source))
        self.summary = f"permutation {list(self.order)}"
        return self.outward(source)

    def outward(self, inner: Index) -> Index:
        return tuple(inner[dim] for dim in self.order)

    def inward(self, outer: Index) -> Index:
        return tuple(coordinate for _, coordinate in sorted(zip(self.order, outer)))

    def spans(self) -> tuple[Span, Span]:
        """The largest two dims that change places, if any do."""
        source, place = self.source, self.order.index
        swapped = [pair for pair in combinations(range(len(source)), 2) if place(pair[0]) > place(pair[1])]
        swapped = [pair for pair in swapped if min(source[dim] for dim in pair) > 1]
        chief = max(swapped, key=lambda pair: source[pair[0]] * source[pair[1]], default=())
        return chief_spans(
            len(source), lambda dim: (dim in chief, source[dim]), lambda dim: Span((dim,), (place(dim),))
        )

    def arithmetic(self, outer: Index) -> list[str]:
        if list(self.order) == sorted(self.order):
            return ["the index stays as it is"]
        return [f"the index is read in the order of dims {', '.join(map(str, self.order))}"]


class Cast(Transpose):
    names = tensor.Cast.names
    summary = "changes only the type"

    def read(self, sizes: ChosenSizes, op: Op, source: Shape) -> Shape:
        self.order = tuple(range(len(source)))
        return source
