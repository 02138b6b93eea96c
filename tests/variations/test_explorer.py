from functools import cache
from itertools import islice

import pytest

from benchmarks.variations import ORDINARY
from irscope.bindings.parse import is_valid
from irscope.equivalence.compare import compare_programs
from irscope.lit.cases import cases_of
from irscope.loading.load import load_text
from irscope.variations.edits.edit import Kind
from irscope.variations.explorer import Explorer, functions_in
from irscope.variations.features import features
from irscope.variations.promises import promise_in
from irscope.variations.sketch import CannotVary

TEXTS = {case.name[1:]: case.text for case in cases_of(ORDINARY.read_text()) if "transform." not in case.text}
TEXTS["late"] = (
    TEXTS["expand_of_pad"].replace("[2, 3, 7]", "[%n, 3, 7]").replace("%v: f32", "%v: f32, %n: index")
)
TEXTS["late"] = TEXTS["late"].replace("<6x", "<?x").replace("<2x3", "<?x3")


def explorer_of(text, seed=0):
    program = load_text(text).program
    return Explorer(program, functions_in(program)[0], seed)


@cache
def singles(name):
    return {each.words: each for each in explorer_of(TEXTS[name]).singles()}


def test_every_kind_gives_valid_ir_that_is_defined():
    valid = [each for name in TEXTS for each in singles(name).values() if is_valid(each.text)]
    assert len(valid) > 0.9 * sum(len(singles(name)) for name in TEXTS)
    by_kind = {kind: [each for each in valid if each.made_by[0].kind is kind] for kind in Kind}
    assert all(by_kind.values())
    for each in (each for some in by_kind.values() for each in some[:: len(some) // 3 + 1]):
        program = load_text(each.text).program
        assert compare_programs(program, program).verdict == "same", each.text


@pytest.mark.parametrize(
    ("name", "words", "types"),
    [
        ("pad_of_pad", "dim 0 of %x is 1", {"%a": "2", "%b": "5"}),
        ("pack_of_pad", "dim 1 of %x is dynamic", {"%p": "2x?", "%q": "2x?x4"}),
        ("pack_of_pad", "the tile size of dim 1 of %q is scalable", {"%p": "2x8", "%q": "2x?x?"}),
        ("pack_of_pad", "dim 1 of %p is not a multiple of its tile", {"%x": "2x6", "%q": "2x2x4"}),
        ("pack_of_pad", "there is a new last dim of size 3", {"%p": "2x8x3", "%q": "2x2x3x4"}),
        ("pad_of_unpack", "outer_dims_perm of %u is [1, 0]", {"%x": "3x2x4", "%u": "2x9", "%p": "4x9"}),
        ("insert_pad_into_fill", "%r is rank-reducing, as %f has a new first dim", {"%p": "4", "%r": "3x9"}),
        ("load_of_collapse", "%m has an offset", {"%c": "12"}),
    ],
)
def test_types_follow(name, words, types):
    found = singles(name)[words]
    assert is_valid(found.text)
    assert {value: found.sketch.types[value][7:].partition("xf32")[0] for value in types} == types


@pytest.mark.parametrize(
    "kind", [Kind.DYNAMIC, Kind.STRIDE, Kind.NOFOLD, Kind.INDEXED_VALUE, Kind.SECOND_USE]
)
def test_a_variation_has_the_feature_that_its_case_lacks(kind):
    explorer = explorer_of(TEXTS["insert_pad_into_fill"])
    varied = next(each for each in explorer.singles() if each.made_by[0].kind is kind)
    assert (kind.value, "") in features(varied.sketch) - features(explorer.root.sketch)


def test_a_seed_repeats_and_no_text_does():
    def pairs(seed):
        explorer = explorer_of(TEXTS["pad_of_pad"], seed)
        return list(islice(explorer.further([(each, 1.0) for each in explorer.singles()]), 30))

    first, again, other = ([each.text for each in pairs(seed)] for seed in (0, 0, 1))
    assert first == again != other
    assert len(set(first)) == 30


def test_a_case_that_is_never_defined_is_not_varied():
    text = """func.func @f(%x: tensor<4xf32>) -> tensor<5xf32> {
      %a = tensor.cast %x : tensor<4xf32> to tensor<?xf32>
      %c9 = arith.constant 9 : index
      %e = tensor.extract_slice %a[0] [%c9] [1] : tensor<?xf32> to tensor<?xf32>
      %b = tensor.cast %e : tensor<?xf32> to tensor<5xf32>
      return %b : tensor<5xf32>
    }"""
    with pytest.raises(CannotVary, match="defined"):
        explorer_of(text)


def test_sizes_stay_where_a_schedule_vouches_for_them():
    schedule = """module attributes {transform.with_named_sequence} {
      transform.named_sequence @__transform_main(%op: !transform.any_op) {
        transform.structured.vectorize %op vector_sizes [16] : !transform.any_op
        transform.yield
      }
    }"""
    made = list(explorer_of(TEXTS["pad_of_pad"] + schedule).singles())
    assert {each.sketch.shaped("%b").shape for each in made} == {(9,)}


def test_a_promise_is_seen_in_a_flag_a_library_or_a_later_line(tmp_path):
    schedule = "transform.structured.vectorize %op\n  vector_sizes [16] : !transform.any_op"
    (tmp_path / "library.mlir").write_text(schedule)
    preload = f"--transform-preload-library=transform-library-paths={tmp_path}/library.mlir"
    assert promise_in(schedule, []) == promise_in("", [preload]) == "vector_sizes"
    assert promise_in("", ["--narrow=bits=8 assume-aligned=true"]) == "assume-aligned"
    assert not promise_in("%assume_0 = memref.assume_alignment %m, 8", ["--narrow=assume-aligned=false"])
