// Eight layers, each a packed matmul and a ReLU.
!rows = tensor<32x64xf32>
!tiles = tensor<4x8x8x8xf32>
!weights = tensor<8x8x8x8xf32>
#same = affine_map<(i, j) -> (i, j)>

func.func @model(%x: !rows, %w1: !weights, %w2: !weights,
    %w3: !weights, %w4: !weights, %w5: !weights,
    %w6: !weights, %w7: !weights, %w8: !weights) -> !rows {
  %zero = arith.constant 0.0 : f32
  %rows = tensor.empty() : !rows
  %tiles = tensor.empty() : !tiles
  %zeros = linalg.fill ins(%zero : f32) outs(%tiles : !tiles) -> !tiles
  %pack1 = linalg.pack %x
      inner_dims_pos = [0, 1] inner_tiles = [8, 8]
      into %tiles : !rows -> !tiles
  %product1 = linalg.mmt4d
      ins(%pack1, %w1 : !tiles, !weights)
      outs(%zeros : !tiles) -> !tiles
  %unpack1 = linalg.unpack %product1
      inner_dims_pos = [0, 1] inner_tiles = [8, 8]
      into %rows : !tiles -> !rows
  %relu1 = linalg.generic {indexing_maps = [#same, #same],
      iterator_types = ["parallel", "parallel"]}
      ins(%unpack1 : !rows) outs(%rows : !rows) {
  ^bb0(%in: f32, %out: f32):
    %max = arith.maximumf %in, %zero : f32
    linalg.yield %max : f32
  } -> !rows
  %pack2 = linalg.pack %relu1
      inner_dims_pos = [0, 1] inner_tiles = [8, 8]
      into %tiles : !rows -> !tiles
  %product2 = linalg.mmt4d
      ins(%pack2, %w2 : !tiles, !weights)
      outs(%zeros : !tiles) -> !tiles
  %unpack2 = linalg.unpack %product2
      inner_dims_pos = [0, 1] inner_tiles = [8, 8]
      into %rows : !tiles -> !rows
  %relu2 = linalg.generic {indexing_maps = [#same, #same],
      iterator_types = ["parallel", "parallel"]}
      ins(%unpack2 : !rows) outs(%rows : !rows) {
  ^bb0(%in: f32, %out: f32):
    %max = arith.maximumf %in, %zero : f32
    linalg.yield %max : f32
  } -> !rows
  %pack3 = linalg.pack %relu2
      inner_dims_pos = [0, 1] inner_tiles = [8, 8]
      into %tiles : !rows -> !tiles
  %product3 = linalg.mmt4d
      ins(%pack3, %w3 : !tiles, !weights)
      outs(%zeros : !tiles) -> !tiles
  %unpack3 = linalg.unpack %product3
      inner_dims_pos = [0, 1] inner_tiles = [8, 8]
      into %rows : !tiles -> !rows
  %relu3 = linalg.generic {indexing_maps = [#same, #same],
      iterator_types = ["parallel", "parallel"]}
      ins(%unpack3 : !rows) outs(%rows : !rows) {
  ^bb0(%in: f32, %out: f32):
    %max = arith.maximumf %in, %zero : f32
    linalg.yield %max : f32
  } -> !rows
  %pack4 = linalg.pack %relu3
      inner_dims_pos = [0, 1] inner_tiles = [8, 8]
      into %tiles : !rows -> !tiles
  %product4 = linalg.mmt4d
      ins(%pack4, %w4 : !tiles, !weights)
      outs(%zeros : !tiles) -> !tiles
  %unpack4 = linalg.unpack %product4
      inner_dims_pos = [0, 1] inner_tiles = [8, 8]
      into %rows : !tiles -> !rows
  %relu4 = linalg.generic {indexing_maps = [#same, #same],
      iterator_types = ["parallel", "parallel"]}
      ins(%unpack4 : !rows) outs(%rows : !rows) {
  ^bb0(%in: f32, %out: f32):
    %max = arith.maximumf %in, %zero : f32
    linalg.yield %max : f32
  } -> !rows
  %pack5 = linalg.pack %relu4
      inner_dims_pos = [0, 1] inner_tiles = [8, 8]
      into %tiles : !rows -> !tiles
  %product5 = linalg.mmt4d
      ins(%pack5, %w5 : !tiles, !weights)
      outs(%zeros : !tiles) -> !tiles
  %unpack5 = linalg.unpack %product5
      inner_dims_pos = [0, 1] inner_tiles = [8, 8]
      into %rows : !tiles -> !rows
  %relu5 = linalg.generic {indexing_maps = [#same, #same],
      iterator_types = ["parallel", "parallel"]}
      ins(%unpack5 : !rows) outs(%rows : !rows) {
  ^bb0(%in: f32, %out: f32):
    %max = arith.maximumf %in, %zero : f32
    linalg.yield %max : f32
  } -> !rows
  %pack6 = linalg.pack %relu5
      inner_dims_pos = [0, 1] inner_tiles = [8, 8]
      into %tiles : !rows -> !tiles
  %product6 = linalg.mmt4d
      ins(%pack6, %w6 : !tiles, !weights)
      outs(%zeros : !tiles) -> !tiles
  %unpack6 = linalg.unpack %product6
      inner_dims_pos = [0, 1] inner_tiles = [8, 8]
      into %rows : !tiles -> !rows
  %relu6 = linalg.generic {indexing_maps = [#same, #same],
      iterator_types = ["parallel", "parallel"]}
      ins(%unpack6 : !rows) outs(%rows : !rows) {
  ^bb0(%in: f32, %out: f32):
    %max = arith.maximumf %in, %zero : f32
    linalg.yield %max : f32
  } -> !rows
  %pack7 = linalg.pack %relu6
      inner_dims_pos = [0, 1] inner_tiles = [8, 8]
      into %tiles : !rows -> !tiles
  %product7 = linalg.mmt4d
      ins(%pack7, %w7 : !tiles, !weights)
      outs(%zeros : !tiles) -> !tiles
  %unpack7 = linalg.unpack %product7
      inner_dims_pos = [0, 1] inner_tiles = [8, 8]
      into %rows : !tiles -> !rows
  %relu7 = linalg.generic {indexing_maps = [#same, #same],
      iterator_types = ["parallel", "parallel"]}
      ins(%unpack7 : !rows) outs(%rows : !rows) {
  ^bb0(%in: f32, %out: f32):
    %max = arith.maximumf %in, %zero : f32
    linalg.yield %max : f32
  } -> !rows
  %pack8 = linalg.pack %relu7
      inner_dims_pos = [0, 1] inner_tiles = [8, 8]
      into %tiles : !rows -> !tiles
  %product8 = linalg.mmt4d
      ins(%pack8, %w8 : !tiles, !weights)
      outs(%zeros : !tiles) -> !tiles
  %unpack8 = linalg.unpack %product8
      inner_dims_pos = [0, 1] inner_tiles = [8, 8]
      into %rows : !tiles -> !rows
  %relu8 = linalg.generic {indexing_maps = [#same, #same],
      iterator_types = ["parallel", "parallel"]}
      ins(%unpack8 : !rows) outs(%rows : !rows) {
  ^bb0(%in: f32, %out: f32):
    %max = arith.maximumf %in, %zero : f32
    linalg.yield %max : f32
  } -> !rows
  return %relu8 : !rows
}
