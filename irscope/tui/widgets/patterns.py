"""The patterns at the selected op: those that apply, then the others with their reasons."""

from collections.abc import Callable

from rich.text import Text

from irscope.ir.offers import Offer, PatternInfo
from irscope.support.theme import Theme
from irscope.tui import glyphs
from irscope.tui.text import plain
from irscope.tui.widgets.scroller import Menu


class PatternsView(Menu):
    def __init__(self, theme: Theme, apply: Callable[[], None]) -> None:
        super().__init__(theme, id="patterns")
        self.infos: dict[str, PatternInfo] = {}
        self.offers: list[Offer] = []
        self.about: object = None
        """The op and step that the offers are for."""
        self._empty = ""
        self._apply = apply

    def show(self, about: object, offers: list[Offer], when_empty: str) -> None:
        self.about, self._empty = about, when_empty
        self.offers = sorted(offers, key=lambda offer: (not offer.applies, not offer.needs_options))
        self.top = 0, 0
        self.place_cursor(0)

    @property
    def offer(self) -> Offer | None:
        return self.offers[self.cursor] if self.offers else None

    @property
    def count(self) -> int:
        return len(self.offers) or 1

    def has_cursor(self) -> bool:
        return bool(self.offers)

    def item_text(self, index: int) -> Text:
        theme = self.palette
        if not self.offers:
            return plain(self._empty, theme.muted)
        offer = self.offers[index]
        info = self.infos.get(offer.pattern)
        if offer.applies:
            rule = plain(f"  {info.rule}" if info else "", theme.muted)
            return Text.assemble((f"{glyphs.FINE} {offer.pattern}", f"bold {theme.ok}"), rule)
        reason = offer.reason or ""
        if index != self.cursor:
            reason = reason.partition("\n")[0]
        glyph, colour = ("…", theme.accent) if offer.needs_options else ("·", theme.text)
        return Text.assemble((f"{glyph} {offer.pattern}", colour), plain(f": {reason}", theme.muted))

    def chosen(self) -> None:
        self._apply()
