from irscope.ir.verdict import Verdict
from irscope.session.values import record_verdict


def rows(user):
    return [
        " ".join(row.lstrip("▌ ").split()[:2])
        for row in user.pane(user.app.panes.history).splitlines()
        if row
    ]


async def test_a_fixed_point_is_one_row_that_unfolds_and_one_undo(tui):
    async with tui() as user:
        before = user.text
        await user.press("a")
        assert any("lower-pad " in line and "1 match " in line for line in user.screen.splitlines())
        await user.press(*"lower-pa", "ctrl+a", "enter")
        assert rows(user) == ["0 conv.mlir", "▸ 1-3"]
        assert "steps 1-3 of 3" in user.screen
        whole = user.here.annotations.change
        await user.press("shift+tab", "space")
        assert [row[0] for row in rows(user)] == list("0▾123")
        assert user.here.annotations.change is user.session.change is not whole
        await user.press("up", "left")
        assert (rows(user), user.session.step.number) == (["0 conv.mlir", "▸ 1-3"], 3)
        await user.press("u")
        assert user.text == before
        await user.press("enter")
        assert sorted(rows(user)) == ["0 conv.mlir", "├4 lower-pack", "▸ 1-3"]
        await user.press("end", "X", "down", "enter")
        assert rows(user) == ["0 conv.mlir", "1 lower-pack"]


async def test_a_folded_run_hides_no_fault(tui):
    async with tui() as user:
        await user.press("a", *"lower-pa", "ctrl+a", "enter")
        user.session.history.steps[2].verdict = None
        record_verdict(user.session.history.steps[2], Verdict("different", "at [0]"), user.here.op.id)
        await user.press("u", "r")
        assert [row.split()[0] for row in rows(user)] == ["0", "▸", "2"]
        assert user.pane(user.app.panes.history).count("✗≠") == 2
        assert "values different at step 2" in user.screen.splitlines()[0]
        await user.press("2")
        assert "Values in steps 1-3: 1 different, 2 " in user.screen
