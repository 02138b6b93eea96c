"""The lessons as a reader meets them: from the record, with no drafts loaded."""

import re

from irscope.export.pages import collect_pages
from irscope.session.lessons import lessons
from irscope.session.opening import open_document
from irscope.session.origin import Options
from irscope.support.theme import load_theme
from tests.tui.conftest import tui  # noqa: F401

EVERY_VIEW = 7


def words(text):
    return " ".join(re.findall(r"\w+", text))


async def test_space_walks_through_a_lesson_at_80x24(tui, lesson):  # noqa: F811
    async with tui(lessons()[EVERY_VIEW - 1][1], size=(80, 24)) as user:
        for scene in lesson(EVERY_VIEW):
            assert (user.selected, user.app.panes.views.active) == (scene.op().label, scene.step.view)
            assert words(scene.step.note) in words(user.pane(user.app.panes.details.view))
            assert sorted(found.kind for found in user.session.findings) == sorted(
                kind for kind, _ in scene.faults
            )
            await user.press(*["space"] * (1 + bool(scene.step.exercise)))
        assert "last step" in user.told


def test_a_page_marks_the_op_in_focus_and_draws_only_its_function():
    with open_document(str(lessons()[EVERY_VIEW - 1][1]), Options()) as session:
        page = collect_pages(session, load_theme("light"))[4]
    first, last = [line.text for line in page.lines if line.in_focus]
    assert "%flat = memref.reinterpret_cast" in first and "strides: [%inner]" in last
    assert "@second" in page.graph and "@first" not in page.graph


async def test_space_goes_on_from_any_pane(tui):  # noqa: F811
    async with tui(lessons()[EVERY_VIEW - 1][1]) as user:
        await user.press("tab")
        assert user.app.panes.views.has_focus_within
        await user.press("space")
        assert user.session.step.depth == 1
