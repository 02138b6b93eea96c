import sys
import threading

import pytest

from tests.tui.conftest import SAMPLES
from tests.tui.support import USER_PATTERNS


def edit_with(monkeypatch, tmp_path, old, new):
    script = tmp_path / "editor.py"
    script.write_text(
        f"import sys, pathlib\np = pathlib.Path(sys.argv[-1])\np.write_text(p.read_text().replace({old!r}, {new!r}))"
    )
    monkeypatch.setenv("VISUAL", f"{sys.executable} {script}")


async def test_enter_applies_the_first_match_and_undo_restores_the_text(tui):
    async with tui() as user:
        before = user.text
        assert user.selected == "%padded"
        await user.press("enter")
        assert user.steps == ["lower-pad %padded"]
        assert user.here.op.name == "tensor.insert_slice"
        source = user.pane(user.app.panes.source)
        assert "+  %filled = linalg.fill" in source
        assert "4-  %padded = tensor.pad" in source
        assert "+ %padded =" in user.pane(user.app.panes.views.view)
        assert "∀ values proved" in user.screen
        await user.press("3")
        assert "made by step 1: lower-pad %padded" in user.screen
        await user.press("u")
        assert (user.text, user.here.op.name) == (before, "tensor.pad")
        await user.press("r")
        assert "tensor.pad" not in user.text


async def test_keys_that_run_ahead_of_the_screen_act_in_order(tui):
    async with tui() as user:
        for name in ("next_match", "apply_chosen", "undo", "redo"):
            user.app.action_perform(name)
        await user.settle()
        assert [line.split()[1] for line in user.steps] == ["%tiles"]
        assert user.session.step.depth == 1


async def test_a_branch_keeps_the_other_line(tui):
    async with tui() as user:
        await user.press("enter", "u", "colon")
        await user.answer("lower-pack")
        assert user.steps == ["lower-pad %padded", "lower-pack %tiles"]
        assert "├2 lower-pack" in user.screen
        await user.pilot.click("#history", offset=(5, 3))
        await user.settle()
        assert user.session.step.line == "lower-pad %padded"
        assert "linalg.pack" in user.text


async def test_a_preview_changes_nothing_until_it_is_accepted(tui):
    async with tui() as user:
        before = user.text
        await user.press("p")
        assert "+   %padded = tensor.insert_slice" in user.screen
        await user.press("escape")
        assert (user.text, user.steps) == (before, [])
        await user.press("p", "enter")
        assert user.steps == ["lower-pad %padded"]


async def test_a_refusal_gives_its_reason_and_takes_no_step(tui):
    async with tui() as user:
        await user.press("2", "1", "end", "up", "enter")
        assert "does not apply" in user.told
        assert user.steps == []


async def test_a_patterns_code_is_shown(tui):
    async with tui() as user:
        await user.press("c")
        assert "def lower_pad" in user.screen


async def test_a_set_of_patterns_runs_to_a_fixed_point(tui):
    async with tui() as user:
        await user.press("a")
        for name in ("lower-pack ", "lower-pad "):
            user.app.screen.query_one("Input").value = name
            await user.settle()
            await user.press("tab")
        await user.press("enter")
        assert sorted(line.split()[0] for line in user.steps) == ["lower-pack", "lower-pad", "lower-pad"]
        assert [step.verdict.verdict for step in user.session.history.steps[1:]] == ["same"] * 3


async def test_enter_mends_the_finding_under_the_cursor(tui, cases):
    async with tui(cases / "broken/dom_pad_amount_defined_later.mlir") as user:
        assert "✗ 1 dominance" in user.screen
        await user.press("enter")
        assert user.steps == ["move-definition-up %grown"]
        assert "✓ no errors" in user.screen


async def test_an_edit_is_a_step_with_its_own_value_check(tui, monkeypatch, tmp_path):
    edit_with(monkeypatch, tmp_path, "low[0, 0, 1, 1] high[0, 0, 1, 1]", "low[0, 0, 2, 1] high[0, 0, 0, 1]")
    async with tui() as user:
        await user.press("E")
        assert user.steps == ["edit"]
        assert [finding.kind for finding in user.session.findings] == ["value"]
        assert "✗ 1 value" in user.screen


@pytest.mark.parametrize("keys", [["enter"], ["escape", "E", "enter"]])
async def test_an_unreadable_edit_is_kept_and_can_be_corrected(tui, monkeypatch, tmp_path, keys):
    edit_with(monkeypatch, tmp_path, "-> tensor<3x7x4xf32> {", "-> tensor<3x7x4xf32> {{{ // mine")
    async with tui() as user:
        await user.press("E")
        assert "Your text is kept in" in user.screen
        edit_with(monkeypatch, tmp_path, "{{{", "{")
        await user.press(*keys)
        assert "// mine" in user.text


async def test_a_killed_worker_is_replaced_and_the_history_stays(tui):
    async with tui() as user:
        await user.press("enter")
        user.session.worker.process.kill()
        user.session.worker.process.wait()
        await user.press("colon")
        await user.answer("lower-pack")
        await user.press("u", "u")
        assert user.steps == ["lower-pad %padded", "lower-pack %tiles"]
        assert "tensor.pad" in user.text


