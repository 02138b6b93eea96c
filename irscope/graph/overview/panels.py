"""An overview as a row of panels: the top level, then the inside of each kind of group, drawn once."""

from collections.abc import Hashable
from heapq import heappop, heappush
from itertools import islice
from typing import NamedTuple

from msgspec.structs import replace

from irscope.graph.overview.groups import Group, Hierarchy
from irscope.graph.overview.hierarchy import hierarchy_of
from irscope.graph.overview.scenes import Overview
from irscope.graph.overview.sequence import has_structure, is_global
from irscope.graph.scene.overlay import Overlay
from irscope.graph.scene.regions import FoldedProgram
from irscope.graph.scene.scene import Line, Node, Scene
from irscope.ir.ops import NONE
from irscope.ir.program import Program

MOST_BOXES = 200
_FEW_OPS, _MANY_OPS = 30, 90


class Panel(NamedTuple):
    group: Group
    scene: Scene


def overview_of(program: Program, overlay: Overlay) -> Overview | None:
    """None for a program that reads better op by op: it is small, or middling and does not repeat itself."""
    folding = FoldedProgram(program, overlay, lambda _: True)
    size, pending = 0, [program.root]
    while pending and size <= _MANY_OPS:
        written = (
            op
            for op in program.children(pending.pop())
            if not (folding.is_inline(op.id) or is_global(folding, op))
        )
        for op in islice(written, _MANY_OPS + 1):
            size += 1
            pending += [op] * has_structure(folding, op)
    if size <= _FEW_OPS:
        return None
    hierarchy = hierarchy_of(program, overlay)
    repeated = (each["count"] * each["ops"] for each in hierarchy.repeats())
    return Overview(hierarchy, overlay) if size > _MANY_OPS or 2 * sum(repeated) > size else None


def top_of(overview: Overview) -> Group:
    """The top level, or the one above it if a function or a module itself has something to report."""
    top, overlay = overview.hierarchy.top, overview.overlay
    around = (group for group in overview.hierarchy.path(top.key) if group.kind == "region")
    return next((g for g in around if g.first in overlay.findings or g.first in overlay.marks), top)


def inside(group: Group) -> Group:
    """What a panel draws for it."""
    return copy if isinstance(copy := group.first_copy, Group) else group


def panels(overview: Overview, levels: int | None = None) -> list[Panel]:
    """Every finding gets its panels. Others are added, those of the most ops first, while the boxes stay few.

    Chains stay closed unless they hold a change. With `levels`, all is opened to that depth instead.
    """
    top = top_of(overview)
    found = [Panel(top, replace(overview.scene(top), caption=_caption(overview, 0, top, top)))]
    boxes = len(found[0].scene.nodes)
    drawn: dict[Hashable, int] = {}
    opens: dict[int, int] = {}
    waiting: list[tuple[bool, int, int, int, int]] = []

    def offer(outer: Group, level: int, copies: int) -> None:
        for group in outer.groups:
            heappush(
                waiting, (group.key not in overview.states, -group.size * copies, -group.key, level, copies)
            )

    offer(top, 1, 1)
    while waiting:
        *_, key, level, copies = heappop(waiting)
        group = overview.hierarchy.groups[-key]
        shown, states = inside(group), overview.states.get(group.key, ())
        kind = shown.key if states else (shown.form, overview.titles.of(shown))
        if kind not in drawn:
            is_urgent = "error" in states or "warning" in states or "unchecked" in states
            is_wanted = bool(states) or (shown.kind not in ("chain", "repeat") and shown.size > 3)
            if not (is_urgent or (is_wanted and boxes < MOST_BOXES if levels is None else level <= levels)):
                continue
            scene = overview.scene(shown)
            if levels is None and not is_urgent and boxes + len(scene.nodes) > MOST_BOXES:
                continue
            boxes, drawn[kind] = boxes + len(scene.nodes), len(found)
            found.append(Panel(shown, replace(scene, caption=_caption(overview, len(found), group, shown))))
            offer(shown, level + 1, copies * group.count)
        opens[group.key] = drawn[kind]
    keys = {node.key for panel in found for node in panel.scene.nodes if node.op != NONE}

    def linked(node: Node) -> Node:
        if node.kind == "connector":
            return replace(node, link=_nearest(overview.hierarchy, node.link, keys))
        if node.key not in opens:
            return node
        first, *others = node.lines
        pointer = Line((*first.spans, (f"  → {_letters(opens[node.key])}", "accent")), kind=first.kind)
        return replace(node, lines=(pointer, *others), link=found[opens[node.key]].group.key)

    return [Panel(group, replace(scene, nodes=tuple(map(linked, scene.nodes)))) for group, scene in found]


def _nearest(hierarchy: Hierarchy, op: int, drawn: set[int]) -> int:
    around = [group.key for group in reversed(hierarchy.path(op))]
    return next((key for key in (op, *around) if key in drawn), NONE)


def _letters(number: int) -> str:
    return (_letters(number // 26 - 1) if number >= 26 else "") + chr(ord("A") + number % 26)


def _caption(overview: Overview, number: int, group: Group, shown: Group) -> str:
    which = f", 1 of {group.count:,}" * (shown is not group)
    return f"{_letters(number)} · {overview.heading(shown)}{which} · {lines_of(overview, shown)}"


def lines_of(overview: Overview, group: Group) -> str:
    first, last = overview.hierarchy.lines(group)
    return f"lines {first}–{last}" if first < last else f"line {first}"
