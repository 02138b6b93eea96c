"""irscope against MLIR on other projects' tests: whole, in parts, broken and cut into fragments."""

import os
import random
import re

import pytest

from irscope.bindings.parse import is_valid, parser_errors, verified_generic_form
from irscope.diagnostics import errors
from irscope.loading.load import load_text
from tests.diagnostics.breaking import mlir_errors
from tests.diagnostics.support import checked

BROKEN = "\nfunc.func @unrelated(%a: f32) {\n  %r = arith.addi %a, %a : f32\n  return\n}\n"
SAMPLE = 4 * int(os.environ.get("IRSCOPE_SEEDS", "8"))


@pytest.fixture
def chunks(shared):
    paths = sorted(path for part in ("iree", "llvm") for path in (shared / "corpus" / part).rglob("*.mlir"))
    found = [chunk for path in paths for chunk in re.split(r"(?m)^// -----.*\n", path.read_text())]
    return [chunk for chunk in found if "%" in chunk and len(chunk) < 8000]


@pytest.fixture
def valid(chunks):
    return [chunk for chunk in random.Random(0).sample(chunks, min(SAMPLE, len(chunks))) if is_valid(chunk)]


def blamed(text):
    program, findings = checked(text)
    return [program.ops[finding.op] for finding in findings if finding.is_error]


def test_one_op_at_a_time_is_verified_as_the_whole_is(valid, monkeypatch):
    monkeypatch.setattr(errors, "BATCH_OPS", 1)
    for text in valid:
        program = load_text(text).program
        assert errors.errors_of(program, list(program.walk())) == [], text


def test_an_unrelated_broken_function_is_the_one_error(valid):
    for text in valid:
        assert [op.line for op in blamed(text + BROKEN)] == [text.count("\n") + 3], text


def test_an_undefined_operand_is_the_one_error(valid):
    rng = random.Random(0)
    for text in map(verified_generic_form, valid):
        if uses := list(re.finditer(r'(?<="\()%[\w#]+', text)):
            use = rng.choice(uses)
            broken = f"{text[: use.start()]}%undefined{text[use.end() :]}"
            assert [op.line for op in blamed(broken)] == [text.count("\n", 0, use.start()) + 1], broken


def test_what_the_verifier_rejects_has_an_error(chunks):
    rejected = [chunk for chunk in chunks if "expected-error" in chunk and mlir_errors(chunk)]
    verdicts = [bool(blamed(chunk)) for chunk in rejected if not parser_errors(chunk)]
    assert verdicts
    assert all(verdicts)


def test_ops_cut_from_a_function_have_no_error(valid):
    rng = random.Random(0)
    for text in valid:
        program = load_text(text).program
        aliases = "".join(op.lead for op in program.children(program.root))
        inner = [op for op in program.walk() if op.text and op.results]
        if inner and not any(op.successors for op in program.ops.values()):
            first = rng.choice(inner)
            run = program.ops_in(first.block)[program.index_in_block(first) :][:5]
            assert blamed(aliases + "".join(map(program.text, run))) == [], text
