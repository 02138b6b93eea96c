import random
import re

import pytest

from irscope.loading.load import load_text
from irscope.support.errors import UserError

T4, T22, M4 = "tensor<4xf32>", "tensor<2x2xf32>", "memref<4xf32>"
ARGUMENTS = f"%t: {T4}, %u: {T22}, %d: tensor<?xf32>, %m: {M4}, %v: f32, %i: index, %b: i1, %n: i32, %q: vector<4xf32>"
PAD_BODY = "{\n  ^bb0(%j: index):\n    tensor.yield %v : f32\n  }"
PAD_TYPES = f": {T4} to tensor<6xf32>"
GENERIC_PAD = '({ ^bb0(%j: index): "tensor.yield"(%v) : (f32) -> () })'
MAP = "affine_map<(d0) -> (d0)>"
MATMUL = f"ins(%u, %u : {T22}, {T22}) outs(%u : {T22}) -> {T22}"
BINARY = f"ins(%t, %t : {T4}, {T4}) outs(%t : {T4}) -> {T4}"

# Each old spelling, and text that its upgrade must hold.
UPGRADES = [
    ("%r = constant 0.0 : f32", "arith.constant 0.0 : f32"),
    ("%r = std.addf %v, %v : f32", "arith.addf %v, %v"),
    ("%r = select %b, %v, %v : f32", "arith.select"),
    ("%r = index_cast %i : index to i32", "arith.index_cast"),
    ("%r = divi_signed %n, %n : i32", "arith.divsi"),
    ("%r = sexti %n : i32 to i64", "arith.extsi"),
    ('%r = cmpi "slt", %n, %n : i32', "arith.cmpi"),
    ("%r = math.abs %v : f32", "math.absf"),
    ("%r = absf %v : f32", "math.absf"),
    ("%r = arith.maxf %v, %v : f32", "arith.maximumf"),
    ('assert %b, "constant"', 'cf.assert %b, "constant"'),
    ("br ^next\n^next:", "cf.br ^next"),
    ("scf.if %b {\n call @g() : () -> ()\n}", "func.call @g()"),
    ("%r = dim %d, %i : tensor<?xf32>", "tensor.dim"),
    (f"%r = dim %m, %i : {M4}", "memref.dim"),
    ("%r = memref.dim %d, %i : tensor<?xf32>", "tensor.dim"),
    (f"%r = tensor_cast %t : {T4} to tensor<?xf32>", "tensor.cast"),
    (f"%r = splat %v : {T4}", "tensor.splat"),
    ("%r = splat %v : vector<4xf32>", "vector.broadcast %v : f32 to vector<4xf32>"),
    (f"%r = alloc() : {M4}", "memref.alloc()"),
    (f"store %v, %m[%i] : {M4}", "memref.store"),
    ("%r = tensor.from_elements %v, %v : f32", ": tensor<2xf32>"),
    (f"%r = linalg.pad_tensor %t low[1] high[1] {PAD_BODY.replace('tensor.', 'linalg.')} {PAD_TYPES}", f"tensor.pad %t low[1] high[1] {PAD_BODY}"),
    (f"%r = linalg.pad_tensor %t packing low[1] high[1] {PAD_BODY} {PAD_TYPES}", "%t nofold low"),
    (f"%r = tensor.pad %t low[1] high[1] {PAD_BODY} {{nofold, tag}} {PAD_TYPES}", f"%t nofold low[1] high[1] {PAD_BODY} {{tag}} :"),
    ("%r = linalg.init_tensor [%i, 4] : tensor<?x4xf32>", "tensor.empty(%i) :"),
    (f"%r = linalg.tensor_reshape %u [affine_map<(i, j) -> (i, j)>] : {T22} into {T4}", "tensor.collapse_shape %u [[0, 1]] :"),
    (f"%r = linalg.tensor_reshape %t [#both] : {T4} into {T22}", "tensor.expand_shape %t [[0, 1]] output_shape [2, 2] :"),
    (f"%r = linalg.tensor_collapse_shape %u [[0, 1]] : {T22} into {T4}", "tensor.collapse_shape"),
    (f"%r = linalg.expand_shape %m [[0, 1]] : {M4} into memref<2x2xf32>", "memref.expand_shape %m [[0, 1]] output_shape [2, 2]"),
    (f"%r = tensor.expand_shape %t [[0, 1]] : {T4} into !square", "output_shape [2, 2]"),
    ("%r = tensor.expand_shape %d [[0, 1]] : tensor<?xf32> into tensor<?x2xf32>", "arith.divui %size, %by2 : index\n  %r = tensor.expand_shape %d [[0, 1]] output_shape [%quotient, 2]"),
    (f"%r = subtensor %t[1] [2] [1] : {T4} to tensor<2xf32>", "tensor.extract_slice %t[1] [2] [1]"),
    (f"%r = subtensor %u[1] [1] [1] : {T22} to tensor<1x2xf32>", "%u[1, 0] [1, 2] [1, 1]"),
    (f'%r = tosa.maximum %t, %t {{nan_mode = "IGNORE"}} : ({T4}, {T4}) -> {T4}', '"tosa.maximum"(%t, %t) {nan_mode = #tosa.nan_mode<IGNORE>}'),
    ("%r = llvm.mlir.constant(1 : index) : i32", "(1 : i32) : i32"),
    (f"%r = subtensor_insert %u into %u[0] [2] [1] : {T22} into {T22}", "tensor.insert_slice %u into %u[0, 0] [2, 2] [1, 1]"),
    (f"%r = linalg.fill(%t, %v) : {T4}, f32 -> {T4}", f"linalg.fill ins(%v : f32) outs(%t : {T4}) -> {T4}"),
    (f"%r = linalg.fill(%v, %t) : f32, {T4} -> {T4}", f"linalg.fill ins(%v : f32) outs(%t : {T4}) -> {T4}"),
    (f"linalg.fill(%v, %m) : f32, {M4}", f"linalg.fill ins(%v : f32) outs(%m : {M4})\n"),
    (f"linalg.copy(%m, %m) : {M4}, {M4}", f"memref.copy %m, %m : {M4} to {M4}"),
    (f'linalg.indexed_generic {{indexing_maps = [{MAP}], iterator_types = ["parallel"]}} outs(%m : {M4}) {{\n^bb0(%k: index, %o: f32):\n linalg.yield %o : f32\n}}', "^bb0(%o: f32):\n    %k = linalg.index 0 : index"),
    (f"%r = tensor.pack %t inner_dims_pos = [0] inner_tiles = [2] into %u : {T4} -> {T22}", "linalg.pack %t"),
    (f"%r = iree_linalg_ext.unpack %u inner_dims_pos = [0] inner_tiles = [2] into %t : ({T22} {T4}) -> {T4}", f"linalg.unpack %u inner_dims_pos = [0] inner_tiles = [2] into %t : {T22} -> {T4}"),
    (f"%r = memref.cast %m : {M4} to memref<4xf32, offset: ?, strides: [?]>", "strided<[?], offset: ?>"),
    ("%s = ub.poison : memref<2x2xf32, strided<[2, 1], offset: ?>>\n%r = memref.collapse_shape %s [[0, 1]] : memref<2x2xf32, strided<[2, 1], offset: ?>> into memref<4xf32, #shift>\n%x = memref.load %r[%i] : memref<4xf32, #shift>", "%r[%i] : memref<4xf32, strided<[1], offset: ?>>"),
    (f"%r = linalg.matmul_transpose_b {MATMUL}", "(d0, d2)>, affine_map<(d0, d1, d2) -> (d1, d2)>"),
    (f"%r = linalg.matmul_transpose_a {{tag}} {MATMUL}", "(d2, d0)>, affine_map<(d0, d1, d2) -> (d2, d1)>"),
    (f"%r = linalg.matmul_unsigned {MATMUL}", "linalg.matmul {cast = #linalg.type_fn<cast_unsigned>}"),
    (f"%r = linalg.add {BINARY}", "= arith.addf %in, %in_1 : f32"),
    (f"%r = linalg.sub {{tag}} {BINARY}", "attrs = {tag}"),
    (f"%r = linalg.square ins(%t : {T4}) outs(%t : {T4}) -> {T4}", "arith.mulf %in, %in : f32"),
    (f"%r = linalg.elemwise_binary {{fun = #linalg.binary_fn<max_signed>}} ins(%t, %v : {T4}, f32) outs(%t : {T4}) -> {T4}", "arith.maximumf"),
    (f"%r = linalg.elementwise kind=#linalg.elementwise_kind<add> {BINARY}", "linalg.elementwise <add> ins"),
    (f"%r = linalg.map ins(%t : {T4}) outs(%t : {T4}) (%x: f32) {{\n linalg.yield %x : f32\n}}", "(%x: f32, %out: f32)"),
    (f"%r = memref.buffer_cast %t : {M4}", f"bufferization.to_buffer %t : {T4} to {M4}"),
    (f"%r = bufferization.to_memref %t : {T4} to {M4}", f"bufferization.to_buffer %t : {T4} to {M4}"),
    (f"%r = bufferization.to_tensor %m restrict : {M4}", f"%m restrict : {M4} to {T4}"),
    (f"memref.tensor_store %t, %m : {M4}", f"%t in writable %m : ({T4}, {M4}) -> ()"),
    ("%r = vector.extract %q[0] : vector<4xf32>", ": f32 from vector<4xf32>"),
    (f"%r = memref.alloc() {{alignment = 64 : i64}} : {M4}", "memref.alloc() alignment = 64 :"),
    (f"%r = memref.load %m[%i] {{nontemporal = true, tag}} : {M4}", "nontemporal(true) {tag} :"),
    ("%r = arith.addf %v, %v {fastmath = #arith.fastmath<fast>} : f32", "%v fastmath<fast> : f32"),
    (f"%r = bufferization.alloc_tensor() {{memory_space = 1 : i64}} : {T4}", "<{memory_space = 1}>"),
    (f'%r = constant opaque<"elided_large_const", "0xDEADBEEF"> : {T4}', "dense_resource<__elided__>"),
    (f"%r = arith.constant dense<[1.0, ...]> : {T4}", "dense_resource<__elided__>"),
    (f'%r = "linalg.pad_tensor"(%t, %i) {GENERIC_PAD} {{operand_segment_sizes = dense<[1, 1, 0]> : vector<3xi32>, static_low = [-1], static_high = [:i64 1]}} : ({T4}, index) -> tensor<?xf32>', "operandSegmentSizes = array<i32: 1, 1, 0>, static_low = array<i64: -9223372036854775808>, static_high = array<i64: 1>"),
    (f'%r = "tensor.expand_shape"(%t) {{reassociation = [[0, 1]]}} : ({T4}) -> {T22}', "static_output_shape = array<i64: 2, 2>"),
    (f'"linalg.generic"(%m) ({{ ^bb0(%o: f32): "linalg.yield"(%o) : (f32) -> () }}) {{indexing_maps = [{MAP}], iterator_types = ["parallel"], operand_segment_sizes = array<i32: 0, 1>}} : ({M4}) -> ()', "[#linalg.iterator_type<parallel>]"),
    (f"linalg.generic {{indexing_maps = [{MAP}], iterator_types = [#linalg.iterator_type<parallel>]}} outs(%m : {M4}) {{\n^bb0(%o: f32):\n linalg.yield %o : f32\n}}", '["parallel"]'),
    ('linalg.generic #enums outs(%m : memref<4xf32>) {\n^bb0(%o: f32):\n linalg.yield %o : f32\n}', 'iterator_types = ["parallel"]'),
    (f'"linalg.negf"(%m, %m) <{{operandSegmentSizes = array<i32: 1, 1>}}> ({{ ^bb0(%x: f32, %o: f32): "linalg.yield"(%x) : (f32) -> () }}) : ({M4}, {M4}) -> ()', f'"linalg.generic"(%m, %m) <{{indexing_maps = [{MAP}, {MAP}], '),
]  # fmt: skip


