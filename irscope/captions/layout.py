"""Captions of the ops that move elements and compute none: pads, packs, reshapes, slices and casts."""

from collections import defaultdict
from collections.abc import Sequence
from math import prod

from irscope.captions.caption import Caption, Speller, by, dims, listed, shape_of
from irscope.captions.formula import body_of, spelled
from irscope.captions.registry import caption
from irscope.dialects import linalg, memref, tensor
from irscope.ir.ops import Op
from irscope.ir.types import Extent, shaped, spell

Size = int | str


def padding_share(spans: Sequence[tuple[Extent | str, Extent | str]]) -> str:
    """Of padding in the result, from each padded dim's size before and after. Empty if it is not known."""
    known = [(old, new) for old, new in spans if isinstance(old, int) and isinstance(new, int)]
    if len(known) < len(spans) or not all(0 <= old <= new > 0 for old, new in known):
        return ""
    data, whole = prod(old for old, _ in known), prod(new for _, new in known)
    if data == whole:
        return "no padding"
    percent = round(100 * (whole - data) / whole)
    return f"{'<1' if percent == 0 else '>99' if percent == 100 and data else percent}% padding"


def _pad_value(op: Op, speller: Speller) -> str:
    try:
        body = body_of(op.blocks[0], speller)
        (term,) = body.yielded
    except (LookupError, ValueError):
        return ""
    return "" if body.has_assertions else spelled(term, "d{}".format)


def padding_words(amounts: Sequence[Sequence[Size]], shape: Sequence[Extent]) -> tuple[list[str], str]:
    """From each dim's low, high and any interior amount: a line for dims that are alike, and the share."""
    alike: defaultdict[str, list[int]] = defaultdict(list)
    spans: list[tuple[Extent, Extent]] = []
    for dim, (own, size) in enumerate(zip(amounts, shape, strict=True)):
        if any(own):
            named = zip(("low", "high", "interior"), own)
            alike[listed(f"{name} {amount}" for name, amount in named if amount)].append(dim)
            known = [amount for amount in own if isinstance(amount, int) and amount >= 0]
            if size is None or len(known) < len(own):
                spans.append((None, None))
            else:
                spans.append((size, size + sum(known[:2]) + max(size - 1, 0) * sum(known[2:])))
    return [f"{dims(places)}: {amount}" for amount, places in alike.items()], padding_share(spans)


@caption("layout")
def _pad(pad: tensor.Pad[int], speller: Speller) -> Caption:
    sides = list(zip(speller.sizes(pad.low), speller.sizes(pad.high), strict=True))
    amounts, share = padding_words(sides, shape_of(pad.op.operand_types[0]))
    value = _pad_value(pad.op, speller)
    last = listed(filter(None, (value and f"with {value}", share, "nofold" * pad.nofold)))
    return Caption(details=(*amounts, *[last] * bool(last)), tells_body=bool(value))


