func.func @lanes(%t: tensor<4x8xf32>, %n: tensor<8xi32>) -> (tensor<2x3xf32>, tensor<4x8xf32>, tensor<5xf32>, tensor<4x16xf32>, tensor<4xf32>, tensor<4xf32>, tensor<8xi32>, tensor<32xi32>, tensor<4xi32>, tensor<2xf32>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %f = arith.constant 0.5 : f32
  %z = arith.constant 0 : i32
  %w = vector.transfer_read %t[%c0, %c0], %f : tensor<4x8xf32>, vector<4x8xf32>
  %v = vector.extract %w[3] : vector<8xf32> from vector<4x8xf32>
  %i = vector.transfer_read %n[%c0], %z : tensor<8xi32>, vector<8xi32>
  %s = vector.extract_strided_slice %w {offsets = [1, 2], sizes = [2, 3], strides = [1, 1]} : vector<4x8xf32> to vector<2x3xf32>
  %row = vector.extract %s[1] : vector<3xf32> from vector<2x3xf32>
  %a = vector.insert_strided_slice %row, %w {offsets = [3, 4], strides = [1]} : vector<3xf32> into vector<4x8xf32>
  %b = vector.shuffle %v, %row [9, 0, 7, 10, 0] : vector<8xf32>, vector<3xf32>
  %c = vector.interleave %w, %a : vector<4x8xf32> -> vector<4x16xf32>
  %even, %odd = vector.deinterleave %v : vector<8xf32> -> vector<4xf32>
  %step = vector.step : vector<8xindex>
  %d = arith.index_cast %step : vector<8xindex> to vector<8xi32>
  %bytes = vector.bitcast %i : vector<8xi32> to vector<32xi8>
  %e = arith.extsi %bytes : vector<32xi8> to vector<32xi32>
  %bits = arith.trunci %bytes : vector<32xi8> to vector<32xi1>
  %joined = vector.bitcast %bits : vector<32xi1> to vector<4xi8>
  %g = arith.extsi %joined : vector<4xi8> to vector<4xi32>
  %h = vector.shuffle %odd, %even [1, 4] : vector<4xf32>, vector<4xf32>
  %s_e = tensor.empty() : tensor<2x3xf32>
  %s_t = vector.transfer_write %s, %s_e[%c0, %c0] : vector<2x3xf32>, tensor<2x3xf32>
  %a_e = tensor.empty() : tensor<4x8xf32>
  %a_t = vector.transfer_write %a, %a_e[%c0, %c0] : vector<4x8xf32>, tensor<4x8xf32>
  %b_e = tensor.empty() : tensor<5xf32>
  %b_t = vector.transfer_write %b, %b_e[%c0] : vector<5xf32>, tensor<5xf32>
  %c_e = tensor.empty() : tensor<4x16xf32>
  %c_t = vector.transfer_write %c, %c_e[%c0, %c0] : vector<4x16xf32>, tensor<4x16xf32>
  %even_e = tensor.empty() : tensor<4xf32>
  %even_t = vector.transfer_write %even, %even_e[%c0] : vector<4xf32>, tensor<4xf32>
  %odd_e = tensor.empty() : tensor<4xf32>
  %odd_t = vector.transfer_write %odd, %odd_e[%c0] : vector<4xf32>, tensor<4xf32>
  %d_e = tensor.empty() : tensor<8xi32>
  %d_t = vector.transfer_write %d, %d_e[%c0] : vector<8xi32>, tensor<8xi32>
  %e_e = tensor.empty() : tensor<32xi32>
  %e_t = vector.transfer_write %e, %e_e[%c0] : vector<32xi32>, tensor<32xi32>
  %g_e = tensor.empty() : tensor<4xi32>
  %g_t = vector.transfer_write %g, %g_e[%c0] : vector<4xi32>, tensor<4xi32>
  %h_e = tensor.empty() : tensor<2xf32>
  %h_t = vector.transfer_write %h, %h_e[%c0] : vector<2xf32>, tensor<2xf32>
  return %s_t, %a_t, %b_t, %c_t, %even_t, %odd_t, %d_t, %e_t, %g_t, %h_t : tensor<2x3xf32>, tensor<4x8xf32>, tensor<5xf32>, tensor<4x16xf32>, tensor<4xf32>, tensor<4xf32>, tensor<8xi32>, tensor<32xi32>, tensor<4xi32>, tensor<2xf32>
}

