import pytest
from msgspec.structs import replace

from irscope.graph.overview.sequence import is_heavy
from irscope.graph.overview.words import Words, is_attention, listed
from tests.graph.support import function, program_of

RELU = "linalg.map ins({} : T) outs(%e : T) (%a: f32, %o: f32)"
RELU += " {{ %m = arith.maximumf %a, %zero : f32 linalg.yield %m : f32 }}"


def test_ops_are_listed_by_what_they_compute():
    product = "linalg.batch_matmul ins({0}, {0} : T, T) outs(%e : T) -> T"
    ops = [product, "linalg.softmax dimension(2) ins({} : T) outs(%e : T) -> T", product, RELU]
    lines = ["%zero = arith.constant 0.0 : f32", "%e = tensor.empty() : T", "%v0 = tensor.splat %x : T"]
    lines += [f"%v{n + 1} = {op.format(f'%v{n}')}" for n, op in enumerate(ops)]
    program = program_of(function(lines).replace(" T", " tensor<2x4x4xf32>"))
    words = Words(program).of_chain(program.children(program.functions()[0])[3:])
    assert listed(words) == "2 matmul, softmax, relu"
    assert is_attention(words) and not is_attention(words[:2])


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        *((name, True) for name in ("tosa.depthwise_conv2d", "stablehlo.dot_general", "torch.aten.bmm")),
        *((name, False) for name in ("builtin.unrealized_conversion_cast", "affine.linearize_index")),
    ],
)
def test_a_name_is_heavy_by_its_whole_words(name, expected):
    assert is_heavy(replace(program_of(function([])).root, name=name)) == expected
