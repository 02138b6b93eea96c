"""For a rewrite that is wrong only sometimes, finds a simple condition under which it is proved."""

from collections.abc import Iterator, Sequence
from functools import partial
from itertools import combinations
from time import monotonic
from typing import Literal, NamedTuple

from msgspec import Struct

from irscope.ir.attributes import entries, integers
from irscope.ir.types import shaped
from irscope.prover.encoder import Encoder
from irscope.prover.outcome import Allowance, Candidate, Proved
from irscope.prover.prove import prove
from irscope.prover.sides import Side
from irscope.prover.terms import Bool, Int, negated, number
from irscope.prover.values import Element, Symbolic

_LARGEST_FACTOR = 4096
_SHARE = 4
"""No one condition gets more than this part of the time."""


class Size(NamedTuple):
    input: int
    dim: int | None
    """None for an input that is itself an index."""


class Guard(Struct, frozen=True):
    size: Size
    relation: Literal["at least", "is not", "multiple of", "equals"]
    other: int | Size
    allowances: tuple[Allowance, ...] = ()


def find_guard(before: Side, after: Side, wrong: Candidate, seconds: float) -> Guard | None:
    """`wrong` is what `prove` gave. The guard is enough, though it may rule out more than it must.

    It leaves an input with no empty dim on which the earlier IR is defined.
    """
    deadline, examples = monotonic() + seconds, [wrong]
    for guard in _guards(before, after):
        if (left := deadline - monotonic()) <= 0:
            break
        if any(_admits(guard, example) for example in examples):
            continue
        outcome = prove(before, after, min(left, seconds / _SHARE), partial(_assume, guard))
        if isinstance(outcome, Proved):
            return Guard(guard.size, guard.relation, guard.other, outcome.allowances)
        if isinstance(outcome, Candidate):
            examples.append(outcome)
    return None


def _guards(before: Side, after: Side) -> Iterator[Guard]:
    """Those that rule out least come first."""
    sizes = []
    for place, value in enumerate(before.inputs):
        if shape := shaped(value.type):
            sizes += [Size(place, dim) for dim, size in enumerate(shape.shape) if size is None]
        elif value.type == "index":
            sizes.append(Size(place, None))
    yield from (Guard(size, "at least", 1) for size in sizes)
    yield from (Guard(size, "is not", 1) for size in sizes)
    yield from (Guard(size, "at least", 2) for size in sizes)
    factors = sorted(_factors(before) | _factors(after))
    yield from (Guard(size, "multiple of", factor) for factor in factors for size in sizes)
    yield from (Guard(size, "equals", other) for size, other in combinations(sizes, 2))


def _factors(side: Side) -> set[int]:
    """The numbers that its ops mention, as tiles, sizes or constants."""
    found: set[int | None] = set()
    for top in side.program.ops_in(side.region[0].id):
        for op in side.program.walk(top):
            found.update(
                size for value in op.results if (shape := shaped(value.type)) for size in shape.shape
            )
            for name, text in entries(op.properties).items():
                if name.startswith("static_") or name == "map" or text.endswith(": index"):
                    found.update(map(abs, integers(text)))
    return {each for each in found if each and 1 < each <= _LARGEST_FACTOR}


def _admits(guard: Guard, example: Candidate) -> bool:
    def value(size: Size) -> int:
        given = example.inputs[size.input]
        return int(given.elements[0][1]) if size.dim is None else given.sizes[size.dim]

    own = value(guard.size)
    if isinstance(guard.other, Size):
        return own == value(guard.other)
    if guard.relation == "multiple of":
        return own % guard.other == 0
    return own >= guard.other if guard.relation == "at least" else own != guard.other


def _assume(guard: Guard, e: Encoder, inputs: Sequence[Symbolic | None]) -> Bool:
    def term(size: Size) -> Int:
        given = inputs[size.input]
        if given is None:
            return e.math.fresh("unused")
        return given.term if isinstance(given, Element) else given.sizes[size.dim or 0]

    math, own = e.math, term(guard.size)
    other = term(guard.other) if isinstance(guard.other, Size) else number(guard.other)
    if guard.relation == "at least":
        e.require(math.at_most(other, own))
    elif guard.relation == "is not":
        e.require(negated(math.equal(own, other)))
    else:
        e.require_equal(own, other if guard.relation == "equals" else math.mul(other, math.fresh("count")))
    return math.less(0, own)
