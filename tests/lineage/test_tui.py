from pathlib import Path

from tests.lineage.support import TWO_FUNCTIONS
from tests.tui.conftest import tui  # noqa: F401 - a fixture


def listed(user):
    return [step.number for step in user.app.panes.history.listed]


async def test_a_search_lists_its_steps_and_keeps_to_a_function(tui, tmp_path):  # noqa: F811
    (tmp_path / "two.log").write_text(TWO_FUNCTIONS)
    async with tui(tmp_path / "two.log") as user:
        await user.press("ctrl+f")
        await user.answer("math.exp")
        assert (listed(user), user.session.step.number, user.here.op.name) == ([1, 3, 5], 1, "math.exp")
        await user.press(")")
        assert user.session.step.number == 3
        assert "2 lines (+1)" in user.screen
        await user.press("K")
        await user.answer("@g")
        assert listed(user) == [0, 3]
        await user.press("escape")
        assert listed(user) == [0, 1, 2, 3, 4, 5]
        assert "-1 arith.negf, +1 math.exp" in user.screen


async def test_an_op_leads_on_back_and_to_its_source_line(tui, tmp_path):  # noqa: F811
    (tmp_path / "outlined.log").write_text((Path(__file__).parent / "outlined.log").read_text())
    (tmp_path / "model.py").write_text("import torch\n\ntorch.exp([bold]x)\n")
    async with tui(tmp_path / "outlined.log") as user:

        def place():
            return (
                user.session.step.number,
                user.here.program.function_of(user.here.op).label,
                user.here.op.name,
            )

        user.app.document.select(next(op for op in user.here.program.walk() if op.name == "math.exp"))
        await user.press("A")
        assert place() == (1, "@kernel", "math.exp")
        await user.press("B")
        assert place() == (0, "@main", "math.exp")
        await user.press("J")
        assert ">    3  torch.exp([bold]x)" in user.screen
        await user.press("enter")
        assert "The ops from model.py:3" in user.screen
        await user.press("enter")
        assert place() == (0, "@main", "math.exp")
