"""Puts each op's lowering in its place. The new ops take its names and its line, for the verdict's words."""

import dataclasses
import re
from collections.abc import Iterator, Mapping

from msgspec.structs import replace

from irscope.dialects.effects import is_constant
from irscope.dialects.frontends.common import is_frontend, with_builtin_tensors
from irscope.equivalence.entries import Entry
from irscope.equivalence.lowering.isolate import Isolated, only_describes
from irscope.equivalence.lowering.pipelines import Lowering
from irscope.interpreter.faults import LOWERED_FROM, Unsupported
from irscope.ir.ops import Op, Piece, Value
from irscope.ir.program import Program, defined_by

_SCALARS = {"!torch.int": "i64", "!torch.float": "f64", "!torch.bool": "i1"}
_SCALAR = re.compile(r"!torch\.(?:int|float|bool)\b")
_SIGN = re.compile(r"(?<=[x<])[su](?=i\d+>)")
_JUST_AFTER = -(1 << 62)
"""Added to an op's order, it sorts before every later op."""


def is_cast(op: Op) -> bool:
    """Between two types that are one after lowering, as conversions leave them."""
    is_named = op.name.startswith(("torch_c.", "builtin.unrealized_conversion_cast"))
    return is_named and [*map(_builtin, op.operand_types)] == [_builtin(value.type) for value in op.results]


def needs_lowering(program: Program, op: Op) -> bool:
    is_simple = is_cast(op) or only_describes(op) or (is_constant(op) and not op.opaque)
    return is_frontend(op) and not is_simple and not any(map(is_frontend, program.ancestors(op)))


def inlined(entry: Entry, isolated: Mapping[int, Isolated], lowerings: Mapping[str, Lowering]) -> Entry:
    """`isolated` has each op that needs lowering, by its id."""
    old = entry.program.copy()
    kept, replaced = dict(old.ops), dict[int, int]()
    for op in entry.ops:
        if op.id in isolated:
            for inner in old.walk(op):
                del kept[inner.id]
            text, arguments = isolated[op.id]
            kept.update((new.id, new) for new in _copy(old, op, arguments, lowerings[text], replaced))
        elif op.id not in kept:
            continue
        elif is_cast(op) or only_describes(op):
            del kept[op.id]
            replaced.update(zip((value.id for value in op.results), op.operands if is_cast(op) else ()))
        elif is_frontend(op):
            literal = op.attribute("value") or op.attribute("values")
            kept[op.id] = replace(op, name="arith.constant", properties=f"value = {literal}")

    def now(value: int) -> int:
        while value in replaced:
            value = replaced[value]
        return value

    program = Program(_retyped(replace(op, operands=tuple(map(now, op.operands)))) for op in kept.values())
    # The signature keeps its signs, so that a verdict spells elements as the user would.
    inputs = tuple(replace(value, type=_with_sign(value.type)) for value in entry.inputs)
    returned = (op.operand_types for op in old.ops_in(entry.region[0].id)[-1:] if not op.successors)
    outputs, result_types = tuple(map(now, entry.outputs)), tuple(map(_with_sign, next(returned, ())))
    region = tuple(program.blocks[block.id] for block in entry.region)
    lowered = dataclasses.replace(
        entry, program=program, region=region, inputs=inputs, outputs=outputs, result_types=result_types
    )
    for value in (*outputs, *(operand for op in lowered.ops for operand in op.operands)):
        if value not in program.values and value in old.values:
            raise Unsupported(
                f"{old.values[value].label} is a {old.values[value].type}, which has no lowering"
            )
    return lowered


def _copy(
    host: Program, op: Op, arguments: tuple[int, ...], lowering: Lowering, replaced: dict[int, int]
) -> Iterator[Op]:
    """Notes in `replaced` what stands for each of the op's results."""
    source, function = lowering.program, lowering.function
    *tops, end = source.children(function)
    # Its assertions are about sizes that the op does not allow. They are not the user's behaviour.
    ops = [inner for top in tops for inner in source.walk(top) if inner.name != "cf.assert"]
    ids = {function.id: op.parent, function.blocks[0].id: op.block}
    ids.update(zip((value.id for value in function.blocks[0].arguments), arguments, strict=True))
    for each in ops:
        own = (each.id, *(block.id for block in each.blocks), *(value.id for value in defined_by(each)))
        ids.update((key, host.fresh_id()) for key in own)
    names = {value: result.name for value, result in zip(end.operands, op.results, strict=True)}
    replaced.update((result.id, ids[value]) for value, result in zip(end.operands, op.results))

    def value_of(value: Value) -> Value:
        name, block = names.get(value.id, op.result.name), ids.get(value.block, value.block)
        return replace(value, id=ids[value.id], name=name, op=ids[value.op], block=block)

    for place, each in enumerate(ops):
        regions = tuple(
            tuple(replace(b, id=ids[b.id], arguments=tuple(map(value_of, b.arguments))) for b in region)
            for region in each.regions
        )
        yield replace(
            each,
            id=ids[each.id],
            operands=tuple(ids[operand] for operand in each.operands),
            results=tuple(map(value_of, each.results)),
            regions=regions,
            parent=ids[each.parent],
            block=ids[each.block],
            order=(*op.order, _JUST_AFTER, place),
            attributes=f'{LOWERED_FROM} = "{op.name}"',
            text=(Piece(""),),
            line=op.line,
            column=op.column,
        )


def _builtin(text: str) -> str:
    """With the types that the lowerings give: builtin tensors of signless integers."""
    return _with_sign(text, unsigned="")


def _with_sign(text: str, unsigned: str = "u") -> str:
    text = _SCALAR.sub(lambda match: _SCALARS[match[0]], with_builtin_tensors(text))
    return _SIGN.sub(lambda sign: unsigned * (sign[0] == "u"), text)


def _retyped_value(value: Value) -> Value:
    return replace(value, type=_builtin(value.type))


def _retyped(op: Op) -> Op:
    return replace(
        op,
        operand_types=tuple(map(_builtin, op.operand_types)),
        results=tuple(map(_retyped_value, op.results)),
        properties=_builtin(op.properties),
        regions=tuple(
            tuple(replace(block, arguments=tuple(map(_retyped_value, block.arguments))) for block in region)
            for region in op.regions
        ),
    )
