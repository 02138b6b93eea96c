"""Other numbers for sizes, tiles, pads, offsets and strides."""

from collections.abc import Iterator
from functools import partial

from irscope.dialects import linalg
from irscope.equivalence.inputs.constraint import compiled, variables_in
from irscope.variations.edits.edit import Edit, Kind, slot_words
from irscope.variations.edits.staticness import equal_slots, is_tile_size
from irscope.variations.edits.values import give_padding_value
from irscope.variations.settle import is_followed, is_size, numbers, set_number
from irscope.variations.sizes import Model
from irscope.variations.sketch import Dim, Node, Site, Sketch, Slot, groups_of

_AMOUNTS = {
    "low": (Kind.LOW, 0),
    "high": (Kind.SIZE, 0),
    "offsets": (Kind.OFFSET, 0),
    "strides": (Kind.STRIDE, 1),
}
"""The kind of edit that each list has, and the entry that does nothing."""


def edits(model: Model) -> Iterator[Edit]:
    yield from _amounts(model.sketch)
    yield from _sizes(model)
    for node in model.sketch.nodes(linalg.Pack):
        yield from _tiles(model, node)


def choose(chosen: dict[Slot, int], sketch: Sketch) -> None:
    for slot, number in chosen.items():
        set_number(sketch, slot, number)
    sketch.pinned.update(chosen)


def _one(kind: Kind, sketch: Sketch, slot: Slot, number: int) -> Edit:
    return Edit(kind, f"{slot_words(sketch, slot)} is {number}", partial(choose, {slot: number}))


def _amounts(sketch: Sketch) -> Iterator[Edit]:
    for node in sketch.walk():
        for group in (group for group in node.lists() if group in _AMOUNTS):
            (kind, neutral), noun = _AMOUNTS[group], groups_of(node.view)[group].noun
            sites = [
                (Site(node.key, group, place), entry) for place, entry in enumerate(node.operands[group])
            ]
            plain = [site for site, entry in sites if entry == neutral]
            others = [site for site, entry in sites if entry != neutral]
            for how, some, number in ((kind, plain, neutral + 1), (Kind.SIMPLER, others, neutral)):
                if len(some) > 1:
                    words = f"{node.label} has {noun}s of {number}"
                    yield Edit(how, words, partial(choose, dict.fromkeys(some, number)))
                yield from (_one(how, sketch, site, number) for site in some)


def _sizes(model: Model) -> Iterator[Edit]:
    sketch, classes = model.sketch, equal_slots(model)
    dests = [str(entry) for node in sketch.walk() for entry in node.operands.get("dest", ())]
    of_dests = {place for dest in dests for size in model.size(dest) for place in variables_in(size)}
    for name in sketch.body.arguments:
        own = [p for p in model.literals if isinstance(slot := model.slots[p], Dim) and slot.value == name]
        ones = {model.slots[p]: 1 for p in own if classes[p] == p and not is_tile_size(model, classes, p)}
        if len(ones) > 1:
            dims = ", ".join(str(slot[1]) for slot in ones)
            yield Edit(Kind.UNIT, f"dims {dims} of {name} are 1", partial(choose, ones))
    for place, number in model.literals.items():
        if classes[place] == place and is_size(slot := model.slots[place]):
            if number != 1:
                yield _one(Kind.UNIT, sketch, slot, 1)
            if number > 2:
                yield _one(Kind.DEST if place in of_dests else Kind.SIZE, sketch, slot, number - 1)
            yield _one(Kind.DEST if place in of_dests else Kind.SIZE, sketch, slot, number + 1)


def _tiles(model: Model, node: Node) -> Iterator[Edit]:
    sketch, now = model.sketch, numbers(model)
    plain = node.operand("source" if node.name == "linalg.pack" else "dest")
    for place, dim in enumerate(node.integers("inner_dims_pos")):
        site, size = Site(node.key, "inner_tiles", place), model.size(plain)[dim]
        if not (is_followed(size) and is_followed(model.sites[site])):
            continue
        count, tile = (int(compiled(expr)(now)) for expr in (size, model.sites[site]))
        if site in model.slots:
            yield from (_one(Kind.UNIT, sketch, site, 1) for _ in range(tile != 1))
            yield _one(Kind.SIZE, sketch, site, tile * 2)
            if 1 != count != tile:
                yield _one(Kind.SIZE, sketch, site, count)
        for index in sorted(variables_in(size) & model.literals.keys()):
            slot, number = model.slots[index], now[index]
            if is_size(slot) and tile > 1:
                if count % tile:
                    words = f"dim {dim} of {plain} is a multiple of its tile"
                    yield Edit(Kind.SIMPLER, words, partial(choose, {slot: number + -count % tile}))
                elif number > 1 and compiled(size)([*now[:index], number - 1, *now[index + 1 :]]) % tile:
                    words = f"dim {dim} of {plain} is not a multiple of its tile"
                    yield Edit(Kind.PARTIAL_TILE, words, partial(_partial_tile, slot, number - 1))
                break


def _partial_tile(slot: Slot, number: int, sketch: Sketch) -> None:
    choose({slot: number}, sketch)
    for node in sketch.nodes(linalg.Pack):
        if node.name == "linalg.pack" and not node.operands["padding_value"]:
            give_padding_value(node.key, sketch)
