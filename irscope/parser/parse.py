"""Parses one chunk: as it is if MLIR accepts it, and otherwise upgraded and patched."""

import re
from collections.abc import Callable, Iterator

from msgspec.structs import replace

from irscope.bindings.parse import Rejected, is_valid, unverified_generic_form, verified_generic_form
from irscope.ir.lexer import VALUE_NAME
from irscope.ir.ops import Op
from irscope.ir.program import Program
from irscope.parser.assemble import assemble
from irscope.parser.generic_form import read_generic
from irscope.parser.loaded import Loaded
from irscope.parser.objections import mark_causes, placed
from irscope.parser.pastes.extract import without_noise
from irscope.parser.recovery.causes import (
    CORE_DIALECTS,
    Cause,
    location_faults,
    shows_another_version,
    unknown_op,
)
from irscope.parser.recovery.patches import location_blanks, with_number_tags
from irscope.parser.recovery.placeholders import without_stand_ins
from irscope.parser.recovery.repair import Repair
from irscope.parser.source_map import Draft, Edit, Unparsable
from irscope.parser.upgrade.apply import upgraded, with_current_properties, without_crashes

_LOST_OPERAND = re.compile(r'"([\w.]+)"\([^()]*<<NULL VALUE>>')
_INDEX_COMPUTATION = re.compile(rf'({VALUE_NAME}) = "?(?:affine|arith)\.(.*)')
_GAP_IN_USE = re.compile(rf"{VALUE_NAME}(\s+)#\d")
_USE_OPT = " With --opt, your own tool reads the file."

Wanted = Callable[[str], bool] | None
"""Says, of valid text, whether its ops need be read at all."""


def parse(given: Draft, wanted: Wanted) -> Loaded:
    """With the bundled MLIR. Raises Unparsable or Rejected."""
    refused, notices = without_crashes(given)
    loaded = _accepted(refused, wanted)
    if not loaded:
        clean, noise = without_noise(refused)
        clean = with_whole_uses(clean)
        kept, outline, upgrades, mistakes = upgraded(clean)
        notices += (*noise, *upgrades)
        loaded = _accepted(kept, None if mistakes else wanted) if kept is not refused else None
        is_old = bool(upgrades) and not mistakes
        loaded = loaded or parse_patched(
            Repair(kept, outline, None, allow_opaque=True), is_old=is_old, advice=_USE_OPT
        )
        causes = [Cause(at, None, unknown_op(old), True, (new,)) for at, old, new in mistakes]
        mark_causes(loaded.program, clean, causes)
    loaded.notices = (*notices, *loaded.notices)
    return loaded


def with_whole_uses(text: Draft) -> Draft:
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
        return parse_valid(kept, None)
    except Rejected:
        return None


def parse_valid(kept: Draft, opt: str | None) -> Loaded:
    """Raises Rejected."""
    blanks = location_blanks(kept)
    parsed = kept.edited(with_number_tags(kept, blanks))
    form = verified_generic_form(parsed.text, opt)
    program = Program(_records(form, parsed, kept, opt))
    if blanks:
        mark_causes(program, kept, location_faults(kept, opt))
    return Loaded(program, verified=True)


def _records(form: str, parsed: Draft, kept: Draft, opt: str | None, *, wrapped: bool = False) -> list[Op]:
    ops = assemble(read_generic(form), parsed, kept, wrapped=wrapped)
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


def parse_patched(repair: Repair, *, is_old: bool = False, advice: str = "") -> Loaded:
    """`advice` ends the notice about opaque ops."""
    parsed, patches = repair.run(), repair.patches
    form = unverified_generic_form(parsed.text, repair.tool)
    if "<<NULL" in form and (lost := _LOST_OPERAND.search(form)):
        raise Unparsable(parsed, 0, f"MLIR lost an operand of {lost[1]}: it uses a value of its own region")
    ops = _records(form, parsed, patches.kept, repair.tool, wrapped=patches.wrapped)
    causes = repair.syntax.causes
    if not repair.tool and (is_old or patches.hidden or any(map(shows_another_version, causes))):
        for cause in causes:
            cause.is_mistake &= cause.dialect in CORE_DIALECTS
    causes += _null_causes(repair)
    if objections := placed(ops, patches.kept, causes):
        ops = [replace(op, objection=objections[op.id]) if op.id in objections else op for op in ops]
    has_unread = bool(patches.unread or patches.respelled or patches.hidden)
    program = without_stand_ins(ops, wrapped=patches.wrapped, has_unread=has_unread)
    return Loaded(program, verified=False, notices=tuple(_notices(program, advice)))


def _null_causes(repair: Repair) -> Iterator[Cause]:
    patches = repair.patches
    # The type of a null value is null too, and that is one fault.
    dangling = {value.statement for value in patches.placeholders if not value.name.startswith("%")}
    for start, end, _ in patches.nulls:
        if (op := repair.outline.at(start)) not in dangling:
            yield Cause(start, op, f"{patches.kept.text[start:end]} stands where nothing was set", True)


def _notices(program: Program, advice: str) -> Iterator[str]:
    if outside := [value.name for value in program.root.blocks[0].arguments if value.kind == "outside"]:
        yield f"Read as a fragment, with values that are defined elsewhere: {_some(outside)}."
    ops = sorted((op for op in program.ops.values() if op.opaque), key=lambda op: op.line)
    if ops and not any(op.has_error for op in ops):
        yield (
            f"{len(ops)} op{'s are' if ops[1:] else ' is'} opaque and unchecked: "
            f"{_some(list(dict.fromkeys(op.name for op in ops)))}.{advice}"
        )


def _some(names: list[str]) -> str:
    return ", ".join(names[:6]) + (f" and {len(names) - 6} more" if len(names) > 6 else "")
