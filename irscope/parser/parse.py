"""Parses one chunk: as it is if MLIR accepts it, and otherwise upgraded and patched."""

import re
from collections.abc import Callable, Iterator
from contextlib import suppress

from msgspec.structs import replace

from irscope.bindings.parse import (
    Diagnostic,
    Rejected,
    can_skip_verifier,
    errors_in,
    is_registered,
    is_valid,
    unverified_generic_form,
    verified_generic_form,
)
from irscope.diagnostics.errors import errors_of
from irscope.diagnostics.verifier.traits import attach_traits
from irscope.ir.finding import Finding
from irscope.ir.lexer import VALUE_NAME
from irscope.ir.ops import Op
from irscope.ir.program import Program
from irscope.parser.assemble import as_one_op, assemble
from irscope.parser.constant_checks import literal_faults
from irscope.parser.generic_form import read_generic
from irscope.parser.large_constants import restored, used_in
from irscope.parser.limits import check_limits
from irscope.parser.loaded import Loaded
from irscope.parser.objections import excuse_syntax_errors, mark_all, mark_unknown_dialects, placed
from irscope.parser.pastes import chunks
from irscope.parser.pastes.extract import without_noise
from irscope.parser.recovery.causes import (
    CORE_DIALECTS,
    Cause,
    location_faults,
    looks_like_ir,
    shows_another_version,
    unknown_op,
)
from irscope.parser.recovery.outline import Outline
from irscope.parser.recovery.patches import location_blanks, with_number_tags
from irscope.parser.recovery.placeholders import dissolved
from irscope.parser.recovery.repair import Repair
from irscope.parser.source_map import Draft, Edit, Unparsable
from irscope.parser.upgrade.apply import defused, upgraded
from irscope.parser.upgrade.properties import with_current_properties
from irscope.support.errors import LocatedError, UserError

_LOST_OPERAND = re.compile(r'"([\w.]+)"\([^()]*<<NULL VALUE>>')
_INDEX_COMPUTATION = re.compile(rf'({VALUE_NAME}) = "?(?:affine|arith)\.(.*)')
_GAP_IN_USE = re.compile(rf"{VALUE_NAME}(\s+)#\d")
_TAKE_RESOURCES = ("arith.constant", "memref.global", "util.global")

Wanted = Callable[[str], bool] | None


def parse_chunk(kept: Draft, weights: dict[str, str], name: str, opt: str | None, wanted: Wanted) -> Loaded:
    if not chunks.holds_code(kept.text, chunks.Span(0, len(kept.text))):
        cause = "it holds only comments" if kept.text.strip() else "it is empty"
        raise UserError(f"{name}:{kept.place(0)[0]}: no IR to read: {cause}")
    check_limits(kept, name)
    short, faults = kept, list(literal_faults(kept, weights))
    try:
        loaded = _read_by_tool(kept, opt) if opt else _read(kept, None if faults else wanted)
        if edits := _literals_needed(loaded, kept, weights):
            kept = kept.edited(edits)
            loaded = _read_by_tool(kept, opt) if opt else _read(kept, None)
    except Unparsable as error:
        raise LocatedError(name, error.place, str(error)) from None
    except Rejected as rejected:
        raise UserError(f"{name}: {rejected}") from None
    mark_all(loaded.program, placed(loaded.program.ops.values(), short, faults))
    mark_unknown_dialects(loaded.program, kept.text, opt)
    loaded.weights = used_in(kept.text, weights)
    if loaded.weights:
        loaded.notices += ("Large constants are shown as dense_resource<irscope_...>, and are saved whole.",)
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
    faulted = set(_errors_at(program, holders))
    faulted.update(op.id for op in holders if op.objection and is_registered(op.name))
    return restored(kept.text, used_in("".join(_own_text(program.ops[op]) for op in faulted), weights))


def _errors_at(program: Program, ops: list[Op]) -> dict[int, Finding]:
    return {found.op: found for found in errors_of(program, ops) if found.is_error}


def _own_text(op: Op) -> str:
    return "".join((op.properties, op.attributes, *(piece.text for piece in op.text)))


def _read(given: Draft, wanted: Wanted) -> Loaded:
    refused, notices = defused(given)
    loaded = _accepted(refused, wanted)
    if not loaded:
        clean, noise = without_noise(refused)
        clean = _with_whole_uses(clean)
        kept, outline, upgrades, mistakes = upgraded(clean)
        notices += (*noise, *upgrades)
        loaded = _accepted(kept, None if mistakes else wanted) if kept is not refused else None
        is_old = bool(upgrades) and not mistakes
        loaded = loaded or _patched(Repair(kept, outline, None, allow_opaque=True), is_old=is_old)
        causes = [Cause(at, None, unknown_op(old), True, (new,)) for at, old, new in mistakes]
        mark_all(loaded.program, placed(loaded.program.ops.values(), clean, causes))
    loaded.notices = (*notices, *loaded.notices)
    return loaded


def _with_whole_uses(text: Draft) -> Draft:
    """To MLIR, `%x #1` is `%x#1`. The patches take a use as one token."""
    gaps = _GAP_IN_USE.finditer(text.code) if re.search(r"#(?<=\s#)\d", text.text) else ()
    return text.edited(Edit(*gap.span(1), "") for gap in gaps if text.text[slice(*gap.span(1))].isspace())


def _accepted(kept: Draft, wanted: Wanted) -> Loaded | None:
    """All that valid IR in today's syntax needs."""
    if _may_hold_affine_cycle(kept.text):
        return None
    if wanted and not wanted(kept.text) and is_valid(kept.text):
        return Loaded(Program(()), verified=True)
    try:
        return _verified(kept, None)
    except Rejected:
        return None


