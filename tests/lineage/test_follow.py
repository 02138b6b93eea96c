import re
from pathlib import Path

import pytest

import irscope
from irscope.bindings.opt_tool import run_opt
from irscope.lineage.excerpt import Aliases
from irscope.lineage.locations import located, split_locations
from irscope.lineage.wording import stage_summary
from tests.lineage.support import EXP, NEG, function, log, module

OUTLINED = (Path(__file__).parent / "outlined.log").read_text()
INLINED = """
func.func private @relu(%x: f32) -> f32 {
  %zero = arith.constant 0.0 : f32
  %max = arith.maximumf %x, %zero : f32
  return %max : f32
}
func.func @main(%a: f32, %b: f32) -> f32 {
  %sum = arith.addf %a, %b : f32
  %relu = call @relu(%sum) : (f32) -> f32
  %square = arith.mulf %relu, %relu : f32
  return %square : f32
}
"""


def told(stages):
    return [(stage.step.number, stage_summary(stage)) for stage in stages]


def test_an_outlined_op_was_only_moved():
    assert told(irscope.follow(OUTLINED, "math.exp").origin) == [
        (0, "math.exp"),
        (1, "moved math.exp to @kernel"),
    ]


def test_with_no_location_that_is_a_guess():
    text = re.sub(r" loc\(.*", "", OUTLINED)
    assert told(irscope.follow(text, "math.exp").origin)[0] == (0, "math.exp?")
    assert told(irscope.follow(text, "%0", step=0).became) == [(1, "moved math.exp? to @kernel")]


@pytest.mark.parametrize("has_locations", [True, False])
def test_both_ways_through_the_inliner_and_a_conversion(has_locations):
    flags = [
        "--cse",
        "--inline",
        "--iree-convert-to-llvm",
        "--mlir-print-ir-after-all",
        "--mlir-disable-threading",
    ]
    text = run_opt(None, flags + ["--mlir-print-debuginfo"] * has_locations, INLINED.encode()).stderr
    first = irscope.follow(text, "llvm.intr.maximum").origin[0]
    assert [(op.name, op.function, op.is_guess) for op in first.ops] == [
        ("arith.maximumf", "@relu", not has_locations)
    ]
    assert first.step.number == 0
    for name, lowered in ("arith.maximumf", "llvm.intr.maximum"), ("arith.addf", "llvm.fadd"):
        left = irscope.follow(text, name, step=0).left
        assert [(op.name, op.is_guess) for op in left.ops] == [(lowered, not has_locations)]
    assert "llvm.intr.maximum" in [op.name for op in irscope.follow(text, "call", step=0).left.ops]
    if has_locations:
        assert [op.name for op in irscope.located_at(text, "<stdin>:4").ops] == ["llvm.intr.maximum"]


def test_a_fused_location_leads_to_each_part_and_outweighs_the_diff():
    before = function(
        "f", '%0 = arith.mulf %a, %a : f32 loc("m":1:1)', '%1 = arith.addf %0, %a : f32 loc("m":2:1)'
    )
    fused = function("f", '%0 = math.fma %a, %a, %a : f32 loc(fused["m":1:1, "m":2:1])')
    again = function("f", '%0 = arith.addf %a, %a : f32 loc("m":1:1)')
    assert told(irscope.follow(log(("A", before), ("B", fused)), "math.fma").origin)[0] == (
        0,
        "arith.mulf, arith.addf",
    )
    assert told(irscope.follow(log(("A", before), ("B", again)), "arith.addf").origin)[0] == (0, "arith.mulf")


def test_a_location_that_two_ops_share_settles_nothing():
    before = function("f", f'{NEG} loc("m":1:1)', '%1 = math.exp %0 : f32 loc("m":1:1)')
    after = function(
        "f", '%0 = llvm.fneg %a : f32 loc("m":1:1)', '%1 = llvm.intr.exp(%0) : (f32) -> f32 loc("m":1:1)'
    )
    assert told(irscope.follow(log(("A", before), ("B", after)), "llvm.fneg").origin)[0] == (0, "arith.negf?")


