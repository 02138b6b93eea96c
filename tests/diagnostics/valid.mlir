// Valid IR for the property tests to break: branches, loops, regions, symbols, reshapes and views.
func.func @branches(%c: i1, %n: index, %x: tensor<4x6xf32>) -> (index, tensor<4x6xf32>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  cf.cond_br %c, ^left, ^right
^left:
  %a = arith.addi %n, %c1 : index
  %b = arith.muli %a, %a : index
  cf.br ^head(%b : index)
^right:
  %d = arith.subi %n, %c1 : index
  cf.cond_br %c, ^head(%d : index), ^skip
^skip:
  %k = arith.addi %d, %d : index
  cf.br ^head(%k : index)
^head(%i: index):
  %more = arith.cmpi slt, %i, %n : index
  %abs = math.absf %x : tensor<4x6xf32>
  cf.cond_br %more, ^body, ^exit
^body:
  %next = arith.addi %i, %c1 : index
  cf.br ^head(%next : index)
^dead:
  %e = arith.addi %i, %c0 : index
  %f = scf.if %c -> (index) {
    %g = arith.addi %e, %e : index
    scf.yield %g : index
  } else {
    scf.yield %e : index
  }
  cf.br ^head(%f : index)
^exit:
  return %i, %abs : index, tensor<4x6xf32>
}
func.func @tiles(%x: tensor<4x6xf32>, %y: tensor<?x6xf32>, %h: index) -> tensor<24xf32> {
  %zero = arith.constant 0.0 : f32
  %two = arith.constant 2 : index
  %p = tensor.pad %x low[1, 0] high[2, 2] {
  ^bb0(%i: index, %j: index):
    tensor.yield %zero : f32
  } : tensor<4x6xf32> to tensor<7x8xf32>
  %dst = tensor.empty() : tensor<4x2x4x2xf32>
  %t = linalg.pack %p padding_value(%zero : f32) outer_dims_perm = [1, 0] inner_dims_pos = [0, 1] inner_tiles = [4, 2] into %dst : tensor<7x8xf32> -> tensor<4x2x4x2xf32>
  %u = linalg.unpack %t outer_dims_perm = [1, 0] inner_dims_pos = [0, 1] inner_tiles = [4, 2] into %p : tensor<4x2x4x2xf32> -> tensor<7x8xf32>
  %s = tensor.extract_slice %u[1, 2] [4, 6] [1, 1] : tensor<7x8xf32> to tensor<4x6xf32>
  %back = tensor.insert_slice %s into %u[3, 1] [4, 6] [1, 1] : tensor<4x6xf32> into tensor<7x8xf32>
  %any = tensor.cast %s : tensor<4x6xf32> to tensor<?x6xf32>
  %split = tensor.expand_shape %y [[0], [1, 2]] output_shape [%h, 2, 3] : tensor<?x6xf32> into tensor<?x2x3xf32>
  %sum = linalg.generic {indexing_maps = [affine_map<(i, j) -> (i, j)>, affine_map<(i, j) -> (i, j)>], iterator_types = ["parallel", "parallel"]} ins(%s : tensor<4x6xf32>) outs(%x : tensor<4x6xf32>) {
  ^bb0(%in: f32, %out: f32):
    %row = linalg.index 0 : index
    %neg = arith.negf %in : f32
    %add = arith.addf %neg, %out : f32
    linalg.yield %add : f32
  } -> tensor<4x6xf32>
  %looped = scf.for %k = %two to %h step %two iter_args(%acc = %sum) -> (tensor<4x6xf32>) {
    %c = arith.cmpi eq, %k, %two : index
    %r:2 = func.call @branches(%c, %k, %acc) : (i1, index, tensor<4x6xf32>) -> (index, tensor<4x6xf32>)
    scf.yield %r#1 : tensor<4x6xf32>
  }
  %flat = tensor.collapse_shape %looped [[0, 1]] : tensor<4x6xf32> into tensor<24xf32>
  return %flat : tensor<24xf32>
}
func.func @views(%m: memref<8x6xf32>, %n: index) {
  %win = memref.subview %m[2, 0] [4, 6] [1, 1] : memref<8x6xf32> to memref<4x6xf32, strided<[6, 1], offset: 12>>
  %line = memref.collapse_shape %win [[0, 1]] : memref<4x6xf32, strided<[6, 1], offset: 12>> into memref<24xf32, strided<[1], offset: 12>>
  %cube = memref.expand_shape %line [[0, 1]] output_shape [3, 8] : memref<24xf32, strided<[1], offset: 12>> into memref<3x8xf32, strided<[8, 1], offset: 12>>
  %loose = memref.cast %m : memref<8x6xf32> to memref<?x6xf32>
  affine.for %i = 0 to 4 {
    %j = affine.apply affine_map<(d)[s] -> (d + s)>(%i)[%n]
    %k = affine.apply affine_map<(d) -> (d * 2)>(%j)
    %v = affine.load %m[%k, %i] : memref<8x6xf32>
    %q = arith.muli %i, %i : index
    memref.store %v, %loose[%q, %i] : memref<?x6xf32>
  }
  "my.graph"() ({
    %a = arith.addi %b, %n : index
    %b = arith.addi %a, %n : index
    "my.end"() : () -> ()
  }) : () -> ()
  return
}
