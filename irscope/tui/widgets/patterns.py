"""The patterns at the selected op: those that apply, the near misses, and the rest folded into one line."""

from collections.abc import Callable
from typing import ClassVar

from rich.text import Text
from textual.binding import Binding, BindingType
from textual.strip import Strip

from irscope.ir.offers import Offer, PatternInfo
from irscope.ir.program import Program
from irscope.support.theme import Theme
from irscope.tui import glyphs
from irscope.tui.text import plain
from irscope.tui.widgets.scroller import Menu


class PatternsView(Menu):
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("space", "fold", show=False),
        Binding("left,h", "fold(True)", show=False),
        Binding("right,l", "fold(False)", show=False),
    ]

    def __init__(self, theme: Theme, apply: Callable[[], None]) -> None:
        super().__init__(theme, id="patterns")
        self.infos: dict[str, PatternInfo] = {}
        self.offers: list[Offer] = []
        self.about: object = None
        """The op and step that the offers are for."""
        self._empty = self._producers = ""
        self._rows: list[Offer | None] = []
        """None is the line of the folded offers."""
        self._foldable: list[Offer] = []
        self._is_folded = True
        self._apply = apply

    def show(self, about: object, offers: list[Offer], when_empty: str, program: Program) -> None:
        self.about, self.offers, self._empty = about, offers, when_empty
        wrong = [offer for offer in offers if offer.wrong_producers is not None]
        self._foldable = wrong if len(wrong) > 1 else []
        operands = dict.fromkeys(value for offer in wrong for value in offer.wrong_producers or ())
        self._producers = ", ".join(_origin(program, value) for value in operands if value in program.values)
        self._list()
        self.top = 0, 0
        self.place_cursor(0)

    def _list(self) -> None:
        self._rows = [offer for offer in self.offers if offer not in self._foldable]
        if self._foldable:
            self._rows += [None] if self._is_folded else [None, *self._foldable]

    def action_fold(self, fold: bool | None = None) -> None:
        if self._foldable:
            self._is_folded = not self._is_folded if fold is None else fold
            self._list()
            line = self._rows.index(None)
            self.place_cursor(min(self.cursor, line))
            if not self._is_folded:
                self.cursor = line
                self.reveal(line, margin=len(self._foldable))

    @property
    def is_on_the_fold(self) -> bool:
        return bool(self._rows) and self._rows[self.cursor] is None

    @property
    def offer(self) -> Offer | None:
        return (self._rows[self.cursor] or self._foldable[0]) if self._rows else None

    @property
    def count(self) -> int:
        return len(self._rows) or 1

    def has_cursor(self) -> bool:
        return bool(self.offers)

    def item_lines(self, index: int, width: int) -> list[Strip]:
        """Where they do not all fit, only the highlighted one is wrapped."""
        needed = sum(-(-len(self.item_text(row)) // max(width - 6, 1)) for row in range(self.count))
        self.wraps = index == self.cursor or needed <= self.size.height
        return super().item_lines(index, width)

    def item_text(self, index: int) -> Text:
        theme = self.palette
        if not self.offers:
            return plain(self._empty, theme.muted)
        if (offer := self._rows[index]) is None:
            heading = f"{'▸' if self._is_folded else '▾'} {len(self._foldable)} need another producer"
            return Text.assemble(
                heading, plain(f": {self._producers}" if self._producers else "", theme.muted)
            )
        info = self.infos.get(offer.pattern)
        if offer.applies:
            rule = plain(f"  {info.rule}" if info else "", theme.muted)
            cost = glyphs.cost_text(f"  [{offer.cost}]", offer.cost, theme) if offer.cost else ""
            return Text.assemble((f"{glyphs.FINE} {offer.pattern}", f"bold {theme.ok}"), cost, rule)
        reason = offer.reason or ""
        if index != self.cursor:
            reason = reason.partition("\n")[0]
        glyph, colour = ("…", theme.accent) if offer.needs_options else ("·", theme.text)
        return Text.assemble((f"{glyph} {offer.pattern}", colour), plain(f": {reason}", theme.muted))

    def chosen(self) -> None:
        self._apply()


def _origin(program: Program, value: int) -> str:
    producer = program.producer(value)
    return f"{program.values[value].label} {f'comes from {producer.name}' if producer else 'is an argument'}"
