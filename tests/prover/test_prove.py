import pytest

from irscope.prover.outcome import Candidate, NoProof, Proved
from irscope.prover.prove import prove
from tests.equivalence.support import matmul, optimised
from tests.prover.programs import PACK, function, lowered_pack, packing, padded
from tests.prover.support import SECONDS, outcome, sides

FOLD_INTO_PACK = """
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !transform.any_op {transform.readonly}) {
    %f = transform.structured.match ops{["func.func"]} in %root : (!transform.any_op) -> !transform.any_op
    transform.apply_patterns to %f {
      transform.apply_patterns.tensor.fold_into_pack_and_unpack
    } : !transform.any_op
    transform.yield
  }
}"""
TILES = {
    "static": "%t = arith.constant 8 : index",
    "dynamic": "%t = arith.addi %n, %c0 : index",
    "scalable": "%s = vector.vscale\n%c8 = arith.constant 8 : index\n%t = arith.muli %s, %c8 : index",
}
VECTOR = "tensor<?xf32>"


def on_vector(body):
    return function(
        f"%x: {VECTOR}, %v: f32, %n: index", f"%size = tensor.dim %x, %c0 : {VECTOR}\n{body}", VECTOR
    )


SAME = on_vector(f"%r = tensor.cast %x : {VECTOR} to {VECTOR}")
EMPTY = on_vector(f"%r = tensor.empty(%size) : {VECTOR}")


@pytest.mark.parametrize("tile", TILES)
def test_a_lowered_pack_is_proved_unless_it_pads_low(tile):
    before = packing(TILES[tile], PACK)
    assert outcome(before, packing(TILES[tile], lowered_pack("0, 0", "0, %rest"))) == Proved()
    wrong = outcome(before, packing(TILES[tile], lowered_pack("0, %rest", "0, 0")))
    assert wrong.kind == "element"
    assert max(wrong.inputs[0].sizes) <= 4
    assert (wrong.vscale is not None) == (tile == "scalable")


@pytest.mark.parametrize(
    ("case", "flag", "kind"),
    [
        ("insert_pad_stride", "--canonicalize", "element"),
        ("pack_splat_runtime_pad", "--canonicalize", "element"),
        ("fake_transpose", "--transform-interpreter", "element"),
        ("collapse_runtime_unit", "--expand-strided-metadata", "element"),
        ("unpack_pack_shorter", "--canonicalize", "shape"),
    ],
)
def test_upstream_faults_are_refuted(cases, case, flag, kind):
    text = (cases / "upstream-faults" / f"{case}.mlir").read_text().partition("memref.global")[0]
    assert outcome(text, optimised(text + FOLD_INTO_PACK * (case == "fake_transpose"), flag)).kind == kind
    assert outcome(text, text) == Proved()


@pytest.mark.parametrize("sizes", [(100, 300, 70), ("?", "?", "?")])
def test_a_block_packed_matmul_is_proved_up_to_the_sign_of_zero(sizes):
    text = matmul(*sizes)
    packed = optimised(text, "--linalg-block-pack-matmul=block-factors=32,16,64")
    assert outcome(text, packed) == Proved(("sign of zero",))
    assert isinstance(outcome(text, packed.replace("constant 0.000000e+00", "constant 1.0")), Candidate)


def test_an_undefined_element_may_become_defined_but_not_the_reverse():
    assert outcome(EMPTY, SAME) == Proved()
    assert outcome(SAME, EMPTY).kind == "element"


def test_undefined_behaviour_may_go_but_not_come():
    reading = on_vector(
        f"%first = tensor.extract %x[%c0] : {VECTOR}\n%r = tensor.cast %x : {VECTOR} to {VECTOR}"
    )
    assert outcome(reading, SAME) == Proved()
    wrong = outcome(SAME, reading)
    assert (wrong.kind, wrong.inputs[0].sizes) == ("undefined behaviour", (0,))


