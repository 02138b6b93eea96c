"""The Elements pane: where the selected op puts each element."""

import textwrap
from typing import ClassVar

from rich.text import Text
from textual import events
from textual.binding import Binding, BindingType
from textual.widget import Widget

from irscope.elements.chain import Chain, Trail, next_size
from irscope.elements.counterexample import chain_showing, free_sizes_of, stage_showing
from irscope.elements.grid import axis_dims, legend, stepped
from irscope.elements.move import Index
from irscope.elements.plane import Plane, plane_of
from irscope.elements.plane_text import PlanePainter
from irscope.elements.sizes import NoElements
from irscope.elements.text import Painter
from irscope.history.tree import Step
from irscope.ir.ops import Op
from irscope.ir.program import Program
from irscope.ir.verdict import SIGNS, Verdict
from irscope.support.theme import Theme

_ROOM_TO_WRAP = 12
"""With fewer lines, the picture to scale has more need of them than the words under it."""


def _selected_op(chain: Chain) -> Op | None:
    return chain.moves[chain.selected].op if chain.moves else None


class ElementsView(Widget, can_focus=True):
    DEFAULT_CSS = "ElementsView { height: 1fr; width: 1fr; }"
    ALLOW_SELECT = False
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("up,k", "move('rows', -1)", "Element above", show=False),
        Binding("down,j", "move('rows', 1)", "Element below", show=False),
        Binding("left,h", "move('columns', -1)", "Element to the left", show=False),
        Binding("right,l", "move('columns', 1)", "Element to the right", show=False),
        Binding("less_than_sign", "move('all', -1)", "Previous in row-major order", show=False),
        Binding("greater_than_sign", "move('all', 1)", "Next in row-major order", show=False),
        Binding("left_square_bracket", "move('held', -1)", "Previous slice", show=False),
        Binding("right_square_bracket", "move('held', 1)", "Next slice", show=False),
        Binding("space,backslash", "next_tensor", "Next tensor", show=False),
        Binding("comma", "choose_size(-1)", "Previous dynamic size", show=False),
        Binding("full_stop", "choose_size(1)", "Next dynamic size", show=False),
        Binding("plus,equals_sign", "change_size(1)", "Larger", show=False),
        Binding("minus", "change_size(-1)", "Smaller", show=False),
    ]

    chain: Chain | None = None
    stage = 0
    """The tensor that the cursor is in."""
    index: Index = ()
    _subject: tuple[Program, Op, Theme] | None = None
    _chosen: tuple[tuple[str, int], ...] = ()
    """The free sizes that the user has changed. They outlast a step, so that before and after compare."""
    _stored: tuple[Step | None, tuple[tuple[str, int], ...]] = None, ()
    """The step on screen, if it stores an element or sizes, and the stored sizes that hold there."""
    _size_index = 0
    _wants_numbers: bool | None = None
    """None leaves it to the tensors' size."""
    _painter: PlanePainter | None = None
    """Of the picture to scale, while that is on screen."""
    _difference: Verdict | None = None
    _reason = "Select a pad, pack, unpack, reshape, transpose or slice."

    def show(
        self,
        program: Program,
        op: Op,
        theme: Theme,
        difference: Verdict | None = None,
        step: Step | None = None,
    ) -> None:
        """It starts at the sizes and the element that a new `step` stores, or else at a new `difference`."""
        noted = step if step and (step.element or step.sizes) else None
        stored = noted, tuple(step.shown_sizes.items() if step else ())
        if stored != self._stored:
            self.chain, self._stored, self._chosen = None, stored, stored[1]
        if difference and difference.counterexample and difference != self._difference and not noted:
            self.chain, self._chosen = None, tuple(free_sizes_of(difference.counterexample).items())
        self._subject, self._difference = (program, op, theme), difference
        if not self._load(dict(self._chosen)) and not self._load({}):
            self.chain = None
        self.refresh()

    @property
    def element(self) -> str:
        """The one under the cursor, as `%x[2, 1]`."""
        return self.chain.stages[self.stage].at(self.index) if self.chain else ""

    def keep_in(self, step: Step) -> None:
        """Stores the element under the cursor, and the sizes."""
        if self.chain:
            step.element, step.sizes = self.element, dict(self.chain.free_sizes)

    def _chain_at(self, chosen: dict[str, int]) -> Chain:
        assert self._subject
        example = self._difference.counterexample if self._difference else None
        return chain_showing(self._subject[0], self._subject[1], example, chosen)

    def _load(self, chosen: dict[str, int]) -> bool:
        try:
            chain = self._chain_at(chosen)
        except NoElements as reason:
            self._reason = str(reason)
            return False
        previous, self.chain, self._chosen = self.chain, chain, tuple(chosen.items())
        if previous is None or (previous.stages, previous.selected) != (chain.stages, chain.selected):
            noted = self._stored[0]
            start = (noted and chain.find(noted.element)) or self._differing(chain)
            if previous is None or _selected_op(previous) != _selected_op(chain):
                self._wants_numbers = True if start else None
            self._painter = None
            self._enter(chain, *(start or (chain.selected, None)))
        return True

    def _differing(self, chain: Chain) -> tuple[int, Index | None] | None:
        if self._subject and (example := self._difference and self._difference.counterexample):
            stage = stage_showing(self._subject[0], chain, example)
            return None if stage is None else (stage, example.index)
        return None

    def _enter(self, chain: Chain, stage: int, index: Index | None = None) -> None:
        """Without an index, the cursor starts at the edge where padding begins."""
        if index is None:
            known = (trail[stage] for trail in chain.corners() if trail[stage] is not None)
            index = next(known, None) or (0,) * len(chain.stages[stage].shape)
        self.stage, self.index = stage, index
        self.refresh()

    def action_move(self, along: str, by: int) -> None:
        if self.chain:
            shape = self.chain.stages[self.stage].shape
            rows, columns = axis_dims(shape)
            held = tuple(dim for dim in range(len(shape)) if dim not in rows + columns)
            dims = {"rows": rows, "columns": columns, "held": held, "all": tuple(range(len(shape)))}[along]
            if self._painter and self._plane_shown(self.chain) and along != "all":
                # Keys can run ahead of the picture, which may still be of another move.
                for side in self._painter.plane.sides:
                    if side.stage == self.chain.stages[self.stage]:
                        dims, step = self._painter.stride(side, along)
                        by *= step
            self._enter(self.chain, self.stage, stepped(self.index, shape, dims, by))

    def switch(self) -> None:
        """From the picture to scale to the numbers, or back."""
        if self.chain:
            self._wants_numbers = self._plane_shown(self.chain) is not None
            self.refresh()

    def _move(self, chain: Chain) -> int:
        """The one whose two sides are drawn."""
        return min(max(chain.selected, self.stage - 1), self.stage)

    def _plane_shown(self, chain: Chain) -> Plane | None:
        plane = plane_of(chain, self._move(chain)) if chain.moves else None
        is_shown = plane and (plane.is_large if self._wants_numbers is None else not self._wants_numbers)
        return plane if is_shown else None

    def action_next_tensor(self) -> None:
        if self.chain:
            stage = (self.stage + 1) % len(self.chain.stages)
            self._enter(self.chain, stage, self.chain.trail(self.stage, self.index)[stage])

    def action_choose_size(self, by: int) -> None:
        self._size_index += by
        self.refresh()

    def action_change_size(self, by: int) -> None:
        if not self.chain or not self.chain.free_sizes:
            return
        name = list(self.chain.free_sizes)[self._size_index % len(self.chain.free_sizes)]
        if changed := next_size(self._chain_at, self.chain, dict(self._chosen), name, by):
            self._load(changed[1])
            self.refresh()
        else:
            self.app.bell()

    def on_click(self, event: events.Click) -> None:
        if self.chain and (element := event.style.meta.get("element")):
            self._enter(self.chain, element[0], tuple(element[1]))
        elif self.chain and self._painter and (square := event.style.meta.get("square")):
            side = next(side for side in self._painter.plane.sides if side.number == square[0])
            shape = side.stage.shape
            index = self.chain.trail(self.stage, self.index)[side.number] or (0,) * len(shape)
            self._wants_numbers = True
            index = side.columns.moved(side.rows.moved(index, shape, square[1]), shape, square[2])
            self._enter(self.chain, side.number, index)

    def render(self) -> Text:
        if not self.chain or not self._subject:
            return Text(self._reason)
        lines = self._lines(self.chain, self._subject[2], *self.size)
        for line in lines:
            line.truncate(self.size.width, overflow="ellipsis")
        return Text("\n", no_wrap=True).join(lines)

    def _lines(self, chain: Chain, theme: Theme, width: int, height: int) -> list[Text]:
        trail = chain.trail(self.stage, self.index)
        move = self._move(chain)
        painter = Painter(chain, theme, trail, self.stage)
        head = [self._title(chain, theme)]
        if self._difference and self._differing(chain):
            guard = [f"Proved right only if {self._difference.guard}."] * bool(self._difference.guard)
            said = [f"{SIGNS['different']} {self._difference.headline}", *guard]
            head += self._wrapped([Text(line, theme.error) for line in said], width)
        free_sizes = [self._sizes_line(chain, theme, width)] if chain.free_sizes else []
        self._painter = None
        if not chain.moves:
            foot = [Text(chain.stages[0].at(self.index), theme.accent), *free_sizes]
            foot += self._wrapped([Text(legend(chain), theme.muted)], width) * (height >= _ROOM_TO_WRAP)
            return head + painter.alone(width, height - len(head) - len(foot)) + foot
        if plane := self._plane_shown(chain):
            said = chain.explain(trail, move)
            lines = self._to_scale(
                plane, trail, theme, head, [*free_sizes, Text("".join(said[:1]), theme.accent)]
            )
            sums = self._wrapped([Text(f"  {line}") for line in said[1:]], width)
            return lines[:-1] + sums * (len(lines) + len(sums) <= height) + lines[-1:]
        explained = [
            [Text(f"  {line}") if place else Text(line, theme.accent) for place, line in enumerate(lines)]
            for lines in (chain.explain(trail, number) for number in range(len(chain.moves)))
        ]
        # The room kept for the arithmetic does not follow the cursor, so the grids stay still.
        kept = min(max(height // 3, 2), 5) + len(free_sizes)
        lines = head + painter.side_by_side(move, width, height - len(head) - kept)
        spare = height - len(lines) - len(free_sizes)
        whole = [line for block in explained for line in block]
        # A cut line loses its result, so wrapping this move's lines comes before showing the others'.
        wordings = (self._wrapped(whole, width), self._wrapped(explained[move], width))
        shown = next((each for each in wordings if len(each) <= spare), explained[move][: max(spare, 0)])
        lines += [Text()] * (spare > len(shown)) + shown + free_sizes
        for extra in self._extras(painter, move, width):
            if len(lines) + len(extra) <= height:
                lines += extra
        return lines

    def _title(self, chain: Chain, theme: Theme) -> Text:
        assert self._subject
        if not chain.moves:
            return Text.assemble((self._subject[1].name, theme.op), f" computes {chain.stages[0].name}")
        number = self._move(chain)
        move, count = chain.moves[number], f"{number + 1}/{len(chain.moves)} " * (len(chain.moves) > 1)
        return Text.assemble((count, theme.muted), (move.op.name, theme.op), f" {move.summary}")

    def _to_scale(
        self, plane: Plane, trail: Trail, theme: Theme, head: list[Text], foot: list[Text]
    ) -> list[Text]:
        width, room = self.size.width, self.size.height - len(head) - len(foot)
        hint = [Text("v or a click shows the numbers", theme.muted)]
        kept = len(hint)
        # The facts tell of the picture's scale, which depends on the room that they leave.
        while True:
            self._painter = painter = PlanePainter(plane, theme, width, room - kept)
            facts = [Text(fact) for fact in painter.facts()]
            facts = self._wrapped(facts, width) if room >= _ROOM_TO_WRAP else facts
            if len(facts) + len(hint) <= kept:
                return [*head, *painter.lines(trail, self.stage), *facts, *foot, *hint]
            kept = len(facts) + len(hint)

    def _wrapped(self, lines: list[Text], width: int) -> list[Text]:
        return [
            Text(part, line.style)
            for line in lines
            for part in textwrap.wrap(line.plain, max(width, 8), subsequent_indent="    ")
        ]

    def _extras(self, painter: Painter, move: int, width: int) -> list[list[Text]]:
        """What is added, part by part, while there is room."""
        chain, muted = painter.chain, painter.theme.muted
        margin = max(len(stage.name) for stage in chain.stages) + 1
        strips = [
            Text.assemble(chain.stages[stage].name.ljust(margin), painter.strip(stage, width - margin))
            for stage in (move, move + 1)
        ]
        hatching = " ╱╱ is padding." * any(move.filler and move.pads for move in chain.moves)
        keys = "arrows move · \\ other tensor · v to scale"
        if any(len(stage.shape) > 4 for stage in chain.stages):
            keys += " · [ ] slice"
        return [
            [Text(keys, muted)],
            [Text(), Text("In row-major order:", muted), *strips],
            [Text(), *Text(legend(chain) + hatching, muted).wrap(self.app.console, max(width, 1))],
        ]

    def _sizes_line(self, chain: Chain, theme: Theme, width: int) -> Text:
        free_sizes = [Text(f"{name} = {number}") for name, number in chain.free_sizes.items()]
        chosen = self._size_index % len(free_sizes)
        free_sizes[chosen] = Text(f"‹{free_sizes[chosen]}›", f"bold {theme.accent}")
        hint = Text("+ - change" + (" · , . choose" if len(free_sizes) > 1 else ""), theme.muted)
        whole = Text("  ").join([*free_sizes, hint])
        return whole if whole.cell_len <= width else Text("  ").join([free_sizes[chosen], hint])
