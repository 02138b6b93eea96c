import pickle
import random

import numpy as np
import pytest

from irscope.equivalence.inputs.constraint import compiled, constraint
from irscope.ir.affine import Symbol
from irscope.loading.load import load_text
from irscope.patterns.api import Val
from irscope.shapes.expr import Binary, ValueRef, evaluate, fold, leaves, product, total
from irscope.shapes.inference import SizeInference
from irscope.shapes.transfer import infer
from tests.interpreter.support import run_function

PAD_AND_PACK = """
%c0 = arith.constant 0 : index
%n = tensor.dim %x, %c0 : tensor<?xf32>
%high = affine.apply affine_map<(d0) -> (-d0 mod 8)>(%n)
%padded = tensor.pad %x low[0] high[%high] {
^bb0(%i: index):
  tensor.yield %v : f32
} : tensor<?xf32> to tensor<?xf32>
%tiles = affine.apply affine_map<(d0) -> (d0 ROUNDING 8)>(%n)
%dest = tensor.empty(%tiles) : tensor<?x8xf32>
%r = linalg.pack %padded inner_dims_pos = [0] inner_tiles = [8] into %dest : tensor<?xf32> -> tensor<?x8xf32>
"""
SIGNED = ["addi", "subi", "muli", "divsi", "remsi", "floordivsi", "ceildivsi", "minsi", "maxsi"]
UNSIGNED = ["divui", "remui", "ceildivui", "minui", "maxui"]


def inferred(body, arguments="%x: tensor<?xf32>, %v: f32, %a: index, %b: index", result=""):
    """The sizes of a function's values, and a look-up of ids by name."""
    head, tail = (f"-> {result}", f"%r : {result}") if result else ("", "")
    program = load_text(f"func.func @f({arguments}) {head} {{\n{body}\nreturn {tail}\n}}").program
    sizes = SizeInference(program)
    for op in program.children(program.functions()[0]):
        infer(sizes, op)
    return sizes, lambda name: program.values_named(name)[0].id


def test_a_size_is_data_that_prints_evaluates_and_compares():
    sizes, named = inferred(PAD_AND_PACK.replace("ROUNDING", "ceildiv"))
    (padded,) = sizes.shape(named("%padded"))
    assert str(padded) == "dim(%x, 0) + mod(dim(%x, 0) * -1, 8)"
    assert [evaluate(padded, lambda _, n=n: n) for n in (0, 1, 8, 13)] == [0, 8, 8, 16]
    assert {pickle.loads(pickle.dumps(padded))} == {padded}
    assert "mod(dim(%x, 0) + mod(dim(%x, 0) * -1, 8), 8) == 0" in map(str, sizes.conditions)


def as_expr(size):
    def factor(atom):
        return atom.leaf or Binary(atom.kind, *map(as_expr, atom.operands))

    return total(product((number, *map(factor, atoms))) for atoms, number in size.terms)


def test_the_normal_form_of_the_patterns_is_the_same_size():
    sizes, named = inferred(PAD_AND_PACK.replace("ROUNDING", "ceildiv"))
    for name in ("%padded", "%r"):
        tree, normal = sizes.shape(named(name))[0], as_expr(Val(sizes.program, named(name)).sizes[0])
        assert all(evaluate(tree, lambda _, n=n: n) == evaluate(normal, lambda _, n=n: n) for n in range(20))


@pytest.mark.parametrize(("rounding", "is_always_defined"), [("ceildiv", True), ("floordiv", False)])
def test_a_solver_decides_whether_the_ops_are_defined_for_every_size(rounding, is_always_defined):
    z3 = pytest.importorskip("z3")
    # For a positive divisor, the solver's division rounds down.
    operators = {
        **{"+": lambda a, b: a + b, "*": lambda a, b: a * b, "mod": lambda a, b: a % b},
        **{"floordiv": lambda a, b: a / b, "ceildiv": lambda a, b: -(-a / b)},
        **{"==": lambda a, b: a == b, "<": lambda a, b: a < b, ">=": lambda a, b: a >= b},
    }

    def translated(expr):
        return fold(
            expr,
            lambda leaf: z3.IntVal(leaf) if isinstance(leaf, int) else z3.Int(str(leaf)),
            lambda name, left, right: operators[name](left, right),
        )

    sizes, named = inferred(PAD_AND_PACK.replace("ROUNDING", rounding))
    length, solver = translated(sizes.shape(named("%x"))[0]), z3.Solver()
    solver.add(length >= 0, z3.Not(z3.And([translated(condition) for condition in sizes.conditions])))
    assert solver.check() == (z3.unsat if is_always_defined else z3.sat)
    if not is_always_defined:
        found = solver.model()[length].as_long()
        assert not all(evaluate(condition, lambda _: found) for condition in sizes.conditions)


@pytest.mark.parametrize("name", SIGNED + UNSIGNED)
def test_integer_ops_give_what_the_interpreter_does(name):
    sizes, named = inferred(f"%r = arith.{name} %a, %b : index", "%a: index, %b: index", "index")
    expr, program, draw = sizes.number(named("%r")), sizes.program, random.Random(name)
    for _ in range(25):
        a, b = (draw.randint(1, 20) * (1 if name in UNSIGNED else draw.choice((1, -1))) for _ in "ab")
        (result,) = run_function(program, program.functions()[0], [np.array(a), np.array(b)])
        assert evaluate(expr, lambda leaf, given=(a, b): given[leaf.value.index]) == result.values
        search = compiled(Binary(expr.operator, Symbol(0), Symbol(1)))
        assert search([np.array([a]), b]) == search([a, b]) == result.values
    if name != "floordivsi":
        twin, named = inferred(f"%r = index.{name[:-1]} %a, %b", "%a: index, %b: index", "index")
        assert str(twin.number(named("%r"))) == str(expr)


@pytest.mark.parametrize(
    ("operands", "expected"), [("() copy(%x)", "dim(%x, 0)"), ("(%a) size_hint=%b", "%a")]
)
def test_an_allocated_tensor_has_its_sizes_or_those_of_what_it_copies(operands, expected):
    sizes, named = inferred(f"%r = bufferization.alloc_tensor{operands} : tensor<?xf32>")
    assert list(map(str, sizes.shape(named("%r")))) == [expected]


def test_a_chain_that_doubles_its_expression_stays_small():
    steps = [f"%n{step + 1} = arith.muli %n{step}, %n{step} : index" for step in range(60)]
    sizes, _ = inferred("\n".join(steps), "%n0: index")
    assert max(len(list(leaves(expr))) for expr in sizes.numbers.values()) <= 100


def test_the_search_ignores_a_condition_on_what_it_cannot_choose():
    sizes, named = inferred("")
    unknown = ValueRef(sizes.program.values[named("%a")])
    assert constraint(Binary("+", Symbol(0), unknown), ">=", 1) == []
    assert constraint(Binary("floordiv", 6, Symbol(0)), "==", 6)[0].holds([0])
