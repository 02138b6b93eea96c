"""How the prover and the runs make one verdict."""

import pytest

from irscope.equivalence import check, decide
from irscope.ir.verdict import Counterexample, Input, Verdict
from irscope.prover import outcome
from tests.equivalence.support import UNREACHED, compared, decided, edited, max_of_padded

VECTOR = "tensor<?xf32>"
WHOLE = f"""func.func @f(%x: {VECTOR}) -> {VECTOR} {{
  %c0 = arith.constant 0 : index
  %size = tensor.dim %x, %c0 : {VECTOR}
  %n = affine.apply affine_map<(d0) -> (d0)>(%size)
  %r = tensor.extract_slice %x[0] [%n] [1] : {VECTOR} to {VECTOR}
  return %r : {VECTOR}
}}"""


def pair(cases, name):
    return [(cases / f"proofs/{name}.{side}.mlir").read_text() for side in ("before", "after")]


def scalar(*ops):
    body = "".join(f"  {op} : f32\n" for op in ops)
    return f"func.func @f(%x: f32, %y: f32) -> f32 {{\n{body}  return %r : f32\n}}"


def test_a_padded_matmul_is_proved_up_to_the_sign_of_a_zero(cases):
    verdict = decided(*pair(cases, "padded_matmul"))
    assert (verdict.verdict, verdict.basis, verdict.allowances) == ("same", "proof", ("sign of zero",))
    assert verdict.headline == "@f: proved for all inputs and sizes, up to the sign of a zero"
    assert outcome.ASSUMPTIONS in verdict.explanation


@pytest.mark.parametrize(
    ("name", "shown"),
    [
        ("bf16_scale", "the result differs"),
        ("large_size_i8", "expected 256, got 0"),
        ("one_value", "got 13104"),
        ("softmax_overflow", "got nan"),
    ],
)
def test_what_ordinary_inputs_miss_is_different(cases, name, shown):
    verdict = decided(*pair(cases, name))
    assert verdict.kind == "different" and shown in verdict.headline


def test_runs_say_why_there_is_no_proof():
    loop = f"""func.func @f(%x: {VECTOR}, %n: index) -> {VECTOR} {{
      %c1 = arith.constant 1 : index
      %r = scf.for %i = %c1 to %n step %c1 iter_args(%t = %x) -> {VECTOR} {{
        scf.yield %t : {VECTOR}
      }}
      return %r : {VECTOR}
    }}"""
    verdict = decided(loop, edited(loop, "return %r", "return %x"))
    assert (verdict.kind, verdict.no_proof, verdict.unmodelled) == ("same", "op", "scf.for")
    assert f"{verdict.summary}, with" in verdict.headline and "no proof, as" in verdict.headline


def test_a_proof_covers_code_that_no_run_reaches():
    swapped = edited(
        UNREACHED, "%x = math.exp %a", "%m = arith.negf %a : f32\n%b = arith.negf %m : f32\n%x = math.exp %b"
    )
    assert (compared(UNREACHED, swapped).reason, decided(UNREACHED, swapped).kind) == ("unreached", "proved")


def test_the_solver_finds_the_one_input_that_the_runs_miss():
    text = """func.func @f(%x: i32) -> i1 {
      %k = arith.constant 1522756 : i32
      %one = arith.constant 1 : i32
      %square = arith.muli %x, %x overflow<nsw> : i32
      %gap = arith.subi %square, %k : i32
      %r = arith.cmpi ult, %gap, %one : i32
      return %r : i1
    }"""
    never = edited(text, "arith.cmpi ult, %gap, %one : i32", "arith.constant false")
    assert compared(text, never).kind == "same"
    verdict = decided(text, never)
    assert verdict.kind == "different" and "1234." in verdict.explanation


def test_a_suspicion_that_no_run_confirms_is_not_shown(monkeypatch):
    suspicion = outcome.Candidate("element", (outcome.Input((7,), elements=(((3,), 1.5),)),))
    monkeypatch.setattr(decide, "prove", lambda *_: suspicion)
    verdict = decided(WHOLE, WHOLE)
    assert (verdict.kind, verdict.no_proof, verdict.counterexample) == ("same", "unconfirmed", None)


def test_the_solvers_sizes_are_shrunk(monkeypatch):
    short = edited(WHOLE, "(d0) -> (d0)", "(d0) -> (d0 - d0 floordiv 1000)")
    monkeypatch.setattr(check._Checker, "verdict", lambda _: Verdict("same", "as if the runs had missed it"))
    monkeypatch.setattr(decide, "prove", lambda *_: outcome.Candidate("shape", (outcome.Input((283_423,)),)))
    assert decided(WHOLE, short).counterexample.inputs == (Input("%x", (1000,)),)


def test_a_run_beats_a_wrong_proof(monkeypatch):
    monkeypatch.setattr(decide, "prove", lambda *_: outcome.Proved())
    assert decided(max_of_padded(None), max_of_padded("0.0")).kind == "different"


def test_a_difference_comes_with_the_forgotten_guard():
    verdict = decided(WHOLE, edited(WHOLE, "(d0) -> (d0)", "(d0) -> ((d0 floordiv 8) * 8)"))
    assert verdict.guard == "dim 0 of %x is a multiple of 8"
    assert "right only if dim 0 of %x is a multiple of 8" in verdict.explanation
    assert verdict.counterexample == Counterexample("@f", (Input("%x", (1,)),), value="%r")


@pytest.mark.parametrize(
    ("body", "old", "new"),
    [
        (["%r = arith.addf %x, %k"], "1.0e-30", "2.0e-30"),
        (["%r = arith.addf %x, %k fastmath<contract>"], "1.0e-20", "0.0"),
        (
            [
                "%s = arith.mulf %x, %x",
                "%t = arith.addf %s, %k",
                "%q = math.sqrt %t",
                "%r = arith.divf %x, %q",
            ],
            "1.0e-20",
            "1.0e-21",
        ),
    ],
)
def test_a_changed_constant_is_run_on_data_of_its_own_size(body, old, new):
    before, after = (scalar(f"%k = arith.constant {number}", *body) for number in (old, new))
    assert compared(before, after).kind == "different"


@pytest.mark.parametrize(
    ("op", "first", "second", "folded"),
    [("mulf", "1.0e-10", "3.0e-10", "3.0e-20"), ("addf", "1.0e-10", "-1.1e-10", "-1.0e-11")],
)
def test_a_folded_constant_may_be_rounded(op, first, second, folded):
    constants = f"%k = arith.constant {first}", f"%l = arith.constant {second}"
    divided = "%r = arith.divf %y, %u"
    before = scalar(*constants, f"%t = arith.{op} %x, %k", f"%u = arith.{op} %t, %l", divided)
    after = scalar(f"%k = arith.constant {folded}", f"%u = arith.{op} %x, %k", divided)
    assert compared(before, after).verdict == "same"


def test_floating_point_settles_a_small_body():
    doubled = scalar("%k = arith.constant 2.0", "%r = arith.mulf %x, %k")
    assert decided(doubled, scalar("%r = arith.addf %x, %x")).kind == "proved"
