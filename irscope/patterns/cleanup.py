"""Removes the casts, dims and idle ops that other steps leave behind."""

from irscope.dialects.effects import is_pure
from irscope.ir.ops import FRAGMENT, ROOT, Op
from irscope.ir.program import Program
from irscope.ir.types import shaped
from irscope.patterns.api import (
    AnyOp,
    Cast,
    Dim,
    Empty,
    ExtractSlice,
    InsertSlice,
    Rewrite,
    Size,
    Transpose,
    pattern,
    present,
    producer,
    require,
)
from irscope.rewrite.casts import require_castable, require_no_less_static


@pattern("drop-identity-cast", upstream="foldCastInterfaceOp")
def drop_identity_cast(cast: Cast) -> Rewrite:
    """cast(x) -> x, when the type stays the same."""
    require(cast.source.type == cast.result.type, f"{cast} turns {cast.source.type} into {cast.result.type}")
    return lambda b: cast.source


@pattern("merge-casts", upstream="ChainedTensorCast")
def merge_casts(outer: Cast) -> Rewrite:
    """cast(cast(x)) -> cast(x), or x."""
    source = producer(outer.source, Cast).source
    if (first := shaped(source.type)) and (last := shaped(outer.result.type)):
        require_castable(first, last)
    return lambda b: b.cast(source, outer.result.type)


@pattern("fold-cast-of-empty", upstream="FoldEmptyTensorWithCastOp")
def fold_cast_of_empty(cast: Cast) -> Rewrite:
    """cast(empty) -> empty of the cast's type, when that is more static."""
    require_no_less_static(cast.result, producer(cast.source, Empty).result)
    sizes = cast.result.sizes
    require(
        sizes.shape == cast.result.shape, f"the sizes are {sizes}, so a cast to {cast.result.type} would stay"
    )
    return lambda b: b.empty(sizes, cast.result)


@pattern("fold-dim", upstream="DimOp::fold, DimOfReifyRankedShapedTypeOpInterface")
def fold_dim(dim: Dim) -> Rewrite:
    """dim(op(x)) -> a constant, or arithmetic on the sizes that the op was given."""
    source, index = dim.source, Size.of(dim.operands[1])
    position = present(index.number, f"the index {index} is not a constant")
    require(0 <= position < source.rank, f"{source} has rank {source.rank}, so it has no dim {position}")
    size = source.sizes[position]
    require(
        not any(atom.leaf and atom.leaf.value.id == source.id for atoms, _ in size.terms for atom in atoms),
        f"nothing that made {source} tells its size in dim {position}",
    )
    return lambda b: b.index(size)


@pattern("drop-whole-slice", upstream="ExtractSliceOp::fold, InsertSliceOp::fold")
def drop_whole_slice(window: ExtractSlice | InsertSlice) -> Rewrite:
    """extract_slice(x) or insert_slice(x, y) -> x, when the slice is the whole tensor."""
    whole = window.dest if isinstance(window, InsertSlice) else window.source
    require(window.is_whole(whole), f"{window} covers {window.spelled}, not all of {whole.sizes}")
    require(not window.dropped, f"{window} changes the rank by the unit dims {list(window.dropped)}")
    return lambda b: window.source


@pattern("drop-identity-transpose", upstream="TransposeOp::fold")
def drop_identity_transpose(transpose: Transpose) -> Rewrite:
    """transpose(x) -> x, when no dim moves."""
    order = list(transpose.permutation)
    require(transpose.results, "this transpose works on memrefs")
    require(order == sorted(order), f"{transpose} has the permutation {order}")
    return lambda b: transpose.source


def _is_unused(program: Program, op: Op) -> bool:
    return not any(program.use_count(result.id) for result in op.results)


@pattern(
    "remove-dead-op",
    upstream="isOpTriviallyDead",
    only_if=lambda program, op: op.results and _is_unused(program, op),
)
def remove_dead_op(op: AnyOp) -> Rewrite:
    """An op with no users and no effects is removed, with all that only it used."""
    require(_is_unused(op.program, op.op), f"{op} is used")
    cut_out = op.op.parent == ROOT and op.program.root.attribute(FRAGMENT)
    require(not cut_out, f"this is a fragment, and the rest of its function may use {op}")
    require(op.results and is_pure(op.program.walk(op.op)), f"{op.name} may do more than yield its results")
    return lambda b: b.without_attributes().erase(op)
