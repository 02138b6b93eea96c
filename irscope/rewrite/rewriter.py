"""Edits a program in place, record by record, and can take it all back."""

from collections.abc import Callable, Iterable
from itertools import count

from msgspec.structs import replace

from irscope.ir.change import Change, compose
from irscope.ir.lexer import map_values, renamed
from irscope.ir.ops import NONE, Block, Op, Piece, Value
from irscope.ir.program import Program, defined_by
from irscope.rewrite.insertion_point import InsertionPoint
from irscope.rewrite.locations import comments_in


class Rewriter:
    def __init__(self, program: Program, root: Op, tool: str | None) -> None:
        self.program, self.root = program, root
        self.tool = tool
        """The user's own *-opt, which must be able to read what the step writes."""
        self.snippets: list[str] = []
        """The new ops that the tool has not seen, each in a function of its own."""
        self.changes: list[Change] = []
        self.first_new_id = program.next_id
        self._created: list[int] = []
        self.released: list[int] = []
        """Values that lost a use, whose producers may now be dead."""
        self.spared: set[int] = set()
        """Values that had no use before the step: it is not for the step to remove them."""
        self.casts_back = self.keeps_attributes = True
        self.heir = NONE
        """The op that gets the root's attributes, if the pattern chose one."""

    def is_new(self, record_id: int) -> bool:
        return record_id >= self.first_new_id

    def new_ops(self) -> list[Op]:
        """Those that the step made and has not erased again, oldest first."""
        return [self.program.ops[op] for op in self._created if op in self.program.ops]

    def apply(self, before: Iterable[Op], after: Iterable[Op], *, cosmetic: bool = False) -> None:
        before, after = tuple(before), tuple(after)
        change = Change(before, after, frozenset(op.id for op in after if cosmetic))
        for op in after:
            unused = (value for value in op.operands if not self.program.use_count(value))
            self.spared.update(
                value for value in unused if not self.is_new(value) and value not in self.released
            )
        self.program.apply(change)
        self.changes.append(change)
        self.released.extend(operand for op in before for operand in op.operands)

    def update(self, op: Op, *, cosmetic: bool = False) -> None:
        self.apply([self.program.ops[op.id]], [op], cosmetic=cosmetic)

    def take_back(self) -> Change:
        """Restore the program, and give all that was done as one change."""
        change = compose(self.changes)
        self.program.apply(change.inverse())
        return change

    def copy(self, source: Program, op: Op, point: InsertionPoint, values: dict[int, Value]) -> Op:
        """Copy an op of any program here, with fresh names. `values` maps operands, and gains results."""
        family = list(source.walk(op))
        ids = {member.id: self.program.fresh_id() for member in family}
        ids.update((block.id, self.program.fresh_id()) for member in family for block in member.blocks)
        taken: set[str] = set()
        for member in family:
            groups: dict[str, str] = {}
            for value in defined_by(member):
                group, mark, number = value.name.partition("#")
                if group and group not in groups:
                    nested = member is not op or value.kind != "result"
                    groups[group] = point.fresh_name(group, nested=nested, taken=taken)
                    taken.add(groups[group])
                name = group and groups[group] + mark + number
                block = ids.get(value.block, NONE)
                values[value.id] = replace(
                    value, id=self.program.fresh_id(), name=name, op=ids[member.id], block=block
                )

        def mapped(value: int) -> Value:
            return values.get(value) or source.values[value]

        def copied(member: Op) -> Op:
            names = {old.group: mapped(old.id).group for old in defined_by(member)}
            names |= {source.values[value].name: mapped(value).name for value in member.operands}
            names = _with_bare_groups(names)
            return replace(
                member,
                id=ids[member.id],
                operands=tuple(mapped(value).id for value in member.operands),
                results=tuple(mapped(result.id) for result in member.results),
                regions=tuple(
                    tuple(Block(ids[b.id], b.label, tuple(mapped(a.id) for a in b.arguments)) for b in region)
                    for region in member.regions
                ),
                successors=tuple(ids.get(block, block) for block in member.successors),
                parent=ids.get(member.parent, NONE),
                block=ids.get(member.block, NONE),
                text=tuple(Piece(renamed(p.text, names), 0, ids.get(p.block, NONE)) for p in member.text),
                line=self.root.line,
                column=self.root.column,
            )

        top, *inner = _indented([copied(member) for member in family], point.indent())
        top = replace(top, parent=point.owner.id, block=point.block, order=point.order(), lead="")
        self.apply([], [top, *inner])
        self._created.extend(member.id for member in (top, *inner))
        return top

    def move(self, op: Op, point: InsertionPoint) -> None:
        if point.next_op == op.id:
            return
        family = list(self.program.walk(op))
        top, *inner = _indented(family, point.indent())
        self.apply(
            family, [replace(top, parent=point.owner.id, block=point.block, order=point.order()), *inner]
        )

    def erase(self, op: Op) -> None:
        """Remove an op with all that it holds. The comments above it and on its lines stay in the text."""
        self.pass_lead(op, InsertionPoint.after(self.program, op).next_op)
        self.apply(list(self.program.walk(self.program.ops[op.id])), [])

    def pass_lead(self, op: Op, heir_id: int) -> None:
        """Hand an op's comments to another, or to the text that closes its block."""
        lead = op.lead + "".join(f"{op.indent}{comment}\n" for comment in self._uncopied_comments(op))
        if not lead:
            return
        heir = self.program.ops.get(heir_id)
        if heir and heir.text:
            heir = replace(heir, lead=heir.lead if heir.lead and lead.isspace() else lead + heir.lead)
        else:
            parent = self.program.ops[op.parent]
            place = [piece.block for piece in parent.text].index(op.block) + 1
            closing = parent.text[place]
            closing = Piece(lead + closing.text, max(closing.line - lead.count("\n"), 0), closing.block)
            heir = replace(parent, text=(*parent.text[:place], closing, *parent.text[place + 1 :]))
        self.update(heir, cosmetic=True)
        self.update(replace(op, lead=""), cosmetic=True)

    def _uncopied_comments(self, op: Op) -> list[str]:
        """Those on an op's lines and in its regions, but for any that a new op has already."""
        program = self.program
        if not (comments := comments_in([program.text(op)])):
            return []
        own = {member.id for member in program.walk(op)}
        new = [other for other in self.new_ops() if other.id not in own]
        copied = comments_in(text for each in new for text in (each.lead, *(p.text for p in each.text)))
        return [comment for comment in comments if comment not in copied]

    def set_operand(self, op: Op, index: int, new: Value) -> None:
        """The op goes on spelling the type that it did."""
        old = self.program.values[op.operands[index]]
        spellings = _with_bare_groups({old.name: new.name})
        # An op that reads its own result names it once more, at the start.
        wanted = op.operands[:index].count(old.id) + (old in op.results)
        seen = count()

        def respell(text: str) -> str:
            return map_values(
                text,
                lambda name: new.name if renamed(name, spellings) != name and next(seen) == wanted else name,
            )

        operands = (*op.operands[:index], new.id, *op.operands[index + 1 :])
        self.update(replace(edited(op, respell), operands=operands))

    def replace_uses(self, old: Value, new: Value) -> None:
        for user in self.program.users(old.id):
            for index, operand in enumerate(user.operands):
                if operand == old.id:
                    self.set_operand(self.program.ops[user.id], index, new)

    def take_over(self, new: Value, old: Value) -> None:
        """Give a new result the name and id of one that was just erased, so that its users need no change."""
        heir = replace(new, id=old.id, name=old.name)

        def respelled(op: Op) -> Op:
            return replace(
                edited(op, lambda text: renamed(text, {new.name: old.name})),
                operands=tuple(old.id if operand == new.id else operand for operand in op.operands),
                results=tuple(heir if result == new else result for result in op.results),
            )

        mentioning = [self.program.ops[new.op], *self.program.users(new.id)]
        self.apply(mentioning, map(respelled, mentioning))


def edited(op: Op, edit: Callable[[str], str]) -> Op:
    return replace(op, text=tuple(replace(piece, text=edit(piece.text)) for piece in op.text))


def _with_bare_groups(names: dict[str, str]) -> dict[str, str]:
    """A use may spell `%x#0` as `%x`."""
    return {old.removesuffix("#0"): new for old, new in names.items()} | names


def _indented(family: list[Op], indent: str) -> list[Op]:
    """An op and all that it holds, shifted so that the op has this indent."""
    old = family[0].indent
    if old == indent:
        return family

    def shifted(text: str) -> str:
        *lines, rest = text.split("\n")
        return (
            "".join(f"{indent}{line.removeprefix(old)}\n" if line.strip() else "\n" for line in lines) + rest
        )

    return [replace(edited(op, shifted), lead=shifted(op.lead)) for op in family]
