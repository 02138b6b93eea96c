func.func @f(%x: tensor<?x2x4xf32>, %rows: index, %m: index, %n: index) -> tensor<?x?x8xf32> {
  %d = tensor.empty(%rows) : tensor<?x8xf32>
  %u = linalg.unpack %x inner_dims_pos = [1] inner_tiles = [4] into %d : tensor<?x2x4xf32> -> tensor<?x8xf32>
  %e = tensor.expand_shape %u [[0, 1], [2]] output_shape [%m, %n, 8] : tensor<?x8xf32> into tensor<?x?x8xf32>
  return %e : tensor<?x?x8xf32>
}
