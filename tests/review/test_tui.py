from functools import partial

from irscope.api.review import plan_review
from tests.review.test_command import CASES, PADS, RUN, function
from tests.tui.conftest import tui  # noqa: F401 - a fixture

WRONG = '''
from irscope.patterns.api import Pad, pattern, producer, require


@pattern("my-merge")
def my_merge(outer: Pad):
    """Forgets the inner pad's high padding."""
    inner = producer(outer.source, Pad)
    require(outer.value is not None, "no value")
    return lambda b: b.pad(inner.source, inner.low + outer.low, outer.high, outer.value)
'''


async def test_a_variation_of_the_step_opens_as_a_branch_and_the_table_comes_back(tui, tmp_path, monkeypatch):  # noqa: F811
    monkeypatch.setattr("irscope.api.review.plan_review", partial(plan_review, vary=40))
    (tmp_path / "in.mlir").write_text(PADS)
    (tmp_path / "mine.py").write_text(WRONG)
    async with tui(tmp_path / "in.mlir", patterns=tmp_path / "mine.py") as user:
        await user.press("colon")
        await user.answer("my-merge %q")
        await user.press("V")
        await user.until(lambda: "open as a history" in user.screen)
        assert "✗ my-merge" in user.screen
        await user.press("home", "enter")
        assert [step.split()[0] for step in user.steps] == ["my-merge", "variation:", "my-merge"]
        await user.press("Q")
        assert "irscope review" in user.screen
        await user.press("q")
        assert "History" in user.screen


async def test_two_files_are_paired_by_name(tui, tmp_path):  # noqa: F811
    (tmp_path / "a.mlir").write_text(function("f") + function("g") + function("old"))
    (tmp_path / "b.mlir").write_text(function("g", body="%r = arith.muli %a, %c : i32") + function("f"))
    async with tui(tmp_path / "a.mlir") as user:
        user.app.action_perform("compare_files")
        await user.settle()
        await user.answer("b.mlir")
        await user.until(lambda: "open as a history" in user.screen)
        assert any("arith.addi" in line and "arith.muli" in line for line in user.screen.split("\n"))
        cases = user.app.reviewing.running.report.cases
        assert [(case.name, case.values.verdict) for case in cases] == [
            ("@g", "different"),
            ("@f", "same"),
            ("@old", "unknown"),
        ]
        await user.press("enter")
        assert "arith.muli" in user.text


async def test_a_traced_test_that_fails_has_no_green_header_and_its_step_is_saved(tui, tmp_path):  # noqa: F811
    (tmp_path / "in.mlir").write_text(RUN + CASES[1])
    async with tui(tmp_path / "in.mlir") as user:
        await user.press("t", "enter")
        await user.until(lambda: "traced" in user.told)
        header = user.screen.split("\n")[0]
        assert "the check at line 3 fails" in header
        assert "no errors" not in header
        await user.press("r", "x")
        await user.answer("Lit test")
        await user.answer("step.mlir")
        await user.until((tmp_path / "step.mlir").exists)
    assert "return %[[ARG0]] : i32" in (tmp_path / "step.mlir").read_text()
