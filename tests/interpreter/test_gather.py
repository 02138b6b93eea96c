"""`tensor.gather`, against the examples and rules of its documentation."""

import numpy as np
import pytest

from irscope.interpreter.faults import UndefinedBehaviour
from irscope.loading.load import load_text
from tests.equivalence.support import compared
from tests.interpreter.support import run_function


def gather(source, indices, dims, result, unique=""):
    source, indices, result = f"tensor<{source}xf32>", f"tensor<{indices}>", f"tensor<{result}xf32>"
    return f"""func.func @f(%s: {source}, %i: {indices}) -> {result} {{
      %r = tensor.gather %s[%i] gather_dims({dims}) {unique} : ({source}, {indices}) -> {result}
      return %r : {result}
    }}"""


def run(text, source, indices):
    program = load_text(text).program
    return run_function(program, program.functions()[0], [source, indices])[0].values


@pytest.mark.parametrize(
    ("source", "batch", "dims", "result"),
    [
        ((4, 4, 4), (1, 2), [0, 1, 2], (1, 2, 1, 1, 1)),
        ((4, 4, 4), (1, 2), [0, 1, 2], (1, 2)),
        ((3, 4, 5), (6, 7), [1], (6, 7, 3, 1, 5)),
        ((3, 4, 5), (6, 7), [1], (6, 7, 3, 5)),
        ((2, 3, 4, 5), (6,), [1, 3], (6, 2, 1, 4, 1)),
        ((2, 3, 4, 5), (), [1, 3], (2, 4)),
        ((3, 4), (0,), [0], (0, 4)),
    ],
)
def test_each_coordinate_takes_a_whole_slice(source, batch, dims, result):
    data = np.arange(np.prod(source), dtype=np.float32).reshape(source)
    indices = np.random.default_rng(0).integers(0, [source[dim] for dim in dims], (*batch, len(dims)))
    shapes = ["x".join(map(str, shape)) for shape in (source, (*indices.shape, "index"), result)]
    got = run(gather(shapes[0], shapes[1], dims, shapes[2]), data, indices)
    assert got.shape == result
    for point in np.ndindex(batch):
        at = dict(zip(dims, indices[point]))
        wanted = data[tuple(at.get(dim, slice(None)) for dim in range(data.ndim))]
        assert got[point].ravel().tolist() == wanted.ravel().tolist()


@pytest.mark.parametrize(("rows", "unique"), [([0, 3], ""), ([-1, 0], ""), ([1, 1], "unique")])
def test_a_coordinate_outside_the_source_or_falsely_unique_is_undefined(rows, unique):
    with pytest.raises(UndefinedBehaviour):
        run(
            gather("3x4", "2x1xi32", [0], "2x4", unique),
            np.zeros((3, 4), np.float32),
            np.array(rows)[:, None],
        )


def test_rewrites_of_a_gather_get_verdicts():
    rows, columns = (gather("4x4", "5x1xi32", [dim], "5x4") for dim in (0, 1))
    assert compared(rows, rows).verdict == "same"
    assert compared(rows, columns).verdict == "different"
    assert compared(rows, gather("4x4", "5x1xi32", [0], "5x4", "unique")).verdict == "different"
