func.func @f(%v: f32) -> tensor<2x2xf32> {
  %five = arith.constant 5.0 : f32
  %splat = tensor.generate {
  ^bb0(%i: index):
    tensor.yield %five : f32
  } : tensor<3xf32>
  %big = arith.constant dense<5.0> : tensor<3xf32>
  %true = arith.constant true
  %src = scf.if %true -> tensor<3xf32> {
    scf.yield %big : tensor<3xf32>
  } else {
    scf.yield %splat : tensor<3xf32>
  }
  %e = tensor.empty() : tensor<2x2xf32>
  %p = linalg.pack %src padding_value(%v : f32) inner_dims_pos = [0] inner_tiles = [2] into %e : tensor<3xf32> -> tensor<2x2xf32>
  return %p : tensor<2x2xf32>
}
