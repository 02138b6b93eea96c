"""Parses one chunk: as it is if MLIR accepts it, and otherwise upgraded and patched."""

import re
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import suppress

from irscope.mlir.parse import (
    Rejected,
    can_skip_verifier,
    is_valid,
    unverified_generic_form,
    verified_generic_form,
)
from irscope.model.errors import UserError
from irscope.model.ir import Op
from irscope.model.program import Program
from irscope.model.syntax import VALUE_NAME
from irscope.reading import chunks
from irscope.reading.assemble import assemble
from irscope.reading.decoding import check_limits
from irscope.reading.dissolve import dissolved
from irscope.reading.draft import Draft, Unparsable
from irscope.reading.generic import read_generic
from irscope.reading.loaded import Loaded
from irscope.reading.objections import mark_unknown_dialects
from irscope.reading.outline import Outline
from irscope.reading.paste import without_noise
from irscope.reading.patches import location_blanks
from irscope.reading.repair import Repair
from irscope.reading.upgrading.records import with_current_properties
from irscope.reading.upgrading.upgrade import defused, upgraded
from irscope.reading.weights import used_in

_LOST_OPERAND = re.compile(r'"([\w.]+)"\([^()]*<<NULL VALUE>>')
_INDEX_COMPUTATION = re.compile(rf'({VALUE_NAME}) = "?(?:affine|arith)\.(.*)')

Wanted = Callable[[str], bool] | None


def parse_chunk(kept: Draft, weights: dict[str, str], name: str, opt: str | None, wanted: Wanted) -> Loaded:
    if not chunks.holds_code(kept.text, chunks.Span(0, len(kept.text))):
        cause = "it holds only comments" if kept.text.strip() else "it is empty"
        raise UserError(f"{name}:{kept.place(0)[0]}: no IR to read: {cause}")
    check_limits(kept, name)
    kept, notices = defused(kept)
    try:
        loaded = _verified(kept, opt, wanted) or _repaired(
            kept, opt if can_skip_verifier(opt) else None, wanted
        )
    except Unparsable as error:
        raise UserError(f"{name}:{error.place[0]}:{error.place[1]}: {error}") from None
    except Rejected as rejected:
        raise UserError(f"{name}: {rejected}") from None
    mark_unknown_dialects(loaded.program, kept.text, opt)
    loaded.weights = used_in(kept.text, weights)
    if loaded.weights:
        notices.append("Large constants are shown as dense_resource<irscope_...>, and are saved whole.")
    loaded.notices = (*notices, *loaded.notices)
    return loaded


def _verified(kept: Draft, opt: str | None, wanted: Wanted) -> Loaded | None:
    """All that valid IR in today's syntax needs."""
    if _may_hold_affine_cycle(kept.text):
        return None
    if wanted and not opt and not wanted(kept.text) and is_valid(kept.text):
        return Loaded(Program(()), verified=True)
    parsed = kept.edited(location_blanks(kept))
    try:
        form = verified_generic_form(parsed.text, opt)
    except Rejected:
        return None
    return Loaded(Program(_current(assemble(read_generic(form), parsed, kept), opt)), verified=True)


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


def _repaired(refused: Draft, opt: str | None, wanted: Wanted) -> Loaded:
    clean, notices = without_noise(refused)
    kept, outline, upgrades = upgraded(clean)

    def attempt(draft: Draft, allow_opaque: bool) -> Loaded:
        loaded = _verified(draft, opt, wanted) if draft is not refused else None
        if not loaded:
            lines = outline if draft is kept else Outline(draft)
            loaded = _patched(Repair(draft, lines, opt, allow_opaque=allow_opaque))
        loaded.notices = (*notices, *(upgrades if draft is kept else ()), *loaded.notices)
        return loaded

    if not opt or kept is clean:
        return attempt(kept, allow_opaque=True)
    # The user's tool may be older than the table of upgrades, and then reads only the text as it is.
    with suppress(Unparsable):
        return attempt(clean, allow_opaque=False)
    with suppress(Unparsable):
        return attempt(kept, allow_opaque=True)
    return attempt(clean, allow_opaque=True)


def _patched(repair: Repair) -> Loaded:
    parsed, patches = repair.run(), repair.patches
    form = unverified_generic_form(parsed.text, repair.tool)
    if "<<NULL" in form and (lost := _LOST_OPERAND.search(form)):
        raise Unparsable(parsed, 0, f"MLIR lost an operand of {lost[1]}: it uses a value of its own region")
    ops = _current(assemble(read_generic(form), parsed, patches.kept, wrapped=patches.wrapped), repair.tool)
    program = (
        dissolved(ops, wrapped=patches.wrapped, has_unread=bool(patches.unread)) if patches else Program(ops)
    )
    return Loaded(program, verified=False, notices=tuple(_notices(program, repair)))


def _notices(program: Program, repair: Repair) -> Iterator[str]:
    if outside := [value.name for value in program.root.blocks[0].arguments if value.kind == "outside"]:
        yield f"Read as a fragment, with values that are defined elsewhere: {_some(outside)}."
    if opaque := Counter(op.name for op in sorted(program.ops.values(), key=lambda op: op.line) if op.opaque):
        count = opaque.total()
        yield (
            f"{count} op{'s are' if count > 1 else ' is'} opaque and unchecked: {_some(list(opaque))}. "
            f"{repair.first_cause()}With --opt, your own tool reads the file."
        )


def _some(names: list[str]) -> str:
    return ", ".join(names[:6]) + (f" and {len(names) - 6} more" if len(names) > 6 else "")
