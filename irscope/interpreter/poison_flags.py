"""The flags by which an op promises something of its operands. A broken promise is poison."""

from collections.abc import Sequence
from functools import lru_cache
from typing import Any

import numpy as np

from irscope.interpreter.faults import Unsupported
from irscope.interpreter.numbers import Array, Element
from irscope.interpreter.values import either
from irscope.ir.attributes import FAST, entries, flags
from irscope.ir.ops import Op

Flags = frozenset[str]

REWRITING = frozenset(("reassoc", "contract", "arcp", "afn"))
"""The fastmath flags that allow another formula."""
_UNITS = {"isExact": "exact", "nonNeg": "nneg"}
_KNOWN = FAST | {"nsw", "nuw", *_UNITS.values()}


def flags_of(op: Op) -> Flags:
    """As the custom syntax spells them, with `fast` written out."""
    return _flags(op.properties)


@lru_cache(maxsize=1024)
def _flags(properties: str) -> Flags:
    found = entries(properties)
    units = {flag for name, flag in _UNITS.items() if found.get(name, "false") != "false"}
    given = flags(found.get("fastmath")) | flags(found.get("overflowFlags")) | units
    if unknown := given - _KNOWN:
        raise Unsupported(f"its flag {min(unknown)} is not supported")
    return given


def ruled_out(flags: Flags, arrays: Sequence[Array]) -> Any:
    """Where an operand or result breaks `nnan` or `ninf`. None without those flags."""
    poison = None
    for flag, test in (("nnan", np.isnan), ("ninf", np.isinf)):
        for array in arrays if flag in flags else ():
            poison = either(poison, test(array))
    return poison


def wrapped(
    flags: Flags, exact: Any, operands: Sequence[Array], source: Element, result: Array, target: Element
) -> Any:
    """Where a result breaks `nsw` or `nuw`. `exact` computes it on floats, where nothing wraps."""
    poison = None
    for flag in flags & {"nsw", "nuw"}:
        sides = [side if flag == "nsw" else source.unsigned(side) for side in operands]
        got = result if flag == "nsw" else target.unsigned(result)
        # Wrapping moves a result by a multiple of 2^bits, far more than f64's rounding does.
        gap = exact(*(side.astype(np.float64) for side in sides)) - got
        poison = either(poison, np.abs(gap) >= 2.0 ** (target.bits - 1))
    return poison
