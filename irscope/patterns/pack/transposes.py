"""Folds a transpose into the layout of a pack or an unpack."""

from irscope.patterns.api import Builder, Pack, Rewrite, Structured, Unpack, Val, pattern, producer, require
from irscope.patterns.pack.layout import Layout
from irscope.patterns.structured.nest import Nest
from irscope.rewrite.pattern import fed_by
from irscope.rewrite.refusal import Unrelated
from irscope.shapes.static_types import inverse_permutation, is_permutation


@pattern(
    "fold-transpose-of-pack", upstream="FoldProducerPackWithConsumerLinalgTransposeOp", only_if=fed_by(Pack)
)
def fold_transpose_of_pack(transpose: Structured) -> Rewrite:
    """transpose(pack(x)) -> pack(x) with its outer dims and its tiles in the new order."""
    source, permutation, init = as_transpose(transpose)
    pack = producer(source, Pack)
    layout = Layout.of(pack).transposed(permutation)
    return lambda b: layout.pack(b, pack.source, pack.padding_value, init)


@pattern("fold-pack-of-transpose", upstream="FoldConsumerPackWithProducerLinalgTransposeOp")
def fold_pack_of_transpose(pack: Pack) -> Rewrite:
    """pack(transpose(x)) -> pack(x) with its dims renumbered."""
    source, permutation, _ = as_transpose(producer(pack.source, Structured))
    layout = Layout.of(pack).renamed(permutation)
    return lambda b: layout.pack(b, source, pack.padding_value, pack.dest)


@pattern(
    "fold-transpose-of-unpack",
    upstream="FoldProducerUnPackWithConsumerLinalgTransposeOp",
    only_if=fed_by(Unpack),
)
def fold_transpose_of_unpack(transpose: Structured) -> Rewrite:
    """transpose(unpack(x)) -> unpack(x) with its dims renumbered."""
    source, permutation, init = as_transpose(transpose)
    unpack = producer(source, Unpack)
    layout = Layout.of(unpack).renamed(inverse_permutation(permutation))
    return lambda b: layout.unpack(b, unpack.source, init)


@pattern("fold-unpack-of-transpose", upstream="FoldConsumerUnPackWithProducerLinalgTransposeOp")
def fold_unpack_of_transpose(unpack: Unpack) -> Rewrite:
    """unpack(transpose(x)) -> unpack(x) with its outer dims and its tiles in the old order."""
    source, permutation, _ = as_transpose(producer(unpack.source, Structured))
    layout = Layout.of(unpack).transposed(inverse_permutation(permutation))
    return lambda b: layout.unpack(b, source, unpack.dest)


def _packed_dims(pack: Pack) -> str:
    dims = (f"{dim}={'?' if size is None else size}" for dim, size in enumerate(pack.result.shape))
    return f"dims: {', '.join(dims)}; tiles from {pack.source.rank} on"


@pattern("transpose-pack", upstream="transform.structured.pack_transpose", hint=_packed_dims)
def transpose_pack(pack: Pack, order: tuple[int, ...]) -> Rewrite:
    """pack(x) -> transpose(pack(x)), where the new pack has the packed dims in the given order."""
    rank = pack.result.rank
    require(len(order) == rank and is_permutation(order), f"{list(order)} is no order of {rank} dims")
    layout = Layout.of(pack).transposed(order)

    def rewrite(b: Builder) -> Val:
        packed = layout.pack(b, pack.source, pack.padding_value)
        return b.transpose(packed, inverse_permutation(order), pack.dest)

    return rewrite


def as_transpose(op: Structured) -> tuple[Val, list[int], Val]:
    """The source, permutation and init of a linalg op that only moves its input's elements."""
    body = op.body
    if not (len(body) == len(op.inits) == len(op.inputs) == 1 and body[0].operands == op.arguments[:1]):
        raise Unrelated(f"{op} is no transpose: its body does not just yield its one input")
    nest = Nest(op)
    read, written = (indexing.projection() or () for indexing in nest.maps)
    require(
        len(read) == len(written) == len(nest.iterators) > 0,
        f"{op} is no transpose: its indexing maps are not both permutations",
    )
    return op.inputs[0], [read.index(loop) for loop in written], op.inits[0]