def test_an_op_keeps_its_identity_while_a_function_above_it_grows():
    text = log(
        ("Start", module(function("f", NEG), function("g", EXP))),
        ("Grow", function("f", NEG, "%1 = math.exp %0 : f32")),
        ("Erase", "func.func @g(%a: f32) -> f32 {\n  return %a : f32\n}\n"),
    )
    found = irscope.follow(text, "@g math.exp", step=1)
    assert (found.op.line, found.origin[0].ops[0].line, told(found.origin)) == (8, 7, [(0, "math.exp")])
    assert (told(found.became), found.left.ops) == ([(2, "erased math.exp in @g")], [])


def test_locations_that_follow_debug_info_are_kept():
    trailer = (
        '#di_file = #llvm.di_file<"a" in "b">\n#loc = loc("m":1:1)\n#loc1 = loc(fused<#di_file>[#loc])\n'
    )
    dump = module(function("f", f"{EXP} loc(#loc1)")).rstrip() + " loc(#loc)\n" + trailer
    assert [op.name for op in irscope.located_at(log(("A", dump), ("B", dump)), "m:1").ops] == [
        "module",
        "math.exp",
    ]


@pytest.mark.parametrize(
    ("location", "places", "callers"),
    [
        ("unknown", [], []),
        ('"a (at).py":3:4 to :9', ["a (at).py:3:4"], []),
        ('"layer"', ["layer"], []),
        ('"layer"(#one)', ["a:1:1"], ["layer"]),
        ('fused<"why">[callsite(#one at "b":2:2), "c":3:3]', ["a:1:1", "c:3:3"], ["b:2:2"]),
        ("#itself", [], []),
    ],
)
def test_each_kind_of_location(location, places, callers):
    code, _, last = split_locations(f'"my.op"() {{note = "loc(x)"}} : () -> () loc({location})')
    found = located(last, Aliases('#one = loc("a":1:1)\n#itself = loc(#itself)\n'))
    assert code == '"my.op"() {note = "loc(x)"} : () -> ()'
    assert ([*map(str, found.places)], [*map(str, found.callers)]) == (places, callers)


def test_a_document_follows_its_own_steps():
    with irscope.open(Path(__file__).parents[2] / "samples/conv.mlir") as document:
        document.apply("lower-pad")
        assert "tensor.pad" in [op.name for op in document.follow("tensor.insert_slice").origin[0].ops]


def test_a_chain_that_is_rewritten_op_for_op_keeps_its_ops_apart():
    def chain(first, second):
        return function("f", f"%0 = {first} %a, %a : f32", f"%1 = {second} %a, %0 : f32")

    text = log(("A", chain("my.fill", "my.matmul")), ("B", chain("my.generic", "my.generic")))
    assert [op.line for op in irscope.follow(text, "my.matmul").left.ops] == [4]


def of_two(*ops):
    return module(function("f", *ops).replace("(%a: f32)", "(%a: f32, %b: f32)"))


def test_ops_that_differ_only_in_an_argument_are_told_apart():
    before = of_two(EXP, "%1 = math.exp %b : f32", "%2 = arith.subf %0, %1 : f32")
    after = of_two("%0 = math.exp %b : f32", "%1 = math.exp %a : f32", "%2 = arith.subf %1, %0 : f32")
    found = irscope.follow(log(("Start", before), ("Sink", after)), "%0", step=0)
    assert [op.text for op in found.left.ops] == ["%1 = math.exp %a : f32"]


@pytest.mark.parametrize("operands", [("%a", "%b"), ("%0", "%a")])
def test_swapping_an_ops_operands_changes_it(operands):
    before, after = (of_two(EXP, f"%1 = arith.subf {', '.join(operands[::by])} : f32") for by in (1, -1))
    found = irscope.follow(log(("Start", before), ("Swap", after)), "arith.subf", step=0)
    assert told(found.became) == [(1, "arith.subf")]
