"""Parses, patches what the parser refuses, and parses again until it accepts the text."""

import re

from irscope.mlir.parse import (
    UNDECLARED,
    Diagnostic,
    is_missing_from_its_dialect,
    is_registered,
    parser_errors,
)
from irscope.model.syntax import VALUE_USE, bracket_end
from irscope.reading.draft import Draft, Unparsable
from irscope.reading.opaque import UNKNOWN_TYPE
from irscope.reading.outline import Outline, Statement
from irscope.reading.patches import Patches
from irscope.reading.probe import Prober

CORE_DIALECTS = frozenset({"builtin", "func", "arith", "math", "tensor", "linalg", "memref", "scf", "cf"})
"""Their history is in the upgrade table, so what still fails to parse in them is a mistake."""

_OTHER_TYPE = re.compile(
    r"use of value '(.*?)' expects different type than prior uses: '(.*)' vs '", re.DOTALL
)
_EARLIER_TYPE = re.compile(r"previously used here with type '(.*)'", re.DOTALL)
_UNDEFINED = (UNDECLARED, "reference to invalid result number")
_NAMED_OP = re.compile(r"custom op '(.*?)'")
_UNKNOWN_OP = re.compile("not found for custom op|is unknown")
_VALUE = re.compile(VALUE_USE)
_DIALECT_ITEM = re.compile(r"[#!](\w+)(?:\.[\w$.]+|(?=<))")
_NOT_A_MISTAKE = re.compile("undefined symbol alias|inherent attribute")
_BAD_ATTRIBUTE = re.compile("invalid properties|failed to satisfy constraint")
_SIGN_OF_IR = re.compile(r"%[\w$.-]|\s@[\w$.-]+\s*[({:=]|\bmodule\b")
"""Without one, `os.system(x)` or `see.you later` would pass for an op of some dialect."""
_PRETTY_LOCATION = re.compile(r"^(?:#loc\d* =|\s*\}) (?:\S+:\d+:\d+|\[unknown\])$", re.MULTILINE)
_BYTES_BEFORE_BULK = 3_000_000
"""How much text to parse again, fault by fault, before asking about every use at once."""


