func.func @f(%x: tensor<8x3xf32>, %d: tensor<?x?xf32>, %n: index) -> tensor<?x?xf32> {
  %s = tensor.extract_slice %x[1, 0] [%n, 3] [1, 1] : tensor<8x3xf32> to tensor<?x3xf32>
  %r = linalg.generic {indexing_maps = [affine_map<(i, j) -> (i, j)>, affine_map<(i, j) -> (i, j)>], iterator_types = ["parallel", "parallel"]}
      ins(%s : tensor<?x3xf32>) outs(%d : tensor<?x?xf32>) {
  ^bb0(%a: f32, %b: f32):
    %t = arith.negf %a : f32
    linalg.yield %t : f32
  } -> tensor<?x?xf32>
  return %r : tensor<?x?xf32>
}
