"""Writes one op as a function of its own, so that its lowering can fold nothing across ops."""

import re
from collections.abc import Iterable
from typing import NamedTuple

from irscope.dialects.effects import is_constant, may_be_random
from irscope.dialects.frontends.common import LIST
from irscope.interpreter.faults import Unsupported
from irscope.ir.captures import captured_values
from irscope.ir.ops import Op
from irscope.ir.program import Program
from irscope.ir.types import shaped

_FIRST_PARAMETER = {"tosa.negate": 1, "tosa.avg_pool2d": 1, "tosa.rescale": 1, "tosa.table": 1}
"""Where its zero points and the like start, which must be constants. In other ops, at the third operand."""
_QUANTIZED = re.compile(r"!quant\.|!torch\.qu?int")


class Isolated(NamedTuple):
    text: str
    """The function after its name. Ops that are alike have the same."""
    arguments: tuple[int, ...]


def isolate(program: Program, op: Op) -> Isolated:
    """Its parameters are copied in. Its data are arguments, even where they are constants."""
    _require_lowerable(program, op)
    copied: dict[int, Op] = {}
    arguments: list[int] = []
    names: dict[int, str] = {}

    def take(value: int) -> None:
        producer = program.producer(value)
        if producer and _is_parameter(op, producer):
            for item in producer.operands:
                take(item)
            copied[producer.id] = producer
        elif value not in arguments:
            arguments.append(value)

    for value in captured_values(program.walk(op)):
        if value not in program.values:
            raise Unsupported("nothing defines one of its operands", op)
        take(value)

    def named(keys: Iterable[int]) -> str:
        return ", ".join(names.setdefault(key, f"%v{len(names)}") for key in keys)

    def declared(keys: Iterable[int]) -> str:
        return ", ".join(f"{named([key])}: {program.values[key].type}" for key in keys)

    def generic(each: Op) -> str:
        results = named(value.id for value in each.results)
        regions = ", ".join(
            "{"
            + "".join(
                f"\n^bb{block.id - region[0].id}({declared(value.id for value in block.arguments)}):\n"
                + "".join(map(generic, program.ops_in(block.id)))
                for block in region
            )
            + "}"
            for region in each.regions
        )
        return (
            f'{results}{" = " * bool(results)}"{each.name}"({named(each.operands)})'
            + f" <{{{each.properties}}}>" * bool(each.properties)
            + f" ({regions})" * bool(regions)
            + f" {{{each.attributes}}}" * bool(each.attributes and not each.properties and each is op)
            + f" : ({', '.join(each.operand_types)}) -> ({_types(each)})\n"
        )

    head = f"({declared(arguments)}) -> ({_types(op)}) {{\n"
    body = "".join(map(generic, [*copied.values(), op]))
    end = f'"func.return"({named(value.id for value in op.results)}) : ({_types(op)}) -> ()\n}}\n'
    return Isolated(head + body + end, tuple(arguments))


def _types(op: Op) -> str:
    return ", ".join(value.type for value in op.results)


def only_describes(op: Op) -> bool:
    """A shape, a list or a mode: nothing is left of it once its users are lowered."""
    is_mode = op.name in ("torch.constant.none", "torch.constant.str", "torch.constant.device")
    return is_mode or op.name in (LIST, "tosa.const_shape")


def _is_parameter(user: Op, producer: Op) -> bool:
    if only_describes(producer) or producer.name.startswith("torch.constant."):
        return True
    if (
        not (user.name.startswith("tosa.") and is_constant(producer))
        or "dense_resource<" in producer.properties
    ):
        return False
    shape, first = shaped(producer.result.type), _FIRST_PARAMETER.get(user.name, 2)
    is_small = user.name in _FIRST_PARAMETER or (shape is not None and shape.shape == (1,))
    return is_small and producer.result.id in user.operands[first:]


def _require_lowerable(program: Program, op: Op) -> None:
    for inner in program.walk(op):
        types = " ".join((*inner.operand_types, _types(inner)))
        if inner.opaque:
            raise Unsupported("it could not be parsed, so it cannot be lowered", inner)
        if may_be_random(inner):
            raise Unsupported("it may give random numbers, and its lowering picks some", inner)
        if _QUANTIZED.search(types):
            raise Unsupported(
                "it has a quantized type, whose rounding a lowering would have to choose", inner
            )
        if "!torch.tensor" in types:
            raise Unsupported("it has a !torch.tensor, which can be written in place", inner)
    if not op.results:
        raise Unsupported("it has no result, and its effect is not modelled", op)
