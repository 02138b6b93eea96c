"""The edits that make MLIR's parser accept text with faults in it. None of them reaches the user."""

import re
from bisect import bisect_left
from collections.abc import Iterator

from msgspec import Struct

from irscope.ir.lexer import VALUE_NAME, bracket_end
from irscope.parser.distinct import number_tags
from irscope.parser.recovery.opaque import UNKNOWN_TYPE, StandIns
from irscope.parser.recovery.outline import Outline, Statement
from irscope.parser.source_map import Draft, Edit
from irscope.support.lazy_regex import regex

PLACEHOLDER_OP = "irscope.placeholder"
UNREAD = "irscope_unread_"
"""Put before a dialect's name, it makes MLIR take an attribute or type as it is."""
INHERENT = "irscope_inherent."
"""Put before an inherent attribute's name, it lets MLIR take that in an op's dictionary, as it once did."""

_LOCATION = regex(r"loc\s*(\()(?:([^()]*)\))?")
MISSING_VALUE = regex(r"<<(?:UNKNOWN SSA VALUE|NULL VALUE)>>")
_BODY_ONLY = regex(r"call|(?:\w+\.)?(?:return|yield)")
_ARGUMENT = regex(rf"(?:(?<=[(,])|(?<=[(,]\s)|(?<=\s\s)){VALUE_NAME}")
_NULL = regex(r"<<NULL (TYPE|ATTRIBUTE)>>")
NULL_TYPE = "!irscope.null_type"
_NULL_STAND_INS = {"TYPE": NULL_TYPE, "ATTRIBUTE": "#irscope.null_attribute"}


class Placeholder(Struct, eq=False):
    """A value of the type that a use spells, defined just before that use, in place of the real one."""

    number: int
    name: str
    type: str
    statement: Statement

    @property
    def alias(self) -> str:
        return f"%irscope_{self.number}"


def location_blanks(draft: Draft) -> list[Edit]:
    """Removes `loc(...)` annotations, so that MLIR reports each op's place in the text itself."""
    if not re.search(r"loc(?<!\wloc)\s*\(", draft.text):
        return []
    code = draft.code
    edits: list[Edit] = []
    for found in _LOCATION.finditer(code):
        start = found.start()
        is_attribute = code[max(start - 80, 0) : start].rstrip().endswith(("=", "(", "[", ",", "<"))
        if is_attribute or code[start - 1].isalnum() or code[start - 1] in "_.@%#!$":
            continue
        if not edits or edits[-1].end <= start:
            end = found.end() if found[2] is not None else bracket_end(code, found.start(1))
            # One that is never closed is left for MLIR to report.
            if code[end - 1] == ")" and code.count("{", start, end) == code.count("}", start, end):
                edits.append(Edit(start, end, ""))
    return edits


def with_number_tags(draft: Draft, blanks: list[Edit]) -> list[Edit]:
    """The blanks, and the tags of the `distinct` attributes outside them."""
    starts = [blank.start for blank in blanks]
    tags = ((tag, bisect_left(starts, tag.start)) for tag in number_tags(draft))
    return [*blanks, *(tag for tag, after in tags if not after or blanks[after - 1].end <= tag.start)]


