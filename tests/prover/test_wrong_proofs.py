"""Wrong rewrites that a slightly too hopeful prover would pass."""

import pytest

from irscope.prover.outcome import Candidate, NoProof, Proved
from irscope.prover.prove import prove
from tests.equivalence.support import decided
from tests.prover.programs import function
from tests.prover.support import SECONDS, outcome, sides

FOUR, ANY = "tensor<4xi32>", "tensor<?xi32>"


def compared(arguments, result, *bodies):
    return outcome(*(function(arguments, body, result) for body in bodies))


def test_steps_are_not_paired_by_a_shift_that_follows_the_accumulator():
    def chase(step):
        return f"""%c4 = arith.constant 4 : index
        %r = linalg.generic {{indexing_maps = [affine_map<(k) -> (k)>, affine_map<(k) -> ()>],
          iterator_types = ["reduction"]}} ins(%x : {FOUR}) outs(%init : tensor<i32>) {{
          ^bb0(%in: i32, %acc: i32):
            %k = linalg.index 0 : index
            %a = arith.index_cast %acc : i32 to index
            {step}
            linalg.yield %next : i32
        }} -> tensor<i32>"""

    ahead = f"""%at = arith.addi %k, %a : index
      %fits = arith.cmpi ult, %at, %c4 : index
      %next = scf.if %fits -> i32 {{
        %found = tensor.extract %x[%at] : {FOUR}
        scf.yield %found : i32
      }} else {{
        scf.yield %acc : i32
      }}"""
    here = """%at = arith.subi %k, %a : index
      %fits = arith.cmpi ult, %at, %c4 : index
      %next = arith.select %fits, %in, %acc : i32"""
    found = compared(f"%x: {FOUR}, %init: tensor<i32>", "tensor<i32>", chase(ahead), chase(here))
    assert not isinstance(found, Proved)


def test_a_slice_that_is_read_may_have_a_stride_of_zero():
    taking = f"%r = tensor.extract_slice %x[0] [2] [%stride] : {FOUR} to tensor<2xi32>"
    at_least_one = "%m = arith.maxsi %stride, %c1 : index\n" + taking.replace("%stride", "%m")
    assert compared(f"%x: {FOUR}, %stride: index", "tensor<2xi32>", taking, at_least_one).kind == "element"


@pytest.mark.parametrize(
    "scaled",
    [
        f"%big = arith.constant {2**62} : index\n%m = arith.muli %x, %big : index",
        f"%m = affine.apply affine_map<(d0) -> (d0 * {2**62})>(%x)",
    ],
)
def test_a_product_that_overflows_at_once_is_not_assumed_to_fit(scaled):
    back = f"\n%r = affine.apply affine_map<(d0) -> (d0 floordiv {2**62})>(%m)"
    found = compared("%x: index", "index", "%r = arith.addi %x, %c0 : index", scaled + back)
    assert isinstance(found, Candidate)


def test_ir_that_is_defined_only_on_empty_tensors_proves_nothing():
    past_the_end = f"""%n = tensor.dim %x, %c0 : {ANY}
      %r = tensor.extract_slice %x[1] [%n] [1] : {ANY} to {ANY}"""
    assert compared(f"%x: {ANY}", ANY, past_the_end, f"%r = arith.muli %x, %x : {ANY}") == NoProof("vacuous")


def test_a_result_computed_from_undefined_contents_proves_nothing():
    masked = f"""%e = tensor.empty() : {FOUR}
      %zero = arith.constant dense<0> : {FOUR}
      %r = arith.andi %e, %zero : {FOUR}"""
    assert compared("", FOUR, masked, f"%r = arith.constant dense<7> : {FOUR}") == NoProof("vacuous")


def test_an_op_in_a_function_is_not_skipped_for_having_a_name():
    plain = "%r = arith.addi %c0, %c1 : index"
    named = '"some.effect"() {sym_name = "a"} : () -> ()\n' + plain
    assert compared("", "index", plain, named) == NoProof("op", "some.effect")


def test_a_step_may_point_a_constant_at_another_resource():
    def returning(name):
        text = function("", f"%r = arith.constant dense_resource<{name}> : {FOUR}", FOUR)
        return sides(text, text)[0]._replace(shares_ids=True)

    assert isinstance(prove(returning("first"), returning("second"), SECONDS), Candidate)


def test_sparse_constants_are_equal_only_by_their_text_and_shape():
    def flattened(value, shape):
        return f"""%s = arith.constant sparse<[[1, 1]], [{value}]> : tensor<{shape}xi32>
          %r = tensor.collapse_shape %s [[0, 1]] : tensor<{shape}xi32> into tensor<6xi32>"""

    first = flattened(5, "2x3")
    assert compared("", "tensor<6xi32>", first, first) == Proved()
    for other in (flattened(6, "2x3"), flattened(5, "3x2")):
        assert isinstance(compared("", "tensor<6xi32>", first, other), Candidate)


def test_a_softmax_of_one_small_float_type_is_not_that_of_another():
    one, other = "tensor<4xf8E5M2>", "tensor<4xf8E4M3FN>"
    softmax = "linalg.softmax dimension(0) ins({0} : {1}) outs({0} : {1}) -> {1}".format
    cast = f"arith.bitcast {{}} : {one} to {other}".format
    before, after = (
        f"func.func @f(%x: {one}) -> {other} {{\n%y = {first}\n%r = {second}\nreturn %r : {other}\n}}"
        for first, second in ((softmax("%x", one), cast("%y")), (cast("%x"), softmax("%y", other)))
    )
    assert not isinstance(outcome(before, after), Proved)


def test_no_machine_has_a_vscale_that_overflows_a_tile():
    before = """func.func @f() -> index {
      %v = vector.vscale
      %c4 = arith.constant 4 : index
      %tile = arith.muli %v, %c4 : index
      %count = arith.divui %tile, %c4 : index
      return %v : index
    }"""
    assert outcome(before, before.replace("return %v", "return %count")) == Proved()


def test_a_returned_buffer_keeps_its_alignment():
    aligned = """func.func @f(%v: f32) -> memref<4xf32> {
      %m = memref.alloc() {alignment = 64} : memref<4xf32>
      linalg.fill ins(%v : f32) outs(%m : memref<4xf32>)
      return %m : memref<4xf32>
    }"""
    plain = aligned.replace("{alignment = 64}", "")
    lost = decided(aligned, plain)
    assert lost.verdict == "unknown" and "aligned to 64 bytes" in lost.explanation
    assert decided(plain, aligned).kind == "proved"
