"""Parses text that MLIR refuses as it is: upgraded, and patched if that is not enough."""

import re
from collections.abc import Iterator

from msgspec.structs import replace

from irscope.bindings.parse import unverified_generic_form
from irscope.ir.lexer import VALUE_NAME
from irscope.ir.program import Program
from irscope.parser.limits import CRASHING_SYNTAX
from irscope.parser.loaded import Loaded
from irscope.parser.objections import mark_causes, placed
from irscope.parser.parse import Wanted, accepted
from irscope.parser.pastes.extract import without_noise
from irscope.parser.records import records
from irscope.parser.recovery.causes import (
    CORE_DIALECTS,
    Cause,
    shows_another_version,
    unknown_op,
)
from irscope.parser.recovery.placeholders import without_stand_ins
from irscope.parser.recovery.repair import Repair
from irscope.parser.source_map import Draft, Edit, Unparsable
from irscope.parser.upgrade.apply import upgraded, without_crashes
from irscope.support.lazy_regex import regex

_LOST_OPERAND = regex(r'"([\w.]+)"\([^()]*<<NULL VALUE>>')
_GAP_IN_USE = regex(rf"{VALUE_NAME}(\s+)#\d")
_USE_OPT = " With --opt, your own tool reads the file."


def parse_refused(given: Draft, wanted: Wanted) -> Loaded:
    """Also for text that was not tried, since it may crash the parser. Raises Unparsable or Rejected."""
    refused, notices = without_crashes(given)
    loaded = accepted(refused, wanted) if CRASHING_SYNTAX in given.text else None
    if not loaded:
        clean, noise = without_noise(refused)
        clean = with_whole_uses(clean)
        kept, outline, upgrades, mistakes = upgraded(clean)
        notices += (*noise, *upgrades)
        loaded = accepted(kept, None if mistakes else wanted) if kept is not refused else None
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


def parse_patched(repair: Repair, *, is_old: bool = False, advice: str = "") -> Loaded:
    """`advice` ends the notice about opaque ops."""
    parsed, patches = repair.run(), repair.patches
    form = unverified_generic_form(parsed.text, repair.tool)
    if "<<NULL" in form and (lost := _LOST_OPERAND.search(form)):
        raise Unparsable(parsed, 0, f"MLIR lost an operand of {lost[1]}: it uses a value of its own region")
    ops = records(form, parsed, patches.kept, repair.tool, wrapped=patches.wrapped)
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
