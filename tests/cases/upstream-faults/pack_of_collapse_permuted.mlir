func.func @f(%x: tensor<?x4x3xf32>, %n: index) -> tensor<?x6x2xf32> {
  %c = tensor.collapse_shape %x [[0, 1], [2]] : tensor<?x4x3xf32> into tensor<?x3xf32>
  %d = tensor.empty(%n) : tensor<?x6x2xf32>
  %p = linalg.pack %c outer_dims_perm = [1, 0] inner_dims_pos = [0] inner_tiles = [2] into %d : tensor<?x3xf32> -> tensor<?x6x2xf32>
  return %p : tensor<?x6x2xf32>
}
