"""What a user of patterns is told, and what a step writes for their own tool."""

import shutil
import subprocess
from pathlib import Path

import pytest

from irscope.ir.addressing import find_op
from tests.session.support import open_text

CHAIN = """\
func.func @f(%x: tensor<2x3x4xf32>, %e: tensor<2x3x4xf32>, %d: tensor<2x2x4x2xf32>) -> tensor<2x2x4x2xf32> {
  %zero = arith.constant 0.0 : f32
  %minus = arith.constant -0.0 : f32
  %g = linalg.copy ins(%x : tensor<2x3x4xf32>) outs(%e : tensor<2x3x4xf32>) -> tensor<2x3x4xf32>
  %c = tensor.collapse_shape %g [[0, 1], [2]] : tensor<2x3x4xf32> into tensor<6x4xf32>
  %p = tensor.pad %c low[0, 0] high[1, 0] {
  ^bb0(%i: index, %j: index):
    tensor.yield %zero : f32
  } : tensor<6x4xf32> to tensor<7x4xf32>
  %k = linalg.pack %p padding_value(%minus : f32) inner_dims_pos = [0, 1] inner_tiles = [4, 2] into %d
    : tensor<7x4xf32> -> tensor<2x2x4x2xf32>
  return %k : tensor<2x2x4x2xf32>
}
"""
OWN = """\
import sys
from irscope.patterns.api import *

@pattern("chatty")
def chatty(pad: Pad):
    print("high", pad.integers("static_high"))
    print("\\x1b[2Jaside", file=sys.stderr)
    return lambda b: b.pad(pad.source, pad.low, pad.high, pad.value)

@pattern("buggy")
def buggy(op: Pad | Pack):
    return 1 / 0

@pattern("no-return")
def no_return(pad: Pad):
    return lambda b: b.pad(pad.source, pad.low, pad.high, pad.value) and None

@pattern("no-lambda")
def no_lambda(pad: Pad):
    return pad.source

@pattern("wrong-type")
def wrong_type(pad: Pad):
    return lambda b: pad.source

@pattern("erase")
def erase(pad: Pad):
    return lambda b: b.erase(pad)

@pattern("one-value")
def one_value(op: Structured):
    maps = [AffineMap.selecting(3, range(3))] * 2
    return lambda b: b.generic(op.inputs, op.inits, maps, ["parallel"] * 3, lambda _, elements: elements[0])

@pattern("new-syntax")
def new_syntax(op: Structured):
    x = f"{op.inputs[0]} : {op.result.type}"
    return lambda b: b.text(f"linalg.elementwise <exp> ins({x}) outs({x}) -> {op.result.type}")
"""
OLDER = """\
func.func @f(%a: tensor<5xf32>, %e: tensor<5xf32>) -> tensor<5xf32> {
  %sum = linalg.add ins(%a, %a : tensor<5xf32>, tensor<5xf32>) outs(%e : tensor<5xf32>) -> tensor<5xf32>
  %exp = linalg.elementwise kind=#linalg.elementwise_kind<exp>
    ins(%sum : tensor<5xf32>) outs(%e : tensor<5xf32>) -> tensor<5xf32>
  return %exp : tensor<5xf32>
}
"""
needs_llvm_22 = pytest.mark.skipif(not shutil.which("mlir-opt-22"), reason="needs mlir-opt-22")


@pytest.fixture
def run(irscope):
    Path("own.py").write_text(OWN)

    def run(command, *words, text=CHAIN):
        Path("in.mlir").write_text(text)
        return irscope(command, "in.mlir", "--patterns", "own.py", *words)

    return run


def test_what_a_pattern_prints_goes_to_standard_error(run):
    result = run("apply", "-s", "chatty %p")
    assert result.err.startswith("high (1, 0)\n\ufffd[2Jaside\nstep 1")
    assert "aside" not in result.out


@pytest.mark.parametrize("words", [("patterns", "--json"), ("apply", "--all", "buggy")])
def test_a_search_tells_once_of_a_pattern_that_raises(run, words):
    result = run(*words)
    assert result.err.count("buggy was passed over at %p: it raised ZeroDivisionError") == 1
    assert result.err.count("buggy") == 1


@pytest.mark.parametrize(
    ("step", "status", "told"),
    [
        ("no-return %p", 1, "it changed nothing: did the rewrite return its value?\n"),
        ("no-lambda %p", 1, "must return a function of the builder, not %c\n"),
        ("erase %p", 1, "it would erase %p, but %k still uses it\n"),
        ("wrong-type %p", 1, "gave tensor<6x4xf32> for %p, and the step casts it back to tensor<7x4xf32>"),
        ("one-value %g", 0, "values same"),
        ("pack-operands %g tiles=[0, 3, 2]", 0, "step 1: pack-operands %g tiles=[0,3,2]: "),
        ("pack-operands tiles=0, 3, 2 %g", 0, "step 1: pack-operands %g tiles=0,3,2: "),
        ("DecomposePadOpPattern", 2, "did you mean lower-pad?"),
    ],
)
def test_a_slip_is_taken_or_explained(run, step, status, told):
    result = run("apply", "-s", step)
    assert (result.status, told in result.err, "Traceback" in result.err) == (status, True, False)


def test_refusals_give_what_there_is_to_choose_from_and_the_nearest_miss_first(irscope):
    Path("in.mlir").write_text(CHAIN)
    at_copy, at_pack = (
        irscope("patterns", "in.mlir", "--at", at, "--json").json["refusals"] for at in ("%g", "%k")
    )
    assert at_copy[0]["reason"].endswith("needs tiles=...; loops: d0=2, d1=3, d2=4")
    assert at_pack[0]["reason"].endswith("dims: 0=2, 1=2, 2=4, 3=2; tiles from 2 on")
    assert at_pack[1] == {
        "pattern": "fold-pad-into-pack",
        "reason": "%k pads with %minus (-0.0), not with %zero (0.0)",
    }


def test_a_line_picks_its_chunk_unless_one_is_named(run):
    text = f"{CHAIN}// -----\n{CHAIN}"
    result = run("patterns", "--at", "20", text=text)
    assert "✓ lower-pad %p" in result.out
    assert "using chunk 2 of 2" in result.err
    assert "no op on line 20" in run("patterns", "--at", "20", "--chunk", "1", text=text).err


def test_an_op_that_is_pushed_along_stays_selected():
    with open_text(CHAIN.replace("-0.0", "0.0")) as session:
        session.apply("swap-pack-of-pad")
        assert session.program.ops[session.focus].name == "linalg.pack"
        assert find_op(session.program, "%k").name == "tensor.pad"
        session.apply("lower-pad %k")
        assert session.step.focus == "%k"


@needs_llvm_22
@pytest.mark.parametrize("place", ["%sum", "%exp"])
@pytest.mark.parametrize("step", ["pad-operands {} multiples=4", "pack-operands {} tiles=2"])
def test_a_step_writes_what_the_users_tool_reads(run, step, place):
    result = run("apply", "--opt", "mlir-opt-22", "-s", step.format(place), text=OLDER)
    assert (result.status, "values same" in result.err) == (0, True)
    assert subprocess.run(["mlir-opt-22"], input=result.out, text=True, capture_output=True).stderr == ""


@needs_llvm_22
def test_a_step_that_the_users_tool_cannot_read_is_refused(run):
    result = run("apply", "--opt", "mlir-opt-22", "-s", "new-syntax %exp", text=OLDER)
    assert (result.status, result.out) == (1, "")
    assert "mlir-opt-22 cannot read an op that it writes" in result.err
