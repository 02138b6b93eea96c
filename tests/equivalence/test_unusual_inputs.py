"""Differences that need an unusual input, and correct rewrites that such inputs must not get blamed."""

import pytest

from irscope.equivalence.inputs.directed import at_corners
from irscope.history.tree import Step
from irscope.ir.verdict import Verdict
from irscope.session.values import record_verdict
from tests.equivalence.support import compared, edited, matmul, max_of_padded, optimised, space_of

INFINITY, NAN = "0x7F800000", "0x7FC00000"


def function(kind, body, arguments="%x: T, %y: T"):
    """`body` has one op between semicolons, of type T unless it says otherwise. `%k = 1.0` is a constant."""
    lines = []
    for line in body.split("; "):
        name, _, rest = line.partition(" = ")
        if not rest[0].isalpha():
            rest = f"arith.constant dense<{rest}>" if "tensor" in kind else f"arith.constant {rest}"
        lines.append(f"{name} = {rest}" + ("" if " : " in rest else " : T"))
    result = "tensor<8xi1>" if "tensor" in kind else "i1"
    text = "\n".join([f"func.func @f({arguments}) -> T {{", *lines, "return %r : T", "}"])
    return text.replace("T", kind).replace("BOOL", result)


def verdict_of(element, before, after, shape="{}"):
    return compared(*(function(shape.format(element), body) for body in (before, after)))


X, X_INTEGER = "%n = arith.negf %x; %r = arith.negf %n", "%r = arith.ori %x, %x"
SELECT = "%r = arith.select %c, %x, %y : BOOL, T"
WRONG = {
    "NaN in a max": ("f32", "%r = arith.maxnumf %x, %y", "%r = arith.maximumf %x, %y"),
    "NaN in a min with infinity": ("f32", f"%k = {INFINITY}; %r = arith.minnumf %x, %k", X),
    "NaN after a sum": (
        "f32",
        f"%k = {INFINITY}; %s = arith.addf %x, %y; %r = arith.minnumf %s, %k",
        "%r = arith.addf %x, %y",
    ),
    "times zero": ("f32", "%k = 0.0; %r = arith.mulf %x, %k", "%r = 0.0"),
    "minus itself": ("f16", "%r = arith.subf %x, %x", "%r = 0.0"),
    "unordered": ("f32", f"%c = arith.cmpf olt, %x, %y; {SELECT}", f"%c = arith.cmpf ult, %x, %y; {SELECT}"),
    "negative zero": (
        "f32",
        "%r = math.absf %x",
        "%k = 0.0; %c = arith.cmpf olt, %x, %k; %n = arith.negf %x; %r = arith.select %c, %n, %x : BOOL, T",
    ),
    "an added nnan": ("f32", "%r = arith.addf %x, %y", "%r = arith.addf %x, %y fastmath<nnan>"),
    "an added ninf": ("f32", "%r = arith.addf %x, %y", "%r = arith.addf %x, %y fastmath<ninf>"),
    "overflow of exp": (
        "f32",
        "%n = arith.negf %x; %e = math.exp %n; %k = 1.0; %s = arith.addf %e, %k; %r = arith.divf %k, %s",
        "%e = math.exp %x; %k = 1.0; %s = arith.addf %e, %k; %r = arith.divf %e, %s",
    ),
    "a high clamp after a sum": (
        "f32",
        "%r = arith.addf %x, %y",
        "%k = 1.0e6; %s = arith.addf %x, %y; %r = arith.minimumf %s, %k",
    ),
    "a constant one step off": (
        "bf16",
        "%k = 3.0; %r = arith.mulf %x, %k",
        "%k = 3.02; %r = arith.mulf %x, %k",
    ),
    "a wrong op with little effect": (
        "f16",
        "%k = 0.0005; %m = arith.mulf %y, %k; %e = math.exp %x; %r = arith.addf %e, %m",
        "%k = 0.0005; %m = arith.mulf %y, %k; %e = math.exp %x; %r = arith.subf %e, %m",
    ),
    "a dropped factor": ("bf16", "%k = 1.01; %r = arith.mulf %x, %k", X),
    "the largest integer": (
        "i32",
        "%k = 1; %s = arith.addi %x, %k; %r = arith.maxsi %s, %x",
        "%k = 1; %r = arith.addi %x, %k",
    ),
    "the smallest integer": (
        "i64",
        "%k = 0; %a = math.absi %x; %r = arith.maxsi %a, %k",
        "%r = math.absi %x",
    ),
    "an added nsw": ("i64", "%r = arith.addi %x, %y", "%r = arith.addi %x, %y overflow<nsw>"),
    "one value": (
        "i32",
        X_INTEGER,
        "%k = 7; %t = 4000; %m = arith.muli %x, %k; %c = arith.cmpi eq, %m, %t; %r = arith.select %c, %y, %x : BOOL, T",
    ),
}
RIGHT = {
    "reassociation": (
        "%s = arith.addf %x, %y; %r = arith.addf %s, %x",
        "%s = arith.addf %x, %x; %r = arith.addf %s, %y",
    ),
    "fused multiply-add": ("%m = arith.mulf %x, %y; %r = arith.addf %m, %x", "%r = math.fma %x, %y, %x"),
    "plus zero": ("%k = 0.0; %r = arith.addf %x, %k", X),
    "the sign of a zero under nsz": (
        "%k = 0.0; %s = arith.addf %x, %k fastmath<nsz>; %r = arith.divf %y, %s",
        "%r = arith.divf %y, %x",
    ),
    "a commuted max": ("%r = arith.maxnumf %x, %y", "%r = arith.maxnumf %y, %x"),
    "a max that may ignore NaN": ("%r = arith.maxnumf %x, %y fastmath<nnan>", "%r = arith.maximumf %x, %y"),
    "folded factors": (
        "%a = 0.3; %b = 0.7; %m = arith.mulf %x, %a; %p = arith.mulf %m, %b; %r = math.tanh %p",
        "%k = 0.21; %p = arith.mulf %x, %k; %r = math.tanh %p",
    ),
    "a reciprocal": (
        "%k = 3.0; %q = arith.divf %x, %k; %r = arith.subf %q, %y",
        "%k = 0.333333333333333333; %q = arith.mulf %x, %k; %r = arith.subf %q, %y",
    ),
}


