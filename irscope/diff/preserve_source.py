"""Writes what a tool printed in the user's own words, so that a rewrite is a diff of a few lines.

Ops that the tool left alone keep their text. The others take the tool's, with the user's names.
"""

import re
from collections.abc import Iterator
from itertools import chain, count

from irscope.diff.transition import transition
from irscope.ir.change import Change
from irscope.ir.lexer import BLOCK_NAME, STRING, renamed
from irscope.ir.operation_equivalence import numbering, operation_key
from irscope.ir.ops import NONE, ROOT, Op, Value
from irscope.ir.program import Program, defined_by

_LABEL = re.compile(f"{STRING}|{BLOCK_NAME}")
_ALIASES = re.compile(r"(?m)^\s*[#!]")
_WRAPPED = re.compile(
    r'(?:module \{|"builtin\.module"\(\) \(\{)\n(  (?!module|"builtin\.module").*\n)\}[^\n{]*\n*', re.DOTALL
)


def unwrapped(printed: str, old: Program) -> str:
    """Without the module that the tool put around a file that had none."""
    top = old.children(old.root)
    wrapped = _WRAPPED.fullmatch(printed)
    if not wrapped or (len(top) == 1 and top[0].name == "builtin.module"):
        return printed
    return re.sub(r"(?m)^  ", "", wrapped[1])


def meaning(program: Program) -> object:
    """Equal for two programs that differ only in their spelling."""
    return operation_key(program.root, bodies=program, values=numbering(program))


def reworded(old: Program, new: Program) -> str:
    """The text of `new`, as close to that of `old` as it can be. The caller checks that it means the same."""
    return _SourcePreservingPrinter(old, new).text()


