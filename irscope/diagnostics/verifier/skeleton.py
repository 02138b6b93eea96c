"""Chooses the part of a program that MLIR must see to verify some of its ops."""

from collections.abc import Iterable
from itertools import count

from irscope.bindings.parse import is_registered
from irscope.ir.ops import NONE, ROOT, Op, Value
from irscope.ir.program import Program
from irscope.ir.symbol_table import symbols_named

SELF_CONTAINED = ("arith.", "math.", "tensor.", "linalg.", "memref.", "vector.", "scf.", "cf.", "func.")
"""Dialects whose verifiers read no user, and no further back than an operand's producer."""
_READS_ONLY_TERMINATORS = frozenset(
    (
        *("builtin.module", "gpu.module", "func.func", "gpu.func", "llvm.func", "util.func"),
        *("scf.for", "scf.forall", "scf.parallel", "scf.if", "scf.while", "scf.execute_region"),
        *("affine.for", "affine.parallel", "affine.if"),
    )
)
"""Their bodies can be verified in parts. The verifier of any other op may read all of its body."""
_PRODUCERS_READ = 4
"""How far back a verifier of another dialect is taken to follow an operand."""
_FEW = 16
_USERS_READ = 4
"""Enough to tell no use, one and several apart."""


def skeleton(program: Program, targets: Iterable[Op]) -> dict[int, Op]:
    """The targets with their ancestors, terminators, producers, users and the symbols that they name."""
    chosen: dict[int, Op] = {}

    def add(ops: Iterable[Op]) -> list[Op]:
        added, pending = [], list(ops)
        while pending:
            op = pending.pop()
            if op.id in chosen:
                continue
            chosen[op.id] = op
            added.append(op)
            if op.parent != NONE:
                pending += (program.ops[op.parent], program.ops_in(op.block)[-1])
            if op.regions and not _is_divisible(op):
                pending += program.children(op)
            elif op.regions:
                # A function's returns answer for themselves. Any other op may be blamed for a terminator.
                blocks = op.blocks[:1] if op.symbol or op.id == ROOT else op.blocks
                pending += (last for block in blocks for last in program.ops_in(block.id)[-1:])
        return added

    fresh = add(targets)
    read = (value for op in fresh if reads_neighbours(op) for value in op.results)
    fresh += add([user for value in read for user in program.users(value.id)[:_USERS_READ]])
    wanted = [(op, value) for op in fresh for value in program.operands(op)]
    for distance in count(2):
        producers = ((user, program.producer(value.id)) for user, value in wanted)
        fresh = add([op for user, op in producers if op and (not op.regions or reads_neighbours(user))])
        wanted = [
            (op, value)
            for op in fresh
            for value in program.operands(op)
            if is_traced(program, value) or (distance <= _PRODUCERS_READ and reads_neighbours(op))
        ]
        if not wanted:
            break
    fresh = list(chosen.values())
    while fresh:
        named = {name for op in fresh for name in symbols_named(op)}
        # Two ops of one name in one table are an error.
        rivals = (each for op in fresh if op.symbol for each in _namesakes(program, op))
        fresh = add([*_definitions(program, named, chosen), *rivals])
    return chosen


def reads_neighbours(op: Op) -> bool:
    """Whether its verifier may look at its users, or through its producers."""
    return not op.name.startswith((*SELF_CONTAINED, "affine.")) and not op.opaque


def _is_divisible(op: Op) -> bool:
    return op.name in _READS_ONLY_TERMINATORS or op.opaque or not is_registered(op.name)


def is_traced(program: Program, value: Value) -> bool:
    """Affine ops follow an index back through its producers, as far as the top level of a function."""
    if value.type != "index" or value.kind != "result":
        return False
    producer = program.ops[value.op]
    return not producer.operands or program.ops[producer.parent].symbol is None


def _definitions(program: Program, symbols: set[str], chosen: dict[int, Op]) -> list[Op]:
    """Those that a lookup can reach: in a table around a chosen op, or in one that is itself named."""
    defined = (op for symbol in sorted(symbols) for op in program.definitions_of(symbol))
    return [op for op in defined if op.parent in chosen or program.ops[op.parent].symbol in symbols]


def _namesakes(program: Program, op: Op) -> list[Op]:
    """A table can have many symbols, and a name can be in many tables, but seldom both."""
    siblings = program.ops_in(op.block)
    candidates = siblings if len(siblings) < _FEW else program.definitions_of(op.symbol or "")
    return [each for each in candidates if each.block == op.block and each.symbol == op.symbol]
