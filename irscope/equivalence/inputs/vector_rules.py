"""What the vector dialect's accesses require of sizes and indices."""

from irscope.dialects import vector
from irscope.equivalence.inputs.collector import Collector, rule
from irscope.interpreter.operands import ranked
from irscope.ir.affine import Dim
from irscope.ir.ops import Op
from irscope.shapes.expr import binary


@rule(*vector.TransferRead.names, *vector.TransferWrite.names)
def _transfer(sizes: Collector, op: Op) -> None:
    """What a transfer promises to be in bounds. Of a masked one, any lane may be left out."""
    is_read = op.name in vector.TransferRead.names
    view = vector.TransferRead(op, op.operands) if is_read else vector.TransferWrite(op, op.operands)
    if op.results and not is_read:
        sizes.alias(op.result.id, view.base)
    if view.mask is not None or sizes.program.ops[op.parent].name == "vector.mask":
        return
    lanes = ranked(op.result.type if is_read else op.operand_types[0])
    along = {
        result.position: extent if promised else None
        for result, extent, promised in zip(view.permutation_map.results, lanes.shape, view.in_bounds)
        if isinstance(result, Dim)
    }
    for dim, (start, size) in enumerate(zip(sizes.each(view.indices), sizes.shape(view.base))):
        sizes.at_least(0, start)
        if extent := along.get(dim, 1):
            sizes.require(binary("+", start, extent), "<=", size)


@rule(*vector.Load.names, *vector.Store.names)
def _vector_access(sizes: Collector, op: Op) -> None:
    view = vector.Load(op, op.operands) if op.results else vector.Store(op, op.operands)
    lanes, shape = ranked(op.result.type if op.results else op.operand_types[0]), sizes.shape(view.base)
    extents = [1] * (len(shape) - lanes.rank) + [extent or 1 for extent in lanes.shape]
    with sizes.usually():
        for start, extent, size in zip(sizes.each(view.indices), extents, shape):
            sizes.at_least(0, start)
            sizes.require(binary("+", start, extent), "<=", size)