class _SourcePreservingPrinter:
    def __init__(self, old: Program, new: Program) -> None:
        change = transition(old, new)
        self.old, self.new = old, old.copy()
        self.new.apply(change)
        self.marks = change.marks()
        self.names: dict[int, str] = {}
        self.labels: dict[int, str] = {}
        self.taken: dict[int, set[str]] = {}
        self.replacements = self._replacements(change)
        self.comments = self._orphaned_comments(change)
        self.kept = {op.id for op in self.new.ops.values() if self._keeps_its_text(op)}
        for op in self.new.walk():
            self._name(op)

    def text(self) -> str:
        return "".join(self._written(self.new.root, ""))

    def _replacements(self, change: Change) -> dict[int, int]:
        """For a value that now stands where a removed one was used, that one. Such a use reads as before."""
        replacements: dict[int, int] = {}
        for user in change.after:
            before = self.old.ops.get(user.id)
            if not before or len(before.operands) != len(user.operands):
                continue
            for gone, value in zip(self.old.operands(before), self.new.operands(user)):
                is_free = gone.id not in self.new.values and gone.id not in replacements.values()
                if is_free and value.op in self.marks and value.kind == "result" and value.type == gone.type:
                    known = self.old.values.get(value.id)
                    if not known or known.type != value.type:
                        replacements.setdefault(value.id, gone.id)
        return replacements

    def _orphaned_comments(self, change: Change) -> dict[int, str]:
        """Those above a removed op go above the op that has its name now, or else the next in its block."""
        successors = {gone: value for value, gone in self.replacements.items()}
        comments: dict[int, str] = {}
        removed = (op for op in change.before if op.id not in self.new.ops and "//" in op.lead)
        for op in sorted(removed, key=self.old.position):
            if op.parent == ROOT and _ALIASES.search(op.lead):
                continue
            values = (self.new.values.get(successors.get(value.id, value.id)) for value in op.results)
            replacements = (self.new.ops[value.op] for value in values if value)
            following = (each for each in self.new.ops_in(op.block) if each.order > op.order)
            fitting = (
                each for each in chain(replacements, following) if each.text and each.block == op.block
            )
            if replacement := next(fitting, None):
                comments[replacement.id] = comments.get(replacement.id, "") + op.lead
        return comments

    def _keeps_its_text(self, op: Op) -> bool:
        if op.id == ROOT:
            return True
        if op.id in self.marks or not self.old.ops[op.id].text:
            return False
        if not op.regions:
            return True
        old = self.old.ops[op.id]
        shown = {piece.block for piece in old.text}
        children = (*self.new.children(op), *self.old.children(old))
        return all(child.text and child.block in shown for child in children if child.id in self.marks)

    def _name(self, op: Op) -> None:
        if op.id in self.kept:
            old = self.old.ops[op.id]
            self.names.update((value.id, value.name) for value in defined_by(old))
            self.labels.update((block.id, block.label) for block in old.blocks)
            return
        # Values that the tool spells with one name, such as %0#0 and %0#1, get one name.
        chosen: dict[str, str] = {}
        for value in defined_by(op):
            base, mark, index = value.name.partition("#")
            if base and base not in chosen:
                chosen[base] = self._inherited(op, value) or self._fresh(op, base)
            self.names[value.id] = chosen.get(base, "") + mark + index
        for block in op.blocks:
            known = self.old.blocks.get(block.id)
            self.labels[block.id] = (known and known.label) or (block.label and self._fresh(op, block.label))

    def _inherited(self, op: Op, value: Value) -> str:
        old = self.old.values.get(self.replacements.get(value.id, value.id))
        if not old or not old.name or ("#" in old.name and ("#" not in value.name or old.index)):
            return ""
        maker = self.old.ops[old.op]
        if maker.block != op.block:
            # Hoisted out of its region, the name may meet a namesake.
            function = self.old.function_of(maker)
            namesakes = self.old.values_named(old.name)
            if sum(self.old.function_of(self.old.ops[other.op]) is function for other in namesakes) > 1:
                return ""
        return old.group

    def _fresh(self, op: Op, wanted: str) -> str:
        function = self.new.function_of(op) or self.new.root
        if function.id not in self.taken:
            known = self.old.ops.get(function.id)
            ops = list(self.old.walk(known)) if known else []
            values = {value.group for each in ops for value in defined_by(each)}
            self.taken[function.id] = values | {block.label for each in ops for block in each.blocks}
        taken = self.taken[function.id]
        if wanted in taken:
            numbered = re.fullmatch(r"(%|%arg|\^bb|.*_)\d+", wanted)
            stem = numbered[1] if numbered else f"{wanted}_"
            first = int(wanted[len(stem) :] or 0)
            wanted = next(name for number in count(first) if (name := f"{stem}{number}") not in taken)
        taken.add(wanted)
        return wanted

    def _written(self, op: Op, indent: str) -> Iterator[str]:
        keeps = op.id in self.kept
        program = self.old if keeps else self.new
        source = program.ops[op.id]
        names = {}
        for value in (*defined_by(source), *program.operands(source)):
            name = self.names[value.id]
            if value.name and name and name != value.name:
                names[value.name] = name
        for value in source.results:
            if "#" in value.name and value.name in names:
                names[value.group] = names[value.name].partition("#")[0]
        own_indent = source.indent
        for piece in source.text:
            text = renamed(piece.text, names) if names else piece.text
            if not keeps:
                text = re.sub(rf"(?m)^{own_indent}(?=.)", indent, self._relabelled(text, op))
            yield text
            if piece.block == NONE:
                continue
            neighbours = [each for each in self.old.ops_in(piece.block)[:1] if each.text]
            inner = neighbours[0].indent if neighbours else (own_indent if keeps else indent) + "  "
            for child in self.new.ops_in(piece.block):
                # Whether a terminator is written out is up to the syntax of the op around it.
                if (child if child.id in self.marks else program.ops[child.id]).text:
                    yield self._lead(child)
                    yield from self._written(child, inner if op.id != ROOT else "")

    def _lead(self, op: Op) -> str:
        """The comments above an op. The file's first op also has the aliases, which must stay."""
        lead = self.comments.get(op.id, "") + (self.old.ops[op.id].lead if op.id in self.old.ops else "")
        if op.parent == ROOT and op is self.new.ops_in(op.block)[0]:
            gone = [each for each in self.old.ops_in(op.block) if each.id not in self.new.ops]
            return "".join(each.lead for each in gone if _ALIASES.search(each.lead)) + lead
        return lead

    def _relabelled(self, text: str, op: Op) -> str:
        blocks = [*op.blocks, *(self.new.blocks[successor] for successor in op.successors)]
        labels = {block.label: self.labels[block.id] for block in blocks if self.labels[block.id]}
        return _LABEL.sub(lambda token: labels.get(token[0], token[0]), text) if labels else text