@caption("layout")
def _pack(pack: linalg.Pack[int], speller: Speller) -> Caption:
    tiles, tiled = speller.sizes(pack.inner_tiles), pack.inner_dims_pos
    is_pack = pack.op.name == "linalg.pack"
    plain, packed = map(shape_of, pack.op.operand_types[:2][:: 1 if is_pack else -1])
    order = pack.outer_dims_perm or tuple(range(len(plain)))
    details = [f"tiles {by(tiles)} of {dims(tiled)}"] * bool(tiles)
    if order != tuple(range(len(plain))):
        details.append(f"outer permutation [{listed(order)}]")
    spans: list[tuple[Extent, Extent]] = []
    for dim, tile in zip(tiled, tiles, strict=True):
        size = plain[dim] if 0 <= dim < len(plain) and tiled.count(dim) == 1 else None
        if size is None or not isinstance(tile, int) or tile <= 0:
            spans.append((None, None))
        else:
            count = -(-size // tile) if is_pack else packed[order.index(dim)]
            spans.append((size, None if count is None else count * tile))
    share = padding_share(spans)
    value = "" if pack.padding_value is None else speller.value(pack.padding_value)
    if share == "no padding":
        pass
    elif not is_pack:
        details += [f"drops {share}"] * bool(share)
    elif value:
        details.append(f"{share or 'any padding'} with {value}")
    elif share:
        details.append("needs a padding value")
    return Caption(details=tuple(details), overwritten=(1,))


def _grouped(type_text: str, groups: Sequence[Sequence[int]]) -> str:
    """`(4·32)x64`."""
    shape = shape_of(type_text)
    if not groups:
        return by(shape)
    if [dim for group in groups for dim in group] != list(range(len(shape))) or not all(groups):
        raise ValueError("the groups do not cover the dims")
    words = ("·".join(spell(shape[dim]) for dim in group) for group in groups)
    return "x".join(f"({word})" if "·" in word else word for word in words)


@caption("layout")
def _collapse(view: tensor.CollapseShape[int], speller: Speller) -> Caption:
    source, result = _grouped(view.op.operand_types[0], view.reassociation), shape_of(view.op.result.type)
    return Caption(details=(f"{source} → {by(result)}",))


@caption("layout")
def _expand(view: tensor.ExpandShape[int], speller: Speller) -> Caption:
    source, result = shape_of(view.op.operand_types[0]), _grouped(view.op.result.type, view.reassociation)
    return Caption(details=(f"{by(source)} → {result}",))


def _reshaped(op: Op) -> Caption:
    source, result = (
        by(s.shape) if (s := shaped(text)) else "*" for text in (op.operand_types[0], op.result.type)
    )
    return Caption(details=(f"{source} → {result}",) * (source != result))


@caption("layout")
def _reshape(view: tensor.Reshape[int], speller: Speller) -> Caption:
    return _reshaped(view.op)


@caption("layout")
def _cast(view: tensor.Cast[int], speller: Speller) -> Caption:
    return _reshaped(view.op)


def _range(offset: Size, size: Size, stride: Size, whole: Extent) -> str:
    """As Python writes it, where it can."""
    if (offset, size, stride) == (0, whole, 1):
        return ":"
    if isinstance(offset, int) and isinstance(size, int) and isinstance(stride, int):
        if offset >= 0 and size > 0 and stride > 0:
            return f"{offset}:{offset + (size - 1) * stride + 1}" + f":{stride}" * (stride != 1)
    elif stride == 1:
        return f"{offset}:{offset}+{size}" if offset else f"0:{size}"
    return f"{size} from {offset} by {stride}"


def _ranges(view: tensor.ExtractSlice[int] | tensor.InsertSlice[int], whole: str, speller: Speller) -> str:
    lists = (speller.sizes(view.offsets), speller.sizes(view.sizes), speller.sizes(view.strides))
    kept = view.kept_dims
    rows = enumerate(zip(*lists, shape_of(whole), strict=True))
    return f"[{listed(_range(*row) if dim in kept else row[0] for dim, row in rows)}]"


@caption("layout")
def _extract_slice(view: tensor.ExtractSlice[int], speller: Speller) -> Caption:
    if view.op.name == "memref.reinterpret_cast":
        offset, sizes, strides = map(speller.sizes, (view.offsets, view.sizes, view.strides))
        return Caption(details=(f"{by(sizes)} at offset {listed(offset)}", f"strides [{listed(strides)}]"))
    return Caption(details=(_ranges(view, view.op.operand_types[0], speller),))


@caption("layout")
def _insert_slice(view: tensor.InsertSlice[int], speller: Speller) -> Caption:
    return Caption(details=(f"into {_ranges(view, view.op.operand_types[1], speller)}",))


@caption("layout")
def _concat(concat: tensor.Concat[int], speller: Speller) -> Caption:
    sizes = [spell(shape_of(text)[concat.dim]) for text in concat.op.operand_types if concat.dim >= 0]
    parts = " + ".join(sizes) if len(sizes) <= 6 else f"{len(sizes)} parts"
    return Caption(details=(f"dim {concat.dim}: {parts}",) * bool(sizes))


@caption("layout")
def _gather(gather: tensor.Gather[int], speller: Speller) -> Caption:
    return Caption(details=(f"along {dims(gather.gather_dims)}",))


@caption("layout")
def _transpose(transpose: memref.Transpose[int], speller: Speller) -> Caption:
    order = transpose.permutation.projection()
    return Caption(details=(f"permutation [{listed(order)}]",) if order else ())
