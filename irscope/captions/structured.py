"""What a linalg op computes, read from its maps and its body. Named ops are read as generics are."""

from collections import defaultdict
from collections.abc import Sequence
from functools import lru_cache
from string import ascii_lowercase

from msgspec.structs import replace

from irscope.captions.caption import ELEMENTWISE, Caption, Speller, dims, listed
from irscope.captions.contractions import contraction, convolution, pooling
from irscope.captions.formula import Body, Term, argument, body_of, spelled
from irscope.captions.loops import Access, Loops
from irscope.captions.registry import caption
from irscope.dialects import linalg
from irscope.ir.affine import AffineMap, Dim, dims_in
from irscope.ir.types import shaped, spell

_LONGEST_TITLE, _LONGEST_FORMULA = 32, 96
_REDUCTIONS = {"+": "sum", "*": "product", "max": "max", "min": "min", "&": "and", "|": "or", "xor": "xor"}
_REDUCTIONS |= {"maxui": "unsigned max", "minui": "unsigned min"}


@caption("compute")
def _structured(view: linalg.Structured[int], speller: Speller) -> Caption:
    op = view.op
    if op.name == "linalg.softmax":
        return Caption(
            f"softmax over {dims(op.integers('dimension'))}",
            overwritten=(1,) * (len(op.operands) == 2),
            idiom="softmax",
        )
    if not linalg.is_structured(op) or not (maps := view.indexing_maps):
        return Caption()
    (block,) = op.blocks
    if len(block.arguments) != len(view.inputs if op.name == "linalg.map" else ()) and len(
        block.arguments
    ) != len(op.operands):
        return Caption()
    iterators = tuple(view.iterator_types) if op.name == "linalg.generic" else None
    return _recognised(body_of(block, speller), maps, op.operand_types, len(view.inputs), iterators)


@caption("memory")
def _fill(fill: linalg.Fill[int], speller: Speller) -> Caption:
    return Caption(f"fill with {speller.value(fill.value)}", overwritten=(1,), tells_body=True)


@lru_cache(maxsize=2048)
def _recognised(
    body: Body,
    maps: tuple[AffineMap, ...],
    types: tuple[str, ...],
    inputs: int,
    iterators: tuple[str, ...] | None,
) -> Caption:
    """A model has thousands of ops that differ only in their values."""
    shapes = [shape.shape if (shape := shaped(text)) else () for text in types]
    accesses = tuple(Access(each.results, shape) for each, shape in zip(maps, shapes, strict=True))
    loops = Loops(accesses[:inputs], accesses[inputs:], maps[0].dims)
    if not _is_sound(loops, maps, body, iterators):
        return Caption()
    read = {place for term in body.yielded for place in term.leaves("argument")}
    letters = [ascii_lowercase[place] if inputs <= 8 else f"in{place}" for place in range(inputs)]
    outs = ["out"] if len(loops.outs) == 1 else [f"out{place}" for place in range(len(loops.outs))]
    names = (*letters, *outs)
    said = (_reduction if loops.reduced else _parallel)(loops, body.yielded, names)
    said = said or _by_index(loops, body.yielded, names)
    # A dest that is not read still gives the elements that the op does not write.
    unread = [
        place
        for place in range(inputs, len(names))
        if place not in read and accesses[place].loops is not None
    ]
    said = replace(said, overwritten=(*said.overwritten, *unread), tells_body=not body.has_assertions)
    if sum(map(len, (said.title, *said.details))) > _LONGEST_FORMULA + _LONGEST_TITLE:
        return Caption(
            ELEMENTWISE * said.is_elementwise,
            overwritten=said.overwritten,
            is_elementwise=said.is_elementwise,
        )
    if len(said.title) > _LONGEST_TITLE:
        kind = ELEMENTWISE if said.is_elementwise else "reduction" if loops.reduced else "fill"
        return replace(said, title=kind, details=(said.title, *said.details))
    return said


