"""Small functions that between them use every op that the prover encodes."""

import re
from itertools import product

INTEGERS = ("i1", "i5", "i8", "i32", "i64", "index")
FLOATS = ("f16", "bf16", "f32", "f64")
MODES = ("", "to_nearest_even", "downward", "upward", "toward_zero", "to_nearest_away")
OVERFLOW = ("", "overflow<nsw>", "overflow<nuw>", "overflow<nsw, nuw>")
FASTMATH = ("", "", "", "fastmath<nnan>", "fastmath<ninf>", "fastmath<nsz>", "fastmath<fast>")


def function(arguments, body, *results):
    """The arguments are %a, %b and so on, and the results %r or %r#0, %r#1."""
    named = ", ".join(f"%{name}: {text}" for name, text in zip("abcdefgh", arguments))
    returned = ", ".join(f"%r#{place}" for place in range(len(results)))
    types = ", ".join(results)
    end = f"return {returned} : {types}" if results else "return"
    return f"func.func @f({named}) -> ({types}) {{\n{body}\n{end}\n}}\n"


def _uniform(names, types, count, suffixes=("",), result=None):
    operands = ", ".join(f"%{name}" for name in "abc"[:count])
    for name in names:
        yield [
            function([text] * count, f"%r = {name} {operands} {suffix} : {text}", result or text)
            for text, suffix in product(types, suffixes)
        ]


def _casts(names, pairs, suffixes=("",)):
    for name in names:
        yield [
            function([old], f"%r = {name} %a {suffix} : {old} to {new}", new)
            for (old, new), suffix in product(pairs, suffixes)
        ]


def _of(dialect, names):
    return [f"{dialect}.{name}" for name in names.split()]