@pytest.mark.parametrize("shape", ["{}", "tensor<8x{}>"])
@pytest.mark.parametrize("name", WRONG)
def test_a_wrong_rewrite_is_found(name, shape):
    assert verdict_of(*WRONG[name], shape).verdict == "different"


@pytest.mark.parametrize("shape", ["{}", "tensor<300x{}>"])
@pytest.mark.parametrize("element", ["f16", "bf16", "f32", "f64"])
@pytest.mark.parametrize("name", RIGHT)
def test_a_right_rewrite_is_not_blamed(name, element, shape):
    verdict = verdict_of(element, *RIGHT[name], shape)
    assert verdict.verdict == "same", verdict.explanation


@pytest.mark.parametrize(
    ("name", "allowances"), [("reassociation", "rounding"), ("plus zero", "sign of zero")]
)
def test_the_verdict_names_the_allowance_that_it_used(name, allowances):
    assert verdict_of("f32", *RIGHT[name], "tensor<300x{}>").allowances == (allowances,)
    assert verdict_of("f32", RIGHT[name][0], RIGHT[name][0]).allowances == ()


def test_an_equality_that_no_run_makes_true_is_unknown():
    square = "%t = 1522756; %m = arith.muli %x, %x; %c = arith.cmpi eq, %m, %t; %r = arith.select %c, %y, %x"
    verdict = verdict_of("i32", X_INTEGER, f"{square} : BOOL, T", "tensor<8x{}>")
    assert (verdict.verdict, verdict.reason) == ("unknown", "unreached")


