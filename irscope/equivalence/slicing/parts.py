"""Cuts matching parts out of the two versions of a program. Pure data, with no NumPy."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from functools import partial
from itertools import chain

from msgspec import Struct
from msgspec.structs import replace

from irscope.dialects.effects import may_stop, tell_nans_apart
from irscope.dialects.frontends.common import any_shaped
from irscope.equivalence.slicing.context import VALUE_DIALECTS, Producers, can_run_alone, is_foreign, reads
from irscope.equivalence.slicing.version import Version
from irscope.ir.change import Change
from irscope.ir.ops import NONE, ROOT, Block, Op, Value
from irscope.ir.program import Position, Program, block_place
from irscope.ir.types import is_float

CONTROL_FLOW = ("scf.", "affine.")
_BLOCK = -3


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
    """What the part leaves free though the program may not: sizes, indices, memory."""
    passed_on: tuple[str, ...] = ()
    """The compared values that the function goes on to compute with."""
    is_one_place: bool = True
    """All that is compared comes from one op, so no change elsewhere can make up for a difference."""
    inside: str = ""
    """The name of the loop or conditional that holds the part, and is not run."""
    label: str = ""
    """The name of `function`."""
    passes_on_nans: bool = False
    """The program has an op that may read the bits of a NaN."""


class Slicer:
    def __init__(self, program: Program, change: Change) -> None:
        self.program = program
        self.versions = Version(program, change), Version(program, Change())
        self._passes_on_nans = tell_nans_apart(program)

    def whole(self, function: int, beside: Sequence[Op] = ()) -> Part:
        """`beside` are ops that a run needs, though the function does not refer to them."""
        tops = [version.op(function) for version in self.versions]
        free = {
            value: version.value(value)
            for version, top in zip(self.versions, tops)
            for value in version.free_values(top)
        }
        before, after = self._sides([[top, *beside] for top in tops], free.values(), [(), ()])
        return Part(before, after, function, label=tops[1].label, passes_on_nans=self._passes_on_nans)

    def part(
        self, host: int, chosen: set[int], rewired: set[int], users: Collection[int] = (), depth: int = 0
    ) -> Part:
        """Runs the chosen ops of block `host`, with the given users and `depth` levels of costly producers.

        A rewired op is not run: its old and new operands are compared.
        """
        keys = chosen.union(users)
        tops = [{op.id: op for op in version.ops(keys) if op.block == host} for version in self.versions]
        if crossed := self._crossed(host, chosen, tops) - keys:
            return self.part(host, chosen | crossed, rewired - crossed, users, depth)
        is_passed_on: defaultdict[tuple[int, int], bool] = defaultdict(bool)
        for pair, readers in self._outputs(host, tops, rewired):
            is_passed_on[pair] |= not all(self._returns(op) or is_foreign(op) for op in readers)
        pairs = list(is_passed_on)
        outputs = [tuple(pair[side] for pair in pairs) for side in (0, 1)]
        holder = self.program.ops[self.program.block_owner[host]]
        place = partial(self._place, host, self.program.position(holder), block_place(holder, host))
        uses_memory = not all(
            can_run_alone(version, op) for version, top in zip(self.versions, tops) for op in top.values()
        )
        producers = Producers(self.versions, tops, place)
        producers.pull(outputs, set(users) - rewired, depth)
        # The earlier IR ran these too, so their undefined behaviour is not the step's.
        tops[0].update(
            {op.id: op for op in self.versions[0].ops(tops[1]) if op == tops[1][op.id] and op.block == host}
        )
        inputs = [value for _, value in sorted(producers.inputs.items())]
        before, after = self._sides([sorted(top.values(), key=place) for top in tops], inputs, outputs)
        cut = [value for value in inputs if not self._is_argument(value)]
        # Two inputs, one on each side, may in truth be equal.
        rivals = [value for own in producers.one_sided for value in own] if all(producers.one_sided) else []
        doubtful = [value.label for value in cut if value in rivals or not _is_plain_data(value.type)]
        doubtful += ["memory"] if uses_memory else []
        old, new = self.versions
        passed_on = [new.value(pair[1]).label for pair in pairs if is_passed_on[pair]]
        places = {(old.value(one).op, new.value(other).op) for one, other in pairs}
        labels = tuple(value.label for value in cut), tuple(doubtful), tuple(passed_on)
        inside = holder.name if holder.name.startswith(CONTROL_FLOW) else ""
        return Part(
            before,
            after,
            NONE,
            *labels,
            is_one_place=len(places) <= 1,
            inside=inside,
            passes_on_nans=self._passes_on_nans,
        )

    def _crossed(self, host: int, chosen: set[int], tops: list[dict[int, Op]]) -> set[int]:
        """What shows whether a later op runs ahead of an assertion or a call that used to guard it."""
        ops = self.program.ops_in(host)

        def stops(version: Version, op: Op) -> bool:
            return any(map(may_stop, version.walk(op)))

        def between(starts: Iterable[Op], ends: Iterable[Op]) -> Sequence[Op]:
            first, last = [op.order for op in starts], [op.order for op in ends]
            if not (first and last):
                return ()
            low, high = (
                bisect_left(ops, order, key=lambda op: op.order) for order in (min(first), max(last))
            )
            return ops[low:high]

        old, new = self.versions
        earlier, later = (
            [op for op in top.values() if op.id in chosen and (op.operands or op.regions)] for top in tops
        )
        passed = (op for op in between(later, tops[0].values()) if stops(new, op))
        # The step may as well have moved the assertion down, past ops that it left alone.
        moved = (op for op in earlier if stops(old, op) and op != tops[1].get(op.id))
        return {op.id for op in chain(passed, between(moved, (op for op in later if stops(new, op))))}

    def _sides(
        self, tops: Sequence[list[Op]], inputs: Collection[Value], outputs: Sequence[tuple[int, ...]]
    ) -> list[Side]:
        """Each holds the globals that either refers to, so that a write which only one makes can show."""
        found = [version.with_symbols(top) for version, top in zip(self.versions, tops)]
        symbols = sorted({op.id for ops in found for op in ops if op.symbol and not op.is_function})
        return [
            _side(version, list({op.id: op for op in (*ops, *version.ops(symbols))}.values()), inputs, output)
            for version, ops, output in zip(self.versions, found, outputs)
        ]

    def unit(self, op: Op, host: int) -> Op | None:
        """The op of the later version's block `host` that is or holds `op`."""
        return next((outer for outer in self.versions[1].chain(op) if outer.block == host), None)

    def _returns(self, op: Op) -> bool:
        return op.leaves_region and self.program.ops[op.parent].symbol is not None

    def _outputs(
        self, host: int, tops: list[dict[int, Op]], rewired: set[int]
    ) -> Iterable[tuple[tuple[int, int], Iterable[Op]]]:
        """Each old and new value to compare, with the ops outside the part that read it."""
        old, new = self.versions

        def sees(value: Value, user: Op) -> bool:
            if (self.unit(user, host) or user).id in tops[1] or not reads(self.program, user, value):
                return False
            return user.id not in rewired or value.id in old.op(user.id).operands

        # Outside a function nothing returns, and what nothing uses is the result.
        in_fragment = self.program.function_of(self.program.ops[self.program.block_owner[host]]) is None
        earlier = {value.id for op in tops[0].values() for value in op.results}
        for op in sorted(tops[1].values(), key=lambda op: op.order):
            for value in (result for result in op.results if result.id in earlier):
                users = self.program.users(value.id)
                is_unused = not users and not old.is_used(value.id)
                # A value can have thousands of users, and the first few tell all that is asked.
                readers = filter(partial(sees, value), users)
                if first := next(readers, None):
                    yield (value.id, value.id), chain([first], readers)
                elif is_unused and in_fragment:
                    yield (value.id, value.id), ()
        for user in map(new.op, sorted(rewired - tops[1].keys())):
            for one, other in zip(old.op(user.id).operands, user.operands):
                if one != other and reads(self.program, user, new.value(other)):
                    yield (one, other), [user]

    def _place(self, host: int, around: Position, host_place: int, op: Op) -> Position:
        if op.results and not op.operands and not op.regions and op.name.startswith(VALUE_DIALECTS):
            return ()
        if op.block != host:
            return self.program.position(self.program.ops[op.id])
        return (*around, (host_place, op.order))

    def _is_argument(self, value: Value) -> bool:
        if value.kind != "argument":
            return value.kind == "outside"
        owner = self.program.ops[value.op]
        return bool(owner.symbol) and owner.blocks[0].id == value.block


def _is_plain_data(type_text: str) -> bool:
    shape = any_shaped(type_text)
    if shape is None:
        return is_float(type_text)
    return shape.kind != "memref" and shape.is_static and shape.element != "index"


def _side(version: Version, tops: Sequence[Op], inputs: Iterable[Value], outputs: tuple[int, ...]) -> Side:
    defined = {value.id for op in tops for value in op.results}
    arguments = []
    for place, value in enumerate(inputs):
        # Another result of the same op may have brought an input's producer in.
        key = -10 - place if value.id in defined else value.id
        arguments.append(Value(key, value.label, value.type, ROOT, place, _BLOCK, "outside"))
    regions = ((Block(_BLOCK, "", tuple(arguments)),),)
    ops = [replace(version.op(ROOT), regions=regions, text=())]
    for order, top in enumerate(tops):
        ops.append(replace(top, parent=ROOT, block=_BLOCK, order=(order,), lead=""))
        ops += list(version.walk(top))[1:]
    return Side(tuple(ops), outputs)
