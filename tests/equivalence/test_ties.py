import pytest

from tests.equivalence.support import compared, edited


def comparison(type_text, body):
    flags = type_text.replace("f32", "i1").replace("f64", "i1").replace("i32", "i1")
    return f"func.func @f(%x: T, %y: T) -> {flags} {{\n{body}\nreturn %r : {flags}\n}}".replace(
        "T", type_text
    )


@pytest.mark.parametrize("shape", ["tensor<{}>", "tensor<8x{}>", "tensor<100x{}>", "tensor<?x{}>"])
@pytest.mark.parametrize("other", ["%y", "0", "100"])
@pytest.mark.parametrize(
    ("element", "strict", "loose"), [("i32", "cmpi slt", "cmpi sle"), ("f32", "cmpf ogt", "cmpf oge")]
)
def test_a_strict_comparison_differs_from_a_loose_one(shape, other, element, strict, loose):
    body = f"%r = arith.{strict}, %x, %y : T"
    if other != "%y":
        shape, point = shape.replace("?", "3"), ".0" * (element == "f32")
        body = f"%k = arith.constant dense<{other}{point}> : T\n{body.replace('%y', '%k')}"
    text = comparison(shape.format(element), body)
    assert compared(text, edited(text, strict, loose)).verdict == "different"
    assert compared(text, text).verdict == "same"


def test_a_tie_after_exact_float_arithmetic_counts():
    text = comparison("tensor<8xf32>", "%s = arith.addf %x, %x : T\n%r = arith.cmpf ogt, %s, %y : T")
    assert compared(text, edited(text, "ogt", "oge")).verdict == "different"


@pytest.mark.parametrize("element", ["f32", "f64"])
@pytest.mark.parametrize(
    "detour",
    [
        "%k = arith.constant dense<0.1> : T\n%u = arith.addf %x, %k : T\n%s = arith.subf %u, %k : T",
        "%k = arith.constant dense<49.0> : T\n%u = arith.divf %x, %k : T\n%s = arith.mulf %u, %k : T",
        "%u = arith.mulf %x, %y fastmath<fast> : T\n%s = arith.divf %u, %y fastmath<fast> : T",
    ],
    ids=["sum", "product", "zero"],
)
def test_a_tie_that_rounding_or_a_zero_divisor_breaks_does_not_count(element, detour):
    type_text = f"tensor<100x{element}>"
    direct = comparison(type_text, "%r = arith.cmpf oge, %x, %y : T")
    assert (
        compared(comparison(type_text, f"{detour}\n%r = arith.cmpf oge, %s, %y : T"), direct).verdict
        == "same"
    )


def test_ties_are_still_tried_where_zero_is_undefined():
    text = comparison("tensor<100xi32>", "%q = arith.divsi %x, %y : T\n%r = arith.cmpi slt, %x, %y : T")
    assert compared(text, edited(text, "slt", "sle")).verdict == "different"
    assert compared(text, text).verdict == "same"
