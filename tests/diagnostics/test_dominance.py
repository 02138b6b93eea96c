import random

import pytest

from irscope.analysis.control_flow import ControlFlow
from irscope.analysis.dominance import dominated_by
from irscope.dialects.roles import operand_role, short_roles
from irscope.ir.addressing import find_op
from tests.diagnostics.breaking import mlir_errors
from tests.diagnostics.support import chain_of_diamonds, checked, faults, function, only

LATE = "%a = arith.addi %b, %n : index\n%b = arith.addi %n, %n : index"
EMITC = '%a = emitc.add %b, %b : (i32, i32) -> i32\n%b = "emitc.constant"() <{value = 1 : i32}> : () -> i32'
ARGUMENTS = "%c: i1, %n: index"


@pytest.mark.parametrize(
    ("body", "words"),
    [
        (LATE, "defined later in the same block, at line 3"),
        ("%a = arith.addi %b, %n : index\n%b = arith.addi %a, %n : index", "%a needs %b needs %a"),
        ("%a = index.add %b, %n\n%b = index.constant 1", "defined later"),
        ("%a = arith.addi %a, %n : index", "a result of this very op"),
        ("scf.if %c {\n%a = arith.addi %n, %n : index\n} else {\n%b = arith.addi %a, %n : index\n}", "sibling region of that scf.if"),
        ("scf.if %c {\n%a = arith.addi %n, %n : index\n}\nscf.if %c {\n%b = arith.addi %a, %n : index\n}", "a value of a sibling region"),
        ("scf.for %i = %n to %n step %n {\n}\n%b = arith.addi %i, %n : index", "a value of a child region"),
        ('"builtin.module"() ({\n%a = arith.addi %n, %n : index\n}) : () -> ()', "builtin.module is isolated from above"),
        ("%a = arith.addi %nowhere, %n : index", "nothing defines %nowhere"),
        ("%r = scf.for %i = %n to %n step %n iter_args(%x = %b) -> index {\nscf.yield %x : index\n}\n%b = arith.addi %n, %n : index", "the first iter_args value"),
        ("cf.br ^end\n^dead:\n%a = arith.addi %n, %n : index\ncf.br ^end\n^end:\n%b = arith.addi %a, %n : index", "^dead, which no path reaches"),
        (f"return\n^dead:\nscf.if %c {{\n{LATE}\n}}", "defined later"),
        (f'"my.op"() ({{\n{LATE}\n"my.br"()[^next] : () -> ()\n^next:\n"my.end"() : () -> ()\n}}) : () -> ()', "defined later"),
    ],
)  # fmt: skip
def test_each_case_is_told_apart(body, words):
    text = function(ARGUMENTS, body)
    finding = only(text)
    assert mlir_errors(text)
    assert finding.kind == "dominance"
    assert words in finding.message + finding.explanation


@pytest.mark.parametrize(
    "text",
    [
        function(ARGUMENTS, f"return\n^dead:\n{LATE}"),
        function(ARGUMENTS, f'"my.op"() ({{\n{LATE}\n}}) : () -> ()'),
        f"%n = arith.constant 1 : index\n{LATE}",
        f"emitc.class @c {{\n{EMITC}\n}}",
        f"ml_program.subgraph @g(%n: index) {{\n{LATE}\nml_program.output\n}}",
    ],
    ids=["unreachable block", "unregistered op", "graph region", "emitc.class", "ml_program.subgraph"],
)
def test_order_is_free_where_mlir_leaves_it_free(text):
    assert mlir_errors(text) == []
    assert faults(text) == []


def test_a_fragment_obeys_dominance_and_may_end_anyhow():
    finding = only(f"{LATE}\n%r = func.call @elsewhere(%a) : (index) -> index\nscf.yield %r : index\n")
    assert finding.message.startswith("%b does not dominate")


def test_shading_follows_the_blocks():
    program, _ = checked(chain_of_diamonds(1))
    definition = find_op(program, "%v0")
    shaded = dominated_by(program, definition.result.id)
    assert [op.line for op in program.walk() if shaded(op)] == [definition.line + 1]


def test_a_long_path_avoids_the_definition_and_is_told_briefly():
    program, [finding] = checked(chain_of_diamonds(200))
    labels = [program.blocks[block].label for block in finding.path]
    assert (len(labels), labels[2], labels[-1]) == (402, "^right0", "^top200")
    assert "(390 more)" in finding.explanation


def test_dominance_is_the_absence_of_an_avoiding_path():
    rng = random.Random(0)
    for _ in range(15):
        blocks = "".join(
            f"^b{n}:\n  cf.cond_br %c, ^b{rng.randrange(8)}, ^b{rng.randrange(8)}\n" for n in range(8)
        )
        program, _ = checked(f"func.func @f(%c: i1) {{\n  cf.br ^b0\n{blocks}}}")
        flow = ControlFlow(program, program.functions()[0].regions[0])
        for upper in flow.successors:
            reached = {flow.entry} - {upper}
            for _ in flow.blocks:
                reached |= {target for block in reached for target in flow.successors[block]} - {upper}
            assert {lower for lower in flow.successors if not flow.dominates(upper, lower)} == reached


def test_roles_skip_the_static_entries():
    program, _ = checked(function("%t: tensor<8x8xf32>, %n: index", "%s = tensor.extract_slice %t[0, %n] [%n, 1] [1, 1] : tensor<8x8xf32> to tensor<?x1xf32>"))  # fmt: skip
    op = find_op(program, "%s")
    assert short_roles(program, op) == ["", "offset 1", "size 0"]
    assert operand_role(program, op, 2) == "the size of dim 0"


def test_a_named_graph_region_in_a_fragment_is_sound():
    graph = '"my.graph"() ({\n%a = arith.addi %a, %a : index\n}) {sym_name = "g"} : () -> ()'
    assert faults(f"%x = arith.addi %n, %n : index\n{graph}\n") == []
