"""How often the loops around an op run it."""

from collections.abc import Iterable, Iterator

from irscope.dialects import affine, linalg, scf
from irscope.ir.ops import ROOT, Op, Value
from irscope.ir.program import Program
from irscope.ir.types import as_unsigned
from irscope.shapes.expr import Expr, ValueRef, apply_map, fold
from irscope.shapes.polynomial import ARITHMETIC, Size, product
from irscope.shapes.producers import ProducerSizes

_OTHER_LOOPS = (".while", ".for", ".forall", ".parallel", ".generate", ".loop_nest", ".launch")


def runs_of(program: Program, op: Op, size: Size) -> Size | None:
    """The product of their trip counts, in one call of its function. A branch is taken to be taken.

    None if that is not known, or if a trip count or the op's `size` may differ between iterations.
    """
    runs, inner = Size.of(1), op
    for outer in program.ancestors(op):
        if len(outer.blocks) > 1 and _is_on_a_cycle(program, inner.block):
            return None
        if outer.id == ROOT or (outer.regions and outer.is_function):
            break
        try:
            trips = _trip_count(program, outer)
        except (LookupError, ValueError):
            return None
        if trips is not None:
            owners = (program.ops[value.op] for each in (size, runs) for value in _values_in(each))
            if any(owner.id == outer.id or program.is_inside(owner, outer.id) for owner in owners):
                return None
            runs *= trips
        inner = outer
    return runs


def _trip_count(program: Program, op: Op) -> Size | None:
    """None for an op that is no loop. Raises ValueError for a loop that does not tell."""
    if not (op.name.endswith(_OTHER_LOOPS) or linalg.is_structured(op)):
        return None
    sizes = ProducerSizes(program)

    def ref(value: int) -> ValueRef:
        return ValueRef(program.values[value])

    bounds: Iterable[tuple[Expr, Expr, Expr]]
    if op.opaque:
        raise ValueError("it could not be read")
    if op.name in scf.For.names:
        loop = scf.For(op, op.operands)
        start, end, stride = (_literal(program, each, loop.is_unsigned) for each in op.operands[:3])
        bounds = [(start, end, stride)]
    elif op.name in scf.Parallel.names:
        nest = scf.Parallel(op, list(map(ref, op.operands)))
        bounds = zip(nest.lower, nest.upper, nest.step)
    elif op.name in scf.Forall.names:
        every = scf.Forall(op, op.operands)
        bounds = zip(every.lower.merged(ref), every.upper.merged(ref), every.step.merged(ref))
    elif op.name in affine.For.names:
        mapped = affine.For(op, list(map(ref, op.operands)))
        (lower,) = apply_map(mapped.lower_map, mapped.lower_operands)
        (upper,) = apply_map(mapped.upper_map, mapped.upper_operands)
        bounds = [(lower, upper, mapped.step)]
    else:
        raise ValueError("it has no bounds")
    counts = []
    for each in bounds:
        low, high, step = (fold(x, sizes.size, lambda name, a, b: ARITHMETIC[name](a, b)) for x in each)
        if step.number is not None and step.number <= 0:
            raise ValueError("its step is not positive")
        counts.append((high - low).ceildiv(step).max(0))
    return product(counts)


def _literal(program: Program, value: int, is_unsigned: bool) -> Expr:
    """`scf.for` also counts in types such as i32, whose constants are no sizes."""
    op = program.producer(value)
    if not (op and op.name == "arith.constant"):
        return ValueRef(program.values[value])
    number = op.integers("value")[0]
    return as_unsigned(number, op.result.type) if is_unsigned else number


def _values_in(size: Size) -> Iterator[Value]:
    for atom in (atom for atoms, _ in size.terms for atom in atoms):
        if atom.leaf:
            yield atom.leaf.value
        for operand in atom.operands:
            yield from _values_in(operand)


def _is_on_a_cycle(program: Program, start: int) -> bool:
    seen, pending = set[int](), [start]
    while pending and start not in seen:
        successors = {block for last in program.ops_in(pending.pop())[-1:] for block in last.successors}
        pending += successors - seen
        seen |= successors
    return start in seen
