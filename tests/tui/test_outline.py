import os
import threading
from pathlib import Path

import pytest

from irscope.graph.overview import outline as outlines
from irscope.graph.viewport import in_view, selected_box
from tests.graph.overview.support import layer, model

SHARED = Path(os.environ.get("IRSCOPE_SHARED", "/nowhere"))


@pytest.fixture
def written(tmp_path):
    def write(odd=None, old="", new=""):
        """Thirty layers, with a replacement in one."""
        layers = [[line.replace(old, new) if n == odd else line for line in layer(n)] for n in range(30)]
        (path := tmp_path / "model.mlir").write_text(model(layers))
        return path

    return write


def rows(user):
    outline = user.app.panes.outline
    lines = [outline.item_lines(index, 34)[0].text for index in range(outline.count)]
    return [" ".join(line.split()) for line in lines]


def track(user):
    region = user.app.panes.outline.region
    return user.screen.splitlines()[region.bottom - 1][region.x : region.right]


def under_cursor(user):
    return rows(user)[user.app.panes.outline.cursor].lstrip("▌ ")


async def select(user, name):
    program = user.session.program
    user.app.document.select(program.producer(program.values_named(name)[0].id))
    await user.settle()


async def test_a_small_file_shows_no_outline_until_it_is_asked_for(tui):
    async with tui() as user:
        before = user.screen
        assert "Outline" not in before and "Layers" not in before
        await user.press("M")
        assert "Outline @conv" in user.screen and "Layers" in user.screen
        await user.press("down", "home", "M")
        assert "Outline" not in user.screen and "Layers" not in user.screen
        assert user.app.panes.views.active == "graph" and user.app.panes.source.has_focus


async def test_one_selection_drives_the_outline_and_the_levels(tui, written):
    async with tui(written()) as user:
        panes = user.app.panes
        assert "× 30, at 1" in under_cursor(user) and len(rows(user)) == 2
        start = track(user).index("●")
        await select(user, "%b20")
        assert "× 30, at 21" in under_cursor(user) and " 21/30" in user.screen
        assert track(user).index("●") > start + 10
        await user.press("}")
        assert under_cursor(user).endswith(" 21") and (user.selected, panes.views.active) == (
            "%b20",
            "layers",
        )
        assert selected_box(panes.views.view.layout_shown).node.key == panes.outline.key
        for _ in range(4):
            await user.press("}")
        assert "%b20" in under_cursor(user) and panes.views.active == "graph"
        await user.press(*"{{{{{")
        assert len(rows(user)) == 2 and user.selected == "%b20"
        await user.press("M", "right", "down")
        assert user.selected in ("%t21", "%a21") and f"{user.selected} =" in user.pane(panes.source)
        await user.press("tab", "up", "up")
        assert under_cursor(user).endswith(" 20") and " 20/30" in user.screen


async def test_the_mouse_selects_and_unfolds(tui, written):
    async with tui(written()) as user:
        outline = user.app.panes.outline
        await user.pilot.click(outline, (2, 1))
        await user.settle()
        assert len(rows(user)) == 32
        await user.pilot.click(outline, (9, 4))
        await user.settle()
        assert " 3/30" in user.screen
        view = user.app.panes.views.view
        box = in_view(view.layout_shown, view.corner, view.size)[-1]
        await user.pilot.click(view, (box.centre - view.corner[0], box.y - view.corner[1]))
        await user.settle()
        assert outline.key == box.node.key and box.node.key in outline.path and " 3/30" not in user.screen


async def test_a_changed_layer_stands_apart_until_the_step_is_undone(tui, written):
    async with tui(
        written(9, "%b9 = math.tanh", "%dead = math.exp %a9 : tensor<4x8xf32> %b9 = math.tanh")
    ) as user:
        before = rows(user)
        await user.press(":")
        await user.answer("remove-dead-op %dead")
        changed = [row for row in rows(user) if "~" in row]
        assert len(changed) == 1 and "×" not in changed[0]
        assert "~" in track(user)
        await user.press("u")
        assert [row.lstrip("▌ ").partition(",")[0] for row in rows(user)] == [
            row.lstrip("▌ ").partition(",")[0] for row in before
        ]


async def test_a_finding_shows_at_every_level_and_going_in_leads_to_it(tui, written):
    async with tui(written(12, "math.tanh %a12", "math.tanh %c12"), size=(80, 24)) as user:
        panes = user.app.panes
        await user.press("M", "home")
        assert "Outline ✗" in user.screen and "✗" in track(user)
        assert "× 12" in under_cursor(user)
        await user.press("down")
        while panes.outline.key < 0:
            assert "✗" in under_cursor(user)
            await user.press("right")
        assert "✗ %b12" in under_cursor(user) and user.selected == "%b12"
        await user.press("g")
        assert "Outline" not in user.screen and panes.views.view.has_focus


async def test_no_key_waits_for_the_outline_and_undo_builds_none(tui, written, monkeypatch):
    builds, release, real = [], threading.Event(), outlines.hierarchy_of

    def held(*given):
        builds.append(threading.current_thread())
        release.wait(60)
        return real(*given)

    async def until(holds):
        for _ in range(3000):
            if holds():
                return
            await user.pilot.pause(0.01)
        raise AssertionError(user.screen)

    async with tui(
        written(9, "%b9 = math.tanh", "%dead = math.exp %a9 : tensor<4x8xf32> %b9 = math.tanh")
    ) as user:
        await select(user, "%dead")
        monkeypatch.setattr(outlines, "hierarchy_of", held)
        try:
            await user.pilot.press("enter")
            await until(lambda: builds and "@f …" in user.screen)
            await user.pilot.press("u")
            await until(lambda: user.session.step.number == 0 and "@f …" not in user.screen)
        finally:
            release.set()
        await user.press("r", "u", "r")
        assert "~" in "".join(rows(user))
        assert len(builds) == 2 and threading.main_thread() not in builds


@pytest.mark.parametrize("name", ["models/bert-packed", "models/resnet50", "corpus/nelli/densenet201"])
async def test_a_models_top_level_is_on_the_smallest_screen(tui, name):
    if not (path := SHARED / f"{name}.mlir").exists():
        pytest.skip("needs IRSCOPE_SHARED")
    async with tui(path, size=(80, 24)) as user:
        outline = user.app.panes.outline
        assert {index for index, _ in outline.screenful()} == set(range(outline.count))
        assert " × " in user.screen and "func.return" in user.screen
