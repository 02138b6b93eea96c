"""What StableHLO, TOSA and torch have in common: irscope runs their ops by lowering them."""

import re
from functools import lru_cache

from irscope.dialects.effects import is_constant
from irscope.ir.attributes import integers
from irscope.ir.ops import Op
from irscope.ir.program import Program
from irscope.ir.types import Shaped, shaped

FRONTENDS = ("stablehlo.", "chlo.", "tosa.", "torch.", "torch_c.")
LIST = "torch.prim.ListConstruct"
_ONE_INTEGER = re.compile(r"!torch\.int|tensor<u?i\d+>")
_VALUE_TENSOR = re.compile(r"!torch\.vtensor<\[([\d?,]*)\],(complex<\w+>|(?!unk)\w+)>")


def is_frontend(op: Op) -> bool:
    return op.name.startswith(FRONTENDS)


def is_torch_value_op(op: Op) -> bool:
    """torch does not tell MLIR its effects. Only a `!torch.tensor` can be written in place."""
    types = (*op.operand_types, *(value.type for value in op.results))
    is_known = op.name.startswith(("torch.aten.", "torch.constant.", "torch.vtensor.", LIST))
    return is_known and bool(op.results) and not any("torch.tensor" in t or "<tensor" in t for t in types)


@lru_cache(maxsize=4096)
def with_builtin_tensors(text: str) -> str:
    """`!torch.vtensor<[4,?],f32>` becomes `tensor<4x?xf32>`."""
    return _VALUE_TENSOR.sub(lambda m: f"tensor<{m[1].replace(',', 'x')}{'x' * bool(m[1])}{m[2]}>", text)


def any_shaped(type_text: str) -> Shaped | None:
    """`shaped`, which also reads torch's value tensors."""
    return shaped(with_builtin_tensors(type_text))


def constant_integers(program: Program, value: int) -> tuple[int, ...]:
    """Those of a constant shape, integer or list of integers, and none for `None`. Raises ValueError."""
    op = program.producer(value)
    if op and op.name == "tosa.const_shape":
        numbers, count = op.integers("values"), integers(op.result.type)[0]
        return numbers * count if len(numbers) == 1 else numbers
    if op and op.name == LIST and all(text == "!torch.int" for text in op.operand_types):
        return tuple(constant_integers(program, item)[0] for item in op.operands)
    if op and op.name == "torch.constant.none":
        return ()
    if op and is_constant(op) and _ONE_INTEGER.fullmatch(op.result.type) and op.integers("value"):
        return op.integers("value")[:1]
    raise ValueError(f"{program.values[value].label} is not a constant")
