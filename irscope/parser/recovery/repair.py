"""Parses, patches what the parser refuses, and parses again until it accepts the text."""

import re

from irscope.bindings.parse import UNDECLARED, Diagnostic, is_registered, parser_errors
from irscope.ir.lexer import VALUE_USE
from irscope.parser.objections import one_line
from irscope.parser.recovery.causes import looks_like_ir
from irscope.parser.recovery.opaque import OPAQUE_OP, UNKNOWN_TYPE
from irscope.parser.recovery.outline import Outline
from irscope.parser.recovery.patches import Patches
from irscope.parser.recovery.probe import Prober
from irscope.parser.recovery.syntax_errors import BYTES_BEFORE_BULK, SyntaxRepair
from irscope.parser.source_map import Draft, Unparsable
from irscope.support.lazy_regex import regex

_OTHER_TYPE = regex(r"use of value '(.*?)' expects different type than prior uses: '(.*)' vs '", re.DOTALL)
_EARLIER_TYPE = regex(r"previously used here with type '(.*)'", re.DOTALL)
_UNDEFINED = (UNDECLARED, "reference to invalid result number")
_VALUE = regex(VALUE_USE)
_PRETTY_LOCATION = regex(r"^(?:#loc\d* =|\s*\}) (?:\S+:\d+:\d+|\[unknown\])$", re.MULTILINE)


class Repair:
    def __init__(self, kept: Draft, outline: Outline, tool: str | None, *, allow_opaque: bool) -> None:
        self.patches = Patches(kept, outline)
        self.outline = outline
        self.prober = Prober(self.patches)
        self.tool = tool
        self.allow_opaque = allow_opaque and looks_like_ir(outline) and not _has_pretty_locations(outline)
        self.syntax = SyntaxRepair(self.prober, tool)
        self.parsed = kept
        self._swept_names: set[str] = set()

    def run(self) -> Draft:
        """The patched text. Raises Unparsable."""
        self.prober.type_missing_values()
        self.prober.detach_uses_of_own_regions()
        for statement in () if self.tool else self.outline.statements:
            if statement.quoted and not is_registered(statement.name):
                self.syntax.mend_generic_name(statement)
        spent, in_bulk = 0, False
        while True:
            self.parsed = self.patches.draft()
            errors = parser_errors(self.parsed.text, self.tool)
            if not errors:
                return self.parsed
            undefined = [error for error in errors if error.message.startswith(_UNDEFINED)]
            faults = undefined or errors[:1]
            mended = [self._mend_value(fault) for fault in faults]
            if not any(mended) and not self._mend_syntax(faults[0]):
                raise self._unparsable(faults[0])
            spent += len(self.parsed.text) * any(mended)
            if spent > BYTES_BEFORE_BULK and not in_bulk:
                self.prober.detach_doubtful()
                in_bulk = True

    def _offset_in_parsed(self, error: Diagnostic) -> int:
        if error.line:
            return self.parsed.offset_at(error.line, error.column)
        return len(self.outline.code) - len(self.outline.code.lstrip())

    def _offset(self, error: Diagnostic) -> int:
        return self.parsed.offset_in(self.patches.kept, self._offset_in_parsed(error))

    def _mend_value(self, error: Diagnostic) -> bool:
        note = error.notes[0] if error.notes else None
        if other := _OTHER_TYPE.search(error.message):
            return self._detach(error, other[2])
        if error.message.startswith(_UNDEFINED):
            return self._detach(error, None)
        if note and (earlier := _EARLIER_TYPE.match(note.message)):
            return self._detach(note, earlier[1])
        # A name with no definition of its own would otherwise clash with a later function's argument.
        if note and note.message == "previously referenced here" and self.prober.is_use(self._offset(note)):
            return self._detach(note, None)
        return False

    def _detach(self, use: Diagnostic, type_text: str | None) -> bool:
        """Give a use a placeholder of its own. False if that changes nothing."""
        offset = self._offset(use)
        statement = self.outline.at(offset)
        present = self.patches.detached.get(offset)
        if present and present.type == UNKNOWN_TYPE and type_text:
            present.type = type_text
            return True
        if present and type_text in (None, present.type):
            return False
        token = _VALUE.match(self.outline.code, offset)
        if not token or not statement or statement in self.patches.opaque:
            return False
        if token[0] not in self._swept_names:
            self._swept_names.add(token[0])
            self.prober.detach_name(token[0])
            if offset in self.patches.detached and not present:
                return True
        self.patches.detached[offset] = self.patches.placeholder(
            token[0], type_text or UNKNOWN_TYPE, statement
        )
        return True

    def _mend_syntax(self, error: Diagnostic) -> bool:
        if not self.allow_opaque or not self.outline.balanced:
            return False
        if not error.line:
            return bool(error.crashed) and self.syntax.mend_crash(error.crashed, error.message)
        offset, message = self._offset(error), error.message
        statement = self.outline.at(offset)
        is_in_stand_in = statement in self.patches.opaque and not self.parsed.text.startswith(
            ("%", f'"{OPAQUE_OP}"', "}"), self._offset_in_parsed(error)
        )
        if not is_in_stand_in:
            statement = self.outline.blamed(offset, message)
        return self.syntax.mend(statement, offset, message)

    def _unparsable(self, error: Diagnostic) -> Unparsable:
        message, kept = one_line(error.message), self.patches.kept
        if _has_pretty_locations(self.outline):
            message += " (MLIR cannot read what --mlir-pretty-debuginfo prints: leave that flag out)"
        elif (bracket := self.outline.unclosed) is not None:
            message += f" (the '{kept.text[bracket]}' at line {kept.place(bracket)[0]} is never closed)"
        elif error.notes and error.notes[0].message.startswith("previously"):
            message += f" ({error.notes[0].message}: line {kept.place(self._offset(error.notes[0]))[0]})"
        return Unparsable(kept, min(self._offset(error), len(kept.text.rstrip())), message)


def _has_pretty_locations(outline: Outline) -> bool:
    return bool(_PRETTY_LOCATION.search(outline.code))
