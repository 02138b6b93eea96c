"""What flags, attributes, empty shapes and overlapping memrefs mean."""

import numpy as np
import pytest
from msgspec import structs

from irscope.equivalence.compare import compare_programs
from irscope.interpreter.faults import UndefinedBehaviour
from irscope.interpreter.literals import literal
from irscope.interpreter.numbers import element_of
from irscope.interpreter.values import ANY_ZERO
from irscope.ir.attributes import integers
from irscope.ir.program import Program
from irscope.loading.load import load_text
from tests.equivalence.support import compared, edited, matmul, optimised
from tests.interpreter.support import run_function

NAN, INF = float("nan"), float("inf")


def function(arguments, result, *lines):
    body = "\n".join(lines)
    return f"func.func @f({arguments}) -> {result} {{\n{body}\nreturn %r : {result}\n}}"


def run(text, *inputs, is_reference=False):
    program = load_text(text).program
    return run_function(program, program.functions()[0], inputs, is_reference=is_reference)[0]


def verdict(before, after):
    return compared(before, after).verdict


@pytest.mark.parametrize(
    ("arguments", "result", "op", "flag"),
    [
        ("%a: i32, %b: i32", "i32", "arith.subi %a, %b FLAG : i32", "overflow<nuw>"),
        ("%a: i64, %b: i64", "i64", "arith.muli %a, %b FLAG : i64", "overflow<nsw>"),
        ("%a: i32, %b: i32", "i32", "arith.divsi %a, %b FLAG : i32", "exact"),
        ("%a: i32", "i8", "arith.trunci %a FLAG : i32 to i8", "overflow<nuw>"),
        ("%a: i32", "i8", "arith.trunci %a FLAG : i32 to i8", "overflow<nsw>"),
        ("%a: i32", "i64", "arith.extui %a FLAG : i32 to i64", "nneg"),
        ("%a: i32", "f32", "arith.uitofp %a FLAG : i32 to f32", "nneg"),
        ("%a: f32", "f32", "math.absf %a FLAG : f32", "fastmath<nnan>"),
        ("%a: f32, %b: f32", "f32", "arith.addf %a, %b FLAG : f32", "fastmath<ninf>"),
        ("%a: f32, %b: f32", "i1", "arith.cmpf olt, %a, %b FLAG : f32", "fastmath<nnan>"),
        ("%a: index, %b: index", "index", "affine.linearize_index FLAG [%a, %b] by (2) : index", "disjoint"),
    ],
)
def test_a_flag_may_be_dropped_but_not_added(arguments, result, op, flag):
    plain, flagged = (function(arguments, result, "%r = " + op.replace("FLAG", text)) for text in ("", flag))
    assert verdict(flagged, plain) == "same"
    assert verdict(plain, flagged) == "different"


@pytest.mark.parametrize(
    ("kind", "first", "second"),
    [
        ("i32", "%m = arith.muli %a, %b overflow<nuw> : i32", "%r = arith.divui %m, %b : i32"),
        (
            "f32",
            "%m = arith.truncf %a fastmath<contract> : f32 to f16",
            "%r = arith.extf %m fastmath<contract> : f16 to f32",
        ),
        ("f32", "%m = arith.constant 0.0 : f32", "%r = arith.mulf %a, %m fastmath<nnan,nsz> : f32"),
        ("f32", "%m = arith.constant 1.0 : f32", "%r = arith.mulf %a, %m : f32"),
        ("f32", "%m = arith.constant 0x7FC00000 : f32", "%r = arith.maxnumf %a, %m : f32"),
    ],
)
def test_mlirs_folds_are_not_blamed(kind, first, second):
    text = function(f"%a: {kind}, %b: {kind}", kind, first, second)
    folded = optimised(text, "--canonicalize")
    assert folded.count(" = ") < 2
    assert verdict(text, folded) == "same"


