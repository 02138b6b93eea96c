"""Another rank, other tiled dims, and permutations."""

from collections.abc import Callable, Iterator
from functools import partial

from irscope.dialects import linalg, tensor
from irscope.ir.types import shaped
from irscope.variations.dims import Order, piece_and_whole, plain_and_packed, rearrange
from irscope.variations.edits.edit import Edit, Kind
from irscope.variations.edits.numbers import choose
from irscope.variations.sizes import Model, indexing_maps
from irscope.variations.sketch import SLICES, Node, Site, Sketch, array

_NEW_SIZE = 3


def edits(model: Model) -> Iterator[Edit]:
    sketch = model.sketch
    values = [name for name, text in sketch.types.items() if (t := shaped(text)) and t.kind != "vector"]
    packs = sketch.nodes(linalg.Pack)
    for is_last, size in ((True, 1), (False, _NEW_SIZE), (False, 1), (True, _NEW_SIZE)) if values else ():
        words = f"there is a new {'last' if is_last else 'first'} dim of size {size}"
        yield Edit(Kind.RANK, words, partial(_add_dim, values, is_last, size))
    if values:
        yield Edit(Kind.RANK, "the first dim is gone", partial(_drop_dim, values))
    for node in sketch.nodes(tensor.Pad, tensor.ExtractSlice) if packs else ():
        words = (
            f"{node.label} {'pads' if node.is_a(tensor.Pad) else 'cuts'} a new first dim, which is untiled"
        )
        yield Edit(Kind.UNTILED, words, partial(_untiled, values, node.key))
    for node in sketch.nodes(*SLICES):
        piece, whole = piece_and_whole(node)
        if piece not in (around := _connected(sketch, whole, lambda other: other is node)):  # noqa: B023
            words = f"{node.label} is rank-reducing, as {whole} has a new first dim"
            yield Edit(Kind.RANK_REDUCING, words, partial(_add_dim, around, False, _NEW_SIZE))
    for node in packs:
        yield from _layouts(sketch, [node], node.label)
    if len(packs) > 1 and len({len(node.operands["inner_tiles"]) for node in packs}) == 1:
        yield from _layouts(sketch, packs, " and ".join(node.label for node in packs))
    for node in sketch.nodes(linalg.Structured):
        if node.name == "linalg.transpose" and len(order := node.integers("permutation")) > 1:
            for other in ([*order[1:], order[0]], [order[1], order[0], *order[2:]]):
                words = f"the permutation of {node.label} is {other}"
                yield Edit(Kind.PERMUTATION, words, partial(_set, [node.key], "permutation", other))
        if node.name == "linalg.generic" and len((indexing_maps(sketch, node) or ())[0].results) > 1:
            words = f"{node.label} reads {node.uses[0]} with its dims rotated"
            yield Edit(Kind.PERMUTATION, words, partial(_rotate_map, node.key))


def _layouts(sketch: Sketch, packs: list[Node], label: str) -> Iterator[Edit]:
    first, keys = packs[0], [node.key for node in packs]
    dims, tiled = (
        list(range(sketch.shaped(plain_and_packed(first)[0]).rank)),
        first.integers("inner_dims_pos"),
    )
    outer = first.integers("outer_dims_perm")
    for kind, name, order in (
        (Kind.PERMUTATION, "outer_dims_perm", [*dims[1:], *dims[:1]]),
        (Kind.PERMUTATION, "inner_dims_pos", [*tiled[1:], *tiled[:1]]),
        (Kind.PERMUTATION, "outer_dims_perm", dims[::-1]),
        (Kind.PERMUTATION, "inner_dims_pos", [(dim + 1) % len(dims) for dim in tiled]),
        (Kind.PERMUTATION, "outer_dims_perm", outer or dims),
        (Kind.SIMPLER, "inner_dims_pos", sorted(tiled)),
    ):
        if order != first.integers(name):
            yield Edit(kind, f"{name} of {label} is {order}", partial(_set, keys, name, order))
    if outer:
        yield Edit(
            Kind.SIMPLER, f"outer_dims_perm of {label} is absent", partial(_set, keys, "outer_dims_perm", [])
        )
    for place, dim in enumerate(tiled) if len(tiled) > 1 else ():
        yield Edit(Kind.UNTILED, f"dim {dim} is untiled in {label}", partial(_untile, keys, place))


def _connected(sketch: Sketch, start: str, stops: Callable[[Node], bool]) -> list[str]:
    """The shaped values that ops join to one. An op that `stops` joins only its dest to its result."""
    joins = []
    for node in sketch.walk():
        joined = [*node.results, *node.uses]
        if stops(node) or node is sketch.body.nodes[-1]:
            joined = [*node.results, *map(str, node.operands.get("dest", ()))]
        joins.append({name for name in joined if shaped(sketch.types[name])})
    found = {start}
    while more := {name for join in joins if join & found for name in join - found}:
        found |= more
    return sorted(found)


def _packed_values(sketch: Sketch, node: Node) -> list[str]:
    return _connected(sketch, plain_and_packed(node)[1], lambda other: other.is_a(linalg.Pack))


def _add_dim(values: list[str], is_last: bool, size: int, sketch: Sketch) -> None:
    """The last dim of a packed value comes before its tiles."""
    tiles = {
        v: len(n.operands["inner_tiles"])
        for n in sketch.nodes(linalg.Pack)
        for v in _packed_values(sketch, n)
    }
    orders = {}
    for name in values:
        order: Order = [*range(sketch.shaped(name).rank)]
        order.insert(max(len(order) - tiles.get(name, 0), 0) if is_last else 0, None)
        orders[name] = order
    rearrange(sketch, orders, size)


def _drop_dim(values: list[str], sketch: Sketch) -> None:
    rearrange(sketch, {name: [*range(1, sketch.shaped(name).rank)] for name in values}, 1)


def _untiled(values: list[str], key: int, sketch: Sketch) -> None:
    _add_dim(values, False, _NEW_SIZE, sketch)
    is_pad = sketch.node(key).is_a(tensor.Pad)
    choose({Site(key, "high", 0): 1} if is_pad else {Site(key, "sizes", 0): _NEW_SIZE - 1}, sketch)


def _untile(keys: list[int], place: int, sketch: Sketch) -> None:
    orders: dict[str, Order] = {}
    for node in map(sketch.node, keys):
        for name in _packed_values(sketch, node):
            rank = sketch.shaped(name).rank
            orders[name] = [
                dim for dim in range(rank) if dim != rank - len(node.operands["inner_tiles"]) + place
            ]
    rearrange(sketch, orders, 1)


def _set(keys: list[int], name: str, order: list[int], sketch: Sketch) -> None:
    for node in map(sketch.node, keys):
        node.properties[name] = array(order)
        if not order:
            del node.properties[name]


def _rotate_map(key: int, sketch: Sketch) -> None:
    node = sketch.node(key)
    first, *others = indexing_maps(sketch, node) or ()
    rotated = type(first)(first.dims, first.symbols, (*first.results[1:], first.results[0]))
    node.properties["indexing_maps"] = f"[{', '.join(map(str, (rotated, *others)))}]"