def scalar_families():
    """Lists of variants of one op."""
    sized = INTEGERS[:-1]
    wider = [(low, high) for at, low in enumerate(sized) for high in sized[at + 1 :]]
    finer = [("f16", "f32"), ("bf16", "f32"), ("f32", "f64"), ("f16", "f64")]
    with_index = [pair for text in sized for pair in ((text, "index"), ("index", text))]
    plain = "andi ori xori minsi maxsi minui maxui floordivsi ceildivsi ceildivui remsi remui"
    yield from _uniform(_of("arith", "addi subi muli shli"), INTEGERS, 2, OVERFLOW)
    yield from _uniform(_of("arith", "divsi divui shrsi shrui"), INTEGERS, 2, ("", "exact"))
    yield from _uniform(_of("arith", plain), INTEGERS, 2)
    yield from _uniform(_of("math", "absi ctlz cttz ctpop"), INTEGERS, 1)
    predicates = ["eq,", "ne,", "slt,", "sle,", "sgt,", "sge,", "ult,", "ule,", "ugt,", "uge,"]
    yield from _uniform([f"arith.cmpi {name}" for name in predicates], INTEGERS, 2, result="i1")
    predicates = [
        "false,",
        "oeq,",
        "ogt,",
        "oge,",
        "olt,",
        "ole,",
        "one,",
        "ord,",
        "ueq,",
        "ugt,",
        "uge,",
        "ult,",
        "ule,",
        "une,",
        "uno,",
        "true,",
    ]
    yield from _uniform([f"arith.cmpf {name}" for name in predicates], FLOATS, 2, FASTMATH, "i1")
    yield from _uniform(_of("arith", "addf subf mulf divf"), FLOATS, 2, (*FASTMATH, *MODES))
    yield from _uniform(
        _of("arith", "maximumf minimumf maxnumf minnumf maximumnumf minimumnumf remf"), FLOATS, 2, FASTMATH
    )
    yield from _uniform(_of("math", "atan2 powf copysign"), FLOATS, 2, FASTMATH)
    yield from _uniform(["math.fma"], FLOATS, 3, (*FASTMATH, *MODES))
    unary = """absf ceil floor trunc round roundeven acos acosh asin asinh atan atanh cbrt cos cosh erf exp
        exp2 expm1 log log10 log1p log2 rsqrt sin sinh sqrt tan tanh"""
    yield from _uniform(["arith.negf", *_of("math", unary)], FLOATS, 1, FASTMATH)
    yield from _uniform(_of("math", "isnan isinf isfinite"), FLOATS, 1, FASTMATH, "i1")
    yield from _casts(["arith.extsi"], wider)
    yield from _casts(["arith.extui"], wider, ("", "nneg"))
    yield from _casts(["arith.trunci"], [pair[::-1] for pair in wider], OVERFLOW)
    yield from _casts(["arith.index_cast"], with_index)
    yield from _casts(["arith.index_castui"], with_index, ("", "nneg"))
    yield from _casts(["arith.extf"], finer, FASTMATH)
    yield from _casts(["arith.truncf"], [pair[::-1] for pair in finer], (*FASTMATH, *MODES))
    yield from _casts(["arith.convertf"], [("f16", "bf16"), ("bf16", "f16")], MODES)
    yield from _casts(["arith.sitofp"], list(product(sized, FLOATS)))
    yield from _casts(["arith.uitofp"], list(product(sized, FLOATS)), ("", "nneg"))
    yield from _casts(_of("arith", "fptosi fptoui"), list(product(FLOATS, sized)))
    yield from _casts(["arith.bitcast"], [("i16", "f16"), ("i16", "bf16"), ("i32", "f32"), ("i8", "i8")])
    yield from _casts(["arith.bitcast"], [("f32", "i32"), ("f16", "bf16")])
    for name in _of("arith", "addui_extended subui_extended"):
        yield [function([t, t], f"%r:2 = {name} %a, %b : {t}, i1", t, "i1") for t in sized]
    for name in _of("arith", "mulsi_extended mului_extended"):
        yield [function([t, t], f"%r:2 = {name} %a, %b : {t}", t, t) for t in INTEGERS]
    yield [function(["i1", t, t], f"%r = arith.select %a, %b, %c : {t}", t) for t in (*INTEGERS, *FLOATS)]
    yield [function([t, "i32"], f"%r = math.fpowi %a, %b : {t}, i32", t) for t in FLOATS]
    for name in _of("arith", "shli shrsi shrui"):
        bodies = (f"%k = arith.constant {amount} : i8\n%r = {name} %a, %k : i8" for amount in (7, 8))
        yield [function(["i8"], body, "i8") for body in bodies]
    yield [function([t] * 3, f"%r = math.clampf %a to [%b, %c] : {t}", t) for t in FLOATS]
    for name in _of("arith", "shli shrsi shrui andi"):
        start = "%s = arith.muli %a, %b : index\n%k = arith.constant {} : index\n"
        bodies = (f"{start.format(amount)}%r = {name} %s, %k : index" for amount in (0, 3, 62, 63))
        yield [function(["index"] * 2, body, "index") for body in bodies]
    # What wraps around must be reduced before any of these looks at it.
    for use in ("arith.minsi %s, %a", "arith.maxui %s, %b", "arith.divsi %s, %b", "arith.remui %a, %s"):
        bodies = (f"%s = arith.{name} %a, %b : index\n%r = {use} : index" for name in ("addi", "muli"))
        yield [function(["index"] * 2, body, "index") for body in bodies]
    there_and_back = "%s = arith.{} %a : index to {t}\n%r = arith.{} %s : {t} to index"
    names = list(product(["index_cast", "index_castui"], repeat=2))
    yield [function(["index"], there_and_back.format(*two, t=t), "index") for two in names for t in sized]
    through_an_index = "%s = arith.{} %a : i8 to index\n%r = arith.{} %s : index to {t}"
    for t in ("i5", "i32"):
        yield [function(["i8"], through_an_index.format(*two, t=t), t) for two in names]


