from textual.events import Paste

SOUND = "func.func @pasted() {\n  return\n}\n"


async def test_a_paste_onto_the_start_screen_opens(tui):
    async with tui(None) as user:
        user.app.post_message(Paste("conv"))
        await user.settle()
        assert user.app.screen.query_one("Input").value == "conv"
        user.app.post_message(Paste("Dear all,\nno IR here."))
        await user.until(lambda: "<paste>" in user.told)
        user.app.post_message(Paste(SOUND.replace("\n", "\r")))
        await user.until(lambda: user.app.document.selection)
        assert user.text == SOUND
