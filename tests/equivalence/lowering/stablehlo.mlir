func.func @f(%x: tensor<4x6xf32>) -> (tensor<10x8xf32>, tensor<6x3xf32>, tensor<2x2x6xf32>, tensor<6x2x2xf32>, tensor<2x3xf32>, tensor<2x2xf32>, tensor<6x2x4xf32>, tensor<8x6xf32>, tensor<4xf32>) {
  %fill = stablehlo.constant dense<-9.0> : tensor<f32>
  %one = stablehlo.constant dense<1> : tensor<i32>
  %nine = stablehlo.constant dense<9> : tensor<i32>
  %spread = stablehlo.pad %x, %fill, low = [1, 0], high = [2, 2], interior = [1, 0] : (tensor<4x6xf32>, tensor<f32>) -> tensor<10x8xf32>
  %cut = stablehlo.pad %x, %fill, low = [-2, -1], high = [1, -2], interior = [1, 0] : (tensor<4x6xf32>, tensor<f32>) -> tensor<6x3xf32>
  %split = stablehlo.reshape %x : (tensor<4x6xf32>) -> tensor<2x2x6xf32>
  %turned = stablehlo.transpose %split, dims = [2, 0, 1] : (tensor<2x2x6xf32>) -> tensor<6x2x2xf32>
  %part = stablehlo.slice %x [1:3, 1:6:2] : (tensor<4x6xf32>) -> tensor<2x3xf32>
  %clamped = stablehlo.dynamic_slice %x, %one, %nine, sizes = [2, 2] : (tensor<4x6xf32>, tensor<i32>, tensor<i32>) -> tensor<2x2xf32>
  %copies = stablehlo.broadcast_in_dim %x, dims = [2, 0] : (tensor<4x6xf32>) -> tensor<6x2x4xf32>
  %twice = stablehlo.concatenate %x, %x, dim = 0 : (tensor<4x6xf32>, tensor<4x6xf32>) -> tensor<8x6xf32>
  %dot = stablehlo.dot_general %x, %x, contracting_dims = [1] x [1] : (tensor<4x6xf32>, tensor<4x6xf32>) -> tensor<4x4xf32>
  %most = stablehlo.reduce(%dot init: %fill) applies stablehlo.maximum across dimensions = [1] : (tensor<4x4xf32>, tensor<f32>) -> tensor<4xf32>
  return %spread, %cut, %split, %turned, %part, %clamped, %copies, %twice, %most : tensor<10x8xf32>, tensor<6x3xf32>, tensor<2x2x6xf32>, tensor<6x2x2xf32>, tensor<2x3xf32>, tensor<2x2xf32>, tensor<6x2x4xf32>, tensor<8x6xf32>, tensor<4xf32>
}