def _is_sound(loops: Loops, maps: Sequence[AffineMap], body: Body, iterators: tuple[str, ...] | None) -> bool:
    """Whether the maps, the ranks, the iterator types and the yield agree."""
    accesses = (*loops.ins, *loops.outs)
    used = {loop for access in accesses for index in access.indices for loop in dims_in(index)}
    if not loops.outs or len(body.yielded) != len(loops.outs) or used != set(range(loops.total)):
        return False
    reduced = loops.reduced
    kinds = tuple("reduction" if loop in reduced else "parallel" for loop in range(loops.total))
    return (
        iterators in (None, kinds)
        and all(each.dims == loops.total and not each.symbols for each in maps)
        and all(len(access.indices) == len(access.shape) for access in accesses)
    )


def _is_in_order(some: Sequence[int], whole: Sequence[int]) -> bool:
    return list(some) == [loop for loop in whole if loop in some]


def _parallel(loops: Loops, yielded: tuple[Term, ...], names: tuple[str, ...]) -> Caption | None:
    result = loops.outs[0]
    if (order := result.loops) is None or any(out.indices != result.indices for out in loops.outs):
        return None
    read = sorted({place for term in yielded for place in term.leaves("argument") if place < len(loops.ins)})
    sources = {place: loops.ins[place].loops for place in read}
    is_moved = len(yielded) == 1 and read != [] and yielded[0] == argument(read[0])
    is_moved &= len(loops.ins) == 1
    source = sources[0] or () if is_moved else ()
    if (
        source
        and source != order
        and len(source) == len(order) == len(loops.ins[0].shape) == len(result.shape)
    ):
        permutation = listed(source.index(loop) for loop in order)
        return Caption("transpose", (f"permutation [{permutation}]",), "layout")
    if any(source is None or not _is_in_order(source, order) for source in sources.values()):
        return None
    added = {
        place: result.dims(loop for loop in order if loop not in (source or ()) and loops.extent(loop) != 1)
        for place, source in sources.items()
    }
    if is_moved:
        if added[0]:
            return Caption("broadcast", (f"along {dims(added[0])}",), "layout")
        return Caption("copy", family="memory")
    has_index = any(True for term in yielded for _ in term.leaves("index"))
    if has_index and result.indices != tuple(map(Dim, range(loops.total))):
        return None
    formula = listed(spelled(term, names.__getitem__) for term in yielded)
    if len(yielded) == 1 and not yielded[0].operands and yielded[0].place < 0:
        return Caption(f"fill with {formula}", family="memory")
    alike: defaultdict[str, list[str]] = defaultdict(list)
    for place, along in added.items():
        if along and sources[place]:
            alike[dims(along)].append(names[place])
    spread = [f"{listed(inputs)} broadcast along {along}" for along, inputs in alike.items()]
    if any(map(_looks_up, yielded)):
        return Caption("lookup", (formula, *spread), roles=names, idiom="lookup")
    title = f"index {formula}" if len(yielded) == 1 and yielded[0].head == "index" else formula
    idiom = "relu" * ([(term.head, *term.operands) for term in yielded] == [("max", argument(0), Term("0"))])
    return Caption(title, tuple(spread), roles=names, is_elementwise=True, idiom=idiom)


def _looks_up(term: Term) -> bool:
    return term.head == "[]" or any(map(_looks_up, term.operands))


def _accumulated(term: Term, out: int) -> Term | None:
    """The `x` of `out + x`, or of another reduction, if it does not itself read a result."""
    if term.head in _REDUCTIONS and len(term.operands) == 2 and argument(out) in term.operands:
        other = term.operands[term.operands[0] == argument(out)]
        if all(place < out for place in other.leaves("argument")):
            return other
    return None