func.func @loads(%t: tensor<4x8xf32>, %n: tensor<8xi32>) -> (tensor<4xf32>, tensor<8xf32>, tensor<8xf32>, tensor<8xf32>, tensor<8xf32>, tensor<2xf32>, tensor<8xf32>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %f = arith.constant 0.5 : f32
  %z = arith.constant 0 : i32
  %w = vector.transfer_read %t[%c0, %c0], %f : tensor<4x8xf32>, vector<4x8xf32>
  %v = vector.extract %w[3] : vector<8xf32> from vector<4x8xf32>
  %i = vector.transfer_read %n[%c0], %z : tensor<8xi32>, vector<8xi32>
  %m = memref.alloc() : memref<4x8xf32>
  vector.transfer_write %w, %m[%c0, %c0] : vector<4x8xf32>, memref<4x8xf32>
  %k = arith.constant dense<[true, false, true, true, false, false, true, false]> : vector<8xi1>
  %at = arith.constant dense<[5, 99, 0, 3, -7, 1, 2, 1]> : vector<8xi32>
  %a = vector.load %m[%c1, %c2] : memref<4x8xf32>, vector<4xf32>
  %b = vector.maskedload %m[%c1, %c1], %k, %v : memref<4x8xf32>, vector<8xi1>, vector<8xf32> into vector<8xf32>
  %c = vector.expandload %m[%c2, %c2], %k, %v : memref<4x8xf32>, vector<8xi1>, vector<8xf32> into vector<8xf32>
  %d = vector.gather %m[%c1, %c2][%at], %k, %v : memref<4x8xf32>, vector<8xi32>, vector<8xi1>, vector<8xf32> into vector<8xf32>
  %far = arith.muli %at, %at : vector<8xi32>
  %e = vector.gather %m[%c0, %c1][%far], %k, %v : memref<4x8xf32>, vector<8xi32>, vector<8xi1>, vector<8xf32> into vector<8xf32>
  %g = affine.vector_load %m[%c1 + 1, 3] : memref<4x8xf32>, vector<2xf32>
  %h = vector.mask %k, %v { vector.yield %d : vector<8xf32> } : vector<8xi1> -> vector<8xf32>
  %a_e = tensor.empty() : tensor<4xf32>
  %a_t = vector.transfer_write %a, %a_e[%c0] : vector<4xf32>, tensor<4xf32>
  %b_e = tensor.empty() : tensor<8xf32>
  %b_t = vector.transfer_write %b, %b_e[%c0] : vector<8xf32>, tensor<8xf32>
  %c_e = tensor.empty() : tensor<8xf32>
  %c_t = vector.transfer_write %c, %c_e[%c0] : vector<8xf32>, tensor<8xf32>
  %d_e = tensor.empty() : tensor<8xf32>
  %d_t = vector.transfer_write %d, %d_e[%c0] : vector<8xf32>, tensor<8xf32>
  %e_e = tensor.empty() : tensor<8xf32>
  %e_t = vector.transfer_write %e, %e_e[%c0] : vector<8xf32>, tensor<8xf32>
  %g_e = tensor.empty() : tensor<2xf32>
  %g_t = vector.transfer_write %g, %g_e[%c0] : vector<2xf32>, tensor<2xf32>
  %h_e = tensor.empty() : tensor<8xf32>
  %h_t = vector.transfer_write %h, %h_e[%c0] : vector<8xf32>, tensor<8xf32>
  return %a_t, %b_t, %c_t, %d_t, %e_t, %g_t, %h_t : tensor<4xf32>, tensor<8xf32>, tensor<8xf32>, tensor<8xf32>, tensor<8xf32>, tensor<2xf32>, tensor<8xf32>
}

