"""Small modal screens: ask for a line, pick from a list, read a page, write a note."""

from collections.abc import Callable, Sequence
from typing import ClassVar, Generic, TypeVar

from rich.console import RenderableType
from rich.text import Text
from textual import events
from textual.app import ComposeResult
from textual.await_complete import AwaitComplete
from textual.binding import Binding, BindingType
from textual.containers import Container
from textual.content import Content
from textual.screen import ModalScreen
from textual.suggester import SuggestFromList
from textual.widget import Widget
from textual.widgets import Input, Static

from irscope.parser.pastes.lines import CERTAINLY_IR
from irscope.support.theme import Theme
from irscope.tui.text import plain, printable
from irscope.tui.widgets.page import Page
from irscope.tui.widgets.scroller import Menu

Answer = TypeVar("Answer")


class Dialog(ModalScreen[Answer | None], Generic[Answer]):
    """Escape dismisses it with None."""

    BINDINGS: ClassVar[list[BindingType]] = [Binding("escape", "dismiss(None)", show=False)]

    def __init__(self, heading: str, hint: str, *body: Widget, classes: str = "") -> None:
        super().__init__(classes=classes)
        self.frame = Container(*body, classes="dialog")
        self.frame.border_title = Content(printable(heading))
        self.frame.border_subtitle = Content(hint)

    def compose(self) -> ComposeResult:
        yield self.frame

    def dismiss(self, result: Answer | None = None) -> AwaitComplete:
        """Textual pops whichever screen is on top, and a key can arrive after its dialog has gone."""
        return super().dismiss(result) if self.is_active else AwaitComplete()


class Prompt(Dialog[str]):
    """Up and down bring back the `earlier` answers, to which this one is added."""

    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("up", "recall(1)", show=False),
        Binding("down", "recall(-1)", show=False),
        Binding("tab", "complete", show=False, priority=True),
    ]

    def __init__(
        self,
        heading: str,
        earlier: list[str],
        initial: str = "",
        explanation: str = "",
        completions: Sequence[str] = (),
    ) -> None:
        words = [Static(Content(printable(explanation)))] if explanation else []
        suggester = SuggestFromList(completions) if completions else None
        self.field = Input(initial, select_on_focus=False, compact=True, suggester=suggester)
        self._earlier = earlier
        self._lines, self._recalled = [initial, *(line for line in self._earlier[::-1] if line != initial)], 0
        hints = ["tab completes"] * bool(completions) + ["↑ earlier"] * (len(self._lines) > 1)
        hint = " · ".join([*hints, "enter accepts", "esc cancels"])
        super().__init__(heading, hint, *words, self.field, classes="small")

    def action_recall(self, by: int) -> None:
        self._lines[self._recalled] = self.field.value
        self._recalled = max(0, min(self._recalled + by, len(self._lines) - 1))
        self.field.value = self._lines[self._recalled]
        self.field.action_end()

    def action_complete(self) -> None:
        self.field.action_end()
        self.field.action_cursor_right()

    def on_input_submitted(self, event: Input.Submitted) -> None:
        event.stop()
        if line := event.value.strip():
            self._earlier[:] = [*(other for other in self._earlier if other != line), line]
        self.dismiss(line or None)


class Reader(Dialog[bool]):
    """Dismissed with True if it offers an action and the user takes it."""

    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("enter", "dismiss(True)", show=False),
        Binding("q", "dismiss(None)", show=False),
    ]

    def __init__(
        self, heading: str, paragraphs: Sequence[RenderableType], theme: Theme, action: str = ""
    ) -> None:
        hint = f"enter {action} · esc closes" if action else "↑↓ scroll · esc closes"
        self.page = Page(theme, paragraphs)
        super().__init__(heading, hint, self.page)

    def on_resize(self) -> None:
        self.call_after_refresh(self._fit)

    def _fit(self) -> None:
        """A short text leaves the panes around it in view."""
        page = self.page
        if page.count < self.size.height:
            lines = sum(len(page.item_lines(index, page.text_width)) for index in range(page.count))
            self.frame.styles.height = lines + self.frame.gutter.height


class _Choices(Menu, can_focus=False):
    wraps = False

    def __init__(self, theme: Theme, choices: Sequence[tuple[str, str]], ticked: set[int] | None) -> None:
        super().__init__(theme)
        self.choices, self.ticked = choices, ticked
        self.shown = list(range(len(choices)))
        self._column = min(max((len(name) for name, _ in choices), default=0), 44)

    @property
    def count(self) -> int:
        return len(self.shown)

    def item_text(self, index: int) -> Text:
        name, remark = self.choices[self.shown[index]]
        tick = "" if self.ticked is None else "[x] " if self.shown[index] in self.ticked else "[ ] "
        return Text.assemble(tick, plain(f"{name:<{self._column}}"), plain(f"  {remark}", self.palette.muted))

    def chosen(self) -> None:
        self.call_next(self.screen.run_action, "accept")


