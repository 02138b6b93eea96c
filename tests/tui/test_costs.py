from tests.costs.support import between_unpack_and_pack


async def test_from_the_worst_op_to_its_hint_and_back(tui, tmp_path):
    (path := tmp_path / "a.mlir").write_text(text := between_unpack_and_pack(rows=8))
    async with tui(path) as user:
        await user.press("5", "down", "dollar_sign")
        assert "Moved 512 B" in user.screen
        assert "256 B moved" in user.screen
        assert user.here.op.label == "%p"
        await user.press("H")
        assert "Cancel %p" in user.screen
        await user.press("enter")
        assert "since the input: moved -512 B" in user.screen
        assert "-512 B" in user.pane(user.app.panes.history)
        await user.press("u")
        assert (user.text, "Moved 512 B" in user.screen) == (text, True)
