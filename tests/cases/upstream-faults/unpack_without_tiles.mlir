func.func @f(%x: tensor<3xf32>) -> tensor<3xf32> {
  %d = tensor.empty() : tensor<3xf32>
  %u = linalg.unpack %x inner_dims_pos = [] inner_tiles = [] into %d : tensor<3xf32> -> tensor<3xf32>
  %r = linalg.generic {indexing_maps = [affine_map<(i) -> (i)>, affine_map<(i) -> (i)>], iterator_types = ["parallel"]}
      ins(%u : tensor<3xf32>) outs(%d : tensor<3xf32>) {
  ^bb0(%a: f32, %b: f32):
    %n = arith.negf %a : f32
    linalg.yield %n : f32
  } -> tensor<3xf32>
  return %r : tensor<3xf32>
}
