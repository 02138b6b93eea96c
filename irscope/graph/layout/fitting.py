"""Lays a neighbourhood out so that a pane shows the selection with its producers and users."""

from collections.abc import Iterator

from irscope.graph.layout.geometry import Layout, Point
from irscope.graph.layout.layout import laid_out
from irscope.graph.scene.condensing import as_bare, as_chips, as_headlines, as_names, only
from irscope.graph.scene.scene import Scene
from irscope.graph.viewport import fits

_ROWS_FOR_DETAIL, _ROWS_FOR_BOXES = 18, 12


def fitted(scene: Scene, size: Point, *, origin: int, keep_all: bool) -> Layout:
    """The fullest drawing that does. Failing that, the neighbours that fit, with `origin` among them.

    With `keep_all` the boxes may shrink, but none is dropped: the user asked for them, and can pan.
    """
    wanted = scene.neighbours()
    if size[1] < _ROWS_FOR_DETAIL:
        wanted |= scene.neighbours(removed=True)
    for plainer in _ever_plainer(scene, size, origin, keep_all):
        layout = laid_out(plainer)
        if fits([box for box in layout.boxes if box.node.key in wanted], size):
            break
    return layout


def _ever_plainer(scene: Scene, size: Point, origin: int, keep_all: bool) -> Iterator[Scene]:
    columns, rows = size
    if rows >= _ROWS_FOR_DETAIL:
        yield scene
    if rows >= _ROWS_FOR_BOXES:
        yield as_headlines(scene)
    near = scene if keep_all else only(scene, scene.neighbours())
    if rows >= _ROWS_FOR_BOXES and near != scene:
        yield as_headlines(near)
    yield (chips := as_chips(near))
    yield (bare := as_bare(chips, columns))
    yield (names := as_names(bare))
    if not keep_all:
        yield from (only(names, keys) for keys in _ever_fewer(names, origin, columns))


def _ever_fewer(scene: Scene, origin: int, columns: int) -> Iterator[set[int]]:
    """Thins the wider of the rows above and below the selection. Faults and `origin` are the last to go."""
    width = {node.key: len(node.lines[0].text) + 2 for node in scene.nodes}
    faulty = {key for edge in scene.edges if edge.state in ("error", "warning") for key in edge.ends}
    ends = sorted(
        dict.fromkeys(edge.ends for edge in scene.edges),
        key=lambda pair: (origin not in pair, not faulty.issuperset(pair)),
    )
    above = [top for top, bottom in ends if bottom == scene.selected]
    below = [bottom for top, bottom in ends if top == scene.selected]

    def span(row: list[int]) -> int:
        return sum(width[key] + 2 for key in row) - 2

    while above or below:
        max(above, below, key=lambda row: (len(row) > 1, span(row))).pop()
        # A row that is plainly too wide is not worth a layout.
        if all(len(row) <= 1 or span(row) <= columns for row in (above, below)):
            yield {scene.selected, *above, *below}
