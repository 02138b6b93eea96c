"""What a rewrite builds with. Each method emits one op, infers its type, and gives its result."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from functools import reduce
from itertools import chain, combinations, repeat
from typing import TYPE_CHECKING

from irscope.ir.affine import AffineMap
from irscope.ir.types import Extent, element_type, shaped
from irscope.rewrite.emitter import ATTRIBUTES, Emitter, commas
from irscope.rewrite.matched_ops import AnyOp, Pad
from irscope.rewrite.reassociation import fitted, groups_dropping
from irscope.rewrite.values import Val
from irscope.shapes import static_types
from irscope.shapes.polynomial import Sizes
from irscope.shapes.static_types import Groups

if TYPE_CHECKING:
    from irscope.shapes.polynomial import SizeLike

    SizeList = Iterable[SizeLike]

IndexMap = Callable[[Sizes], Sizes]


def unchanged(indices: Sizes) -> Sizes:
    return indices


class Builder(Emitter):
    """Where a method takes `type`, that is the result type, written as given and not checked."""

    def cast(self, value: Val, type: object) -> Val:
        """The value itself if it has that type already."""
        if value.type == str(type):
            return value
        dialect = value.type.partition("<")[0]
        return self.text(f"{dialect}.cast {value} {ATTRIBUTES} : {value.type} to {type}", "cast")

    def cast_to_shape(self, value: Val, shape: Iterable[Extent]) -> Val:
        return self.cast(value, value.shaped.with_shape(shape))

    def empty(self, sizes: SizeList, like: Val | str) -> Val:
        """`like` is an element type, or a tensor whose element type and encoding to take."""
        sizes = Sizes(sizes)
        base = like.shaped if isinstance(like, Val) else shaped(f"tensor<{like}>")
        assert base
        dynamic = commas(self.index(size) for size in sizes if not size.is_static)
        return self.text(f"tensor.empty({dynamic}) {ATTRIBUTES} : {base.with_shape(sizes.shape)}", "empty")

    def fill(self, value: Val, dest: Val) -> Val:
        operands = _ins_outs([self.reachable(value)], [dest])
        return self.text(f"linalg.fill {ATTRIBUTES} {operands} -> {dest.type}", "filled")

    def copy(self, source: Val, dest: Val) -> Val:
        return self.text(f"linalg.copy {ATTRIBUTES} {_ins_outs([source], [dest])} -> {dest.type}", "copied")

    def transpose(self, source: Val, permutation: Sequence[int], dest: Val | None = None) -> Val:
        dest = dest or self.empty(source.sizes.pick(permutation), source)
        # The verifier wants the two shapes spelled alike.
        source = self.cast_to_shape(
            source, static_types.permuted(dest.shape, static_types.inverse_permutation(permutation))
        )
        head = f"linalg.transpose {_ins_outs([source], [dest])}"
        return self.text(f"{head} permutation = {list(permutation)} {ATTRIBUTES}", "transposed")

    def pad(
        self,
        source: Val,
        low: SizeList,
        high: SizeList,
        value: Val | Callable[[Builder, Sizes], Val],
        *,
        nofold: bool = False,
        type: object = None,
    ) -> Val:
        """`value` is the padding value, or a function that builds it from the indices."""
        low, high = Sizes(low), Sizes(high)
        type = type or source.shaped.with_shape(
            static_types.padded_shape(source.shape, low.shape, high.shape)
        )
        head = f"tensor.pad {source}{' nofold' * nofold} low{self.listed(low)} high{self.listed(high)}"
        indices = commas(f"{self._spare(f'i{dim}')}: index" for dim in range(source.rank))
        yielded = self.reachable(value) if isinstance(value, Val) else self._spare("hole")
        hole = "" if isinstance(value, Val) else f"  {yielded} = ub.poison : {source.element}\n"
        body = f"^bb0({indices}):\n{hole}  tensor.yield {yielded} : {source.element}\n"
        pad = self.emit(f"{head} {{\n{body}}} {ATTRIBUTES} : {source.type} to {type}", ["padded"])
        if not isinstance(value, Val):
            self._fill_body(pad, lambda inside: [value(inside, Sizes(pad.arguments))])
        return pad.result

    def pad_like(
        self,
        pad: Pad,
        source: Val,
        low: SizeList,
        high: SizeList,
        old_indices: Callable[[Sizes], SizeList] = unchanged,
        *,
        type: object = None,
    ) -> Val:
        """A pad with the value and nofold of another. `old_indices` turns its indices into the other's."""

        def computed(inside: Builder, indices: Sizes) -> Val:
            return inside.inline(pad, list(old_indices(indices)))[0]

        return self.pad(source, low, high, pad.uniform or computed, nofold=pad.nofold, type=type)

    def expand(self, source: Val, groups: Groups, sizes: SizeList, *, type: object = None) -> Val:
        sizes = Sizes(sizes)
        if type is None:
            sizes = fitted(sizes, groups, source.shape)
            # The verifier wants a dim to be dynamic exactly when its group is.
            source = self.cast_to_shape(source, static_types.collapsed_shape(sizes.shape, groups))
            type = static_types.expanded_type(source.shaped, groups, sizes.shape)
        head = (
            f"{source.shaped.kind}.expand_shape {source} {_grouped(groups)} output_shape {self.listed(sizes)}"
        )
        return self.text(f"{head} {ATTRIBUTES} : {source.type} into {type}", "expanded")

    def collapse(self, source: Val, groups: Groups, *, type: object = None) -> Val:
        type = type or static_types.collapsed_type(source.shaped, groups)
        head = f"{source.shaped.kind}.collapse_shape {source} {_grouped(groups)}"
        return self.text(f"{head} {ATTRIBUTES} : {source.type} into {type}", "collapsed")

    def drop_dims(self, source: Val, unit_dims: Sequence[int]) -> Val:
        """A collapse that removes these unit dims; the source itself if there are none."""
        return self.collapse(source, groups_dropping(source.rank, unit_dims)) if unit_dims else source

    def extract_slice(
        self,
        source: Val,
        offsets: SizeList,
        sizes: SizeList,
        strides: SizeList | None = None,
        *,
        dropped: Sequence[int] = (),
        type: object = None,
    ) -> Val:
        """`dropped` lists the unit dims that the result leaves out."""
        sizes = Sizes(sizes)
        type = type or source.shaped.with_shape(n for dim, n in enumerate(sizes.shape) if dim not in dropped)
        window = self._window(source, offsets, sizes, strides)
        return self.text(
            f"tensor.extract_slice {source}{window} {ATTRIBUTES} : {source.type} to {type}", "slice"
        )

    def insert_slice(
        self,
        source: Val,
        dest: Val,
        offsets: SizeList,
        sizes: SizeList | None = None,
        strides: SizeList | None = None,
    ) -> Val:
        """The sizes default to the source's."""
        sizes = source.sizes if sizes is None else Sizes(sizes)
        if len(sizes) == source.rank:
            sizes = Sizes(size if extent is None else extent for size, extent in zip(sizes, source.shape))
        kept = _kept_dims(sizes, source.shape)
        source = self.cast_to_shape(source, sizes.pick(kept).shape)
        tail = f"{source} into {dest}{self._window(dest, offsets, sizes, strides)} {ATTRIBUTES}"
        return self.text(f"tensor.insert_slice {tail} : {source.type} into {dest.type}", "inserted")

    def pack(
        self,
        source: Val,
        inner_dims_pos: Sequence[int],
        tiles: SizeList,
        outer_dims_perm: Sequence[int] = (),
        padding_value: Val | None = None,
        dest: Val | None = None,
    ) -> Val:
        """`dest` defaults to an empty tensor of the packed shape."""
        tiles = Sizes(tiles)
        if dest is None:
            outer = source.sizes
            for dim, tile in zip(inner_dims_pos, tiles):
                outer = outer.replaced(dim, outer[dim].ceildiv(tile))
            dest = self.empty([*static_types.permuted(outer, outer_dims_perm), *tiles], source)
        # With a dynamic tile and no padding value, MLIR's verifier divides by the number of tiles.
        divisors = (
            [] if padding_value else [dim for dim, tile in zip(inner_dims_pos, tiles) if not tile.is_static]
        )
        counts = (
            None if count == 0 and dim in divisors else count
            for dim, count in zip(outer_dims_perm or range(source.rank), dest.shape)
        )
        dest = self.cast_to_shape(dest, (*counts, *tiles.shape))
        padding = f" padding_value({_typed([self.reachable(padding_value)])})" if padding_value else ""
        layout = self._layout(inner_dims_pos, tiles, outer_dims_perm)
        tail = f"into {dest} {ATTRIBUTES} : {source.type} -> {dest.type}"
        return self.text(f"linalg.pack {source}{padding} {layout} {tail}", "packed")

    def unpack(
        self,
        source: Val,
        dest: Val,
        inner_dims_pos: Sequence[int],
        tiles: SizeList,
        outer_dims_perm: Sequence[int] = (),
    ) -> Val:
        tiles = Sizes(tiles)
        source = self.cast_to_shape(source, (*source.shape[: dest.rank], *tiles.shape))
        layout = self._layout(inner_dims_pos, tiles, outer_dims_perm)
        tail = f"into {dest} {ATTRIBUTES} : {source.type} -> {dest.type}"
        return self.text(f"linalg.unpack {source} {layout} {tail}", "unpacked")

    def generic(
        self,
        inputs: Sequence[Val],
        inits: Sequence[Val],
        maps: Sequence[AffineMap],
        iterators: Sequence[str],
        body: Callable[[Builder, list[Val]], Val | Sequence[Val]],
        name: str = "computed",
    ) -> list[Val]:
        """`body` gets a builder in the region and an element of each operand, and gives what to yield."""
        elements = [element_type(value.type) for value in (*inputs, *inits)]
        names = [
            self._spare(f"{stem}_{at}" if at else stem)
            for stem, group in (("in", inputs), ("out", inits))
            for at in range(len(group))
        ]
        kinds = commas(f'"{kind}"' for kind in iterators)
        types = commas(init.type for init in inits)
        generic = self.emit(
            f"linalg.generic {{indexing_maps = [{commas(maps)}], iterator_types = [{kinds}]}} "
            f"{_ins_outs(inputs, inits)} attrs = {ATTRIBUTES} {{\n"
            f"^bb0({commas(f'{name}: {element}' for name, element in zip(names, elements))}):\n"
            f"  linalg.yield {commas(names[len(inputs) :])} : {commas(elements[len(inputs) :])}\n"
            f"}} -> {types if len(inits) == 1 else f'({types})'}",
            [name],
        )
        self._fill_body(generic, lambda inside: body(inside, generic.arguments))
        return generic.results

    def tabulate(self, dest: Val, element: Callable[[Builder, Sizes], Val]) -> Val:
        """A generic that computes each element of `dest` from its indices."""
        loops = range(dest.rank)

        def body(inside: Builder, _: list[Val]) -> list[Val]:
            return [element(inside, Sizes([inside.loop_index(dim) for dim in loops]))]

        identity = AffineMap.selecting(dest.rank, loops)
        return self.generic([], [dest], [identity], ["parallel"] * dest.rank, body, "filled")[0]

    def only_if(self, condition: Val, then: Callable[[Builder], Val], otherwise: Val) -> Val:
        """An scf.if, for ops that must not run unless the condition holds."""
        region = f"{{\n  scf.yield {otherwise} : {otherwise.type}\n}}"
        branch = self.emit(f"scf.if {condition} -> ({otherwise.type}) {region} else {region}", ["chosen"])
        self._fill_body(branch, then)
        return branch.result

    def all_within(self, ranges: Iterable[tuple[SizeLike, SizeLike]]) -> Val:
        """Whether 0 <= index < size, for each of one or more pairs."""
        tests = (
            self.text(f"arith.cmpi ult, {self.index(at)}, {self.index(size)} : index", "within")
            for at, size in ranges
        )
        return reduce(lambda first, second: self.text(f"arith.andi {first}, {second} : i1", "within"), tests)

    def _fill_body(self, op: AnyOp, build: Callable[[Builder], Val | Sequence[Val]]) -> None:
        terminator = op.body[-1]
        yielded = build(self.before(terminator))
        for index, value in enumerate([yielded] if isinstance(yielded, Val) else yielded):
            self.set_operand(terminator, index, value)

    def _window(self, whole: Val, offsets: SizeList, sizes: Sizes, strides: SizeList | None) -> str:
        # An empty slice may start at the end of a dim, but the verifier refuses that offset as a literal.
        starts = commas(
            self.index(at) if at.number in (None, extent) else at.number
            for at, extent in zip(Sizes(offsets), chain(whole.shape, repeat(None)))
        )
        return (
            f"[{starts}] {self.listed(sizes)} {self.listed([1] * len(sizes) if strides is None else strides)}"
        )

    def _layout(self, inner_dims_pos: Sequence[int], tiles: Sizes, outer_dims_perm: Sequence[int]) -> str:
        order = list(outer_dims_perm)
        permutation = "" if order == sorted(order) else f"outer_dims_perm = {order} "
        return f"{permutation}inner_dims_pos = {list(inner_dims_pos)} inner_tiles = {self.listed(tiles)}"


def _typed(values: Sequence[Val]) -> str:
    return f"{commas(values)} : {commas(value.type for value in values)}"


def _ins_outs(inputs: Sequence[Val], inits: Sequence[Val]) -> str:
    return (f"ins({_typed(inputs)}) " if inputs else "") + f"outs({_typed(inits)})"


def _grouped(groups: Groups) -> str:
    return str([list(group) for group in groups])


def _kept_dims(sizes: Sizes, shape: Sequence[Extent]) -> Sequence[int]:
    """The dims of a slice that remain in a piece of this shape, once some unit dims are dropped."""
    choices = combinations(range(len(sizes)), len(shape))
    # An exact fit comes first: a `?` is compatible with a unit dim that it does not stand for.
    for kept in sorted(choices, key=lambda kept: sizes.pick(kept).shape != tuple(shape)):
        only_units_go = all(size == 1 for dim, size in enumerate(sizes) if dim not in kept)
        if only_units_go and static_types.compatible(sizes.pick(kept).shape, shape):
            return kept
    raise ValueError(f"a slice of sizes {sizes} cannot hold the shape {shape}")
