"""An IREE kernel as an entry: its bindings and push constants become inputs, and its bindings outputs."""

from collections import defaultdict
from collections.abc import Iterator, Sequence, Set
from dataclasses import replace
from itertools import combinations
from typing import NamedTuple

import numpy as np

from irscope.dialects import hal
from irscope.dialects.arith import index_constant
from irscope.equivalence.entries import Binding, Entry, Interface, push_constant_id
from irscope.interpreter.faults import Unsupported
from irscope.interpreter.interpreter import Interpreter
from irscope.interpreter.iree.encodings import bound_type, placement, tiling_of
from irscope.interpreter.iree.hal import extent_of
from irscope.interpreter.iree.workgroups import run_workgroups, workgroup_count
from irscope.interpreter.numbers import element_of
from irscope.interpreter.values import Buffer, Data, MemRef, Runtime
from irscope.ir.ops import Op, Value
from irscope.ir.symbol_table import symbols_named
from irscope.ir.types import Shaped

_REPEATED = 1009
"""How many elements a binding of dynamic size is given, to repeat as far as a run reaches."""
_NO_ARGUMENT = 1 << 20
_READ_ONLY = 1
_OTHER_INTERFACE = "its operands or bindings have changed, and the host code that passes them is not run"


class _Span(NamedTuple):
    side: int
    bound: Shaped
    bytes: range | None
    """None if it is not static."""
    is_read: bool
    is_written: bool


def with_interface(before: Entry, after: Entry) -> tuple[Entry, Entry]:
    """The same inputs for both, each binding as long as either side needs. Others are left as they are."""
    if not (before.is_kernel or after.is_kernel):
        return before, after
    sides = before, after
    _require_same_interface(before, after)
    spans: defaultdict[int, list[_Span]] = defaultdict(list)
    for place, side in enumerate(sides):
        for op in side.ops:
            if op.name in (*hal.Subspan.names, *hal.StreamSubspan.names):
                number, span = _span(place, side, op)
                spans[number].append(span)
    bindings = [binding for number in sorted(spans) for binding in _bindings(number, spans[number])]
    loads = (op for side in sides for op in side.ops if op.name == "hal.interface.constant.load")
    constants = dict(sorted((op.integers("ordinal")[0], op.result.type) for op in loads))
    interface = Interface(tuple(bindings), tuple(constants))
    added = [(push_constant_id(at), f"push constant {at}", text) for at, text in constants.items()]
    added += [(each.id, each.label, f"tensor<{each.size}x{each.element}>") for each in bindings]

    def prepared(side: Entry) -> Entry:
        scalars = [value for value in side.inputs if value.type != hal.STREAM_BINDING]
        inputs = (*scalars, *(Value(*each, side.owner.id, _NO_ARGUMENT) for each in added))
        return replace(side, inputs=inputs, interface=interface)

    return prepared(before), prepared(after)


def _require_same_interface(before: Entry, after: Entry) -> None:
    old, new = ({text for op in side.ops if (text := _layout(op))} for side in (before, after))
    arguments = ([value.type for value in side.inputs] for side in (before, after))
    if next(arguments) != next(arguments) or (old and new and old != new):
        raise Unsupported(_OTHER_INTERFACE)


def _layout(op: Op) -> str | None:
    return op.attribute("layout") if op.name.startswith("hal.interface.") else None


def _binding_arguments(entry: Entry) -> list[int]:
    return [value.id for value in entry.region[0].arguments if value.type == hal.STREAM_BINDING]


def _span(side: int, entry: Entry, op: Op) -> tuple[int, _Span]:
    view: hal.Subspan[int] | hal.StreamSubspan[int]
    if op.name in hal.Subspan.names:
        view = hal.Subspan(op, op.operands)
        number = view.binding
    elif (view := hal.StreamSubspan(op, op.operands)).binding in _binding_arguments(entry):
        number = _binding_arguments(entry).index(view.binding)
    else:
        raise Unsupported("its binding is no argument of the kernel", op)
    bound = bound_type(op.result.type)
    size, spare = divmod(element_of(bound.element).bits, 8)
    if spare:
        raise Unsupported(f"a binding of {bound.element} is not supported", op)
    start = 0 if view.byte_offset is None else index_constant(entry.program, view.byte_offset)
    covered = None
    if start is not None and bound.is_static:
        covered = range(start, start + size * extent_of(bound, tuple(each or 0 for each in bound.shape)))
    is_constant = "<readonly:" in op.result.type or any(
        bits & _READ_ONLY for bits in op.integers("descriptor_flags")
    )
    return number, _Span(side, bound, covered, "<writeonly:" not in op.result.type, not is_constant)


