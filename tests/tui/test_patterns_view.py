from irscope.tui.actions.footer import BY_PANE


async def test_near_misses_come_first_and_wrong_producers_are_one_line(tui):
    async with tui(size=(200, 60)) as user:
        patterns = user.app.panes.patterns
        assert user.pane(patterns).strip().endswith("▸ 9 need another producer: %image is an argument")
        assert "merge-pads" not in user.screen
        await user.press("tab", "tab", "end", "enter")
        assert "merge-pads: %image is an argument" in user.screen and not user.steps
        await user.press("down", "space")
        assert patterns.is_on_the_fold and "merge-pads" not in user.screen
        user.app.document.select(next(op for op in user.here.program.walk() if op.name == "linalg.pack"))
        await user.settle()
        refused = [offer for offer in patterns.offers if not (offer.applies or offer.needs_options)]
        assert refused[0].pattern == "swap-pack-of-collapse"
        is_folded = [offer.wrong_producers is not None for offer in refused]
        assert is_folded == sorted(is_folded)
        assert "need another producer: %rows comes from tensor.collapse_shape\n" in user.pane(patterns)


async def test_the_footer_has_the_keys_of_the_focused_pane(tui):
    async with tui(size=(80, 24)) as user:
        assert {*user.app.panes.views.views, *user.app.panes.details.views} <= BY_PANE.keys()
        for key, hint in (
            ("tab", "walk"),
            ("e", "next tensor"),
            ("tab", "c code"),
            ("2", "mend"),
            ("tab", "step"),
        ):
            assert hint not in user.screen.splitlines()[-1]
            await user.press(key)
            assert hint in user.screen.splitlines()[-1] and "? help" in user.screen.splitlines()[-1]
