import random

import pytest

from irscope.ir.ops import FRAGMENT
from irscope.loading.load import load, load_text
from irscope.parser.recovery import repair


def op_at(program, line):
    return next(op for op in program.walk() if op.line == line and op.id)


def inputs(program):
    return [(value.name, value.kind, value.type) for value in program.root.blocks[0].arguments]


def test_every_broken_case_opens_with_its_own_text(cases):
    for path in (cases / "broken").glob("*.mlir"):
        loaded = load(path.read_bytes())
        assert (loaded.program.text(), loaded.verified) == (path.read_text(), False)
        assert not any(op.name.startswith("irscope.") for op in loaded.program.walk() if op.id)


def test_a_mistyped_and_an_out_of_scope_use_reach_the_real_values(cases):
    program = load((cases / "broken/four_faults.mlir").read_bytes()).program
    row, mistyped = op_at(program, 4).result, op_at(program, 11)
    assert (mistyped.operands, mistyped.operand_types) == ((row.id,), ("tensor<4x5xf32>",))
    assert row.type == "tensor<20xf32>"
    assert op_at(program, 16).operands[0] == op_at(program, 13).result.id


def test_an_early_use_with_another_type_reaches_the_later_definition():
    text = "func.func @f() {\n  %a = arith.addi %b, %b : i32\n  %b = arith.constant 1 : i64\n  return\n}\n"
    program = load_text(text).program
    assert program.operands(op_at(program, 2)) == [op_at(program, 3).result] * 2


def test_one_op_may_spell_two_types_for_one_value():
    program = load_text('func.func @f(%a: i8) {\n  "x.y"(%a, %a) : (i32, i64) -> ()\n  return\n}\n').program
    assert op_at(program, 2).operand_types == ("i32", "i64")
    assert [value.type for value in program.operands(op_at(program, 2))] == ["i8", "i8"]


@pytest.mark.parametrize(
    "other", ["func.func @g(%a: i64) {", "func.func @g() {\n  %a = arith.constant 1 : i64"]
)
def test_an_undefined_name_is_not_another_functions_value(other):
    program = load_text(f"func.func @f() -> i32 {{\n  return %a : i32\n}}\n{other}\n  return\n}}\n").program
    assert inputs(program) == [("%a", "dangling", "i32")]
    assert program.root.attributes != FRAGMENT


def test_an_op_may_use_a_value_of_its_own_region():
    program = load_text('"x.y"(%inner) ({\n  %inner = arith.constant 1 : i8\n}) : (i8) -> ()\n').program
    assert op_at(program, 1).operands == (op_at(program, 2).result.id,)


def test_an_operand_that_is_resolved_before_the_region_that_defines_it_is_not_lost():
    text = """\
linalg.generic {indexing_maps = [affine_map<() -> ()>], iterator_types = []} outs(%m : memref<f32>) {
^bb0(%o: f32):
  %m = memref.alloc() : memref<f32>
  linalg.yield %o : f32
}
"""
    program = load_text(text).program
    assert program.operands(op_at(program, 1)) == [op_at(program, 3).result]


def test_comments_and_continued_lines_are_not_taken_for_a_terminal():
    text = "// CHECK: error: x\n// -----// IR Dump After A (a) //----- //\nfunc.func @f()\n-> i8 {\n  return %gone : i8\n}\n"
    loaded = load_text(text)
    assert (loaded.program.text(), loaded.notices) == (text, ())


def test_a_result_number_that_does_not_exist_dangles():
    program = load_text(
        'func.func @f() {\n  %p:2 = "x.y"() : () -> (i8, i8)\n  "x.z"(%p#1, %p#2) : (i8, i8) -> ()\n  return\n}'
    ).program
    assert [value.kind for value in program.operands(op_at(program, 3))] == ["result", "dangling"]


