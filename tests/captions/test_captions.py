import pytest

from irscope.captions.registry import caption_of, family_of, title_of
from tests.graph.support import op_named, program_of


def said(arguments, *lines):
    """The title and the details of the op `%r`."""
    body = "\n".join(("%zero = arith.constant 0.0 : f32", "%c2 = arith.constant 2 : index", *lines))
    program = program_of(f"func.func @f(%n: index, {arguments}) {{\n{body}\nreturn\n}}")
    caption = caption_of(program, op_named(program, "%r"))
    return " | ".join(filter(None, (caption.title, *caption.details)))


def t(shape):
    return f"tensor<{shape}xf32>" if shape else "tensor<f32>"


def pad(low, high, result, value="%zero"):
    body = f"{{\n^bb0(%i: index, %j: index):\ntensor.yield {value} : f32\n}}"
    return f"tensor.pad %x low[{low}] high[{high}] {body} : {t('4x6')} to {t(result)}"


def pack(name, attributes, source, dest):
    return f"linalg.{name} %x {attributes} into %y : {t(source)} -> {t(dest)}"


def slice_of(lists, result):
    return f"tensor.extract_slice %x{lists} : {t('4x6')} to {t(result)}"


TILES = "inner_dims_pos = [1] inner_tiles = [4]"


@pytest.mark.parametrize(
    ("x", "y", "op", "words"),
    [
        ("4x6", "", pad("0, 1", "0, 1", "4x8"), "dim 1: low 1, high 1 | with 0, 25% padding"),
        ("4x6", "", pad("0, 0", "%c2, %n", "?x?"), "dim 0: high 2 | dim 1: high %n | with 0"),
        ("4x6", "", pad("-1, 0", "0, 0", "3x6"), "dim 0: low -1 | with 0"),
        ("4x8", "4x2x4", pack("pack", TILES, "4x8", "4x2x4"), "tiles 4 of dim 1"),
        (
            "?x6",
            "2x?x4",
            pack("pack", f"padding_value(%zero : f32) outer_dims_perm = [1, 0] {TILES}", "?x6", "2x?x4"),
            "tiles 4 of dim 1 | outer permutation [1, 0] | 25% padding with 0",
        ),
        ("4x6", "4x2x4", pack("pack", TILES, "4x6", "4x2x4"), "tiles 4 of dim 1 | needs a padding value"),
        ("4x2x4", "4x6", pack("unpack", TILES, "4x2x4", "4x6"), "tiles 4 of dim 1 | drops 25% padding"),
        (
            "4x32x64",
            "",
            f"tensor.collapse_shape %x [[0, 1], [2]] : {t('4x32x64')} into {t('128x64')}",
            "(4·32)x64 → 128x64",
        ),
        ("4x6", "", f"tensor.collapse_shape %x [[1], [0]] : {t('4x6')} into {t('6x4')}", ""),
        (
            "6",
            "",
            f"tensor.expand_shape %x [[0, 1]] output_shape [2, 3] : {t('6')} into {t('2x3')}",
            "6 → (2·3)",
        ),
        ("4x6", "", slice_of("[0, 1] [4, 3] [1, 2]", "4x3"), "[:, 1:6:2]"),
        ("4x6", "", slice_of("[%c2, %n] [1, 3] [1, 1]", "3"), "[2, %n:%n+3]"),
        ("4x6", "", slice_of("[3, 0] [2, 2] [-1, %n]", "2x2"), "[2 from 3 by -1, 2 from 0 by %n]"),
        (
            "4x6",
            "4x2",
            f"tensor.concat dim(1) %x, %y : ({t('4x6')}, {t('4x2')}) -> {t('4x8')}",
            "dim 1: 6 + 2",
        ),
        (
            "2x3x4",
            "3x4x2",
            f"linalg.transpose ins(%x : {t('2x3x4')}) outs(%y : {t('3x4x2')}) permutation = [1, 2, 0]",
            "transpose | permutation [1, 2, 0]",
        ),
        (
            "3",
            "2x3",
            f"linalg.broadcast ins(%x : {t('3')}) outs(%y : {t('2x3')}) dimensions = [0]",
            "broadcast | along dim 0",
        ),
        (
            "2x3",
            "2",
            f"linalg.reduce {{ arith.addf }} ins(%x : {t('2x3')}) outs(%y : {t('2')}) dimensions = [1]",
            "sum over dim 1",
        ),
        ("3", "3", f"linalg.map {{ math.exp }} ins(%x : {t('3')}) outs(%y : {t('3')})", "exp(a)"),
        (
            "4x6",
            "",
            f"vector.transfer_read %x[%n, %c2], %zero {{permutation_map = affine_map<(i, j) -> (i)>}}"
            f" : {t('4x6')}, vector<3xf32>",
            "at [%n, 2] | lanes along (d0) | dim 0 may be out of bounds",
        ),
        ("3", "3", "affine.min affine_map<(d0)[s0] -> (4, s0 - d0 * 2)>(%n)[%c2]", "min(4, %n * -2 + 2)"),
    ],
)
def test_an_op_is_described(x, y, op, words):
    assert said(f"%x: {t(x)}, %y: {t(y)}", f"%r = {op}") == words


