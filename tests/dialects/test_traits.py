import pickle

import pytest

from irscope.dialects.effects import is_pure, is_speculatable
from irscope.driver.catalogue import Catalogue
from irscope.driver.step import take_step
from irscope.ir.traits import Trait
from irscope.loading.load import load_text
from irscope.support.errors import StepRefused

ARGUMENTS = (
    "%t: tensor<4xf32>, %m: memref<4xf32>, %v: vector<4xf32>, %f: f32, %n: i32, %i: index, %p: !llvm.ptr"
)
FAULTS = ["", "%bad = tensor.cast %t : tensor<4xf32> to tensor<5xf32>"]
LOOP = "%x = scf.for %k = %i to %i step %i iter_args(%a = %f) -> f32 {{\n{}\nscf.yield %a : f32\n}}"

PURE = [
    "%x = arith.addi %n, %n : i32",
    "%x = stablehlo.add %t, %t : tensor<4xf32>",
    "%x = tosa.abs %t : (tensor<4xf32>) -> tensor<4xf32>",
    "%x = index.add %i, %i",
    "%x = vector.shape_cast %v : vector<4xf32> to vector<2x2xf32>",
    "%x = memref.transpose %m (d0) -> (d0) : memref<4xf32> to memref<4xf32, strided<[1]>>",
    "%x = linalg.fill ins(%f : f32) outs(%t : tensor<4xf32>) -> tensor<4xf32>",
    "%x = vector.transfer_read %t[%i], %f : tensor<4xf32>, vector<4xf32>",
    LOOP.format(""),
]
IMPURE = [
    "%x = memref.load %m[%i] : memref<4xf32>",
    "%x = memref.alloc() : memref<4xf32>",
    "%x = vector.transfer_read %m[%i], %f : memref<4xf32>, vector<4xf32>",
    "%x = stablehlo.custom_call @g(%t) {has_side_effect = true} : (tensor<4xf32>) -> tensor<4xf32>",
    '%x = "foreign.op"(%t) : (tensor<4xf32>) -> tensor<4xf32>',
    "%x = foreign.op %t : tensor<4xf32>",
    "%x = arith.addi %n : i32",
    '%x = "tensor.print"(%t) : (tensor<4xf32>) -> tensor<4xf32>',
    "%x = scf.while (%a = %f) : (f32) -> f32 {\n%c = arith.constant true\nscf.condition(%c) %a : f32\n} do {\n^bb0(%b: f32):\nscf.yield %b : f32\n}",
    "%x = scf.execute_region -> f32 {\ncf.br ^spin\n^spin:\ncf.br ^spin\n}",
    LOOP.format("memref.store %f, %m[%k] : memref<4xf32>"),
]


def read(*lines):
    """The program, and the op of each line."""
    body = "\n".join(lines)
    program = load_text(f"func.func @f({ARGUMENTS}) {{\n{body}\nreturn\n}}\n").program
    return program, program.children(program.functions()[0])[:-1]


@pytest.mark.parametrize("fault", FAULTS)
@pytest.mark.parametrize("line", PURE)
def test_a_dead_op_that_mlir_calls_pure_is_removed(line, fault):
    program, _ = read(line, fault)
    program.apply(take_step(Catalogue(), program, "remove-dead-op %x").change)
    assert "%x" not in program.text()


@pytest.mark.parametrize("line", IMPURE)
def test_a_dead_op_that_may_have_effects_stays(line):
    with pytest.raises(StepRefused, match="may do more than yield its results"):
        take_step(Catalogue(), read(line)[0], "remove-dead-op %x")


@pytest.mark.parametrize("fault", FAULTS)
def test_effects_follow_operands_and_properties(fault):
    program, ops = read(
        "%a = linalg.fill ins(%f : f32) outs(%t : tensor<4xf32>) -> tensor<4xf32>",
        "linalg.fill ins(%f : f32) outs(%m : memref<4xf32>)",
        "%b = llvm.load %p : !llvm.ptr -> f32",
        "%c = llvm.load volatile %p : !llvm.ptr -> f32",
        fault,
    )
    assert [op.has(Trait.WRITES) for op in ops[:4]] == [False, True, False, True]
    assert [is_pure(program.walk(op)) for op in ops[:4]] == [True, False, False, False]


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("arith.addi %n, %n : i32", True),
        ("arith.divf %f, %f : f32", True),
        ("affine.apply affine_map<(d0) -> (d0 mod 4)>(%i)", True),
        ("affine.apply affine_map<(d0)[s0] -> (d0 mod s0)>(%i)[%i]", False),
        ("arith.divsi %n, %two : i32", False),
        ("arith.remui %n, %n : i32", False),
        ("index.rems %i, %i", False),
        ("llvm.sdiv %n, %n : i32", False),
        ("tensor.extract %t[%i] : tensor<4xf32>", False),
        ("memref.load %m[%i] : memref<4xf32>", False),
    ],
)
def test_speculatability_holds_for_any_operands(line, expected):
    _, (_, op) = read("%two = arith.constant 2 : i32", f"%x = {line}")
    assert is_speculatable(op) == expected


def test_a_letter_in_an_encoding_does_not_make_integers_floats():
    kind = 'tensor<4xi32, "fast">'
    _, (_, op) = read(f"%e = tensor.empty() : {kind}", f"%x = math.ipowi %e, %e : {kind}")
    assert not is_speculatable(op)


def test_traits_come_with_the_name_and_travel_with_the_program():
    text = """
    module {
      func.func @f(%a: i32) -> i32 {
        %0 = arith.addi %a, %a : i32
        %1 = arith.subi %0, %a : i32
        return %1 : i32
      }
      gpu.module @g {}
      "foreign.op"() : () -> ()
    }"""
    program = pickle.loads(pickle.dumps(load_text(text).program))

    def having(trait):
        return {op.name for op in program.walk() if op.has(trait)}

    assert having(Trait.TERMINATOR) == {"func.return"}
    assert having(Trait.COMMUTATIVE) == {"arith.addi"}
    assert having(Trait.SYMBOL_TABLE) == having(Trait.GRAPH_REGIONS) == {"builtin.module", "gpu.module"}
    assert having(Trait.ISOLATED_FROM_ABOVE) == {"builtin.module", "gpu.module", "func.func"}
    assert "foreign.op" not in having(Trait.REGISTERED | Trait.KNOWN_EFFECTS)


def test_a_malformed_op_is_not_asked_for_its_effects():
    _, (op,) = read('%x = "memref.atomic_rmw"() : () -> f32')
    assert op.has(Trait.REGISTERED)
    assert not op.has(Trait.KNOWN_EFFECTS)
