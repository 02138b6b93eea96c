// Each function runs on the evaluator and on IREE.

func.func @pack(%x: tensor<5x7x3xf32>) -> tensor<3x3x2x4x2xf32> {
  %v = arith.constant -9.0 : f32
  %e = tensor.empty() : tensor<3x3x2x4x2xf32>
  %r = linalg.pack %x padding_value(%v : f32) outer_dims_perm = [2, 0, 1] inner_dims_pos = [1, 0] inner_tiles = [4, 2] into %e : tensor<5x7x3xf32> -> tensor<3x3x2x4x2xf32>
  return %r : tensor<3x3x2x4x2xf32>
}

func.func @unpack(%x: tensor<3x3x2x4x2xf32>) -> tensor<5x7x3xf32> {
  %e = tensor.empty() : tensor<5x7x3xf32>
  %r = linalg.unpack %x outer_dims_perm = [2, 0, 1] inner_dims_pos = [1, 0] inner_tiles = [4, 2] into %e : tensor<3x3x2x4x2xf32> -> tensor<5x7x3xf32>
  return %r : tensor<5x7x3xf32>
}

func.func @moves(%x: tensor<2x3x4xf32>, %y: tensor<3x9xf32>) -> (tensor<6x9xf32>, tensor<4x2x3xf32>) {
  %v = arith.constant 0.5 : f32
  %e = tensor.empty() : tensor<4x2x3xf32>
  %t = linalg.transpose ins(%x : tensor<2x3x4xf32>) outs(%e : tensor<4x2x3xf32>) permutation = [2, 0, 1]
  %c = tensor.collapse_shape %t [[0, 1], [2]] : tensor<4x2x3xf32> into tensor<8x3xf32>
  %p = tensor.pad %c low[1, 0] high[0, 2] {
  ^bb0(%i: index, %j: index):
    tensor.yield %v : f32
  } : tensor<8x3xf32> to tensor<9x5xf32>
  %s = tensor.expand_shape %p [[0, 1], [2]] output_shape [3, 3, 5] : tensor<9x5xf32> into tensor<3x3x5xf32>
  %u = tensor.extract_slice %s[0, 1, 1] [3, 1, 4] [1, 1, 1] : tensor<3x3x5xf32> to tensor<3x4xf32>
  %w = tensor.insert_slice %u into %y[0, 2] [3, 4] [1, 1] : tensor<3x4xf32> into tensor<3x9xf32>
  %r = tensor.concat dim(0) %w, %y : (tensor<3x9xf32>, tensor<3x9xf32>) -> tensor<6x9xf32>
  return %r, %t : tensor<6x9xf32>, tensor<4x2x3xf32>
}

func.func @convolve_and_pool(%x: tensor<1x2x9x8xf32>, %k: tensor<3x2x3x2xf32>, %c: tensor<1x3x4x6xf32>, %m: tensor<1x3x2x2xf32>) -> tensor<1x3x2x2xf32> {
  %0 = linalg.conv_2d_nchw_fchw {strides = dense<[2, 1]> : tensor<2xi64>, dilations = dense<[1, 2]> : tensor<2xi64>} ins(%x, %k : tensor<1x2x9x8xf32>, tensor<3x2x3x2xf32>) outs(%c : tensor<1x3x4x6xf32>) -> tensor<1x3x4x6xf32>
  %w = tensor.empty() : tensor<2x3xf32>
  %r = linalg.pooling_nchw_max {strides = dense<[2, 3]> : tensor<2xi64>, dilations = dense<1> : tensor<2xi64>} ins(%0, %w : tensor<1x3x4x6xf32>, tensor<2x3xf32>) outs(%m : tensor<1x3x2x2xf32>) -> tensor<1x3x2x2xf32>
  return %r : tensor<1x3x2x2xf32>
}

func.func @attention(%q: tensor<2x3x4xf32>, %k: tensor<2x4x5xf32>, %b: tensor<5xf32>) -> tensor<2x3x5xf32> {
  %e = tensor.empty() : tensor<2x3x5xf32>
  %0 = linalg.broadcast ins(%b : tensor<5xf32>) outs(%e : tensor<2x3x5xf32>) dimensions = [0, 1]
  %1 = linalg.batch_matmul ins(%q, %k : tensor<2x3x4xf32>, tensor<2x4x5xf32>) outs(%0 : tensor<2x3x5xf32>) -> tensor<2x3x5xf32>
  %r = linalg.softmax dimension(2) ins(%1 : tensor<2x3x5xf32>) outs(%e : tensor<2x3x5xf32>) -> tensor<2x3x5xf32>
  return %r : tensor<2x3x5xf32>
}

func.func @workgroup_ids_and_counts(%x: tensor<2x3x4xi32>) -> tensor<2x3x4xi32> {
  %r = flow.dispatch.workgroups(%x) : (tensor<2x3x4xi32>) -> tensor<2x3x4xi32> =
      (%in: !iree_tensor_ext.dispatch.tensor<readonly:tensor<2x3x4xi32>>, %out: !iree_tensor_ext.dispatch.tensor<writeonly:tensor<2x3x4xi32>>) {
    %i = flow.dispatch.workgroup.id[2] : index
    %j = flow.dispatch.workgroup.id[1] : index
    %k = flow.dispatch.workgroup.id[0] : index
    %rows = flow.dispatch.workgroup.count[1] : index
    %mirrored = affine.apply affine_map<()[j, rows] -> (rows - 1 - j)>()[%j, %rows]
    %t = iree_tensor_ext.dispatch.tensor.load %in, offsets = [%i, %mirrored, %k], sizes = [1, 1, 1], strides = [1, 1, 1] : !iree_tensor_ext.dispatch.tensor<readonly:tensor<2x3x4xi32>> -> tensor<1x1x1xi32>
    iree_tensor_ext.dispatch.tensor.store %t, %out, offsets = [%i, %j, %k], sizes = [1, 1, 1], strides = [1, 1, 1] : tensor<1x1x1xi32> -> !iree_tensor_ext.dispatch.tensor<writeonly:tensor<2x3x4xi32>>
    flow.return
  } count() -> (index, index, index) {
    %c2 = arith.constant 2 : index
    %c3 = arith.constant 3 : index
    %c4 = arith.constant 4 : index
    flow.return %c4, %c3, %c2 : index, index, index
  }
  return %r : tensor<2x3x4xi32>
}
