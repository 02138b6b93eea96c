"""Parses one chunk, and adds what the parser does not: traits, and faults in literals and dialects."""

from irscope.bindings.parse import Rejected
from irscope.parser.large_constants import used_in
from irscope.parser.limits import check_limits
from irscope.parser.loaded import Loaded
from irscope.parser.parse import Wanted, parse
from irscope.parser.pastes import chunks
from irscope.parser.source_map import Draft, Unparsable
from irscope.support.errors import LocatedError, UserError


def parse_chunk(kept: Draft, weights: dict[str, str], name: str, opt: str | None, wanted: Wanted) -> Loaded:
    """Raises UserError."""
    if not chunks.holds_code(kept.text, chunks.Span(0, len(kept.text))):
        cause = "it holds only comments" if kept.text.strip() else "it is empty"
        raise UserError(f"{name}:{kept.place(0)[0]}: no IR to read: {cause}")
    check_limits(kept, name)
    short, faults = kept, []
    if weights:
        from irscope.parser.constant_checks import literal_faults

        faults = list(literal_faults(kept, weights))
    try:
        loaded = _with_traits(kept, opt, None if faults else wanted)
        if weights and not loaded.verified:
            from irscope.loading.literals import literals_needed

            if edits := literals_needed(loaded, kept, weights):
                kept = kept.edited(edits)
                loaded = _with_traits(kept, opt, None)
    except Unparsable as error:
        raise LocatedError(name, error.place, str(error)) from None
    except Rejected as rejected:
        raise UserError(f"{name}: {rejected}") from None
    if loaded.program.ops:
        from irscope.parser.objections import mark_causes
        from irscope.parser.unknown_dialects import mark_unknown_dialects

        mark_causes(loaded.program, short, faults)
        mark_unknown_dialects(loaded.program, kept.text, opt)
    loaded.weights = used_in(kept.text, weights)
    if loaded.weights:
        loaded.notices += ("Large constants are shown as dense_resource<irscope_...>, and are saved whole.",)
    return loaded


def _with_traits(kept: Draft, opt: str | None, wanted: Wanted) -> Loaded:
    if opt:
        from irscope.loading.with_tool import read_by_tool

        loaded = read_by_tool(kept, opt)
    else:
        loaded = parse(kept, wanted)
    if loaded.program.ops:
        from irscope.diagnostics.verifier.attach_traits import attach_traits

        attach_traits(loaded.program, is_valid=loaded.verified and not opt)
    return loaded
