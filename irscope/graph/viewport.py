"""Which part of a layout a pane shows, and what lies under a cell of it."""

from collections.abc import Iterable, Sequence

from irscope.graph.layout.geometry import Box, Layout, Point
from irscope.graph.navigation import Spot

_Area = tuple[int, int, int, int]
"""Left, top, and one past the right and the bottom."""


def selected_box(layout: Layout) -> Box | None:
    return next((box for box in layout.boxes if box.node.key == layout.scene.selected), None)


def anchor_of(box: Box) -> Point:
    """The cell that stays put when a box is redrawn: the middle of its first row."""
    return box.centre, box.y + 1


def centred(layout: Layout, box: Box, size: Point) -> Point:
    """The layout's cell for the pane's top left: the box mid-pane, but no room wasted beyond an edge."""

    def along(start: int, length: int, whole: int, room: int) -> int:
        if whole <= room:
            return (whole - room) // 2
        return max(0, min(start + (length - room) // 2, start, whole - room))

    return along(box.x, box.width, layout.width, size[0]), along(box.y, box.height, layout.height, size[1])


def fits(boxes: Sequence[Box], size: Point) -> bool:
    return not boxes or _is_within(_bounds([_area(box) for box in boxes]), size)


def in_view(layout: Layout, corner: Point, size: Point) -> list[Box]:
    """The boxes that the pane shows whole."""
    pane = (*corner, corner[0] + size[0], corner[1] + size[1])
    return [box for box in layout.boxes if _bounds((pane, _area(box))) == pane]


def revealing(layout: Layout, box: Box, corner: Point, size: Point) -> Point:
    """The nearest corner that shows the box, then as many neighbours, other boxes and labels as fit."""
    near = layout.scene.neighbours()

    def rank(other: Box) -> tuple[bool, bool, int]:
        distance = abs(other.centre - box.centre) + 2 * abs(other.y - box.y)
        return other.node.key not in near, not other.node.state, distance

    area = _grown(_area(box), map(_area, sorted(layout.boxes, key=rank)), size)
    # All of the picture's width, and all of its height, where the pane has room for it.
    whole = ((0, area[1], layout.width, area[3]), (area[0], 0, area[2], layout.height))
    area = _grown(area, whole, size)
    left, top, right, bottom = area
    labels = [(label.x, label.y, label.x + len(label.text), label.y + 1) for label in layout.labels]
    touching = (a for a in labels if top <= a[1] <= bottom and a[0] <= right and a[2] >= left)
    left, top, right, bottom = _grown(area, touching, size)
    return min(max(corner[0], right - size[0]), left), min(max(corner[1], bottom - size[1]), top)


def _area(box: Box) -> _Area:
    return box.x, box.y, box.x + box.width, box.y + box.height


def _bounds(areas: Sequence[_Area]) -> _Area:
    lefts, tops, rights, bottoms = zip(*areas)
    return min(lefts), min(tops), max(rights), max(bottoms)


def _grown(area: _Area, others: Iterable[_Area], size: Point) -> _Area:
    for other in others:
        if _is_within(larger := _bounds((area, other)), size):
            area = larger
    return area


def _is_within(area: _Area, size: Point) -> bool:
    return area[2] - area[0] <= size[0] and area[3] - area[1] <= size[1]


def within_reach(layout: Layout, corner: Point, size: Point) -> Point:
    """Panning stops while half the pane, or all of a small layout, is still in use."""

    def along(start: int, whole: int, room: int) -> int:
        kept = min(whole, room // 2)
        return max(kept - room, min(start, whole - kept))

    return along(corner[0], layout.width, size[0]), along(corner[1], layout.height, size[1])


def box_at(layout: Layout, x: int, y: int) -> Box | None:
    return next((b for b in layout.boxes if b.x <= x < b.x + b.width and b.y <= y < b.y + b.height), None)


def spot_in(box: Box, y: int) -> Spot:
    """A box's node, or the inline operand on one of its rows."""
    row = y - box.y - 1
    if 0 <= row < len(box.node.lines) and (line := box.node.lines[row]).ops:
        return Spot(line.ops[0], line.value)
    return Spot(box.node.key)
