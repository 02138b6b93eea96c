"""Which kinds of variation a function shows already."""

from collections.abc import Iterator

from irscope.diagnostics.lost_attributes import BOOKKEEPING
from irscope.dialects import linalg, tensor
from irscope.ir.types import Shaped, shaped
from irscope.variations.dims import piece_and_whole, plain_and_packed
from irscope.variations.edits.edit import Kind
from irscope.variations.edits.values import holder
from irscope.variations.sketch import ALLOCATIONS, SLICES, Entry, Node, Sketch


def features(sketch: Sketch) -> frozenset[tuple[str, str]]:
    """Every case has a rank and an element type, so those two come with their values."""
    names = [name for node in sketch.body.nodes for name in (*node.uses, *node.results)]
    types = [found for name in names if (found := shaped(sketch.types[name]))]
    tests = [*_of_types(types), *(test for node in sketch.walk() for test in _of_op(sketch, node))]
    shown = {(kind.value, "") for kind, holds in tests if holds}
    if types:
        shown |= {(Kind.RANK.value, str(types[0].rank)), (Kind.ELEMENT.value, types[0].element)}
    return frozenset(shown)


def _of_types(types: list[Shaped]) -> Iterator[tuple[Kind, object]]:
    for found in types:
        yield Kind.DYNAMIC, not found.is_static
        yield Kind.UNIT, 1 in found.shape
        yield Kind.LAYOUT, found.layout
        yield Kind.ENCODING, found.kind == "tensor" and found.annotation


def _of_op(sketch: Sketch, node: Node) -> Iterator[tuple[Kind, object]]:
    lists = node.operands
    yield Kind.ATTRIBUTE, node.attributes.keys() - BOOKKEEPING
    yield Kind.NOFOLD, "nofold" in node.properties
    yield Kind.SCALABLE, node.name == "vector.vscale"
    yield Kind.RANK_REDUCING, node.dropped
    for kind, group, neutral in (
        (Kind.LOW, "low", 0),
        (Kind.OFFSET, "offsets", 0),
        (Kind.STRIDE, "strides", 1),
    ):
        yield kind, set(lists.get(group, ())) - {neutral}
    yield Kind.DYNAMIC_TILE, any(isinstance(tile, str) for tile in lists.get("inner_tiles", ()))
    for name in ("outer_dims_perm", "inner_dims_pos", "permutation"):
        yield Kind.PERMUTATION, node.integers(name) != sorted(node.integers(name))
    if node.results and shaped(sketch.types[node.label]) and not node.is_a(*ALLOCATIONS):
        yield Kind.SECOND_USE, node.uses and len(sketch.users(node.label)) > 1
        yield Kind.LATE, _is_late(sketch, node)
    if node.is_a(tensor.Pad, linalg.Pack, linalg.Fill) and (value := holder(node)):
        maker, inner = sketch.producer(value[0]), list(sketch.walk(node))
        is_constant = maker and maker.name == "arith.constant"
        yield Kind.INDEXED_VALUE, maker in inner and not is_constant
        yield Kind.RUN_TIME_VALUE, maker not in inner and not is_constant
    if node.name == "linalg.generic" and holder(node):
        yield Kind.BODY, holder(node)[0] in sketch.body.arguments
    if node.is_a(linalg.Pack):
        yield from _of_pack(sketch, node)


def _is_late(sketch: Sketch, node: Node) -> bool:
    nodes = list(sketch.walk())

    def places(values: list[Entry]) -> list[int]:
        return [nodes.index(op) for op in map(sketch.producer, values) if op and op.name != "arith.constant"]

    sizes = places([entry for group in node.lists() for entry in node.operands[group]])
    return max(sizes, default=-1) > min(places(node.operands.get("source", [])), default=len(nodes))


def _of_pack(sketch: Sketch, pack: Node) -> Iterator[tuple[Kind, object]]:
    plain, tiled = plain_and_packed(pack)[0], pack.integers("inner_dims_pos")
    shape = sketch.shaped(plain).shape
    for dim, tile in zip(tiled, pack.operands["inner_tiles"]):
        yield Kind.PARTIAL_TILE, isinstance(tile, int) and tile and (shape[dim] or 0) % tile
    for node in sketch.nodes(tensor.Pad, *SLICES):
        ends = (node.label, node.operand("source")) if node.is_a(tensor.Pad) else piece_and_whole(node)
        sizes = list(zip(*(sketch.shaped(name).shape for name in ends)))
        yield Kind.UNTILED, any(old != new and dim not in tiled for dim, (old, new) in enumerate(sizes))
