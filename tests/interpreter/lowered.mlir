// Each function runs on the evaluator and, lowered to LLVM, on mlir-runner.

func.func @integers(%a: tensor<24xi32>, %b: tensor<24xi32>) -> (tensor<24xi32>, tensor<24xi32>, tensor<24xi32>, tensor<24xi32>, tensor<24xi32>) {
  %three = arith.constant dense<3> : tensor<24xi32>
  %c = arith.remsi %b, %three : tensor<24xi32>
  %odd = arith.ori %c, %three : tensor<24xi32>
  %0 = arith.divsi %a, %odd : tensor<24xi32>
  %1 = arith.ceildivsi %a, %three : tensor<24xi32>
  %2 = arith.floordivsi %b, %three : tensor<24xi32>
  %3 = arith.remui %a, %three : tensor<24xi32>
  %4 = arith.cmpi ult, %a, %b : tensor<24xi32>
  %5 = arith.select %4, %1, %2 : tensor<24xi1>, tensor<24xi32>
  %6 = arith.trunci %a : tensor<24xi32> to tensor<24xi4>
  %8 = arith.muli %6, %6 : tensor<24xi4>
  %9 = arith.extsi %8 : tensor<24xi4> to tensor<24xi32>
  %10 = arith.extui %6 : tensor<24xi4> to tensor<24xi32>
  %11 = arith.extsi %4 : tensor<24xi1> to tensor<24xi32>
  %12 = arith.xori %10, %11 : tensor<24xi32>
  return %0, %3, %5, %9, %12 : tensor<24xi32>, tensor<24xi32>, tensor<24xi32>, tensor<24xi32>, tensor<24xi32>
}

func.func @floats(%a: tensor<24xf32>, %b: tensor<24xf32>) -> (tensor<24xf32>, tensor<24xf32>, tensor<24xi32>) {
  %nan = math.sqrt %a : tensor<24xf32>
  %0 = arith.cmpf ugt, %nan, %b : tensor<24xf32>
  %1 = arith.cmpf one, %nan, %b : tensor<24xf32>
  %2 = arith.maxnumf %nan, %b : tensor<24xf32>
  %3 = math.round %a : tensor<24xf32>
  %4 = arith.remf %a, %b : tensor<24xf32>
  %5 = math.erf %b : tensor<24xf32>
  %6 = arith.select %0, %2, %3 : tensor<24xi1>, tensor<24xf32>
  %7 = arith.select %1, %4, %5 : tensor<24xi1>, tensor<24xf32>
  %8 = arith.fptosi %a : tensor<24xf32> to tensor<24xi32>
  return %6, %7, %8 : tensor<24xf32>, tensor<24xf32>, tensor<24xi32>
}

func.func @argmax(%x: tensor<3x5xf32>, %m: tensor<3xf32>, %p: tensor<3xi32>) -> (tensor<3xf32>, tensor<3xi32>) {
  %r:2 = linalg.generic {indexing_maps = [affine_map<(i, j) -> (2 - i, j)>, affine_map<(i, j) -> (i)>, affine_map<(i, j) -> (i)>], iterator_types = ["parallel", "reduction"]}
      ins(%x : tensor<3x5xf32>) outs(%m, %p : tensor<3xf32>, tensor<3xi32>) {
  ^bb0(%v: f32, %best: f32, %at: i32):
    %j = linalg.index 1 : index
    %k = arith.index_cast %j : index to i32
    %more = arith.cmpf ogt, %v, %best : f32
    %0 = arith.maximumf %v, %best : f32
    %1 = arith.select %more, %k, %at : i32
    linalg.yield %0, %1 : f32, i32
  } -> (tensor<3xf32>, tensor<3xi32>)
  return %r#0, %r#1 : tensor<3xf32>, tensor<3xi32>
}

func.func @scatter_with_branches(%x: tensor<3x4xf32>, %y: tensor<6xf32>, %z: tensor<2x2xf32>) -> tensor<6xf32> {
  %r = linalg.generic {indexing_maps = [affine_map<(i, j) -> (i, j)>, affine_map<(i, j) -> (j floordiv 2, j mod 2)>, affine_map<(i, j) -> (i + j)>], iterator_types = ["reduction", "reduction"]}
      ins(%x, %z : tensor<3x4xf32>, tensor<2x2xf32>) outs(%y : tensor<6xf32>) {
  ^bb0(%v: f32, %w: f32, %sum: f32):
    %less = arith.cmpf olt, %v, %w : f32
    %0 = scf.if %less -> f32 {
      %1 = arith.subf %v, %sum : f32
      scf.yield %1 : f32
    } else {
      scf.yield %w : f32
    }
    linalg.yield %0 : f32
  } -> tensor<6xf32>
  return %r : tensor<6xf32>
}

