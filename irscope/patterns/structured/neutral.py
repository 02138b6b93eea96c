"""What to pad a linalg op's operands with, so that the added iterations do no harm."""

import re
from collections.abc import Callable, Sequence

from irscope.dialects.effects import first_unspeculatable
from irscope.ir.affine import Dim
from irscope.ir.attributes import flags
from irscope.ir.ops import Op
from irscope.patterns.api import Builder, Fill, Val, maybe_producer, present, refuse, require
from irscope.patterns.structured.nest import Nest

_CONVERSIONS = {
    f"arith.{name}" for name in ("extf", "truncf", "extsi", "extui", "trunci", "sitofp", "uitofp")
}

_INFINITY = {"f16": (16, 0x7C00), "bf16": (16, 0x7F80), "f32": (32, 0x7F80_0000), "f64": (64, 0x7FF << 52)}
"""Each type's width, and its infinity's bits. MLIR spells such values in hexadecimal."""
_FLOAT_EXTREMES = ("arith.maximumf", "arith.minimumf", "arith.maxnumf", "arith.minnumf")
_INTEGER_NEUTRALS: dict[str, Callable[[int], int]] = {
    "arith.maxsi": lambda width: -(1 << width - 1),
    "arith.minsi": lambda width: (1 << width - 1) - 1,
    "arith.maxui": lambda width: 0,
    **dict.fromkeys(("arith.minui", "arith.andi"), lambda width: -1),
}
_HAS_NEGATIVE_ZERO = r"[bt]?f\d+(?:E\dM\d(?:FN)?)?"
_SUMS = ("arith.addf", "arith.addi", "arith.ori", "arith.xori")
_PRODUCTS = ("arith.mulf", "arith.muli")


class Padding:
    """The padding value of each operand when these loops grow. Refuses if the results would change."""

    def __init__(self, nest: Nest, loops: Sequence[int]) -> None:
        self.nest = nest
        self.literals: dict[int, str] = {}
        self.masked: list[int] = []
        """The reduction loops whose added iterations must be skipped, as no padding stays neutral."""
        if loops and (unsafe := first_unspeculatable(nest.op.program.children(nest.op.op))):
            refuse(f"{unsafe.name} in the body of {nest.op} is not safe to run on padding")
        for loop in loops:
            if loop in nest.reductions:
                last, term = combiner(nest)
                if _stays_neutral(nest, last, term):
                    self.literals |= _neutral_inputs(nest, loop, last, term)
                else:
                    self.masked.append(loop)
        for operand, indexing in enumerate(nest.maps):
            if any(Dim(loop) in indexing.results for loop in loops):
                self._literal(operand)

    def value(self, b: Builder, operand: int) -> Val:
        return b.constant(self._literal(operand), self.nest.operands[operand].element)

    def _literal(self, operand: int) -> str:
        return self.literals.get(operand) or _number(0, self.nest.operands[operand].element)


def combiner(nest: Nest) -> tuple[Op, Val]:
    """The commutative op that folds each term into the one result, and that term."""
    op = nest.op
    last = op.body[-1].operands[0].op
    accumulator = op.arguments[-1]
    known = last and last.name in (*_SUMS, *_PRODUCTS, *_FLOAT_EXTREMES, *_INTEGER_NEUTRALS)
    accumulates = last and accumulator.id in last.operands and accumulator.use_count == 1
    if not (last and known and accumulates and len(op.inits) == 1):
        refuse(f"{op} does not reduce by a single sum, product, minimum, maximum or bitwise op")
    return last, Val(op.program, next(term for term in last.operands if term != accumulator.id))


def order_bound_flags(last: Op) -> list[str]:
    """The attributes of a combiner that promise something of its partial results in their present order."""
    if last.name not in (*_SUMS, *_PRODUCTS):
        return []
    fast = flags(last.attribute("fastmath"))
    broken = {
        "overflowFlags": flags(last.attribute("overflowFlags")),
        "fastmath": "reassoc" not in fast and fast & {"nnan", "ninf"},
    }
    return [name for name, found in broken.items() if found]


def _factors(last: Op, term: Val) -> list[list[Val]]:
    """Those of a product that is summed, or else the term itself, each as its chain of conversions."""
    if last.name in _SUMS and term.op and term.op.name in (*_PRODUCTS, "arith.andi"):
        return [_conversions(last, Val(term.program, factor)) for factor in term.op.operands]
    return [_conversions(last, term)]


