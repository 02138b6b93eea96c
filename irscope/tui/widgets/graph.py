"""The def-use graph around the selection."""

from asyncio import sleep, to_thread
from collections import deque
from collections.abc import Callable, Mapping, Sequence
from functools import lru_cache
from time import monotonic
from typing import ClassVar

from textual import events, work
from textual.binding import Binding, BindingType

from irscope.graph.layout.geometry import Layout, Point
from irscope.graph.navigation import Spot, Walk
from irscope.graph.render.cells import Run, painted
from irscope.graph.scene.network import untangled
from irscope.graph.scene.overlay import Overlay, Shade
from irscope.graph.scene.regions import FoldedProgram, is_foldable
from irscope.graph.scene.scene import Scene
from irscope.graph.scene.selection import DEFAULT_DEPTH, folding_around, neighbourhood
from irscope.graph.viewport import anchor_of, box_at, spot_in
from irscope.ir.change import Change
from irscope.ir.finding import Finding
from irscope.ir.ops import NONE, ROOT, Op
from irscope.ir.program import Program
from irscope.support.theme import Theme
from irscope.tui.selection import OpChosen
from irscope.tui.widgets.graph_canvas import GraphCanvas

_DEEPEST = 8
_LONGEST_REST = 0.1


class GraphView(GraphCanvas, can_focus=True):
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("up,k", "walk(True)", "producer", show=False),
        Binding("down,j", "walk(False)", "user", show=False),
        Binding("left,h", "sidestep(-1)", "previous sibling", show=False),
        Binding("right,l", "sidestep(1)", "next sibling", show=False),
        Binding("plus,equals_sign", "widen(1)", "widen", key_display="+"),
        Binding("minus", "widen(-1)", "narrow"),
        Binding("space", "fold", "fold"),
        Binding("shift+left,less_than_sign", "pan(-8, 0)", "pan left", show=False),
        Binding("shift+right,greater_than_sign", "pan(8, 0)", "pan right", show=False),
        Binding("shift+up,left_square_bracket", "pan(0, -3)", "pan up", show=False),
        Binding("shift+down,right_square_bracket", "pan(0, 3)", "pan down", show=False),
        Binding("full_stop", "centre", "centre", show=False),
    ]

    def __init__(self) -> None:
        super().__init__()
        self.depth = DEFAULT_DEPTH
        """How many edges from the selection the picture reaches."""
        self._program: Program | None = None
        self._overlay: Overlay
        self._overlay_revision = NONE
        self._change: Change | None = None
        self._findings: Sequence[Finding] = ()
        self._shading: Callable[[Program], Mapping[int, Shade]] | None = None
        self._op, self._value = ROOT, NONE
        self._folds: dict[int, bool] = {}
        self._walk = Walk()
        self._announced: deque[int] = deque()
        self._is_stale = self._is_drawing = False

    def show(
        self,
        program: Program,
        op: Op,
        value: int | None,
        change: Change | None,
        findings: Sequence[Finding],
        theme: Theme,
    ) -> None:
        """`change` is already applied. Cheap: the drawing follows in the background."""
        self.use_theme(theme)
        is_step = program is not self._program or change != self._change
        if is_step or findings != self._findings:
            self._program, self._change, self._findings = program, change, findings
            self._overlay_revision = NONE
        is_echo = op.id in self._announced and not is_step
        while self._announced and self._announced.popleft() != op.id:
            pass
        if is_step or (not is_echo and op.id != self._op):
            self._walk = Walk()
            self._announced.clear()
        # The app echoes each move. While a key is held, the echo is of a move already left behind.
        if not self._announced:
            self._op, self._value = op.id, NONE if value is None else value
        self._redraw(keep_place=is_step or None)

    def shade(self, shading: Callable[[Program], Mapping[int, Shade]] | None) -> None:
        """`shading` is asked again after each step. None takes the shades away."""
        self._shading, self._overlay_revision = shading, NONE
        self._redraw(keep_place=True)

    def _folding(self) -> FoldedProgram | None:
        """None between a step and the `show` that follows it, if the step took the selection away."""
        program = self._program
        if program is None or self._op not in program.ops:
            return None
        if self._overlay_revision != program.revision:
            shades = self._shading(program) if self._shading else None
            self._overlay = Overlay(program, self._change, self._findings, shades)
            self._overlay_revision = program.revision
            self._walk = Walk()
        return folding_around(program, self._overlay, program.ops[self._op], self._value, self._folds)

    def _redraw(self, keep_place: bool | None) -> None:
        """Requests that arrive during a layout merge into one. None leaves `keep_place` as it was asked."""
        if keep_place is not None:
            self.keep_place(keep_place)
        self._is_stale = True
        if not self._is_drawing and self.is_mounted and self.size:
            self._is_drawing = True
            self._draw()

    @work(exclusive=True, group="layout")
    async def _draw(self) -> None:
        try:
            while self._is_stale and (folding := self._folding()):
                self._is_stale, start = False, monotonic()
                scene = neighbourhood(folding, self.depth, 20 + 15 * self.depth, self._walk.origin)
                keep_all = self.depth > DEFAULT_DEPTH or self._folds.get(folding.selected, False)
                drawn = await to_thread(_drawn, scene, self._value, self.size, self._walk.origin, keep_all)
                self.present(*drawn, is_final=not self._is_stale)
                if self._is_stale:
                    # The layout thread shares the interpreter: under a held key it gets at most half.
                    await sleep(min(monotonic() - start, _LONGEST_REST))
        finally:
            self._is_drawing = False

    def on_resize(self) -> None:
        self._redraw(keep_place=False)

    def _choose(self, folding: FoldedProgram, spot: Spot | None, keep_place: bool = False) -> None:
        if spot is None:
            return
        if spot.key in folding.program.ops:
            self._op, self._value = spot
        else:
            self._op, self._value = folding.program.values[spot.key].op, spot.key
        self._announced.append(self._op)
        self.post_message(OpChosen(self._op, None if self._value == NONE else self._value))
        self._redraw(None if keep_place else False)

    def action_walk(self, up: bool) -> None:
        if folding := self._folding():
            self._choose(folding, self._walk.vertically(folding, up))

    def action_sidestep(self, offset: int) -> None:
        if folding := self._folding():
            self._choose(folding, self._walk.sideways(folding, offset))

    def action_widen(self, by: int) -> None:
        if 1 <= self.depth + by <= _DEEPEST:
            self.depth += by
            self._redraw(keep_place=False)

    def action_fold(self) -> None:
        """Folds or unfolds the selected op's regions. With none, folds the region around it."""
        if not (folding := self._folding()):
            return
        op = folding.program.ops[self._op]
        if folding.selected == op.id and not is_foldable(op):
            op = folding.program.ops[op.parent]
        if op.id != ROOT:
            self._folds[op.id] = not folding.is_open(op)
            self._walk = Walk()
            self._choose(folding, Spot(op.id))

    def on_click(self, event: events.Click) -> None:
        cell, folding = self.cell_under(event), self._folding()
        box = box_at(self.layout_shown, *cell) if cell and self.layout_shown else None
        if not (box and cell and folding):
            return
        spot = spot_in(box, cell[1])
        if box.node.kind == "more":
            self.action_widen(1)
        elif spot.key == folding.selected and event.chain > 1:
            if is_foldable(folding.program.ops[self._op]):
                self.action_fold()
        elif spot.key in folding.program.ops or spot.key in folding.program.values:
            self._walk = Walk()
            self.keep_place(True, anchor_of(box))
            self._choose(folding, spot, keep_place=True)


@lru_cache(maxsize=64)
def _drawn(
    scene: Scene, value: int, size: Point, origin: int, keep_all: bool
) -> tuple[Layout, list[list[Run]]]:
    # Graphviz loads here, in the layout thread, and not before the first frame. So does networkx, for a loop.
    from irscope.graph.layout.fitting import fitted

    layout = fitted(untangled(scene), size, origin=origin, keep_all=keep_all)
    return layout, painted(layout, value)
