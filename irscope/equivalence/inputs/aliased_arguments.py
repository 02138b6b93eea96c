"""Runs in which two memref arguments share their memory."""

from collections.abc import Iterator
from itertools import combinations, islice

from irscope.dialects.view import flag
from irscope.equivalence.entries import Entry
from irscope.equivalence.inputs.trials import Overlap, Space, Trial
from irscope.ir.ops import Op, Value
from irscope.ir.types import element_type, is_memref, shaped

_MOST_PAIRS = 10
_PARALLEL = ("scf.parallel", "scf.forall", "affine.parallel")
_WRITERS = ("store", "scatter", "copy", "transfer_write", "materialize_in_destination")


def aliased(space: Space, before: Entry, after: Entry, agreed: Trial) -> Iterator[Trial]:
    """With the sizes of a run that agreed: at the same address, and each one element ahead of the other."""
    if not any(_writes(op) for side in (before, after) for op in side.ops):
        return
    # Iterations that may run in any order promise that none writes what another reads.
    if any(op.name in _PARALLEL and any(map(_writes, before.program.walk(op))) for op in before.ops):
        return
    places = [
        place
        for place, (slot, old, new) in enumerate(zip(space.slots, before.inputs, after.inputs))
        if slot.is_used and is_memref(old.type) and is_memref(new.type) and not is_kept_apart(before, old)
    ]
    kinds = {place: _kind(before.inputs[place]) for place in places}
    pairs = (
        (one, other)
        for one, other in combinations(places, 2)
        if kinds[one] == kinds[other] and not _are_distinct(before, before.inputs[one], before.inputs[other])
    )
    for one, other in islice(pairs, _MOST_PAIRS):
        for overlap in (Overlap(one, other, 0), Overlap(one, other, 1), Overlap(other, one, 1)):
            yield agreed._replace(overlap=overlap)


def _writes(op: Op) -> bool:
    is_writer = op.name.startswith("linalg.") or op.name.endswith(_WRITERS)
    return is_writer and any(map(is_memref, op.operand_types))


def _kind(value: Value) -> tuple[str, str]:
    shape = shaped(value.type)
    return element_type(value.type), shape.annotation if shape else ""


def _views(entry: Entry, value: Value) -> list[int]:
    """The value, and the views of it."""
    found = [value.id]
    for key in found:
        users = entry.program.users(key) if key in entry.program.values else []
        views = (user.result for user in users if len(user.results) == 1 and is_memref(user.result.type))
        found += [view.id for view in views if view.id not in found]
    return found


def is_kept_apart(entry: Entry, value: Value) -> bool:
    if any(name.endswith(("noalias", "restrict")) for name in entry.attributes_of(value)):
        return True
    views = set(_views(entry, value))
    return any(flag(op.attribute("restrict") or "") and views.intersection(op.operands) for op in entry.ops)


def _are_distinct(entry: Entry, *values: Value) -> bool:
    promises = [op for op in entry.ops if op.name == "memref.distinct_objects"]
    return any(
        all(set(_views(entry, value)).intersection(op.operands) for value in values) for op in promises
    )