def generic(loops, operands, *body, reduced=None):
    """`operands` is like `ik:2x3 kj:3x4 ij:2x4`, with commas where an index is more than a letter."""
    indices, shapes = zip(*(operand.split(":") for operand in operands.split()))
    results = [index if "," in index else ",".join(index) for index in indices]
    maps = ", ".join(f"affine_map<({','.join(loops)}) -> ({result.rstrip(',')})>" for result in results)
    reduced = [loop for loop in loops if loop not in indices[-1]] if reduced is None else reduced
    kinds = ", ".join('"reduction"' if loop in reduced else '"parallel"' for loop in loops)
    names, types = [f"%t{place}" for place in range(len(shapes))], list(map(t, shapes))
    arguments = ", ".join(f"%{name}: f32" for name in (*"abcd"[: len(shapes) - 1], "out"))
    return said(
        ", ".join(f"{name}: {type_}" for name, type_ in zip(names, types)),
        f"%r = linalg.generic {{indexing_maps = [{maps}], iterator_types = [{kinds}]}}",
        f"ins({', '.join(names[:-1])} : {', '.join(types[:-1])}) outs({names[-1]} : {types[-1]}) {{",
        f"^bb0({arguments}):",
        *(f"{line} : f32" for line in (*body, "linalg.yield " + ("%v" if body else "%a"))),
        f"}} -> {types[-1]}",
    )


MAC = ("%p = arith.mulf %a, %b", "%v = arith.addf %out, %p")
MATMUL = "ik:2x3 kj:3x4 ij:2x4"
RELU = ("%s = arith.addf %a, %b", "%v = arith.maximumf %s, %zero")
MAX = ("%v = arith.maximumf %out, %a",)


@pytest.mark.parametrize(
    ("loops", "operands", "body", "words"),
    [
        ("ijk", MATMUL, MAC, "matmul | M 2  N 4  K 3"),
        ("ijk", "ik:2x3 jk:4x3 ij:2x4", MAC, "matmul | M 2  N 4  K 3 | mk, nk → mn"),
        ("bijk", "bik:5x2x3 bkj:5x3x4 bij:5x2x4", MAC, "batch matmul | B 5  M 2  N 4  K 3"),
        (
            "ijkxyz",
            "ikxz:2x3x8x4 jkyz:5x3x16x4 ijxy:2x5x8x16",
            MAC,
            "packed matmul | M 16  N 80  K 12 | tiles 8x16x4",
        ),
        ("ijk", "ik:2x3 kj:5x4 ij:2x4", MAC, "matmul | M 2  N 4  K ?"),
        ("xwcf", "x*2+w,c:9x3 wcf:3x3x8 xf:4x8", MAC, "conv 3 | 3 → 8 channels | stride 2"),
        ("xwc", "x+w*2,c:8x3 wc:3x3 xc:4x3", MAC, "depthwise conv 3 | 3 → 3 channels | dilation 2"),
        ("xwc", "x+w,c:6x3 w:3 xc:4x3", MAX, "max pool 3"),
        ("ijk", "kij:4x2x3 ij:2x3", MAX, "max over dim 0"),
        ("ij", "ij:2x3 j:3 ij:2x3", RELU, "max(a + b, 0) | b broadcast along dim 0"),
        ("ij", "ij:2x3 ji:3x2", (), "transpose | permutation [1, 0]"),
        ("ij", "ji:3x2 ji:3x2", (), "copy"),
        ("ij", "i,0:2x1 ij:2x3", (), "broadcast | along dim 1"),
    ],
)
def test_a_generic_is_recognised(loops, operands, body, words):
    assert generic(loops, operands, *body) == words