func.func @stores(%t: tensor<4x8xf32>, %n: tensor<8xi32>) -> (tensor<4x8xf32>, tensor<4x8xf32>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %f = arith.constant 0.5 : f32
  %z = arith.constant 0 : i32
  %w = vector.transfer_read %t[%c0, %c0], %f : tensor<4x8xf32>, vector<4x8xf32>
  %v = vector.extract %w[3] : vector<8xf32> from vector<4x8xf32>
  %i = vector.transfer_read %n[%c0], %z : tensor<8xi32>, vector<8xi32>
  %m = memref.alloc() : memref<4x8xf32>
  vector.transfer_write %w, %m[%c0, %c0] : vector<4x8xf32>, memref<4x8xf32>
  %k = arith.constant dense<[true, false, true, true, false, false, true, false]> : vector<8xi1>
  %at = arith.constant dense<[5, 99, 0, 3, -7, 1, 2, 1]> : vector<8xi32>
  %c3 = arith.constant 3 : index
  vector.maskedstore %m[%c0, %c1], %k, %v : memref<4x8xf32>, vector<8xi1>, vector<8xf32>
  vector.compressstore %m[%c1, %c2], %k, %v : memref<4x8xf32>, vector<8xi1>, vector<8xf32>
  vector.scatter %m[%c2, %c1][%at], %k, %v : memref<4x8xf32>, vector<8xi32>, vector<8xi1>, vector<8xf32>
  %two = vector.shuffle %v, %v [7, 6] : vector<8xf32>, vector<8xf32>
  vector.store %two, %m[%c3, %c1] : memref<4x8xf32>, vector<2xf32>
  affine.vector_store %two, %m[3, %c2 + 2] : memref<4x8xf32>, vector<2xf32>
  %a = vector.transfer_read %m[%c0, %c0], %f : memref<4x8xf32>, vector<4x8xf32>
  %whole = memref.alloca() : memref<vector<4x8xf32>>
  memref.store %w, %whole[] : memref<vector<4x8xf32>>
  %rows = vector.type_cast %whole : memref<vector<4x8xf32>> to memref<4xvector<8xf32>>
  %row = memref.load %rows[%c2] : memref<4xvector<8xf32>>
  memref.store %row, %rows[%c0] : memref<4xvector<8xf32>>
  %b = memref.load %whole[] : memref<vector<4x8xf32>>
  %a_e = tensor.empty() : tensor<4x8xf32>
  %a_t = vector.transfer_write %a, %a_e[%c0, %c0] : vector<4x8xf32>, tensor<4x8xf32>
  %b_e = tensor.empty() : tensor<4x8xf32>
  %b_t = vector.transfer_write %b, %b_e[%c0, %c0] : vector<4x8xf32>, tensor<4x8xf32>
  return %a_t, %b_t : tensor<4x8xf32>, tensor<4x8xf32>
}

func.func @combinations(%t: tensor<4x8xf32>, %n: tensor<8xi32>) -> (tensor<4x8xf32>, tensor<8xf32>, tensor<4x8xf32>, tensor<4xf32>, tensor<4x8xf32>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %f = arith.constant 0.5 : f32
  %z = arith.constant 0 : i32
  %w = vector.transfer_read %t[%c0, %c0], %f : tensor<4x8xf32>, vector<4x8xf32>
  %v = vector.extract %w[3] : vector<8xf32> from vector<4x8xf32>
  %i = vector.transfer_read %n[%c0], %z : tensor<8xi32>, vector<8xi32>
  %a, %b = vector.scan <add>, %w, %v {inclusive = true, reduction_dim = 0} : vector<4x8xf32>, vector<8xf32>
  %start = vector.shuffle %v, %v [0, 1, 2, 3] : vector<8xf32>, vector<8xf32>
  %c, %d = vector.scan <maximumf>, %w, %start {inclusive = false, reduction_dim = 1} : vector<4x8xf32>, vector<4xf32>
  %k = vector.constant_mask [3, 5] : vector<4x8xi1>
  %e = vector.mask %k { vector.outerproduct %start, %v, %w : vector<4xf32>, vector<8xf32> } : vector<4x8xi1> -> vector<4x8xf32>
  %a_e = tensor.empty() : tensor<4x8xf32>
  %a_t = vector.transfer_write %a, %a_e[%c0, %c0] : vector<4x8xf32>, tensor<4x8xf32>
  %b_e = tensor.empty() : tensor<8xf32>
  %b_t = vector.transfer_write %b, %b_e[%c0] : vector<8xf32>, tensor<8xf32>
  %c_e = tensor.empty() : tensor<4x8xf32>
  %c_t = vector.transfer_write %c, %c_e[%c0, %c0] : vector<4x8xf32>, tensor<4x8xf32>
  %d_e = tensor.empty() : tensor<4xf32>
  %d_t = vector.transfer_write %d, %d_e[%c0] : vector<4xf32>, tensor<4xf32>
  %e_e = tensor.empty() : tensor<4x8xf32>
  %e_t = vector.transfer_write %e, %e_e[%c0, %c0] : vector<4x8xf32>, tensor<4x8xf32>
  return %a_t, %b_t, %c_t, %d_t, %e_t : tensor<4x8xf32>, tensor<8xf32>, tensor<4x8xf32>, tensor<4xf32>, tensor<4x8xf32>
}

