"""Makes the types and operands of a pack or an unpack say all that is known."""

from dataclasses import replace

from irscope.ir.types import shaped
from irscope.patterns.api import (
    Cast,
    InsertSlice,
    Pack,
    Rewrite,
    Structured,
    Unpack,
    Val,
    maybe_producer,
    pattern,
    producer,
    require,
)
from irscope.patterns.pack.layout import Layout, known_tiles, require_whole_tiles
from irscope.rewrite.refusal import WrongProducer
from irscope.shapes import static_types
from irscope.shapes.static_types import Shape


@pattern("infer-pack-shape", upstream="PackOp::canonicalize (inferStaticShape)")
def infer_pack_shape(pack: Pack) -> Rewrite:
    """pack(x) -> cast(pack(cast(x))), with each size that one side fixes made static on the other."""
    source, dest = _inferred_shapes(pack)
    layout = Layout.of(pack)
    return lambda b: layout.pack(
        b, b.cast_to_shape(pack.source, source), pack.padding_value, b.cast_to_shape(pack.dest, dest)
    )


@pattern("infer-unpack-shape", upstream="UnPackOp::canonicalize (inferStaticShape)")
def infer_unpack_shape(unpack: Unpack) -> Rewrite:
    """unpack(x) -> cast(unpack(cast(x))), with each size that one side fixes made static on the other."""
    dest, source = _inferred_shapes(unpack)
    layout = Layout.of(unpack)
    return lambda b: layout.unpack(
        b, b.cast_to_shape(unpack.source, source), b.cast_to_shape(unpack.dest, dest)
    )


@pattern("fold-cast-into-pack", upstream="FoldTensorCastPackOp")
def fold_cast_into_pack(pack: Pack) -> Rewrite:
    """pack(cast(x)) -> cast(pack(x)), for a cast of the source or the dest that only hides sizes."""
    layout, source, dest = _without_casts(pack)
    return lambda b: layout.pack(b, source, pack.padding_value, dest)


@pattern("fold-cast-into-unpack", upstream="FoldTensorCastUnPackOp")
def fold_cast_into_unpack(unpack: Unpack) -> Rewrite:
    """unpack(cast(x)) -> cast(unpack(x)), for a cast of the source or the dest that only hides sizes."""
    layout, dest, source = _without_casts(unpack)
    return lambda b: layout.unpack(b, source, dest)


@pattern("drop-padding-value", upstream="PackOp::canonicalize")
def drop_padding_value(pack: Pack) -> Rewrite:
    """pack(x, padding) -> pack(x), when every tile is whole."""
    require(pack.padding_value, f"{pack} has no padding value")
    require_whole_tiles(pack)
    layout = Layout.of(pack)
    return lambda b: layout.pack(b, pack.source, None, pack.dest)


@pattern("bypass-unpack-dest", upstream="UnPackOp::canonicalize")
def bypass_unpack_dest(unpack: Unpack) -> Rewrite:
    """unpack(x, into op(init)) -> unpack(x, into init), since an unpack overwrites all of its dest."""
    writer = producer(unpack.dest, Structured, Pack, Unpack, InsertSlice)
    init = writer.inits[unpack.dest.record.index] if isinstance(writer, Structured) else writer.operands[1]
    layout = Layout.of(unpack)
    return lambda b: layout.unpack(b, unpack.source, init)


def _inferred_shapes(op: Pack | Unpack) -> tuple[Shape, Shape]:
    """Of the plain side, then of the packed side."""
    layout, plain, packed = Layout.of(op), op.plain, op.packed
    across = (
        None if dim in layout.tiled else packed.shape[layout.outer.index(dim)] for dim in range(plain.rank)
    )
    plain_shape = _sharpened(plain.shape, tuple(across))
    derived = static_types.packed_shape(plain_shape, layout.tiled, layout.tiles.shape, layout.outer)
    packed_shape = _sharpened(packed.shape, derived)
    require(
        (plain_shape, packed_shape) != (plain.shape, packed.shape),
        f"neither {op.source.type} nor {op.dest.type} fixes a size that the other leaves dynamic",
    )
    return plain_shape, packed_shape


def _without_casts(op: Pack | Unpack) -> tuple[Layout, Val, Val]:
    """The layout, the plain side and the packed side."""
    plain, packed = _uncast(op.plain), _uncast(op.packed)
    if (plain, packed) == (op.plain, op.packed):
        reason = f"neither {op.source} nor {op.dest} comes from a cast that only hides sizes"
        raise WrongProducer(reason, [op.source.id])
    return replace(Layout.of(op), tiles=known_tiles(op)), plain, packed


def _uncast(value: Val) -> Val:
    cast = maybe_producer(value, Cast)
    sharp = cast and shaped(cast.source.type)
    if cast and sharp and sharp.shape != value.shape and _sharpened(sharp.shape, value.shape) == sharp.shape:
        return cast.source
    return value


def _sharpened(shape: Shape, other: Shape) -> Shape:
    return tuple(known if size is None else size for size, known in zip(shape, other))
