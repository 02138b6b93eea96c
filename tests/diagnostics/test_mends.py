import pytest

from irscope.diagnostics.findings import updated_findings
from irscope.diagnostics.lost_attributes import lost_attributes
from irscope.diff.transition import transition
from irscope.driver.catalogue import Catalogue
from irscope.driver.search import matches
from irscope.driver.step import take_step
from irscope.ir.addressing import address
from irscope.loading.load import load_text
from tests.diagnostics.breaking import mlir_errors
from tests.diagnostics.support import VALID, checked, function, only

MENDS = (
    "move-definition-up",
    "correct-result-type",
    "correct-use-type",
    "correct-output-shape",
    "insert-cast",
)


@pytest.mark.parametrize(
    ("mend", "text", "words"),
    [
        ("move-definition-up", function("%n: i32", "%a = arith.addi %c, %n : i32\n%b = arith.muli %n, %n : i32\n%c = arith.subi %b, %n : i32"), "%b, %n : i32\n%a = arith.addi"),
        ("move-definition-up", function("%n: i1", "scf.if %n {\n%a = arith.ori %c, %n : i1\n}\n%c = arith.andi %n, %n : i1"), "%n, %n : i1\nscf.if"),
        ("correct-result-type", function("%t: tensor<2x3xf32>", "%r = tensor.collapse_shape %t [[0, 1]] {tag} : tensor<2x3xf32> into tensor<5 x f32> // tensor<5xf32>"), "{tag} : tensor<2x3xf32> into tensor<6xf32> // tensor<5xf32>"),
        ("correct-result-type", function("%m: memref<4x6xf32>", "%r = memref.subview %m[1, 0] [4, 6] [0, 1] : memref<4x6xf32> to memref<4x6xf32>"), "memref<4x6xf32> to memref<4x6xf32, strided<[0, 1], offset: 6>>"),
        ("correct-use-type", function("%t: tensor<6xf32>", "%r = arith.addf %t, %t : tensor<5xf32>"), "arith.addf %t, %t : tensor<6xf32>"),
        ("correct-use-type", "func.func @f(%a: f32, %b: i32) -> (f32, i32) {\n  return %a, %b : f32, f32\n}\n", "return %a, %b : f32, i32"),
        ("correct-use-type", function("%t: tensor<2x5xf32>", "%r = tensor.collapse_shape %t [[0, 1]] : tensor<2x3xf32> into tensor<6xf32>"), "tensor<2x5xf32> into tensor<10xf32>"),
        ("correct-output-shape", function("%t: tensor<6xi8>", '%e = "tensor.expand_shape"(%t) <{reassociation = [[0, 1]], static_output_shape = array<i64>}> : (tensor<6xi8>) -> tensor<2x3xi8>'), "static_output_shape = array<i64: 2, 3>"),
        ("correct-output-shape", function("%t: tensor<6xi8>, %n: index", "%e = tensor.expand_shape %t [[0, 1]] output_shape [%n, 2] : tensor<6xi8> into tensor<2x3xi8>"), "output_shape [2, 3]"),
        ("correct-output-shape", function("%m: memref<?xi8>, %n: index", "%e = memref.expand_shape %m [[0, 1]] output_shape [%n, 2] : memref<?xi8> into memref<?x3xi8>"), "output_shape [%n, 3]"),
        ("insert-cast", function("%t: tensor<6xf32>", "%r = math.absf %t : tensor<?xf32>"), "math.absf %cast : tensor<?xf32>"),
        ("insert-cast", "func.func @f(%m: memref<6xf32>) -> memref<?xf32> {\n  return %m : memref<6xf32>\n}\n", "return %cast : memref<?xf32>"),
    ],
)  # fmt: skip
def test_a_mend_that_is_named_mends(mend, text, words):
    program, [finding] = checked(text)
    assert mend in finding.mends
    change = take_step(Catalogue(), program, f"{mend} {address(program, program.ops[finding.op])}").change
    program.apply(change)
    assert updated_findings(program, change, [finding]) == ()
    assert mlir_errors(program.text()) == []
    assert words in program.text()


