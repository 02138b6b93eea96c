func.func @f(%x: tensor<6x2xf32>, %size: index, %m: index) -> tensor<?x4xf32> {
  %d = tensor.empty(%size) : tensor<?xf32>
  %u = linalg.unpack %x inner_dims_pos = [0] inner_tiles = [2] into %d : tensor<6x2xf32> -> tensor<?xf32>
  %e = tensor.expand_shape %u [[0, 1]] output_shape [%m, 4] : tensor<?xf32> into tensor<?x4xf32>
  return %e : tensor<?x4xf32>
}
