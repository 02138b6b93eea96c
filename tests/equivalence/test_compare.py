import re

import pytest

from tests.equivalence.support import compared, edited, matmul, max_of_padded, optimised

FOLD_INTO_PACK = """
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !transform.any_op {transform.readonly}) {
    %f = transform.structured.match ops{["func.func"]} in %root : (!transform.any_op) -> !transform.any_op
    transform.apply_patterns to %f { transform.apply_patterns.tensor.fold_into_pack_and_unpack } : !transform.any_op
    transform.yield
  }
}"""
BLOCK_PACK = "--linalg-block-pack-matmul=block-factors=32,16,64"


@pytest.mark.parametrize(
    ("case", "flag", "counterexample"),
    [
        ("insert_pad_stride", "--canonicalize", r"differs at \[2\]: expected"),
        ("pack_splat_runtime_pad", "--canonicalize", r"differs at \[1, 1\]: expected .*, got 5.0"),
        ("fake_transpose", "--transform-interpreter", r"differs at \[0, 0, 0\]"),
        ("collapse_runtime_unit", "--expand-strided-metadata", r"%a is 2x1.*strides \[4, 1\].*%i = 1"),
        ("unpack_pack_shorter", "--canonicalize", r"another shape: expected 5, got 8\n.*%n = 5"),
    ],
)
def test_upstream_faults_are_different(cases, case, flag, counterexample):
    (path,) = (cases / "upstream-faults").glob(f"{case}.mlir")
    text = path.read_text()
    verdict = compared(text, optimised(text + FOLD_INTO_PACK * (case == "fake_transpose"), flag))
    assert verdict.verdict == "different"
    assert re.search(counterexample, verdict.explanation)
    assert compared(text, text).verdict == "same"


@pytest.mark.parametrize("size", ["5", "1000", "?"])
@pytest.mark.parametrize(("padding", "expected"), [("0.0", "different"), ("0xFF800000", "same")])
def test_only_minus_infinity_may_pad_a_max(size, padding, expected):
    assert compared(max_of_padded(None, size), max_of_padded(padding, size)).verdict == expected


@pytest.mark.parametrize(
    "text",
    [
        matmul(100, 300, 70),
        matmul("?", "?", "?"),
        matmul(33, 200, 17, "bf16"),
        matmul(9, 70, 5, "i8"),
        matmul(40, 500, 1, "f64"),
    ],
    ids=["f32", "dynamic", "bf16", "i8", "f64"],
)
def test_block_packed_matmul_is_same_unless_it_pads_with_ones(text):
    packed = optimised(text, BLOCK_PACK)
    verdict = compared(text, packed)
    assert (verdict.verdict, "linalg.pack" in packed) == ("same", True)
    assert re.search(r"same on \d+ runs", verdict.explanation)
    wrong = re.sub(r"constant 0(\.0+e\+00)? : (?!index)", r"constant 1\1 : ", packed)
    assert compared(text, wrong).verdict == "different"


def scalars(body, arguments="%a: f32, %b: f32", result="f32"):
    return f"func.func @f({arguments}) -> {result} {{\n{body}\nreturn %r : {result}\n}}"


def test_moved_data_gets_no_tolerance():
    one, next_up = (scalars(f"%r = arith.constant {bits} : f32") for bits in ("0x3F800000", "0x3F800001"))
    assert compared(one, next_up).verdict == "different"


def test_rounding_that_cancellation_magnifies_is_still_same():
    shifted = (
        "%big = arith.constant 1.0e8 : f32\n%s = arith.addf %a, %big : f32\n%r = arith.subf %s, %big : f32"
    )
    reordered = (
        "%big = arith.constant 1.0e8 : f32\n%s = arith.subf %big, %big : f32\n%r = arith.addf %a, %s : f32"
    )
    assert compared(scalars(shifted), scalars(reordered)).verdict == "same"


def test_a_small_arithmetic_error_is_different():
    text = scalars("%c = arith.constant 3.0 : f32\n%r = arith.mulf %a, %c : f32")
    assert compared(text, edited(text, "3.0", "3.0001")).verdict == "different"


