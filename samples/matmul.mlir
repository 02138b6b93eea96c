// A small matrix product. Press : and type one of these steps, then follow the matches with n.
//   pack-operands %product tiles=2,4,2
//   pad-operands %product multiples=4,4,4
func.func @matmul(%a: tensor<3x4xf32>, %b: tensor<4x6xf32>,
    %sums: tensor<3x6xf32>) -> tensor<3x6xf32> {
  %product = linalg.matmul
      ins(%a, %b : tensor<3x4xf32>, tensor<4x6xf32>)
      outs(%sums : tensor<3x6xf32>) -> tensor<3x6xf32>
  return %product : tensor<3x6xf32>
}