def in_function(body):
    aliases = (
        f"#both = affine_map<(i, j) -> (i, j)>\n#shift = affine_map<(i)[s] -> (i + s)>\n!square = {T22}\n"
    )
    if "#enums" in body:
        aliases += (
            f"#enums = {{indexing_maps = [{MAP}], iterator_types = [#linalg.iterator_type<parallel>]}}\n"
        )
    return f"{aliases}func.func private @g()\nfunc.func @f({ARGUMENTS}) {{\n  {body}\n  return\n}}\n"


@pytest.mark.parametrize(("old", "new"), UPGRADES, ids=range(len(UPGRADES)))
def test_an_old_op_becomes_valid_and_is_reported(old, new):
    loaded = load_text(in_function(old))
    assert new in loaded.program.text()
    assert loaded.verified
    assert loaded.notices and all(notice.startswith("Upgraded: ") for notice in loaded.notices)


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("builtin.func @f() {\n  std.return\n}\n", "func.func @f() {\n  func.return\n}\n"),
        (
            f"func @f(%u: {T22}) {{\n  %r = tensor.extract_slice %u[1] [1] [1] : {T22} to tensor<1x2xf32>\n  return\n}}\n",
            f"func.func @f(%u: {T22}) {{\n  %r = tensor.extract_slice %u[1, 0] [1, 2] [1, 1] : {T22} to tensor<1x2xf32>\n  return\n}}\n",
        ),
        (f"!t = type {T4}\nfunc private @f(!t)\n", f"!t = {T4}\nfunc.func private @f(!t)\n"),
        (
            '"builtin.func"() ({\n  "std.return"() : () -> ()\n}) {sym_name = "f", type = () -> ()} : () -> ()\n',
            '"func.func"() ({\n  "func.return"() : () -> ()\n}) {sym_name = "f", function_type = () -> ()} : () -> ()\n',
        ),
        (
            f"memref.global @g : {M4} = dense<1.0> {{alignment = 64 : i64}}\n",
            f"memref.global @g : {M4} = dense<1.0> alignment = 64\n",
        ),
    ],
)
def test_old_declarations(old, new):
    loaded = load_text(old)
    assert (loaded.program.text(), loaded.verified) == (new, True)


