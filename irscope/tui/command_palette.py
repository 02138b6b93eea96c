"""The command palette, made from the table of actions."""

from collections.abc import Callable
from functools import partial

from textual.command import DiscoveryHit, Hit, Hits, Provider

from irscope.tui.actions.table import ACTIONS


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