def _verified(kept: Draft, opt: str | None) -> Loaded:
    """Raises Rejected."""
    blanks = location_blanks(kept)
    parsed = kept.edited(with_number_tags(kept, blanks))
    form = verified_generic_form(parsed.text, opt)
    program = Program(_current(assemble(read_generic(form), parsed, kept), opt))
    attach_traits(program, is_valid=not opt)
    if blanks and (faults := location_faults(kept, opt)):
        mark_all(program, placed(program.ops.values(), kept, faults))
    return Loaded(program, verified=True)


def _read_by_tool(given: Draft, opt: str) -> Loaded:
    """The tool has the last word: what it accepts is valid, and what it rejects is an error."""
    with suppress(Rejected):
        return _verified(given, opt)
    clean, notices = without_noise(given)
    clean = _with_whole_uses(clean)
    parsed = clean.edited(location_blanks(clean))
    if errors := errors_in(parsed.text, opt):
        loaded = _read_although_rejected(clean, opt, errors, parsed)
    else:
        loaded = _verified(clean, opt)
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
    objections = placed(program.ops.values(), clean, causes)
    # Where irscope finds the fault too, it explains it, and can tell when a step has mended it.
    explained = _errors_at(program, [program.ops[op] for op in objections])
    mark_all(program, {op: said for op, said in objections.items() if op not in explained})
    said = (objections[op].message for op in objections if op in explained and not program.ops[op].objection)
    if words := next(
        (words for words in said if all(words not in e.message for e in explained.values())), None
    ):
        loaded.notices += (f"{opt} says: {words}.",)
    return loaded


def _best_reading(clean: Draft, outline: Outline, opt: str) -> Loaded:
    if not can_skip_verifier(opt):
        loaded = _patched(Repair(clean, outline, None, allow_opaque=True))
        excuse_syntax_errors(loaded.program)
        return loaded
    # The tool may be older than the table of upgrades, and then reads only the text as it is.
    with suppress(Unparsable):
        return _patched(Repair(clean, outline, opt, allow_opaque=False))
    defusing, notices = defused(clean)
    kept, lines, upgrades, _ = upgraded(defusing)
    if kept is not clean:
        with suppress(Unparsable):
            loaded = _patched(Repair(kept, lines, opt, allow_opaque=False))
            loaded.notices = (*notices, *upgrades, *loaded.notices)
            return loaded
    return _patched(Repair(clean, outline, opt, allow_opaque=True))


def _current(ops: list[Op], opt: str | None) -> list[Op]:
    return [with_current_properties(op) for op in ops] if opt else ops


def _may_hold_affine_cycle(text: str) -> bool:
    """Whether an index is used before it is computed. MLIR's verifier follows a cycle until it crashes."""
    for function in text.split("func.func") if "affine." in text else ():
        used: set[str] = set()
        defined: set[str] = set()
        for name, rest in _INDEX_COMPUTATION.findall(function):
            used.update(re.findall(VALUE_NAME, rest))
            if name in used and name not in defined:
                return True
            defined.add(name)
    return False


def _patched(repair: Repair, *, is_old: bool = False) -> Loaded:
    parsed, patches = repair.run(), repair.patches
    form = unverified_generic_form(parsed.text, repair.tool)
    if "<<NULL" in form and (lost := _LOST_OPERAND.search(form)):
        raise Unparsable(parsed, 0, f"MLIR lost an operand of {lost[1]}: it uses a value of its own region")
    ops = _current(assemble(read_generic(form), parsed, patches.kept, wrapped=patches.wrapped), repair.tool)
    causes = repair.syntax.causes
    if not repair.tool and (is_old or patches.hidden or any(map(shows_another_version, causes))):
        for cause in causes:
            cause.is_mistake &= cause.dialect in CORE_DIALECTS
    causes += _null_causes(repair)
    if objections := placed(ops, patches.kept, causes):
        ops = [replace(op, objection=objections[op.id]) if op.id in objections else op for op in ops]
    has_unread = bool(patches.unread or patches.respelled or patches.hidden)
    program = dissolved(ops, wrapped=patches.wrapped, has_unread=has_unread) if patches else Program(ops)
    attach_traits(program, is_valid=False)
    return Loaded(program, verified=False, notices=tuple(_notices(program)))


def _null_causes(repair: Repair) -> Iterator[Cause]:
    patches = repair.patches
    # The type of a null value is null too, and that is one fault.
    dangling = {value.statement for value in patches.placeholders if not value.name.startswith("%")}
    for start, end, _ in patches.nulls:
        if (op := repair.outline.at(start)) not in dangling:
            yield Cause(start, op, f"{patches.kept.text[start:end]} stands where nothing was set", True)


def _notices(program: Program) -> Iterator[str]:
    if outside := [value.name for value in program.root.blocks[0].arguments if value.kind == "outside"]:
        yield f"Read as a fragment, with values that are defined elsewhere: {_some(outside)}."
    ops = sorted((op for op in program.ops.values() if op.opaque), key=lambda op: op.line)
    if ops and not any(op.has_error for op in ops):
        yield (
            f"{len(ops)} op{'s are' if ops[1:] else ' is'} opaque and unchecked: "
            f"{_some(list(dict.fromkeys(op.name for op in ops)))}. With --opt, your own tool reads the file."
        )


def _some(names: list[str]) -> str:
    return ", ".join(names[:6]) + (f" and {len(names) - 6} more" if len(names) > 6 else "")