def test_a_result_that_is_all_nan_is_still_compared():
    always_nan = f"%k = {NAN}; %r = arith.addf %x, %k"
    assert verdict_of("f32", always_nan, X).verdict == "different"


@pytest.mark.parametrize("source", ["tensor.cast %x : tensor<4xf32> to", "math.exp %x :"])
@pytest.mark.parametrize(("old", "new"), [("-0.0", "0.0"), (NAN, "0x7FC00001"), ("1.0", "1.0000001")])
def test_padding_is_equal_bit_for_bit_even_beside_computed_data(source, old, new):
    text = f"""func.func @f(%x: tensor<4xf32>) -> tensor<6xf32> {{
      %k = arith.constant {old} : f32
      %s = {source} tensor<4xf32>
      %r = tensor.pad %s low[0] high[2] {{
      ^bb0(%i: index):
        tensor.yield %k : f32
      }} : tensor<4xf32> to tensor<6xf32>
      return %r : tensor<6xf32>
    }}"""
    assert "differs at [4]" in compared(text, edited(text, old, new)).explanation


@pytest.mark.parametrize("size", ["500", "?"])
@pytest.mark.parametrize("start", ["-1.0e4", "-3.4e38"])
def test_a_max_from_a_finite_start_fails_on_a_whole_row(size, start):
    text = max_of_padded(None, size)
    assert compared(text, edited(text, "0xFF800000", start)).verdict == "different"


@pytest.mark.parametrize("element", ["f16", "f32", "i8"])
@pytest.mark.parametrize("sizes", [(5, 7, 3), ("?", "?", "?")])
@pytest.mark.parametrize(
    "flag", ["--linalg-block-pack-matmul=block-factors=4,4,4", "--linalg-generalize-named-ops"]
)
def test_a_packed_matmul_is_not_blamed(element, sizes, flag):
    text = matmul(*sizes, element)
    assert compared(text, optimised(text, flag)).verdict == "same"


@pytest.mark.parametrize("kind", ["tensor", "memref"])
def test_a_reduction_of_converted_data_counts_as_computed(kind):
    def text(source):
        return f"""func.func @f(%x: {kind}<20x30xf16>, %o: {kind}<f32>) -> {kind}<f32> {{
          {"%r = " * (kind == "tensor")}linalg.generic {{indexing_maps = [affine_map<(i, j) -> {source}>, affine_map<(i, j) -> ()>],
              iterator_types = ["reduction", "reduction"]}} ins(%x : {kind}<20x30xf16>) outs(%o : {kind}<f32>) {{
          ^bb0(%in: f16, %sum: f32):
            %wide = arith.extf %in : f16 to f32
            %next = arith.addf %wide, %sum : f32
            linalg.yield %next : f32
          }} {"-> tensor<f32>" * (kind == "tensor")}
          return {"%r" if kind == "tensor" else "%o"} : {kind}<f32>
        }}"""

    loops = ["--convert-linalg-to-loops"]
    bufferized = ["--one-shot-bufferize"] * (kind == "tensor")
    verdict = compared(text("(i, j)"), optimised(text("(j, i)"), *bufferized, *loops))
    assert (verdict.verdict, "rounding" in verdict.allowances) == ("same", True)


SIZED = "%zero = arith.constant 0 : index; %x = tensor.dim %t, %zero : tensor<?xf32>; %k = 4; %one = 1; "


@pytest.mark.parametrize(
    ("before", "after", "needs"),
    [
        (
            "%r = arith.ceildivsi %x, %k",
            "%a = arith.subi %x, %one; %b = arith.divsi %a, %k; %r = arith.addi %b, %one",
            "%t is 0",
        ),
        (
            X_INTEGER,
            "%n = arith.index_cast %x : T to i8; %r = arith.index_cast %n : i8 to T",
            "%t has 128 elements",
        ),
        (
            X_INTEGER,
            "%n = arith.index_castui %x : T to i16; %r = arith.index_castui %n : i16 to T",
            "%t has 65,5",
        ),
        ("%r = arith.floordivsi %i, %k", "%r = arith.divsi %i, %k", "%i = -1"),
        (
            "%r = arith.ori %i, %i",
            "%n = arith.index_cast %i : T to i32; %r = arith.index_cast %n : i32 to T",
            "%i = ",
        ),
    ],
)
def test_sizes_and_indexes_at_their_corners(before, after, needs):
    texts = (function("index", SIZED + body, "%t: tensor<?xf32>, %i: index") for body in (before, after))
    verdict = compared(*texts)
    assert verdict.verdict == "different"
    assert needs in verdict.explanation


