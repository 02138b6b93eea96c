"""Where the IR compares data: the inputs on the edge of a comparison, and the tests to see go both ways."""

from collections.abc import Callable, Hashable, Iterator
from contextlib import suppress
from math import isfinite
from typing import Any

from irscope.dialects import arith
from irscope.equivalence.entries import Entry
from irscope.interpreter.faults import Stopped
from irscope.interpreter.interpreter import Interpreter, Settings
from irscope.interpreter.numbers import element_of
from irscope.ir.ops import Op, Value
from irscope.ir.program import Program

_MOST_THRESHOLDS = 6
_DEEPEST = 6
_TESTS = ("arith.cmp", "arith.max", "arith.min", "math.clampf", "math.round", "cf.switch")
_EQUALITIES = {"arith.cmpi": (0, 1), "arith.cmpf": (1, 6, 8, 13)}
_INVERSES: dict[str, Callable[[Any, Any, bool], Any]] = {
    "add": lambda result, constant, _: result - constant,
    "sub": lambda result, constant, is_first: constant - result if is_first else result + constant,
    "xor": lambda result, constant, _: result ^ constant,
    "muli": lambda result, constant, _: (
        result * pow(constant, -1, 2**64) % 2**64 if result % constant else result // constant
    ),
    "mulf": lambda result, constant, _: result / constant,
    "div": lambda result, constant, is_first: constant / result if is_first else result * constant,
    "shl": lambda result, constant, _: result >> constant % 64,
    "shr": lambda result, constant, _: result << constant % 64,
}
"""The operand that gives a result, by the start of an op's name, when the other operand is a constant."""


def thresholds(before: Entry, after: Entry) -> list[float] | None:
    """Those that only one side has come first. None if neither side compares data."""
    tests = [[op for op in side.ops if _tests_data(op)] for side in (before, after)]
    if not any(tests):
        return None
    old, new = (
        dict.fromkeys(number for op in own for number in _edges(side.program, op) if isfinite(number))
        for side, own in zip((before, after), tests)
    )
    return sorted(old | new, key=lambda number: number in old and number in new)[:_MOST_THRESHOLDS]


def changed_equalities(before: Entry, after: Entry) -> list[list[Op]]:
    """For each side, its tests of data for equality that the other lacks. Chance does not make one true."""
    found = [
        {op.id: _formula(side.program, op.result, _DEEPEST) for op in side.ops if _is_equality(side, op)}
        for side in (before, after)
    ]
    known = [set(own.values()) for own in found]
    return [
        [side.program.ops[key] for key, formula in own.items() if formula not in other]
        for side, own, other in zip((before, after), found, reversed(known))
    ]


def constants_of(program: Program, value: Value) -> list[float]:
    """The first few elements, if it is a constant."""
    producer = program.producer(value.id)
    if producer and producer.name == "arith.constant" and "dense_resource<" not in producer.properties:
        with suppress(Stopped):
            data = Interpreter(program, Settings()).constant(arith.Constant(producer, ()).value, value.type)
            return list(map(float if element_of(value.type).is_float else int, data.values.flat[:4]))
    return []


def _tests_data(op: Op) -> bool:
    return op.name.startswith(_TESTS) and not op.opaque and op.operand_types[0] not in ("index", "i1")


def _is_equality(side: Entry, op: Op) -> bool:
    if not _tests_data(op) or op.name not in _EQUALITIES or op.operands[0] == op.operands[1]:
        return False
    is_equality = op.integers("predicate")[0] in _EQUALITIES[op.name]
    return is_equality and _reads_data(side.program, op.result, _DEEPEST) and _is_live(side, op.result)


def _is_live(side: Entry, value: Value) -> bool:
    """Whether it leads to more than unused arithmetic and assertions."""
    pending, seen = [value.id], {value.id}
    for key in pending:
        users = [user for user in side.program.users(key) if user.name != "cf.assert"]
        if key in side.outputs or not all(user.name.startswith(("arith.", "math.")) for user in users):
            return True
        found = {result.id for user in users for result in user.results} - seen
        seen |= found
        pending += found
    return False


def _step_back(program: Program, value: Value) -> tuple[Value, Op | None, list[Value]]:
    """What a value is, seen through linalg bodies; the elementwise op that computes that; its operands."""
    while (owner := program.ops[value.op]).name.startswith("linalg.") and owner.blocks:
        if value.kind == "result":
            sources = program.operands(program.children(owner)[-1])
        else:
            sources = program.operands(owner)
        value = sources[min(value.index, len(sources) - 1)]
    if value.kind == "result" and owner.name.startswith(("arith.", "math.")):
        return value, owner, program.operands(owner)
    return value, None, []


def _reads_data(program: Program, value: Value, depth: int) -> bool:
    value, op, operands = _step_back(program, value)
    if op is None or not depth:
        return value.type not in ("index", "i1")
    return any(_reads_data(program, operand, depth - 1) for operand in operands)


def _formula(program: Program, value: Value, depth: int) -> Hashable:
    value, op, operands = _step_back(program, value)
    if op is None or not depth:
        return None
    if not operands:
        return tuple(map(repr, dict.fromkeys(constants_of(program, value))))
    return op.name, op.attribute("predicate"), frozenset(_formula(program, x, depth - 1) for x in operands)


def _edges(program: Program, test: Op) -> Iterator[float]:
    operands = program.operands(test)[: 1 if test.name == "cf.switch" else None]
    fixed = [constants_of(program, _step_back(program, operand)[0]) for operand in operands]
    halves = (0.5,) if test.name.startswith("math.round") else ()
    for number in (*halves, *test.integers("case_values"), *(number for own in fixed for number in own)):
        yield from (_input_for(program, x, number) for x, own in zip(operands, fixed) if not own)


def _input_for(program: Program, value: Value, number: float) -> float:
    """Undoes the arithmetic on the way to a value. An op that cannot be undone is taken to change nothing."""
    for _ in range(_DEEPEST):
        _, op, operands = _step_back(program, value)
        fixed = [constants_of(program, _step_back(program, operand)[0]) for operand in operands]
        if op is None or all(fixed):
            break
        value, name = operands[fixed.index([])], op.name.partition(".")[2]
        inverse = next((item for stem, item in _INVERSES.items() if name.startswith(stem)), None)
        if name == "negf":
            number = -number
        elif inverse and any(fixed):
            with suppress(ArithmeticError, ValueError, TypeError):
                number = inverse(number, (fixed[0] or fixed[1])[0], bool(fixed[0]))
    return number
