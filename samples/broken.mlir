// Two errors. Press ! to visit each, and enter to mend it.
func.func @late(%x: tensor<4xf32>, %v: f32, %n: index) -> tensor<?xf32> {
  %padded = tensor.pad %x low[0] high[%twice] {
  ^bb0(%i: index):
    tensor.yield %v : f32
  } : tensor<4xf32> to tensor<?xf32>
  %twice = arith.addi %n, %n : index
  return %padded : tensor<?xf32>
}

func.func @miscounted(%x: tensor<2x3xf32>, %i: index) -> f32 {
  %flat = tensor.collapse_shape %x [[0, 1]]
      : tensor<2x3xf32> into tensor<5xf32>
  %element = tensor.extract %flat[%i] : tensor<5xf32>
  return %element : f32
}
