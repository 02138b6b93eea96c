"""Rewrites of scalars and of memory that are right, and near ones that are wrong for few inputs."""

import pytest

from irscope.prover.outcome import Candidate, NoProof, Proved
from tests.prover.op_cases import function, spelled
from tests.prover.support import outcome

ONE = "%k = arith.constant 1 : I\n"
FIRST = "%i = arith.constant 0 : I\n"


def proof(signature, before, after):
    arguments, results = ([*map(spelled, side.split())] for side in signature.split("->"))
    return outcome(*(function(arguments, spelled(body), *results) for body in (before, after)))


def scalar(candidate, position=0):
    return candidate.inputs[position].elements[0][1]


def successor_is_larger(flag):
    return f"{ONE}%s = arith.addi %a, %k {flag} : I\n%r = arith.cmpi sgt, %s, %a : I"


def times(factor, text):
    return f"%k = arith.constant {factor} : {text}\n%r = arith.mulf %a, %k : {text}"


def plus(zero):
    return f"%k = arith.constant {zero} : f32\n%r = arith.addf %a, %k : f32"


def unchanged(text):
    return f"%t = arith.constant true\n%r = arith.select %t, %a, %a : {text}"


def test_an_index_wraps_around_unless_it_promises_not_to():
    always = "%r = arith.constant true"
    assert proof("I -> i1", successor_is_larger("overflow<nsw>"), always) == Proved()
    assert scalar(proof("I -> i1", successor_is_larger(""), always)) == 2**63 - 1


def test_a_size_that_passes_through_i8_is_refuted_at_a_large_size():
    size = FIRST + "%n = tensor.dim %a, %i : T1\n"
    narrowed = size + "%s = arith.index_castui %n : I to i8\n%r = arith.index_castui %s : i8 to I"
    assert proof("T1 -> I", size + "%r = arith.addi %n, %i : I", narrowed).inputs[0].sizes[0] >= 256


def test_a_special_case_for_one_value_is_found():
    special = """%k = arith.constant 12345 : i32
        %t = arith.constant 777 : i32
        %w = arith.xori %a, %k : i32
        %c = arith.cmpi eq, %w, %t : i32
        %r = arith.select %c, %k, %a : i32"""
    assert scalar(proof("i32 -> i32", unchanged("i32"), special)) == 13104


def test_a_factor_near_one_is_not_rounding():
    assert proof("bf16 -> bf16", times(1.0, "bf16"), unchanged("bf16")) == Proved()
    assert scalar(proof("bf16 -> bf16", times(1.0, "bf16"), times(1.0078125, "bf16"))) != 0


def test_only_the_negative_zero_adds_nothing():
    assert proof("f32 -> f32", plus("-0.0"), unchanged("f32")) == Proved()
    assert str(scalar(proof("f32 -> f32", plus("0.0"), unchanged("f32")))) == "-0.0"


@pytest.mark.parametrize(
    ("text", "op", "flag"),
    [
        ("i8", "addi", "overflow<nsw>"),
        ("I", "subi", "overflow<nuw>"),
        ("i8", "shli", "overflow<nuw>"),
        ("i8", "divsi", "exact"),
        ("f16", "mulf", "fastmath<nnan>"),
        ("f32", "addf", "fastmath<ninf>"),
    ],
)
def test_a_flag_that_makes_poison_may_go_but_not_come(text, op, flag):
    plain, flagged = (f"%r = arith.{op} %a, %b {each} : {text}" for each in ("", flag))
    assert proof(f"{text} {text} -> {text}", flagged, plain) == Proved()
    assert isinstance(proof(f"{text} {text} -> {text}", plain, flagged), Candidate)


@pytest.mark.parametrize("other", ["math.exp2 %a", "math.exp %a fastmath<afn>", "math.exp %b"])
def test_an_uninterpreted_function_equals_only_itself(other):
    assert isinstance(proof("f32 f32 -> f32", "%r = math.exp %a : f32", f"%r = {other} : f32"), Candidate)


@pytest.mark.parametrize(("text", "flag"), [("f32", "fastmath<fast>"), ("f8E5M2", "")])
def test_uninterpreted_comparisons_keep_their_predicates_apart(text, flag):
    less, greater = (f"%r = arith.cmpf {name}, %a, %b {flag} : {text}" for name in ("olt", "ogt"))
    assert isinstance(proof(f"{text} {text} -> i1", less, greater), Candidate)


