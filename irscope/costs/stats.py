"""The costs of a program, as plain data and as JSON."""

from collections import Counter
from typing import Any

from msgspec import Struct
from msgspec.structs import asdict, replace

from irscope.ir.cost import Bytes

KINDS = ("pack", "unpack", "transpose", "pad", "copy")
MOST_LISTED = 20


class OpCost(Struct, frozen=True):
    op: int
    name: str
    kind: str
    label: str
    line: int
    function: str
    moved: Bytes
    padding: Bytes
    """These two are for one run of it."""
    runs: str | None = "1"
    """How often its loops run it, as a number or a formula; None if that is not known."""
    moved_in_all_runs: Bytes = Bytes()
    """With one run, if `runs` is not known."""
    uncounted: str = ""
    """Why its bytes cannot be told."""

    @property
    def rank(self) -> tuple[bool, int]:
        """A formula has no bound, so it comes before any number."""
        amount = self.moved_in_all_runs
        is_unbounded = any(product for (_, product), _ in amount.terms)
        return not is_unbounded, -amount.static - sum(factor for _, factor in amount.terms)


class Stats(Struct, frozen=True):
    ops: dict[str, int]
    """By name, the commonest first."""
    costs: list[OpCost]
    """Of each op that moves data, the worst first."""
    not_counted: list[OpCost]
    repeats: list[dict[str, int]] = []
    """The `count`, `ops` and `line` of each repeated layer, the largest first."""
    notices: list[str] = []

    @staticmethod
    def of_chunks(chunks: dict[int, "Stats"]) -> "Stats":
        """Chunks use the same names, so each function is called by its chunk too."""

        def named(chunk: int, cost: OpCost) -> OpCost:
            function = f"chunk {chunk} {cost.function}".strip()
            renamed = {
                field: Bytes(old.static, tuple(((function, product), n) for (_, product), n in old.terms))
                for field, old in asdict(cost).items()
                if isinstance(old, Bytes)
            }
            return replace(cost, function=function, **renamed)

        ops = sum((Counter(each.ops) for each in chunks.values()), Counter[str]())
        costs = [named(chunk, cost) for chunk, each in chunks.items() for cost in each.costs]
        repeats = [repeat for each in chunks.values() for repeat in each.repeats]
        return Stats(
            dict(ops.most_common()),
            sorted(costs, key=lambda cost: cost.rank),
            [named(chunk, cost) for chunk, each in chunks.items() for cost in each.not_counted],
            sorted(repeats, key=lambda repeat: -repeat["count"] * repeat["ops"]),
            [f"chunk {chunk}: {notice}" for chunk, each in chunks.items() for notice in each.notices],
        )

    @property
    def moved(self) -> Bytes:
        """With each op counted once."""
        return Bytes.total(cost.moved for cost in self.costs)

    @property
    def padding(self) -> Bytes:
        return Bytes.total(cost.padding for cost in self.costs)

    @property
    def moved_bytes(self) -> int:
        """By the ops whose types are static."""
        return self.moved.static

    @property
    def padding_bytes(self) -> int:
        return self.padding.static

    @property
    def moved_with_loops(self) -> Bytes:
        return Bytes.total(cost.moved_in_all_runs for cost in self.costs)

    def by_kind(self) -> dict[str, "Stats"]:
        groups = self._grouped("kind")
        return {kind: groups[kind] for kind in KINDS if kind in groups}

    def by_function(self) -> dict[str, "Stats"]:
        return self._grouped("function")

    def _grouped(self, field: str) -> dict[str, "Stats"]:
        groups: dict[str, list[OpCost]] = {}
        for cost in self.costs:
            groups.setdefault(getattr(cost, field), []).append(cost)
        return {key: Stats(dict(Counter(c.name for c in costs)), costs, []) for key, costs in groups.items()}

    def as_json(self) -> dict[str, Any]:
        def place(cost: OpCost) -> dict[str, object]:
            return {"op": cost.name, "value": cost.label, "line": cost.line, "function": cost.function}

        def totals(groups: dict[str, Stats]) -> dict[str, object]:
            return {key: {"count": len(each.costs), **_amounts(each)} for key, each in groups.items()}

        with_loops = self.moved_with_loops
        return {
            "ops": self.ops,
            **_amounts(self),
            "repeats": self.repeats,
            "kinds": totals(self.by_kind()),
            "functions": totals(self.by_function()),
            "with_loops": {
                "moved_bytes": with_loops.static,
                "moved_formula": with_loops.formula,
                "unknown_runs": [place(cost) for cost in self.costs if cost.runs is None],
            },
            "worst": [{**place(c), **_amounts(c), "runs": c.runs} for c in self.costs[:MOST_LISTED]],
            "not_counted": [{**place(cost), "reason": cost.uncounted} for cost in self.not_counted],
            "notices": self.notices,
        }


def _amounts(owner: Stats | OpCost) -> dict[str, object]:
    moved, padding = owner.moved, owner.padding
    return {
        "padding_bytes": padding.static,
        "moved_bytes": moved.static,
        "padding_formula": padding.formula,
        "moved_formula": moved.formula,
    }
