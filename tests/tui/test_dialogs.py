import pytest

from irscope.tui.screens.dialogs import Chooser, NoteEditor, Prompt, Reader


@pytest.mark.parametrize(
    "dialog",
    [
        lambda theme: Prompt("Step", []),
        lambda theme: Reader("Code", [], theme),
        lambda theme: Chooser("Theme", [("dark", "")], theme),
        lambda theme: NoteEditor("Note", "", print),
    ],
)
async def test_a_dialog_that_has_gone_cannot_dismiss_the_next(tui, dialog):
    async with tui() as user:
        app, answers = user.app, []
        app.call_later(lambda: app.push_screen(dialog(app.ui.theme), answers.append))
        await user.settle()
        first = app.screen
        first.dismiss("once")
        first.dismiss("twice")
        app.push_screen(second := Reader("Next", [], app.ui.theme))
        first.dismiss("three times")
        await user.settle()
        assert answers == ["once"]
        assert app.screen is second
