func.func @pack(%x: tensor<5x6xf32>) -> tensor<3x2x2x4xf32> {
  %pad = arith.constant -1.0 : f32
  %e = tensor.empty() : tensor<3x2x2x4xf32>
  %r = linalg.pack %x padding_value(%pad : f32) inner_dims_pos = [0, 1] inner_tiles = [2, 4] into %e : tensor<5x6xf32> -> tensor<3x2x2x4xf32>
  return %r : tensor<3x2x2x4xf32>
}
func.func @lowered(%x: tensor<5x6xf32>) -> tensor<3x2x2x4xf32> {
  %pad = arith.constant -1.0 : f32
  %padded = tensor.pad %x low[0, 0] high[1, 2] {
  ^bb0(%i: index, %j: index):
    tensor.yield %pad : f32
  } : tensor<5x6xf32> to tensor<6x8xf32>
  %split = tensor.expand_shape %padded [[0, 1], [2, 3]] output_shape [3, 2, 2, 4] : tensor<6x8xf32> into tensor<3x2x2x4xf32>
  %e = tensor.empty() : tensor<3x2x2x4xf32>
  %r = linalg.transpose ins(%split : tensor<3x2x2x4xf32>) outs(%e : tensor<3x2x2x4xf32>) permutation = [0, 2, 1, 3]
  return %r : tensor<3x2x2x4xf32>
}
func.func @large(%x: tensor<4090x4093xf32>) -> tensor<512x256x8x16xf32> {
  %pad = arith.constant -1.0 : f32
  %e = tensor.empty() : tensor<512x256x8x16xf32>
  %r = linalg.pack %x padding_value(%pad : f32) inner_dims_pos = [0, 1] inner_tiles = [8, 16] into %e : tensor<4090x4093xf32> -> tensor<512x256x8x16xf32>
  return %r : tensor<512x256x8x16xf32>
}
func.func @dynamic(%x: tensor<?x?xf32>) -> tensor<?x?x2x?xf32> {
  %pad = arith.constant -1.0 : f32
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c4 = arith.constant 4 : index
  %vscale = vector.vscale
  %tile = arith.muli %vscale, %c4 : index
  %rows = tensor.dim %x, %c0 : tensor<?x?xf32>
  %columns = tensor.dim %x, %c1 : tensor<?x?xf32>
  %down = affine.apply affine_map<()[s0] -> (s0 ceildiv 2)>()[%rows]
  %across = arith.ceildivui %columns, %tile : index
  %e = tensor.empty(%down, %across, %tile) : tensor<?x?x2x?xf32>
  %r = linalg.pack %x padding_value(%pad : f32) inner_dims_pos = [0, 1] inner_tiles = [2, %tile] into %e : tensor<?x?xf32> -> tensor<?x?x2x?xf32>
  return %r : tensor<?x?x2x?xf32>
}
func.func @view(%m: memref<4x6xf32>) {
  %part = memref.subview %m[1, 1] [3, 3] [1, 2] : memref<4x6xf32> to memref<3x3xf32, strided<[6, 2], offset: 7>>
  %r = memref.transpose %part (i, j) -> (j, i) : memref<3x3xf32, strided<[6, 2], offset: 7>> to memref<3x3xf32, strided<[2, 6], offset: 7>>
  return
}
func.func @deep(%x: tensor<2x5x3x4xf32>) -> tensor<2x2x3x4x4xf32> {
  %pad = arith.constant -1.0 : f32
  %e = tensor.empty() : tensor<2x2x3x4x4xf32>
  %r = linalg.pack %x padding_value(%pad : f32) inner_dims_pos = [1] inner_tiles = [4] into %e : tensor<2x5x3x4xf32> -> tensor<2x2x3x4x4xf32>
  return %r : tensor<2x2x3x4x4xf32>
}
