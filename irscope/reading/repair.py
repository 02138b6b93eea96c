"""Parses, patches what the parser refuses, and parses again until it accepts the text."""

import re

from irscope.analysis.spelling import items_like
from irscope.mlir.parse import (
    UNDECLARED,
    Diagnostic,
    is_missing_from_its_dialect,
    is_registered,
    parser_errors,
)
from irscope.model.syntax import VALUE_USE
from irscope.reading.blame import (
    CORE_DIALECTS,
    UNDEFINED_ALIAS,
    UNKNOWN_OP,
    Blame,
    Cause,
    dialect_of,
    looks_like_ir,
    unknown_op,
)
from irscope.reading.draft import Draft, Edit, Unparsable
from irscope.reading.objections import DIALECT_ITEM, item_end, one_line
from irscope.reading.opaque import OPAQUE_OP, UNKNOWN_TYPE
from irscope.reading.outline import Outline, Statement, top_level_dictionaries
from irscope.reading.patches import UNREAD, Patches
from irscope.reading.probe import Prober

__all__ = ["CORE_DIALECTS", "Repair"]

_OTHER_TYPE = re.compile(
    r"use of value '(.*?)' expects different type than prior uses: '(.*)' vs '", re.DOTALL
)
_EARLIER_TYPE = re.compile(r"previously used here with type '(.*)'", re.DOTALL)
_UNDEFINED = (UNDECLARED, "reference to invalid result number")
_VALUE = re.compile(VALUE_USE)
_INHERENT = re.compile("inherent attribute '(.*?)' cannot be parsed")
_UNKNOWN_ITEM = re.compile("unknown +(?:attribute|type)")
_WORD = re.compile(r"[\w$.]+")
_ALIAS_USE = re.compile(r"[#!][\w$-]+(?![\w$.<-])")
_BEYOND_REPAIR = re.compile("^redefinition|already in use")
_PRETTY_LOCATION = re.compile(r"^(?:#loc\d* =|\s*\}) (?:\S+:\d+:\d+|\[unknown\])$", re.MULTILINE)
_BYTES_BEFORE_BULK = 3_000_000
"""How much text to parse again, fault by fault, before asking about every use at once."""
_FAULTS_BEFORE_BULK = 20


