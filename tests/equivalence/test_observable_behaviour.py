"""Differences that equal numbers hide: aborts, aliases, the sign of a zero and the range of a type."""

import pytest

from irscope.equivalence.compare import compare_excerpt
from tests.equivalence.support import compared, cut, edited, optimised


def scalar(body, kind="f32"):
    return f"""func.func @f(%a: {kind}, %b: {kind}) -> {kind} {{
      %zero = arith.constant 0.0 : {kind}
      {body.replace("$", kind)}
      return %r : {kind}
    }}"""


@pytest.mark.parametrize("user", ["arith.divf", "math.copysign"])
def test_the_sign_of_a_computed_zero_counts_where_it_changes_a_number(user):
    summed = scalar(f"%s = arith.addf %a, %zero : $\n%r = {user} %b, %s : $")
    plain = scalar(f"%r = {user} %b, %a : $")
    assert compared(summed, plain).verdict == compared(plain, summed).verdict == "different"
    excused = compared(edited(summed, "%a, %zero", "%a, %zero fastmath<nsz>"), plain)
    assert excused.verdict == "same" and "sign of zero" in excused.allowances


def test_the_sign_of_a_reduced_zero_is_named_and_not_blamed():
    text = """func.func @f(%v: vector<1xf32>, %b: f32) -> f32 {
      %start = arith.constant -0.0 : f32
      %s = vector.reduction <add>, %v, %start : vector<1xf32> into f32
      %r = arith.divf %b, %s : f32
      return %r : f32
    }"""
    verdict = compared(text, edited(text, "-0.0", "0.0"))
    assert verdict.verdict == "same" and "sign of zero" in verdict.allowances


@pytest.mark.parametrize("kind", ["f16", "bf16", "f32"])
def test_a_square_that_overflows_under_a_root_is_no_rounding(kind):
    rooted = scalar("%s = arith.mulf %a, %a : $\n%r = math.sqrt %s : $", kind)
    verdict = compared(scalar("%r = math.absf %a : $", kind), rooted)
    assert verdict.verdict == "different" and "got inf" in verdict.explanation


def test_fastmath_allows_a_square_under_a_root():
    rooted = scalar("%s = arith.mulf %a, %a fastmath<reassoc> : $\n%r = math.sqrt %s fastmath<reassoc> : $")
    split = scalar(
        "%p = math.absf %a : $\n%s = math.sqrt %p fastmath<reassoc> : $\n"
        "%r = arith.mulf %s, %s fastmath<reassoc> : $"
    )
    assert compared(split, rooted).verdict == "same"


ASSERT = 'cf.assert %ok, "bad input"'
LOOKUP = f"""func.func @f(%t: tensor<?xf32>, %i: index) -> f32 {{
  %c0 = arith.constant 0 : index
  %n = tensor.dim %t, %c0 : tensor<?xf32>
  %ok = arith.cmpi ult, %i, %n : index
  {ASSERT}
  %r = tensor.extract %t[%i] : tensor<?xf32>
  return %r : f32
}}"""
POSITIVE = scalar(f"%ok = arith.cmpf ogt, %a, %zero : $\n{ASSERT}\n%r = arith.addf %a, %b : $")
EQUAL_SIZES = f"""func.func @f(%x: tensor<?xf32>, %y: tensor<?xf32>) -> tensor<?xf32> {{
  %c0 = arith.constant 0 : index
  %n = tensor.dim %x, %c0 : tensor<?xf32>
  %m = tensor.dim %y, %c0 : tensor<?xf32>
  %ok = arith.cmpi eq, %n, %m : index
  {ASSERT}
  %r = linalg.copy ins(%x : tensor<?xf32>) outs(%y : tensor<?xf32>) -> tensor<?xf32>
  return %r : tensor<?xf32>
}}"""


@pytest.mark.parametrize(
    ("text", "old", "new"),
    [
        (LOOKUP, ASSERT, ""),
        (LOOKUP, "ult", "ule"),
        (POSITIVE, ASSERT, ""),
        (POSITIVE, "ogt", "oge"),
        (EQUAL_SIZES, ASSERT, ""),
    ],
    ids=["bounds removed", "bounds weakened", "sign removed", "sign weakened", "sizes removed"],
)
def test_a_removed_or_weakened_assertion_is_different(text, old, new):
    later = edited(text, old, new)
    for verdict in (compared(text, later), compare_excerpt(cut(text, later))):
        assert verdict.verdict == "different" and "only the earlier IR aborts" in verdict.explanation


def test_an_added_assertion_is_right_only_where_the_earlier_ir_is_undefined():
    for text in (LOOKUP, EQUAL_SIZES):
        assert compared(edited(text, ASSERT, ""), text).verdict == "same"
    assert "only the later IR aborts" in compared(edited(POSITIVE, ASSERT, ""), POSITIVE).explanation


def test_kept_moved_and_folded_assertions_are_not_blamed():
    moved = edited(edited(LOOKUP, ASSERT, ""), "return", f"{ASSERT}\nreturn")
    assert compared(LOOKUP, moved).verdict == compared(POSITIVE, POSITIVE).verdict == "same"
    always = edited(EQUAL_SIZES, "tensor.dim %y", "tensor.dim %x")
    folded = optimised(always, "--cse", "--canonicalize")
    assert "cf.assert" not in folded and compared(always, folded).verdict == "same"


def test_a_removed_assertion_that_no_data_failed_is_unknown():
    rare = "%e = math.exp %a : $\n%k = arith.constant 77.0 : $\n%ok = arith.cmpf une, %e, %k : $"
    text = scalar(f"{rare}\n{ASSERT}\n%r = arith.addf %a, %b : $")
    verdict = compared(text, edited(text, ASSERT, ""))
    assert verdict.verdict == "unknown" and "no run failed the cf.assert" in verdict.explanation


ITSELF = "func.func @f(%a: memref<4xf32>) -> memref<4xf32> {\nreturn %a : memref<4xf32>\n}"
COPY = edited(
    ITSELF,
    "return %a",
    "%c = memref.alloc() : memref<4xf32>\nmemref.copy %a, %c : memref<4xf32> to memref<4xf32>\nreturn %c",
)


def test_returning_an_argument_is_not_returning_a_copy():
    for verdict in (compared(ITSELF, COPY), compared(COPY, ITSELF), compare_excerpt(cut(ITSELF, COPY))):
        assert verdict.verdict == "unknown" and "the result aliases %a" in verdict.explanation


def test_a_tensor_may_become_the_argument_or_a_copy():
    tensors = ITSELF.replace("memref", "tensor")
    assert compared(tensors, ITSELF).verdict == compared(tensors, COPY).verdict == "same"
