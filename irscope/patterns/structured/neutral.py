"""What to pad a linalg op's operands with, so that the added iterations do no harm."""

import re
from collections.abc import Callable, Sequence

from irscope.model.affine import Dim
from irscope.patterns.api import Builder, Val, present, refuse, require
from irscope.patterns.structured.nest import Nest

_SAFE_DIALECTS = ("arith.", "math.", "complex.", "linalg.index", "linalg.yield", "affine.apply")
_INTEGER_DIVISION = re.compile(r"arith\.(?:ceil|floor)?(?:div|rem)[su]i")
_CONVERSIONS = {
    f"arith.{name}" for name in ("extf", "truncf", "extsi", "extui", "trunci", "sitofp", "uitofp")
}

_INFINITY = {"f16": (16, 0x7C00), "bf16": (16, 0x7F80), "f32": (32, 0x7F80_0000), "f64": (64, 0x7FF << 52)}
"""Each type's width, and its infinity's bits. MLIR spells such values in hexadecimal."""
_FLOAT_NEUTRALS: dict[str, Callable[[int, int], int]] = {
    "arith.maximumf": lambda width, infinity: infinity | 1 << width - 1,
    "arith.minimumf": lambda width, infinity: infinity,
    # These two prefer any number to a NaN.
    **dict.fromkeys(("arith.maxnumf", "arith.minnumf"), lambda width, infinity: infinity | infinity >> 1),
}
_INTEGER_NEUTRALS: dict[str, Callable[[int], int]] = {
    "arith.maxsi": lambda width: -(1 << width - 1),
    "arith.minsi": lambda width: (1 << width - 1) - 1,
    "arith.maxui": lambda width: 0,
    **dict.fromkeys(("arith.minui", "arith.andi"), lambda width: -1),
}
_SUMS = ("arith.addf", "arith.addi", "arith.ori", "arith.xori")
_PRODUCTS = ("arith.mulf", "arith.muli")


class Padding:
    """The padding value of each operand when these loops grow. Refuses if the results would change."""

    def __init__(self, nest: Nest, loops: Sequence[int]) -> None:
        self.nest = nest
        self.literals: dict[int, str] = {}
        if loops:
            _require_safe_body(nest)
        for loop in loops:
            if loop in nest.reductions:
                self.literals |= _neutral_inputs(nest, loop)
        for operand, indexing in enumerate(nest.maps):
            if any(Dim(loop) in indexing.results for loop in loops):
                self._literal(operand)

    def value(self, b: Builder, operand: int) -> Val:
        return b.constant(self._literal(operand), self.nest.operands[operand].element)

    def _literal(self, operand: int) -> str:
        return self.literals.get(operand) or _number(0, self.nest.operands[operand].element)


def combiner(nest: Nest) -> tuple[str, Val]:
    """The commutative op that folds each term into the one result, and that term."""
    op = nest.op
    last = op.body[-1].operands[0].op
    accumulator = op.arguments[-1]
    known = last and last.name in (*_SUMS, *_PRODUCTS, *_FLOAT_NEUTRALS, *_INTEGER_NEUTRALS)
    if not (
        last
        and known
        and len(op.inits) == 1
        and accumulator.id in last.operands
        and accumulator.use_count == 1
    ):
        refuse(f"{op} does not reduce by a single sum, product, minimum, maximum or bitwise op")
    return last.name, Val(op.program, next(term for term in last.operands if term != accumulator.id))


def _require_safe_body(nest: Nest) -> None:
    for top in nest.op.body:
        for op in top.program.walk(top.op):
            require(
                op.name.startswith(_SAFE_DIALECTS) and not _INTEGER_DIVISION.fullmatch(op.name),
                f"{op.name} in the body of {nest.op} is not safe to run on padding",
            )


def _neutral_inputs(nest: Nest, loop: int) -> dict[int, str]:
    """The inputs whose padding makes the term neutral along a reduction loop, and their literals."""
    name, term = combiner(nest)

    def padded_input(value: Val) -> int | None:
        # A conversion keeps 0 and 1, but not the extremes of a type.
        while name in (*_SUMS, *_PRODUCTS) and value.op and value.op.name in _CONVERSIONS:
            value = Val(value.program, value.op.operands[0])
        operand = value.record.index
        return operand if value in nest.op.arguments and Dim(loop) in nest.maps[operand].results else None

    inputs = [padded_input(term)]
    if name in _SUMS and term.op and term.op.name in (*_PRODUCTS, "arith.andi"):
        inputs = [padded_input(Val(term.program, factor)) for factor in term.op.operands]
        # Zero times an infinity is not zero, so a product of floats needs both factors padded.
        if term.op.name != "arith.mulf" and inputs != [None, None]:
            inputs = [operand for operand in inputs if operand is not None]
    reason = f"no padding of the inputs is neutral for the {name} that reduces loop d{loop}"
    found = [present(operand, reason) for operand in inputs]
    return {operand: _neutral(name, nest.operands[operand].element) for operand in found}


def _neutral(name: str, element: str) -> str:
    if name in _FLOAT_NEUTRALS:
        bits = _FLOAT_NEUTRALS[name](*present(_INFINITY.get(element), f"no infinity of {element} is known"))
        return f"0x{bits:X}"
    if name in _INTEGER_NEUTRALS:
        width = present(re.fullmatch(r"i(\d+)", element), f"the width of {element} is not known")
        return str(_INTEGER_NEUTRALS[name](int(width[1])))
    return _number(int(name in _PRODUCTS), element)


def _number(number: int, element: str) -> str:
    require(
        re.fullmatch(r"i\d+|index|[bt]?f\d+\w*", element),
        f"arith.constant cannot spell a {element} to pad with",
    )
    return str(number) if element.startswith("i") else f"{number}.0"