class Repair:
    def __init__(self, kept: Draft, outline: Outline, tool: str | None, *, allow_opaque: bool) -> None:
        self.patches = Patches(kept, outline)
        self.outline = outline
        self.prober = Prober(self.patches)
        self.tool = tool
        self.allow_opaque = allow_opaque and bool(_SIGN_OF_IR.search(outline.code))
        self.causes: dict[Statement, str] = {}
        self.parsed = kept
        self._swept_names: set[str] = set()
        self._swept_ops: set[str] = set()

    def run(self) -> Draft:
        """The patched text. Raises Unparsable."""
        self.prober.type_missing_values()
        self.prober.detach_uses_of_own_regions()
        for statement in () if self.tool else self.outline.statements:
            if statement.quoted and _is_of_another_version(statement):
                self.patches.make_opaque(statement)
        spent, in_bulk = 0, False
        while True:
            self.parsed = self.patches.draft()
            errors = parser_errors(self.parsed.text, self.tool)
            if not errors:
                return self.parsed
            undefined = [error for error in errors if error.message.startswith(_UNDEFINED)]
            faults = undefined or errors[:1]
            before = len(self.patches.placeholders)
            mended = [self._mend_value(fault) for fault in faults]
            if not any(mended) and not self._mend_syntax(faults[0]):
                raise self._unparsable(faults[0])
            if len(self.patches.placeholders) > before:
                spent += len(self.parsed.text)
            if spent > _BYTES_BEFORE_BULK and not in_bulk:
                self.prober.detach_doubtful()
                in_bulk = True

    def first_cause(self) -> str:
        """Why the first op was made opaque, as a sentence and a space."""
        for statement, message in self.causes.items():
            return f"MLIR says of line {self.patches.kept.place(statement.start)[0]}: {_one_line(message)}. "
        return ""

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
        if not self.allow_opaque or not error.line or not self.outline.balanced:
            return False
        offset = self._offset(error)
        statement = self._culprit(offset, error.message)
        if not statement or error.message.startswith("redefinition") or "already in use" in error.message:
            return False
        if statement not in self.patches.opaque and self._leave_unread(statement, offset):
            return True
        if statement.is_alias or not self._may_be_opaque(statement, error.message):
            return False
        self.causes.setdefault(statement, error.message)
        mended = self.patches.make_opaque(statement)
        if "undefined block" not in error.message:
            self._sweep_ops(statement)
        return mended

    def _culprit(self, offset: int, message: str) -> Statement | None:
        """An op that ends too early is reported at whatever follows it."""
        statement = self.outline.at(offset)
        named = _NAMED_OP.match(message)
        blames_another = message.startswith("expected") or (
            statement and named and named[1].rpartition(".")[2] != statement.name.rpartition(".")[2]
        )
        follows = not statement or offset == statement.start or self.outline.code.startswith("}", offset)
        if follows and blames_another:
            return self.outline.at(len(self.outline.code[:offset].rstrip()))
        return statement

    def _may_be_opaque(self, statement: Statement, message: str) -> bool:
        if statement in self.patches.opaque or _NOT_A_MISTAKE.search(message):
            return True
        if statement.quoted:
            return (
                _BAD_ATTRIBUTE.search(message) is not None
                and statement.name.split(".")[0] not in CORE_DIALECTS
            )
        if "undefined block" in message:
            return statement.parent is None
        dialect, dot, _ = statement.name.partition(".")
        if not dot:
            return bool(statement.parent) and self._is_foreign(statement.parent)
        return (
            dialect not in CORE_DIALECTS
            or not is_registered(statement.name)
            or self._mentions_unread(statement)
        )

    def _is_foreign(self, statement: Statement | None) -> bool:
        """Whether a bare name inside it could be another dialect's."""
        if not statement:
            return False
        return statement in self.patches.opaque or statement.name.split(".")[0] not in {
            *CORE_DIALECTS,
            "module",
        }

    def _mentions_unread(self, statement: Statement) -> bool:
        return any(statement.start <= offset < statement.end for offset in self.patches.unread)

    def _sweep_ops(self, failed: Statement) -> None:
        """Find the other ops that will fail, without a whole parse for each."""
        if failed.name in self._swept_ops:
            return
        self._swept_ops.add(failed.name)
        cause = self.causes[failed]
        for statement in self.outline.statements:
            if statement in self.patches.opaque or statement.quoted:
                continue
            if statement.name == failed.name:
                fails = bool(_UNKNOWN_OP.search(cause)) if self.tool else self.prober.fails(statement)
                fails = fails and self._may_be_opaque(statement, cause)
            else:
                fails = not self.tool and "." in statement.name and not statement.is_alias
                fails = fails and not is_registered(statement.name)
            if fails:
                self.patches.make_opaque(statement)

    def _leave_unread(self, statement: Statement, offset: int) -> bool:
        """Stop MLIR from reading the dialect attribute or type around an error, and its like."""
        code = self.outline.code
        for item in _DIALECT_ITEM.finditer(code, statement.name_end, min(offset + 200, statement.end)):
            end = bracket_end(code, item.end()) if code.startswith("<", item.end()) else item.end()
            if item.start() <= offset <= end and item.start() not in self.patches.unread:
                if item[1] in CORE_DIALECTS:
                    return False
                alike = re.finditer(re.escape(item[0]) + r"(?![\w$.])", code)
                self.patches.unread.update(found.start() for found in alike)
                return True
        return False

    def _unparsable(self, error: Diagnostic) -> Unparsable:
        message, kept = _one_line(error.message), self.patches.kept
        if _PRETTY_LOCATION.search(self.outline.code):
            message += " (MLIR cannot read what --mlir-pretty-debuginfo prints: leave that flag out)"
        elif (bracket := self.outline.unclosed) is not None:
            message += f" (the '{kept.text[bracket]}' at line {kept.place(bracket)[0]} is never closed)"
        elif error.notes and error.notes[0].message.startswith("previously"):
            message += f" ({error.notes[0].message}: line {kept.place(self._offset(error.notes[0]))[0]})"
        return Unparsable(kept, min(self._offset(error), len(kept.text.rstrip())), message)


def _is_of_another_version(statement: Statement) -> bool:
    """MLIR parses such an op in generic form, and then faults it, or its terminator for having no parent."""
    may_be = statement.regions or statement.name.partition(".")[0] not in CORE_DIALECTS
    return bool(may_be) and is_missing_from_its_dialect(statement.name)


def _one_line(message: str) -> str:
    """MLIR quotes tokens and attributes whole, however long they are."""
    message = " ".join(message.split())
    return message if len(message) <= 400 else f"{message[:200]} ... {message[-150:]}"
