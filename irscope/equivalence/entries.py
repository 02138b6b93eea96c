"""What to run on each side: functions paired by name, or top-level fragments."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

from msgspec import structs

from irscope.dialects.hal import is_kernel, launchers_of
from irscope.interpreter.faults import why_not_run
from irscope.interpreter.numbers import Array
from irscope.interpreter.symbols import CALLS, callee_of
from irscope.ir.attributes import elements, entries
from irscope.ir.ops import Block, Op, Value
from irscope.ir.program import Program

_BUFFER = "!hal.buffer_view"
_FENCE = "!hal.fence"
_NO_DATA = "tensor<0xi8>"


class Binding(NamedTuple):
    """The memory of one of a kernel's bindings, as an input of one type of element."""

    id: int
    label: str
    number: int
    element: str
    size: int
    padding: Array
    """The elements that an encoding pads with. The kernel that encoded them wrote zeros."""
    is_written: bool


class Interface(NamedTuple):
    bindings: tuple[Binding, ...]
    push_constants: tuple[int, ...]


def push_constant_id(ordinal: int) -> int:
    """An id that no value has."""
    return -(1 << 16) - ordinal


@dataclass(frozen=True)
class Entry:
    program: Program
    label: str
    region: tuple[Block, ...]
    inputs: tuple[Value, ...]
    outputs: tuple[int, ...] = ()
    """Values to compare besides what the region returns."""
    interface: Interface | None = None
    """For a kernel, once its inputs stand for its bindings."""
    result_types: tuple[str, ...] = ()
    """Given where a lowering has taken the signs off them."""

    @property
    def owner(self) -> Op:
        return self.program.ops[self.program.block_owner[self.region[0].id]]

    @cached_property
    def is_kernel(self) -> bool:
        return is_kernel(self.program, self.owner)

    @property
    def is_dispatched(self) -> bool:
        """Whether ops outside it say how often it runs, which no proof takes into account."""
        return self.is_kernel or (self.owner.is_function and bool(launchers_of(self.program, self.owner)))

    @cached_property
    def ops(self) -> list[Op]:
        """All that it holds or calls, each after the op around it."""
        tops = [op for block in self.region for op in self.program.ops_in(block.id)]
        found: dict[int, Op] = {}
        for top in tops:
            for op in () if top.id in found else self.program.walk(top):
                found[op.id] = op
                if callee := callee_of(self.program, op):
                    tops.append(callee)
        return list(found.values())

    def uses(self, value: Value) -> bool:
        if self.interface and value.id not in self.program.values:
            return True
        return bool(self.program.use_count(value.id)) or value.id in self.outputs

    def attributes_of(self, argument: Value) -> Mapping[str, str]:
        listed = elements(self.program.ops[argument.op].attribute("arg_attrs") or "[]")
        return entries(listed[argument.index][1:-1]) if argument.index < len(listed) else {}


class Pairing(NamedTuple):
    pairs: list[tuple[Entry, Entry]]
    problems: list[str]
    """Why something could not be paired."""


def paired(before: Program, after: Program) -> Pairing:
    pairing = Pairing([], [])
    old, new = _functions(before), _functions(after)
    if len(old) == len(new) == 1:
        new = dict(zip(old, new.values()))
    # Functions of one name in several modules pair by those, as long as the modules keep their names.
    placed = {_path(after, function): function for function in new.values()}
    if len(placed) == len(new) == len(old) and placed.keys() == {_path(before, op) for op in old.values()}:
        new = {name: placed[_path(before, function)] for name, function in old.items()}
    called = {op.attribute("callee") for op in before.ops.values() if op.name.endswith(".call")}
    is_dispatching = any(op.name == "flow.dispatch" for op in before.ops.values())
    for name, function in old.items():
        if is_dispatching and any(outer.name == "flow.executable" for outer in before.ancestors(function)):
            continue
        # A pass may inline or specialise a private callee; its callers show whether that was right.
        if function.is_private and function.label in called and len(old) > 1:
            continue
        if name in new:
            pairing.pairs.append((entry_of(before, function), entry_of(after, new[name])))
        elif not function.is_private:
            why = why_not_run(function.name)
            pairing.problems.append(f"{name} is missing from the later IR{why and ', and '}{why}")
    if _loose_ops(before):
        _pair_fragments(before, after, pairing)
    if not pairing.pairs and not pairing.problems:
        pairing.problems.append("the two have no function or op in common to run")
    return pairing