@pytest.mark.parametrize(
    "text",
    [
        function("%n: i32", "%a = arith.addi %b, %n : i32\n%b = arith.addi %a, %n : i32"),
        function("%t: tensor<6xf32>, %i: index", "%r = tensor.extract %t[%i, %i] : tensor<2x3xf32>"),
        "func.func @f(%t: tensor<6xf32>) -> tensor<5xf32> {\n  return %t : tensor<6xf32>\n}\n",
    ],
)
def test_a_mend_that_would_not_mend_is_not_named(text):
    assert only(text).mends == ()


def test_no_mend_applies_to_valid_ir():
    assert list(matches(Catalogue(), load_text(VALID).program, names=MENDS)) == []


def losses(after, by_tool=False):
    head = "func.func @f(%x: f32) -> f32 {\n"
    before = "%dead = math.exp %x {unused} : f32\n%a = arith.negf %x {tag = 1} : f32\nreturn %a : f32\n}"
    program = load_text(head + before).program
    change = transition(program, load_text(f"{head}{after}\nreturn %a : f32\n}}").program)
    program.apply(change)
    return [
        (f.kind, f.severity, program.ops[f.op].name, f.message)
        for f in lost_attributes(program, change, by_tool)
    ]


def test_a_lost_attribute_is_reported_at_the_op_that_took_over():
    message = "the step lost tag = 1 : i64 from %a (arith.negf)"
    assert losses("%a = arith.subf %x, %x : f32") == [("attribute", "warning", "arith.subf", message)]
    assert losses("%a = arith.negf %x : f32") == [("attribute", "warning", "arith.negf", message)]


def test_a_tool_loses_an_attribute_only_if_it_keeps_the_op():
    assert losses("%a = arith.subf %x, %x : f32", by_tool=True) == []
    for kept in ("%a = arith.negf %x : f32", "%n = arith.negf %x : f32\n%a = math.absf %n : f32"):
        assert [each[2] for each in losses(kept, by_tool=True)] == ["arith.negf"]


def test_an_attribute_that_is_carried_over_or_dies_with_dead_code_is_not_lost():
    assert losses("%a = arith.subf %x, %x {tag = 1} : f32") == []


LOAD = "%v = memref.load %m[] : memref<i32>"
STORE = "memref.store %n, %m[] : memref<i32>"
DIVIDE = "%v = arith.divsi %n, %n : i32"


@pytest.mark.parametrize(
    ("passed", "definition", "may_move"),
    [
        (STORE, LOAD, False),
        (f"scf.if %c {{\n{STORE}\n}}", LOAD, False),
        ("linalg.fill ins(%n : i32) outs(%m : memref<i32>)", LOAD, False),
        ("memref.dealloc %m : memref<i32>", LOAD, False),
        ('"my.op"() : () -> ()', LOAD, False),
        (LOAD.replace("%v", "%w"), "%v = memref.atomic_rmw addi %n, %m[] : (i32, memref<i32>) -> i32", False),
        ('cf.assert %c, "not zero"', DIVIDE, False),
        (LOAD.replace("%v", "%w"), LOAD, True),
        ("%buffer = memref.alloc() : memref<i32>", LOAD, True),
        (STORE, DIVIDE, True),
        ('cf.assert %c, "not zero"', "%v = arith.addi %n, %n : i32", True),
    ],
)
def test_a_definition_does_not_pass_an_op_whose_order_with_it_matters(passed, definition, may_move):
    body = f"%use = arith.muli %v, %n : i32\n{passed}\n{definition}"
    text = function("%m: memref<i32>, %n: i32, %c: i1", body)
    finding = only(text)
    assert bool(finding.mends) == may_move
    assert ("their order matters" in finding.explanation) != may_move
    assert bool(list(matches(Catalogue(), load_text(text).program, ["move-definition-up"]))) == may_move
