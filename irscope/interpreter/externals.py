"""A call of a function with no body: an event that the outside sees, and whose answer is seeded."""

import zlib
from collections.abc import Sequence

import numpy as np

from irscope.interpreter.dialects.memref import global_view
from irscope.interpreter.faults import Unsupported
from irscope.interpreter.interpreter import Event, Interpreter
from irscope.interpreter.iree.ukernels import MMT4D, mmt4d_call
from irscope.interpreter.layouts import allocated
from irscope.interpreter.numbers import element_of
from irscope.interpreter.operands import attribute
from irscope.interpreter.registry import Operands
from irscope.interpreter.values import Data, MemRef, Runtime, Shape, contents, reserve
from irscope.ir.attributes import elements, entries
from irscope.ir.ops import Op
from irscope.ir.program import Program
from irscope.ir.types import element_type, shaped

_UNORDERED = ("scf.parallel", "scf.forall", "affine.parallel", "linalg.", "tensor.")
_PURE = ("llvm.readnone", "llvm.memory_effects", "nosideeffects")


def is_opaque(callee: Op) -> bool:
    """Whether it has no body, and is not one of the library functions whose meaning is known."""
    is_printer = callee.label.startswith("@print") and (callee.attribute("function_type") or "").endswith(
        "()"
    )
    return not (callee.blocks or is_printer or callee.symbol == MMT4D)


def call_external(interp: Interpreter, op: Op, callee: Op, operands: Operands) -> Sequence[Runtime]:
    if callee.symbol == MMT4D:
        return mmt4d_call(interp, op, operands)
    if not is_opaque(callee):
        # MLIR's runner library: printMemrefF32, printI64 and the like.
        interp.events += map(Event, op.operand_types, map(contents, operands))
        return []
    _require_plain_call(interp, op, callee, operands)
    interp.calls[callee.label] += 1
    call = f"call {interp.calls[callee.label]} of {callee.label}"
    interp.events.append(Event("", f"a call of {callee.label}", f"call {interp.calls.total()}"))
    random = np.random.default_rng([interp.settings.seed, zlib.crc32(call.encode())])
    results = [_result(interp, callee, result.type, random) for result in op.results]
    for place, (text, value) in enumerate(zip(op.operand_types, operands)):
        interp.events.append(Event(text, contents(value), f"operand {place} of {call}"))
    for place, (text, value) in enumerate(zip(op.operand_types, operands)):
        if isinstance(value, MemRef) and not value.buffer.constant and not _only_reads(callee, place):
            value.write(_seeded(interp, text, value.shape, random))
    if interp.shared_globals is None:
        interp.shared_globals = shared_globals(interp.program)
    for declaration in interp.shared_globals:
        view, text = global_view(interp, declaration), attribute(declaration, "type")
        interp.events.append(Event(text, contents(view), f"the memory of {declaration.label} at {call}"))
        view.write(_seeded(interp, text, view.shape, random))
    return results


def shared_globals(program: Program) -> list[Op]:
    """Those that code outside the module can read and write."""
    found = (op for op in program.ops.values() if op.name == "memref.global" and not op.attribute("constant"))
    public = (op for op in found if op.attribute("sym_visibility") in (None, '"public"'))
    return sorted(public, key=lambda op: op.label)


def _require_plain_call(interp: Interpreter, op: Op, callee: Op, operands: Operands) -> None:
    """The cases in which calls may differ though the programs do not, or the other way round."""
    why = ""
    if any(map(callee.attribute, _PURE)):
        why = "its calls may be moved or merged"
    elif any(outer.name.startswith(_UNORDERED) for outer in interp.program.ancestors(op)):
        why = "is called in iterations whose order is open"
    elif any(
        isinstance(item, MemRef) and not item.shape and item.buffer.values.size > 1 for item in operands
    ):
        why = "is given a pointer into a larger buffer"
    if why:
        raise Unsupported(f"{callee.label} has no body, and {why}")


def _only_reads(callee: Op, place: int) -> bool:
    listed = elements(callee.attribute("arg_attrs") or "[]")
    own = entries(listed[place][1:-1]) if listed else {}
    return "llvm.readonly" in own or own.get("bufferization.access") in ('"read"', '"none"')


def _result(interp: Interpreter, callee: Op, type_text: str, random: np.random.Generator) -> Runtime:
    shape = shaped(type_text)
    if not shape.is_static if shape else element_type(type_text) != type_text:
        raise Unsupported(f"{callee.label} has no body, and the size of its result is not known")
    data = _seeded(interp, type_text, interp.static_shape(shape), random)
    return allocated(data, shape) if shape and shape.kind == "memref" else data


def _seeded(interp: Interpreter, type_text: str, shape: Shape, random: np.random.Generator) -> Data:
    element = element_of(type_text)
    if element.is_float:
        return Data(interp.widened(element.cast(random.integers(-32, 33, reserve(shape)) / 8), element))
    is_small = interp.settings.small_integers or element.name == "index"
    return Data(element.cast(random.integers(*((0, 2) if is_small else (-4, 5)), reserve(shape))))
