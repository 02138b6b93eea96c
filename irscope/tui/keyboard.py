"""Hands keys to Textual one at a time.

Left alone, it gives all the keys of one read to the widget that has the focus, so that text typed just
after `/` on a slow link would be taken for commands.
"""

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import suppress
from typing import Any

from textual.app import App
from textual.events import Key
from textual.message_pump import MessagePump

_PATIENCE = 1
"""Seconds. A widget that closes never answers."""


class Keyboard:
    def __init__(self, app: App[Any], deliver: Callable[[Key], Awaitable[None]]) -> None:
        self.waiting: asyncio.Queue[Key] = asyncio.Queue()
        self._app, self._deliver = app, deliver

    async def serve(self) -> None:
        while True:
            key = await self.waiting.get()
            await self._deliver(key)
            with suppress(TimeoutError):
                async with asyncio.timeout(_PATIENCE):
                    await self._handled()

    async def _handled(self) -> None:
        """A key bubbles from the focus to the app, and a dialog that it opens has yet to take the focus."""
        app = self._app
        for node in (app.focused or app.screen).ancestors_with_self:
            await _emptied(node)
        while app.screen.is_modal and not app.focused:
            await asyncio.sleep(0.002)


async def _emptied(pump: MessagePump) -> None:
    reached = asyncio.Event()
    if pump.call_later(reached.set):
        await reached.wait()
