"""Each against what MLIR's own passes make of simpler ops."""

import pytest

from tests.equivalence.support import compared, edited, optimised

VECTORIZE = """
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !transform.any_op {transform.readonly}) {
    %g = transform.structured.match ops{["linalg.generic"]} in %root : (!transform.any_op) -> !transform.any_op
    transform.structured.vectorize %g vector_sizes [4, 8] : !transform.any_op
    transform.yield
  }
}"""
LOWER_MASKS = """%f = transform.structured.match ops{["func.func"]} in %root : (!transform.any_op) -> !transform.any_op
    transform.apply_patterns to %f { transform.apply_patterns.vector.lower_masked_transfers } : !transform.any_op
    transform.yield"""


@pytest.mark.parametrize(
    ("element", "combiner"), [("f32", "addf"), ("f32", "mulf"), ("f32", "maximumf"), ("i32", "minsi")]
)
def test_a_masked_reduction_is_the_generic_that_it_came_from(element, combiner):
    text = f"""func.func @f(%x: tensor<5x3xT>, %y: tensor<3xT>) -> tensor<3xT> {{
      %r = linalg.generic {{indexing_maps = [affine_map<(i, j) -> (j, i)>, affine_map<(i, j) -> (i)>], iterator_types = ["parallel", "reduction"]}} ins(%x : tensor<5x3xT>) outs(%y : tensor<3xT>) {{
      ^bb0(%v: T, %sum: T):
        %s = arith.{combiner} %v, %sum : T
        linalg.yield %s : T
      }} -> tensor<3xT>
      return %r : tensor<3xT>
    }}""".replace("T", element)
    vectorized = optimised(text + VECTORIZE, "--transform-interpreter")
    assert "vector.create_mask" in vectorized
    assert compared(text, vectorized).verdict == "same"
    lowered = optimised(
        text + edited(VECTORIZE, "transform.yield", LOWER_MASKS), "--transform-interpreter", "--canonicalize"
    )
    assert "vector.constant_mask" in lowered
    assert "{ vector.transfer" not in lowered
    assert compared(text, lowered).verdict == "same"
    assert (
        compared(text, edited(vectorized, "constant 5 : index", "constant 4 : index")).verdict == "different"
    )


def test_a_dealloc_frees_what_is_not_retained():
    text = """func.func @f(%v: f32, %c: i1) -> (f32, i1) {
      %m = memref.alloc() : memref<f32>
      %other = memref.alloc() : memref<f32>
      memref.store %v, %m[] : memref<f32>
      %owned = bufferization.dealloc (%m : memref<f32>) if (%c) retain (%m : memref<f32>)
      %r = memref.load %m[] : memref<f32>
      return %r, %owned : f32, i1
    }"""
    simplified = optimised(text, "--buffer-deallocation-simplification", "--canonicalize")
    assert "bufferization.dealloc" not in simplified
    assert compared(text, simplified).verdict == "same"
    assert "was deallocated" in compared(text, edited(text, "retain (%m", "retain (%other")).explanation
