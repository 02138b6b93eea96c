import pytest

from irscope.loading.load import load_text
from tests.equivalence.support import compared
from tests.patterns.sketch import refusal, stepped

SKEWED = "affine_map<(d0, d1) -> (d0 * 4 + d1)>"


def chain(first, *links):
    """Each link is an op's text up to its types, and its result type."""
    lines, before = [], first
    for at, (text, after) in enumerate(links):
        word = "to" if text == "cast" else "into"
        name, _, rest = text.partition(" ")
        lines.append(f"%m{at + 1} = memref.{name} %m{at} {rest} : memref<{before}> {word} memref<{after}>\n")
        before = after
    body = f"{''.join(lines)}return %m{len(links)} : memref<{before}>"
    loaded = load_text(f"func.func @f(%m0: memref<{first}>, %n: index) -> memref<{before}> {{\n{body}\n}}")
    assert loaded.verified
    return loaded.program


def fault(cases, name):
    return load_text((cases / "upstream-faults" / f"{name}.mlir").read_text()).program


def test_a_collapse_tests_a_dynamic_size_before_it_takes_the_stride(cases):
    text = stepped(fault(cases, "collapse_runtime_unit"), "lower-memref-collapse").text()
    assert "%is_unit = arith.cmpi eq, %size1, %c1" in text
    assert "arith.select %is_unit, %c4, %c1" in text


@pytest.mark.parametrize(
    ("source", "result", "strides"),
    [
        ("?x?xf32", "?xf32", "[1]"),
        ("3x1xf32, strided<[4, 1], offset: 2>", "3xf32, strided<[4], offset: 2>", "[4]"),
        ("?x2xf32, strided<[?, ?], offset: ?>", "?xf32, strided<[?], offset: ?>", "[%stride1]"),
    ],
)
def test_a_collapse_whose_stride_needs_no_test(source, result, strides):
    text = stepped(chain(source, ("collapse_shape [[0, 1]]", result)), "lower-memref-collapse").text()
    assert f"strides: {strides}" in text
    assert "select" not in text


def test_the_stride_of_a_group_of_unit_dims_is_not_blamed():
    before = """
func.func @f(%m: memref<?x?xf32, strided<[4, 1]>>) -> index {
  %c = memref.collapse_shape %m [[0, 1]] : memref<?x?xf32, strided<[4, 1]>> into memref<?xf32, strided<[?]>>
  %all:4 = memref.extract_strided_metadata %c : memref<?xf32, strided<[?]>> -> memref<f32>, index, index, index
  return %all#3 : index
}"""
    after = stepped(load_text(before).program, "lower-memref-collapse").text()
    assert compared(before, after).verdict == "same"


def test_an_expand_with_two_dynamic_dims(cases):
    text = stepped(fault(cases, "expand_two_dynamic"), "lower-memref-expand").text()
    assert "(d0 * 2)>(%n)" in text
    assert "sizes: [%n, %n], strides: [%n_1, 2]" in text


def test_metadata_is_read_from_the_source_and_only_what_is_used_is_computed():
    program = load_text("""
func.func @f(%m: memref<?x?xf32>) -> index {
  %c = memref.collapse_shape %m [[0, 1]] : memref<?x?xf32> into memref<?xf32>
  %all:4 = memref.extract_strided_metadata %c : memref<?xf32> -> memref<f32>, index, index, index
  return %all#2 : index
}""").program
    stepped(program, "fold-metadata-of-reshape")
    names = [op.name for op in program.children(program.functions()[0])]
    assert names == ["memref.extract_strided_metadata", "arith.muli", "func.return"]


def test_a_cast_moves_below_a_collapse():
    program = chain(
        "2x3xf32, strided<[6, 2]>",
        ("cast", "?x?xf32, strided<[?, ?]>"),
        ("collapse_shape [[0, 1]]", "?xf32, strided<[?]>"),
    )
    text = stepped(program, "fold-cast-into-collapse").text()
    assert "memref<6xf32, strided<[2]>> to memref<?xf32, strided<[?]>>" in text


@pytest.mark.parametrize(
    ("step", "types", "reason"),
    [
        ("lower-memref-collapse", (f"2x4xf32, {SKEWED}", ("collapse_shape [[0, 1]]", "8xf32, strided<[1]>")), "not strides"),
        ("fold-cast-into-collapse", (f"2x4xf32, {SKEWED}", ("cast", "2x4xf32, strided<[4, 1]>"), ("collapse_shape [[0, 1]]", "8xf32, strided<[1]>")), "not strides"),
        ("fold-cast-into-collapse", ("2x3xf32, strided<[4, 1]>", ("cast", "2x3xf32, strided<[?, 1]>"), ("collapse_shape [[0, 1]]", "6xf32, strided<[1]>")), "dim 0 has stride 4, not 3"),
        ("fold-cast-into-collapse", ("2x3xf32, strided<[?, 1]>", ("cast", "2x3xf32"), ("collapse_shape [[0, 1]]", "6xf32")), "has 3 where"),
        ("merge-collapses", ("2x2x2xf32, strided<[8, 4, 2]>", ("collapse_shape [[0, 1], [2]]", "4x2xf32, strided<[4, 2]>"), ("collapse_shape [[0, 1]]", "8xf32, strided<[2]>")), "not the identity"),
    ],
)  # fmt: skip
def test_refusal(step, types, reason):
    assert reason in refusal(chain(*types), f"{step} %m{len(types) - 1}")


def test_an_expand_goes_where_its_output_size_is_in_reach(cases):
    text = stepped(fault(cases, "expand_pad_dominance"), "swap-expand-of-pad").text()
    assert text.index("%q = ") < text.index("expand_shape")
