func.func @f(%x: tensor<8xf32, "e">) -> tensor<2x4xf32, "e"> {
  %r = linalg.generic {indexing_maps = [affine_map<(i) -> (i)>, affine_map<(i) -> (i)>], iterator_types = ["parallel"]}
      ins(%x : tensor<8xf32, "e">) outs(%x : tensor<8xf32, "e">) {
  ^bb0(%a: f32, %b: f32):
    %s = arith.addf %a, %b : f32
    linalg.yield %s : f32
  } -> tensor<8xf32, "e">
  %d = tensor.empty() : tensor<2x4xf32, "e">
  %p = linalg.pack %r inner_dims_pos = [0] inner_tiles = [4] into %d : tensor<8xf32, "e"> -> tensor<2x4xf32, "e">
  return %p : tensor<2x4xf32, "e">
}
