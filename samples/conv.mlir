// A padded convolution whose result is flattened and packed into tiles.
func.func @conv(%image: tensor<1x2x5x5xf32>, %filter: tensor<3x2x3x3xf32>) -> tensor<3x7x4xf32> {
  %zero = arith.constant 0.0 : f32
  %padded = tensor.pad %image low[0, 0, 1, 1] high[0, 0, 1, 1] {
  ^bb0(%n: index, %c: index, %h: index, %w: index):
    tensor.yield %zero : f32
  } : tensor<1x2x5x5xf32> to tensor<1x2x7x7xf32>
  %blank = tensor.empty() : tensor<1x3x5x5xf32>
  %sums = linalg.fill ins(%zero : f32) outs(%blank : tensor<1x3x5x5xf32>) -> tensor<1x3x5x5xf32>
  %features = linalg.conv_2d_nchw_fchw ins(%padded, %filter : tensor<1x2x7x7xf32>, tensor<3x2x3x3xf32>)
      outs(%sums : tensor<1x3x5x5xf32>) -> tensor<1x3x5x5xf32>
  %rows = tensor.collapse_shape %features [[0, 1], [2, 3]] : tensor<1x3x5x5xf32> into tensor<3x25xf32>
  %dest = tensor.empty() : tensor<3x7x4xf32>
  %tiles = linalg.pack %rows padding_value(%zero : f32) inner_dims_pos = [1] inner_tiles = [4] into %dest
      : tensor<3x25xf32> -> tensor<3x7x4xf32>
  return %tiles : tensor<3x7x4xf32>
}
