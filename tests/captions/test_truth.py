"""Captions against what the ops compute, on seeded random ops."""

import random
import re

import numpy
import pytest
from msgspec.structs import replace

from irscope.captions.registry import caption_of
from irscope.ir.change import Change
from tests.captions.test_captions import MAC, generic
from tests.graph.support import program_of

BINARY = {
    "addf": float.__add__,
    "subf": float.__sub__,
    "mulf": float.__mul__,
    "maximumf": max,
    "minimumf": min,
}


@pytest.mark.parametrize("seed", range(3))
def test_a_formula_read_as_python_gives_the_bodys_value(seed):
    rng = random.Random(seed)
    for _ in range(25):
        inputs = {name: rng.uniform(-2, 2) for name in ("a", "b", "out")}
        values, body = inputs | {"zero": 0.0, "k": -1.5}, ["%k = arith.constant -1.5"]
        for name in ("p", "q", "s", "v"):
            op, left, right = (
                rng.choice([*BINARY, "negf", "select"]),
                *rng.choices(list(values)[::-1][:7], k=2),
            )
            if op == "negf":
                body.append(f"%{name} = arith.negf %{left}")
                values[name] = -values[left]
            elif op == "select":
                chosen, other = rng.sample((left, right), 2)
                body.append(f"%is_{name} = arith.cmpf olt, %{left}, %{right}")
                body.append(f"%{name} = arith.select %is_{name}, %{chosen}, %{other}")
                values[name] = values[chosen if values[left] < values[right] else other]
            else:
                body.append(f"%{name} = arith.{op} %{left}, %{right}")
                values[name] = BINARY[op](values[left], values[right])
        formula = generic("i", "i:2 i:2 i:2", *body).removeprefix("elementwise | ")
        assert eval(formula, inputs) == values["v"], body


@pytest.mark.parametrize("seed", range(3))
def test_a_product_is_named_only_if_its_sizes_and_letters_give_its_result(seed):
    rng, numbers, named = random.Random(seed), numpy.random.default_rng(seed), 0
    sizes = {"i": 2, "j": 3, "k": 5, "l": 7}
    for _ in range(60):
        loops = "ijkl"[: rng.randint(2, 4)]
        indices = [
            "".join(rng.sample(loops, rng.randint(1, len(loops) - (place == 2)))) for place in range(3)
        ]
        if set("".join(indices)) != set(loops):
            continue
        shapes = [[sizes[loop] for loop in index] for index in indices]
        operands = " ".join(f"{index}:{'x'.join(map(str, shape))}" for index, shape in zip(indices, shapes))
        title, *details = generic(loops, operands, *MAC).split(" | ")
        if title.startswith("out"):
            assert any("".join(indices).count(loop) == 1 for loop in loops), operands
            continue
        named += 1
        b, m, n, k = (int(dict(re.findall(r"(\w) (\d+)", details[0])).get(letter, 1)) for letter in "BMNK")
        assert [numpy.prod(shape) for shape in shapes] == [b * m * k, b * k * n, b * m * n], operands
        lhs, rhs = (numbers.random(shape) for shape in shapes[:2])
        expected = numpy.einsum("{},{}->{}".format(*indices), lhs, rhs)
        if len(details) == 1:
            result = lhs.reshape(b, m, k) @ rhs.reshape(b, k, n)
        else:
            letters = {}
            subscripts = (re.findall(r"[bmnk]\d?", part) for part in re.split(", | → ", details[1]))
            one, other, out = (
                [letters.setdefault(name, len(letters)) for name in part] for part in subscripts
            )
            result = numpy.einsum(lhs, one, rhs, other, out)
        assert numpy.allclose(result.reshape(expected.shape), expected), operands
    assert named >= 5


def damaged(rng, op, ops):
    other = rng.choice(ops)
    numbers = lambda match: rng.choice(("0", "-1", "7", match[0], match[0]))  # noqa: E731
    return rng.choice(
        (
            replace(op, operands=op.operands[1:], operand_types=op.operand_types[1:]),
            replace(op, operand_types=tuple(rng.choice(other.operand_types or ("i1",)) for _ in op.operands)),
            replace(op, properties=re.sub(r"(?<![\w.])\d+", numbers, op.properties)),
            replace(op, properties=other.properties),
            replace(op, name=other.name),
        )
    )


def test_a_damaged_op_or_body_raises_nothing(cases):
    rng, described = random.Random(0), 0
    for path in sorted(cases.rglob("*.mlir"))[::3]:
        program = program_of(path.read_text())
        ops = [op for op in program.walk() if op.operands]
        for op in rng.choices(ops, k=60) if ops else ():
            change = Change((op,), (damaged(rng, op, ops),))
            program.apply(change)
            for each in (program.ops[op.id], program.ops[op.parent]):
                described += bool(caption_of(program, each).details)
            program.apply(change.inverse())
    assert described > 20
