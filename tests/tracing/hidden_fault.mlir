// Moving the expand above the pad puts it above %rows, which it uses. It then merges with the collapse.
func.func @f(%a: tensor<?x3x2x2xf32>, %v: f32, %n: index, %m: index) -> tensor<?x3x7xf32> {
  %flat = tensor.collapse_shape %a [[0, 1], [2, 3]] : tensor<?x3x2x2xf32> into tensor<?x4xf32>
  %padded = tensor.pad %flat low[0, 1] high[0, 2] {
  ^bb0(%i: index, %j: index):
    tensor.yield %v : f32
  } : tensor<?x4xf32> to tensor<?x7xf32>
  %rows = arith.addi %n, %m : index
  %split = tensor.expand_shape %padded [[0, 1], [2]] output_shape [%rows, 3, 7] : tensor<?x7xf32> into tensor<?x3x7xf32>
  return %split : tensor<?x3x7xf32>
}