def _reduction(loops: Loops, yielded: tuple[Term, ...], names: tuple[str, ...]) -> Caption | None:
    inputs = len(loops.ins)
    if (term := _accumulated(yielded[0], inputs)) is None:
        return None
    kind = _REDUCTIONS[yielded[0].head]
    if inputs == 2 and len(yielded) == 1:
        factors = {factor.uncast for factor in term.operands} if term.head == "*" else None
        if kind == "sum" and factors == {argument(0), argument(1)}:
            if found := contraction(loops) or convolution(loops):
                return _with_casts(found, term)
        elif term.uncast == argument(0) and (found := pooling(loops, kind)):
            return _with_casts(found, term)
    if kind == "sum" and len(yielded) == 1 and _is_quantized_product(loops, term):
        pair = loops._replace(ins=loops.ins[:2])
        if found := contraction(pair) or convolution(pair):
            roles = (*found.roles[:2], *(f"{role} zero" for role in found.roles[:2]), "outs")
            return _with_casts(replace(found, title=f"quantized {found.title}", roles=roles), term)
    read = [loops.ins[place] for place in term.leaves("argument")]
    kept = loops.outs[0].loops
    if not read or kept is None or any(True for _ in term.leaves("index")):
        return None
    source = read[0].loops
    if source is None or len(source) != loops.total or not _is_in_order(kept, source):
        return None
    if any(access.indices != read[0].indices for access in read):
        return None
    over = dims(read[0].dims(loops.reduced))
    if len(yielded) > 1:
        return Caption(f"{kind} and arg{kind} over {over}") if _is_arg_extreme(loops, yielded) else None
    if term == argument(0) and inputs == 1:
        return Caption(f"{kind} over {over}")
    return Caption(f"{kind} of {spelled(term, names.__getitem__)} over {over}", roles=names)


def _with_casts(found: Caption, term: Term) -> Caption:
    """Names the casts of inputs that their types do not imply: `unsigned lhs`, `lhs, rhs cut to f16`."""
    alike: defaultdict[str, list[int]] = defaultdict(list)
    pending = [term]
    while pending:
        pending += (inner := pending.pop()).operands
        if inner.cast in ("extui", "uitofp", "truncf"):
            said = f"{{}} cut to {inner.head}" if inner.cast == "truncf" else "unsigned {}"
            alike[said] += inner.leaves("argument")
    casts = [said.format(listed(found.roles[at] for at in sorted(places))) for said, places in alike.items()]
    return replace(found, details=(*found.details, *casts))


def _is_quantized_product(loops: Loops, term: Term) -> bool:
    """`(a - c) * (b - d)`, where the zero points `c` and `d` are scalars."""
    if len(loops.ins) != 4 or any(zero.indices for zero in loops.ins[2:]) or term.head != "*":
        return False
    factors = {(factor.head, *(side.uncast for side in factor.operands)) for factor in term.operands}
    return factors == {("-", argument(0), argument(2)), ("-", argument(1), argument(3))}


def _is_arg_extreme(loops: Loops, yielded: tuple[Term, ...]) -> bool:
    """Whether the second result is where the first, a max or a min, was found."""
    if len(loops.ins) != 1 or len(yielded) != 2 or len(loops.reduced) != 1:
        return False
    extreme, where = yielded
    sign = {"max": ">", "min": "<"}.get(extreme.head)
    if not sign or where.head != "select" or loops.outs[0].indices != loops.outs[1].indices:
        return False
    condition, chosen, other = where.operands
    return (
        set(extreme.operands) == {argument(0), argument(1)}
        and (condition.head[0], condition.operands) == (sign, (argument(0), argument(1)))
        and condition.head in (sign, sign + "=")
        and (chosen, other) == (Term("index", place=min(loops.reduced)), argument(2))
    )


def _by_index(loops: Loops, yielded: tuple[Term, ...], names: tuple[str, ...]) -> Caption:
    """`out[d0] += a[d0, d1] * b[d1]`, which is true of any maps."""
    accesses = (*loops.ins, *loops.outs)

    def element(place: int) -> str:
        return names[place] + accesses[place].subscript

    lines = []
    for place, term in enumerate(yielded, len(loops.ins)):
        added = _accumulated(term, place) if term.head == "+" else None
        lines.append(f"{element(place)} {'+=' if added else '='} {spelled(added or term, element)}")
    # A loop that only an unread operand has still repeats the body.
    read = {place for term in yielded for place in term.leaves("argument")}
    seen = {loop for place in read for index in accesses[place].indices for loop in dims_in(index)}
    lines += [f"{spell(loops.extent(loop))} times, along d{loop}" for loop in sorted(loops.reduced - seen)]
    only_moves = not loops.reduced and all(term.head == "argument" for term in yielded)
    return Caption("", tuple(lines), "layout" if only_moves else "", names)
