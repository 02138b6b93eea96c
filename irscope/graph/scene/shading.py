"""Shades the ops, and the groups of an overview, by the bytes that they move or pad."""

from collections.abc import Iterable, Sequence

from irscope.costs.stats import OpCost
from irscope.graph.scene.overlay import Shade
from irscope.ir.cost import Bytes
from irscope.support.errors import UserError

MEASURES = ("moved", "padding")
_LONGEST_FORMULA = 40


class CostShades(dict[int, Shade]):
    """An op weighs its share of the worst op's bytes, and a group its share of all. A formula weighs 1."""

    def __init__(self, costs: Sequence[OpCost], measure: str) -> None:
        if measure not in MEASURES:
            raise UserError(f"a graph is shaded by {' or '.join(MEASURES)}, not by '{measure}'")
        self._measure = measure
        self._amounts: dict[int, Bytes] = {c.op: amount for c in costs if (amount := getattr(c, measure))}
        numbers = [amount.static for amount in self._amounts.values()]
        self._total, worst = sum(numbers), max(numbers, default=0)
        for cost in costs:
            if cost.op in self._amounts:
                runs = "" if cost.runs == "1" else f", {cost.runs or '?'} times"
                self[cost.op] = self._shade(self._amounts[cost.op], worst, runs)

    def of_group(self, ops: Iterable[int]) -> Shade | None:
        amount = Bytes.total(self._amounts[op] for op in ops if op in self._amounts)
        if not amount:
            return None
        share = "" if amount.terms else f", {amount.static / self._total:.0%}"
        return self._shade(amount, self._total, share)

    def _shade(self, amount: Bytes, most: int, remark: str) -> Shade:
        spelled = str(amount) if len(amount.formula) <= _LONGEST_FORMULA else "? B"
        return Shade(1 if amount.terms else amount.static / most, f"{spelled} {self._measure}{remark}")