class Patches:
    def __init__(self, kept: Draft, outline: Outline) -> None:
        self.kept = kept
        self.outline = outline
        self.detached: dict[int, Placeholder] = {}
        """By the offset of the use."""
        self.placeholders: list[Placeholder] = []
        self.opaque: dict[Statement, list[Edit]] = {}
        self.bare: set[Statement] = set()
        self.unread: set[int] = set()
        """The offsets of dialect attributes and types that their own dialect refuses."""
        self.hidden: set[int] = set()
        """The offsets of inherent attributes' names."""
        self.respelled: dict[int, Edit] = {}
        """By offset: the name that was meant for a near miss, and a stand-in for an unreadable alias."""
        self._stand_ins = StandIns(self.outline)
        code = self.outline.code
        self.nulls = [Edit(*null.span(), _NULL_STAND_INS[null[1]]) for null in _NULL.finditer(code)]
        self.fixed = [*with_number_tags(kept, location_blanks(kept)), *self.nulls]
        # The bindings have the index dialect. iree-opt gains it only by loading the transform dialect.
        self._preamble = [Edit(0, 0, "!irscope_load = !transform.any_op\n")] if "index." in code else []
        top = self.outline.top
        self.wrapped = bool(top.labels) or any(_BODY_ONLY.fullmatch(s.name) for s in top.statements)
        """Only a function's body can hold this text."""
        for missing in MISSING_VALUE.finditer(code):
            if statement := self.outline.at(missing.start()):
                self.detached[missing.start()] = self.placeholder(missing[0], UNKNOWN_TYPE, statement)

    def placeholder(self, name: str, type_text: str, statement: Statement) -> Placeholder:
        self.placeholders.append(Placeholder(len(self.placeholders), name, type_text, statement))
        return self.placeholders[-1]

    def make_opaque(self, statement: Statement) -> bool:
        """A second call drops the guessed types. False when there is nothing more to drop."""
        if statement in self.bare:
            return False
        if statement in self.opaque:
            self.bare.add(statement)
        self.opaque[statement] = self._stand_ins.edits(statement, bare=statement in self.bare)
        return True

    def drop_label_types(self, owner: Statement, offset: int) -> bool:
        """Keep only the names of a block label that MLIR refuses. False if the offset is in none."""
        code = self.outline.code
        for start, end in (label for region in owner.regions for label in region.labels):
            opener = code.find("(", start, end)
            if 0 <= opener <= offset <= end and opener not in self.respelled:
                # Each name stays in its place, which is where its record takes it from.
                names = list(_ARGUMENT.finditer(code, opener, end))
                starts, ends = [name.start() for name in names], [name.end() for name in names]
                gaps = zip([opener, *ends], [*starts, end])
                between = [f": {UNKNOWN_TYPE}, "] * (len(names) - 1)
                texts = ["(", *between, f": {UNKNOWN_TYPE}):"] if names else [":"]
                self.respelled.update((gap[0], Edit(*gap, text)) for gap, text in zip(gaps, texts))
                return True
        return False

    def draft(self) -> Draft:
        edits = [*self._preamble, *self._wrapper(), *self._placeholder_edits(), *self.fixed]
        edits += self.respelled.values()
        edits += [edit for stand_in in self.opaque.values() for edit in stand_in]
        edits += [Edit(offset, offset + 1, self.kept.text[offset] + UNREAD) for offset in self.unread]
        edits += [Edit(offset, offset, INHERENT) for offset in self.hidden]
        # Insertions go first; an edit inside a longer one gives way to it.
        edits.sort(key=lambda edit: (edit.start, edit.start < edit.end, -edit.end))
        apart: list[Edit] = []
        for edit in edits:
            if not apart or edit.start >= apart[-1].end:
                apart.append(edit)
        return self.kept.edited(apart)

    def _placeholder_edits(self) -> Iterator[Edit]:
        live = {at: value for at, value in self.detached.items() if value.statement not in self.opaque}
        for offset, value in live.items():
            yield Edit(offset, offset + len(value.name), value.alias)
        for value in dict.fromkeys(live.values()):
            op = f'"{PLACEHOLDER_OP}"() {{name = "{value.name}"}} : () -> ({value.type}) loc(unknown)'
            yield Edit(value.statement.start, value.statement.start, f"{value.alias} = {op}\n")

    def _wrapper(self) -> Iterator[Edit]:
        if not self.wrapped:
            return
        text, top = self.kept.text, self.outline.top
        ops = [statement for statement in top.statements if not statement.is_alias]
        start = min([op.start for op in ops] + [label[0] for label in top.labels])
        end = max([op.end for op in ops] + [label[1] for label in top.labels])
        hoisted = [alias for alias in self.outline.aliases.values() if start < alias.start < end]
        aliases = "".join(text[alias.start : alias.end] + "\n" for alias in hoisted)
        yield Edit(start, start, aliases + "func.func @irscope_fragment() {\n")
        yield from (Edit(alias.start, alias.end, "") for alias in hoisted)
        yield Edit(end, end, "\n}")
