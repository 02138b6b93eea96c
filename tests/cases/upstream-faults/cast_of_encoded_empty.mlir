func.func @f(%n: index) -> tensor<4xf32, "e"> {
  %e = tensor.empty(%n) : tensor<?xf32, "e">
  %c = tensor.cast %e : tensor<?xf32, "e"> to tensor<4xf32, "e">
  return %c : tensor<4xf32, "e">
}