func.func @parallel(%t: tensor<4x8xf32>, %n: tensor<8xi32>) -> (tensor<2xf32>, tensor<2xi32>, tensor<4x8xf32>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %f = arith.constant 0.5 : f32
  %z = arith.constant 0 : i32
  %w = vector.transfer_read %t[%c0, %c0], %f : tensor<4x8xf32>, vector<4x8xf32>
  %v = vector.extract %w[3] : vector<8xf32> from vector<4x8xf32>
  %i = vector.transfer_read %n[%c0], %z : tensor<8xi32>, vector<8xi32>
  %m = memref.alloc() : memref<4x8xf32>
  vector.transfer_write %w, %m[%c0, %c0] : vector<4x8xf32>, memref<4x8xf32>
  %r:4 = affine.parallel (%p, %q) = (max(0, %c1), 0) to (4, min(8, %c2 * 3)) step (1, 2) reduce ("addf", "maximumf", "muli", "andi") -> (f32, f32, i32, i32) {
    %x = affine.load %m[%p, %q] : memref<4x8xf32>
    affine.store %x, %m[%p, %q + 1] : memref<4x8xf32>
    %y = arith.index_cast %p : index to i32
    affine.yield %x, %x, %y, %y : f32, f32, i32, i32
  }
  %a = vector.from_elements %r#0, %r#1 : vector<2xf32>
  %b = vector.from_elements %r#2, %r#3 : vector<2xi32>
  %c = vector.transfer_read %m[%c0, %c0], %f : memref<4x8xf32>, vector<4x8xf32>
  %a_e = tensor.empty() : tensor<2xf32>
  %a_t = vector.transfer_write %a, %a_e[%c0] : vector<2xf32>, tensor<2xf32>
  %b_e = tensor.empty() : tensor<2xi32>
  %b_t = vector.transfer_write %b, %b_e[%c0] : vector<2xi32>, tensor<2xi32>
  %c_e = tensor.empty() : tensor<4x8xf32>
  %c_t = vector.transfer_write %c, %c_e[%c0, %c0] : vector<4x8xf32>, tensor<4x8xf32>
  return %a_t, %b_t, %c_t : tensor<2xf32>, tensor<2xi32>, tensor<4x8xf32>
}

