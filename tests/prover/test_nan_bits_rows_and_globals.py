"""Ops whose values the prover does not compute, and long chains."""

from itertools import pairwise

import pytest

from irscope.prover.outcome import Proved
from tests.prover.op_cases import function
from tests.prover.support import outcome

M = "tensor<?x?xf32>"
SIZES = f"""%c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    %rows = tensor.dim %a, %c0 : {M}
    %columns = tensor.dim %a, %c1 : {M}
    %same = tensor.empty(%rows, %columns) : {M}
    %flipped = tensor.empty(%columns, %rows) : {M}
"""


def transposed(result, source, dest="%flipped"):
    return f"{result} = linalg.transpose ins({source} : {M}) outs({dest} : {M}) permutation = [1, 0]\n"


def softmax(result, source, dest, axis):
    return f"{result} = linalg.softmax dimension({axis}) ins({source} : {M}) outs({dest} : {M}) -> {M}\n"


def is_proved(before, after):
    return isinstance(outcome(before, after), Proved)


@pytest.mark.parametrize("axis", [0, 1])
def test_a_softmax_moves_across_a_transpose_only_with_its_axis(axis):
    before = SIZES + softmax("%s", "%a", "%same", 1) + transposed("%r", "%s")
    after = SIZES + transposed("%t", "%a") + softmax("%r", "%t", "%flipped", axis)
    assert is_proved(function([M], before, M), function([M], after, M)) == (axis == 0)


@pytest.mark.parametrize("axis", [0, 1])
def test_a_softmax_moves_across_a_slice_only_of_whole_rows(axis):
    def cut(result, source):
        return f"{result} = tensor.extract_slice {source}[0, 0] [%b, %columns] [1, 1] : {M} to {M}\n"

    before = SIZES + softmax("%s", "%a", "%same", axis) + cut("%r", "%s")
    after = SIZES + cut("%t", "%a") + softmax("%r", "%t", "%t", axis)
    assert is_proved(*(function([M, "index"], body, M) for body in (before, after))) == (axis == 1)


def test_copysign_moves_across_a_transpose():
    before = SIZES + f"%s = math.copysign %a, %a : {M}\n" + transposed("%r", "%s")
    after = SIZES + transposed("%t", "%a") + f"%r = math.copysign %t, %t : {M}"
    assert is_proved(function([M], before, M), function([M], after, M))


@pytest.mark.parametrize(
    ("use", "result"),
    [
        ("%r = math.copysign %b, {} : f32", "f32"),
        ("%r = arith.bitcast {} : f32 to i32", "i32"),
        ("%i = arith.bitcast {} : f32 to i32\n%r = arith.index_cast %i : i32 to index", "index"),
    ],
)
def test_one_nan_does_not_pass_for_another_where_its_bits_show(use, result):
    other_nan = """%is_nan = arith.cmpf uno, %a, %a : f32
        %negated = arith.negf %a : f32
        %x = arith.select %is_nan, %negated, %a : f32
    """
    bodies = use.format("%a"), other_nan + use.format("%x")
    assert not is_proved(*(function(["f32", "f32"], body, result) for body in bodies))


@pytest.mark.parametrize(("sign", "expected"), [("2.0", True), ("-0.0", False)])
def test_a_constant_sign_is_exact(sign, expected):
    bodies = f"%s = arith.constant {sign} : f32\n%r = math.copysign %a, %s : f32", "%r = math.absf %a : f32"
    assert is_proved(*(function(["f32"], body, "f32") for body in bodies)) == expected


def with_globals(body, first="dense<1>"):
    views = "%g = memref.get_global @g : memref<i32>\n%k = memref.get_global @k : memref<i32>\n"
    return f"""memref.global "private" @g : memref<i32> = dense<0>
        memref.global "private" constant @k : memref<i32> = {first}
        {function(["i32"], views + body, "i32")}"""


STORE, LOAD = "memref.store %a, %g[] : memref<i32>\n", "%r = memref.load %g[] : memref<i32>\n"
FORWARDED, CONSTANT = "%r = arith.ori %a, %a : i32\n", LOAD.replace("%g", "%k")


def test_a_store_to_a_global_is_forwarded_but_stays():
    assert is_proved(with_globals(STORE + LOAD), with_globals(STORE + FORWARDED))
    assert not is_proved(with_globals(STORE + LOAD), with_globals(FORWARDED))
    assert not is_proved(with_globals(STORE + LOAD), with_globals(LOAD + STORE))


def test_a_constant_global_keeps_its_value_and_is_never_written():
    assert is_proved(with_globals(CONSTANT), with_globals(CONSTANT))
    assert not is_proved(with_globals(CONSTANT), with_globals(LOAD))
    assert not is_proved(with_globals(CONSTANT), with_globals(CONSTANT, "dense<2>"))
    assert not is_proved(
        with_globals(CONSTANT), with_globals(CONSTANT + "memref.store %r, %k[] : memref<i32>")
    )


@pytest.mark.parametrize("count", [400, 401])
def test_a_long_chain_is_proved(count):
    square = "tensor<3x3xf32>"

    def chain(count):
        names = ["%a", *(f"%t{n}" for n in range(count - 1)), "%r"]
        body = "".join(transposed(new, old, "%a") for old, new in pairwise(names))
        return function([square], body.replace(M, square), square)

    assert is_proved(chain(count), chain(2)) == (count == 400)
