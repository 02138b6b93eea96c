"""The short cuts that large broken files rely on give what the long way gives."""

import os
import random

import pytest

from irscope.diagnostics import errors, findings
from irscope.diagnostics.errors import errors_of
from irscope.diagnostics.findings import all_findings
from irscope.jobs.workspace import Workspace
from irscope.loading.load import load_text
from irscope.parser.recovery import repair
from tests.diagnostics.breaking import broken
from tests.diagnostics.support import model

SEEDS = range(int(os.environ.get("IRSCOPE_SEEDS", "6")))


def shown_to_mlir(monkeypatch):
    counts, real = [], errors.verifier_errors
    monkeypatch.setattr(
        errors, "verifier_errors", lambda *given: counts.append(len(given[1])) or real(*given)
    )
    return counts


@pytest.mark.parametrize("seed", SEEDS)
def test_an_op_standing_for_its_twins_hides_no_error(seed):
    program = load_text(broken(random.Random(seed), model(12), 8)).program
    one_by_one = errors.errors_of(program, list(program.walk()))
    assert one_by_one
    assert set(errors.all_errors(program)) == set(one_by_one)


def test_every_twin_of_a_broken_op_is_reported():
    program = load_text(model(5).replace("low[1, 0]", "low[2, 0]")).program
    assert [program.ops[error.op].label for error in errors.all_errors(program)] == [
        f"%pad{n}" for n in range(5)
    ]


def test_equal_layers_are_shown_to_mlir_once(monkeypatch):
    program = load_text(model(100).replace("linalg.pack %v50", "linalg.pack %v52")).program
    counts = shown_to_mlir(monkeypatch)
    assert len(errors.all_errors(program)) == 1
    assert sum(counts) < 20


def test_of_many_faults_only_the_doubtful_uses_get_placeholders(monkeypatch):
    text = model(100)
    for n in range(0, 100, 10):
        text = text.replace(f"extract_slice %pad{n}[", f"extract_slice %back{n}[")
    monkeypatch.setattr(repair, "BYTES_BEFORE_BULK", 0)
    parsed = []
    monkeypatch.setattr(
        repair, "parser_errors", lambda *a, real=repair.parser_errors: parsed.append(a[0]) or real(*a)
    )
    assert len(all_findings(load_text(text).program, verified=False)) == 10
    assert len(parsed) == 2
    assert parsed[-1].count("irscope.placeholder") < 15


def take(workspace, line):
    outcome = workspace.pattern_step(line)
    workspace.program.apply(outcome.change)
    workspace.findings = outcome.findings


@pytest.mark.parametrize("seed", SEEDS)
def test_steps_among_errors_give_what_a_fresh_check_gives(seed, monkeypatch):
    monkeypatch.setattr(findings, "MENDS_TRIED", 3)
    rng = random.Random(seed)
    workspace = Workspace()
    workspace.open(broken(rng, model(8), 10), "broken", None)
    assert workspace.findings
    for _ in range(20):
        offers = (offer for op in list(workspace.program.ops) for offer in workspace.offers_at(op))
        if steps := [offer.step for offer in offers if offer.applies]:
            take(workspace, rng.choice(steps))
            assert workspace.findings == all_findings(workspace.program, verified=False)


def test_a_step_does_not_explain_distant_errors_again(monkeypatch):
    workspace = Workspace()
    workspace.open(model(60).replace("low[1, 0]", "low[2, 0]"), "broken", None)
    counts = shown_to_mlir(monkeypatch)
    take(workspace, "lower-pack %pack40")
    assert len(workspace.findings) == 60
    assert sum(counts) < 30


@pytest.mark.parametrize("last", ["%x", "%v0"], ids=["chain", "cycle"])
def test_what_is_searched_to_explain_a_chain_grows_as_the_chain(last):
    def searched(count):
        uses = [*(f"%v{n + 1}" for n in range(count)), last]
        body = "".join(f"%v{n} = arith.addi {use}, %x : i32\n" for n, use in enumerate(uses))
        found = all_findings(load_text(f"func.func @f(%x: i32) {{\n{body}return\n}}").program, verified=False)
        assert len(found) == count
        assert bool(found[0].mends) == (last == "%x")
        return sum(len(finding.basis) for finding in found)

    assert searched(800) < 5 * searched(200)


def test_an_op_verified_apart_from_its_body_gets_the_same_error(monkeypatch):
    faults = [
        "arith.trunci %x : i8 to i16",
        "tensor.cast %t : tensor<2xi8> to tensor<3xi8>",
        "arith.addi %x, %x : i8",
    ]
    body = "".join(f"  %v{n} = {faults[n % 3]}\n" for n in range(30))
    text = f"func.func @f(%x: i8, %t: tensor<2xi8>) {{\n{body}  return\n}}\n"

    def errors():
        program = load_text(text).program
        return [(found.op, found.message) for found in errors_of(program, list(program.walk()))]

    apart = errors()
    monkeypatch.setattr("irscope.diagnostics.verifier.verify._MANY_FAULTS", 1000)
    assert len(apart) == 20
    assert apart == errors()