def test_the_sign_of_a_zero_counts_unless_nsz_leaves_it_open():
    def sign_of(line):
        constants = [
            "%zero = arith.constant 0.0 : f32",
            "%minus = arith.constant -0.0 : f32",
            "%one = arith.constant 1.0 : f32",
        ]
        return function("", "f32", *constants, line, "%r = math.copysign %one, %s : f32")

    folded = sign_of("%s = arith.constant -0.0 : f32")
    assert verdict(sign_of("%s = arith.addf %minus, %zero : f32"), folded) == "different"
    assert verdict(sign_of("%s = arith.addf %minus, %zero fastmath<nsz> : f32"), folded) == "same"
    assert verdict(sign_of("%s = arith.maximumf %minus, %zero : f32"), folded) == "different"
    assert verdict(sign_of("%s = arith.maxnumf %minus, %zero : f32"), folded) == "same"


@pytest.mark.parametrize(
    ("result", "op"),
    [
        ("tensor<8xbf16>", "arith.truncf %a MODE : tensor<8xf32> to tensor<8xbf16>"),
        ("tensor<8xf32>", "arith.divf %a, %b MODE : tensor<8xf32>"),
    ],
)
def test_a_changed_rounding_mode_is_different(result, op):
    plain, up, down = (
        function("%a: tensor<8xf32>, %b: tensor<8xf32>", result, "%r = " + op.replace("MODE", mode))
        for mode in ("", "upward", "downward")
    )
    assert [verdict(up, other) for other in (up, down, plain)] == ["same", "different", "different"]


def reduction(kind, combiner, flags=""):
    return function(
        f"%x: tensor<?x?x{kind}>, %o: tensor<?x{kind}>",
        f"tensor<?x{kind}>",
        f"%r = linalg.reduce ins(%x : tensor<?x?x{kind}>) outs(%o : tensor<?x{kind}>) dimensions = [1]",
        f"(%e: {kind}, %s: {kind}) {{\n%y = arith.{combiner} %s, %e {flags} : {kind}\nlinalg.yield %y : {kind}\n}}",
    )


@pytest.mark.parametrize(
    "name", ["maximumf", "minimumf", "maxnumf", "minnumf", "maximumnumf", "addf", "mulf"]
)
@pytest.mark.parametrize("flags", ["", "fastmath<nnan>", "fastmath<ninf>"])
def test_a_reduction_in_one_call_agrees_with_its_op_applied_in_turn(name, flags):
    data = np.random.default_rng(3).choice(np.float32([0, -0.0, 1, -1, NAN, INF, -INF]), (600, 3))
    kind = "tensor<?xf32>"
    chain = (f"%m = arith.{name} %a, %b {flags} : {kind}", f"%r = arith.{name} %m, %c {flags} : {kind}")
    wanted = run(function(f"%a: {kind}, %b: {kind}, %c: {kind}", kind, *chain), *data.T)
    got = run(reduction("f32", name, flags), data[:, 1:], data[:, 0])
    np.testing.assert_array_equal(got.mask(), wanted.mask())
    kept = ~wanted.mask()
    np.testing.assert_array_equal(got.values[kept], wanted.values[kept])
    if not got.marks & ANY_ZERO:
        zeros = kept & (wanted.values == 0)
        np.testing.assert_array_equal(np.signbit(got.values[zeros]), np.signbit(wanted.values[zeros]))


def test_a_sum_may_overflow_in_some_order_before_but_must_in_every_order_after():
    text = reduction("i8", "addi", "overflow<nsw>")
    inputs = np.int8([[100, 27, 0], [100, 100, -100], [100, 28, 0]]), np.int8([0, 0, 0])
    assert run(text, *inputs, is_reference=True).mask().tolist() == [False, True, True]
    assert run(text, *inputs).mask().tolist() == [False, False, True]


@pytest.mark.parametrize(
    ("kind", "op", "flag", "rows"),
    [
        ("f32", "mulf", "fastmath<nnan>", np.float32([[1, 2], [1, NAN]])),
        ("i8", "muli", "overflow<nsw>", np.int8([[1, 2], [1, 64]])),
    ],
)
def test_a_contraction_keeps_the_flags_of_its_product(kind, op, flag, rows):
    generic = optimised(matmul(2, 2, 1, kind), "--linalg-generalize-named-ops")
    flagged = edited(generic, f"{op} %in, %in_0", f"{op} %in, %in_0 {flag}")
    result = run(flagged, rows, np.full((2, 1), 2, rows.dtype), np.zeros((2, 1), rows.dtype))
    assert (result.values[0, 0], result.mask().ravel().tolist()) == (6, [False, True])


