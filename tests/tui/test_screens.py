import pytest
from syrupy.extensions.single_file import SingleFileSnapshotExtension, WriteMode


class ScreenText(SingleFileSnapshotExtension):
    _write_mode = WriteMode.TEXT
    file_extension = "txt"


SCREENS = {
    "opened": (None, (80, 24), []),
    "stepped": (None, (200, 60), ["enter"]),
    "elements": (None, (120, 36), ["e"]),
    "preview": (None, (80, 24), ["p"]),
    "help": (None, (80, 24), ["question_mark"]),
    "dominance": ("dom_descriptor_built_on_one_branch", (120, 36), []),
    "control-flow": ("dom_descriptor_built_on_one_branch", (120, 36), ["C"]),
    "stale-type": ("type_stale_use_after_reshape", (80, 24), []),
}


@pytest.mark.parametrize("name", SCREENS)
async def test_screen(tui, cases, snapshot, name):
    case, size, keys = SCREENS[name]
    async with tui(cases / f"broken/{case}.mlir", size) if case else tui(size=size) as user:
        for key in (*keys, None):
            await user.until(lambda: not user.app.panes.source.unmatched_ops())
            await user.press(*filter(None, [key]))
        assert user.screen + "\n" == snapshot(extension_class=ScreenText)
