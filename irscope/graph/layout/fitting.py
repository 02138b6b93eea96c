"""Lays a neighbourhood out so that a pane shows the selection with its producers and users."""

from collections.abc import Iterator
from itertools import pairwise, product

from msgspec.structs import replace

from irscope.graph.layout.geometry import Layout, Point
from irscope.graph.layout.layout import laid_out
from irscope.graph.scene.condensing import as_bare, as_chips, as_headlines, as_names, as_numbered, only
from irscope.graph.scene.scene import Node, Scene
from irscope.graph.viewport import centred, fits, in_view, revealing, selected_box

_ROWS_FOR_A_STEP, _MOST_OF_A_STEP = 18, 10
_ROWS_FOR_MORE = 3
_FORMS = sorted(product(range(3), repeat=2), key=lambda forms: (max(forms), sum(forms), forms))
"""Of the producers and of the users: 0 for boxes, 1 for headlines and 2 for chips."""
_PASSING = 4
"""The columns that an edge takes in a row that it passes."""


def fitted(scene: Scene, size: Point, *, origin: int, keep_all: bool) -> Layout:
    """The fullest drawing of which no box is cut. `origin` is the last neighbour to be dropped.

    With `keep_all` the user asked for the further boxes, and can pan. They shrink, and are dropped only
    where they would push the selection's neighbours out of the pane.
    """
    near = scene.neighbours()
    if keep_all and (layout := _keeping_most(scene, near, size)):
        return layout
    if _may_fit_whole(scene, size) and _is_whole(whole := laid_out(scene), size):
        return whole
    if layout := _fullest(scene, near, size):
        return layout
    plainest = _ever_plainer(only(as_chips(scene, near - {scene.selected}), near), size[0])[-1]
    for keys in _ever_fewer(plainest, origin):
        if _fitting(only(plainest, keys), size) and (layout := _fullest(only(scene, keys), keys, size)):
            return layout
    return laid_out(only(plainest, {scene.selected}))


def _may_fit_whole(scene: Scene, size: Point) -> bool:
    """Boxes seldom cover more than a third of a picture."""
    return 3 * sum(_width(node) * _height(node) for node in scene.nodes) <= size[0] * size[1]


def _fullest(scene: Scene, near: set[int], size: Point) -> Layout | None:
    """None if the neighbours do not all fit, however little is said of them."""
    tried = set()
    for condensed, keys in _ever_smaller(scene, near, size[1]):
        if (part := only(condensed, keys)) not in tried:
            tried.add(part)
            if layout := _fitting(part, size):
                return _with_more(layout, condensed, size)
    return next(filter(None, (_fitting(plainer, size) for plainer in _ever_plainer(part, size[0]))), None)


