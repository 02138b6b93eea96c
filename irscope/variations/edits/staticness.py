"""Sizes, tiles and amounts that become dynamic, scalable, computed or static."""

from collections.abc import Callable, Iterable, Iterator
from functools import partial

from irscope.equivalence.inputs.constraint import compiled, variables_in
from irscope.ir.affine import Symbol
from irscope.variations.edits.edit import Edit, Kind, slot_words
from irscope.variations.settle import is_followed, is_size, numbers, set_extent
from irscope.variations.sizes import Model, is_splat
from irscope.variations.sketch import CannotVary, Dim, Site, Sketch

Supply = Callable[[Sketch, int], str]
"""Makes the value that takes a literal's place."""


def edits(model: Model) -> Iterator[Edit]:
    sketch, slots, classes = model.sketch, model.slots, equal_slots(model)
    first = [place for place in model.literals if classes[place] == place]
    sizes = [place for place in first if is_size(slots[place]) and not is_tile_size(model, classes, place)]

    def dynamic(kind: Kind, words: str, places: Iterable[int], supply: Supply = _argument) -> Edit:
        return Edit(kind, words, partial(_make_dynamic, model, classes, _closed(model, places), supply))

    if len(sizes) > 1:
        yield dynamic(Kind.DYNAMIC, "every size is dynamic", sizes)
    for place in sizes:
        yield dynamic(Kind.DYNAMIC, f"{slot_words(sketch, slots[place])} is dynamic", [place])
    for place in (place for place in model.literals if is_size(slots[place])):
        words = f"{slot_words(sketch, slots[place])} alone is dynamic"
        yield Edit(Kind.DYNAMIC, words, partial(_make_dynamic, model, classes, {place}, _argument))
    for place in model.literals:
        if isinstance(site := slots[place], Site):
            words, is_tile = slot_words(sketch, site), site.group == "inner_tiles"
            if not is_size(site):
                yield dynamic(Kind.DYNAMIC_TILE if is_tile else Kind.OPERAND, f"{words} is dynamic", [place])
            if is_tile:
                yield dynamic(Kind.SCALABLE, f"{words} is scalable", [place], _scalable)
            yield dynamic(Kind.OPERAND, f"{words} is an arith.constant", [place], Sketch.constant)
    yield from _of_operands(model)


def equal_slots(model: Model) -> list[int]:
    """For each slot, the first that must equal it."""
    first = list(range(len(model.slots)))
    for each in model.conditions:
        if each.operator == "==" and isinstance(each.left, Symbol) and isinstance(each.right, Symbol):
            low, high = sorted((first[each.left.position], first[each.right.position]))
            first = [low if place == high else place for place in first]
    return first


def is_tile_size(model: Model, classes: list[int], place: int) -> bool:
    tiles = (expr for site, expr in model.sites.items() if site.group == "inner_tiles")
    return any(isinstance(tile, Symbol) and classes[tile.position] == classes[place] for tile in tiles)


def _equations(model: Model) -> list[tuple[frozenset[int], frozenset[int]]]:
    sides = [(variables_in(c.left), variables_in(c.right)) for c in model.conditions if c.operator == "=="]
    return [*sides, *((right, left) for left, right in sides)]


def _closed(model: Model, places: Iterable[int]) -> set[int]:
    """With a size on the other side of each equation that they make dynamic: the largest, of a product."""
    chosen, literals, equations = set(places), model.literals, _equations(model)
    while wanting := [
        o for s, o in equations if s & chosen and o and not o & chosen and o <= literals.keys()
    ]:
        chosen.add(max(wanting[0], key=lambda place: (is_size(model.slots[place]), literals[place], -place)))
    return chosen


def _make_dynamic(model: Model, classes: list[int], places: set[int], supply: Supply, sketch: Sketch) -> None:
    """Entries that must be equal share one value, as they would in real IR."""
    made: dict[int, str] = {}
    for place in sorted(places):
        slot, number = model.slots[place], model.literals[place]
        if isinstance(slot, Dim):
            if is_splat(sketch.producer(slot.value)):
                raise CannotVary
            set_extent(sketch, slot, None)
            sketch.witness[slot] = number
            continue
        if classes[place] not in made:
            is_derived = supply is _scalable and not is_tile_size(model, classes, place)
            made[classes[place]] = (_argument if is_derived else supply)(sketch, number)
        sketch.node(slot.node).operands[slot.group][slot.place] = made[classes[place]]


def _argument(sketch: Sketch, number: int) -> str:
    name = sketch.argument("%n", "index")
    sketch.witness[Dim(name)] = number
    return name


def _scalable(sketch: Sketch, number: int) -> str:
    first = sketch.body.nodes[0]
    factors = sketch.add(first, "vector.vscale", (), "%vscale", "index"), sketch.constant(number)
    return sketch.add(first, "arith.muli", factors, "%tile", "index")


def _of_operands(model: Model) -> Iterator[Edit]:
    sketch = model.sketch
    operands = [site for site in model.sites if site not in model.slots and is_followed(model.sites[site])]
    for key in dict.fromkeys(site.node for site in operands):
        node = sketch.node(key)
        sites = [site for site in operands if site.node == key]
        if any(sketch.producer(node.operands[g][0]) for g in ("source", "dest") if node.operands.get(g)):
            yield Edit(
                Kind.LATE, f"the sizes of {node.label} are computed just before it", partial(_late, sites)
            )
    dims = [
        place
        for place, slot in enumerate(model.slots)
        if isinstance(slot, Dim) and slot.dim is not None and place not in {*model.literals, *model.given}
    ]
    static = partial(_make_static, model, operands)
    for place in dims:
        yield Edit(
            Kind.SIMPLER, f"{slot_words(sketch, model.slots[place])} is static", partial(static, {place}, ())
        )
    for site in operands:
        apply = partial(static, variables_in(model.sites[site]), [site])
        yield Edit(Kind.SIMPLER, f"{slot_words(sketch, site)} is static", apply)
    if len(dims) + len(operands) > 1:
        yield Edit(Kind.SIMPLER, "every size is static", partial(static, range(len(model.slots)), operands))


def _late(sites: list[Site], sketch: Sketch) -> None:
    """As a difference with a new argument, which nothing can fold away."""
    node, less = sketch.node(sites[0].node), _argument(sketch, 0)
    for site in sites:
        listed = node.operands[site.group]
        listed[site.place] = sketch.add(node, "arith.subi", (listed[site.place], less), "%late", "index")


def _make_static(
    model: Model, operands: list[Site], places: Iterable[int], sites: Iterable[Site], sketch: Sketch
) -> None:
    chosen, now, equations = set(places), numbers(model), _equations(model)
    while more := {
        p for side, other in equations if side & chosen for p in other - chosen - model.literals.keys()
    }:
        chosen |= more
    for place in chosen - model.given:
        if isinstance(slot := model.slots[place], Dim) and slot.dim is not None:
            set_extent(sketch, slot, now[place])
    for site in operands:
        used = variables_in(model.sites[site]) - model.literals.keys()
        if site in sites or (used and used <= chosen):
            sketch.node(site.node).operands[site.group][site.place] = int(compiled(model.sites[site])(now))