def test_a_pad_value_sees_the_index_of_the_padded_tensor():
    def numbered(index):
        body = f"%i = affine.apply affine_map<(d0)[s0] -> ({index})>(%r0)[%n]\n"
        body += "%j = arith.index_cast %i : index to i32\n%f = arith.sitofp %j : i32 to f32\ntensor.yield %f"
        return on_vector(
            padded("r", "%x", "%n", "1", "%v", "?xf32", "?xf32").replace("tensor.yield %v", body)
        )

    assert outcome(numbered("d0"), numbered("(d0 floordiv 2) * 2 + d0 mod 2")) == Proved()
    assert outcome(numbered("d0"), numbered("d0 - s0")).kind == "element"


def test_ir_that_is_never_defined_proves_nothing():
    never = on_vector(
        f"%past = tensor.extract %x[%size] : {VECTOR}\n%r = tensor.cast %x : {VECTOR} to {VECTOR}"
    )
    assert outcome(never, EMPTY) == NoProof("vacuous")


def test_a_body_that_is_never_defined_proves_nothing():
    body = """%r = tensor.generate {
      ^bb0(%i: index):
        %e = tensor.extract %x[%i] : tensor<3xf32>
        tensor.yield %e : f32
    } : tensor<4xf32>"""
    text = function("%x: tensor<3xf32>", body, "tensor<4xf32>")
    assert outcome(text, text) == NoProof("vacuous")


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        (f'%r = "some.op"(%x) : ({VECTOR}) -> {VECTOR}', NoProof("op", "some.op")),
        (
            f"%w = vector.broadcast %v : f32 to vector<2xf32>\n%r = tensor.empty(%n) : {VECTOR}",
            NoProof("op", "vector.broadcast"),
        ),
        (
            f'%e = tensor.empty() : tensor<2xf32, "a">\n%r = tensor.empty(%n) : {VECTOR}',
            NoProof("type", 'tensor<2xf32, "a">'),
        ),
        (
            f"%k = arith.constant dense_resource<__elided__> : tensor<2xf32>\n%r = tensor.empty(%n) : {VECTOR}",
            NoProof("attribute", "value"),
        ),
    ],
)
def test_what_is_not_modelled_has_no_proof(body, expected):
    assert outcome(on_vector(body), on_vector(body)) == expected


def test_long_constants_are_equal_only_by_their_text():
    def constant(last):
        numbers = ", ".join(map(str, [*range(2000), last]))
        return function("", f"%r = arith.constant dense<[{numbers}]> : tensor<2001xi32>", "tensor<2001xi32>")

    assert outcome(constant(1), constant(1)) == Proved()
    assert not isinstance(outcome(constant(1), constant(2)), Proved)


def test_no_time_gives_no_proof():
    assert outcome(SAME, SAME, seconds=-1) == NoProof("undecided")


def test_a_counterexample_does_not_depend_on_earlier_proofs():
    pair = packing(TILES["dynamic"], PACK), packing(TILES["dynamic"], lowered_pack("0, %rest", "0, 0"))
    first = outcome(*pair)
    outcome(SAME, EMPTY)
    assert repr(outcome(*pair)) == repr(first)


def test_an_input_that_other_ops_compute_may_be_undefined():
    before, after = sides(
        function("%a: i32", "%r = arith.constant 0 : i32", "i32"),
        function("%a: i32", "%r = arith.subi %a, %a : i32", "i32"),
    )
    assert prove(before, after, SECONDS) == Proved()
    assert prove(before._replace(computed=(0,)), after, SECONDS).kind == "element"


def test_elided_constants_are_told_apart_by_their_ops():
    def returning(name):
        constants = (
            f"%{each} = arith.constant dense_resource<__elided__> : tensor<2xf32>\n" for each in "ab"
        )
        body = f"{''.join(constants)}%r = tensor.cast %{name} : tensor<2xf32> to {VECTOR}"
        return sides(*[function("", body, VECTOR)] * 2)[0]._replace(shares_ids=True)

    assert prove(returning("a"), returning("a"), SECONDS) == Proved()
    assert prove(returning("a"), returning("b"), SECONDS).kind == "element"
