import re

import pytest

from tests.equivalence.support import UNREACHED, compared, edited, guarded, matmul, optimised

TILE_AND_PEEL = """
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !transform.any_op {transform.readonly}) {
    %m = transform.structured.match ops{["linalg.matmul"]} in %root : (!transform.any_op) -> !transform.any_op
    %t, %l:3 = transform.structured.tile_using_for %m tile_sizes [128, 64, 256] : (!transform.any_op) -> (!transform.any_op, LOOP, LOOP, LOOP)
    %main2, %rest2 = transform.loop.peel %l#2 : (LOOP) -> (!transform.any_op, !transform.any_op)
    %main1, %rest1 = transform.loop.peel %l#1 : (LOOP) -> (!transform.any_op, !transform.any_op)
    %main0, %rest0 = transform.loop.peel %l#0 : (LOOP) -> (!transform.any_op, !transform.any_op)
    transform.yield
  }
}""".replace("LOOP", '!transform.op<"scf.for">')


SWITCH = """func.func @f(%i: index, %a: f32) -> f32 {
  %r = scf.index_switch %i -> f32
  case 700 {
    %x = math.exp %a : f32
    scf.yield %x : f32
  }
  default {
    scf.yield %a : f32
  }
  return %r : f32
}"""
AFFINE = edited(
    guarded("%n: index", ""), "scf.if %go", "affine.if affine_set<(d) : (d - 90 >= 0, d mod 7 == 0)>(%n)"
).replace("scf.yield", "affine.yield")
REACHABLE = {
    "a long dim": guarded(
        "%t: tensor<?xf32>", "%d = tensor.dim %t, %c0 : tensor<?xf32>\n%go = arith.cmpi sgt, %d, %c64 : index"
    ),
    "three flags": guarded(
        "%c: i1, %d: i1, %e: i1",
        "%t = arith.constant true\n%n = arith.xori %d, %t : i1\n%b = arith.andi %c, %n : i1\n%go = arith.andi %b, %e : i1",
    ),
    "two indices": guarded(
        "%i: index, %j: index",
        "%p = arith.cmpi eq, %i, %c64 : index\n%s = arith.addi %i, %c64 : index\n%q = arith.cmpi eq, %j, %s : index\n%go = arith.andi %p, %q : i1",
    ),
    "an integer": guarded("%i: i32", "%k = arith.constant 1234 : i32\n%go = arith.cmpi eq, %i, %k : i32"),
    "a float": guarded("%v: f32", "%k = arith.constant 12.5 : f32\n%go = arith.cmpf oeq, %v, %k : f32"),
    "a switch": SWITCH,
    "an integer set": AFFINE,
}


@pytest.mark.parametrize("flags", [(), ("--lower-affine", "--convert-scf-to-cf")], ids=["regions", "blocks"])
@pytest.mark.parametrize("text", REACHABLE.values(), ids=REACHABLE)
def test_a_change_in_a_rare_branch_is_reached(text, flags):
    before = optimised(text, *flags)
    assert compared(before, edited(before, "math.exp", "math.sin")).verdict == "different"
    assert (
        compared(before, optimised(text, "--lower-affine", "--convert-scf-to-cf", "--cse")).verdict == "same"
    )


def test_a_changed_op_that_never_ran_is_named():
    verdict = compared(UNREACHED, edited(UNREACHED, "%x = math.exp", "%x = math.sin"))
    assert verdict.verdict == "unknown"
    assert "no run reached the math.exp on line 8 of the earlier IR" in verdict.explanation


def test_a_change_that_only_an_unreached_branch_uses_is_unknown():
    hoisted = edited(edited(UNREACHED, "%x = math.exp %a : f32", ""), "%r =", "%x = math.cos %a : f32\n%r =")
    assert compared(hoisted, edited(hoisted, "math.cos", "math.sin")).verdict == "unknown"


def test_an_unreached_branch_that_the_change_leaves_alone_does_not_matter():
    negated = "%n = arith.negf %r : f32\n%m = arith.negf %n : f32\nreturn %m"
    assert compared(UNREACHED, edited(UNREACHED, "return %r", negated)).verdict == "same"


@pytest.mark.parametrize(
    "condition",
    [
        "%go = arith.constant false",
        "%d = tensor.dim %t, %c0 : tensor<8x?xf32>\n%go = arith.cmpi sgt, %d, %c64 : index",
    ],
)
def test_a_branch_that_cannot_run_may_be_removed(condition):
    text = guarded("%t: tensor<8x?xf32>", condition)
    folded = optimised(text, "--canonicalize")
    assert "math.exp" not in folded
    assert compared(text, folded).verdict == "same"


def test_each_part_of_a_peeled_matmul_is_reached():
    text = matmul("?", "?", "?")
    peeled = optimised(text + TILE_AND_PEEL, "--transform-interpreter", "--canonicalize")
    assert compared(text, peeled).verdict == "same"
    parts = list(re.finditer(r"linalg.matmul .* outs\((\S+) : (\S+)\) -> \S+", peeled))
    assert len(parts) == 8
    for part in parts:
        dropped = (
            f"{peeled[: part.start()]}tensor.cast {part[1]} : {part[2]} to {part[2]}{peeled[part.end() :]}"
        )
        assert compared(text, dropped).verdict == "different"


def test_a_min_is_tried_on_both_sides():
    text = "func.func @f(%n: index) -> index {\n%r = affine.min affine_map<(d) -> (d, 64)>(%n)\nreturn %r : index\n}"
    assert "expected 64, got 65" in compared(text, edited(text, "return %r", "return %n")).explanation


def test_a_loop_is_tried_with_nothing_to_do():
    store = "memref.store %a, %m[] : memref<f32>"
    hoisted = f"func.func @f(%n: index, %a: f32, %m: memref<f32>) {{\n{store}\nreturn\n}}"
    looped = edited(hoisted, store, f"affine.for %i = 0 to %n {{\n{store}\n}}")
    assert "%n = 0" in compared(looped, hoisted).explanation
    assert "%n = 0" in compared(hoisted, looped).explanation


def test_every_setting_of_four_flags_is_tried():
    text = """func.func @f(%a: i1, %b: i1, %c: i1, %d: i1) -> i1 {
      %no = arith.constant false
      %p = arith.select %a, %b, %no : i1
      %q = arith.select %c, %no, %p : i1
      %r = arith.select %d, %no, %q : i1
      return %r : i1
    }"""
    assert (
        "%a = 1; %b = 1; %c = 0; %d = 0"
        in compared(text, edited(text, "return %r", "return %no")).explanation
    )


def test_a_run_that_is_too_costly_is_reported():
    assert "Left out 1 planned run as too costly." in compared(*[matmul(800, 800, 800)] * 2).explanation


@pytest.mark.parametrize("flags", [(), ("--lower-affine", "--convert-scf-to-cf")], ids=["regions", "blocks"])
@pytest.mark.parametrize(("bound", "expected"), [("8", "same"), ("%n", "unknown")])
def test_a_branch_on_a_counter_is_dead_only_if_the_loop_is_fixed(flags, bound, expected):
    text = f"""func.func @f(%n: index, %a: f32, %m: memref<f32>) {{
      affine.for %i = 0 to {bound} {{
        affine.if affine_set<(d) : (d - 1000000000 == 0)>(%i) {{
          %x = math.exp %a : f32
          memref.store %x, %m[] : memref<f32>
        }}
      }}
      return
    }}"""
    before = optimised(text, *flags)
    assert compared(before, edited(before, "math.exp", "math.sin"), seconds=2).verdict == expected
