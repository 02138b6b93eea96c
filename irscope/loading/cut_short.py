"""Reads a paste whose end is missing."""

from msgspec.structs import replace

from irscope.diagnostics.findings import all_findings
from irscope.ir.change import Change
from irscope.ir.finding import objection
from irscope.loading.chunk import parse_chunk
from irscope.parser.loaded import Loaded
from irscope.parser.objections import mark
from irscope.parser.pastes.copy_damage import missing_end
from irscope.parser.pastes.extract import without_noise
from irscope.parser.source_map import Draft, Edit


def read_cut_short(cut: Draft, weights: dict[str, str], name: str, opt: str | None) -> Loaded | None:
    """A paste that lacks its last braces. More than braces may be missing, so it is never wholly checked."""
    clean, notices = without_noise(cut)
    if not (missing := missing_end(clean)):
        return None
    closers, brace, end = missing
    loaded = parse_chunk(clean.edited([Edit(end, len(clean.text), "\n" + closers)]), weights, name, opt, None)
    _excuse_the_cut(loaded, closers.count("\n"), clean.place(end - 1)[0])
    cause = f"the '{{' at line {clean.place(brace)[0]} is never closed"
    unread = objection(
        "unchecked",
        f"{cause}: the text is cut short, and its end is missing",
        "It was read with the missing braces added.",
        clean.place(end - 1)[0] - 1,
        1,
    )
    mark(loaded.program, loaded.program.root, unread)
    loaded.notices = (*notices, f"Added the missing closing braces, since {cause}.", *loaded.notices)
    return loaded


def _excuse_the_cut(loaded: Loaded, depth: int, last_line: int) -> None:
    """What the `depth` open ops and the last one lack may be in the missing text, so it is no error."""
    program = loaded.program
    last = [program.root]
    while len(last) < depth + 2 and (written := [op for op in program.children(last[-1]) if op.text]):
        last.append(written[-1])
    levels = {op.id: level for level, op in enumerate(last) if level}
    changed = {}
    for found in all_findings(program, loaded.verified):
        op = program.ops[found.op]
        if not found.is_error or op.id not in levels or found.kind == "dominance":
            continue
        is_open = levels[op.id] <= depth and (bool(op.results) or not op.objection)
        is_unfinished = op.opaque and op.objection and op.line + op.objection.lines_below >= last_line
        if is_open or is_unfinished or "terminator" in found.message:
            said = objection("unchecked", found.message, "The text is cut short here.")
            changed[op.id] = replace(op, objection=said)
    if changed:
        program.apply(Change(tuple(program.ops[op] for op in changed), tuple(changed.values())))
