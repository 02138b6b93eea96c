func.func @f(%x: tensor<130x770xf32>, %i: tensor<1x64x112x112xf32>, %h: tensor<128x768xf32>, %z: f32) {
  %d = tensor.empty() : tensor<17x49x8x16xf32>
  %p = linalg.pack %x padding_value(%z : f32) inner_dims_pos = [0, 1] inner_tiles = [8, 16] into %d : tensor<130x770xf32> -> tensor<17x49x8x16xf32>
  %pad = tensor.pad %i low[0, 0, 1, 1] high[0, 0, 1, 1] {
  ^bb0(%a: index, %b: index, %c: index, %e: index):
    tensor.yield %z : f32
  } : tensor<1x64x112x112xf32> to tensor<1x64x114x114xf32>
  %ex = tensor.expand_shape %h [[0], [1, 2]] output_shape [128, 12, 64] : tensor<128x768xf32> into tensor<128x12x64xf32>
  %d2 = tensor.empty() : tensor<12x128x64xf32>
  %t = linalg.transpose ins(%ex : tensor<128x12x64xf32>) outs(%d2 : tensor<12x128x64xf32>) permutation = [1, 0, 2]
  %s = tensor.extract_slice %h[0, 100] [1, 300] [1, 1] : tensor<128x768xf32> to tensor<300xf32>
  %st = tensor.extract_slice %h[0, 100] [32, 300] [4, 2] : tensor<128x768xf32> to tensor<32x300xf32>
  %co = tensor.collapse_shape %h [[0, 1]] : tensor<128x768xf32> into tensor<98304xf32>
  %d3 = tensor.empty() : tensor<130x770xf32>
  %u = linalg.unpack %p inner_dims_pos = [0, 1] inner_tiles = [8, 16] into %d3 : tensor<17x49x8x16xf32> -> tensor<130x770xf32>
  %d4 = tensor.empty() : tensor<49x130x16x1xf32>
  %rhs = linalg.pack %x padding_value(%z : f32) outer_dims_perm = [1, 0] inner_dims_pos = [1, 0] inner_tiles = [16, 1] into %d4 : tensor<130x770xf32> -> tensor<49x130x16x1xf32>
  %in = tensor.insert_slice %h into %x[1, 2] [128, 768] [1, 1] : tensor<128x768xf32> into tensor<130x770xf32>
  %one = tensor.extract_slice %h[5, 700] [1, 1] [1, 1] : tensor<128x768xf32> to tensor<f32>
  return
}
