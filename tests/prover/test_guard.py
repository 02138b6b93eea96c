import pytest

from irscope.prover.guard import Guard, Size, find_guard
from irscope.prover.prove import prove
from tests.equivalence.support import optimised
from tests.prover.programs import function
from tests.prover.support import SECONDS, sides

VECTOR = "tensor<?xf32>"
SAME = f"%r = tensor.cast %x : {VECTOR} to {VECTOR}"


def guard(before, after):
    pair = sides(before, after)
    return find_guard(*pair, prove(*pair, SECONDS), SECONDS)


def on_vectors(body):
    return function(f"%x: {VECTOR}, %y: {VECTOR}", f"%size = tensor.dim %x, %c0 : {VECTOR}\n{body}", VECTOR)


def first(size):
    return f"%n = {size}\n%r = tensor.extract_slice %x[0] [%n] [1] : {VECTOR} to {VECTOR}"


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        (
            first("affine.apply affine_map<(d0) -> ((d0 floordiv 8) * 8)>(%size)"),
            Guard(Size(0, 0), "multiple of", 8),
        ),
        (f"%e = tensor.extract %x[%c0] : {VECTOR}\n{SAME}", Guard(Size(0, 0), "at least", 1)),
        (first(f"tensor.dim %y, %c0 : {VECTOR}"), Guard(Size(0, 0), "equals", Size(1, 0))),
        (f"%r = tensor.cast %y : {VECTOR} to {VECTOR}", None),
    ],
)
def test_the_forgotten_condition_is_found(body, expected):
    assert guard(on_vectors(SAME), on_vectors(body)) == expected


def test_a_condition_that_leaves_only_empty_tensors_is_no_guard():
    # The dim is below 8, so it is a multiple of 8 only when it is 0.
    short = f"%c8 = arith.constant 8 : index\n%k = arith.subi %c8, %size : index\n%m = arith.subi %k, %c1 : index\n%e = tensor.empty(%m) : {VECTOR}\n"
    assert guard(on_vectors(short + SAME), on_vectors(f"%r = tensor.empty(%size) : {VECTOR}")) is None


def test_a_collapse_is_lowered_rightly_unless_its_last_dim_is_one(cases):
    text = (cases / "upstream-faults/collapse_runtime_unit.mlir").read_text().partition("memref.global")[0]
    assert guard(text, optimised(text, "--expand-strided-metadata")) == Guard(Size(0, 1), "is not", 1)
