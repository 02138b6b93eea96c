"""Four plausible first drafts, each with one bug. The lessons debug them.

    irscope samples/mistakes.mlir --patterns samples/drafts.py

Saving this file reloads it in the TUI, so you can mend a draft and apply it again.
"""

from irscope.patterns.api import (
    Builder,
    Cast,
    Collapse,
    Expand,
    Pad,
    Rewrite,
    Val,
    pattern,
    producer,
    product,
    require,
)


@pattern("draft-lower-pad")
def lower_pad(pad: Pad) -> Rewrite:
    """pad(x) -> insert_slice(x, fill(empty)). Loses the attributes."""
    value = pad.value

    def rewrite(b: Builder) -> Val:
        # The bug: in C++, a new op has none of the old one's attributes until you copy them.
        b = b.without_attributes()
        filled = b.fill(value, b.empty(pad.result.sizes, pad.result))
        return b.insert_slice(pad.source, filled, pad.low)

    return rewrite


@pattern("draft-swap-expand-of-pad")
def swap_expand_of_pad(expand: Expand) -> Rewrite:
    """expand(pad(x)) -> pad(expand(x)), when no split dim is padded. Breaks dominance."""
    pad = producer(expand.source, Pad)
    value, groups = pad.value, expand.groups
    require(all(len(groups[dim]) == 1 for dim in pad.padded_dims), "a dim that is split is padded")
    origins = [dim for dim, group in enumerate(groups) for _ in group]
    low, high = pad.low.pick(origins), pad.high.pick(origins)

    def rewrite(b: Builder) -> Val:
        # The bug: where the pad stood, the expand's sizes may not have been computed yet.
        expanded = b.before(pad).expand(pad.source, groups, expand.output_shape - low - high)
        return b.pad(expanded, low, high, value)

    return rewrite


@pattern("draft-lower-memref-collapse")
def lower_memref_collapse(collapse: Collapse) -> Rewrite:
    """collapse(matrix) -> a view of its buffer, with the stride of its last dim. Changes the values."""
    matrix, flat = collapse.source, collapse.result
    require(matrix.shaped.kind == "memref", f"{matrix} is not a memref")
    require((matrix.rank, flat.rank) == (2, 1), "this draft only flattens a matrix")
    buffer = f"memref<{matrix.element}>"

    def rewrite(b: Builder) -> Val:
        read = f"memref.extract_strided_metadata {matrix} : {matrix.type} -> {buffer}{', index' * 5}"
        names = ["base", "offset", "rows", "cols", "outer", "inner"]
        base, offset, *sizes, _, inner = b.emit(read, names).results
        # The bug: if the last dim has size 1, no step is ever taken along it, and `outer` is the stride.
        layout = f"offset: [{offset}], sizes: [{b.index(product(sizes))}], strides: [{inner}]"
        return b.text(f"memref.reinterpret_cast {base} to {layout} : {buffer} to {flat.type}")

    return rewrite


@pattern("draft-fold-cast-into-collapse")
def fold_cast_into_collapse(collapse: Collapse) -> Rewrite:
    """collapse(cast(x)) -> collapse(x), as if by setting the operand in place. Breaks a type."""
    cast = producer(collapse.source, Cast)
    require(None not in cast.source.shape, f"{cast.source} is not fully static")
    # The bug: this type was worked out from the old operand, which told less.
    return lambda b: b.collapse(cast.source, collapse.groups, type=collapse.result.type)
