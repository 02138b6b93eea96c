"""A whole file's ops with their indexes. A change updates it in time proportional to the change."""

from bisect import bisect_left, insort
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from itertools import islice
from operator import attrgetter

from msgspec import msgpack

from irscope.ir.change import Change
from irscope.ir.ops import NONE, ROOT, Block, Op, Order, Value

Position = tuple[tuple[int, Order], ...]
"""Sorts ops as the text does: the block's place and the op's order, at each level of nesting."""

_order: Callable[[Op], Order] = attrgetter("order")


class Program:
    def __init__(self, ops: Iterable[Op]) -> None:
        self.ops: dict[int, Op] = {}
        self.values: dict[int, Value] = {}
        self.blocks: dict[int, Block] = {}
        self.block_owner: dict[int, int] = {}
        self._members: defaultdict[int, list[Op]] = defaultdict(list)
        self._users: defaultdict[int, list[int]] = defaultdict(list)
        self._named: defaultdict[str, list[int]] = defaultdict(list)
        self._symbols: defaultdict[str, list[int]] = defaultdict(list)
        self.op_counts: defaultdict[str, int] = defaultdict(int)
        """By name."""
        self.opaque_count = 0
        for op in ops:
            self._index(op)
            self._members[op.block].append(op)
        for members in self._members.values():
            members.sort(key=_order)
        self.next_id = max(max(index, default=0) for index in (self.ops, self.values, self.blocks)) + 1
        """Above every id that this program has held, so that no two steps share one."""
        self.revision = 0
        """Counts the changes applied, so that a cache can tell that it is out of date."""

    def __reduce__(self) -> tuple[Callable[[bytes, int], "Program"], tuple[bytes, int]]:
        # Pickling record by record takes several times as long on a whole model.
        return _decoded, (msgpack.encode(list(self.ops.values())), self.next_id)

    def copy(self) -> "Program":
        copy = Program(self.ops.values())
        copy.next_id = self.next_id
        return copy

    def fresh_id(self) -> int:
        self.next_id += 1
        return self.next_id - 1

    def apply(self, change: Change) -> None:
        self.revision += 1
        for op in change.before:
            members = self._members[op.block]
            del members[bisect_left(members, op.order, key=_order)]
            self._unindex(op)
        for op in change.after:
            self._index(op)
            insort(self._members[op.block], op, key=_order)
            ids = [op.id, *(block.id for block in op.blocks), *(value.id for value in defined_by(op))]
            self.next_id = max(self.next_id, max(ids) + 1)

    def update(self, ops: Iterable[Op]) -> None:
        """Put these records in place of those with the same ids."""
        if after := tuple(ops):
            self.apply(Change(tuple(self.ops[op.id] for op in after), after))

    def _index(self, op: Op) -> None:
        self.ops[op.id] = op
        self.op_counts[op.name] += 1
        self.opaque_count += op.opaque
        for operand in op.operands:
            insort(self._users[operand], op.id)
        for block in op.blocks if op.regions else ():
            self.blocks[block.id] = block
            self.block_owner[block.id] = op.id
        for value in defined_by(op):
            self.values[value.id] = value
            if value.name:
                insort(self._named[value.name], value.id)
        if _is_symbol(op):
            insort(self._symbols[op.symbol or ""], op.id)

    def _unindex(self, op: Op) -> None:
        del self.ops[op.id]
        self.op_counts[op.name] -= 1
        self.opaque_count -= op.opaque
        for operand in op.operands:
            _discard(self._users[operand], op.id)
        for block in op.blocks:
            del self.blocks[block.id], self.block_owner[block.id]
        for value in defined_by(op):
            del self.values[value.id]
            if value.name:
                _discard(self._named[value.name], value.id)
        if _is_symbol(op):
            _discard(self._symbols[op.symbol or ""], op.id)

    @property
    def root(self) -> Op:
        return self.ops[ROOT]

    def ops_in(self, block: int) -> list[Op]:
        """A block's ops in order. The list is the index itself: do not alter it."""
        return self._members.get(block, [])

    def children(self, op: Op) -> list[Op]:
        return [child for region in op.regions for block in region for child in self.ops_in(block.id)]

    def walk(self, op: Op | None = None) -> Iterator[Op]:
        """An op, then all that it holds, in order."""
        pending: list[Iterator[Op]] = [iter((op or self.root,))]
        while pending:
            for current in pending[-1]:
                yield current
                if current.regions:
                    pending.extend(iter(self.ops_in(block.id)) for block in reversed(current.blocks))
                    break
            else:
                pending.pop()

    def following(self, op: Op) -> Iterator[Op]:
        """All that `walk` gives after an op, without walking up to it."""
        yield from islice(self.walk(op), 1, None)
        for parent in self.ancestors(op):
            blocks = [block.id for block in parent.blocks]
            start = self.index_in_block(op) + 1
            for block in blocks[blocks.index(op.block) :]:
                members = self.ops_in(block)
                for index in range(start, len(members)):
                    yield from self.walk(members[index])
                start = 0
            op = parent

    def with_symbol(self, symbol: str) -> list[Op]:
        """The ops with a region that have this symbol name; nested modules can each have one."""
        return [op for op in self.definitions_of(symbol) if op.regions]

    def definitions_of(self, symbol: str) -> list[Op]:
        """With or without a region."""
        return [self.ops[op] for op in self._symbols.get(symbol, ())]

    def ancestors(self, op: Op) -> Iterator[Op]:
        """From the parent out to the root."""
        while op.parent != NONE:
            op = self.ops[op.parent]
            yield op

    def is_inside(self, op: Op, outer: int) -> bool:
        return any(ancestor.id == outer for ancestor in self.ancestors(op))

    def function_of(self, op: Op) -> Op | None:
        """The nearest op at or around `op` that has a symbol name and a region."""
        return next((outer for outer in (op, *self.ancestors(op)) if outer.regions and outer.symbol), None)

    def functions(self) -> list[Op]:
        found, pending = [], [self.root]
        while pending:
            op = pending.pop()
            if op.is_function:
                found.append(op)
            else:
                pending.extend(child for child in reversed(self.children(op)) if child.regions)
        return found

    def operands(self, op: Op) -> list[Value]:
        return [self.values[operand] for operand in op.operands]

    def producer(self, value: int) -> Op | None:
        """The op that yields a value; None for an argument."""
        record = self.values[value]
        return self.ops[record.op] if record.kind == "result" else None

    def users(self, value: int) -> list[Op]:
        """Each op that uses a value, once, in no set order."""
        return [self.ops[user] for user in dict.fromkeys(self._users.get(value, ()))]

    def use_count(self, value: int) -> int:
        return len(self._users.get(value, ()))

    def values_named(self, name: str) -> list[Value]:
        """The values called `name`, or whose group is."""
        return [self.values[value] for key in (name, f"{name}#0") for value in self._named.get(key, ())]

    def count_named(self, name: str) -> int:
        return sum(len(self._named.get(key, ())) for key in (name, f"{name}#0"))

    def index_in_block(self, op: Op) -> int:
        return bisect_left(self.ops_in(op.block), op.order, key=_order)

    def position(self, op: Op, earlier: Mapping[int, Op] | None = None) -> Position:
        """`earlier` holds the old records of a change, to place an op that it removed."""
        levels = []
        while op.parent != NONE:
            parent = earlier[op.parent] if earlier and op.parent in earlier else self.ops[op.parent]
            levels.append((block_place(parent, op.block), op.order))
            op = parent
        return tuple(reversed(levels))

    def written(self, op: Op) -> Op:
        """The op itself, or the one whose custom syntax implies it."""
        while not op.text and op.parent != NONE:
            op = self.ops[op.parent]
        return op

    def text(self, op: Op | None = None) -> str:
        """The file's text, or one op's with all that it holds."""
        parts: list[str] = []
        pending: list[Op | str] = [op or self.root]
        while pending:
            item = pending.pop()
            if isinstance(item, str):
                parts.append(item)
                continue
            for piece in reversed(item.text):
                for child in reversed(self.ops_in(piece.block)) if piece.block != NONE else ():
                    pending += (child, child.lead)
                pending.append(piece.text)
        return "".join(parts)


def defined_by(op: Op) -> tuple[Value, ...]:
    """An op's results and the arguments of its blocks."""
    if not op.regions:
        return op.results
    return (*op.results, *(value for region in op.regions for block in region for value in block.arguments))


def block_place(owner: Op, block: int) -> int:
    """The index of the piece of text that a block follows. Blocks with no text sort last."""
    for index, piece in enumerate(owner.text):
        if piece.block == block:
            return index
    return len(owner.text) + [candidate.id for candidate in owner.blocks].index(block)


def _is_symbol(op: Op) -> bool:
    return "sym_name" in op.properties or "sym_name" in op.attributes


def _discard(ids: list[int], unwanted: int) -> None:
    """The lists of ids are sorted, since a constant can have more users than a step has time to scan."""
    del ids[bisect_left(ids, unwanted)]


def _decoded(data: bytes, next_id: int) -> Program:
    program = Program(msgpack.decode(data, type=list[Op]))
    program.next_id = next_id
    return program