def _bindings(number: int, spans: Sequence[_Span]) -> Iterator[Binding]:
    """One for each type of element that it is seen as."""
    for one, other in combinations(spans, 2):
        first, second = one.bytes, other.bytes
        is_apart = (
            first is not None
            and second is not None
            and (first.stop <= second.start or second.stop <= first.start)
        )
        if one.bound.element != other.bound.element and not is_apart:
            types = f"{one.bound.element} and as {other.bound.element}"
            raise Unsupported(f"the same bytes of binding {number} may be read as {types}")
    encoded = [each for each in spans if each.bound.kind == "tensor" and each.bound.annotation]
    old, new = (
        {each.bound for each in encoded if each.side == side and not tiling_of(each.bound)} for side in (0, 1)
    )
    if old != new:
        raise Unsupported(f"an encoding in binding {number} has changed, and does not spell out its layout")
    # Only a side that has lost an encoding can see its padding.
    old, new = ({each.bound for each in encoded if each.side == side} for side in (0, 1))
    is_materialized = old != new
    elements = sorted({each.bound.element for each in spans})
    for place, element in enumerate(elements):
        own, size = [each for each in spans if each.bound.element == element], element_of(element).bits // 8
        length = max(_REPEATED if each.bytes is None else each.bytes.stop // size for each in own)
        padding = [np.zeros(0, np.int64)]
        for each in own:
            if (tiling := tiling_of(each.bound)) and each.is_read and is_materialized:
                if each.bytes is None:
                    raise Unsupported("a tiled encoding at a dynamic offset is not supported")
                shape = tuple(extent or 0 for extent in each.bound.shape)
                padding.append(each.bytes.start // size + placement(tiling, shape)[1])
        label = f"binding {number}" + (f" as {element}" if elements[1:] else "")
        is_written = any(each.is_written for each in own)
        key = -(1 << 20) - 64 * number - place
        yield Binding(key, label, number, element, max(length, 1), np.concatenate(padding), is_written)


def run_kernel(entry: Entry, interface: Interface, interp: Interpreter) -> Sequence[Runtime]:
    """Its inputs are among the interpreter's values. It returns nothing."""
    shared: list[Runtime] = []
    for binding in interface.bindings:
        values = interp.values.pop(binding.id).values.copy()
        values[binding.padding] = 0
        buffer = Buffer(values.copy(), np.zeros(values.size, bool), beyond=values)
        interp.bindings[binding.number, binding.element] = buffer
        shared += [MemRef(buffer, 0, (), ())] if binding.is_written else []
    interp.push_constants = {at: interp.values[push_constant_id(at)] for at in interface.push_constants}
    interp.values.update((value, Data.index(at)) for at, value in enumerate(_binding_arguments(entry)))
    arguments = [interp.values.get(value.id) or Data.index(0) for value in entry.region[0].arguments]
    run_workgroups(interp, entry.region, arguments, workgroup_count(interp, entry.owner), shared)
    return ()


def launchers(pairs: Sequence[tuple[Entry, Entry]]) -> list[set[int]]:
    """Of each side, the ops that say how the paired kernels are run."""
    return [
        {
            op.id
            for pair in pairs
            if pair[at].is_kernel
            for op in hal.launchers_of(pair[at].program, pair[at].owner)
        }
        for at in (0, 1)
    ]


def is_left_alone(entry: Entry, touched: Set[int]) -> bool:
    """Whether it is a function beside IREE's executables, and a step has changed nothing that it runs."""
    program, function = entry.program, entry.owner
    if not function.is_function or not any(op.name in hal.LAUNCHERS for op in program.ops.values()):
        return False
    launching = (op for top in hal.launchers_of(program, function) for op in program.walk(top))
    named = {name for op in entry.ops for name in symbols_named(op)}
    referred = (op for name in named for op in program.definitions_of(name) if op.name.endswith(".global"))
    return touched.isdisjoint(op.id for op in (function, *entry.ops, *launching, *referred))
