"""What mlir-runner cannot show of the vector ops: poison, undefined behaviour and scalable vectors."""

import numpy as np
import pytest

from irscope.interpreter.faults import UndefinedBehaviour
from irscope.loading.load import load_text
from tests.interpreter.support import run_function


def lanes(body, kind="vector<4xi32>", **options):
    """Of %r, with None for poison."""
    program = load_text(f"""func.func @f(%m: memref<2x3xi32>, %v: vector<4xi32>) -> {kind} {{
      %c0 = arith.constant 0 : index
      %c1 = arith.constant 1 : index
      %all = arith.constant dense<true> : vector<4xi1>
      {body}
      return %r : {kind}
    }}""").program
    given = [np.arange(6, dtype=np.int32).reshape(2, 3), np.arange(4, dtype=np.int32) + 4]
    (result,) = run_function(program, program.functions()[0], given, **options)
    return np.where(result.mask(), None, result.values).tolist()


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("%r = vector.shuffle %v, %v [1, -1, 4, -1] : vector<4xi32>, vector<4xi32>", [5, None, 4, None]),
        ("%r = vector.load %m[%c0, %c1] : memref<2x3xi32>, vector<4xi32>", [1, 2, 3, 4]),
        ("%r = vector.load %m[%c1, %c1] : memref<2x3xi32>, vector<4xi32>", [4, 5, None, None]),
        (
            """%at = arith.constant dense<[0, 1, 1, 2]> : vector<4xi32>
            vector.scatter %m[%c0, %c0][%at], %all, %v : memref<2x3xi32>, vector<4xi32>, vector<4xi1>, vector<4xi32>
            %r = vector.load %m[%c0, %c0] : memref<2x3xi32>, vector<4xi32>""",
            [4, None, 7, 3],
        ),
    ],
)
def test_lanes_that_mlir_leaves_open(body, expected):
    assert lanes(body, is_reference=True) == expected


@pytest.mark.parametrize(
    "body",
    [
        "vector.store %v, %m[%c1, %c0] : memref<2x3xi32>, vector<4xi32>\n%r = arith.addi %v, %v : vector<4xi32>",
        "%r = vector.gather %m[%c0, %c0][%v], %all, %v : memref<2x3xi32>, vector<4xi32>, vector<4xi1>, vector<4xi32> into vector<4xi32>",
    ],
)
def test_an_access_past_the_end_is_undefined(body):
    with pytest.raises(UndefinedBehaviour):
        lanes(body)


def test_a_fixed_part_of_a_scalable_vector():
    body = """%zeros = arith.constant dense<0> : vector<[4]xi32>
    %r = vector.scalable.insert %v, %zeros[4] : vector<4xi32> into vector<[4]xi32>"""
    assert lanes(body, "vector<[4]xi32>", vscale=2) == [0, 0, 0, 0, 4, 5, 6, 7]
    with pytest.raises(UndefinedBehaviour):
        lanes(body, "vector<[4]xi32>")
    part = "%s = vector.step : vector<[2]xindex>\n%r = vector.scalable.extract %s[2] : vector<2xindex> from vector<[2]xindex>"
    assert lanes(part, "vector<2xindex>", vscale=2) == [2, 3]
