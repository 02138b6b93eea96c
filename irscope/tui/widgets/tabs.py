"""A bordered pane that shows one of several views, with their names in its title."""

from collections.abc import Callable, Mapping

from rich.text import Text
from textual.app import ComposeResult
from textual.containers import Container
from textual.content import Content
from textual.widget import Widget


class Tabs(Container):
    def __init__(self, views: Mapping[str, tuple[str, Callable[[], Widget]]], id: str) -> None:
        """Each view has a title and a maker: one that is never opened is never imported or built."""
        super().__init__(id=id, classes="pane")
        self.views = views
        self.active = next(iter(views))
        self.made = {self.active: views[self.active][1]()}
        self._badges: dict[str, str] = {}
        self._unlisted: set[str] = set()
        self._shown_subtitle = Text()
        self._subtitle: Callable[[int], Text] = lambda _: Text()

    def compose(self) -> ComposeResult:
        self._retitle()
        yield self.view

    @property
    def view(self) -> Widget:
        return self.made[self.active]

    def open(self, name: str) -> None:
        if name == self.active:
            return
        had_focus = self.has_focus_within
        self.active = name
        if name not in self.made:
            self.made[name] = self.views[name][1]()
            self.mount(self.made[name])
        for key, view in self.made.items():
            view.display = key == name
        if had_focus:
            self.view.focus()
        self._retitle()

    def badge(self, name: str, text: str) -> None:
        if self._badges.get(name, "") != text:
            self._badges[name] = text
            self._retitle()

    def offer(self, name: str, is_offered: bool) -> None:
        """Whether the title names a view. If the open one is withdrawn, the first opens."""
        self._unlisted = self._unlisted - {name} if is_offered else self._unlisted | {name}
        if self.active in self._unlisted:
            self.open(next(iter(self.views)))
        self._retitle()

    def subtitle(self, fitted_to: Callable[[int], Text]) -> None:
        """It is asked again for each new width."""
        self._subtitle = fitted_to
        self.on_resize()

    def on_resize(self) -> None:
        if (text := self._subtitle(self.size.width - 4)) != self._shown_subtitle:
            self.border_subtitle = self._shown_subtitle = text

    def _retitle(self) -> None:
        titles = []
        for name, (title, _) in self.views.items():
            if name in self._unlisted:
                continue
            label = f"{title} {self._badges.get(name, '')}".strip()
            look = "bold $accent" if name == self.active else "not bold $ir-muted"
            titles.append(
                Content.from_markup(f"[@click=screen.open_tab({name!r})][{look}]$label[/][/]", label=label)
            )
        self.border_title = Content(" │ ").join(titles)
