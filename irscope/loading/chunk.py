"""Parses one chunk, and adds what the parser does not: traits, and faults in literals and dialects."""

from irscope.bindings.parse import Rejected, is_registered
from irscope.diagnostics.verifier.attach_traits import attach_traits
from irscope.ir.ops import Op
from irscope.loading.with_tool import errors_at, read_by_tool
from irscope.parser.constant_checks import literal_faults
from irscope.parser.large_constants import restored, used_in
from irscope.parser.limits import check_limits
from irscope.parser.loaded import Loaded
from irscope.parser.objections import mark_causes
from irscope.parser.parse import Wanted, parse
from irscope.parser.pastes import chunks
from irscope.parser.source_map import Draft, Edit, Unparsable
from irscope.parser.unknown_dialects import mark_unknown_dialects
from irscope.support.errors import LocatedError, UserError

_TAKE_RESOURCES = ("arith.constant", "memref.global", "util.global")


def parse_chunk(kept: Draft, weights: dict[str, str], name: str, opt: str | None, wanted: Wanted) -> Loaded:
    """Raises UserError."""
    if not chunks.holds_code(kept.text, chunks.Span(0, len(kept.text))):
        cause = "it holds only comments" if kept.text.strip() else "it is empty"
        raise UserError(f"{name}:{kept.place(0)[0]}: no IR to read: {cause}")
    check_limits(kept, name)
    short, faults = kept, list(literal_faults(kept, weights))
    try:
        loaded = _with_traits(kept, opt, None if faults else wanted)
        if edits := _literals_needed(loaded, kept, weights):
            kept = kept.edited(edits)
            loaded = _with_traits(kept, opt, None)
    except Unparsable as error:
        raise LocatedError(name, error.place, str(error)) from None
    except Rejected as rejected:
        raise UserError(f"{name}: {rejected}") from None
    mark_causes(loaded.program, short, faults)
    mark_unknown_dialects(loaded.program, kept.text, opt)
    loaded.weights = used_in(kept.text, weights)
    if loaded.weights:
        loaded.notices += ("Large constants are shown as dense_resource<irscope_...>, and are saved whole.",)
    return loaded


def _with_traits(kept: Draft, opt: str | None, wanted: Wanted) -> Loaded:
    loaded = read_by_tool(kept, opt) if opt else parse(kept, wanted)
    attach_traits(loaded.program, is_valid=loaded.verified and not opt)
    return loaded


def _literals_needed(loaded: Loaded, kept: Draft, weights: dict[str, str]) -> list[Edit]:
    """Puts back the literals of ops that may be faulted for holding a resource in their place."""
    if loaded.verified or not weights:
        return []
    program = loaded.program
    holders = [
        op
        for op in program.ops.values()
        if op.name not in _TAKE_RESOURCES and used_in(_own_text(op), weights)
    ]
    faulted = set(errors_at(program, holders))
    faulted.update(op.id for op in holders if op.objection and is_registered(op.name))
    return restored(kept.text, used_in("".join(_own_text(program.ops[op]) for op in faulted), weights))


def _own_text(op: Op) -> str:
    return "".join((op.properties, op.attributes, *(piece.text for piece in op.text)))
