"""Captions of the layout ops of StableHLO, TOSA and torch, in the words of their tensor counterparts."""

from collections.abc import Sequence

from irscope.captions.caption import Caption, Speller, by, dims, listed, number_in, shape_of
from irscope.captions.layout import padding_words
from irscope.captions.registry import caption
from irscope.dialects.frontends.common import constant_integers
from irscope.dialects.frontends.layout import AnyBroadcast, AnyPad, AnyReshape, AnySlice, AnyTranspose, Read
from irscope.ir.types import Extent


def _reader(speller: Speller) -> Read[int]:
    def read(value: int) -> Sequence[int]:
        numbers = constant_integers(speller.program, value)
        speller.spelled.add(value)
        return numbers

    return read


@caption("layout")
def _pad(pad: AnyPad[int], speller: Speller) -> Caption:
    shape = shape_of(pad.op.operand_types[0])
    amounts, share = padding_words(pad.amounts(_reader(speller), len(shape)), shape)
    producer = speller.program.producer(pad.value)
    if value := producer and number_in(producer):
        speller.spelled.add(pad.value)
    last = listed(filter(None, (f"with {value or speller.value(pad.value)}", share)))
    return Caption(details=(*amounts, last))


def _subscript(each: slice | int, size: Extent) -> str:
    if isinstance(each, int):
        return str(each)
    step = "" if each.step in (None, 1) else f":{each.step}"
    if not each.start and each.stop in (None, size):
        return f":{step}"
    return f"{each.start or 0}:{'' if each.stop is None else each.stop}{step}"


@caption("layout")
def _slice(view: AnySlice[int], speller: Speller) -> Caption:
    shape = shape_of(view.op.operand_types[0])
    rows = zip(view.subscripts(_reader(speller), shape), shape, strict=True)
    return Caption(details=(f"[{listed(_subscript(*row) for row in rows)}]",))


@caption("layout")
def _transpose(view: AnyTranspose[int], speller: Speller) -> Caption:
    order = view.order(_reader(speller), len(shape_of(view.op.operand_types[0])))
    return Caption(details=(f"permutation [{listed(order)}]",))


@caption("layout")
def _reshape(view: AnyReshape[int], speller: Speller) -> Caption:
    return Caption(
        details=(f"{by(shape_of(view.op.operand_types[0]))} → {by(shape_of(view.op.result.type))}",)
    )


@caption("layout")
def _broadcast(view: AnyBroadcast[int], speller: Speller) -> Caption:
    source, result = shape_of(view.op.operand_types[0]), shape_of(view.op.result.type)
    sizes = dict(zip(view.places(len(source), len(result)), source, strict=True))
    along = [dim for dim, size in enumerate(result) if sizes.get(dim, 1) == 1 != size]
    return Caption(details=(f"{by(source)} → {by(result)}", *[f"repeats along {dims(along)}"] * bool(along)))
