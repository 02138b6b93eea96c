"""Reads a paste whose end is missing."""

from msgspec.structs import replace

from irscope.diagnostics.findings import all_findings
from irscope.ir.finding import objection
from irscope.ir.ops import ROOT
from irscope.loading.chunk import parse_chunk
from irscope.parser.loaded import Loaded
from irscope.parser.objections import mark_all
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
    last_line = clean.place(end - 1)[0]
    _excuse_the_cut(loaded, closers.count("\n"), last_line)
    cause = f"the '{{' at line {clean.place(brace)[0]} is never closed"
    message = f"{cause}: the text is cut short, and its end is missing"
    unread = objection("unchecked", message, "It was read with the missing braces added.", last_line - 1, 1)
    mark_all(loaded.program, {ROOT: unread})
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
    program.update(changed.values())