def test_each_missing_value_of_a_dump_is_its_own():
    text = '"x.y"(<<NULL VALUE>>, <<UNKNOWN SSA VALUE>>, <<UNKNOWN SSA VALUE>>) : (<<NULL TYPE>>, i8, f32) -> ()\n'
    program = load_text(text).program
    assert inputs(program) == [
        ("<<NULL VALUE>>", "dangling", "!irscope.null_type"),
        ("<<UNKNOWN SSA VALUE>>", "dangling", "i8"),
        ("<<UNKNOWN SSA VALUE>>", "dangling", "f32"),
    ]
    assert program.text() == text


def test_a_fragment_gets_typed_inputs():
    text = "%x = arith.addf %a, %a : f32\n#m = affine_map<(d0) -> (d0)>\n%y = affine.apply #m(%i)\nreturn %x : f32\n"
    program = load_text(text).program
    assert inputs(program) == [("%a", "outside", "f32"), ("%i", "outside", "index")]
    assert [op.name for op in program.children(program.root)] == ["arith.addf", "affine.apply", "func.return"]
    assert (program.root.attributes, program.text()) == (FRAGMENT, text)


def test_a_terminator_at_the_top_level_makes_a_fragment():
    assert load_text("%c = arith.constant 1 : i8\nscf.yield %c : i8\n").program.root.attributes == FRAGMENT


def test_a_fragment_may_have_blocks():
    text = "^bb1(%a: i32):\n  cf.br ^bb2\n^bb2:\n  return %a : i32\n"
    program = load_text(text).program
    assert [block.label for block in program.root.blocks] == ["^bb1", "^bb2"]
    assert (op_at(program, 2).successors, program.text()) == ((program.root.blocks[1].id,), text)


def test_top_level_ops_that_mlir_accepts_are_no_fragment():
    loaded = load_text("%a = arith.addi %b, %b : i32\n%b = arith.constant 1 : i32\n")
    assert loaded.verified and loaded.program.root.attributes != FRAGMENT


def chain(step, length):
    lines = [step(n) for n in range(length)]
    return "\n".join(["func.func @f(%v0: f32) {", *lines, "  return", "}\n"])


@pytest.mark.parametrize(
    "step",
    [
        lambda n: f"  %v{n + 1} = arith.negf %v{n} : {'f32' if n % 2 else 'f64'}",
        lambda n: f"  %v{n + 1} = arith.addf %v{n}, %gone : f32",
        lambda n: f"  %v{n + 1} = arith.addf %v{n}, %gone{n} : f32",
        lambda n: f"  %v{n + 1} = my.op{n} %v{n} : f32",
        lambda n: f"  %v{n + 1} = affine.apply %v{n} : f32",
        lambda n: f"  %v{n + 1} = negf %v{n} : f32",
    ],
)
def test_many_faults_do_not_cost_a_parse_each(step, monkeypatch):
    parses = []
    monkeypatch.setattr(repair, "BYTES_BEFORE_BULK", 1000)
    monkeypatch.setattr(
        repair, "parser_errors", lambda *a, real=repair.parser_errors: parses.append(a) or real(*a)
    )
    program = load_text(chain(step, 300)).program
    assert len(parses) < 12
    assert all(op_at(program, n + 3).operands[0] == op_at(program, n + 2).result.id for n in range(0, 299, 7))


@pytest.mark.parametrize("seed", range(20))
def test_operands_are_those_that_the_text_names(seed):
    chance = random.Random(seed)
    uses = [[f"%v{chance.randrange(14)}" for _ in range(2)] for _ in range(12)]
    types = [chance.choice(["f32", "f32", "f64"]) for _ in uses]

    def step(n):
        op = f"%v{n + 1} = arith.addf {', '.join(uses[n])} : {types[n]}"
        return f"  scf.execute_region {{ {op} scf.yield }}" if chance.random() < 0.3 else f"  {op}"

    program = load_text(chain(step, len(uses))).program
    adds = [op for op in program.walk() if op.name == "arith.addf"]
    assert [[value.name for value in program.operands(op)] for op in adds] == uses
    assert [op.operand_types for op in adds] == [(kind, kind) for kind in types]
    assert {name for name, _, _ in inputs(program)} <= {"%v13"}