func.func @wrap_around_padding(%x: tensor<3x4xf32>) -> tensor<6x5xf32> {
  %r = tensor.pad %x low[2, 0] high[1, 1] {
  ^bb0(%i: index, %j: index):
    %flat = affine.linearize_index [%i, %j] by (6, 5) : index
    %small = affine.apply affine_map<(d0) -> ((d0 - 7) mod 12)>(%flat)
    %at:2 = affine.delinearize_index %small into (3, 4) : index, index
    %v = tensor.extract %x[%at#0, %at#1] : tensor<3x4xf32>
    tensor.yield %v : f32
  } : tensor<3x4xf32> to tensor<6x5xf32>
  return %r : tensor<6x5xf32>
}

func.func @tiles(%x: tensor<14xf32>, %y: tensor<7xf32>) -> tensor<7xf32> {
  %r = scf.forall (%i) = (0) to (7) step (3) shared_outs(%out = %y) -> tensor<7xf32> {
    %n = affine.min affine_map<(d0) -> (3, 7 - d0)>(%i)
    %s = tensor.extract_slice %x[%i] [%n] [2] : tensor<14xf32> to tensor<?xf32>
    scf.forall.in_parallel {
      tensor.parallel_insert_slice %s into %out[%i] [%n] [1] : tensor<?xf32> into tensor<7xf32>
    }
  }
  return %r : tensor<7xf32>
}

func.func @views(%x: tensor<4x6xf32>, %y: tensor<2x6xf32>) -> tensor<2x6xf32> {
  %m = bufferization.to_buffer %x : tensor<4x6xf32> to memref<4x6xf32>
  %from = bufferization.to_buffer %y : tensor<2x6xf32> to memref<2x6xf32>
  %out = memref.alloc() : memref<2x6xf32>
  memref.copy %from, %out : memref<2x6xf32> to memref<2x6xf32>
  %s = memref.subview %m[0, 1] [4, 3] [1, 2] : memref<4x6xf32> to memref<4x3xf32, strided<[6, 2], offset: 1>>
  %c = memref.collapse_shape %s [[0, 1]] : memref<4x3xf32, strided<[6, 2], offset: 1>> into memref<12xf32, strided<[2], offset: 1>>
  %e = memref.expand_shape %c [[0, 1]] output_shape [6, 2] : memref<12xf32, strided<[2], offset: 1>> into memref<6x2xf32, strided<[4, 2], offset: 1>>
  %t = memref.transpose %e (i, j) -> (j, i) : memref<6x2xf32, strided<[4, 2], offset: 1>> to memref<2x6xf32, strided<[2, 4], offset: 1>>
  %d = memref.reinterpret_cast %m to offset: [2], sizes: [3], strides: [7] : memref<4x6xf32> to memref<3xf32, strided<[7], offset: 2>>
  affine.for %i = 0 to 2 {
    affine.for %j = 0 to 6 {
      affine.if affine_set<(i, j) : (j - i - 1 >= 0)>(%i, %j) {
        %a = affine.load %t[%i, %j] : memref<2x6xf32, strided<[2, 4], offset: 1>>
        %b = affine.load %d[%j floordiv 2] : memref<3xf32, strided<[7], offset: 2>>
        %p = arith.mulf %a, %b : f32
        affine.store %p, %out[%i, 5 - %j] : memref<2x6xf32>
      }
    }
  }
  %r = bufferization.to_tensor %out restrict : memref<2x6xf32> to tensor<2x6xf32>
  return %r : tensor<2x6xf32>
}

func.func @control(%x: tensor<4xi32>) -> tensor<3xi32> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c4 = arith.constant 4 : index
  %zero = arith.constant 0 : i32
  %sum = scf.parallel (%i) = (%c0) to (%c4) step (%c1) init (%zero) -> i32 {
    %v = tensor.extract %x[%i] : tensor<4xi32>
    scf.reduce(%v : i32) {
    ^bb0(%a: i32, %b: i32):
      %s = arith.addi %a, %b : i32
      scf.reduce.return %s : i32
    }
  }
  %w:2 = scf.while (%i = %c0, %t = %sum) : (index, i32) -> (index, i32) {
    %go = arith.cmpi slt, %i, %c4 : index
    scf.condition(%go) %i, %t : index, i32
  } do {
  ^bb0(%i: index, %t: i32):
    %u = scf.index_switch %i -> i32
    case 2 {
      %n = arith.subi %zero, %t : i32
      scf.yield %n : i32
    }
    default {
      %d = arith.addi %t, %t : i32
      scf.yield %d : i32
    }
    %next = arith.addi %i, %c1 : index
    scf.yield %next, %u : index, i32
  }
  %count = arith.index_cast %w#0 : index to i32
  %picked = scf.execute_region -> i32 {
    cf.switch %count : i32, [default: ^end(%zero : i32), 3: ^end(%sum : i32), 4: ^end(%count : i32)]
  ^end(%p: i32):
    scf.yield %p : i32
  }
  %r = tensor.from_elements %sum, %w#1, %picked : tensor<3xi32>
  return %r : tensor<3xi32>
}

func.func @transfers(%x: tensor<3x4xf32>, %y: tensor<4x5xf32>) -> tensor<4x5xf32> {
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %padding = arith.constant -9.0 : f32
  %v = vector.transfer_read %x[%c1, %c2], %padding {permutation_map = affine_map<(i, j) -> (j, i)>} : tensor<3x4xf32>, vector<3x2xf32>
  %t = vector.transpose %v, [1, 0] : vector<3x2xf32> to vector<2x3xf32>
  %s = vector.shape_cast %t : vector<2x3xf32> to vector<3x2xf32>
  %r = vector.transfer_write %s, %y[%c2, %c1] : vector<3x2xf32>, tensor<4x5xf32>
  return %r : tensor<4x5xf32>
}
