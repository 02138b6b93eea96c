"""The ops of one block in an order that depends on their wiring, so that a layer is one run of them."""

import re
from collections.abc import Callable

from msgspec import Struct

from irscope.captions.registry import family_of
from irscope.graph.overview.likeness import Likeness
from irscope.graph.overview.locations import Locations, Scope
from irscope.graph.scene.regions import FoldedProgram, is_blank
from irscope.ir.ops import NONE, Op
from irscope.ir.traits import Trait
from irscope.ir.types import is_memref

_PRODUCTS = r"matmul|matvec|vecmat|mmt4d|contract|dot|(?:b|add)?mm|linear|attention"
_HEAVY = re.compile(rf"[._](?:{_PRODUCTS}|conv(?:olution|\dd)?|pool(?:ing|\dd)?)(?![a-z])|call$")
_SCALAR_BODY = 40


class Item(Struct, eq=False):
    """An op, or the `insert_slice` ops of one concatenation."""

    ops: list[Op]
    likeness: int
    taken: list[int]
    """The values that it uses, with NONE for a constant or an empty tensor."""
    scope: Scope
    producers: "list[Item]"
    users: "list[Item]"
    arguments: tuple[int, ...] = ()
    """Those of its values that no op of the block defines."""
    place: int = 0
    is_heavy: bool = False
    """It contracts, pools, calls or loops."""
    is_layout: bool = False
    is_concatenation: bool = False
    is_effect: bool = False
    """It works on buffers and has no result. Its user is the next such op."""
    is_preparation: bool = False
    """It works on weights or arguments alone, for one user."""
    depth: int = 0

    @property
    def reduces(self) -> bool:
        return not self.is_heavy and reduces(self.ops[0])


def reduces(op: Op) -> bool:
    return "<reduction>" in op.properties or "reduce" in op.name


def has_structure(folding: FoldedProgram, op: Op) -> bool:
    """Whether its body is a level of the hierarchy, and not the formula of one element."""
    if not op.regions or op.id in folding.overlay.removed_ops:
        return False
    body = folding.program.children(op)
    if op.symbol or op.id in folding.overlay.revealing or op.name.startswith(("scf.", "affine.", "builtin.")):
        return bool(body) and folding.is_open(op)
    return (len(body) > _SCALAR_BODY or any(inner.regions for inner in body)) and folding.is_open(op)


