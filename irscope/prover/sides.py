"""The two sides of a proof, encoded on the same inputs."""

from collections.abc import Hashable, Sequence
from typing import NamedTuple

import z3
from msgspec.structs import replace

from irscope.ir.attributes import entries
from irscope.ir.operation_equivalence import operation_key
from irscope.ir.ops import Block, Value
from irscope.ir.program import Program
from irscope.ir.symbol_table import lookup
from irscope.ir.types import shaped
from irscope.prover import memory
from irscope.prover.encoder import Encoder, Problem, is_elided_constant
from irscope.prover.outcome import NotModelled
from irscope.prover.registry import require_modelled_type
from irscope.prover.scalars import sort_of
from irscope.prover.terms import TRUE, Int, known, number
from irscope.prover.values import Element, MemRef, Symbolic, Tensor


class Side(NamedTuple):
    """A function's body or a fragment. The inputs of two sides pair by position."""

    program: Program
    region: tuple[Block, ...]
    inputs: tuple[Value, ...]
    outputs: tuple[int, ...] = ()
    """Values to compare besides what the region returns."""
    computed: tuple[int, ...] = ()
    """The positions of the scalar and tensor inputs that ops left out compute, and may leave undefined."""
    shares_ids: bool = False
    """A step made one side from the other, so constants with one id have the same data, even if elided."""
    passes_on_nans: bool = False
    """Ops left out may read the bits of a NaN in its results, so one NaN is not as good as another."""


def input_name(position: int) -> str:
    return f"input{position}"


def require_same_signature(before: Side, after: Side) -> None:
    old, new = ([value.type for value in side.inputs] for side in (before, after))
    if old != new or len(before.outputs) != len(after.outputs):
        raise NotModelled("signature")
    if len(before.region) != 1 or len(after.region) != 1:
        raise NotModelled("control flow")
    for name in ("arg_attrs", "res_attrs"):
        owners = (side.program.ops[side.program.block_owner[side.region[0].id]] for side in (before, after))
        if len({owner.attribute(name) for owner in owners}) > 1:
            raise NotModelled("attribute", name)


def symbolic_inputs(e: Encoder, before: Side, after: Side) -> list[Symbolic | None]:
    """None for an input whose type is not modelled, which is refused if an op uses it."""
    require_same_signature(before, after)
    computed = {*before.computed, *after.computed}
    return [_input(e, input_name(at), value.type, at in computed) for at, value in enumerate(before.inputs)]


def _input(e: Encoder, name: str, type_text: str, may_be_undefined: bool) -> Symbolic | None:
    try:
        require_modelled_type(type_text)
    except NotModelled:
        return None
    if not (shape := shaped(type_text)):
        defined = e.math.fresh("defined", z3.BoolSort()) if may_be_undefined else TRUE
        return Element(e.math.fresh(name, sort_of(type_text)), defined)
    if shape.kind == "memref":
        return memory.argument(e, name, shape)
    sizes = [e.math.fresh("size") if size is None else number(size) for size in shape.shape]
    e.require_nonnegative(sizes)
    data = z3.Function(name, *[z3.IntSort()] * shape.rank, sort_of(shape.element))
    mask = z3.Function(e.math.name("defined"), *[z3.IntSort()] * shape.rank, z3.BoolSort())
    return Tensor(sizes, lambda index: Element(data(*index), mask(*index) if may_be_undefined else TRUE))


def declare_globals(e: Encoder, before: Side, after: Side) -> None:
    """Each global that either side reads is one more memref argument, which may hold anything."""
    definitions: dict[str, Hashable] = {}
    for side in (before, after):
        program = side.program
        for op in (op for top in program.ops_in(side.region[0].id) for op in program.walk(top)):
            if op.name == "memref.get_global" and (symbol := op.attribute("name")):
                found = lookup(program, op, symbol)
                if not found or found.opaque or (is_elided_constant(found) and not e.problem.shares_ids):
                    raise NotModelled("op", op.name)
                if definitions.setdefault(symbol, operation_key(found)) != operation_key(found):
                    raise NotModelled("op", found.name)
                if symbol not in e.problem.globals:
                    e.problem.globals[symbol] = view = _global(e, op.result.type)
                    e.problem.read_only.update(
                        [view.buffer] if "constant" in entries(found.properties) else []
                    )


def _global(e: Encoder, type_text: str) -> MemRef:
    view = _input(e, e.math.name("global"), type_text, False)
    if not isinstance(view, MemRef):
        raise NotModelled("type", type_text)
    return view


def parameters(problem: Problem, inputs: Sequence[Symbolic | None]) -> list[Int]:
    """The integers that a run must choose."""
    found = [] if problem.vscale is None else [problem.vscale]
    for value in inputs:
        if isinstance(value, Element):
            found += [value.term] * z3.is_int(value.term)
        elif value:
            found += value.sizes
        if isinstance(value, MemRef):
            found += (*value.strides, value.offset)
    return [each for each in found if known(each) is None and not z3.is_mul(each)]


def encoded(e: Encoder, side: Side, inputs: Sequence[Symbolic | None]) -> list[tuple[Symbolic, str]]:
    """Its results, each with its type less the sizes and layout, which are compared as values."""
    e.values.update({value.id: given for value, given in zip(side.inputs, inputs) if given is not None})
    returned, ops = e.run(side.region[0]), side.program.ops_in(side.region[0].id)
    if not all(output in e.values for output in side.outputs):
        raise NotModelled("signature")
    values = [*returned, *(e.values[output] for output in side.outputs)]
    types = [
        *(ops[-1].operand_types if returned else ()),
        *(side.program.values[at].type for at in side.outputs),
    ]
    return list(zip(values, map(_unshaped, types), strict=True))


def _unshaped(type_text: str) -> str:
    shape = shaped(type_text)
    return str(replace(shape, shape=(), layout="")) if shape else type_text
