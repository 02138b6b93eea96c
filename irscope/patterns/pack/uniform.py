"""A tensor whose elements are all alike needs no laying out."""

from irscope.patterns.api import Constant, Empty, Fill, Pack, Rewrite, Unpack, pattern, producer, require
from irscope.patterns.pack.layout import partial_dims, require_padding_value, require_whole_tiles
from irscope.rewrite.dense_elements import dense_body
from irscope.rewrite.values import with_its_number


@pattern("fold-pack-of-fill", upstream="FoldFillWithPack")
def fold_pack_of_fill(pack: Pack) -> Rewrite:
    """pack(fill(v)) -> fill(v), when any padding is v too."""
    fill = producer(pack.source, Fill)
    require_padding_value(pack, fill.value)
    return lambda b: b.fill(fill.value, pack.dest)


@pattern("fold-unpack-of-fill")
def fold_unpack_of_fill(unpack: Unpack) -> Rewrite:
    """unpack(fill(v)) -> fill(v)."""
    fill = producer(unpack.source, Fill)
    return lambda b: b.fill(fill.value, unpack.dest)


@pattern("fold-pack-of-constant", upstream="PackOp::fold")
def fold_pack_of_constant(pack: Pack) -> Rewrite:
    """pack(splat constant) -> that constant in the packed shape, when any padding equals it."""
    element = _splat_element(pack)
    if pack.padding_value and partial_dims(pack):
        require(
            pack.padding_value.literal == element,
            f"{pack} pads with {with_its_number(pack.padding_value)}, not with the constant {element}",
        )
    return lambda b: b.constant(f"dense<{element}>", pack.result.type)


@pattern("fold-unpack-of-constant", upstream="UnPackOp::fold")
def fold_unpack_of_constant(unpack: Unpack) -> Rewrite:
    """unpack(splat constant) -> that constant in the plain shape."""
    element = _splat_element(unpack)
    return lambda b: b.constant(f"dense<{element}>", unpack.result.type)


@pattern("fold-pack-of-empty", upstream="FoldEmptyTensorWithPackOp")
def fold_pack_of_empty(pack: Pack) -> Rewrite:
    """pack(empty) -> its dest, when it writes no padding."""
    producer(pack.source, Empty)
    require_whole_tiles(pack)
    return lambda b: pack.dest


@pattern("fold-unpack-of-empty", upstream="FoldEmptyTensorWithUnPackOp")
def fold_unpack_of_empty(unpack: Unpack) -> Rewrite:
    """unpack(empty) -> its dest."""
    producer(unpack.source, Empty)
    return lambda b: unpack.dest


def _splat_element(op: Pack | Unpack) -> str:
    constant = producer(op.source, Constant)
    element = dense_body(op.source)
    require(not element.startswith(("[", '"')), f"{constant} is not a splat")
    require(op.result.shaped.is_static, f"a constant cannot have the dynamic type {op.result.type}")
    return element
