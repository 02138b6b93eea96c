"""A lowering gives ops their values, and is never the judge of its own work or its own choices."""

import signal
from pathlib import Path

import pytest

from irscope.bindings.opt_tool import Run
from irscope.equivalence.compare import compare_excerpt
from irscope.equivalence.lowering import pipelines
from tests.equivalence.support import cut, decided, edited, optimised

HERE = Path(__file__).parent
F, I, TORCH = "tensor<3x3xf32>", "tensor<3x3xi32>", "!torch.vtensor<[3,3],f32>"  # noqa: E741


def function(kind, *lines):
    """`$` stands for the type, and the result is `%r`."""
    body = "\n".join(("func.func @f(%x: $, %y: $) -> $ {", *lines, "return %r : $", "}\n"))
    return body.replace("$", kind)


def transposed(result, source, dims="1, 0"):
    return f"{result} = stablehlo.transpose {source}, dims = [{dims}] : ($) -> $"


def dot(precision):
    return f"%r = stablehlo.dot_general %x, %y, contracting_dims = [1] x [0], precision = [{precision}, {precision}] : ($, $) -> $"


def test_a_counterexample_has_the_users_names():
    before = (HERE / "stablehlo.mlir").read_text()
    verdict = decided(before, edited(before, "low = [1, 0], high = [2, 2]", "low = [2, 0], high = [1, 2]"))
    assert (verdict.verdict, verdict.counterexample.value) == ("different", "%spread")
    assert "Inputs: %x" in verdict.explanation and "rests on the bundled lowering" in verdict.explanation


@pytest.mark.parametrize(
    ("dialect", "old", "new"),
    [
        ("tosa", "[1, 2, 0, 1]", "[2, 1, 0, 1]"),
        ("tosa", "dense<-9.0>", "dense<9.0>"),
        ("torch", "%c0, %c0, %c2, %c0", "%c0, %c0, %c1, %c1"),
        ("torch", "softmax.int %x, %c1", "softmax.int %x, %c0"),
        ("stablehlo", "[1:3, 1:6:2]", "[1:3, 0:6:2]"),
    ],
)
def test_a_wrong_step_is_different(dialect, old, new):
    before = (HERE / f"{dialect}.mlir").read_text()
    assert compare_excerpt(cut(before, edited(before, old, new))).verdict == "different"


def test_a_rewrite_across_ops_is_proved():
    before = function(F, transposed("%a", "%x"), transposed("%b", "%a"), "%r = stablehlo.add %b, %y : $")
    verdict = decided(before, function(F, "%r = stablehlo.add %x, %y : $"))
    assert verdict.kind == "proved" and "rests on the bundled lowering" in verdict.explanation


@pytest.mark.parametrize(("folded", "verdict"), [(100, "same"), (101, "different")])
def test_folded_constants_are_computed_anew(folded, verdict):
    kind = "tensor<2xui8>"
    constants = "%a = stablehlo.constant dense<200> : $", "%b = stablehlo.constant dense<2> : $"
    before = function(kind, *constants, "%r = stablehlo.divide %a, %b : $")
    assert decided(before, function(kind, f"%r = stablehlo.constant dense<{folded}> : $")).verdict == verdict


@pytest.mark.parametrize(
    ("text", "flag"),
    [
        (function(F, "%r = stablehlo.add %x, %y : $"), "--iree-stablehlo-input-transformation-pipeline"),
        (
            function(F, transposed("%r", "%x", "0, 1")),
            "--pass-pipeline=builtin.module(func.func(iree-stablehlo-canonicalize))",
        ),
        (function(F, "%r = chlo.square %x : $ -> $"), "--chlo-legalize-to-stablehlo"),
        (
            function(F, '%r = "tosa.add"(%x, %y) : ($, $) -> $'),
            "--pass-pipeline=builtin.module(func.func(tosa-to-linalg))",
        ),
        (function(TORCH, "%r = torch.aten.relu %x : $ -> $"), "--convert-torch-to-linalg"),
        (function(TORCH, "%r = torch.aten.silu %x : $ -> $"), "--torch-decompose-complex-ops"),
    ],
    ids=lambda value: value if value.startswith("--") else "",
)
def test_a_lowering_does_not_judge_itself(text, flag):
    after = optimised(text, flag)
    for verdict in (decided(text, after), compare_excerpt(cut(text, after))):
        assert (verdict.verdict, verdict.reason) == ("unknown", "lowering"), verdict.explanation


