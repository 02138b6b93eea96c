func.func @f(%x: tensor<4x6xf32>) -> (tensor<7x7xf32>, tensor<2x3x4xf32>, tensor<4x2x3xf32>, tensor<2x3xf32>, tensor<4x1xf32>) {
  %fill = "tosa.const"() <{values = dense<-9.0> : tensor<1xf32>}> : () -> tensor<1xf32>
  %shift = "tosa.const"() <{values = dense<0> : tensor<1xi8>}> : () -> tensor<1xi8>
  %amounts = "tosa.const_shape"() <{values = dense<[1, 2, 0, 1]> : tensor<4xindex>}> : () -> !tosa.shape<4>
  %shape = "tosa.const_shape"() <{values = dense<[2, 3, 4]> : tensor<3xindex>}> : () -> !tosa.shape<3>
  %start = "tosa.const_shape"() <{values = dense<1> : tensor<2xindex>}> : () -> !tosa.shape<2>
  %size = "tosa.const_shape"() <{values = dense<[2, 3]> : tensor<2xindex>}> : () -> !tosa.shape<2>
  %padded = "tosa.pad"(%x, %amounts, %fill) : (tensor<4x6xf32>, !tosa.shape<4>, tensor<1xf32>) -> tensor<7x7xf32>
  %split = "tosa.reshape"(%x, %shape) : (tensor<4x6xf32>, !tosa.shape<3>) -> tensor<2x3x4xf32>
  %turned = "tosa.transpose"(%split) <{perms = array<i32: 2, 0, 1>}> : (tensor<2x3x4xf32>) -> tensor<4x2x3xf32>
  %part = "tosa.slice"(%x, %start, %size) : (tensor<4x6xf32>, !tosa.shape<2>, !tosa.shape<2>) -> tensor<2x3xf32>
  %square = "tosa.mul"(%x, %x, %shift) : (tensor<4x6xf32>, tensor<4x6xf32>, tensor<1xi8>) -> tensor<4x6xf32>
  %sum = "tosa.reduce_sum"(%square) <{axis = 1 : i32}> : (tensor<4x6xf32>) -> tensor<4x1xf32>
  return %padded, %split, %turned, %part, %sum : tensor<7x7xf32>, tensor<2x3x4xf32>, tensor<4x2x3xf32>, tensor<2x3xf32>, tensor<4x1xf32>
}
