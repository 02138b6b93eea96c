"""The costs as rows of text, for the command and for the pane."""

from collections.abc import Iterator, Sequence
from math import ceil
from typing import Literal, NamedTuple

from irscope.costs.stats import OpCost, Stats
from irscope.ir.cost import Bytes
from irscope.support.messages import counted

_BAR = 5
_WIDEST_COLUMN = 24


class Row(NamedTuple):
    text: str
    role: Literal["heading", "item", "warning"] = "item"
    op: int | None = None
    """The op to jump to."""


def rows(stats: Stats, most: int) -> Iterator[Row]:
    """At most `most` items under each heading."""
    yield Row(f"Moved {stats.moved}, padding {stats.padding}", "heading")
    if in_loops := [cost for cost in stats.costs if cost.runs != "1"]:
        said = f"Each op counts once. With the trip counts of {counted(len(in_loops), 'op')} in loops"
        yield Row(f"{said}: moved {stats.moved_with_loops}")
        if unknown := [cost for cost in in_loops if cost.runs is None]:
            said = (
                f"? {counted(len(unknown), 'op')} still once: the trip count is not known, or the size varies"
            )
            yield Row(said, "warning", unknown[0].op)
    if stats.not_counted:
        yield Row(
            f"? {counted(len(stats.not_counted), 'op')} not counted", "warning", stats.not_counted[0].op
        )
    whole, functions = stats.moved, stats.by_function()
    yield from _groups(stats.by_kind(), whole, "", most)
    yield from _section("Worst ops", [(_cells(c), c.op) for c in stats.costs[:most]], len(stats.costs))
    skipped = [((f"line {c.line}", f"{c.name}: {c.uncounted}"), c.op) for c in stats.not_counted[:most]]
    yield from _section("Not counted", skipped, len(stats.not_counted))
    if len(functions) > 1:
        yield from _groups(functions, whole, "Functions, each counted once", most)
    layers = [
        ((f"{r['count']} x {counted(r['ops'], 'op')}", f"line {r['line']}"), None) for r in stats.repeats
    ]
    yield from _section("Repeated layers", layers[:most], len(layers))
    names = [((f"{count:,}", name), None) for name, count in stats.ops.items()]
    yield from _section(counted(sum(stats.ops.values()), "op"), names, len(names))


def _groups(groups: dict[str, Stats], whole: Bytes, heading: str, most: int) -> Iterator[Row]:
    def cells(name: str, group: Stats) -> list[str]:
        moved, padding = group.moved, group.padding
        # A share of a formula would be a guess.
        bar = (
            [] if whole.terms else [("█" * ceil(_BAR * moved.static / (whole.static or 1))).ljust(_BAR, "·")]
        )
        count = f"{len(group.costs):,}"
        return [count, name or "top level", *bar, str(moved), f"padding {padding}" if padding else ""]

    largest = sorted(groups.items(), key=lambda item: -item[1].moved.static)[:most]
    yield from _section(heading, [(cells(*item), item[1].costs[0].op) for item in largest], len(groups))


def _cells(cost: OpCost) -> list[str]:
    runs = "" if cost.runs == "1" else f" x {cost.runs or '?'} runs"
    padding = f"padding {cost.padding}" if cost.padding else ""
    return [f"{cost.moved}{runs}", cost.kind, cost.label, f"line {cost.line}", padding]


def _section(heading: str, items: Sequence[tuple[Sequence[str], int | None]], count: int) -> Iterator[Row]:
    if heading and items:
        yield Row(heading if len(items) == count else f"{heading} ({len(items)} of {count:,})", "heading")
    columns = list(zip(*(cells for cells, _ in items)))
    widths = [min(max(map(len, column)), _WIDEST_COLUMN) for column in columns]
    are_numbers = [all(cell[:1].isdigit() for cell in column) for column in columns]
    for cells, op in items:
        aligned = (
            cell.rjust(width) if is_number else cell.ljust(width)
            for cell, width, is_number in zip(cells, widths, are_numbers)
        )
        yield Row(f"{'  ' * bool(heading)}{'  '.join(aligned)}".rstrip(), op=op)
