// Plain cases on which LLVM is right. `python -m benchmarks.variations` varies each.

// RUN: mlir-opt --canonicalize
func.func @insert_pad_into_fill(%x: tensor<2xf32>, %v: f32, %d: tensor<9xf32>) -> tensor<9xf32> {
  %p = tensor.pad %x low[1] high[1] {
  ^bb0(%i: index):
    tensor.yield %v : f32
  } : tensor<2xf32> to tensor<4xf32>
  %f = linalg.fill ins(%v : f32) outs(%d : tensor<9xf32>) -> tensor<9xf32>
  %r = tensor.insert_slice %p into %f[1] [4] [1] : tensor<4xf32> into tensor<9xf32>
  return %r : tensor<9xf32>
}

// -----
// RUN: mlir-opt --canonicalize
func.func @pack_of_splat(%d: tensor<2x4xf32>) -> tensor<2x4xf32> {
  %s = arith.constant dense<5.0> : tensor<8xf32>
  %p = linalg.pack %s inner_dims_pos = [0] inner_tiles = [4] into %d : tensor<8xf32> -> tensor<2x4xf32>
  return %p : tensor<2x4xf32>
}

// -----
// RUN: mlir-opt --test-linalg-transform-patterns=test-fold-into-pack-and-unpack
func.func @transpose_of_pack(%x: tensor<3x8xf32>) -> tensor<2x3x4xf32> {
  %d = tensor.empty() : tensor<3x2x4xf32>
  %p = linalg.pack %x inner_dims_pos = [1] inner_tiles = [4] into %d : tensor<3x8xf32> -> tensor<3x2x4xf32>
  %e = tensor.empty() : tensor<2x3x4xf32>
  %t = linalg.transpose ins(%p : tensor<3x2x4xf32>) outs(%e : tensor<2x3x4xf32>) permutation = [1, 0, 2]
  return %t : tensor<2x3x4xf32>
}

// -----
// RUN: mlir-opt --expand-strided-metadata
func.func @load_of_collapse(%m: memref<3x4xf32>, %i: index) -> f32 {
  %c = memref.collapse_shape %m [[0, 1]] : memref<3x4xf32> into memref<12xf32>
  %x = memref.load %c[%i] : memref<12xf32>
  return %x : f32
}

// -----
// RUN: mlir-opt --canonicalize
func.func @unpack_of_pack(%x: tensor<8xf32>) -> tensor<8xf32> {
  %d = tensor.empty() : tensor<2x4xf32>
  %p = linalg.pack %x inner_dims_pos = [0] inner_tiles = [4] into %d : tensor<8xf32> -> tensor<2x4xf32>
  %e = tensor.empty() : tensor<8xf32>
  %u = linalg.unpack %p inner_dims_pos = [0] inner_tiles = [4] into %e : tensor<2x4xf32> -> tensor<8xf32>
  return %u : tensor<8xf32>
}

// -----
// RUN: mlir-opt --linalg-fuse-elementwise-ops
func.func @expand_of_pad(%x: tensor<6x4xf32>, %v: f32) -> tensor<2x3x7xf32> {
  %p = tensor.pad %x low[0, 1] high[0, 2] {
  ^bb0(%i: index, %j: index):
    tensor.yield %v : f32
  } : tensor<6x4xf32> to tensor<6x7xf32>
  %e = tensor.expand_shape %p [[0, 1], [2]] output_shape [2, 3, 7] : tensor<6x7xf32> into tensor<2x3x7xf32>
  return %e : tensor<2x3x7xf32>
}

// -----
// RUN: mlir-opt --test-linalg-transform-patterns=test-fold-into-pack-and-unpack
func.func @pack_of_pad(%x: tensor<2x7xf32>, %v: f32) -> tensor<2x2x4xf32> {
  %p = tensor.pad %x low[0, 0] high[0, 1] {
  ^bb0(%i: index, %j: index):
    tensor.yield %v : f32
  } : tensor<2x7xf32> to tensor<2x8xf32>
  %d = tensor.empty() : tensor<2x2x4xf32>
  %q = linalg.pack %p inner_dims_pos = [1] inner_tiles = [4] into %d : tensor<2x8xf32> -> tensor<2x2x4xf32>
  return %q : tensor<2x2x4xf32>
}

