func.func @f(%x: tensor<14xi32>, %v: i32) -> tensor<2x2x4xi32> {
  %e = tensor.expand_shape %x [[0, 1]] output_shape [2, 7] : tensor<14xi32> into tensor<2x7xi32>
  %d = tensor.empty() : tensor<2x2x4xi32>
  %p = linalg.pack %e padding_value(%v : i32) inner_dims_pos = [1] inner_tiles = [4] into %d : tensor<2x7xi32> -> tensor<2x2x4xi32>
  return %p : tensor<2x2x4xi32>
}