_NAMED = {
    (2, 2): "abs ceil floor negf exp log reciprocal round sqrt rsqrt square tanh erf copy",
    (2, 2, 2): "add sub mul div div_unsigned max min powf matmul conv_2d",
    (1, 1, 0): "dot",
    (1, 1, 1): "conv_1d",
    (2, 1, 1): "matvec",
    (1, 2, 1): "vecmat",
    (4, 4, 4): "mmt4d",
    (5, 5, 5): "batch_mmt4d conv_3d_ndhwc_dhwcf conv_3d_ncdhw_fcdhw",
    (3, 2, 2): "batch_matvec",
    (2, 3, 2): "batch_vecmat",
    (3, 3, 2): "batch_reduce_matmul",
    (3, 3, 3): "batch_matmul conv_3d conv_1d_nwc_wcf conv_1d_ncw_fcw",
    (2, 2, None, None, 2): "quantized_matmul",
    (3, 3, None, None, 3): "quantized_batch_matmul",
    (4, 4, None, None, 4): "conv_2d_nhwc_hwcf_q conv_2d_nhwc_fhwc_q",
    (3, 2, 3): "depthwise_conv_1d_nwc_wc",
    (4, 3, 4): "depthwise_conv_2d_nhwc_hwc depthwise_conv_2d_nchw_chw",
    (4, 4, 5): "depthwise_conv_2d_nhwc_hwcm",
    (4, 2, 4): "pooling_nhwc_sum pooling_nhwc_max pooling_nhwc_min pooling_nchw_sum pooling_nchw_max",
    (3, 1, 3): "pooling_nwc_sum pooling_nwc_max pooling_ncw_sum pooling_ncw_max",
    (None, 2): "fill",
}
_NAMED[4, 4, 4] += " conv_2d_nhwc_hwcf conv_2d_nhwc_fhwc conv_2d_nchw_fchw"
_NAMED[5, 5, 5] += " conv_2d_ngchw_fgchw conv_2d_ngchw_gfchw"


def named_linalg_cases():
    for ranks, names in _NAMED.items():
        for name in names.split():
            element = "i32" if len(ranks) == 5 or name == "div_unsigned" else "f32"
            *ins, out = (element if rank is None else f"tensor<{'?x' * rank}{element}>" for rank in ranks)
            steps = ""
            if layout := re.search(r"_(n[dhwcg]+)_", name):
                vector = f"tensor<{len(set(layout[1]) & set('dhw'))}xi64>"
                steps = f"{{strides = dense<2> : {vector}, dilations = dense<3> : {vector}}}"
            *operands, dest = (f"%{letter}" for letter in "abcde"[: len(ranks)])
            text = f"ins({', '.join(operands)} : {', '.join(ins)}) outs({dest} : {out}) -> {out}"
            yield function([*ins, out], f"%r = linalg.{name} {steps} {text}", out)


