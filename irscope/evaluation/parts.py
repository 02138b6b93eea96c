"""Cuts matching parts out of the two versions of a program. Pure data, with no NumPy."""

from bisect import insort
from collections.abc import Iterable, Sequence

from msgspec import Struct
from msgspec.structs import replace

from irscope.evaluation.versions import Version, resource_section
from irscope.model.change import Change
from irscope.model.ir import NONE, ROOT, Block, Op, Piece, Value
from irscope.model.program import Position, Program, block_place
from irscope.model.types import shaped

_BLOCK = -3
_MOST_CHEAP_PRODUCERS = 200
_PURE_DIALECTS = (
    "arith.",
    "math.",
    "affine.",
    "tensor.",
    "linalg.",
    "scf.",
    "ub.",
    "cf.assert",
    "vector.vscale",
)
_VIEWS = tuple(
    f"memref.{name}"
    for name in ("dim", "cast", "subview", "collapse_shape", "expand_shape", "reinterpret_cast", "transpose")
)


class Side(Struct, frozen=True):
    ops: tuple[Op, ...]
    """A small program of its own, whose root takes the inputs."""
    outputs: tuple[int, ...] = ()


class Part(Struct, frozen=True):
    before: Side
    after: Side
    function: int = NONE
    """The function to run, if the part is all of one."""
    cut: tuple[str, ...] = ()
    """The inputs that the real program computes."""
    doubtful: tuple[str, ...] = ()
    """Those of them that are sizes, indices or memory, and so not free to take any value."""


def is_pure(version: Version, op: Op) -> bool:
    """It neither touches memory nor is foreign, so it may run out of its context."""
    return all(
        inner.name in _VIEWS
        or (
            inner.name.startswith(_PURE_DIALECTS)
            and not any("memref<" in text for text in inner.operand_types)
        )
        for inner in version.walk(op)
    )


