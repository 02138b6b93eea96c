"""Makes the records of a text's ops from MLIR's generic form of it."""

from irscope.bindings.parse import verified_generic_form
from irscope.ir.ops import Op
from irscope.ir.program import Program
from irscope.parser.assemble import assemble
from irscope.parser.generic_form import read_generic
from irscope.parser.loaded import Loaded
from irscope.parser.objections import mark_causes
from irscope.parser.recovery.causes import (
    location_faults,
)
from irscope.parser.recovery.patches import location_blanks, with_number_tags
from irscope.parser.source_map import Draft


def parse_valid(kept: Draft, opt: str | None) -> Loaded:
    """Raises Rejected."""
    blanks = location_blanks(kept)
    parsed = kept.edited(with_number_tags(kept, blanks))
    form = verified_generic_form(parsed.text, opt)
    program = Program(records(form, parsed, kept, opt))
    if blanks:
        mark_causes(program, kept, location_faults(kept, opt))
    return Loaded(program, verified=True)


def records(form: str, parsed: Draft, kept: Draft, opt: str | None, *, wrapped: bool = False) -> list[Op]:
    ops = assemble(read_generic(form), parsed, kept, wrapped=wrapped)
    if not opt:
        return ops
    from irscope.parser.upgrade.apply import with_current_properties

    return [with_current_properties(op) for op in ops]
