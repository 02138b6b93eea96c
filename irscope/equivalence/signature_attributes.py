"""What a signature promises of its arguments and results, which no run can hold it to."""

from collections.abc import Iterator

from irscope.equivalence.entries import Entry
from irscope.equivalence.inputs.aliased_arguments import is_kept_apart
from irscope.interpreter.assumptions import promises_of
from irscope.interpreter.layouts import has_free_strides, stated_layout
from irscope.ir.types import is_memref, shaped


def added_promises(before: Entry, after: Entry) -> Iterator[str]:
    """Those that only the later entry makes, each as the object of "assumes"."""
    old, new = (side.program.ops[side.program.block_owner[side.region[0].id]] for side in (before, after))
    yield from promises_of(new) - promises_of(old)
    memrefs = [pair for pair in zip(before.inputs, after.inputs) if all(is_memref(v.type) for v in pair)]
    for earlier, later in memrefs:
        if len(memrefs) > 1 and is_kept_apart(after, later) and not is_kept_apart(before, earlier):
            yield f"that {later.label} has no alias"
        if earlier.type != later.type and _fixes_the_layout(earlier.type, later.type):
            yield f"that {later.label} is laid out as {later.type}"


def _fixes_the_layout(earlier: str, later: str) -> bool:
    old, new = shaped(earlier), shaped(later)
    if not (old and new and has_free_strides(old)):
        return False
    if not new.layout:
        return True
    one, other = ((*strides, offset) for strides, offset in map(stated_layout, (old, new)))
    return any(was is None and now is not None for was, now in zip(one, other))
