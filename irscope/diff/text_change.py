"""The change that turns a program into a text, from reading as little of that text as will do."""

from collections.abc import Callable
from contextlib import suppress

from msgspec.structs import replace

from irscope.diff.by_name import NameMatching
from irscope.diff.edited_part import is_in_scope, part_for
from irscope.diff.lines import Relation
from irscope.diff.matching import Matching
from irscope.diff.transition import change_of
from irscope.ir.change import Change
from irscope.ir.program import Program
from irscope.parser.loaded import Loaded
from irscope.support.errors import UserError


def read_change(
    program: Program,
    source: bytes | str,
    relation: Relation,
    read: Callable[[bytes | str], Loaded],
    *,
    in_part: bool,
) -> tuple[Change, Loaded | None]:
    """With what was read, if that was the whole text. A user's own tool must judge all of it."""
    if in_part and relation.edit and (part := part_for(program, relation.edit)):
        text = part.edited_text
        # Whatever the reader has to say, it says of the whole text, with the true line numbers.
        with suppress(UserError):
            loaded = read(text if isinstance(source, str) else text.encode(errors="surrogateescape"))
            is_plain = not (loaded.notices or loaded.chunks or _has_syntax_error(loaded.program))
            is_plain = is_plain and not _has_syntax_error(part.program) and loaded.program.text() == text
            if is_plain and (loaded.verified or is_in_scope(loaded.program)):
                # Of two ops alike, the wrong one may be paired, and its users with it. Names then decide.
                for each in (relation, replace(relation, pattern=relation.pattern or "edit")):
                    change = part.without_stubs(_aligned(part.program, loaded.program, each))
                    if part.holds(change):
                        return change, None
    loaded = read(source)
    return _aligned(program, loaded.program, relation), loaded


def _aligned(program: Program, read: Program, relation: Relation) -> Change:
    if relation.pattern and relation.edit:
        return change_of(NameMatching(program, read, relation.pattern, relation.edit.rewritten))
    return change_of(Matching(read, program).flipped() if relation.backwards else Matching(program, read))


def _has_syntax_error(program: Program) -> bool:
    return any(op.has_error for op in program.ops.values())