def test_undefined_elements_may_be_refined_but_not_introduced():
    empty, splat = (
        scalars(f"%r = {op} : tensor<3xf32>", result="tensor<3xf32>")
        for op in ("tensor.empty()", "tensor.splat %a")
    )
    assert compared(empty, splat).verdict == "same"
    assert "got an undefined value" in compared(splat, empty).explanation


def test_accumulating_into_an_empty_tensor_is_undefined():
    text = max_of_padded(None)
    assert "got an undefined value" in compared(text, edited(text, "outs(%init", "outs(%e")).explanation


def test_new_undefined_behaviour_is_different_and_old_is_skipped():
    signature = "%x: tensor<?xf32>, %i: index"
    plain = scalars("%r = tensor.extract %x[%i] : tensor<?xf32>", signature)
    also_next = (
        "%j = affine.apply affine_map<(d0) -> (d0 + 1)>(%i)\n%n = tensor.extract %x[%j] : tensor<?xf32>\n%r ="
    )
    greedy = edited(plain, "%r =", also_next)
    verdict = compared(plain, greedy)
    assert verdict.verdict == "different"
    assert "index 1 is outside dim 0, of size 1" in verdict.explanation
    assert compared(greedy, plain).verdict == "same"


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        (scalars('%r = "my.op"(%a) : (f32) -> f32'), "%r = my.op: "),
        (
            scalars("%r = call @g() : () -> f32")
            + "\nfunc.func private @g() -> f32 attributes {llvm.readnone}",
            "@g has no body",
        ),
        (matmul(100000, 100000, 1), "too large to run"),
        (
            scalars("%z = arith.constant 0 : i32\n%r = arith.divsi %a, %z : i32", "%a: i32", "i32"),
            "divides by zero",
        ),
        (scalars("%n = arith.constant -1.0 : f32\n%r = math.sqrt %n : f32"), "every result is NaN"),
        ("func.func private @g()", "no function"),
    ],
)
def test_what_cannot_be_run_is_unknown_with_the_reason(text, reason):
    verdict = compared(text, text)
    assert verdict.verdict == "unknown"
    assert reason in verdict.explanation


def test_an_endless_loop_meets_the_time_limit():
    text = "func.func @f() {\ncf.br ^again\n^again:\ncf.br ^again\n}"
    assert "time limit" in compared(text, text, seconds=0.05).explanation


def test_endless_recursion_is_unknown():
    text = scalars("%r = call @f(%a, %b) : (f32, f32) -> f32")
    assert compared(text, text).verdict == "unknown"


@pytest.mark.parametrize(
    ("text", "old", "new", "seen"),
    [
        (
            "func.func @f(%m: memref<2xf32>, %v: f32) {\n%i = arith.constant 0 : index\nmemref.store %v, %m[%i] : memref<2xf32>\nreturn\n}",
            "constant 0",
            "constant 1",
            "the memory of %m",
        ),
        (
            "func.func @f(%v: f32, %w: f32) {\nvector.print %v : f32\nreturn\n}",
            "print %v",
            "print %w",
            "print 1",
        ),
        (
            "func.func @f(%v: f32) {\nvector.print %v : f32\nreturn\n}",
            "vector.print %v : f32",
            "",
            "expected 1 prints",
        ),
        (
            "memref.global @g : memref<f32> = dense<9.0>\nfunc.func @f(%v: f32) {\n%g = memref.get_global @g : memref<f32>\nmemref.store %v, %g[] : memref<f32>\nreturn\n}",
            "memref.store %v, %g[] : memref<f32>",
            "",
            "the memory of @g",
        ),
    ],
)
def test_effects_are_compared(text, old, new, seen):
    assert compared(text, text).verdict == "same"
    verdict = compared(text, edited(text, old, new))
    assert verdict.verdict == "different"
    assert seen in verdict.explanation


@pytest.mark.parametrize("layout", ["strided<[?], offset: ?>", "affine_map<(d0)[s0, s1] -> (d0 * s1 + s0)>"])
def test_an_open_stride_is_not_always_one(layout):
    kind = f"memref<4xf32, {layout}>"
    stride = scalars(
        f"%b, %o, %n, %r = memref.extract_strided_metadata %m : {kind} -> memref<f32>, index, index, index",
        f"%m: {kind}",
        "index",
    )
    assert (
        "expected 2, got 1"
        in compared(stride, scalars("%r = arith.constant 1 : index", f"%m: {kind}", "index")).explanation
    )


