// RUN: iree-opt %s --canonicalize
func.func @spread(%x: tensor<2xf32>, %v: f32) -> tensor<8xf32> {
  %p = tensor.pad %x low[1] high[1] {
  ^bb0(%i: index):
    tensor.yield %v : f32
  } : tensor<2xf32> to tensor<4xf32>
  %empty = tensor.empty() : tensor<8xf32>
  %fill = linalg.fill ins(%v : f32)
      outs(%empty : tensor<8xf32>) -> tensor<8xf32>
  %r = tensor.insert_slice %p into %fill[0] [4] [2]
      : tensor<4xf32> into tensor<8xf32>
  return %r : tensor<8xf32>
}
