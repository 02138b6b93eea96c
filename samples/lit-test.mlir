// RUN: iree-opt %s --canonicalize --split-input-file | FileCheck %s

// CHECK-LABEL: func @pad_into_fill
// CHECK-NOT: tensor.pad
// CHECK: tensor.insert_slice %arg0 into %{{.+}}[1] [2] [1]
func.func @pad_into_fill(%x: tensor<2xf32>, %v: f32) -> tensor<8xf32> {
  %p = tensor.pad %x low[1] high[1] {
  ^bb0(%i: index):
    tensor.yield %v : f32
  } : tensor<2xf32> to tensor<4xf32>
  %empty = tensor.empty() : tensor<8xf32>
  %fill = linalg.fill ins(%v : f32) outs(%empty : tensor<8xf32>) -> tensor<8xf32>
  %r = tensor.insert_slice %p into %fill[0] [4] [1] : tensor<4xf32> into tensor<8xf32>
  return %r : tensor<8xf32>
}

// -----

// CHECK-LABEL: func @other_value
// CHECK: tensor.pad
func.func @other_value(%x: tensor<2xf32>, %v: f32, %w: f32) -> tensor<8xf32> {
  %p = tensor.pad %x low[1] high[1] {
  ^bb0(%i: index):
    tensor.yield %w : f32
  } : tensor<2xf32> to tensor<4xf32>
  %empty = tensor.empty() : tensor<8xf32>
  %fill = linalg.fill ins(%v : f32) outs(%empty : tensor<8xf32>) -> tensor<8xf32>
  %r = tensor.insert_slice %p into %fill[0] [4] [1] : tensor<4xf32> into tensor<8xf32>
  return %r : tensor<8xf32>
}
