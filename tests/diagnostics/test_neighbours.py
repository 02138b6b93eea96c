"""No op is faulted for what irscope cannot see of another."""

import pytest

from tests.diagnostics.support import checked, function, only

ARGUMENTS = "%t: tensor<2x3xf32>, %m: memref<4xf32>"
RESHAPE = "%r = tosa.reshape %t, %s : (tensor<2x3xf32>, !tosa.shape<1>) -> tensor<6xf32>"
SHAPE = "%s = tosa.const_shape values(dense<6> : tensor<1xindex>) : () -> !tosa.shape<1>"


@pytest.mark.parametrize(
    "text",
    [
        function(ARGUMENTS, f"%s = my.shape 6 : !tosa.shape<1>\n{RESHAPE}"),
        RESHAPE,
        function(ARGUMENTS, "affine.for %i = 0 to 4 {\n%j = my.apply %i : index\n%v = affine.load %m[%j] : memref<4xf32>\n}"),
        "my.module @m {\nfunc.func private @g()\n" + function("", "func.call @g() : () -> ()") + "}",
        function("", '"my.execute"() ({\nfunc.call @f() : () -> ()\n"my.end"() : () -> ()\n}) : () -> ()'),
        function(ARGUMENTS, "%r = tosa.avg_pool2d %t {kernel = array<i64: 1, 1>} : (tensor<2x3xf32>) -> tensor<2x3xf32>"),
        function("", '"gpu.of_another_version"() : () -> ()'),
    ],
    ids=["opaque producer", "fragment", "opaque index", "opaque module", "unregistered parent", "older tosa", "unknown op"],
)  # fmt: skip
def test_what_may_be_sound_is_unchecked(text):
    assert {finding.severity for finding in checked(text)[1]} == {"unchecked"}


def test_a_misplaced_constant_is_one_fault():
    assert only(function(ARGUMENTS, f"{RESHAPE}\n{SHAPE}")).kind == "dominance"


@pytest.mark.parametrize(
    "user",
    [
        "%r = tensor.collapse_shape %x [[0, 1]] : tensor<2x3xf32> into tensor<5xf32>",
        "%r = tosa.add %x, %u : (tensor<2x3xf32>, tensor<2x4xf32>) -> tensor<2x3xf32>",
    ],
)
def test_an_op_still_answers_for_its_own_types(user):
    program, [_, finding] = checked(
        function("%u: tensor<2x4xf32>", f"%x = my.make : tensor<2x3xf32>\n{user}")
    )
    assert program.ops[finding.op].label == "%r"


def test_a_null_value_is_one_fault():
    finding = only(function("", '%r = "math.exp"(<<NULL VALUE>>) : (<<NULL TYPE>>) -> f32'))
    assert "dangling" in finding.message
