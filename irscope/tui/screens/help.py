"""The help page and the command palette, both made from the table of actions."""

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING

from rich.text import Text
from textual.command import DiscoveryHit, Hit, Hits, Provider

from irscope.tui.actions.table import ACTIONS, GROUPS, PANE_KEYS

if TYPE_CHECKING:
    from irscope.tui.app import IrscopeApp

GLYPHS = [
    ("+  -  ~", "The step added, removed or changed this op"),
    ("◆", "A pattern applies here"),
    ("✗  ?  !", "An error; an op that could not be checked; a warning"),
    ("✓  ·", "No findings; not read yet"),
    ("=  ≠  ?", "Values are the same, different, or unknown"),
]


def key_tables() -> dict[str, list[tuple[str, str]]]:
    tables = {
        group: [(", ".join(action.shown_keys) or "palette", action.title) for action in actions]
        for group, actions in GROUPS.items()
    }
    return tables | PANE_KEYS


def show_help(app: "IrscopeApp") -> None:
    from irscope.tui.screens.dialogs import Reader

    lines = []
    for heading, rows in (key_tables() | {"Signs": GLYPHS}).items():
        lines.append(Text(heading, "bold"))
        lines += [Text.assemble((f"  {keys:<15} ", app.palette.accent), title) for keys, title in rows]
        lines.append(Text())
    app.push_screen(Reader("Keys", lines, app.palette))


class ActionCommands(Provider):
    async def discover(self) -> Hits:
        for action in ACTIONS.values():
            yield DiscoveryHit(action.title, self._command(action.name), help=" or ".join(action.shown_keys))

    async def search(self, query: str) -> Hits:
        matcher = self.matcher(query)
        for action in ACTIONS.values():
            if score := matcher.match(action.title):
                keys = " or ".join(action.shown_keys)
                yield Hit(score, matcher.highlight(action.title), self._command(action.name), help=keys)

    def _command(self, name: str) -> Callable[[], object]:
        return partial(self.app.run_action, f"perform({name!r})")
