"""Amounts of bytes, and what a step does to them."""

from collections import Counter
from collections.abc import Iterable
from itertools import groupby
from typing import TypeVar

from msgspec import Struct

from irscope.support.messages import spelled_sum

Key = TypeVar("Key", str, tuple[str, str])
_UNITS = ("kB", "MB", "GB", "TB", "PB", "EB")
_LONGEST_BRIEF_FORMULA = 24


def spelled_bytes(count: int) -> str:
    """To three digits, in powers of 1000."""
    digits = len(str(abs(rounded := round(count, 3 - len(str(abs(count)))))))
    if digits <= 3 or (power := (digits - 1) // 3) > len(_UNITS):
        return f"{count} B"
    return f"{rounded / 1000**power:g} {_UNITS[power - 1]}"


def summed(terms: Iterable[tuple[Key, int]]) -> tuple[tuple[Key, int], ...]:
    sums: Counter[Key] = Counter()
    for key, number in terms:
        sums[key] += number
    return tuple(sorted(term for term in sums.items() if term[1]))


class Bytes(Struct, frozen=True):
    """A number for the ops whose types are static, plus a formula for the others."""

    static: int = 0
    terms: tuple[tuple[tuple[str, str], int], ...] = ()
    """Each is a function, a product of its values, and a factor."""

    @staticmethod
    def total(amounts: Iterable["Bytes"]) -> "Bytes":
        listed = list(amounts)
        terms = summed(term for amount in listed for term in amount.terms)
        return Bytes(sum(amount.static for amount in listed), terms)

    @property
    def formula(self) -> str:
        """Empty if there is none. Where it spans functions, each part is `@name: (...)`."""
        parts = {
            function: spelled_sum((product, factor) for (_, product), factor in terms)
            for function, terms in groupby(self.terms, key=lambda term: term[0][0])
        }
        if len(parts) == 1:
            return next(iter(parts.values()))
        return " + ".join(f"{function}: ({part})" for function, part in parts.items())

    @property
    def sign(self) -> int:
        """0 if there are none, or if it depends on the sizes."""
        signs = {number > 0 for number in (self.static, *dict(self.terms).values()) if number}
        return 0 if len(signs) != 1 else 1 if True in signs else -1

    @property
    def signed(self) -> str:
        return str(self) if str(self).startswith("-") else f"+{self}"

    def __bool__(self) -> bool:
        return bool(self.static or self.terms)

    def __str__(self) -> str:
        # An op with dynamic types can still move a known number of bytes.
        if not any(product for (_, product), _ in self.terms):
            return spelled_bytes(self.static + sum(factor for _, factor in self.terms))
        formula = f"({self.formula}) B"
        if (functions := len({function for (function, _), _ in self.terms})) > 1:
            formula = f"formulas in {functions} functions"
        return f"{spelled_bytes(self.static)} + {formula}" if self.static else formula


class CostDelta(Struct, frozen=True):
    """False if the totals stay as they are."""

    moved: Bytes = Bytes()
    padding: Bytes = Bytes()
    ops: tuple[tuple[str, int], ...] = ()
    """How many more there are of each kind: `pad`, `pack`, `unpack`, `transpose`, `copy` and `reshape`."""
    uncounted: int = 0
    """How many of the ops that it touched have bytes that cannot be counted."""
    filled: Bytes = Bytes()
    """How many more bytes fills write. The totals leave those out, so they may use up a saving."""
    doubts: tuple[str, ...] = ()
    """Other reasons why a saving may be none."""

    @staticmethod
    def total(costs: Iterable["CostDelta"]) -> "CostDelta":
        listed = list(costs)
        return CostDelta(
            Bytes.total(cost.moved for cost in listed),
            Bytes.total(cost.padding for cost in listed),
            summed(count for cost in listed for count in cost.ops),
            sum(cost.uncounted for cost in listed),
            Bytes.total(cost.filled for cost in listed),
            tuple(dict.fromkeys(doubt for cost in listed for doubt in cost.doubts)),
        )

    def __bool__(self) -> bool:
        return bool(self.moved or self.padding or self.ops or self.uncounted)

    @property
    def net(self) -> Bytes:
        """The bytes moved, less what new fills take back of a saving."""
        is_offset = self.moved.sign < 0 and self.filled.sign >= 0
        return Bytes.total((self.moved, self.filled)) if is_offset else self.moved

    @property
    def sign(self) -> int:
        """Of the net bytes; 0 if they stay, or if it is not known."""
        return 0 if self.uncounted or self.doubts else self.net.sign

    @property
    def brief(self) -> str:
        """The net bytes alone, for a row of a list."""
        net = self.net
        if self.uncounted or self.doubts or len(net.formula) > _LONGEST_BRIEF_FORMULA:
            return f"{'±+-'[self.sign]}? B"
        return net.signed if net else ""

    def as_json(self) -> dict[str, object]:
        return {
            "moved_bytes": self.moved.static,
            "moved_formula": self.moved.formula,
            "padding_bytes": self.padding.static,
            "padding_formula": self.padding.formula,
            "ops": dict(self.ops),
            "not_counted": self.uncounted,
            "filled_bytes": self.filled.static,
            "filled_formula": self.filled.formula,
            "doubts": list(self.doubts),
        }

    def __str__(self) -> str:
        amounts = {"moved": self.moved, "padding": self.padding, "filled": self.filled}
        parts = [f"{name} {amount.signed}" for name, amount in amounts.items() if amount]
        parts += [f"{kind} {count:+}" for kind, count in self.ops]
        parts += [f"{self.uncounted} not counted"] if self.uncounted else []
        return "; ".join((", ".join(parts) or "the totals stay", *(f"but {doubt}" for doubt in self.doubts)))