class Cutter:
    def __init__(self, program: Program, change: Change) -> None:
        self.program = program
        self.versions = Version(program, change), Version(program, Change())

    def whole(self, function: int) -> Part:
        tops = [version.op(function) for version in self.versions]
        free = {
            value: version.value(value)
            for version, top in zip(self.versions, tops)
            for value in version.free_values(top)
        }
        before, after = (
            _side(version, [top], free.values(), ()) for version, top in zip(self.versions, tops)
        )
        return Part(before, after, function)

    def part(self, host: int, chosen: set[int], rewired: set[int], reach: int) -> Part:
        """Runs the chosen ops of block `host`, with up to `reach` producers beyond those that they need.

        A rewired op is not run: its old and new operands are compared.
        """
        tops = [
            {key: version.op(key) for key in chosen if version.has(key) and version.op(key).block == host}
            for version in self.versions
        ]
        pairs = list(dict.fromkeys(self._outputs(host, tops, rewired)))
        outputs = [tuple(pair[side] for pair in pairs) for side in (0, 1)]
        inputs = self._pull_producers(host, tops, outputs, reach)
        before, after = (
            _side(version, sorted(top.values(), key=lambda op: self._place(op, host)), inputs, output)
            for version, top, output in zip(self.versions, tops, outputs)
        )
        cut = [value for value in inputs if not self._is_argument(value)]
        doubtful = tuple(value.label for value in cut if not _is_plain_data(value.type))
        return Part(before, after, NONE, tuple(value.label for value in cut), doubtful)

    def unit(self, op: Op, host: int) -> Op | None:
        """The op of the later version's block `host` that is or holds `op`."""
        return next((outer for outer in self.versions[1].chain(op) if outer.block == host), None)

    def _outputs(self, host: int, tops: list[dict[int, Op]], rewired: set[int]) -> Iterable[tuple[int, int]]:
        old, new = self.versions
        earlier = {value.id for op in tops[0].values() for value in op.results}
        for op in sorted(tops[1].values(), key=lambda op: op.order):
            for value in (result.id for result in op.results if result.id in earlier):
                users = self.program.users(value)
                outside = (user for user in users if (self.unit(user, host) or user).id not in tops[1])
                if any(
                    user.id not in rewired or value in old.op(user.id).operands for user in outside
                ) or not (users or old.is_used(value)):
                    yield value, value
        for key in sorted(rewired - tops[1].keys()):
            yield from (
                pair for pair in zip(old.op(key).operands, new.op(key).operands) if pair[0] != pair[1]
            )

    def _pull_producers(
        self, host: int, tops: list[dict[int, Op]], outputs: list[tuple[int, ...]], reach: int
    ) -> list[Value]:
        """Adds producers to `tops`, latest first, and returns the values that are left as inputs."""
        needs: dict[int, set[int]] = {}
        records: dict[int, Value] = {}
        queue: list[tuple[Position, int]] = []

        def need(side: int, values: Iterable[int]) -> None:
            version = self.versions[side]
            for value in map(version.value, values):
                if value.kind == "result" and value.op in tops[side]:
                    continue
                if value.id not in needs:
                    place = self._place(version.op(value.op), host) if value.kind == "result" else ()
                    insort(queue, (place, value.id))
                needs.setdefault(value.id, set()).add(side)
                records[value.id] = value

        for side, version in enumerate(self.versions):
            need(
                side,
                [*outputs[side], *(value for op in tops[side].values() for value in version.free_values(op))],
            )
        cheap = _MOST_CHEAP_PRODUCERS + 4 * len(tops[1])
        inputs: dict[int, Value] = {}
        while queue:
            value = records[queue.pop()[1]]
            sides = {
                side for side in needs.pop(value.id) if value.op not in tops[side] or value.kind != "result"
            }
            producers = {side: self._producer(side, value.id) for side in sides}
            sample = next(iter(producers.values()), None)
            if sample is None or None in producers.values():
                inputs |= {value.id: value} if sides else {}
                continue
            # What only one side uses may be computed from what the other uses, so it cannot be left free.
            if len(sides) == 1 or _is_cheap(sample, value):
                allowed, cheap = cheap > 0 or not sample.operands, cheap - bool(sample.operands)
            else:
                allowed, reach = reach > 0, reach - 1
            if not allowed:
                inputs[value.id] = value
            for side, producer in producers.items() if allowed else ():
                assert producer is not None
                tops[side][producer.id] = producer
                need(side, self.versions[side].free_values(producer))
        return [value for _, value in sorted(inputs.items())]

    def _producer(self, side: int, value: int) -> Op | None:
        version = self.versions[side]
        record = version.value(value)
        return (
            version.op(record.op)
            if record.kind == "result" and is_pure(version, version.op(record.op))
            else None
        )

    def _place(self, op: Op, host: int) -> Position:
        if op.results and not op.operands and not op.regions and op.name.startswith(_PURE_DIALECTS):
            return ()
        if op.block != host:
            return self.program.position(self.program.ops[op.id])
        owner = self.program.ops[self.program.block_owner[host]]
        return (*self.program.position(owner), (block_place(owner, host), op.order))

    def _is_argument(self, value: Value) -> bool:
        if value.kind != "argument":
            return value.kind == "outside"
        owner = self.program.ops[value.op]
        return bool(owner.symbol) and owner.blocks[0].id == value.block


def _is_cheap(producer: Op, value: Value) -> bool:
    """Constants, empties, fills, views and index computations: what gives sizes and padding their meaning."""
    if producer.name in ("linalg.fill", "tensor.empty", "tensor.cast", "tensor.from_elements", *_VIEWS):
        return True
    moves_only = producer.name.startswith(("tensor.", "linalg.pack", "linalg.unpack"))
    is_scalar = shaped(value.type) is None and not producer.regions
    return is_scalar or producer.name == "arith.constant" or (moves_only and "?" in value.type)


def _is_plain_data(type_text: str) -> bool:
    shape = shaped(type_text)
    if shape is None:
        return type_text.startswith(("f", "bf"))
    return shape.kind != "memref" and shape.is_static and shape.element != "index"


def _side(version: Version, tops: Sequence[Op], inputs: Iterable[Value], outputs: tuple[int, ...]) -> Side:
    defined = {value.id for op in tops for value in op.results}
    # Another result of the same op may have brought an input's producer in.
    arguments = tuple(
        Value(
            -10 - place if value.id in defined else value.id,
            value.label,
            value.type,
            ROOT,
            place,
            _BLOCK,
            "outside",
        )
        for place, value in enumerate(inputs)
    )
    regions = ((Block(_BLOCK, "", arguments),),)
    root = version.op(ROOT)
    ops = [replace(root, regions=regions, text=(Piece(resource_section(root)),))]
    for order, top in enumerate(version.with_symbols(list(tops))):
        ops.append(replace(top, parent=ROOT, block=_BLOCK, order=(order,), lead=""))
        ops += list(version.walk(top))[1:]
    return Side(tuple(ops), outputs)
