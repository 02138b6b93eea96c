"""Explains values that are passed to a place which expects other types: returns, yields, calls, branches."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from irscope.diagnostics.explain.explanation import Explanation, differences
from irscope.dialects import linalg, scf
from irscope.dialects.roles import branch_operands, operand_role
from irscope.ir.ops import NONE, Op, Value
from irscope.ir.program import Program
from irscope.ir.symbol_table import lookup
from irscope.ir.types import element_type, function_signature
from irscope.support.messages import counted, ordinal

YIELDS_ITS_RESULTS = frozenset(
    {"scf.for", "scf.if", "scf.execute_region", "scf.index_switch", "affine.for", "affine.if"}
)
Signature = tuple[tuple[str, ...], tuple[str, ...]]


class PassedValues(NamedTuple):
    """Some operands of `op`, and the types that their receiver expects."""

    op: Op
    operands: Sequence[int]
    wanted: Sequence[str]
    receiver: str
    """With its verb, as in "@f returns"."""


def passing(program: Program, op: Op) -> Explanation:
    """MLIR blames some yields on the op around them, so an op answers for its terminators too."""
    why = Explanation()
    terminators = [last for block in op.blocks for last in program.ops_in(block.id)[-1:] if not op.symbol]
    for giver in (op, *terminators):
        for passed in _passed_values(program, giver):
            _compare(why, program, passed, giver is op)
    if signature := _callee_signature(program, op):
        _compare_types(why, "result of this call", _types(op.results), signature[1], "the callee returns")
    if (own := _signature(op)) and op.blocks:
        _compare_types(why, "block argument", _types(op.blocks[0].arguments), own[0], "the signature has")
    return why


def expected_operands(program: Program, terminator: Op) -> Sequence[str] | None:
    """The types that its receiver expects, if all its operands go to one that is known here."""
    everything = range(len(terminator.operands))
    return next(
        (each.wanted for each in _passed_values(program, terminator) if each.operands == everything), None
    )


def _compare(why: Explanation, program: Program, passed: PassedValues, is_own: bool) -> None:
    op, indices, wanted, receiver = passed
    if len(indices) != len(wanted):
        why.say(f"{op.name} passes {counted(len(indices), 'value')}, but {receiver} {len(wanted)}.")
        return
    for index, expected in zip(indices, wanted):
        found = op.operand_types[index]
        if found != expected:
            if is_own:
                why.operand_types[index] = expected
            label, role = program.values[op.operands[index]].label, operand_role(program, op, index)
            why.say(f"{label}, {role}, is {found}, but {receiver} {expected}.", index if is_own else None)
            why.lines += differences(found, expected)


def _compare_types(
    why: Explanation, noun: str, found: Sequence[str], wanted: Sequence[str], other: str
) -> None:
    if len(found) != len(wanted):
        why.say(f"The types ({', '.join(found)}) number {len(found)}, but {other} {len(wanted)}.")
        return
    for index, (first, second) in enumerate(zip(found, wanted)):
        if first != second:
            why.say(f"The {ordinal(index)} {noun} is {first}, but {other} {second}.")
            why.lines += differences(first, second)


def _passed_values(program: Program, op: Op) -> Iterator[PassedValues]:
    if op.parent == NONE:
        return
    parent, everything = program.ops[op.parent], range(len(op.operands))
    for successor, indices in zip(op.successors, branch_operands(op)):
        block = program.blocks[successor]
        yield PassedValues(op, indices, _types(block.arguments), f"{block.label} takes")
    if signature := _callee_signature(program, op):
        yield PassedValues(op, everything, signature[0], f"{op.attribute('callee')} takes")
    elif op.name.endswith(".return") and (own := _signature(parent)):
        yield PassedValues(op, everything, own[1], f"{parent.label} returns")
    elif op.name.endswith(".yield") and parent.name in YIELDS_ITS_RESULTS:
        yield PassedValues(op, everything, _types(parent.results), f"the {parent.name} gives")
    elif op.name == "scf.yield" and parent.name == "scf.while":
        yield PassedValues(op, everything, parent.operand_types, "the scf.while carries")
    elif op.name == "scf.condition" and parent.name == "scf.while":
        forwarded = scf.Condition(op, everything).forwarded
        yield PassedValues(op, forwarded, _types(parent.results), "the scf.while gives")
    elif op.name == "scf.for":
        yield PassedValues(op, scf.For(op, everything).inits, _types(op.results), "the loop gives")
    elif op.name == "linalg.yield" and len(parent.integers("operandSegmentSizes")) == 2:
        outs = linalg.Structured(parent, parent.operand_types).inits
        yield PassedValues(op, everything, [*map(element_type, outs)], f"the outs of the {parent.name} hold")


def _callee_signature(program: Program, op: Op) -> Signature | None:
    callee = op.attribute("callee") if op.name.endswith(".call") else None
    return _signature(found) if callee and (found := lookup(program, op, callee)) else None


def _signature(function: Op) -> Signature | None:
    spelled = function.attribute("function_type") or ""
    return function_signature(spelled) if spelled.startswith("(") else None


def _types(values: Iterable[Value]) -> list[str]:
    return [value.type for value in values]