def test_select_passes_on_the_poison_of_its_condition_and_of_its_choice_only():
    def selected(condition, kind="tensor<2xf32>"):
        lines = (f"%c = {condition}", f"%p = ub.poison : {kind}", f"%r = arith.select %c, %a, %p : {kind}")
        return run(function(f"%a: {kind}", kind, *lines), np.float32([1, 2])).mask().tolist()

    assert selected("arith.constant true") == [False, False]
    assert selected("arith.constant false") == selected("ub.poison : i1") == [True, True]


@pytest.mark.parametrize("name", ["arith.mulf", "arith.addf", "linalg.generic", "func.return"])
def test_an_attribute_that_is_not_read_gives_no_verdict_even_on_a_fast_path(name):
    program = load_text(optimised(matmul(2, 3, 2), "--linalg-generalize-named-ops")).program
    ops = [
        structs.replace(op, properties=", ".join(filter(None, (op.properties, "saturate"))))
        if op.name == name
        else op
        for op in program.ops.values()
    ]
    found = compare_programs(program, Program(ops))
    assert found.verdict == "unknown"
    assert f"{name}: its attribute saturate is not supported" in found.explanation


def test_an_encoding_that_is_not_read_gives_no_verdict():
    def negated(kind):
        return function(f"%a: {kind}", kind, f"%r = arith.negf %a : {kind}")

    sparse = negated("tensor<4xf32, #sparse_tensor.encoding<{map = (d0) -> (d0 : compressed)}>>")
    assert "#sparse_tensor.encoding of its type" in compared(sparse, sparse).explanation
    assert verdict(*[negated("tensor<4xf32, 3>")] * 2) == "same"


def test_a_switch_of_over_100_cases_takes_the_right_one():
    cases = ", ".join(f"{value}: ^out(%{'b' if value == -7 else 'a'} : i24)" for value in range(-60, 60))
    constants = ["%a = arith.constant 1 : i24", "%b = arith.constant 2 : i24"]
    text = function(
        "%x: i24",
        "i24",
        *constants,
        f"cf.switch %x : i24, [default: ^out(%x : i24), {cases}]",
        "^out(%r: i24):",
    )
    assert [run(text, np.int32(flag)).values for flag in (-7, 7, 99)] == [2, 1, 99]
    assert integers('dense<"0xF9FFFF070000"> : vector<2xi24>') == (-7, 7)


@pytest.mark.parametrize(
    "kind", ["i1", "i4", "i24", "i48", "index", "bf16", "f64", "f8E4M3FN", "f6E2M3FN", "f4E2M1FN"]
)
def test_a_constant_printed_as_hex_is_the_same_constant(kind):
    element, tensor = element_of(kind), f"tensor<120x{kind}>"
    values = element.from_bits(np.random.default_rng(1).integers(0, 2**64, 120, np.uint64))
    raw = values.view(f"u{values.itemsize}")
    listed = ", ".join(map(hex, raw) if element.is_float else map(str, values))
    text = function("", tensor, f"%r = arith.constant dense<[{listed}]> : {tensor}")
    assert run(text).values.tobytes() == run(optimised(text)).values.tobytes() == values.tobytes()


def test_literals_keep_every_bit():
    assert literal("0x7FA00001 : f32", element_of("f32"), ()).view(np.uint32) == 0x7FA00001
    assert np.flatnonzero(literal('dense<"0x0502">', element_of("i1"), (10,))).tolist() == [0, 2, 9]


def test_assumptions_are_unsigned_and_their_cases_go_together():
    text = function(
        "%a: i64, %b: i64",
        "i64",
        "%r, %s = util.assume.int %a[<umax = 3>, <udiv = 4>], %b[<umax = 0>, <umin = 1>] : i64, i64",
    )
    assert [run(text, *pair).values for pair in ((3, 0), (-4, -1))] == [3, -4]
    for pair in ((3, 1), (-1, 0)):
        with pytest.raises(UndefinedBehaviour):
            run(text, *pair)


