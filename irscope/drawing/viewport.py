"""Which part of a layout a pane shows, and what lies under a cell of it."""

from irscope.drawing.geometry import Box, Layout, Point
from irscope.drawing.walking import Spot
from irscope.model.ir import NONE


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


def pinned(box: Box, place: Point) -> Point:
    """The corner that puts a box's anchor at a place in the pane."""
    x, y = anchor_of(box)
    return x - place[0], y - place[1]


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
    return Spot(box.node.key, NONE)