def test_a_division_may_not_leave_its_branch():
    divide = "%q = arith.divui %a, %b : i8\n"
    guarded = f"%r = scf.if %c -> i8 {{ {divide} scf.yield %q : i8 }} else {{ scf.yield %a : i8 }}"
    hoisted = divide + "%r = arith.select %c, %q, %a : i8"
    assert proof("i8 i8 i1 -> i8", hoisted, guarded) == Proved()
    assert proof("i8 i8 i1 -> i8", guarded, hoisted).kind == "undefined behaviour"


def test_a_constant_nan_of_unusual_bits_has_no_proof():
    body = "%r = arith.constant 0xFFC00000 : f32"
    assert proof("f32 -> f32", body, body) == NoProof("attribute", "0xffc00000")


@pytest.mark.parametrize(
    ("before", "after", "expected"),
    [
        ("divui %a, %eight", "shrui %a, %three", True),
        ("floordivsi %a, %eight", "shrsi %a, %three", True),
        ("divsi %a, %eight", "shrsi %a, %three", False),
        ("muli %a, %eight", "shli %a, %three", True),
        ("remui %a, %eight", "andi %a, %seven", True),
        ("remsi %a, %eight", "andi %a, %seven", False),
    ],
)
def test_shifts_and_masks_of_an_index_are_arithmetic(before, after, expected):
    numbers = {"three": 3, "seven": 7, "eight": 8}
    start = "".join(f"%{name} = arith.constant {value} : index\n" for name, value in numbers.items())
    answer = proof("index -> index", *(f"{start}%r = arith.{use} : index" for use in (before, after)))
    assert isinstance(answer, Proved if expected else Candidate)


def test_an_integer_comes_back_from_an_index():
    body = "%i = arith.index_cast %a : i32 to index\n%r = arith.index_cast %i : index to i32"
    assert proof("i32 -> i32", body, "%r = arith.ori %a, %a : i32") == Proved()


def test_a_load_may_pass_a_store_only_if_they_cannot_alias():
    store, load = "memref.store %c, %a[%d] : M1\n", "%r = memref.load %b[%d] : {}\n"
    for other, element, expected in (("M1", "i32", Candidate), ("memref<?xi8>", "i8", Proved)):
        sides = store + load.format(other), load.format(other) + store
        assert isinstance(proof(f"M1 {other} i32 I -> {element}", *sides), expected)


@pytest.mark.parametrize("text", ["M2", "S2"])
def test_a_copy_may_go_through_a_new_buffer(text):
    direct = f"memref.copy %a, %b : {text} to {text}"
    staged = f"""{FIRST}{ONE}%n = memref.dim %a, %i : {text}
        %m = memref.dim %a, %k : {text}
        %t = memref.alloc(%n, %m) : M2
        memref.copy %a, %t : {text} to M2
        {{}}
        memref.copy %t, %b : M2 to {text}"""
    assert proof(f"{text} {text} ->", direct, staged.format("")) == Proved()
    assert (
        proof(f"{text} {text} ->", direct, staged.format("memref.dealloc %t : M2")).kind
        == "undefined behaviour"
    )
    # The arguments may overlap, which only the staged copy allows.
    assert proof(f"{text} {text} ->", staged.format(""), direct).kind == "undefined behaviour"


def test_a_subview_may_become_a_reinterpret_cast():
    load = FIRST + "%r = memref.load %v[%i] : S1"
    subview = "%v = memref.subview %a[%b] [%c] [2] : S1 to S1\n"
    expanded = """%m:4 = memref.extract_strided_metadata %a : S1 -> memref<i32>, I, I, I
        %o = affine.apply affine_map<()[o, b, s] -> ({})>()[%m#1, %b, %m#3]
        %s = affine.apply affine_map<()[s] -> (s * 2)>()[%m#3]
        %v = memref.reinterpret_cast %m#0 to offset: [%o], sizes: [%c], strides: [%s] : memref<i32> to S1
        """
    assert proof("S1 I I -> i32", subview + load, expanded.format("o + b * s") + load) == Proved()
    assert isinstance(proof("S1 I I -> i32", subview + load, expanded.format("o + b") + load), Candidate)


def test_a_collapse_needs_contiguous_dims():
    round_trip = f"""{FIRST}{ONE}%n = memref.dim %a, %i : S2
        %m = memref.dim %a, %k : S2
        %c = memref.collapse_shape %a [[0, 1]] : S2 into S1
        %r = memref.expand_shape %c [[0, 1]] output_shape [%n, %m] : S1 into S2"""
    assert proof("S2 -> S2", round_trip, unchanged("S2")) == Proved()
    assert proof("S2 -> S2", unchanged("S2"), round_trip).kind == "undefined behaviour"
