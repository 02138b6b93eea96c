from tests.tui.support import USER_PATTERNS


async def test_what_a_rewrite_prints_outlasts_its_step(tui, tmp_path):
    body = "print('[b]seen'); return b.pad(pad.source, pad.low, pad.high, pad.value)"
    (tmp_path / "mine.py").write_text(USER_PATTERNS.format(name="mine", body=body))
    async with tui(patterns=tmp_path / "mine.py") as user:
        await user.press("colon")
        await user.answer("mine")
        assert (user.steps, user.told) == (["mine %padded"], "[b]seen")