@pytest.mark.parametrize(
    ("body", "message"), [("ctypes.string_at(0)", "Segmentation fault"), ("1 / 0", "ZeroDivisionError")]
)
async def test_a_users_pattern_that_fails_costs_one_step(tui, tmp_path, body, message):
    patterns = tmp_path / "mine.py"
    patterns.write_text(USER_PATTERNS.format(name="mine", body=body))
    async with tui(patterns=patterns) as user:
        await user.press("colon")
        await user.answer("mine")
        assert message in user.told + user.screen
        await user.press("escape", "colon")
        await user.answer("lower-pad")
        assert user.steps == ["lower-pad %padded"]


async def test_escape_cancels_a_pattern_that_hangs(tui, tmp_path):
    patterns = tmp_path / "mine.py"
    patterns.write_text(USER_PATTERNS.format(name="mine", body="while True: pass"))
    async with tui(patterns=patterns) as user:
        await user.press("colon")
        await user.pilot.press(*"mine", "enter")
        while "esc cancel" not in user.screen:
            await user.pilot.pause(0.05)
        await user.press("escape")
        assert user.told == "cancelled"
        await user.press("colon")
        await user.answer("lower-pad")
        assert user.steps == ["lower-pad %padded"]


async def test_saving_the_patterns_file_reloads_it(tui, tmp_path):
    patterns = tmp_path / "mine.py"
    patterns.write_text(USER_PATTERNS.format(name="first-draft", body="pass"))
    async with tui(patterns=patterns) as user:
        assert "first-draft" in user.screen
        patterns.write_text(USER_PATTERNS.format(name="other-draft", body="pass"))
        await user.until(lambda: "other-draft" in user.screen)
        assert "first-draft" not in user.screen


async def test_a_refused_step_comes_back_to_be_corrected(tui):
    async with tui(SAMPLES / "matmul.mlir") as user:
        await user.press("colon")
        await user.answer("pack-operands tiles=2,2")
        assert "3 loops" in user.screen
        await user.press("comma", "2", "enter")
        assert [line.split()[-1] for line in user.steps] == ["tiles=2,2,2"]
        await user.press("u", "colon", "up", "up")
        assert user.app.screen.field.value == "pack-operands tiles=2,2"


async def test_tab_completes_a_step_at_the_selected_op(tui):
    async with tui() as user:
        await user.press("colon", *"lower", "tab", "enter")
        assert user.steps == ["lower-pad %padded"]


async def test_all_the_patterns_shown_can_be_ticked_and_stay_ticked(tui):
    async with tui() as user:
        await user.press("a", *"lower-pa", "ctrl+a", "enter")
        assert {line.split()[0] for line in user.steps} == {"lower-pack", "lower-pad"}
        await user.press("a", "enter")
        assert "No match in @conv for lower-pa" in user.told


@pytest.mark.parametrize(("mended", "verdict"), [("%zero", "same"), ("%one", "different")])
async def test_mended_ir_is_compared_with_the_last_sound_step(tui, monkeypatch, tmp_path, mended, verdict):
    text = (SAMPLES / "conv.mlir").read_text()
    (tmp_path / "in.mlir").write_text(
        text.replace("  %zero =", "  %one = arith.constant 1.0 : f32\n  %zero =")
    )
    async with tui(tmp_path / "in.mlir") as user:
        for old, new in (("yield %zero", "yield %gone"), ("%gone", mended)):
            edit_with(monkeypatch, tmp_path, old, new)
            await user.press("E")
        assert user.session.step.verdict.verdict == verdict
        assert "against step 0" in user.session.step.verdict.explanation


async def test_a_pane_that_grows_shows_what_was_scrolled_away(tui):
    async with tui(size=(80, 24)) as user:
        await user.press("end")
        assert user.app.panes.source.top > (0, 0)
        await user.pilot.resize_terminal(200, 60)
        await user.settle()
        assert user.app.panes.source.top == (0, 0)


async def test_enter_applies_nothing_from_a_hidden_tab(tui, monkeypatch, tmp_path):
    async with tui() as user:
        await user.press("3", "enter")
        assert (user.steps, user.app.panes.details.active) == ([], "patterns")
        edit_with(monkeypatch, tmp_path, "yield %zero", "yield %gone")
        await user.press("E", "enter")
        assert user.steps == ["edit"]
        assert "No step mends" in user.told


async def test_an_edit_asked_for_during_a_step_starts_from_its_result(tui, monkeypatch, tmp_path):
    edit_with(monkeypatch, tmp_path, "  return", "  // mine\n  return")
    async with tui() as user:
        gate = threading.Event()
        user.app.jobs.submit("Slow", lambda: gate.wait() and user.session.apply("lower-pad"))
        await user.pilot.press("E")
        await user.pilot.pause(0.05)
        gate.set()
        await user.settle()
        assert user.steps == ["lower-pad %padded", "edit"]
        assert "// mine" in user.text and "tensor.pad" not in user.text


@pytest.mark.parametrize("old", ["func.func @conv", "  return %tiles : tensor<3x7x4xf32>\n}\n"])
async def test_an_edit_that_adds_a_chunk_is_refused_and_kept(tui, monkeypatch, tmp_path, old):
    other = "func.func @other() {\n  return\n}\n"
    new = f"{other}// -----\n{old}" if old.startswith("func") else f"{old}// -----\n{other}"
    edit_with(monkeypatch, tmp_path, old, new)
    async with tui() as user:
        await user.press("E")
        assert (user.steps, "a second chunk" in user.screen) == ([], True)
        assert "@other" in user.app.editing.unread_edit[1].read_text()
