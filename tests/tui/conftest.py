import asyncio
from contextlib import asynccontextmanager
from pathlib import Path

import pytest

from irscope.session.opening import open_document
from irscope.session.origin import Options
from irscope.support.theme import load_theme
from irscope.tui.app import IrscopeApp

SAMPLES = Path(__file__).parents[2] / "samples"


class User:
    """Presses keys, waits for the work that they start, and reads the screen."""

    def __init__(self, pilot):
        self.pilot, self.app = pilot, pilot.app

    async def settle(self):
        quiet = 0
        async with asyncio.timeout(120):
            while quiet < 3:
                await self.pilot.pause(0.01)
                quiet = 0 if self.app.is_working else quiet + 1

    async def press(self, *keys):
        for key in keys:
            await self.pilot.press(key)
            await self.settle()

    async def answer(self, text):
        """Replace the text in a dialog's field, and accept it."""
        self.app.screen.query_one("Input").value = text
        await self.settle()
        await self.press("enter")

    async def until(self, condition):
        async with asyncio.timeout(60):
            while not condition():
                await self.settle()
        await self.settle()

    @property
    def screen(self):
        return "\n".join(strip.text.rstrip() for strip in self.app.screen._compositor.render_strips())

    def pane(self, widget):
        return "\n".join(widget.render_line(y).text.rstrip() for y in range(widget.size.height))

    @property
    def here(self):
        return self.app.document.here

    @property
    def session(self):
        return self.app.document.session

    @property
    def selected(self):
        return self.here.op.label

    @property
    def text(self):
        return self.session.program.text()

    @property
    def steps(self):
        return [step.line for step in self.session.history.steps[1:]]

    @property
    def told(self):
        return " ".join(note.message for note in self.app._notifications)


@pytest.fixture
def tui(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    @asynccontextmanager
    async def start(path=SAMPLES / "conv.mlir", size=(120, 36), **given):
        options = Options(**given)

        def first(opening):
            if path:
                opening.open("it", lambda: open_document(str(path), options), fatal=True)
            else:
                opening.pick()

        async with IrscopeApp(first, load_theme("dark"), options).run_test(size=size) as pilot:
            user = User(pilot)
            await user.settle()
            yield user
            assert "fault in irscope" not in user.told

    return start