def test_affine_overflow_rules_an_input_out():
    text = function("%a: index", "index", "%r = affine.apply affine_map<(d0) -> (d0 * 4)>(%a)")
    assert run(text, -3, is_reference=True).values == -12
    with pytest.raises(UndefinedBehaviour, match="overflow"):
        run(text, 2**61, is_reference=True)


@pytest.mark.parametrize(
    ("result", "op"),
    [
        ("vector<2xf32>", "vector.transfer_read %x[%zero, %zero], %one : tensor<?x?xf32>, vector<2xf32>"),
        (
            "tensor<?x?xf32>",
            "linalg.softmax dimension(1) ins(%x : tensor<?x?xf32>) outs(%x : tensor<?x?xf32>) -> tensor<?x?xf32>",
        ),
        (
            "tensor<?xf32>",
            "tensor.generate %zero {\n^bb0(%i: index):\n%e = tensor.extract %x[%zero, %zero] : tensor<?x?xf32>\ntensor.yield %e : f32\n} : tensor<?xf32>",
        ),
    ],
)
def test_an_empty_tensor_is_no_fault_where_nothing_is_read(result, op):
    constants = ["%zero = arith.constant 0 : index", "%one = arith.constant 1.0 : f32"]
    got = run(function("%x: tensor<?x?xf32>", result, *constants, f"%r = {op}"), np.zeros((2, 0), np.float32))
    assert got.values.ravel().tolist() == [1, 1] * result.startswith("vector")


def on_two_windows(op, shift):
    first, second = (f"memref<2x2xf32, strided<[4, 1], offset: {offset}>>" for offset in (0, shift))
    return function(
        "%m: memref<2x4xf32>",
        "f32",
        f"%a = memref.subview %m[0, 0] [2, 2] [1, 1] : memref<2x4xf32> to {first}",
        f"%b = memref.subview %m[0, {shift}] [2, 2] [1, 1] : memref<2x4xf32> to {second}",
        op.replace("A", first).replace("B", second),
        "%r = affine.load %b[1, 0] : " + second,
    )


@pytest.mark.parametrize(
    ("op", "by_shift"),
    [
        ("memref.copy %a, %b : A to B", [4, None, 4]),
        ("linalg.copy ins(%a : A) outs(%b : B)", [4, None, 4]),
        ("linalg.transpose ins(%a : A) outs(%b : B) permutation = [1, 0]", [None, None, 1]),
        ("linalg.matmul ins(%a, %a : A, A) outs(%b : B)", [None, None, 26]),
    ],
)
def test_operands_may_overlap_only_in_place(op, by_shift):
    def loaded(shift):
        try:
            return run(on_two_windows(op, shift), np.arange(8, dtype=np.float32).reshape(2, 4)).values
        except UndefinedBehaviour:
            return None

    assert list(map(loaded, range(3))) == by_shift


@pytest.mark.parametrize(("place", "expected"), [("%i", "same"), ("%zero", "unknown")])
def test_a_loop_made_parallel_must_be_free_of_races(place, expected):
    def doubled(loop):
        return f"""func.func @f(%m: memref<4xf32>) {{
          %zero = arith.constant 0 : index
          {loop} {{
            %x = memref.load %m[{place}] : memref<4xf32>
            %y = arith.addf %x, %x : f32
            memref.store %y, %m[%i] : memref<4xf32>
          }}
          return
        }}"""

    serial, parallel = doubled("affine.for %i = 0 to 4"), doubled("scf.forall (%i) in (4)")
    assert (verdict(serial, parallel), verdict(parallel, parallel)) == (expected, "same")


def test_a_reduction_called_parallel_and_a_new_alignment_give_no_verdict():
    generic = optimised(matmul(2, 3, 2), "--linalg-generalize-named-ops")
    assert verdict(generic, edited(generic, '"reduction"', '"parallel"')) == "unknown"
    low, high = (
        function(
            "%m: memref<4xf32>",
            "f32",
            f"%a = memref.assume_alignment %m, {size} : memref<4xf32>",
            "%r = affine.load %a[0] : memref<4xf32>",
        )
        for size in (16, 64)
    )
    assert (verdict(high, low), verdict(low, high)) == ("same", "unknown")
