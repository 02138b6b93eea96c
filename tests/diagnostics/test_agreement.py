"""irscope against MLIR itself, and a step's findings against a check from scratch."""

import random
import re
from contextlib import suppress

import pytest

from irscope.diagnostics import errors
from irscope.diagnostics.findings import all_findings, updated_findings
from irscope.diagnostics.formatting import place
from irscope.diff.transition import transition
from irscope.loading.load import load, load_text
from irscope.support.errors import UserError
from tests.diagnostics.breaking import broken, mlir_errors
from tests.diagnostics.support import VALID, checked, faults, function, only

# The parser blames these on a later line than the first wrong use, and names the value.
BLAMED_LATER = re.compile(r"(?:definition of SSA value|region entry argument|use of value) '(%\w+)")


@pytest.fixture
def thin(monkeypatch):
    """Treats the small sample as a large file is treated."""
    monkeypatch.setattr(errors, "BATCH_OPS", 5)


def mutant(seed):
    rng = random.Random(seed)
    return broken(rng, VALID, rng.choice((1, 1, 2, 4)))


def test_the_sample_is_valid(thin):
    assert mlir_errors(VALID) == []
    assert faults(VALID) == []


def test_mlir_and_irscope_agree():
    verdicts = []
    for seed in range(300):
        text = mutant(seed)
        expected = mlir_errors(text)
        program, findings = checked(text)
        found = [finding for finding in findings if finding.is_error]
        assert bool(found) == bool(expected), seed
        verdicts.append(bool(found))
        for line, message in expected[:1]:
            if named := BLAMED_LATER.match(message):
                assert any(named[1] in finding.message for finding in found), seed
                continue
            there = [f for f in found if line in (program.ops[f.op].line, place(program, f, text)[0])]
            is_scope = re.search("dominate|undeclared|outside the region", message)
            assert any(
                f.kind == "dominance" if is_scope else message.startswith(f.message[:25]) for f in there
            ), seed
    assert 5 < verdicts.count(False) < 150


def test_a_step_gives_what_a_fresh_check_gives(thin, monkeypatch):
    program, findings = checked(VALID)
    for seed in range(1000, 1040):
        change = transition(program, load_text(mutant(seed) if seed % 4 else VALID).program)
        program.apply(change)
        findings = updated_findings(program, change, findings)
        with monkeypatch.context() as whole:
            whole.setattr(errors, "BATCH_OPS", 1000)
            assert findings == all_findings(program, verified=False), seed


def test_a_step_shows_mlir_only_the_ops_near_it(monkeypatch):
    chain = "".join(f"  %v{n + 1} = arith.addi %v{n}, %v{n} : i32\n" for n in range(1000))
    text = f"func.func @f(%v0: i32) {{\n{chain}  return\n}}\n"
    program = load_text(text).program
    change = transition(program, load_text(text.replace("%v500, %v500", "%v500, %v600")).program)
    program.apply(change)
    shown, real = [], errors.verifier_errors
    monkeypatch.setattr(errors, "verifier_errors", lambda *given: shown.append(len(given[1])) or real(*given))
    [finding] = updated_findings(program, change, ())
    assert "(89 more)" in finding.explanation
    assert 0 < sum(shown) < 12


def test_what_mlir_accepts_in_the_corpus_has_no_error(shared):
    accepted = 0
    for path in sorted((shared / "corpus" / "iree").rglob("*.mlir")):
        for chunk in re.split(r"(?m)^// -----.*\n", path.read_text())[:4]:
            with suppress(UserError):
                if not mlir_errors(chunk):
                    findings = all_findings(load(chunk.encode()).program, verified=False)
                    assert [finding.message for finding in findings if finding.is_error] == [], path
                    accepted += 1
    assert accepted > 20


@pytest.mark.parametrize(
    "text",
    [
        '"func.func"() <{function_type = () -> (), sym_name = "f"}> ({\n^top:\n"cf.br"()[^top] : () -> ()\n}) : () -> ()',
        "func.func @f() {\nscf.if %c {\n%c = arith.constant true\n}\nreturn\n}",
        mutant(28),
    ],
    ids=[
        "a branch to the entry block",
        "an operand defined in the op's own region",
        "an undefined name that a later loop binds",
    ],
)
def test_mlir_and_irscope_agree_on_a_knot(text):
    assert len(faults(text)) == len(mlir_errors(text)[:1]) == 1


@pytest.mark.parametrize(
    "cycle",
    [
        "%j = affine.apply affine_map<(d)[s] -> (d + s)>(%i)[%j]",
        "%k = arith.addi %j, %n : index\n%j = affine.apply affine_map<()[s] -> (s + 1)>()[%k]",
    ],
)
def test_an_affine_index_that_depends_on_itself_is_a_finding(cycle):
    loop = f"affine.for %i = 0 to 4 {{\n{cycle}\n%v = affine.load %m[%j] : memref<8xf32>\n}}"
    finding = only(function("%n: index, %m: memref<8xf32>", loop))
    assert finding.kind == "dominance"
    assert "cycle" in finding.explanation
