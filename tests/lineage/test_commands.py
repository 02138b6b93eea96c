from pathlib import Path

import pytest

from irscope.lineage.divergence import first_divergence
from tests.cli.conftest import irscope  # noqa: F401 - a fixture
from tests.lineage.support import ABS, EXP, NEG, TWO_FUNCTIONS, function, history_of, log
from tests.tracing.support import BROKEN, CLEAN, SUM, log_of


@pytest.fixture
def run(irscope):  # noqa: F811
    Path("two.log").write_text(TWO_FUNCTIONS)
    return irscope


def test_find_checks_nothing(run):
    Path("broken.log").write_text(log_of(SUM, BROKEN, SUM))
    found = run("trace", "broken.log", "--find", "%a, %0", "--json")
    assert (found.status, [(step["index"], step["count"]) for step in found.json["steps"]]) == (
        0,
        [(1, 1), (2, 0)],
    )


def test_an_index_is_the_step_of_the_saved_walkthrough(run):
    Path("in.mlir").write_text(CLEAN)
    steps = run("trace", "in.mlir", "--json", "--save", "saved.toml", "--", "--canonicalize").json["steps"]
    (hit,) = run("trace", "in.mlir", "--find", "tensor.pad", "--json", "--", "--canonicalize").json["steps"]
    (same,) = [step for step in steps if step["ops"].get("tensor.pad")]
    assert (hit["index"], hit["pattern"], hit["count"]) == (same["index"], same["pattern"], 1)
    texts = [run("apply", "saved.toml", "--step", hit["index"] + by).out for by in (-1, 0)]
    assert [text.count("tensor.pad") for text in texts] == [2, 1]


def test_commands_take_one_step(run):
    Path("broken.log").write_text(log_of(SUM, BROKEN, SUM))
    assert [run("check", "broken.log", "--step", step).status for step in (1, -1)] == [1, 0]
    assert "math.exp" not in run("graph", "two.log", "--step", 0).out
    assert run("compare", "two.log", "two.log", "--step", 3, "--step", 4).status == 0
    narrowed = run("trace", "two.log", "--function", "g", "--json").json["steps"]
    assert [(step["index"], step["ops"]) for step in narrowed] == [(3, {"math.exp": 1, "arith.negf": -1})]


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("check two.log --step 6", "two.log has no step 6: its steps are 0 to 5"),
        ("graph plain.mlir --step 0", "plain.mlir has no steps"),
        ("trace plain.mlir --find x", "plain.mlir has no steps"),
        ("lineage two.log --at math.sin", "there is no math.sin in any step"),
        ("lineage two.log --at %0", "%0 names 2 values"),
        ("lineage two.log --loc m.py:1", "step 5 has no locations"),
    ],
)
def test_refusals(run, words, message):
    Path("plain.mlir").write_text(CLEAN)
    refused = run(*words.split())
    assert refused.status == 2
    assert message in refused.err


def test_two_logs_differ_first_after_a_pass(run):
    Path("other.log").write_text(
        TWO_FUNCTIONS.replace(log(("Later", function("g", EXP))), log(("Later", function("g", ABS))))
    )
    found = run("compare", "two.log", "other.log", "--json").json
    first = found["first_difference"]
    assert (first["pass"], first["steps"], first["verdict"], found["verdict"]) == (
        "Later @g",
        [3, 3],
        "different",
        "same",
    )
    assert "first_difference" not in run("compare", "two.log", "other.log", "--json", "--step", -1).json


def test_a_pass_that_one_log_lacks_counts_only_if_it_changes_the_ir():
    def divergence(*extra):
        start, end = ("A", function("f", NEG)), ("Z", function("f", EXP))
        found = first_divergence(history_of(log(start, end)), history_of(log(start, *extra, end)))
        return found and (found.step.line, found.ran)

    assert divergence(("Idle", function("f", NEG))) is None
    assert divergence(("Rename", function("f", NEG + ' loc("m":1:1)').replace("%0", "%x"))) is None
    assert divergence(("Idle", function("f", NEG)), ("Extra", function("f", ABS))) == (
        "Extra @f",
        (False, True),
    )
