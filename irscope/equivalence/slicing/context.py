"""Which untouched ops belong with the touched ones: their producers, and the users that read them."""

from bisect import insort
from collections.abc import Callable, Collection, Iterable

from irscope.dialects import linalg
from irscope.dialects.effects import MEMREF_VIEWS, has_no_effect, may_be_random
from irscope.dialects.frontends.common import FRONTENDS, any_shaped, is_torch_value_op
from irscope.equivalence.slicing.version import Version
from irscope.ir.ops import Op, Value
from irscope.ir.program import Position, Program
from irscope.ir.types import shaped

_MOST_CHEAP = 200
_MOST_ONE_SIDED = 2
VALUE_DIALECTS = (
    "arith.",
    "math.",
    "index.",
    "affine.",
    "tensor.",
    "linalg.",
    "scf.",
    "ub.",
    "vector.vscale",
    *FRONTENDS,
)
"""The interpreter runs nearly all of these, so taking one in is unlikely to cost the verdict."""
_KNOWN = (*VALUE_DIALECTS, "memref.", "vector.", "cf.", "func.", "bufferization.", "util.", "flow.", "hal.")
_MOVES = ("tensor.", *linalg.Pack.names, "linalg.transpose", "linalg.broadcast")


def can_run_alone(version: Version, op: Op) -> bool:
    """Whether it can run out of its context: it touches no memory, and at worst fails an assertion."""
    return all(
        inner.name in (*MEMREF_VIEWS, "cf.assert")
        or (inner.name.startswith(VALUE_DIALECTS) and has_no_effect(inner))
        or (is_torch_value_op(inner) and not may_be_random(inner))
        for inner in version.walk(op)
    )


def is_foreign(op: Op) -> bool:
    """Nothing may be assumed of what it does with an operand, so all of the operand counts."""
    return op.opaque or not op.name.startswith(_KNOWN)


def reads(program: Program, user: Op, value: Value) -> bool:
    """False where the user takes no more from the value than its type says: as a `dest`, for one."""
    if "?" in value.type or not value.type.startswith("tensor<") or user.opaque:
        return True
    places = [place for place, operand in enumerate(user.operands) if operand == value.id]
    if user.name in linalg.Pack.names:
        return 0 in places
    arguments = user.blocks[0].arguments if linalg.is_structured(user) and user.blocks else ()
    if len(arguments) != len(user.operands) or any(program.use_count(arguments[at].id) for at in places):
        return True
    view = linalg.Structured(user, user.operands)
    return not all(at < len(view.inputs) or _overwrites(view, at) for at in places)


def _overwrites(view: linalg.Structured[int], place: int) -> bool:
    """An init shows through off a diagonal, beside a constant index, and where a loop takes no step."""
    if not (maps := view.indexing_maps) or (kept := maps[place].projection()) is None:
        return False
    sizes = (size for text in view.op.operand_types if (shape := shaped(text)) for size in shape.shape)
    return len(kept) == maps[place].dims or all(sizes)


class Producers:
    """Adds producers to the ops of both sides, latest first. What is left over are the inputs."""

    def __init__(
        self, versions: tuple[Version, Version], tops: list[dict[int, Op]], place: Callable[[Op], Position]
    ) -> None:
        self._versions, self._tops, self._place = versions, tops, place
        self._needs: dict[int, set[int]] = {}
        self._depths: dict[int, int] = {}
        self._queue: list[tuple[Position, int]] = []
        self.inputs: dict[int, Value] = {}
        self.one_sided: tuple[list[Value], list[Value]] = ([], [])
        """The inputs that only that side uses."""

    def pull(self, outputs: list[tuple[int, ...]], users: Collection[int], depth: int) -> None:
        """Takes costly producers too, `depth` levels up; half that above mere `users`, and more for sizes."""
        for side, version in enumerate(self._versions):
            self._need(side, outputs[side], depth)
            for op in self._tops[side].values():
                self._need(side, version.free_values(op), depth // 2 if op.id in users else depth)
        size = len(self._tops[1])
        budgets = {
            "cheap": _MOST_CHEAP + 4 * size,
            "one-sided": _MOST_ONE_SIDED + size + depth,
            "other": depth * size,
        }
        while self._queue:
            key = self._queue.pop()[1]
            sides = [side for side in sorted(self._needs.pop(key)) if not self._is_present(side, key)]
            if not sides:
                continue
            version = self._versions[sides[0]]
            value = version.value(key)
            if value.kind == "result" and can_run_alone(version, producer := version.op(value.op)):
                if any(inner.name == "cf.assert" for inner in version.walk(producer)):
                    # It can abort, so it runs even on a side that no longer reads it.
                    sides = [side for side, each in enumerate(self._versions) if each.has(producer.id)]
                budget = _budget(producer, value, len(sides) == 1)
                left = self._depths[key] - (budget == "other" and "?" not in value.type)
                if (budgets[budget] > 0 and left >= 0) or not producer.operands:
                    budgets[budget] -= bool(producer.operands)
                    for side in sides:
                        self._tops[side][producer.id] = own = self._versions[side].op(producer.id)
                        self._need(side, self._versions[side].free_values(own), left)
                    continue
            self.inputs[key] = value
            if len(sides) == 1:
                self.one_sided[sides[0]].append(value)

    def _is_present(self, side: int, key: int) -> bool:
        value = self._versions[side].value(key)
        return value.kind == "result" and value.op in self._tops[side]

    def _need(self, side: int, keys: Iterable[int], depth: int) -> None:
        version = self._versions[side]
        for key in keys:
            if not self._is_present(side, key):
                if key not in self._needs:
                    value = version.value(key)
                    place = self._place(version.op(value.op)) if value.kind == "result" else ()
                    insort(self._queue, (place, key))
                self._needs.setdefault(key, set()).add(side)
                self._depths[key] = max(depth, self._depths.get(key, 0))


def _budget(producer: Op, value: Value, is_one_sided: bool) -> str:
    """Constants, empties, fills, views and index computations give sizes and padding their meaning.

    What only one side uses may be computed from what the other uses, so it is better not left free.
    """
    if producer.name in ("linalg.fill", "tensor.empty", "tensor.cast", "tensor.from_elements", *MEMREF_VIEWS):
        return "cheap"
    is_scalar = any_shaped(value.type) is None and not producer.regions
    if is_scalar or (producer.name.startswith(_MOVES) and (is_one_sided or "?" in value.type)):
        return "cheap"
    return "one-sided" if is_one_sided else "other"