def test_a_wrong_lowering_is_different():
    before = function(F, "%r = stablehlo.add %x, %y : $")
    assert decided(before, function(F, "%r = arith.subf %x, %y : $")).verdict == "different"


@pytest.mark.parametrize(
    ("kind", "old", "new", "cause"),
    [
        (F, dot("HIGHEST"), dot("DEFAULT"), "ignores"),
        (I, "%r = stablehlo.divide %x, %x : $", "%r = stablehlo.constant dense<1> : $", "division by zero"),
        (
            TORCH,
            "%r = torch.aten.maximum %x, %y : $, $ -> $",
            "%r = torch.aten.maximum %y, %x : $, $ -> $",
            "NaN",
        ),
        (
            F,
            "%r = stablehlo.abs %x : $",
            "%r = stablehlo.custom_call @mine(%x) : ($) -> $",
            "%r = stablehlo.custom_call",
        ),
        (
            "tensor<3x!quant.uniform<i8:f32, 0.5>>",
            "%r = stablehlo.add %x, %y : $",
            "%r = stablehlo.add %y, %y : $",
            "quantized",
        ),
    ],
)
def test_what_a_lowering_drops_or_chooses_is_unknown(kind, old, new, cause):
    verdict = decided(function(kind, old), function(kind, new))
    assert verdict.verdict == "unknown" and cause in verdict.headline, verdict.explanation


def test_two_draws_of_random_numbers_are_not_one():
    none = "%n = torch.constant.none"
    draw = "{} = torch.aten.rand_like %x, %n, %n, %n, %n, %n : $" + ", !torch.none" * 5 + " -> $"
    product = "%r = torch.aten.mul.Tensor %a, {} : $, $ -> $"
    before = function(TORCH, none, draw.format("%a"), draw.format("%b"), product.format("%b"))
    verdict = decided(before, function(TORCH, none, draw.format("%a"), product.format("%a")))
    assert verdict.verdict == "unknown" and "random" in verdict.headline


def test_a_crash_of_the_lowering_is_the_reason(monkeypatch):
    monkeypatch.setattr(pipelines, "_remembered", {})
    monkeypatch.setattr(pipelines, "execute", lambda *_: Run(-signal.SIGSEGV, b"", b""))
    verdict = decided(function(F, "%r = stablehlo.abs %x : $"), function(F, "%r = stablehlo.abs %y : $"))
    assert verdict.explanation == "@f: %r = stablehlo.abs: its bundled lowering crashed (SIGSEGV)"


def test_a_decomposition_is_not_hidden_by_merging_its_result():
    dims = "%i = torch.constant.int 0", "%j = torch.constant.int 1"
    first = "%a = torch.aten.transpose.int %x, %i, %j : $, !torch.int, !torch.int -> $"
    product = "%r = torch.aten.mul.Tensor %a, {} : $, $ -> $"
    before = function(TORCH, *dims, first, "%b = torch.aten.t %x : $ -> $", product.format("%b"))
    assert decided(before, function(TORCH, *dims, first, product.format("%a"))).reason == "lowering"


@pytest.mark.parametrize(("name", "kind"), [("add", "proved"), ("subtract", "different")])
def test_dynamic_sizes(name, kind):
    sides = (function("tensor<?xf32>", f"%r = stablehlo.{name} {pair} : $") for pair in ("%x, %y", "%y, %x"))
    assert decided(*sides).kind == kind


def test_unsigned_elements_are_spelled_so_and_still_proved():
    before = function("tensor<4xui8>", "%r = stablehlo.maximum %x, %y : $")
    words = decided(before, edited(before, "maximum", "minimum")).explanation
    assert "expected 250" in words and "-" not in words
    assert decided(before, edited(before, "%x, %y :", "%y, %x :")).kind == "proved"


def test_a_run_that_stops_names_the_op_as_it_was_written():
    zero = "%z = tosa.sub %y, %y : ($, $) -> $"
    before, after = (
        function(I, zero, f"%r = tosa.{name} %x, %z : ($, $) -> $") for name in ("add", "intdiv")
    )
    assert "%r = tosa.intdiv: it divides by zero" in decided(before, after).explanation
