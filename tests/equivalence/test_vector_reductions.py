"""Contractions and reductions of vectors, against linalg and against what MLIR lowers them to."""

import pytest

from tests.equivalence.support import compared, edited, optimised

MAPS = "[affine_map<(i,j,k)->(i,k)>, affine_map<(i,j,k)->(k,j)>, affine_map<(i,j,k)->(j,i)>]"


def contraction(narrow, wide, kind):
    a, b, c = f"vector<2x4x{narrow}>", f"vector<4x3x{narrow}>", f"vector<3x2x{wide}>"
    return f"""func.func @f(%a: {a}, %b: {b}, %c: {c}) -> {c} {{
      %r = vector.contract {{indexing_maps = {MAPS}, kind = #vector.kind<{kind}>,
        iterator_types = ["parallel", "parallel", "reduction"]}} %a, %b, %c : {a}, {b} into {c}
      return %r : {c}
    }}"""


def transformed(text, step):
    script = f"""module attributes {{transform.with_named_sequence}} {{
      transform.named_sequence @__transform_main(%root: !transform.any_op) {{
        %f = transform.structured.match ops{{["func.func"]}} in %root : (!transform.any_op) -> !transform.any_op
        {step}
        transform.yield
      }}
      {text}
    }}"""
    return optimised(script, "--transform-interpreter")


@pytest.mark.parametrize("strategy", ["dot", "outerproduct"])
@pytest.mark.parametrize("types", [("f32", "f32"), ("i8", "i8"), ("f16", "f32"), ("i8", "i32")])
def test_a_lowered_contraction_is_the_same(types, strategy):
    text = contraction(*types, "add")
    patterns = f"transform.apply_patterns.vector.lower_contraction lowering_strategy = {strategy}"
    lowered = transformed(text, f"transform.apply_patterns to %f {{ {patterns} }} : !transform.any_op")
    assert "vector.contract" not in lowered or types[0] != types[1]
    assert compared(text, lowered).verdict == "same"


@pytest.mark.parametrize(("element", "other"), [("f32", "maxnumf"), ("i8", "xor")])
def test_a_contraction_of_another_kind_differs(element, other):
    assert compared(*(contraction(element, element, kind) for kind in ("add", other))).verdict == "different"


@pytest.mark.parametrize(
    ("element", "kind", "scalar", "wrong"),
    [
        ("f32", "add", "addf", "subf"),
        ("f32", "maximumf", "maximumf", "maxnumf"),
        ("i8", "minui", "minui", "minsi"),
        ("i1", "mul", "andi", "ori"),
    ],
)
def test_a_reduction_is_its_lanes_combined(element, kind, scalar, wrong):
    vector = f"vector<2x{element}>"
    function = f"func.func @f(%v: {vector}) -> {element} {{\nBODY\nreturn %r : {element}\n}}"
    whole = edited(function, "BODY", f"%r = vector.reduction <{kind}>, %v : {vector} into {element}")
    lanes = "".join(f"%x{lane} = vector.extract %v[{lane}] : {element} from {vector}\n" for lane in (0, 1))
    by_lane = edited(function, "BODY", f"{lanes}%r = arith.{scalar} %x0, %x1 : {element}")
    assert compared(whole, by_lane).verdict == "same"
    assert compared(whole, edited(by_lane, scalar, wrong)).verdict == "different"
