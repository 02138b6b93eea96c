func.func @test(%x: tensor<3xf32>)
    -> tensor<6xf32> {
  %zero = arith.constant 0.0 : f32
  %inner = tensor.pad %x low[0] high[1] {
  ^bb0(%i: index):
    tensor.yield %zero : f32
  } : tensor<3xf32> to tensor<4xf32>
  %outer = tensor.pad %inner low[0] high[2] {
  ^bb0(%i: index):
    tensor.yield %zero : f32
  } : tensor<4xf32> to tensor<6xf32>
  return %outer : tensor<6xf32>
}
