func.func @f(%x: memref<?xf32>, %n: index) {
  %buffer = memref.alloc(%n) : memref<?xf32>
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  scf.for %i = %c0 to %n step %c1 {
    memref.copy %x, %buffer : memref<?xf32> to memref<?xf32>
  }
  return
}
