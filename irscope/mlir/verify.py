"""Gets every op's own error from a verifier that stops at the first."""

import re
from collections.abc import Iterator, Mapping
from itertools import chain
from typing import NamedTuple

from irscope.analysis.skeleton import symbols_named
from irscope.mlir.bindings import ir
from irscope.mlir.rebuilding import leaves_region
from irscope.mlir.replica import Replica, StandIns, op_at
from irscope.model.ir import ROOT, Op
from irscope.model.program import Program

_ABOUT_ANCESTORS = re.compile(
    r"parent|enclos|surround|ancestor|nested|within|inside|must appear|dimension id|as a symbol"
    r"|symbol identifier|valid (affine )?(dim|symbol)"
)
_ABOUT_CHILDREN = re.compile(
    r"^(?!.*argument).*(?:terminat|yield|region|body|block|only|\bops?\b.*\b(op|operation)s?\b)"
)
_ABOUT_SYMBOLS = re.compile(r"reference|symbol|undefined|not found|resolve")
_ABOUT_PRODUCERS = re.compile(r"defining op|defined by|produced by|result of|compile.time|be (a )?constant")
_ABOUT_ITSELF = re.compile(
    r"(operand|result)( group starting at)? #\d+ must be|failed to satisfy constraint|requires attribute"
    r"|requires the same|operands, but found|broadcast-compatible|incompatible with return type"
)
_SELF_CONTAINED = ("arith.", "math.", "tensor.", "linalg.", "memref.", "vector.", "scf.", "cf.", "func.")
"""What these verifiers say of a neighbour is known by its words. Any other's may be worded anyhow."""
_IMPLIED_MAPS = "linalg.memoized_indexing_maps"


class Complaint(NamedTuple):
    message: str
    notes: tuple[str, ...]
    implied_maps: str
    """The indexing maps that the verifier worked out for a named linalg op, if it got so far."""


def complaints(program: Program, chosen: Mapping[int, Op], stand_ins: StandIns) -> dict[int, Complaint]:
    """What MLIR says of each chosen op. A broken op is made inert, and the verifier is run again."""
    replica = Replica(program, chosen, stand_ins)
    for op_id in (replica.inert & chosen.keys()) - {ROOT}:
        _disarm_bound(replica, chosen[op_id])
    found: dict[int, Complaint] = {}
    while first := _first_complaint(replica):
        op, complaint = first
        if op.id not in replica.inert and not _follows_from_inert(replica, op, complaint.message):
            found[op.id] = complaint
        # A complaint at an inert op comes from an op around it.
        while op.id in replica.inert and op.id != ROOT:
            op = program.ops[op.parent]
        if op.id == ROOT:
            break
        replica.disarm(op)
        _disarm_bound(replica, op)
    return found


def _first_complaint(replica: Replica) -> tuple[Op, Complaint] | None:
    try:
        replica.verify()
    except ir.MLIRError as failure:
        errors = failure.error_diagnostics
        op = op_at(errors[0].location) if errors else ROOT
        said = [
            item.message for error in errors if op_at(error.location) == op for item in (error, *error.notes)
        ]
        lines = [line for text in said if not text.startswith("see ") for line in text.splitlines()]
        message, *notes = lines or ["the verifier failed and gave no reason"]
        # MLIR goes on to print the op, under the replica's names.
        if message.startswith("block with no terminator"):
            message, notes = (
                "block with no terminator",
                ["This op is the last of its block, and is no terminator."],
            )
        attributes = replica.built[op].attributes
        maps = str(attributes[_IMPLIED_MAPS]) if _IMPLIED_MAPS in attributes else ""
        return replica.program.ops[op], Complaint(message, tuple(notes), maps)
    return None


def _disarm_bound(replica: Replica, op: Op) -> None:
    """An op and its terminators read each other unchecked: with one side inert, the other could crash."""
    program = replica.program
    parent = program.ops[op.parent]
    bound = [
        last
        for region in op.regions
        for block in region
        for last in program.ops_in(block.id)[-1:]
        if region[0].id in last.successors or leaves_region(last)
    ]
    if leaves_region(op) and parent.id != ROOT and parent.attribute("function_type") is None:
        bound.append(parent)
    for other in bound:
        if other.id in replica.built and other.id not in replica.inert:
            replica.disarm(other)
            _disarm_bound(replica, other)


def _follows_from_inert(replica: Replica, op: Op, message: str) -> bool:
    """Whether the complaint is only that a neighbour is no longer the op that it was."""
    program = replica.program
    inert = replica.inert & replica.chosen.keys()
    is_stood_in = any((op.id, index) in replica.stand_ins for index in range(len(op.operands)))
    if is_stood_in and _ABOUT_PRODUCERS.search(message):
        return True
    if not inert:
        return False
    may_be_about_others = not op.name.startswith(_SELF_CONTAINED) and not _ABOUT_ITSELF.search(message)
    if may_be_about_others and any(other.opaque for other in _neighbours(program, op)):
        return True
    neighbours = (
        (_ABOUT_ANCESTORS, (outer.id for outer in program.ancestors(op))),
        (_ABOUT_CHILDREN, (child.id for child in program.children(op))),
        (_ABOUT_PRODUCERS, (value.op for value in program.operands(op))),
    )
    if any(about.search(message) and not inert.isdisjoint(ids) for about, ids in neighbours):
        return True
    named = symbols_named(op)
    # A fragment's symbols are defined in the part of the file that was left out.
    unresolved = ROOT in inert and bool(_ABOUT_SYMBOLS.search(message))
    # An inert op is no symbol table, so what it holds cannot be looked up either.
    tables = (outer for outer in program.ancestors(op) if outer.id in inert and outer.id != ROOT)
    hidden = chain(map(program.ops.__getitem__, inert), chain.from_iterable(map(program.children, tables)))
    return bool(named) and (unresolved or any(_defines(other, named) for other in hidden))


def _neighbours(program: Program, op: Op) -> Iterator[Op]:
    yield from filter(None, map(program.producer, op.operands))
    yield from program.children(op)


def _defines(op: Op, symbols: set[str]) -> bool:
    """Of an opaque op only the text is known."""
    head = op.text[0].text if op.opaque and op.text else ""
    return op.symbol in symbols or any(f"@{symbol}" in head for symbol in symbols)