func.func @indices(%t: tensor<4x8xf32>, %n: tensor<8xi32>) -> (tensor<11xi32>, tensor<156xi32>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %f = arith.constant 0.5 : f32
  %z = arith.constant 0 : i32
  %w = vector.transfer_read %t[%c0, %c0], %f : tensor<4x8xf32>, vector<4x8xf32>
  %v = vector.extract %w[3] : vector<8xf32> from vector<4x8xf32>
  %i = vector.transfer_read %n[%c0], %z : tensor<8xi32>, vector<8xi32>
  %xi = vector.extract %i[0] : i32 from vector<8xi32>
  %x = index.casts %xi : i32 to index
  %y = index.constant -3
  %u = index.castu %xi : i32 to index
  %nx = index.sub %c0, %x
  %size = index.sizeof
  %add_x = index.add %x, %y
  %add_nx = index.add %nx, %y
  %sub_x = index.sub %x, %y
  %sub_nx = index.sub %nx, %y
  %mul_x = index.mul %x, %y
  %mul_nx = index.mul %nx, %y
  %divs_x = index.divs %x, %y
  %divs_nx = index.divs %nx, %y
  %divu_x = index.divu %x, %y
  %divu_nx = index.divu %nx, %y
  %ceildivs_x = index.ceildivs %x, %y
  %ceildivs_nx = index.ceildivs %nx, %y
  %ceildivu_x = index.ceildivu %x, %y
  %ceildivu_nx = index.ceildivu %nx, %y
  %floordivs_x = index.floordivs %x, %y
  %floordivs_nx = index.floordivs %nx, %y
  %rems_x = index.rems %x, %y
  %rems_nx = index.rems %nx, %y
  %remu_x = index.remu %x, %y
  %remu_nx = index.remu %nx, %y
  %maxs_x = index.maxs %x, %y
  %maxs_nx = index.maxs %nx, %y
  %maxu_x = index.maxu %x, %y
  %maxu_nx = index.maxu %nx, %y
  %mins_x = index.mins %x, %y
  %mins_nx = index.mins %nx, %y
  %minu_x = index.minu %x, %y
  %minu_nx = index.minu %nx, %y
  %and_x = index.and %x, %y
  %and_nx = index.and %nx, %y
  %or_x = index.or %x, %y
  %or_nx = index.or %nx, %y
  %xor_x = index.xor %x, %y
  %xor_nx = index.xor %nx, %y
  %shl = index.shl %y, %c2
  %shrs = index.shrs %y, %c2
  %shru = index.shru %y, %c2
  %eq = index.cmp eq(%c2, %y)
  %ne = index.cmp ne(%c2, %y)
  %slt = index.cmp slt(%c2, %y)
  %sle = index.cmp sle(%c2, %y)
  %sgt = index.cmp sgt(%c2, %y)
  %sge = index.cmp sge(%c2, %y)
  %ult = index.cmp ult(%c2, %y)
  %ule = index.cmp ule(%c2, %y)
  %ugt = index.cmp ugt(%c2, %y)
  %uge = index.cmp uge(%c2, %y)
  %yes = index.bool.constant true
  %flags = vector.from_elements %eq, %ne, %slt, %sle, %sgt, %sge, %ult, %ule, %ugt, %uge, %yes : vector<11xi1>
  %a = arith.extui %flags : vector<11xi1> to vector<11xi32>
  %all = vector.from_elements %u, %size, %add_x, %add_nx, %sub_x, %sub_nx, %mul_x, %mul_nx, %divs_x, %divs_nx, %divu_x, %divu_nx, %ceildivs_x, %ceildivs_nx, %ceildivu_x, %ceildivu_nx, %floordivs_x, %floordivs_nx, %rems_x, %rems_nx, %remu_x, %remu_nx, %maxs_x, %maxs_nx, %maxu_x, %maxu_nx, %mins_x, %mins_nx, %minu_x, %minu_nx, %and_x, %and_nx, %or_x, %or_nx, %xor_x, %xor_nx, %shl, %shrs, %shru : vector<39xindex>
  %wide = arith.index_cast %all : vector<39xindex> to vector<39xi64>
  %halves = vector.bitcast %wide : vector<39xi64> to vector<156xi16>
  %b = arith.extsi %halves : vector<156xi16> to vector<156xi32>
  %a_e = tensor.empty() : tensor<11xi32>
  %a_t = vector.transfer_write %a, %a_e[%c0] : vector<11xi32>, tensor<11xi32>
  %b_e = tensor.empty() : tensor<156xi32>
  %b_t = vector.transfer_write %b, %b_e[%c0] : vector<156xi32>, tensor<156xi32>
  return %a_t, %b_t : tensor<11xi32>, tensor<156xi32>
}