def test_several_vscales_are_tried():
    scalable, fixed = (
        scalars(f"%r = {op}", "", "index") for op in ("vector.vscale", "arith.constant 1 : index")
    )
    assert "vscale = 2" in compared(scalable, fixed).explanation


def test_functions_pair_by_name_and_a_lone_one_pairs_anyway():
    add, sub = (scalars(f"%r = arith.{name}f %a, %b : f32") for name in ("add", "sub"))
    other = edited(sub, "@f", "@g")
    assert compared(f"{add}\n{other}", f"{other}\n{add}").verdict == "same"
    assert compared(add, other).verdict == "different"
    assert compared(sub, other).verdict == "same"
    missing = compared(f"{add}\n{other}", add)
    assert (missing.verdict, missing.explanation.partition("\n")[0]) == (
        "unknown",
        "@g is missing from the later IR",
    )


def test_a_fragment_takes_its_inputs_by_name():
    fragment = "%s = arith.subf %a, %b : f32\n%r = arith.negf %s : f32"
    assert compared(fragment, "%r = arith.subf %b, %a : f32").verdict == "same"
    assert compared(fragment, "%r = arith.subf %a, %b : f32").verdict == "different"


def test_a_bufferized_function_takes_the_same_inputs():
    text = matmul(3, 4, 2)
    lowered = optimised(
        text,
        "--one-shot-bufferize=bufferize-function-boundaries",
        "--convert-linalg-to-loops",
        "--convert-scf-to-cf",
    )
    assert compared(text, lowered).verdict == "same"
    assert compared(text, edited(lowered, "arith.addf", "arith.subf")).verdict == "different"


def constant(attribute, size=2, resource=""):
    kind = f"tensor<{size}xf32>"
    section = (
        f'\n{{-#\n  dialect_resources: {{ builtin: {{ w: "0x04000000{resource}" }} }}\n#-}}\n'
        if resource
        else ""
    )
    return scalars(f"%r = arith.constant {attribute} : {kind}", "", kind) + section


def test_elided_data_alone_is_never_different():
    elided = constant("dense_resource<w>")
    assert compared(elided, elided).verdict == "same"
    for other in ("dense_resource<__elided__>", "dense<[1.0, 2.0]>"):
        assert compared(elided, constant(other)).verdict == "unknown"
        assert compared(constant(other), elided).verdict == "unknown"
    negated = edited(elided, "return %r", "%n = arith.negf %r : tensor<2xf32>\nreturn %n")
    assert compared(elided, negated).verdict == "different"


@pytest.mark.parametrize("size", [2, 4096])
def test_resources_and_large_literals_are_read(size):
    ones = constant("dense<1.0>", size)
    for last, expected in (("0000803F", "same"), ("00000040", "different")):
        digits = "0000803F" * (size - 1) + last
        assert compared(constant("dense_resource<w>", size, digits), ones).verdict == expected
        assert compared(constant(f'dense<"0x{digits}">', size), ones).verdict == expected


def test_a_body_with_effects_runs_once_for_each_element():
    text = """func.func @f(%x: tensor<3xf32>) {
      %r = linalg.generic {indexing_maps = [affine_map<(i) -> (i)>], iterator_types = ["parallel"]} outs(%x : tensor<3xf32>) {
      ^bb0(%v: f32):
        vector.print %v : f32
        linalg.yield %v : f32
      } -> tensor<3xf32>
      return
    }"""
    assert (
        compared(text, optimised(text, "--one-shot-bufferize", "--convert-linalg-to-loops")).verdict == "same"
    )


def test_what_an_iree_test_checks_is_compared():
    text = """func.func @f() {
      %c = flow.tensor.dynamic_constant dense<[1, 2]> : tensor<2xi32> -> tensor<?xi32>
      %b = util.optimization_barrier %c : tensor<?xi32>
      %s = tensor.cast %b : tensor<?xi32> to tensor<2xi32>
      check.expect_eq_const(%s, dense<7> : tensor<2xi32>) : tensor<2xi32>
      return
    }"""
    assert compared(text, optimised(text, "--canonicalize")).verdict == "same"
    assert "differs at [1]: expected 2, got 3" in compared(text, edited(text, "[1, 2]", "[1, 3]")).explanation