def entry_of(program: Program, function: Op) -> Entry:
    body = function.regions[0]
    outside = (value for value in _outside(program) if _is_used_in(program, value, function))
    return Entry(program, function.label, body, (*body[0].arguments, *outside))


def _functions(program: Program) -> dict[str, Op]:
    found = [op for op in program.functions() if op.blocks and not op.name.startswith("transform.")]
    seen: Counter[str] = Counter()
    named = {}
    for function in found:
        seen[function.label] += 1
        named[function.label + (f" ({seen[function.label]})" if seen[function.label] > 1 else "")] = function
    return named


def _path(program: Program, function: Op) -> tuple[str, ...]:
    return tuple(op.symbol for op in (function, *program.ancestors(function)) if op.symbol)


def _outside(program: Program) -> list[Value]:
    arguments = program.root.blocks[0].arguments
    return sorted((value for value in arguments if value.kind == "outside"), key=lambda value: value.name)


def _is_used_in(program: Program, value: Value, function: Op) -> bool:
    return any(program.is_inside(user, function.id) for user in program.users(value.id))


def _top_block(program: Program) -> Block:
    """The file's own block, or that of its only module: tools wrap a fragment in one."""
    ops = program.children(program.root)
    return (ops[0] if len(ops) == 1 and ops[0].name == "builtin.module" else program.root).blocks[0]


def _loose_ops(program: Program) -> list[Op]:
    ops = program.ops_in(_top_block(program).id)
    return [op for op in ops if not op.symbol and (op.operands or op.results)]


def _unused_results(program: Program) -> list[Value]:
    return [value for op in _loose_ops(program) for value in op.results if not program.use_count(value.id)]


def _pair_fragments(before: Program, after: Program, pairing: Pairing) -> None:
    """Inputs pair by name. What nothing uses is an output, and pairs by name or else in order."""
    returns = any(op.leaves_region for op in _loose_ops(before))
    old = [] if returns else _unused_results(before)
    named = {value.name: value for op in _loose_ops(after) for value in op.results}
    # Numbers are not names: a tool deals them out afresh.
    if all(value.name in named and not value.name[1:2].isdigit() for value in old):
        new = [named[value.name] for value in old]
    elif len(new := _unused_results(after)) != len(old):
        problem = f"the fragments end in {len(old)} and {len(new)} values, which cannot be paired"
        pairing.problems.append(problem)
        return
    inputs = [{value.name: value for value in _outside(side)} for side in (before, after)]
    either = inputs[1] | inputs[0]
    # An input that one side does not use gets an id that no value has.
    spare = {name: Value(-2, name, value.type, value.op, value.index) for name, value in either.items()}
    first, second = (
        Entry(side, "", (_top_block(side),), tuple((spare | own).values()), tuple(each.id for each in ends))
        for side, own, ends in zip((before, after), inputs, (old, new))
    )
    pairing.pairs.append((first, second))


def unwrapped(entry: Entry) -> Entry:
    """With each of the opaque types in which IREE passes inputs replaced by the tensor that it holds."""
    inputs = [structs.replace(value, type=held_type(entry.program, value)) for value in entry.inputs]
    return replace(entry, inputs=tuple(inputs))


def held_type(program: Program, value: Value) -> str:
    """For a buffer, the type that it is imported as or exported from, here or in a callee."""
    if value.type != _BUFFER:
        return _NO_DATA if value.type == _FENCE else value.type
    pending = [value]
    for current in pending:
        producer, found = program.producer(current.id), []
        if producer and producer.name == "hal.tensor.export":
            return producer.operand_types[0]
        if producer and producer.name in CALLS and (callee := callee_of(program, producer)) and callee.blocks:
            found += program.operands(program.children(callee)[-1])[current.index : current.index + 1]
        for user in program.users(current.id):
            if user.name == "hal.tensor.import":
                return user.result.type
            if user.name in CALLS and (callee := callee_of(program, user)) and callee.blocks:
                passed = zip(user.operands, callee.blocks[0].arguments)
                found += [argument for operand, argument in passed if operand == current.id]
        pending += [item for item in found if item not in pending]
    return value.type