def test_a_range_attribute_rules_inputs_out():
    texts = [function("i32", body, "%x: T") for body in ("%r = math.absi %x", X_INTEGER)]
    ranged = [
        edited(text, "%x: i32", "%x: i32 {llvm.range = #llvm.constant_range<i32, 0, 9>}") for text in texts
    ]
    assert compared(*texts).verdict == "different"
    assert compared(*ranged).verdict == "same"
    assert compared(texts[1], ranged[1]).verdict == "unknown"


@pytest.mark.parametrize("unit", range(3))
def test_each_dim_is_tried_at_size_one_under_free_strides(unit):
    kind = "memref<?x?x?xf32, strided<[?, ?, ?], offset: ?>>"
    text = f"""func.func @f(%m: {kind}) {{
      %c = memref.collapse_shape %m [[0, 1, 2]] : {kind} into memref<?xf32, strided<[?], offset: ?>>
      return
    }}"""
    trials = at_corners(space_of(text), [])
    assert any(
        [size == 1 for size in trial.numbers] == [dim == unit for dim in range(3)]
        and trial.layout == "stepped"
        for trial in trials
    )


STORES = """func.func @f(%a: memref<2xf32>, %b: memref<2xf32>) -> f32 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %one = arith.constant 1.0 : f32
  %two = arith.constant 2.0 : f32
  memref.store %one, %a[%c0] : memref<2xf32>
  memref.store %two, %b[%c0] : memref<2xf32>
  %r = memref.load %a[%c0] : memref<2xf32>
  return %r : f32
}"""


@pytest.mark.parametrize("place", ["%b[%c0]", "%b[%c1]"])
def test_a_difference_that_needs_aliasing_says_so(place):
    text = edited(STORES, "%b[%c0]", place)
    verdict = compared(text, edited(text, "return %r", "return %one"))
    assert (verdict.verdict, verdict.needs_aliasing) == ("different", True)
    assert not compared(text, edited(text, "return %r", "return %two")).needs_aliasing


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("%a: memref<2xf32>", "%a: memref<2xf32> {llvm.noalias}"),
        (
            "%a: memref<2xf32>, %b: memref<2xf32>) -> f32 {",
            "%p: memref<2xf32>, %q: memref<2xf32>) -> f32 {\n"
            "%a, %b = memref.distinct_objects %p, %q : memref<2xf32>, memref<2xf32>",
        ),
    ],
)
def test_arguments_that_are_promised_apart_do_not_alias(old, new):
    text = edited(STORES, old, new)
    assert compared(text, edited(text, "return %r", "return %one")).verdict == "same"


def test_lowering_linalg_to_loops_is_not_blamed_for_aliasing():
    kind = "memref<3x3xf32>"
    text = f"""func.func @f(%a: {kind}, %b: {kind}, %c: {kind}) {{
      linalg.matmul ins(%a, %b : {kind}, {kind}) outs(%c : {kind})
      return
    }}"""
    assert compared(text, optimised(text, "--convert-linalg-to-loops")).verdict == "same"


@pytest.mark.parametrize(("kind", "severity"), [("rewrite", "warning"), ("pattern", "error")])
def test_aliasing_is_a_warning_for_a_tools_step(kind, severity):
    step = Step("step", kind)
    record_verdict(step, Verdict("different", "it differs", needs_aliasing=True), 1)
    assert [found.severity for found in step.findings] == [severity]
