import asyncio

import pytest

from irscope.bindings.opt_tool import run_opt
from irscope.tui.actions.footer import key_hints
from tests.tracing.support import BROKEN, CLEAN, SCRIPT, SUM, SWAP, case, log_of
from tests.tui.conftest import tui  # noqa: F401 - a fixture


@pytest.fixture
def open_tui(tui, tmp_path):  # noqa: F811
    def start(text, **options):
        (tmp_path / "in.mlir").write_text(text)
        return tui(tmp_path / "in.mlir", **options)

    return start


async def test_the_run_line_is_offered_traced_and_its_fault_shrunk(open_tui, fault_case, tmp_path):
    run_line = "// RUN: touch ran; evil-opt %s --cse --linalg-fuse-elementwise-ops | FileCheck %s\n"
    async with open_tui(run_line + fault_case("expand_pad_dominance")) as user:
        await user.press("t")
        assert "--cse --linalg-fuse-elementwise-ops" in user.screen
        assert user.steps == []
        await user.press("enter")
        await user.until(lambda: "1 step traced" in user.told)
        assert user.steps == ["CSEPass", f"{SWAP} %t2"]
        await user.press("F")
        assert any(
            "%q does not dominate" in line.plain for line in user.app.screen.query_one("Page").paragraphs
        )
        assert user.session.step.line == f"{SWAP} %t2"
        await user.press("enter")
        await user.answer("bug.mlir")
        await user.until((tmp_path / "bug.mlir").exists)
    assert "@reduced" in (tmp_path / "bug.mlir").read_text()
    assert not (tmp_path / "ran").exists()


async def test_passes_and_scripts_run_as_steps_and_patterns_go_on_from_there(open_tui, tmp_path):
    (tmp_path / "script.mlir").write_text(SCRIPT.replace("PATTERNS", "canonicalization"))
    async with open_tui(CLEAN) as user:
        await user.press("R")
        await user.answer("--no-such-pass")
        assert "Unknown command line argument" in user.told
        for flags in ("cse", "script.mlir"):
            await user.press("R")
            await user.answer(flags)
        assert user.steps == ["--cse", "script.mlir"]
        assert "%b = tensor.pad %x low[1] high[3]" in user.text
        await user.press("colon")
        await user.answer("lower-pad %b")
        assert user.steps[2:] == ["lower-pad %b"]


async def test_escape_stops_a_tool_that_hangs(open_tui, wrapped_tool):
    tool = wrapped_tool('if "execution-count=2" in flags: time.sleep(600)')
    async with open_tui(CLEAN, opt=tool) as user:
        await user.press("t")
        user.app.screen.query_one("Input").value = "canonicalize cse"
        await user.pilot.press("enter")
        async with asyncio.timeout(60):
            while len(user.steps) < 2 or "runs of my-opt" not in user.screen:
                await user.pilot.pause(0.05)
        await user.press("escape")
        await user.until(lambda: "steps so far are kept" in user.told)
        await user.press("r", "r")
        assert "low[1] high[3]" in user.text


async def test_a_log_leads_back_to_the_pass_that_made_an_op(open_tui, fault_case):
    flags = ["--cse", "--symbol-dce", "--convert-linalg-to-loops", "--cse", "--expand-strided-metadata"]
    log = run_opt(
        None,
        [*flags, "--cse", "--canonicalize", "--mlir-print-ir-after-all"],
        fault_case("collapse_runtime_unit").encode(),
    )
    async with open_tui(log.stderr.decode()) as user:
        await user.until(lambda: len(user.steps) == 6)
        user.app.panes.go_to(user.session.history.steps[-1])
        await user.settle()
        user.app.document.select(
            next(op for op in user.here.program.walk() if op.name == "memref.reinterpret_cast")
        )
        await user.press("B")
        assert (user.session.step.number, user.here.op.name) == (0, "memref.collapse_shape")
        await user.press(")")
        assert user.session.step.line == "ExpandStridedMetadataPass"
        assert user.here.op.name == "memref.reinterpret_cast"


async def test_the_first_fault_of_a_log_is_a_dump(open_tui):
    async with open_tui(log_of(SUM, SUM, BROKEN, SUM)) as user:
        await user.press("F")
        await user.until(lambda: "First fault: C @f" in user.screen)
        assert user.session.step.line == "C @f"


async def test_redo_follows_a_new_trace_and_a_branch_is_traced_afresh(open_tui):
    async with open_tui(CLEAN) as user:
        await user.press("colon")
        await user.answer("lower-pad %b")
        await user.press("u", "t")
        await user.answer("cse")
        await user.until(lambda: "1 step traced" in user.told)
        await user.press("r")
        assert user.session.step.line == "CSEPass"
        await user.press("colon")
        await user.answer("lower-pad %a")
        await user.press("F")
        assert "Find the first fault in" in user.screen


async def test_a_long_input_is_bisected_without_being_listed(open_tui, fault_case):
    async with open_tui("// A long file.\n" * 1500 + fault_case("expand_pad_dominance")) as user:
        await user.press("F")
        await user.answer("cse linalg-fuse-elementwise-ops cse")
        await user.until(lambda: "First fault" in user.screen)
        assert user.steps == [f"{SWAP} %t2"]


async def test_the_report_says_when_not_all_was_checked(open_tui):
    async with open_tui(log_of(SUM, SUM, SUM).rpartition("  return")[0]) as user:
        await user.press("F")
        await user.until(lambda: "Not all checked" in user.screen)


async def test_a_folds_fault_is_shown_at_its_step(open_tui):
    async with open_tui(case("pattern_sets_off_a_fold")) as user:
        await user.press("F")
        await user.answer("canonicalize")
        await user.until(lambda: "First fault" in user.screen)
        step = user.session.step
        await user.until(lambda: step.findings)
        assert step.line.startswith("folding after ")
        assert [found.kind for found in step.findings] == ["value"]


async def test_presenting_a_log_offers_the_keys_of_any_presentation(open_tui, fault_case):
    flags = ["--cse", "--symbol-dce", "--mlir-print-ir-after-all"]
    log = run_opt(None, flags, fault_case("collapse_runtime_unit").encode())
    async with open_tui(log.stderr.decode()) as user:
        await user.until(lambda: len(user.session.history.steps) == 2)
        await user.press("P")
        actions = [name for *_, name in key_hints(user.app.document, "source")]
    assert actions[-4:] == ["leave", "apply_chosen", "show_elements", "show_help"]


async def test_the_patterns_tried_on_the_selected_op_are_listed(open_tui):
    async with open_tui(case("why/pads_of_two_values")) as user:
        user.app.document.select(next(op for op in user.here.program.walk() if op.label == "%q"))
        await user.press("Y")
        await user.answer("canonicalize")
        await user.until(lambda: "Patterns tried on %q (tensor.pad)" in user.screen)
        assert "FoldConsecutiveConstantPadding: did not fire" in user.screen