def _conversions(last: Op, value: Val) -> list[Val]:
    """A value, then each that it was converted from. A conversion keeps 0 and 1, but no type's extremes."""
    chain = [value]
    while last.name in (*_SUMS, *_PRODUCTS) and (op := chain[-1].op) and op.name in _CONVERSIONS:
        chain.append(Val(value.program, op.operands[0]))
    return chain


def _neutral_inputs(nest: Nest, loop: int, last: Op, term: Val) -> dict[int, str]:
    """The inputs whose padding makes the term neutral along a reduction loop, and their literals."""

    def padded_input(value: Val) -> int | None:
        operand = value.record.index
        return operand if value in nest.op.arguments and Dim(loop) in nest.maps[operand].results else None

    inputs = [padded_input(chain[-1]) for chain in _factors(last, term)]
    # Zero times an infinity is not zero, so a product of floats needs both factors padded.
    if not (term.op and term.op.name == "arith.mulf") and set(inputs) != {None}:
        inputs = [operand for operand in inputs if operand is not None]
    reason = f"no padding of the inputs is neutral for the {last.name} that reduces loop d{loop}"
    found = [present(operand, reason) for operand in inputs]
    literals = {operand: _neutral(last, nest.operands[operand].element) for operand in found}
    if _may_sum_to_negative_zero(nest, last, term):
        literals[_float_factors(last, term)[0].record.index] = "-0.0"
    return literals


def _may_sum_to_negative_zero(nest: Nest, last: Op, term: Val) -> bool:
    """Whether adding +0 could change the sum. It is -0 only if its init and all its terms are."""
    if last.name != "arith.addf" or "nsz" in flags(last.attribute("fastmath")):
        return False
    fill = maybe_producer(nest.op.inits[0], Fill)
    start = (fill.value if fill else nest.op.inits[0]).constant or ""
    sources = _factors(last, term)
    is_square = len(sources) == 2 and sources[0] == sources[1]
    has_one_zero = len(sources) == 1 and not _float_factors(last, term)
    return not (re.match(r"(?:dense<)?\d+\.", start) or is_square or has_one_zero)


def _float_factors(last: Op, term: Val) -> list[Val]:
    """The values that give the term its sign when they alone are -0."""
    chains = _factors(last, term)
    sources = [chain[-1] for chain in chains]
    return [
        chain[-1]
        for chain in chains
        if sources.count(chain[-1]) == 1 and all(re.fullmatch(_HAS_NEGATIVE_ZERO, v.type) for v in chain)
    ]


def _stays_neutral(nest: Nest, last: Op, term: Val) -> bool:
    """Whether the padding reaches the combiner as it is, and no poison comes with it."""
    if _may_sum_to_negative_zero(nest, last, term) and not _float_factors(last, term):
        return False
    for chain in _factors(last, term):
        types = {value.type for value in chain}
        # Read as signed, a bit that is set is -1. This float type has no zero.
        if (last.name in _PRODUCTS and "i1" in types) or (last.name in _SUMS and "f8E8M0FNU" in types):
            return False
        # What the body computes from padding may be poison, and so is zero times that.
        if chain[-1].op and not chain[-1].constant and nest.op.holds(chain[-1]):
            return False
    return True


def _neutral(last: Op, element: str) -> str:
    if last.name in _FLOAT_EXTREMES:
        return f"0x{_extreme_bits(last, element):X}"
    if last.name in _INTEGER_NEUTRALS:
        width = present(re.fullmatch(r"i(\d+)", element), f"the width of {element} is not known")
        return str(_INTEGER_NEUTRALS[last.name](int(width[1])))
    return _number(int(last.name in _PRODUCTS), element)


def _extreme_bits(last: Op, element: str) -> int:
    """The float that loses to every other, among those that the op's fast-math flags do not make poison."""
    width, infinity = present(_INFINITY.get(element), f"no infinity of {element} is known")
    fast = flags(last.attribute("fastmath"))
    if last.name.endswith("numf") and "nnan" not in fast:
        # These prefer any number to a NaN.
        return infinity | infinity >> 1
    largest = infinity - 1 if "ninf" in fast else infinity
    return largest | 1 << width - 1 if last.name.startswith("arith.max") else largest


def _number(number: int, element: str) -> str:
    require(
        re.fullmatch(r"i\d+|index|[bt]?f\d+\w*", element),
        f"arith.constant cannot spell a {element} to pad with",
    )
    return str(number) if element.startswith("i") else f"{number}.0"
