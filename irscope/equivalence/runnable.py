"""Refuses, before any run, a pair whose runs could not be made or would mislead."""

from collections import Counter

from irscope.equivalence.entries import Entry
from irscope.interpreter.externals import is_opaque, shared_globals
from irscope.interpreter.faults import Unsupported, why_not_run
from irscope.interpreter.registry import attributes_read_by
from irscope.interpreter.symbols import callee_of
from irscope.ir.ops import Op
from irscope.ir.types import element_type, function_signature

_MAY_BECOME_CALLS = ("math.", "linalg.", "complex.", "arith.", "vector.print", "memref.", "iree_codegen.")


def require_runnable(before: Entry, after: Entry) -> None:
    for side in (before, after):
        _require_dialects(side)
    _require_same_externals(before, after)


def _require_dialects(side: Entry) -> None:
    """Else the reason would be whatever a run stumbles on first, such as the type of an argument."""
    ops = side.program.ops_in(side.region[0].id)
    names = [op.name for op in (side.owner, *ops) if attributes_read_by(op.name) is None]
    names += [value.type for value in side.inputs if value.type.startswith(("!llvm.", "!vm.", "!hal.device"))]
    if name := next(filter(why_not_run, names), None):
        raise Unsupported(f"{why_not_run(name)}, and it has {name}")


def _external_calls(side: Entry) -> list[Op]:
    """The callee of each."""
    callees = (callee_of(side.program, op) for op in side.ops)
    return [callee for callee in callees if callee and is_opaque(callee)]


def _require_same_externals(before: Entry, after: Entry) -> None:
    """A pass may turn an op into a call of a library, link a body in, or change how a function is called."""
    old, new = _external_calls(before), _external_calls(after)
    for callee, other in [*((each, after) for each in old), *((each, before) for each in new)]:
        namesakes = other.program.definitions_of(callee.symbol or "")
        if any(each.blocks for each in namesakes):
            raise Unsupported(f"{callee.label} has a body on one side only")
        if any(_signature(each) != _signature(callee) for each in namesakes):
            raise Unsupported(f"{callee.label} has no body, and its signature has changed")
        if not namesakes and other is before:
            raise Unsupported(
                f"only the later IR has {callee.label}, which has no body and may stand for ops"
            )
    if old or new:
        first, second = ({op.label for op in shared_globals(side.program)} for side in (before, after))
        if first != second:
            raise Unsupported(f"only on one side can {(old + new)[0].label} reach {min(first ^ second)}")
    if added := Counter(each.label for each in new) - Counter(each.label for each in old):
        gone = Counter(op.name for op in before.ops if op.operands) - Counter(op.name for op in after.ops)
        if name := next((name for name in gone if name.startswith(_MAY_BECOME_CALLS)), None):
            raise Unsupported(f"a new call of {min(added)}, which has no body, may stand for a {name}")


def _signature(function: Op) -> list[list[str]]:
    """Without what bufferization changes."""
    types = function_signature(function.attribute("function_type") or "() -> ()")
    return [list(map(element_type, part)) for part in types]