class Chooser(Dialog[list[int]]):
    """Gives the indexes chosen: one, or with `ticked` any number. Typing narrows the list."""

    FIELD: ClassVar[type[Input]] = Input
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("up", "move(-1)", show=False),
        Binding("down", "move(1)", show=False),
        Binding("pageup", "move(-10)", show=False),
        Binding("pagedown", "move(10)", show=False),
        Binding("tab", "tick", show=False, priority=True),
        Binding("ctrl+a", "tick_all", show=False, priority=True),
        Binding("enter", "accept", show=False, priority=True),
    ]

    def __init__(
        self,
        heading: str,
        choices: Sequence[tuple[str, str]],
        theme: Theme,
        start: int = 0,
        ticked: set[int] | None = None,
    ) -> None:
        self.menu = _Choices(theme, choices, ticked)
        self.menu.place_cursor(start)
        self._typed = ""
        self._ranks: Sequence[int] = range(len(choices))
        ticking = "" if ticked is None else "tab ticks · ctrl+a ticks all shown · "
        hint = f"{ticking}enter accepts · esc cancels"
        super().__init__(heading, hint, self.FIELD(placeholder="type to narrow", compact=True), self.menu)
        self.frame.styles.height = len(choices) + 3

    def revise(self, choices: Sequence[tuple[str, str]], ranks: Sequence[int]) -> None:
        """New remarks on the same choices, in the order of `ranks`. The cursor keeps its choice."""
        menu = self.menu
        under_cursor = menu.shown[menu.cursor : menu.cursor + 1]
        menu.choices, self._ranks = choices, ranks
        self._narrow(self._typed)
        menu.top = 0, 0
        menu.place_cursor(next((menu.shown.index(each) for each in under_cursor if each in menu.shown), 0))

    def on_input_changed(self, event: Input.Changed) -> None:
        event.stop()
        self._narrow(event.value)

    def _narrow(self, typed: str) -> None:
        self._typed, words = typed, typed.lower().split()
        texts = (" ".join(choice).lower() for choice in self.menu.choices)
        shown = [index for index, text in enumerate(texts) if all(word in text for word in words)]
        shown.sort(key=self._ranks.__getitem__)
        shown.sort(key=lambda index: not self.menu.choices[index][0].lower().startswith(tuple(words[:1])))
        if shown != self.menu.shown:
            self.menu.shown = shown
            self.menu.place_cursor(0)

    def action_move(self, by: int) -> None:
        self.menu.action_move(by)

    def action_tick(self) -> None:
        if self.menu.ticked is not None and self.menu.shown:
            self.menu.ticked ^= {self.menu.shown[self.menu.cursor]}
            self.menu.action_move(1)

    def action_tick_all(self) -> None:
        self._once_narrowed(self._tick_all)

    def action_accept(self) -> None:
        self._once_narrowed(self._accept)

    def _once_narrowed(self, action: Callable[[], None]) -> None:
        """Keys typed ahead may not have narrowed the list yet."""
        field = self.query_one(Input)

        def narrow_and_act() -> None:
            self._narrow(field.value)
            action()

        field.call_later(self.call_later, narrow_and_act)

    def _tick_all(self) -> None:
        """Or untick them, if they all are ticked."""
        if (ticked := self.menu.ticked) is not None:
            shown = set(self.menu.shown)
            self.menu.ticked = ticked - shown if shown <= ticked else ticked | shown
            self.menu.redraw()

    def _accept(self) -> None:
        under_cursor = self.menu.shown[self.menu.cursor : self.menu.cursor + 1]
        if chosen := sorted(self.menu.ticked or under_cursor):
            self.dismiss(chosen)


class _PasteField(Input):
    def on_paste(self, event: events.Paste) -> None:
        """A word or a file's name narrows the list. Anything longer goes on to the screen."""
        if len(event.text.strip().splitlines()) > 1 or CERTAINLY_IR.search(event.text):
            event.prevent_default()


class StartScreen(Chooser):
    """The list of lessons and files, which also takes a paste of IR."""

    FIELD = _PasteField

    def __init__(
        self, choices: Sequence[tuple[str, str]], theme: Theme, start: int, paste: Callable[[str], None]
    ) -> None:
        super().__init__("irscope: open a lesson or a file, or paste IR", choices, theme, start)
        self._paste = paste

    def on_paste(self, event: events.Paste) -> None:
        event.stop()
        self.dismiss([])
        self._paste(event.text)


class NoteEditor(Dialog[str]):
    """Escape keeps the text too: a note is never lost to a reflex."""

    def __init__(self, heading: str, note: str, keep: Callable[[str], None]) -> None:
        from textual.widgets import TextArea

        self._keep = keep
        self.editor = TextArea(note, compact=True)
        super().__init__(heading, "Markdown · esc or ctrl+s keeps it", self.editor)

    def on_mount(self) -> None:
        # So that the autosave has it if the terminal closes.
        self.set_interval(1, lambda: self._keep(self.editor.text))

    def on_key(self, event: events.Key) -> None:
        if event.key in ("escape", "ctrl+s"):
            event.stop()
            self.dismiss(self.editor.text)
