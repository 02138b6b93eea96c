"""Makes the rest of a function fit an edit: the fewest other sizes change, and every type follows."""

from random import Random

from irscope.equivalence.inputs.constraint import Constraint, compiled, variables_in
from irscope.equivalence.inputs.solver import Variable, solve
from irscope.shapes.expr import Binary, Expr, ValueRef, leaves
from irscope.variations.sizes import Model, retype
from irscope.variations.sketch import SIZES, CannotVary, Dim, Site, Sketch, Slot

SIZE_LISTS = (SIZES, "sizes", "output_shape")
_AMOUNTS = ("low", "high", "offsets")
_USUAL_SIZE = 4
_MOVES = 30


def settle(sketch: Sketch) -> None:
    """Afterwards it is defined on its witness, as far as the shape rules tell. Raises CannotVary."""
    used = {name for node in sketch.walk() for name in node.uses}
    sketch.body.nodes = [n for n in sketch.body.nodes if n.name != "arith.constant" or n.label in used]
    model = Model(sketch)
    now = numbers(model)
    conditions = [each for each in model.conditions if is_followed(each)]
    if not all(compiled(each)(now) for each in conditions):
        for place, (old, new) in enumerate(zip(now, _fitting(model, conditions, now))):
            if old != new:
                set_number(sketch, model.slots[place], new)
    retype(sketch)


def is_followed(expr: Expr) -> bool:
    return not any(isinstance(leaf, ValueRef) for leaf in leaves(expr))


def numbers(model: Model) -> list[int]:
    witness = model.sketch.witness
    usual = [1, *(int(place not in model.given) * _USUAL_SIZE for place in range(1, len(model.slots)))]
    return [model.literals.get(p, witness.get(slot, usual[p])) for p, slot in enumerate(model.slots)]


def set_number(sketch: Sketch, slot: Slot, number: int) -> None:
    """A static slot takes it as its literal, and a dynamic one as its witness."""
    if isinstance(slot, Site):
        sketch.node(slot.node).operands[slot.group][slot.place] = number
    elif slot.dim is not None and sketch.shaped(slot.value).shape[slot.dim] is not None:
        set_extent(sketch, slot, number)
    else:
        sketch.witness[slot] = number


def set_extent(sketch: Sketch, slot: Dim, extent: int | None) -> None:
    old = sketch.shaped(slot.value)
    sketch.types[slot.value] = str(
        old.with_shape(extent if d == slot.dim else s for d, s in enumerate(old.shape))
    )


def is_size(slot: Slot) -> bool:
    return slot.group in SIZE_LISTS if isinstance(slot, Site) else slot.dim is not None


def _fitting(model: Model, conditions: list[Binary], now: list[int]) -> list[int]:
    """Destinations give way first, then any size, then amounts. Tiles and strides never do."""
    sketch, slots = model.sketch, model.slots
    loose = {place for place, slot in enumerate(slots) if place and slot not in sketch.pinned}
    dynamic = loose - model.literals.keys()
    dests = [str(e) for node in sketch.walk() for g in ("dest", "inits") for e in node.operands.get(g, ())]
    following = {place for dest in dests for size in model.size(dest) for place in variables_in(size)}
    sizes = {place for place in loose if is_size(slots[place])}
    amounts = {place for place in loose if isinstance(s := slots[place], Site) and s.group in _AMOUNTS}
    tiles = {
        p for site, expr in model.sites.items() if site.group == "inner_tiles" for p in variables_in(expr)
    }
    variables = [Variable("size", int(is_size(slot) or p in tiles)) for p, slot in enumerate(slots)]
    tried = []
    for free in (dynamic | (following & sizes), dynamic | sizes, dynamic | sizes | amounts):
        constraints = [Constraint(each, compiled(each), variables_in(each) & free) for each in conditions]
        if free not in tried and all(each.variables or each.holds(now) for each in constraints):
            tried.append(free)
            open_ones = [each for each in constraints if each.variables]
            found, holds = solve(variables, open_ones, now, Random(0), _MOVES)
            if holds:
                return found
    raise CannotVary("no sizes were found on which it is defined")