def _keeping_most(scene: Scene, near: set[int], size: Point) -> Layout | None:
    """The nearest nodes: all, or half as many, and so on. None if only the neighbours would be left."""
    keys = _nearest_first(scene, near)
    others = set(keys) - {scene.selected}
    chips = only(as_chips(scene, others), keys)
    forms = [scene, as_headlines(scene, others), chips, *_ever_plainer(chips, size[0])]
    while len(keys) > len(near):
        for layout in map(laid_out, dict.fromkeys(forms)):
            if fits([box for box in layout.boxes if box.node.key in near], size):
                return layout
        keys = keys[: (len(keys) + len(near)) // 2]
        part = only(chips, set(keys))
        forms = [part, _ever_plainer(part, size[0])[0]]
    return None


def _nearest_first(scene: Scene, near: set[int]) -> list[int]:
    keys = [node.key for node in scene.nodes if node.key in near]
    for key in keys:
        keys += {end: 0 for edge in scene.edges if key in edge.ends for end in edge.ends if end not in keys}
    return [*keys, *(node.key for node in scene.nodes if node.key not in keys)]


def _ever_smaller(scene: Scene, near: set[int], rows: int) -> Iterator[tuple[Scene, set[int]]]:
    """The scene with the nodes that must be shown. The producers and the users shrink separately."""
    step = near | scene.neighbours(removed=True) | {node.key for node in scene.nodes if node.state}
    shows_step = rows >= _ROWS_FOR_A_STEP and len(near) < len(step) <= _MOST_OF_A_STEP
    above, below = ({node.key for node in side} for side in _sides(scene))
    for keys in (step, near) if shows_step else (near,):
        rest = keys - above - below - {scene.selected}
        for upper, lower in _FORMS:
            forms = ((upper, above & keys), (lower, below & keys), (max(upper, lower), rest))
            headlines, chips = (
                {key for own, side in forms if own == form for key in side} for form in (1, 2)
            )
            yield as_chips(as_headlines(scene, headlines), chips), keys


def _ever_plainer(chips: Scene, columns: int) -> list[Scene]:
    bare, brief = (as_bare(each, columns) for each in (chips, as_headlines(chips, {chips.selected})))
    return [bare, brief, as_names(bare), as_names(brief), as_numbered(as_names(brief))]


def _ever_fewer(scene: Scene, origin: int) -> Iterator[set[int]]:
    """Thins the longer of the rows above and below the selection. Faults and `origin` are the last to go."""
    faulty = {key for edge in scene.edges if edge.state in ("error", "warning") for key in edge.ends}
    above, below = (
        [node.key for node in sorted(side, key=lambda node: (node.key != origin, node.key not in faulty))]
        for side in _sides(scene)
    )
    while above or below:
        max(below, above, key=len).pop()
        yield {scene.selected, *above, *below}


def _sides(scene: Scene) -> tuple[list[Node], list[Node]]:
    """The nodes that an edge joins to the selection from above, and from below."""
    ends = {edge.ends for edge in scene.edges}
    above = [node for node in scene.nodes if (node.key, scene.selected) in ends]
    return above, [node for node in scene.nodes if (scene.selected, node.key) in ends]


def _width(node: Node) -> int:
    return max(len(line.text) for line in node.lines) + (2 if node.is_chip else 4)


def _height(node: Node) -> int:
    return 1 if node.is_chip else len(node.lines) + 2


def _in_rows(nodes: list[Node], columns: int, *, share_edge: bool) -> list[list[Node]]:
    """From the row that is next to the selection outward. The edges of the further rows pass the nearer."""
    rows: list[list[Node]] = []
    room = 0
    for placed, node in enumerate(nodes, 1):
        further = len(nodes) - placed
        passing = _PASSING * (min(further, 1) if share_edge else further)
        if not rows or _width(node) + passing > room:
            rows.append([])
            room = columns
        rows[-1].append(node)
        room -= _width(node) + 2
    return rows


def _least_height(scene: Scene, rows: list[list[Node]]) -> int:
    """Each row has a line of types below it. Above it are its roles, and a track if edges join there."""
    labelled = {edge.target for edge in scene.edges if edge.role and not edge.upward}
    height = -1
    for upper, row in pairwise([[], *filter(None, rows)]):
        has_track = bool(upper) and len(upper) != len(row)
        height += max(map(_height, row)) + 1 + any(node.key in labelled for node in row) + has_track
    return height


def _fitting(scene: Scene, size: Point) -> Layout | None:
    """Neighbours that are too wide for one row take several. A plainly hopeless scene gets no layout."""
    columns, rows = size
    if max(map(_width, scene.nodes), default=0) > columns:
        return None
    place = {node.key: index for index, node in enumerate(scene.nodes)}
    # Where data flows against the text, rows in the text's order could close a loop.
    may_stack = all(place[edge.ends[0]] < place[edge.ends[1]] for edge in scene.edges)
    (above, below), tried = _sides(scene), set()
    selection = [node for node in scene.nodes if node.key == scene.selected]
    # Graphviz centres a box over its edge, so a row can come out wider than its boxes.
    for room in (columns, columns * 2 // 3):
        upper = _in_rows(above[::-1], room, share_edge=False)[::-1]
        lower = _in_rows(below, room, share_edge=True)
        if _least_height(scene, [*upper, selection, *lower]) > rows:
            return None
        pairs = (pair for side in (upper, lower) for two in pairwise(side) for pair in product(*two))
        stacked = tuple((high.key, low.key) for high, low in pairs if may_stack)
        if stacked not in tried:
            tried.add(stacked)
            layout = laid_out(replace(scene, stacked=stacked))
            if _is_whole(layout, size):
                return layout
            if not fits(layout.boxes, (layout.width, rows)):
                return None
    return None


def _is_whole(layout: Layout, size: Point) -> bool:
    """Beside chips, which are the last resort, the end of a label may be cut."""
    has_chips = any(box.node.is_chip for box in layout.boxes)
    return fits(layout.boxes, size) and (has_chips or layout.width <= size[0])


def _with_more(layout: Layout, scene: Scene, size: Point) -> Layout:
    """Fills the room that is left with the ops further away: as boxes if all fit, or else as chips."""
    drawn = {node.key for node in layout.scene.nodes}
    further = {node.key for node in scene.nodes} - drawn
    if not further or (size[1] - layout.height < _ROWS_FOR_MORE and size[0] < 2 * layout.width):
        return layout
    wide = replace(scene, stacked=layout.scene.stacked)
    has_chips = any(node.is_chip for node in layout.scene.nodes)
    best = layout
    for candidate in (wide, as_chips(wide, further))[has_chips:]:
        if (found := _part_in_view(only(candidate, drawn | further), drawn, size)) and len(found.boxes) > len(
            best.boxes
        ):
            best = found
        if len(best.boxes) == len(scene.nodes):
            break
    return best


def _part_in_view(scene: Scene, needed: set[int], size: Point) -> Layout | None:
    """All of a scene, or else the boxes round the needed ones that the pane would show whole."""
    layout = laid_out(scene)
    if _is_whole(layout, size) or not (box := selected_box(layout)):
        return layout
    corner = revealing(layout, box, centred(layout, box, size), size)
    shown = {other.node.key for other in in_view(layout, corner, size)}
    keys = set(needed)
    while (
        joined := {key for edge in scene.edges if keys & set(edge.ends) for key in edge.ends} & shown - keys
    ):
        keys |= joined
    if keys == needed:
        return None
    layout = laid_out(only(scene, keys))
    return layout if _is_whole(layout, size) else None
