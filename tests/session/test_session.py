import random
from itertools import pairwise
from pathlib import Path

import pytest

from irscope.diff.transition import transition
from irscope.history.tree import History, Step
from irscope.history.walkthrough import read_walkthrough, write_walkthrough
from irscope.ir.listing import Listing
from irscope.ir.ops import NONE
from irscope.ir.verdict import Verdict
from irscope.jobs.reading import read
from irscope.session.origin import Options
from irscope.session.values import record_verdict
from irscope.support.errors import Cancelled
from tests.session.support import described, open_history, open_text

TESTS = Path(__file__).parents[1]
INPUTS = [
    TESTS.parent / "samples/conv.mlir",
    TESTS / "cases/broken/four_faults.mlir",
    TESTS / "cases/upstream-faults/attributes_lost.mlir",
    TESTS / "cases/upstream-faults/pad_unpack_dynamic.mlir",
]


@pytest.mark.parametrize("path", INPUTS, ids=lambda path: path.stem)
def test_any_walk_through_the_history_equals_reading_from_scratch(path):
    rng = random.Random(path.name)
    with open_text(path.read_text()) as session:
        for _ in range(60):
            offers = session.all_matches()
            roll = rng.random()
            if roll < 0.5 and offers:
                session.apply(rng.choice(offers).step)
            else:
                rng.choice(
                    [session.undo, session.redo, lambda: session.go_to(rng.choice(session.history.steps))]
                )()
            text = session.program.text()
            fresh = read(text, "fresh", None, None)
            assert session.history.text_of(session.step) == text
            assert session.listing.rows == Listing(session.program).rows
            assert transition(session.program.copy(), fresh.program).marks() == {}, text
            own = [finding for finding in session.findings if finding not in session.step.findings]
            assert described(session.program, own) == described(fresh.program, fresh.findings)
        with open_text(text) as scratch:
            assert [offer.pattern for offer in session.all_matches()] == [
                offer.pattern for offer in scratch.all_matches()
            ]
        assert len(session.history.steps) > 5


def test_a_jump_into_a_long_history_reads_only_the_step_and_its_parent():
    read_steps = []

    def source(count):
        read_steps.append(count)
        return "".join(f"%c{n} = arith.constant {n} : index\n" for n in range(count + 1))

    history = History(Step("0", "input", source=lambda: source(0)))
    for count in range(1, 50):
        history.add(history.steps[-1], Step(str(count), "dump", source=lambda count=count: source(count)))
    with open_history(history, "log") as session:
        session.go_to(history.steps[40])
        assert (read_steps, session.change.summary()) == ([0, 39, 40], "+1")
        assert session.findings_at(history.steps[20]) is None
        session.undo()
        assert (session.change.summary(), session.program.text()) == ("+1", source(39))


def test_undo_and_redo_skip_passes_that_changed_nothing():
    texts = [f"%a = arith.constant {n} : i32\n" for n in (0, 0, 0, 1, 1, 2)]
    history = History(Step("input", "input", source=lambda: texts[0]))
    for earlier, text in pairwise(texts):
        history.add(
            history.steps[-1], Step("a pass", "dump", unchanged=text == earlier, source=lambda t=text: t)
        )
    with open_history(history, "log") as session:
        visited = []
        for move in (session.redo, session.redo, session.undo, session.undo):
            move()
            visited.append(session.step.depth)
    assert visited == [3, 5, 3, 0]


def test_a_long_run_to_a_fixed_point_keeps_its_steps_when_it_is_cancelled():
    dead = "".join(f"  %v{n} = arith.negf %x : f32\n" for n in range(250))

    def cancel(count):
        raise Cancelled(count)

    with open_text(f"func.func @f(%x: f32) {{\n{dead}  return\n}}\n") as session:
        with pytest.raises(Cancelled):
            session.apply_to_fixed_point(["remove-dead-op"], progress=cancel)
        assert session.step.depth == 100
        counts = []
        assert session.apply_to_fixed_point(["remove-dead-op"], progress=counts.append) == (150, None)
        assert counts == [100, 150]
        assert "negf" not in session.program.text()


def test_stepping_keeps_slow_imports_out_of_the_worker(tmp_path):
    spy, loaded = tmp_path / "spy.py", []
    spy.write_text(f"{(INPUTS[0].parent / 'drafts.py').read_text()}\nimport sys\nprint(*sys.modules)\n")
    with open_text(INPUTS[0].read_text(), options=Options(patterns=spy)) as session:
        session.worker.on_print = lambda text: loaded.extend(text.split())
        session.apply("lower-pack")
        assert session.all_matches()
        session.pattern_infos(reload=True)
    assert "irscope.driver.catalogue" in loaded
    assert not {"numpy", "networkx", "iree.compiler.dialects.linalg"} & set(loaded)
    assert "iree.compiler.dialects.arith" not in loaded


def test_a_closed_session_starts_no_value_check():
    with open_text(INPUTS[0].read_text()) as session:
        session.apply("lower-pad")
    with pytest.raises(Cancelled):
        session.prepare_value_check()


@pytest.mark.parametrize(
    ("name", "recorded", "now"), [("addf", "same", "different"), ("mulf", "different", "same")]
)
def test_a_recorded_verdict_is_checked_again(tmp_path, name, recorded, now):
    text = "func.func @f(%x: f32, %y: f32) -> f32 {\n  %r = arith.mulf %x, %y : f32\n  return %r : f32\n}\n"
    with open_text(text) as session:
        session.add_text_step(Step("edit", "edit"), text.replace("mulf %x, %y", f"{name} %y, %x").encode())
        record_verdict(session.step, Verdict(recorded, "by an older check"), NONE)
        write_walkthrough(session.history, tmp_path / "w.toml")
    with open_history(read_walkthrough((tmp_path / "w.toml").read_bytes(), "w"), "w") as session:
        assert session.step.is_recorded
        assert session.value_check(session.step).verdict == now and not session.step.is_recorded
        assert [found.kind for found in session.findings] == ["value"] * (now == "different")


@pytest.mark.parametrize("result", ["i32", "i64"])
def test_a_proof_says_if_the_ir_has_errors_elsewhere(result):
    text = f"""func.func @f(%x: i32, %y: i32) -> i32 {{
      %r = arith.muli %x, %y : i32
      return %r : i32
    }}
    func.func @g(%x: i32) -> {result} {{
      return %x : i32
    }}"""
    with open_text(text) as session:
        session.add_text_step(Step("edit", "edit"), text.replace("muli %x, %y", "muli %y, %x").encode())
        verdict = session.value_check(session.step)
    assert verdict.kind == "proved" and ("has errors elsewhere" in verdict.headline) == (result == "i64")
