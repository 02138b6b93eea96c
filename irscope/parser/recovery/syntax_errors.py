"""Patches over a syntax error, so that the parser reads on, and notes its cause."""

import re

from irscope.bindings.parse import is_missing_from_its_dialect, is_registered, parsing_apart
from irscope.ir.lexer import ALIAS_USE, DIALECT_ITEM, item_end
from irscope.parser.recovery.causes import (
    CORE_DIALECTS,
    UNDEFINED_ALIAS,
    UNKNOWN_OP,
    Cause,
    MistakeFinder,
    dialect_of,
    unknown_op,
)
from irscope.parser.recovery.outline import Statement
from irscope.parser.recovery.patches import UNREAD
from irscope.parser.recovery.probe import Prober
from irscope.parser.source_map import Edit
from irscope.parser.spelling import aliases_like, items_like
from irscope.support.lazy_regex import regex

_INHERENT = regex("inherent attribute '(.*?)' cannot be parsed")
_UNKNOWN_ITEM = regex("unknown +(?:attribute|type)")
_WORD = regex(r"[\w$.]+")
_ALIAS_USE = regex(ALIAS_USE)
_BEYOND_REPAIR = regex("^redefinition|already in use")
BYTES_BEFORE_BULK = 3_000_000
"""How much text to parse again, fault by fault, before asking about all that are alike at once."""
_FAULTS_BEFORE_BULK = 8


class SyntaxRepair:
    def __init__(self, prober: Prober, tool: str | None) -> None:
        self.prober, self.patches, self.outline, self.tool = prober, prober.patches, prober.outline, tool
        self.mistakes = MistakeFinder(self.outline)
        self.causes: list[Cause] = []
        self._spent = 0
        self._swept_ops: set[str] = set()

    def mend_generic_name(self, statement: Statement) -> None:
        """MLIR parses an unknown op in generic form, and then faults it, or its terminator."""
        message = f"unregistered operation '{statement.name}'"
        if self._respell_op(statement.name_start + 1, statement, message):
            return
        may_be_retired = statement.regions or dialect_of(statement) not in CORE_DIALECTS
        if may_be_retired and is_missing_from_its_dialect(statement.name):
            self._make_opaque(Cause(statement.name_start, statement, message, False))

    def mend(self, statement: Statement | None, offset: int, message: str) -> bool:
        """False if no patch is left to try."""
        self._spent += len(self.outline.text)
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

    def mend_crash(self, op_name: str, message: str) -> bool:
        """A crash has no place, so each op of that name is tried alone."""
        named = (op for op in self.outline.statements if op.name == op_name and op not in self.patches.opaque)
        with parsing_apart():
            crashing = [op for op in named if self.prober.refusal(op) == message]
        for op in crashing:
            self._make_opaque(Cause(op.name_start, op, message, True, dialect=dialect_of(op)))
        return bool(crashing)

    def _cause(self, statement: Statement, offset: int, message: str) -> Cause:
        is_consequence = self._mentions_unread(statement) or (
            "." not in statement.name and statement.parent in self.patches.opaque
        )
        is_mistake = not is_consequence and self.mistakes.is_mistake(statement, message)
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
        meant = tuple(self.mistakes.ops_meant(word[0]))
        if is_its_name and parent and dialect_of(parent) not in CORE_DIALECTS:
            # A bare name may be of the parent's dialect.
            meant = tuple(name for name in meant if "." in name)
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
        if not (undefined := UNDEFINED_ALIAS.search(message)):
            return False
        aliases, count = self.outline.aliases, len(self.patches.respelled)
        for use in (use for use in _ALIAS_USE.finditer(self.outline.code) if use[0][1:] == undefined[1]):
            meant = () if use[0] in aliases else tuple(aliases_like(use[0], aliases))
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
        count = len(self.patches.hidden)
        alike = (op for op in self.outline.statements if op.name == failed.name and not op.quoted)
        for opener, dictionary in (each for op in alike for each in self.outline.dictionaries(op)):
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
        outline, patches = self.outline, self.patches
        aliases = outline.aliases_in(outline.own_code(statement))
        items = (item for each in (statement, *aliases) for item in outline.own_matches(each, DIALECT_ITEM))
        has_unread_alias = any(alias.name_end in patches.respelled for alias in aliases)
        return has_unread_alias or any(item.start() in patches.unread for item in items)

    def _is_costly(self) -> bool:
        return self._spent > BYTES_BEFORE_BULK or len(self.causes) > _FAULTS_BEFORE_BULK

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
            elif is_unknown and self.mistakes.ops_meant(statement.name):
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
