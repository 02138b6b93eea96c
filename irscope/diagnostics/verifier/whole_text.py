"""MLIR's own verdict on all of the text, for when no op was found at fault."""

from collections.abc import Container

from msgspec.structs import replace

from irscope.bindings.parse import Rejected, parser_errors, verified_generic_form
from irscope.diagnostics.errors import verifier_finding
from irscope.diagnostics.verifier.neighbours import is_cut_out
from irscope.diagnostics.verifier.verify import VerifierError
from irscope.ir.finding import Finding
from irscope.ir.listing import Listing
from irscope.ir.ops import FRAGMENT, ROOT, Op
from irscope.ir.program import Program
from irscope.ir.symbol_table import symbols_named
from irscope.parser.recovery.patches import location_blanks
from irscope.parser.source_map import Draft


def rejection(program: Program, unchecked: Container[int]) -> Finding | None:
    """None too if MLIR objects only to what it does not know or was not given: that is unchecked."""
    is_partial = program.opaque_count or program.root.attributes == FRAGMENT
    if is_partial or any(_may_close_a_cycle(program, op) for op in program.ops.values()):
        return None
    written = Draft(program.text())
    parsed = written.edited(location_blanks(written))
    try:
        verified_generic_form(parsed.text)
    except Rejected as rejected:
        said = rejected.diagnostics[0]
    else:
        return None
    if parser_errors(parsed.text):
        return None
    line = parsed.place(parsed.offset_at(said.line, 1))[0] if said.line else 0
    op = program.ops[Listing(program).rows[line - 1].op if line else ROOT]
    is_incomplete = is_cut_out(program) or any(each.objection for each in program.ops.values())
    if is_incomplete and op.id in unchecked and (not op.objection or program.root.objection):
        return None
    # MLIR looks up no symbol from inside an op that it does not know, which is no fault of the IR.
    if symbols_named(op) and any(outer.objection for outer in program.ancestors(op)):
        return None
    notes = tuple(note.message for note in said.notes if not note.message.startswith("see "))
    finding = verifier_finding(program, op, VerifierError(said.message.partition("\n")[0], notes))
    # Nothing tells which ops it rests on, so any step has it looked at again.
    return replace(finding, basis=frozenset({ROOT})) if finding.is_error else finding


def _may_close_a_cycle(program: Program, op: Op) -> bool:
    """Where order means nothing, indexes can form one, which MLIR's verifier follows until it crashes."""
    if not op.name.startswith(("affine.", "arith.")):
        return False
    producers = (program.producer(value.id) for value in program.operands(op) if value.type == "index")
    return any(each and each.block == op.block and each.order >= op.order for each in producers)