class Sequence:
    def __init__(
        self,
        ops: list[Op],
        folding: FoldedProgram,
        likeness: Likeness,
        names: Locations,
        checkpoint: Callable[[], None],
    ) -> None:
        self.checkpoint = checkpoint
        self._folding, self._likeness, self._names = folding, likeness, names
        self.producer: dict[int, Item] = {}
        """By value."""
        items = self._items(ops)
        self._connect(items)
        checkpoint()
        self.items = _ordered(items)
        for place, item in enumerate(self.items):
            item.place = place

    def close(self) -> None:
        """Unlink the items: they form cycles, which `paused_collector` may keep from being collected."""
        for item in self.items:
            item.producers.clear()
            item.users.clear()

    def _items(self, ops: list[Op]) -> list[Item]:
        folding, program = self._folding, self._folding.program
        items: dict[int, Item] = {}
        inline: set[int] = set()
        empties: set[int] = set()
        marked: set[int] = set()
        roles: dict[int, tuple[bool, bool]] = {}
        for op in ops:
            if (not op.text and not program.children(op)) or is_global(folding, op):
                continue
            if (not op.operands or op.name == "linalg.fill") and folding.is_inline(op.id):
                inline.add(op.result.id)
                if op.name == "tensor.empty":
                    empties.add(op.result.id)
                continue
            is_removed = op.id in folding.overlay.removed_ops
            is_alone = len(ops) == 1 and op.has(Trait.ISOLATED_FROM_ABOVE) and not op.operands
            number, taken = (self._likeness.number[op.id], []) if is_alone else self._likeness.of(op)
            taken = [NONE if value in inline else value for value in taken if not is_removed]
            if empties and not empties.isdisjoint(op.operands[-1:]) and (is_heavy(op) or reduces(op)):
                number = self._likeness.number[number, "adds to an empty tensor"]
            if marked and not marked.isdisjoint(taken):
                number = self._likeness.number[number, "takes a changed constant"]
            if self._is_changed_blank(op):
                inline.update(value.id for value in op.results)
            elif not op.operands and (op.id in folding.overlay.marks or op.id in folding.overlay.findings):
                marked.update(value.id for value in op.results)
            item = items[op.id] = Item([op], number, taken, self._names.scope(op), [], [])
            if number not in roles and not is_removed:
                heavy = is_heavy(op) or (has_structure(folding, op) and op.id not in folding.overlay.inside)
                roles[number] = heavy, family_of(program, op) == "layout"
            item.is_heavy, item.is_layout = roles.get(number, (False, False))
            if op.name.startswith("tensor.") and taken and op.results:
                self._join(item, items)
            for value in () if is_removed else op.results:
                self.producer[value.id] = item
        return list(items.values())

    def _is_changed_blank(self, op: Op) -> bool:
        """It has no elements, so its other users are as they were."""
        overlay = self._folding.overlay
        return op.id in overlay.marks and op.id not in overlay.findings and is_blank(op)

    def _join(self, item: Item, items: dict[int, Item]) -> None:
        """Front ends write a concatenation as slices inserted into an empty tensor."""
        op, program, overlay = item.ops[0], self._folding.program, self._folding.overlay
        is_insertion = op.name == "tensor.insert_slice" and len(op.operands) == 2
        if op.id in overlay.findings or op.id in overlay.marks:
            return
        if is_insertion and item.taken[1] != NONE:
            earlier = self.producer.get(item.taken[1])
            if not (earlier and earlier.is_concatenation and earlier.ops[0].name == op.name):
                return
            if program.use_count(item.taken[1]) > 1:
                return
            del items[earlier.ops[-1].id]
            earlier.ops.append(op)
            earlier.taken.append(item.taken[0])
            item.ops, item.taken = earlier.ops, earlier.taken
        elif is_insertion:
            item.taken.pop()
        elif op.name != "tensor.concat":
            return
        item.is_concatenation, item.likeness = True, self._likeness.of_concatenation(op)

    def _connect(self, items: list[Item]) -> None:
        """A use above its definition is left out, so the items form no cycle even in broken IR."""
        values = self._folding.program.values
        waiting: list[Item] = []
        effect: Item | None = None
        written: set[Item] = set()
        for place, item in enumerate(items, 1):
            producers = dict.fromkeys(map(self.producer.get, item.taken))
            item.producers = [each for each in producers if each and each.place]
            item.place, op = place, item.ops[-1]
            if None in producers:
                item.arguments = tuple([v for v in item.taken if v != NONE and v not in self.producer])
            # Buffers are shared and used again, so the order of effects says more of a layer than they do.
            item.producers = [each for each in item.producers if each not in written]
            if not op.results and any(is_memref(values[v].type) for v in item.taken if v != NONE):
                written.update(each for each in item.producers if _is_buffer(each.ops[0]))
                item.producers += [effect] if effect else []
                effect, item.is_effect = item, True
            # These have no users to go by, and go with the op after them.
            is_removed = not item.taken and op.id in self._folding.overlay.removed_ops
            if is_removed or self._is_changed_blank(op) or op.name.endswith(".assert"):
                waiting.append(item)
            elif waiting:
                item.producers, waiting = [*waiting, *item.producers], []
            for producer in item.producers:
                producer.users.append(item)
        for item in items:
            item.depth = 1 + max([producer.depth for producer in item.producers], default=0)
            is_light = not (item.is_heavy or item.is_effect) and len(item.users) == 1
            is_fed = not item.ops[0].results or all(each.is_preparation for each in item.producers)
            item.is_preparation = is_light and is_fed


def is_heavy(op: Op) -> bool:
    return bool(_HEAVY.search(op.name)) or (
        "<reduction>" in op.properties and len(op.operands) - max(len(op.results), 1) > 1
    )


def _is_buffer(op: Op) -> bool:
    return not op.operands and bool(op.results) and is_memref(op.result.type)


def is_global(folding: FoldedProgram, op: Op) -> bool:
    """With nothing to report. A model's weights are often globals, which are left out as constants are."""
    is_notable = op.opaque or op.id in folding.overlay.findings or op.id in folding.overlay.marks
    return op.name.endswith(".global") and not is_notable


def _sinks(item: Item) -> bool:
    """Whether it moves down to its one user. Effects keep their order, and named ops their scope."""
    if len(item.users) != 1 or item.users[0].ops[-1].leaves_region:
        return False
    op = item.ops[-1]
    if item.is_effect or (not item.is_layout and any(map(is_memref, op.operand_types))):
        return False
    return not item.scope or item.scope == item.users[0].scope


def _ordered(items: list[Item]) -> list[Item]:
    """Text order, but an op goes just before its only user, and one that many layers use goes first."""
    sinking = {item for item in items if _sinks(item)}
    places: dict[Item, tuple[int, ...]] = {}
    latest: dict[Item, tuple[int, ...]] = {}
    for item in items:
        after = max([places.get(each) or latest[each] for each in item.producers], default=(0,))
        if item in sinking:
            latest[item] = after
        elif len(item.users) > 1 and item.users[-1].place - item.users[0].place > len(items) / 3:
            places[item] = (after[0], item.place) if item.ops[-1].results else (item.place,)
        else:
            places[item] = (item.place,)
    backward = []
    pending = sorted(places, key=places.__getitem__)
    while pending:
        item = pending.pop()
        backward.append(item)
        own = [producer for producer in item.producers if producer in sinking]
        pending += sorted(own, key=lambda each: (each.is_preparation, -each.depth)) if len(own) > 1 else own
    return backward[::-1]