def test_strings_and_comments_are_left_alone():
    rest = ' @f() attributes {note = "tensor.pack, offset: 0, strides: [1]"} {\n  // %c = constant dense<...>\n  return\n}\n'
    assert load_text(f"func{rest}").program.text() == f"func.func{rest}"


def test_places_are_those_of_the_file_as_given():
    text = "func @f(%d: tensor<?xf32>) {\n  %e = linalg.tensor_expand_shape %d [[0, 1]] : tensor<?xf32> into tensor<?x2xf32>\n  return\n}\n"
    program = load_text(text).program
    places = {op.name: (op.line, op.column) for op in program.walk()}
    assert (places["tensor.expand_shape"], places["func.return"]) == ((2, 8), (3, 3))
    assert program.values_named("%d")[0].kind == "argument"


def test_a_fault_elsewhere_upgrades_nothing_that_is_current():
    text = in_function(
        "call @g() : () -> ()\n  %f = constant @g : () -> ()\n  %r = arith.addf %missing, %v : f32"
    )
    loaded = load_text(text)
    assert (loaded.program.text(), loaded.notices) == (text, ())


def test_damaged_old_syntax_opens_or_gets_a_message():
    chance = random.Random(0)
    outcomes = set()
    for old in [old for old, _ in UPGRADES if "#linalg.iterator_type" not in old and "#enums" not in old] * 2:
        cut = chance.randrange(len(old))
        try:
            outcomes.add(bool(load_text(in_function(old[:cut] + old[cut + chance.randrange(1, 6) :]))))
        except UserError as error:
            assert re.match(r"<input>:\d+:\d+: ", str(error))
            outcomes.add(False)
    assert outcomes == {True, False}
