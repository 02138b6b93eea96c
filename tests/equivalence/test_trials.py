import pytest

from irscope.equivalence.inputs.data import input_data
from tests.equivalence.support import compared, edited, matmul, space_of


def choices(arguments, body):
    return {
        trial.numbers for trial in space_of(f"func.func @f({arguments}) {{\n{body}\nreturn\n}}").planned()
    }


@pytest.mark.parametrize("tile", [2, 32, 256])
def test_pack_sizes_include_one_whole_tiles_and_partial_tiles(tile):
    found = choices(
        f"%x: tensor<?xf32>, %d: tensor<?x{tile}xf32>, %v: f32",
        f"%p = linalg.pack %x padding_value(%v : f32) inner_dims_pos = [0] inner_tiles = [{tile}] into %d : tensor<?xf32> -> tensor<?x{tile}xf32>",
    )
    assert all(tiles == -(-size // tile) for size, tiles in found)
    assert (1, 1) in found
    assert {size % tile == 0 for size, _ in found if size > tile} == {True, False}


@pytest.mark.parametrize("total", [35, 97, 100352])
def test_output_shape_multiplies_out(total):
    found = choices(
        f"%x: tensor<{total}xf32>, %a: index, %b: index",
        f"%c = tensor.cast %x : tensor<{total}xf32> to tensor<?xf32>\n"
        "%e = tensor.expand_shape %c [[0, 1]] output_shape [%a, %b] : tensor<?xf32> into tensor<?x?xf32>",
    )
    assert len(found) > 1
    assert {a * b for a, b in found} == {total}


def test_dims_agree_across_operands_and_differ_from_each_other():
    found = {trial.numbers for trial in space_of(matmul("?", "?", "?")).planned()}
    assert all((m, k, n) == (m2, k2, n2) for m, k, k2, n, m2, n2 in found)
    assert any(len(set(numbers)) == 3 for numbers in found)


def test_slices_stay_in_bounds():
    found = choices(
        "%x: tensor<?xf32>, %offset: index, %size: index, %stride: index",
        "%s = tensor.extract_slice %x[%offset] [%size] [%stride] : tensor<?xf32> to tensor<?xf32>",
    )
    assert all(offset + (size - 1) * stride < extent for extent, offset, size, stride in found)
    assert any(size > 1 and stride > 1 for _, _, size, stride in found)


def test_a_shape_operand_gets_sizes_and_not_data():
    found = choices(
        "%x: tensor<6x5xf32>, %s: tensor<2xi32>",
        "%r = tensor.reshape %x(%s) : (tensor<6x5xf32>, tensor<2xi32>) -> tensor<?x?xf32>",
    )
    assert {a * b for a, b in found} == {30}


@pytest.mark.parametrize("rows", [3, 700])
def test_inputs_are_distinct_and_of_both_signs(rows):
    space = space_of(matmul(rows, 200, 2))
    values = [
        value for data in input_data(space, space.planned()[0]) for value in data.values.ravel().tolist()
    ]
    assert len({abs(value) for value in values}) == len(values)
    assert min(values) < 0 < max(values)


def test_tiles_of_the_later_ir_are_aimed_at_and_the_counterexample_is_shrunk():
    before = "func.func @f(%n: index) -> index {\nreturn %n : index\n}"
    wrapped = "%r = affine.apply affine_map<(d0) -> (d0 mod 100)>(%n)\nreturn %r"
    assert "expected 100, got 0" in compared(before, edited(before, "return %n", wrapped)).explanation
