// Valid IR, with one function for each draft in drafts.py to get wrong.
!matrix = memref<3x?xf32, strided<[2, 1], offset: ?>>
!flat = memref<?xf32, strided<[?], offset: ?>>

// Try draft-lower-pad.
func.func @attributes(%x: tensor<?xf32>, %n: index)
    -> tensor<?xf32> {
  %zero = arith.constant 0.0 : f32
  %p = tensor.pad %x low[1] high[%n] {
  ^bb0(%i: index):
    tensor.yield %zero : f32
  } {my.tile = 8} : tensor<?xf32> to tensor<?xf32>
  return %p : tensor<?xf32>
}

// Try draft-swap-expand-of-pad.
func.func @dominance(%x: tensor<?x2xf32>, %v: f32) -> tensor<?x2x3xf32> {
  %c0 = arith.constant 0 : index
  %c2 = arith.constant 2 : index
  %rows = tensor.dim %x, %c0 : tensor<?x2xf32>
  %p = tensor.pad %x low[0, 0] high[0, 1] {
  ^bb0(%i: index, %j: index):
    tensor.yield %v : f32
  } : tensor<?x2xf32> to tensor<?x3xf32>
  %half = arith.divui %rows, %c2 : index
  %pairs = tensor.expand_shape %p [[0, 1], [2]]
      output_shape [%half, 2, 3]
      : tensor<?x3xf32> into tensor<?x2x3xf32>
  return %pairs : tensor<?x2x3xf32>
}

// Try draft-lower-memref-collapse.
func.func @values(%m: !matrix) -> !flat {
  %flat = memref.collapse_shape %m [[0, 1]] : !matrix into !flat
  return %flat : !flat
}

// Try draft-fold-cast-into-collapse.
func.func @type(%x: tensor<2x3xf32>)
    -> tensor<?xf32> {
  %any = tensor.cast %x
      : tensor<2x3xf32> to tensor<?x?xf32>
  %flat = tensor.collapse_shape %any [[0, 1]]
      : tensor<?x?xf32> into tensor<?xf32>
  return %flat : tensor<?xf32>
}
