import pytest

from tests.equivalence.support import compared, edited, max_of_padded


def function(type_text, body):
    return f"func.func @f(%x: T, %y: T) -> T {{\n{body}\nreturn %r : T\n}}".replace("T", type_text)


def identity(type_text):
    return function(type_text, "").replace("%r", "%x")


@pytest.mark.parametrize("shape", ["{}", "tensor<4x4x{}>", "tensor<64x64x{}>", "tensor<?x{}>"])
@pytest.mark.parametrize(
    ("element", "narrow", "down", "up"),
    [("i32", "i8", "trunci", "extsi"), ("i64", "i32", "trunci", "extsi"), ("f32", "f16", "truncf", "extf")],
)
def test_a_round_trip_through_a_narrower_type_differs(shape, element, narrow, down, up):
    wide, narrow = shape.format(element), shape.format(narrow)
    body = f"%n = arith.{down} %x : T to {narrow}\n%r = arith.{up} %n : {narrow} to T"
    assert compared(identity(wide), function(wide, body)).verdict == "different"


@pytest.mark.parametrize("type_text", ["tensor<f32>", "tensor<64x64xf32>", "tensor<8xf16>"])
@pytest.mark.parametrize(("op", "bound"), [("minimumf", "20.0"), ("maximumf", "-20.0")])
@pytest.mark.parametrize("first", ["arith.negf %x", "arith.addf %x, %y"])
def test_a_clamp_differs(type_text, op, bound, first):
    clamped = f"%s = {first} : T\n%c = arith.constant dense<{bound}> : T\n%r = arith.{op} %s, %c : T"
    verdict = compared(function(type_text, f"%r = {first} : T"), function(type_text, clamped))
    assert verdict.verdict == "different"


@pytest.mark.parametrize("element", ["f16", "bf16", "f32", "f64"])
@pytest.mark.parametrize(
    ("before", "after"),
    [
        (
            "%s = arith.addf %x, %y : T\n%r = arith.subf %s, %y : T",
            "%n = arith.negf %x : T\n%r = arith.negf %n : T",
        ),
        (
            "%s = arith.subf %x, %y : T\n%r = math.exp %s : T",
            "%a = math.exp %x : T\n%b = math.exp %y : T\n%r = arith.divf %a, %b : T",
        ),
    ],
    ids=["cancellation", "overflow"],
)
def test_a_formula_that_fails_on_infinities_needs_fast_math(element, before, after):
    type_text = f"tensor<500x{element}>"
    assert compared(function(type_text, before), function(type_text, after)).verdict == "different"
    if "exp" not in before:
        fast = before.replace(" : T", " fastmath<fast> : T")
        assert compared(function(type_text, fast), function(type_text, after)).verdict == "same"


def test_a_promise_of_no_overflow_may_be_relied_on():
    body = """%two = arith.constant 2 : T
      %d = arith.muli %x, %two overflow<nsw> : T
      %r = arith.divsi %d, %two : T"""
    assert compared(function("i32", body), identity("i32")).verdict == "same"


def test_a_loop_bound_that_grows_too_large_leaves_the_verdict():
    loop = """%one = arith.constant 1 : T
      %r = scf.for %i = %one to %x step %one iter_args(%a = %y) -> T : T {
        %b = arith.addi %a, %one : T
        scf.yield %b : T
      }"""
    before = function("i16", loop).replace("i16", "i64")
    assert compared(before, edited(before, "%a, %one", "%one, %a")).verdict == "same"


def test_moving_data_takes_no_more_runs():
    moved = function("tensor<4xf32>", "%r = tensor.cast %x : T to T")
    assert "same on 3 runs" in compared(moved, moved).explanation


def test_a_small_counterexample_comes_first():
    assert "-0.25" in compared(max_of_padded(None), max_of_padded("0.0")).explanation


@pytest.mark.parametrize(
    ("size", "old", "new"), [(1, "andi", "ori"), (2, "ori", "xori"), (100, "ori", "maxsi")]
)
def test_logic_on_a_mask_is_tried_on_many_masks(size, old, new):
    text = f"""func.func @f(%a: tensor<{size}xi1>, %o: tensor<i1>) -> tensor<i1> {{
      %r = linalg.reduce {{ arith.{old} }} ins(%a : tensor<{size}xi1>) outs(%o : tensor<i1>) dimensions = [0]
      return %r : tensor<i1>
    }}"""
    assert compared(text, edited(text, old, new)).verdict == "different"


def test_a_lone_scalar_gets_small_magnitudes_too():
    text = """func.func @f(%a: f8E5M2) -> i32 {
      %whole = math.floor %a : f8E5M2
      %r = arith.fptosi %whole : f8E5M2 to i32
      return %r : i32
    }"""
    assert compared(text, edited(text, "floor", "trunc")).verdict == "different"


def test_a_sum_of_negative_zeros_is_negative():
    text = """func.func @f() -> f32 {
      %zeros = arith.constant dense<-0.0> : vector<3xf32>
      %start = arith.constant -0.0 : f32
      %r = vector.reduction <add>, %zeros, %start : vector<3xf32> into f32
      return %r : f32
    }"""
    assert compared(text, edited(text, "<-0.0>", "<0.0>")).allowances == ("sign of zero",)