_SHORT = {
    "T0": "tensor<i32>",
    "T1": "tensor<?xi32>",
    "T2": "tensor<?x?xi32>",
    "T3": "tensor<?x?x?xi32>",
    "T4": "tensor<?x?x?x?xi32>",
    "F2": "tensor<?x?xf32>",
    "B1": "tensor<?xi1>",
    "M1": "memref<?xi32>",
    "M2": "memref<?x?xi32>",
    "S0": "memref<i32, strided<[], offset: ?>>",
    "S1": "memref<?xi32, strided<[?], offset: ?>>",
    "S2": "memref<?x?xi32, strided<[?, ?], offset: ?>>",
    "S3": "memref<?x?x?xi32, strided<[?, ?, ?], offset: ?>>",
    "T6": "tensor<6xi32>",
    "S6": "memref<6xi32, strided<[?], offset: ?>>",
    "I": "index",
    "ID": "affine_map<(i) -> (i)>",
}
_SHAPED = """
F2 F2 -> F2: %r = linalg.softmax dimension(0) ins(%a : F2) outs(%b : F2) -> F2
F2 -> T2: %r = tensor.bitcast %a : F2 to T2
T1 T1 -> T1: %r = arith.divsi %a, %b : T1
T1 -> T1: %z = arith.muli %a, %a : T1
  %c = arith.cmpi ult, %a, %z : T1
  %r = arith.select %c, %a, %z : B1, T1
i1 T1 T1 -> T1: %r = arith.select %a, %b, %c : T1
i1 -> i32: %r = ub.poison : i32
i1 -> tensor<2xi32>: %r = ub.poison : tensor<2xi32>
i1 -> f16: %r = arith.constant 0.1 : f16
i1 -> tensor<2x2xbf16>: %r = arith.constant dense<[[0.1, -0.0], [0x7F80, 3.0]]> : tensor<2x2xbf16>
i1 -> tensor<3xi1>: %r = arith.constant dense<[true, false, true]> : tensor<3xi1>
i1 -> tensor<3xi16>: %r = arith.constant dense<"0x0100FEFF0302"> : tensor<3xi16>
i1 -> tensor<3xf8E4M3FN>: %r = arith.constant dense<[0.1, -0.0, 448.0]> : tensor<3xf8E4M3FN>
i1 -> f4E2M1FN: %r = arith.constant -1.5 : f4E2M1FN
i1 -> f8E8M0FNU: %r = arith.constant 0.25 : f8E8M0FNU
f8E5M2 -> f32: %r = arith.extf %a : f8E5M2 to f32
f8E5M2 -> i8: %r = arith.bitcast %a : f8E5M2 to i8
i1 -> I: %r = vector.vscale
I I -> I: %r = affine.apply affine_map<(i)[s] -> ((i * 3 - 1) floordiv 2 + i mod s - i ceildiv s)>(%a)[%b]
I I -> I: %r = affine.min affine_map<(i)[s] -> (i - 2, s ceildiv 3, 1)>(%a)[%b]
I I -> I: %r = affine.max affine_map<(i)[s] -> (i - 2, s mod 3, 1)>(%a)[%b]
I I -> I I I: %r:3 = affine.delinearize_index %a into (%b, 2) : I, I, I
I I -> I I: %r:2 = affine.delinearize_index %a into (%b, 2) : I, I
I I I -> I: %r = affine.linearize_index [%a, %b] by (%c) : I
I I I -> I: %r = affine.linearize_index disjoint [%a, %b] by (3, %c) : I
i1 T1 I i32 -> i32: %r = scf.if %a -> i32 {
  %x = tensor.extract %b[%c] : T1
  scf.yield %x : i32 } else { scf.yield %d : i32 }
i1 T1 T1 -> T1: %r = scf.if %a -> T1 { scf.yield %b : T1 } else { scf.yield %c : T1 }
i1 M1 I i32 ->: scf.if %a { memref.store %d, %b[%c] : M1 }
I I -> T2: %r = tensor.empty(%a, %b) : T2
i32 I -> T1: %r = tensor.splat %a[%b] : T1
I -> tensor<?x2xindex>: %r = tensor.generate %a { ^bb0(%i: I, %j: I):
  %x = arith.subi %i, %j : I
  tensor.yield %x : I } : tensor<?x2xindex>
i32 i32 -> tensor<2x2xi32>: %r = tensor.from_elements %a, %b, %b, %b : tensor<2x2xi32>
T1 -> tensor<2xi32>: %r = tensor.cast %a : T1 to tensor<2xi32>
T2 -> I: %r = tensor.rank %a : T2
T2 I -> I: %r = tensor.dim %a, %b : T2
T2 I I -> i32: %r = tensor.extract %a[%b, %c] : T2
T2 I I i32 -> T2: %r = tensor.insert %d into %a[%b, %c] : T2
T2 T2 -> T2: %r = tensor.concat dim(1) %a, %b, %a : (T2, T2, T2) -> T2
T2 I I -> T2: %r = tensor.pad %a low[%b, 1] high[0, %c] { ^bb0(%i: I, %j: I):
  %x = arith.subi %i, %j : I
  %y = arith.index_cast %x : I to i32
  tensor.yield %y : i32 } : T2 to T2
T3 -> T2: %r = tensor.collapse_shape %a [[0], [1, 2]] : T3 into T2
T1 I I -> T2: %r = tensor.expand_shape %a [[0, 1]] output_shape [%b, %c] : T1 into T2
T6 I I -> T2: %r = tensor.expand_shape %a [[0, 1]] output_shape [%b, %c] : T6 into T2
T2 tensor<2xindex> -> T2: %r = tensor.reshape %a(%b) : (T2, tensor<2xindex>) -> T2
T2 I I I -> T1: %r = tensor.extract_slice %a[0, %b] [1, %c] [1, %d] : T2 to T1
T1 T2 I I I -> T2: %r = tensor.insert_slice %a into %b[%c, 0] [%d, 1] [%e, 1] : T1 into T2
T1 T2 I i32 -> T2: %r = linalg.pack %a padding_value(%d : i32) inner_dims_pos = [0] inner_tiles = [%c]
  into %b : T1 -> T2
T1 T2 I -> T2: %r = linalg.pack %a inner_dims_pos = [0] inner_tiles = [%c] into %b : T1 -> T2
T2 T1 I -> T1: %r = linalg.unpack %a inner_dims_pos = [0] inner_tiles = [%c] into %b : T2 -> T1
T3 T3 -> T3: %r = linalg.transpose ins(%a : T3) outs(%b : T3) permutation = [1, 2, 0]
T1 T3 -> T3: %r = linalg.broadcast ins(%a : T1) outs(%b : T3) dimensions = [0, 2]
T3 T1 -> T1: %r = linalg.reduce { arith.subi } ins(%a : T3) outs(%b : T1) dimensions = [0, 2]
T1 T1 T1 -> T1: %r = linalg.map { arith.subi } ins(%a, %b : T1, T1) outs(%c : T1)
B1 T1 T1 T1 -> T1: %r = linalg.select ins(%a, %b, %c : B1, T1, T1) outs(%d : T1) -> T1
T1 T1 T1 -> T1: %r = linalg.elementwise kind=#linalg.elementwise_kind<sub>
  ins(%a, %b : T1, T1) outs(%c : T1) -> T1
T2 T1 T1 -> T1: %r = linalg.contract indexing_maps = [affine_map<(i, k) -> (k, i)>,
  affine_map<(i, k) -> (k)>, affine_map<(i, k) -> (i)>] ins(%a, %b : T2, T1) outs(%c : T1) -> T1
T1 T0 -> T0: %r = linalg.generic {indexing_maps = [ID, affine_map<(i) -> ()>], iterator_types = ["reduction"]}
  ins(%a : T1) outs(%b : T0) { ^bb0(%x: i32, %y: i32):
  %i = linalg.index 0 : I
  %j = arith.index_cast %i : I to i32
  %p = arith.muli %y, %j : i32
  %s = arith.subi %x, %p overflow<nuw> : i32
  linalg.yield %s : i32 } -> T0
S2 i32 ->: linalg.fill ins(%b : i32) outs(%a : S2)
M1 M1 ->: linalg.add ins(%a, %b : M1, M1) outs(%b : M1)
I I -> M2: %r = memref.alloc(%a, %b) : M2
I i32 -> i32: %m = memref.alloca() : memref<2xi32>
  affine.store %b, %m[1] : memref<2xi32>
  %r = memref.load %m[%a] : memref<2xi32>
I i1 -> i32: %m = memref.alloc() : memref<2xi32>
  scf.if %b { memref.dealloc %m : memref<2xi32> }
  %r = memref.load %m[%a] : memref<2xi32>
S2 I -> I: %r = memref.dim %a, %b : S2
S2 -> I: %r = memref.rank %a : S2
S1 S1 I i32 -> i32: memref.store %d, %a[%c] : S1
  %r = affine.load %b[symbol(%c) floordiv 2] : S1
S1 S1 ->: memref.copy %a, %b : S1 to S1
M2 M2 ->: memref.copy %a, %b : M2 to M2
S2 -> M2: %r = memref.cast %a : S2 to M2
S2 I I I -> S1: %r = memref.subview %a[0, %b] [1, %c] [1, %d] : S2 to S1
M2 I I I -> S1: %r = memref.reinterpret_cast %a to offset: [%b], sizes: [%c], strides: [%d] : M2 to S1
S2 -> I I I I I: %x:6 = memref.extract_strided_metadata %a : S2 -> memref<i32>, I, I, I, I, I
  %r:5 = scf.if %true -> (I, I, I, I, I) { scf.yield %x#1, %x#2, %x#3, %x#4, %x#5 : I, I, I, I, I }
  else { scf.yield %x#1, %x#1, %x#1, %x#1, %x#1 : I, I, I, I, I }
S3 -> S3: %r = memref.transpose %a (i, j, k) -> (j, k, i) : S3 to S3
S3 -> S2: %r = memref.collapse_shape %a [[0], [1, 2]] : S3 into S2
S3 -> S1: %r = memref.collapse_shape %a [[0, 1, 2]] : S3 into S1
S6 I I -> S2: %r = memref.expand_shape %a [[0, 1]] output_shape [%b, %c] : S6 into S2
S1 I I -> S2: %r = memref.expand_shape %a [[0, 1]] output_shape [%b, %c] : S1 into S2
"""


def spelled(text):
    return re.sub(r"\b(?:[TBFMS]\d|ID?)\b", lambda short: _SHORT[short[0]], text)


def shaped_cases():
    for case in re.split(r"\n(?=\S)", _SHAPED.strip()):
        signature, body = case.split(": ", 1)
        arguments, results = ([*map(spelled, side.split())] for side in signature.split("->"))
        body = "%true = arith.constant true\n" * ("%true" in body) + spelled(body)
        yield function(arguments, body, *results)
