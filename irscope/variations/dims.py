"""Adds dims to values, or takes them away, and brings the ops' lists and maps into line."""

from collections.abc import Sequence
from typing import TypeVar

from irscope.dialects import linalg, memref, tensor
from irscope.ir import affine
from irscope.ir.attributes import elements, integer_groups
from irscope.ir.types import shaped
from irscope.shapes.expr import fold
from irscope.variations.sizes import indexing_maps
from irscope.variations.sketch import ALLOCATIONS, SIZES, SLICES, CannotVary, Dim, Node, Site, Sketch, array

Order = list[int | None]
"""For each dim that a value is to have, the dim that it was, or None for a new one."""
T = TypeVar("T")


def rearrange(sketch: Sketch, orders: dict[str, Order], size: int) -> None:
    """A new dim has that size. An op that cannot follow is left for the verifier to refuse."""
    every: dict[str, Order] = {
        name: orders.get(name, [*range(found.rank)])
        for name, text in sketch.types.items()
        if (found := shaped(text))
    }
    try:
        for node in list(sketch.walk()):
            if any(name in orders for name in (*node.uses, *node.results)):
                _follow(sketch, node, every, size)
    except (ValueError, LookupError):
        raise CannotVary from None
    for name, order in orders.items():
        old = sketch.shaped(name)
        new = old.with_shape(_picked(old.shape, order, size))
        if old.layout and (layout := old.strides_and_offset()):
            new = new.with_strides(_picked(layout[0], order, None), layout[1])
        sketch.types[name] = str(new)
    kept = [own for own in sketch.own if own.dim in every[own.value]]
    sketch.own = {Dim(name, every[name].index(dim)) for name, dim in kept}
    sketch.witness = {
        slot: n for slot, n in sketch.witness.items() if isinstance(slot, Site) or slot.dim is None
    }
    sketch.pinned.clear()


def piece_and_whole(node: Node) -> tuple[str, str]:
    """Of a slice."""
    source = node.operand("source")
    return (source, node.operand("dest")) if node.is_a(tensor.InsertSlice) else (node.label, source)


def plain_and_packed(node: Node) -> tuple[str, str]:
    source, dest = node.operand("source"), node.operand("dest")
    return (source, dest) if node.name == "linalg.pack" else (dest, source)


def _picked(items: Sequence[T], order: Order, new: T) -> list[T]:
    return [new if old is None else items[old] for old in order]


def _follow(sketch: Sketch, node: Node, orders: dict[str, Order], size: int) -> None:
    lists = node.operands
    if node.is_a(tensor.Pad, *ALLOCATIONS):
        order = orders[node.label]
        for group in node.lists():
            lists[group] = _picked(lists[group], order, size if group == SIZES else 0)
        for body in node.regions:
            body.arguments = _picked(body.arguments, order, sketch.define("%i", "index"))
    elif node.is_a(*SLICES):
        piece, whole = piece_and_whole(node)
        _slice(node, orders[piece], orders[whole], size)
    elif node.is_a(tensor.CollapseShape, tensor.ExpandShape):
        narrow, wide = orders[node.label], orders[node.operand("source")]
        if node.is_a(tensor.ExpandShape):
            narrow, wide = wide, narrow
            lists["output_shape"] = _picked(lists["output_shape"], wide, size)
        old: list[Sequence[int | None]] = [*integer_groups(node.properties["reassociation"])]
        groups = [[wide.index(dim) for dim in group if dim in wide] for group in _picked(old, narrow, [None])]
        node.properties["reassociation"] = str(groups)
    elif node.is_a(linalg.Pack):
        plain, packed = plain_and_packed(node)
        _pack(node, sketch.shaped(plain).rank, orders[plain], orders[packed])
    elif node.name == "linalg.transpose":
        source, result = (orders[name] for name in node.uses)
        was: Order = [*node.integers("permutation")]
        node.properties["permutation"] = array([source.index(dim) for dim in _picked(was, result, None)])
    elif node.name == "linalg.generic":
        _generic(sketch, node, [orders.get(name) for name in node.uses])
    elif node.is_a(tensor.Dim) and (index := sketch.producer(node.operand("index"))):
        lists["index"] = [sketch.constant(orders[node.operand("source")].index(index.integers("value")[0]))]
    elif node.is_a(tensor.Concat):
        node.properties["dim"] = f"{orders[node.label].index(node.integers('dim')[0])} : i64"
    elif node.is_a(tensor.Extract, tensor.Insert, memref.Load, memref.Store):
        order = next(orders[name] for name in node.uses if name in orders)
        lists["indices"] = _picked(lists["indices"], order, sketch.constant(0))


def _slice(node: Node, piece: Order, whole: Order, size: int) -> None:
    """A dim that the whole has and the piece lacks makes it rank-reducing."""
    kept: Order = [dim for dim in range(len(node.operands["sizes"])) if dim not in node.dropped]
    shown = _picked(kept, piece, None)
    for group, new in (("offsets", 0), ("sizes", size), ("strides", 1)):
        node.operands[group] = _picked(node.operands[group], whole, new)
    node.dropped = frozenset(dim for dim, old in enumerate(whole) if old not in shown)
    for dim in node.dropped:
        node.operands["sizes"][dim] = 1


def _pack(node: Node, rank: int, plain: Order, packed: Order) -> None:
    tiles = [old - rank for old in packed[len(plain) :] if old is not None]
    positions = node.integers("inner_dims_pos")
    node.operands["inner_tiles"] = [node.operands["inner_tiles"][tile] for tile in tiles]
    node.properties["inner_dims_pos"] = array([plain.index(positions[tile]) for tile in tiles])
    if was := node.integers("outer_dims_perm"):
        outer = _picked(list[int | None](was), packed[: len(plain)], None)
        node.properties["outer_dims_perm"] = array([plain.index(dim) for dim in outer])


def _generic(sketch: Sketch, node: Node, orders: list[Order | None]) -> None:
    """A new dim is a new parallel loop, and a loop that indexes nothing any more goes."""
    maps, new = indexing_maps(sketch, node) or (), affine.Dim(-1)
    results = [
        m.results if order is None else _picked(m.results, order, new) for m, order in zip(maps, orders)
    ]
    loops = sorted({loop for listed in results for result in listed for loop in affine.dims_in(result)})
    if results[-1][-1:] == [new]:
        loops.append(loops.pop(0))

    def renumbered(leaf: affine.Expr) -> affine.Expr:
        return affine.Dim(loops.index(leaf.position)) if isinstance(leaf, affine.Dim) else leaf

    moved = (tuple(fold(result, renumbered, affine.Binary) for result in listed) for listed in results)
    node.properties["indexing_maps"] = (
        f"[{', '.join(str(affine.AffineMap(len(loops), 0, m)) for m in moved)}]"
    )
    kinds = [*elements(node.properties["iterator_types"]), "#linalg.iterator_type<parallel>"]
    node.properties["iterator_types"] = f"[{', '.join(kinds[loop] for loop in loops)}]"
    for inner in sketch.walk(node):
        if inner.name == "linalg.index":
            inner.properties["dim"] = f"{loops.index(inner.integers('dim')[0])} : i64"