class Repair:
    def __init__(self, kept: Draft, outline: Outline, tool: str | None, *, allow_opaque: bool) -> None:
        self.patches = Patches(kept, outline)
        self.outline = outline
        self.prober = Prober(self.patches)
        self.tool = tool
        self.allow_opaque = allow_opaque and looks_like_ir(outline) and not _has_pretty_locations(outline)
        self.blame = Blame(outline)
        self.causes: list[Cause] = []
        self._spent = 0
        self.parsed = kept
        self._swept_names: set[str] = set()
        self._swept_ops: set[str] = set()

    def run(self) -> Draft:
        """The patched text. Raises Unparsable."""
        self.prober.type_missing_values()
        self.prober.detach_uses_of_own_regions()
        for statement in () if self.tool else self.outline.statements:
            if statement.quoted and not is_registered(statement.name):
                self._mend_generic_name(statement)
        in_bulk = False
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
            self._spent += len(self.parsed.text)
            if any(mended) and self._spent > _BYTES_BEFORE_BULK and not in_bulk:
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

    def _mend_generic_name(self, statement: Statement) -> None:
        """MLIR parses an unknown op in generic form, and then faults it, or its terminator."""
        message = f"unregistered operation '{statement.name}'"
        if self._respell_op(statement.name_start + 1, statement, message):
            return
        may_be_retired = statement.regions or dialect_of(statement) not in CORE_DIALECTS
        if may_be_retired and is_missing_from_its_dialect(statement.name):
            self._make_opaque(Cause(statement.name_start, statement, message, False))

    def _mend_syntax(self, error: Diagnostic) -> bool:
        if not self.allow_opaque or not error.line or not self.outline.balanced:
            return False
        offset, message = self._offset(error), error.message
        statement = self.outline.at(offset)
        is_in_stand_in = statement in self.patches.opaque and not self.parsed.text.startswith(
            ("%", f'"{OPAQUE_OP}"', "}"), self._offset_in_parsed(error)
        )
        if not is_in_stand_in:
            statement = self.outline.blamed(offset, message)
        if UNKNOWN_OP.search(message) and self._respell_op(offset, self.outline.at(offset), message):
            return True
        if not statement or _BEYOND_REPAIR.search(message):
            return False
        if statement in self.patches.opaque:
            return self.patches.drop_label_types(statement, offset) or self.patches.make_opaque(statement)
        if "undefined block" in message:
            # Only a fragment may branch to a block that was left out.
            return not statement.parent and self._make_opaque(Cause(offset, statement, message, False))
        offset = min(offset, statement.end)
        if (
            self._respell_alias(message)
            or self._hide_inherent(statement, message)
            or self._leave_unread(statement, offset, message)
        ):
            return True
        if statement.is_alias:
            return self._leave_alias_unread(Cause(offset, statement, message, True))
        self._make_opaque(self._cause(statement, offset, message))
        self._sweep_ops(statement, self.causes[-1])
        return True

    def _cause(self, statement: Statement, offset: int, message: str) -> Cause:
        is_consequence = self._mentions_unread(statement) or (
            "." not in statement.name and statement.parent in self.patches.opaque
        )
        is_mistake = not is_consequence and self.blame.is_mistake(statement, message)
        dialect = "builtin" if UNDEFINED_ALIAS.search(message) else dialect_of(statement)
        return Cause(offset, statement, message, is_mistake, dialect=dialect)

    def _make_opaque(self, cause: Cause) -> bool:
        assert cause.statement
        self.causes.append(cause)
        return self.patches.make_opaque(cause.statement)

    def _respell_op(self, offset: int, statement: Statement | None, message: str) -> bool:
        """Read a near miss as the op that was meant, so that the faults behind it are found."""
        word = _WORD.match(self.outline.text, offset)
        if not word or offset in self.patches.respelled or statement in self.patches.opaque:
            return False
        is_its_name = statement is not None and statement.name == word[0]
        parent = statement.parent if statement and is_its_name else statement
        meant = tuple(self.blame.ops_meant(word[0]))
        if is_its_name and parent and dialect_of(parent) not in CORE_DIALECTS:
            meant = tuple(
                name for name in meant if "." in name
            )  # A bare name may be of the parent's dialect.
        if meant and not is_its_name:
            self._respell(Cause(offset, None, message, True, meant), word[0])
        for other in self.outline.statements if meant and is_its_name else ():
            if other.name == word[0] and other not in self.patches.opaque:
                cause = Cause(other.name_start + other.quoted, other, message, True, meant)
                if meant[1:]:
                    self._make_opaque(cause)
                else:
                    self._respell(cause, word[0])
        return bool(meant)

    def _respell_alias(self, message: str) -> bool:
        undefined = UNDEFINED_ALIAS.search(message)
        uses = _ALIAS_USE.finditer(self.outline.code) if undefined else ()
        count = len(self.patches.respelled)
        for use in (use for use in uses if undefined and use[0][1:] == undefined[1]):
            meant = () if use[0] in self.outline.aliases else tuple(self.blame.aliases_meant(use[0]))
            if len(meant) == 1 and use.start() not in self.patches.respelled:
                self._respell(Cause(use.start(), self.outline.at(use.start()), message, True, meant), use[0])
        return len(self.patches.respelled) > count

    def _respell(self, cause: Cause, written: str) -> None:
        self.causes.append(cause)
        self.patches.respelled[cause.offset] = Edit(cause.offset, cause.offset + len(written), cause.meant[0])

    def _hide_inherent(self, failed: Statement, message: str) -> bool:
        """Up to LLVM 22, an op's dictionary also holds its inherent attributes."""
        if self.tool or not (inherent := _INHERENT.search(message)):
            return False
        key = re.compile(rf"[{{,]\s*({re.escape(inherent[1])})\s*[=,}}]")
        code, count = self.outline.code, len(self.patches.hidden)
        for statement in self.outline.statements:
            for start, end in (
                statement.own_spans() if statement.name == failed.name and not statement.quoted else ()
            ):
                for opener, dictionary in top_level_dictionaries(code, start, end):
                    self.patches.hidden.update(opener + found.start(1) for found in key.finditer(dictionary))
        return len(self.patches.hidden) > count

    def _leave_alias_unread(self, cause: Cause) -> bool:
        alias = cause.statement
        assert alias
        if alias.name_end in self.patches.respelled:
            return False
        self.causes.append(cause)
        self.patches.respelled[alias.name_end] = Edit(
            alias.name_end, alias.end, f" = {alias.name[0]}{UNREAD}.alias"
        )
        return True

    def _mentions_unread(self, statement: Statement) -> bool:
        """In its own text, or through an alias."""
        code, patches = self.outline.code, self.patches
        pending, seen = [statement], {statement}
        while pending:
            current = pending.pop()
            if current.is_alias and current.name_end in patches.respelled:
                return True
            for span in current.own_spans():
                if any(item.start() in patches.unread for item in DIALECT_ITEM.finditer(code, *span)):
                    return True
                aliases = {self.outline.aliases.get(use) for use in _ALIAS_USE.findall(code, *span)} - seen
                pending += filter(None, aliases)
                seen.update(filter(None, aliases))
        return False

    def _is_costly(self) -> bool:
        return self._spent > _BYTES_BEFORE_BULK or len(self.causes) > _FAULTS_BEFORE_BULK

    def _sweep_ops(self, failed: Statement, cause: Cause) -> None:
        """Find the other ops that will fail, without a whole parse for each.

        A mistake is worth its own parse, which gives its exact place, until there have been too many.
        """
        if failed.name in self._swept_ops or (cause.is_mistake and not self._is_costly()):
            return
        self._swept_ops.add(failed.name)
        for statement in self.outline.statements:
            if statement in self.patches.opaque or statement.quoted or statement.is_alias:
                continue
            is_unknown = "." in statement.name and not is_registered(statement.name)
            if self.tool:
                is_alike = statement.name == failed.name and UNKNOWN_OP.search(cause.message)
                message = cause.message if is_alike else None
            elif is_unknown and self.blame.ops_meant(statement.name):
                continue
            elif is_unknown:
                message = unknown_op(statement.name)
            else:
                message = self.prober.refusal(statement) if statement.name == failed.name else None
            # A statement is tried without what its regions hold, which can be a fault in itself.
            if message and (is_unknown or not statement.regions or message == cause.message):
                self._make_opaque(self._cause(statement, statement.name_start, message))

    def _leave_unread(self, statement: Statement, offset: int, message: str) -> bool:
        """Stop MLIR from reading the dialect attribute or type around an error."""
        code = self.outline.code
        for item in DIALECT_ITEM.finditer(code, statement.name_end, min(offset + 200, statement.end)):
            end = item_end(item)
            if item.start() <= offset <= end and item.start() not in self.patches.unread:
                if end > statement.end or UNDEFINED_ALIAS.search(message):
                    return False
                is_unknown = bool(_UNKNOWN_ITEM.search(message))
                meant = tuple(items_like(item[0], self.outline.text[item.end() : end])) if is_unknown else ()
                is_mistake = not is_unknown or bool(meant) or item[1] in CORE_DIALECTS
                self.causes.append(Cause(offset, statement, message, is_mistake, meant, item[1]))
                self.patches.unread.add(item.start())
                if not is_mistake or self._is_costly():
                    alike = re.finditer(re.escape(item[0]) + r"(?![\w$.])", code)
                    self.patches.unread.update(found.start() for found in alike)
                return True
        return False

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
