"""Reads a chunk with the user's own *-opt tool."""

from contextlib import suppress

from irscope.bindings.parse import Diagnostic, Rejected, can_skip_verifier, errors_in
from irscope.diagnostics.errors import errors_of
from irscope.diagnostics.verifier.attach_traits import attach_traits
from irscope.ir.finding import Finding
from irscope.ir.ops import Op
from irscope.ir.program import Program
from irscope.parser.assemble import as_one_op
from irscope.parser.loaded import Loaded
from irscope.parser.objections import excuse_syntax_errors, mark_all, placed
from irscope.parser.pastes.extract import without_noise
from irscope.parser.records import parse_valid
from irscope.parser.recovery.causes import Cause, looks_like_ir
from irscope.parser.recovery.outline import Outline
from irscope.parser.recovery.patched import parse_patched, with_whole_uses
from irscope.parser.recovery.patches import location_blanks
from irscope.parser.recovery.repair import Repair
from irscope.parser.source_map import Draft, Unparsable
from irscope.parser.upgrade.apply import upgraded, without_crashes


def read_by_tool(given: Draft, opt: str) -> Loaded:
    """The tool has the last word: what it accepts is valid, and what it rejects is an error."""
    with suppress(Rejected):
        return parse_valid(given, opt)
    clean, notices = without_noise(given)
    clean = with_whole_uses(clean)
    parsed = clean.edited(location_blanks(clean))
    if errors := errors_in(parsed.text, opt):
        loaded = _read_although_rejected(clean, opt, errors, parsed)
    else:
        loaded = parse_valid(clean, opt)
    loaded.notices = (*notices, *loaded.notices)
    return loaded


def _read_although_rejected(clean: Draft, opt: str, errors: list[Diagnostic], parsed: Draft) -> Loaded:
    outline = Outline(clean)
    offsets = [parsed.offset_in(clean, parsed.offset_at(e.line, e.column)) if e.line else 0 for e in errors]
    causes = [Cause(at, outline.blamed(at, e.message), e.message, True) for at, e in zip(offsets, errors)]
    try:
        loaded = _best_reading(clean, outline, opt)
    except (Unparsable, Rejected):
        if not errors[0].line or not looks_like_ir(outline):
            raise
        loaded = Loaded(Program(as_one_op(clean)), verified=False)
    program = loaded.program
    attach_traits(program, is_valid=False)
    objections = placed(program.ops.values(), clean, causes)
    # Where irscope finds the fault too, it explains it, and can tell when a step has mended it.
    explained = errors_at(program, [program.ops[op] for op in objections])
    mark_all(program, {op: said for op, said in objections.items() if op not in explained})
    said = (objections[op].message for op in objections if op in explained and not program.ops[op].objection)
    unsaid = (words for words in said if all(words not in e.message for e in explained.values()))
    if words := next(unsaid, None):
        loaded.notices += (f"{opt} says: {words}.",)
    return loaded


def _best_reading(clean: Draft, outline: Outline, opt: str) -> Loaded:
    if not can_skip_verifier(opt):
        loaded = parse_patched(Repair(clean, outline, None, allow_opaque=True))
        excuse_syntax_errors(loaded.program)
        return loaded
    # The tool may be older than the table of upgrades, and then reads only the text as it is.
    with suppress(Unparsable):
        return parse_patched(Repair(clean, outline, opt, allow_opaque=False))
    safe, notices = without_crashes(clean)
    kept, lines, upgrades, _ = upgraded(safe)
    if kept is not clean:
        with suppress(Unparsable):
            loaded = parse_patched(Repair(kept, lines, opt, allow_opaque=False))
            loaded.notices = (*notices, *upgrades, *loaded.notices)
            return loaded
    return parse_patched(Repair(clean, outline, opt, allow_opaque=True))


def errors_at(program: Program, ops: list[Op]) -> dict[int, Finding]:
    return {found.op: found for found in errors_of(program, ops) if found.is_error}
