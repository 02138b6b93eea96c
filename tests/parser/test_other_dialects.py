import shutil

import pytest

from irscope.loading.load import load_text
from irscope.support.errors import UserError

FOREIGN = """\
my.func @f(%a: tensor<4xf32>, %n: index) -> tensor<4xf32> {
  %x:2 = my.split %a [halves] : tensor<4xf32> -> tensor<2xf32>, tensor<2xf32>
  %r = my.loop %i = 0 to %n carrying(%c = %x#1)
      attributes {my.flag, size = 1} {
    %y = math.absf %c : tensor<2xf32>
    %k = arith.addi %i, %i : index
    my.next %y
  } otherwise {
    my.next %x#0
  }
  %z = math.absf %r : tensor<2xf32>
  return %z : tensor<2xf32>
}
"""


def named(program, name):
    return next(op for op in program.walk() if op.name == name)


def test_opaque_ops_keep_their_text_operands_results_and_regions():
    loaded = load_text(FOREIGN)
    program = loaded.program
    loop = named(program, "my.loop")
    assert program.text() == FOREIGN
    assert [op.name for op in program.walk() if op.id and not op.opaque] == [
        "math.absf",
        "arith.addi",
        "math.absf",
    ]
    assert [value.name for value in program.operands(loop)] == ["%n", "%x#1"]
    assert [(v.name, v.type) for v in loop.blocks[0].arguments] == [("%i", "index"), ("%c", "tensor<2xf32>")]
    assert (len(loop.regions), loop.result.type, loop.line) == (2, "tensor<2xf32>", 3)
    assert [value.type for value in named(program, "my.split").results] == ["tensor<2xf32>"] * 2
    assert [function.symbol for function in program.functions()] == ["f"]
    assert "6 ops are opaque and unchecked" in loaded.notices[0]


def test_an_opaque_branch_keeps_its_successors():
    text = "func.func @f(%c: i1) {\n  my.jump %c, ^a, ^b\n^a:\n  return\n^b:\n  return\n}\n"
    program = load_text(text).program
    assert [program.blocks[block].label for block in named(program, "my.jump").successors] == ["^a", "^b"]


def test_a_stale_transform_script_does_not_stop_the_load():
    text = """\
func.func @f() {
  return
}
module attributes {transform.with_named_sequence} {
  transform.named_sequence @main(%root: !transform.any_op) {
    %p = transform.structured.match ops{["linalg.pack"]} in %root : (!transform.any_op) -> !transform.any_op
    %a, %b = transform.structured.lower_pack %p {retired = false}
      in some other way
    transform.yield
  }
}
"""
    program = load_text(text).program
    assert [op.name for op in program.walk() if op.opaque] == ["transform.structured.lower_pack"]
    assert program.text() == text


def test_an_attribute_that_its_dialect_refuses_makes_its_users_opaque():
    text = "#c = #gpu.thread<sideways>\nfunc.func @f(%a: i32) {\n  %x = arith.addi %a, %a {c = #c} : i32\n  return\n}\n"
    program = load_text(text).program
    assert [op.name for op in program.walk() if op.opaque] == ["arith.addi"]
    assert program.text() == text


def test_an_op_whose_alias_was_not_pasted_is_opaque():
    program = load_text("%a = affine.apply #map(%i)\n%b = arith.addi %a, %i : index\n").program
    assert [op.opaque for op in program.children(program.root)] == [True, False]
    assert [value.type for value in program.values.values()] == ["index"] * 3


@pytest.mark.skipif(not shutil.which("mlir-opt-22"), reason="needs LLVM 22's mlir-opt")
@pytest.mark.parametrize(("operand", "verified"), [("%t", True), ("%gone", False)])
def test_the_users_tool_reads_its_own_syntax_unchanged(operand, verified):
    text = f"func.func @f(%t: tensor<4xf32>) {{\n  %r = linalg.exp ins({operand} : tensor<4xf32>) outs(%t : tensor<4xf32>) -> tensor<4xf32>\n  return\n}}\n"
    loaded = load_text(text, opt="mlir-opt-22")
    assert (loaded.program.text(), loaded.verified, loaded.notices) == (text, verified, ())
    assert not named(loaded.program, "linalg.exp").opaque


def test_a_retired_op_in_generic_form_is_opaque_with_its_terminator():
    program = load_text('"linalg.retired"() ({\n  "linalg.yield"() : () -> ()\n}) : () -> ()\n').program
    assert [op.name for op in program.walk() if op.opaque] == ["linalg.retired", "linalg.yield"]


def test_a_program_that_is_no_opt_tool_is_named():
    with pytest.raises(UserError, match="true printed no IR"):
        load_text("module {}", opt="true")


def test_a_missing_tool_is_named():
    with pytest.raises(UserError, match="cannot run no-such-opt"):
        load_text("module {}", opt="no-such-opt")