@pytest.mark.parametrize(
    ("loops", "operands", "body", "words"),
    [
        ("ij", "ij:2x3 ij:2x3 ij:2x3", MAC, "out + a * b"),
        ("ijk", "ik:2x3 j:4 ij:2x4", MAC, "out[d0, d1] += a[d0, d2] * b[d1]"),
        ("ijk", "kk:3x3 kj:3x4 ij:2x4", MAC, "out[d0, d1] += a[d2, d2] * b[d2, d1]"),
        ("ijk", MATMUL, ("%p = arith.mulf %a, %a", MAC[1]), "out[d0, d1] += a[d0, d2] * a[d0, d2]"),
        ("ijk", MATMUL, ("%v = arith.mulf %a, %b",), "out[d0, d1] = a[d0, d2] * b[d2, d1]"),
        (
            "ijk",
            MATMUL,
            (MAC[0], "%v = arith.subf %out, %p"),
            "out[d0, d1] = out[d0, d1] - a[d0, d2] * b[d2, d1]",
        ),
        ("xw", "x+w+1,:8 w:3 x:4", MAC, "out[d0] += a[d0 + d1 + 1] * b[d1]"),
        ("ij", "i,0:2x5 ij:2x3", (), "out[d0, d1] = a[d0, 0]"),
        ("ijk", "ijk:2x3x4 ji:3x2", MAX, "out[d1, d0] = max(out[d1, d0], a[d0, d1, d2])"),
        ("ij", "ij:2x3 ji:3x2 ij:2x3", RELU, "out[d0, d1] = max(a[d0, d1] + b[d1, d0], 0)"),
    ],
)
def test_a_near_miss_is_spelled_by_its_indices_and_gets_no_name(loops, operands, body, words):
    assert generic(loops, operands, *body) == words


def test_nothing_is_said_of_a_generic_that_contradicts_itself():
    assert generic("ijk", MATMUL, *MAC, reduced="") == ""
    assert generic("ijk", "ik:2x3x7 kj:3x4 ij:2x4", *MAC) == ""
    assert generic("ijk", MATMUL, *reversed(MAC)) == ""


def test_nothing_is_said_of_a_body_with_an_effect_or_one_that_doubles_at_each_op():
    assert generic("i", "i:2 i:2", "vector.print %a", "%v = math.exp %a") == ""
    doubling = [f"%v{n + 1} = arith.addf %v{n}, %v{n}" for n in range(28)]
    assert generic("i", "i:2 i:2", "%v0 = math.exp %a", *doubling, "%v = math.exp %v28") == ""


def test_a_quantized_matmul_is_named():
    types = "tensor<2x3xi8>, tensor<3x4xi8>, i32, i32"
    op = (
        f"linalg.quantized_matmul ins(%a, %b, %z, %z : {types}) outs(%c : tensor<2x4xi32>) -> tensor<2x4xi32>"
    )
    arguments = "%a: tensor<2x3xi8>, %b: tensor<3x4xi8>, %z: i32, %c: tensor<2x4xi32>"
    assert said(arguments, f"%r = {op}") == "quantized matmul | M 2  N 4  K 3"


def test_each_op_has_a_title_and_a_family():
    program = program_of(
        "func.func @f(%x: tensor<4xf32>, %m: memref<4xf32>, %i: index) {\n"
        "%c = tensor.cast %x : tensor<4xf32> to tensor<?xf32>\n%l = memref.load %m[%i] : memref<4xf32>\n"
        '%e = math.exp %l : f32\n"toy.what"() : () -> ()\nreturn\n}'
    )
    ops = program.children(program.functions()[0])
    assert [(title_of(program, op), family_of(program, op)) for op in ops] == [
        ("cast", "layout"),
        ("load", "memory"),
        ("exp", "compute"),
        ("what", ""),
        ("return", "control"),
    ]


@pytest.mark.parametrize(
    ("source", "result", "cast", "words"),
    [
        ("i8", "i32", "cast_signed", ""),
        ("i8", "i32", "cast_unsigned", " | unsigned lhs, rhs"),
        ("f32", "f16", "cast_signed", " | lhs, rhs cut to f16"),
    ],
)
def test_a_matmul_names_the_casts_that_its_types_do_not_imply(source, result, cast, words):
    a, c = f"tensor<2x2x{source}>", f"tensor<2x2x{result}>"
    op = f"linalg.matmul {{cast = #linalg.type_fn<{cast}>}} ins(%a, %a : {a}, {a}) outs(%c : {c}) -> {c}"
    assert said(f"%a: {a}, %c: {c}", f"%r = {op}") == f"matmul | M 2  N 2  K 2{words}"


def test_a_loop_that_no_subscript_shows_is_named():
    words = generic("ij", "i:4 ij:4x3 i:4", "%v = arith.addf %out, %a")
    assert words == "out[d0] += a[d0] | 3 times, along d1"


@pytest.mark.parametrize(
    ("value", "kind", "words"),
    [("16777216.0", "f32", "16777216"), ("0x7FC0", "bf16", "nan"), ("0xFC00", "f16", "-inf")],
)
def test_a_float_that_mlir_prints_as_bits_is_spelled_as_a_number(value, kind, words):
    lines = f"%k = arith.constant {value} : {kind}", f"%r = tensor.splat %k : tensor<2x{kind}>"
    assert said("%x: f32", *lines) == f"fill with {words}"
