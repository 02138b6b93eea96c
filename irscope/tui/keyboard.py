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

_WAYS_OUT = ("escape", "ctrl+q")
_PATIENCE = 1
"""Seconds. A widget that closes never answers."""


class Keyboard:
    def __init__(self, app: App[Any], deliver: Callable[[Key], Awaitable[None]]) -> None:
        self._waiting: asyncio.Queue[Key] = asyncio.Queue()
        self._app, self._deliver = app, deliver
        self._is_free = asyncio.Event()
        self._is_free.set()

    @property
    def is_idle(self) -> bool:
        return self._waiting.empty()

    def press(self, key: Key) -> None:
        if key.key in _WAYS_OUT and not self._is_free.is_set():
            while not self._waiting.empty():
                self._waiting.get_nowait()
            self.release()
        self._waiting.put_nowait(key)

    def hold(self) -> None:
        """Keep later keys back: they may be meant for a dialog that is yet to open."""
        self._is_free.clear()

    def release(self) -> None:
        self._is_free.set()

    async def serve(self) -> None:
        while True:
            await self._deliver(await self._waiting.get())
            await self._settle()
            if not self._is_free.is_set():
                await self._is_free.wait()
                await self._settle()

    async def _settle(self) -> None:
        """A key bubbles from the focus to the app, and a dialog that it opens has yet to take the focus."""
        app = self._app
        with suppress(TimeoutError):
            async with asyncio.timeout(_PATIENCE):
                for node in (app.focused or app.screen).ancestors_with_self:
                    await _emptied(node)
                while app.screen.is_modal and not app.focused:
                    await asyncio.sleep(0.002)


async def _emptied(pump: MessagePump) -> None:
    reached = asyncio.Event()
    if pump.call_later(reached.set):
        await reached.wait()
