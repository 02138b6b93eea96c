import pytest
from iree.compiler.tools import compile_str

from irscope.equivalence.compare import compare_excerpt
from tests.equivalence.support import compared, cut, edited

MODEL = """func.func @main(%x: tensor<Nx6xf32>, %w: tensor<6x5xf32>, %o: tensor<Nx5xf32>) -> tensor<?xf32> {
  %half = arith.constant 0.5 : f32
  %m = linalg.matmul ins(%x, %w : tensor<Nx6xf32>, tensor<6x5xf32>) outs(%o : tensor<Nx5xf32>) -> tensor<Nx5xf32>
  %p = tensor.pad %m low[0, 1] high[0, 2] {
  ^bb0(%i: index, %j: index):
    tensor.yield %half : f32
  } : tensor<Nx5xf32> to tensor<Nx8xf32>
  %e = math.exp %p : tensor<Nx8xf32>
  %c = tensor.cast %e : tensor<Nx8xf32> to tensor<?x8xf32>
  %r = tensor.collapse_shape %c [[0, 1]] : tensor<?x8xf32> into tensor<?xf32>
  return %r : tensor<?xf32>
}"""


@pytest.mark.parametrize("rows", ["3", "?"])
@pytest.mark.parametrize("stage", ["abi", "global-optimization", "dispatch-creation", "flow"])
def test_the_stages_of_iree_compile_are_compared_with_its_input(rows, stage):
    text = MODEL.replace("N", rows)
    options = [f"--compile-to={stage}"]
    compiled = compile_str(text, target_backends=["vmvx"], extra_args=options).decode()
    assert "hal.tensor.import" in compiled
    assert compared(text, compiled).verdict == "same"
    assert compared(compiled, compiled).verdict == "same"
    assert compared(compiled, edited(compiled, "math.exp", "math.sin")).verdict == "different"


def test_a_dispatch_region_and_flow_slices_are_their_tensor_ops():
    plain = """func.func @f(%x: tensor<4x6xf32>) -> tensor<4x6xf32> {
      %s = tensor.extract_slice %x[1, 2] [2, 3] [1, 1] : tensor<4x6xf32> to tensor<2x3xf32>
      %r = tensor.insert_slice %s into %x[2, 1] [2, 3] [1, 1] : tensor<2x3xf32> into tensor<4x6xf32>
      return %r : tensor<4x6xf32>
    }"""
    flow = """func.func @f(%x: tensor<4x6xf32>) -> tensor<4x6xf32> {
      %c1 = arith.constant 1 : index
      %c2 = arith.constant 2 : index
      %c3 = arith.constant 3 : index
      %s = flow.tensor.slice %x[%c1, %c2 for %c2, %c3] : tensor<4x6xf32> -> tensor<2x3xf32>
      %r = flow.tensor.update %s, %x[%c2, %c1] : tensor<2x3xf32> -> %x as tensor<4x6xf32>
      return %r : tensor<4x6xf32>
    }"""
    assert compared(plain, flow).verdict == "same"
    region = (
        "%d = flow.dispatch.region -> (tensor<4x6xf32>) {\nflow.return %r : tensor<4x6xf32>\n}\nreturn %d"
    )
    assert compared(plain, edited(plain, "return %r", region)).verdict == "same"
    assert compared(plain, edited(plain, "return %r", region.replace("%r", "%x"))).verdict == "different"


def test_an_assumption_may_be_relied_on():
    text = """func.func @f(%n: index) -> index {
      %k = arith.constant 16 : index
      %a = util.assume.int %n<umin = 32, umax = 512, udiv = 16> : index
      %r = arith.remui %a, %k : index
      return %r : index
    }"""
    folded = edited(text, "arith.remui %a, %k", "arith.constant 0")
    assert compared(text, folded).verdict == "same"
    assert compared(edited(text, "udiv = 16", "udiv = 8"), folded).verdict == "different"


def test_a_constant_global_is_read():
    text = """util.global private @w = dense<[1, 2]> : tensor<2xi32>
    util.func @f() -> tensor<2xi32> {
      %w = util.global.load @w : tensor<2xi32>
      util.return %w : tensor<2xi32>
    }"""
    assert "expected 2, got 3" in compared(text, edited(text, "[1, 2]", "[1, 3]")).explanation
    assert compared(text, edited(text, "private", "private mutable")).verdict == "unknown"


def test_a_step_that_outlines_a_dispatch_is_checked_with_its_executable():
    def stage(name):
        options = [f"--compile-to={name}"]
        return compile_str(MODEL.replace("N", "3"), target_backends=["vmvx"], extra_args=options).decode()

    before, after = stage("dispatch-creation"), stage("flow")
    assert compare_excerpt(cut(before, after)).verdict == "same"
    assert compare_excerpt(cut(before, edited(after, "math.exp", "math.sin"))).verdict == "different"