// -----
// RUN: mlir-opt --canonicalize
func.func @slice_of_unpack(%x: tensor<3x2x4xf32>) -> tensor<3x7xf32> {
  %d = tensor.empty() : tensor<3x8xf32>
  %u = linalg.unpack %x inner_dims_pos = [1] inner_tiles = [4] into %d : tensor<3x2x4xf32> -> tensor<3x8xf32>
  %s = tensor.extract_slice %u[0, 0] [3, 7] [1, 1] : tensor<3x8xf32> to tensor<3x7xf32>
  return %s : tensor<3x7xf32>
}

// -----
// RUN: mlir-opt --test-linalg-data-layout-propagation
func.func @pad_of_unpack(%x: tensor<3x2x4xf32>, %v: f32) -> tensor<5x8xf32> {
  %d = tensor.empty() : tensor<3x8xf32>
  %u = linalg.unpack %x inner_dims_pos = [1] inner_tiles = [4] into %d : tensor<3x2x4xf32> -> tensor<3x8xf32>
  %p = tensor.pad %u low[1, 0] high[1, 0] {
  ^bb0(%i: index, %j: index):
    tensor.yield %v : f32
  } : tensor<3x8xf32> to tensor<5x8xf32>
  return %p : tensor<5x8xf32>
}

// -----
// RUN: mlir-opt --transform-interpreter
func.func @lower_unpack(%x: tensor<2x3x4xf32>, %d: tensor<8x3xf32>) -> tensor<8x3xf32> {
  %u = linalg.unpack %x inner_dims_pos = [0] inner_tiles = [4] into %d : tensor<2x3x4xf32> -> tensor<8x3xf32>
  return %u : tensor<8x3xf32>
}
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !transform.any_op {transform.readonly}) {
    %u = transform.structured.match ops{["linalg.unpack"]} in %root : (!transform.any_op) -> !transform.op<"linalg.unpack">
    %r:4 = transform.structured.lower_unpack %u : (!transform.op<"linalg.unpack">)
      -> (!transform.op<"tensor.empty">, !transform.op<"linalg.transpose">,
          !transform.op<"tensor.collapse_shape">, !transform.op<"tensor.extract_slice">)
    transform.yield
  }
}

// -----
// RUN: mlir-opt --test-linalg-transform-patterns=test-decompose-linalg-pack
func.func @decompose_pack(%x: tensor<3x2xf32>, %d: tensor<3x1x2xf32>) -> tensor<3x1x2xf32> {
  %p = linalg.pack %x inner_dims_pos = [1] inner_tiles = [2] into %d : tensor<3x2xf32> -> tensor<3x1x2xf32>
  return %p : tensor<3x1x2xf32>
}

// -----
// RUN: mlir-opt --expand-strided-metadata
func.func @expand_memref(%m: memref<12xf32>) -> memref<3x4xf32> {
  %e = memref.expand_shape %m [[0, 1]] output_shape [3, 4] : memref<12xf32> into memref<3x4xf32>
  return %e : memref<3x4xf32>
}

// -----
// RUN: mlir-opt --canonicalize
func.func @pad_of_pad(%x: tensor<5xf32>, %v: f32) -> tensor<9xf32> {
  %a = tensor.pad %x low[1] high[0] {
  ^bb0(%i: index):
    tensor.yield %v : f32
  } : tensor<5xf32> to tensor<6xf32>
  %b = tensor.pad %a low[0] high[3] {
  ^bb0(%i: index):
    tensor.yield %v : f32
  } : tensor<6xf32> to tensor<9xf32>
  return %b : tensor<9xf32>
}
