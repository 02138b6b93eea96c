"""What pads, packs, fills and bodies put into their results."""

from collections.abc import Callable, Iterator
from functools import partial

from irscope.dialects import linalg, tensor
from irscope.ir.types import bit_width, element_type, is_float
from irscope.variations.edits.decoration import generalize
from irscope.variations.edits.edit import Edit, Kind
from irscope.variations.sizes import Model
from irscope.variations.sketch import CannotVary, Entry, Node, Sketch

Supply = Callable[[Sketch, Node, str], str]
"""Makes a scalar of the given type, for an op."""


def edits(model: Model) -> Iterator[Edit]:
    sketch = model.sketch
    padding = [
        node for node in sketch.nodes(tensor.Pad, linalg.Pack, linalg.Fill) if node.name != "linalg.unpack"
    ]
    held = {node.key: holder(node) for node in padding}
    for value in dict.fromkeys(str(each[0]) for each in held.values() if each):
        if len(keys := [key for key, each in held.items() if each == [value]]) > 1 and sketch.producer(value):
            yield Edit(
                Kind.RUN_TIME_VALUE, f"{value} is known only at run time", partial(_give, keys, _argument)
            )
    for node in padding:
        key, words = node.key, f"{node.label} {'is filled' if node.is_a(linalg.Fill) else 'pads'} with"
        if not held[key] or sketch.producer(held[key][0]):
            yield Edit(Kind.RUN_TIME_VALUE, f"{words} a run-time value", partial(give_padding_value, key))
        yield Edit(Kind.VALUE, f"{words} the constant 3", partial(_give, [key], partial(_constant, 3)))
        if node.is_a(tensor.Pad):
            yield Edit(
                Kind.INDEXED_VALUE,
                f"{words} a value that depends on the index",
                partial(_give, [key], _index),
            )
        if node.is_a(linalg.Pack) and held[key]:
            yield Edit(Kind.SIMPLER, f"{node.label} has no padding value", partial(_no_padding, key))
    if keys := [key for key, each in held.items() if each]:
        words = f"{' and '.join(sketch.node(key).label for key in keys)} pad{'s' * (len(keys) == 1)} with"
        yield Edit(Kind.SIMPLER, f"{words} the constant 0", partial(_give, keys, partial(_constant, 0)))
    for node in sketch.nodes(linalg.Structured):
        if node.regions and holder(node):
            words = f"{node.label} yields a value from outside its body"
            yield Edit(Kind.BODY, words, partial(_yield_argument, node.key))


def holder(node: Node) -> list[Entry]:
    """The operand list that holds the value: the op's own, or that of its body's yield."""
    if node.is_a(linalg.Pack, linalg.Fill):
        return node.operands["value" if node.is_a(linalg.Fill) else "padding_value"]
    return next(iter(node.regions[0].nodes[-1].operands.values()))


def give_padding_value(key: int, sketch: Sketch) -> None:
    _give([key], _argument, sketch)


def _give(keys: list[int], supply: Supply, sketch: Sketch) -> None:
    first = sketch.node(keys[0])
    value = supply(sketch, first, element_type(sketch.types[str((holder(first) or first.uses)[0])]))
    for key in keys:
        holder(sketch.node(key))[:1] = [value]


def _yield_argument(key: int, sketch: Sketch) -> None:
    if sketch.node(key).name != "linalg.generic":
        generalize(key, sketch)
    _give([key], _argument, sketch)


def _no_padding(key: int, sketch: Sketch) -> None:
    holder(sketch.node(key)).clear()


def _argument(sketch: Sketch, node: Node, element: str) -> str:
    return sketch.argument("%value", element)


def _constant(number: int, sketch: Sketch, node: Node, element: str) -> str:
    return sketch.constant(float(number) if is_float(element) else number, element)


def _index(sketch: Sketch, node: Node, element: str) -> str:
    """The sum of the indices."""
    indices, end = node.regions[0].arguments, node.regions[0].nodes[-1]
    if not indices or bit_width(element) is None:
        raise CannotVary
    value = indices[0]
    for index in indices[1:]:
        value = sketch.add(end, "arith.addi", (value, index), "%sum", "index")
    if element != "index":
        value = sketch.add(end, "arith.index_cast", [value], "%int", "i32" if is_float(element) else element)
    return sketch.add(end, "arith.sitofp", [value], "%float", element) if is_float(element) else value
