import pytest

from irscope.history.autosave import Autosave
from irscope.history.journal import resumable
from irscope.history.walkthrough import read_walkthrough, write_walkthrough
from irscope.ir.verdict import Verdict
from irscope.support.errors import UserError
from tests.session.support import open_history, open_text

DEAD = "".join(f"  %v{n} = arith.negf %x : f32\n" for n in range(5))


@pytest.fixture
def session():
    """One step, and then a run of steps 2 to 5."""
    with open_text(f"func.func @f(%x: f32) {{\n{DEAD}  return\n}}\n") as session:
        session.apply("remove-dead-op %v0")
        session.apply_to_fixed_point(["remove-dead-op"])
        yield session


def numbers_after(session, *moves):
    return [getattr(session, move)() or session.step.number for move in moves]


def test_a_run_is_one_undo_and_one_redo_but_single_steps_inside(session):
    assert numbers_after(session, "undo", "undo", "redo", "redo") == [1, 0, 1, 5]
    assert (session.shown_change.summary(), session.change.summary()) == ("-4", "-1")
    session.go_to(session.history.steps[3])
    assert numbers_after(session, "undo", "redo", "redo") == [2, 3, 4]


def test_redo_follows_a_branch_that_leaves_a_run(session):
    session.go_to(session.history.steps[3])
    session.apply("remove-dead-op %v4")
    session.go_to(session.history.steps[1])
    assert numbers_after(session, "redo", "redo") == [3, 6]


def test_deleting_from_inside_a_run_shortens_it(session):
    steps = session.history.steps
    session.go_to(steps[3])
    session.history.remove(steps[4])
    assert session.step.folded_run.numbers == "2-3"
    assert session.shown_change.summary() == "-2"


def test_a_refused_step_ends_a_run_and_keeps_those_before_it(session):
    session.go_to(session.history.root)
    with pytest.raises(UserError):
        session.apply_run("mine", [f"remove-dead-op %v{n}" for n in (1, 2, 2)])
    assert (session.step.run.title, session.step.run.numbers) == ("mine", "6-7")
    assert session.apply("remove-dead-op %v3").run is None


def test_a_run_is_only_as_sure_as_its_least_sure_step(session):
    run = session.step.run
    for step in run.steps:
        step.verdict = Verdict("same", "")
    for place, verdict in ((2, Verdict("unknown", "")), (0, None), (1, Verdict("different", ""))):
        run.steps[place].verdict = verdict
        assert run.least_sure is run.steps[place]


def test_a_run_survives_saving_and_the_autosave(session, tmp_path, monkeypatch):
    monkeypatch.setenv("IRSCOPE_HOME", str(tmp_path))
    session.undo()
    autosave = Autosave(session.history, "dead.mlir")
    session.apply_run("again", ["remove-dead-op %v4", "remove-dead-op %v3"])
    autosave.close(saved=False)
    write_walkthrough(session.history, path := tmp_path / "run.toml")
    for history in (read_walkthrough(path.read_bytes(), "run.toml"), resumable(None)[0].load()):
        runs = [(run.numbers, run.title) for step in history.steps if (run := step.ended_run)]
        assert runs == [("2-5", "repeat remove-dead-op"), ("6-7", "again")]
        with open_history(history, "run.toml") as reopened:
            assert reopened.shown_change.summary() == "-2"
            assert numbers_after(reopened, "undo", "redo") == [1, 7]
    with pytest.raises(UserError, match="step 7 has `same_run`"):
        read_walkthrough(path.read_bytes().replace(b'run = "again"\n', b""), "run.toml")
