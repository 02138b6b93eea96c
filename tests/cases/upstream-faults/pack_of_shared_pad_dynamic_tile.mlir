func.func @f(%x: tensor<8x2xf32>, %v: f32, %n: index, %tile: index) -> (tensor<8x3xf32>, tensor<?x3x?xf32>) {
  %q = tensor.pad %x low[0, 0] high[0, 1] {
  ^bb0(%i: index, %j: index):
    tensor.yield %v : f32
  } : tensor<8x2xf32> to tensor<8x3xf32>
  %d = tensor.empty(%n, %tile) : tensor<?x3x?xf32>
  %p = linalg.pack %q inner_dims_pos = [0] inner_tiles = [%tile] into %d : tensor<8x3xf32> -> tensor<?x3x?xf32>
  return %q, %p : tensor<8x3xf32>, tensor<?x3x?xf32>
}
