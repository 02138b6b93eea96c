!x = !torch.vtensor<[4,6],f32>
!padded = !torch.vtensor<[6,6],f32>
!split = !torch.vtensor<[2,3,4],f32>
!turned = !torch.vtensor<[4,2,3],f32>
!swapped = !torch.vtensor<[6,4],f32>
!part = !torch.vtensor<[4,3],f32>
!row = !torch.vtensor<[6],f32>
!unit = !torch.vtensor<[4,1,6],f32>
!copies = !torch.vtensor<[4,2,6],f32>
func.func @f(%x: !x) -> (!padded, !split, !turned, !swapped, !part, !row, !unit, !copies, !x) {
  %none = torch.constant.none
  %false = torch.constant.bool false
  %last = torch.constant.int -1
  %c0 = torch.constant.int 0
  %c1 = torch.constant.int 1
  %c2 = torch.constant.int 2
  %c3 = torch.constant.int 3
  %c4 = torch.constant.int 4
  %c6 = torch.constant.int 6
  %end = torch.constant.int 9223372036854775807
  %fill = torch.constant.float -9.0
  %amounts = torch.prim.ListConstruct %c0, %c0, %c2, %c0 : (!torch.int, !torch.int, !torch.int, !torch.int) -> !torch.list<int>
  %shape = torch.prim.ListConstruct %c2, %c3, %last : (!torch.int, !torch.int, !torch.int) -> !torch.list<int>
  %order = torch.prim.ListConstruct %last, %c0, %c1 : (!torch.int, !torch.int, !torch.int) -> !torch.list<int>
  %wide = torch.prim.ListConstruct %c4, %c2, %c6 : (!torch.int, !torch.int, !torch.int) -> !torch.list<int>
  %padded = torch.aten.constant_pad_nd %x, %amounts, %fill : !x, !torch.list<int>, !torch.float -> !padded
  %split = torch.aten.view %x, %shape : !x, !torch.list<int> -> !split
  %turned = torch.aten.permute %split, %order : !split, !torch.list<int> -> !turned
  %swapped = torch.aten.t %x : !x -> !swapped
  %part = torch.aten.slice.Tensor %x, %last, %c1, %end, %c2 : !x, !torch.int, !torch.int, !torch.int, !torch.int -> !part
  %row = torch.aten.select.int %x, %c0, %last : !x, !torch.int, !torch.int -> !row
  %unit = torch.aten.unsqueeze %x, %c1 : !x, !torch.int -> !unit
  %copies = torch.aten.expand %unit, %wide, %false : !unit, !torch.list<int>, !torch.bool -> !copies
  %soft = torch.aten.softmax.int %x, %c1, %none : !x, !torch.int, !torch.none -> !x
  return %padded, %split, %turned, %swapped, %part, %row, %unit, %copies, %soft : !padded, !split, !turned, !swapped, !part, !row, !unit, !copies, !x
}
