func.func @two(%a: tensor<8x8xf32>, %b: tensor<8x8xf32>) -> tensor<8x8xf32> {
  %x = linalg.matmul ins(%a, %b : tensor<8x8xf32>, tensor<8x8xf32>) outs(%a : tensor<8x8xf32>) -> tensor<8x8xf32>
  %y = linalg.matmul ins(%x, %b : tensor<8x8xf32>, tensor<8x8xf32>) outs(%b : tensor<8x8xf32>) -> tensor<8x8xf32>
  return %y : tensor<8x8xf32>
}
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !transform.any_op {transform.readonly}) {
    %m = transform.structured.match ops{["linalg.matmul"]} in %root : (!transform.any_op) -> !transform.any_op
    %all = transform.foreach %m : !transform.any_op -> !transform.any_op {
    ^bb0(%one: !transform.any_op):
      %t, %l = transform.structured.tile_using_for %one tile_sizes [4] : (!transform.any_op) -> (!transform.any_op, !transform.any_op)
      %g = transform.structured.generalize %t : (!transform.any_op) -> !transform.any_op
      transform.yield %g : !transform.any_op
    }
    transform.structured.vectorize %all : !transform.any_op
    transform.yield
  }
}
