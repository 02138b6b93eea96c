import pytest

from irscope.loading.load import load_text
from tests.interpreter.support import run_function

MANY = list(range(150))
CASES = [
    ("[[0, 1], [1, 2]], [1.5, -2.0]", "2x3xf32", [[0, 1.5, 0], [0, 0, -2]]),
    ("[1, 3], [7, 7]", "4xi32", [0, 7, 0, 7]),
    ("1, 5", "2x3xi8", [[0, 0, 0], [0, 5, 0]]),
    ("", "2xf16", [0, 0]),
    ("", "i32", 0),
    ("[[1, 1]], [true]", "2x2xi1", [[0, 0], [0, -1]]),
    ("[[1], [1], [0]], [3, 4, 5]", "3xi32", [5, 3, 0]),
    ("[[1], [1]], [3, 4]", "3xi32", [0, 3, 0]),
    (f"{[[at, 1] for at in MANY]}, {MANY}", "150x2xi32", [[0, at] for at in MANY]),
]


@pytest.mark.parametrize(("body", "shape", "expected"), CASES, ids=range(len(CASES)))
def test_a_sparse_constant_is_zero_but_at_its_indices(body, shape, expected):
    program = load_text(f"""func.func @f() -> tensor<{shape}> {{
      %c = arith.constant sparse<{body}> : tensor<{shape}>
      return %c : tensor<{shape}>
    }}""").program
    (result,) = run_function(program, program.functions()[0], [])
    assert result.values.tolist() == expected
