"""Edits that leave every size as it is: uses, attributes, encodings, layouts and element types."""

import re
from collections.abc import Iterator
from functools import partial

from msgspec.structs import replace

from irscope.diagnostics.lost_attributes import BOOKKEEPING
from irscope.dialects import tensor
from irscope.ir.affine import Dim
from irscope.ir.types import Extent, is_float, is_memref, is_tensor, shaped
from irscope.variations.edits.edit import Edit, Kind
from irscope.variations.records import TAG
from irscope.variations.sizes import Model, indexing_maps
from irscope.variations.sketch import ALLOCATIONS, CannotVary, Sketch

ENCODING = '"encoded"'
_WIDTHS = {"f32": "f16", "i32": "i8"}


def edits(model: Model) -> Iterator[Edit]:
    sketch = model.sketch
    made = [node for node in sketch.walk() if node.results and shaped(sketch.types[node.label])]
    for node in reversed(made):
        key, name, users = node.key, node.label, sketch.users(node.label)
        is_work = node.uses and not node.is_a(*ALLOCATIONS, tensor.Cast)
        if is_work and TAG not in node.attributes:
            yield Edit(
                Kind.ATTRIBUTE, f"{name} has the attribute {TAG}", partial(_mark, key, TAG, "attributes")
            )
        if node.attributes.keys() - BOOKKEEPING:
            yield Edit(Kind.SIMPLER, f"{name} has no discardable attribute", partial(_unmark, key, None))
        if len(users) == 1 and name not in sketch.returned and node in sketch.body.nodes:
            yield Edit(Kind.SECOND_USE, f"{name} has a second use", partial(_return, name))
        for user in users if len(users) > 1 else ():
            words = f"{name} has one use" + (f", in {user.label}" if user is not users[0] else "")
            yield Edit(Kind.SIMPLER, words, partial(_only_use, name, user.key))
        if node.is_a(tensor.Pad) and "nofold" not in node.properties:
            yield Edit(Kind.NOFOLD, f"{name} is nofold", partial(_mark, key, "nofold", "properties"))
        elif node.is_a(tensor.Pad):
            yield Edit(Kind.SIMPLER, f"{name} is not nofold", partial(_unmark, key, "nofold"))
        if node.name != "linalg.generic" and node.operands.get("inits") and indexing_maps(sketch, node):
            yield Edit(Kind.GENERIC, f"{name} is a linalg.generic", partial(generalize, key))
    yield from _of_types(sketch)


def _of_types(sketch: Sketch) -> Iterator[Edit]:
    types = [found for found in map(shaped, sketch.types.values()) if found]
    if any(found.kind == "tensor" and found.annotation for found in types):
        yield Edit(Kind.SIMPLER, "no tensor has an encoding", partial(_encode, ""))
    elif any(found.kind == "tensor" for found in types):
        yield Edit(Kind.ENCODING, "the tensors have an encoding", partial(_encode, ENCODING))
    for old in dict.fromkeys(found.element for found in types if re.fullmatch(r"b?[fi]\d\d?", found.element)):
        same_family = _WIDTHS.get(old, "f32" if is_float(old) else "i32")
        for new in (same_family, "i32" if is_float(old) else "f32"):
            yield Edit(Kind.ELEMENT, f"{old} is {new}", partial(_elements, old, new))
    for name in sketch.body.arguments:
        if is_memref(sketch.types[name]) and (found := shaped(sketch.types[name])) and found.rank:
            unknown: list[Extent] = [None] * found.rank
            gapped, step = list[Extent](), 1
            for size in reversed(found.shape):
                gapped.insert(0, step)
                step *= (size or 3) + 1
            dense = replace(found, layout="")
            for kind, words, laid_out in (
                (Kind.LAYOUT, "dynamic strides", found.with_strides(unknown, None)),
                (Kind.LAYOUT, "gaps between its rows", found.with_strides(gapped, 0)),
                (
                    Kind.LAYOUT,
                    "an offset",
                    found.with_strides((dense.strides_and_offset() or [unknown])[0], 3),
                ),
                (Kind.SIMPLER, "the identity layout", dense),
            ):
                yield Edit(kind, f"{name} has {words}", partial(_set_type, name, str(laid_out)))


def _set_type(name: str, text: str, sketch: Sketch) -> None:
    sketch.types[name] = text


def _mark(key: int, name: str, among: str, sketch: Sketch) -> None:
    getattr(sketch.node(key), among)[name] = "unit"


def _unmark(key: int, name: str | None, sketch: Sketch) -> None:
    node = sketch.node(key)
    if name:
        del node.properties[name]
    else:
        node.attributes = {kept: value for kept, value in node.attributes.items() if kept in BOOKKEEPING}


def _return(name: str, sketch: Sketch) -> None:
    sketch.returned.append(name)


def _only_use(name: str, key: int, sketch: Sketch) -> None:
    """Its other users are given a new argument."""
    other = sketch.argument("%other", sketch.types[name])
    for user in sketch.users(name):
        for listed in user.operands.values() if user.key != key else ():
            listed[:] = [other if entry == name else entry for entry in listed]


def _encode(encoding: str, sketch: Sketch) -> None:
    for name, text in sketch.types.items():
        if is_tensor(text) and (found := shaped(text)):
            sketch.types[name] = str(replace(found, annotation=encoding))


def _elements(old: str, new: str, sketch: Sketch) -> None:
    """The verifier then refuses those with arithmetic that the new type does not have."""
    word = re.compile(rf"(?:(?<=[x< ])|^){old}\b")
    sketch.types = {name: word.sub(new, text) for name, text in sketch.types.items()}
    for node in sketch.walk():
        literal, _, stated = node.properties.get("value", "").rpartition(" : ")
        if node.name == "arith.constant" and word.search(stated):
            if is_float(old) != is_float(new):
                if "0x" in literal:
                    raise CannotVary
                spelled = (lambda n: f"{n[0]}.0") if is_float(new) else (lambda n: str(int(float(n[0]))))
                literal = re.sub(r"\d[\d.]*(?:[eE][+-]?\d+)?", spelled, literal)
            node.properties["value"] = f"{literal} : {word.sub(new, stated)}"


def generalize(key: int, sketch: Sketch) -> None:
    """Generic form spells out a named op's body, so only its maps and iterators are missing."""
    node = sketch.node(key)
    maps, body = indexing_maps(sketch, node), node.regions[0]
    if not maps or len(body.arguments) != len(maps):
        raise CannotVary
    kinds = ("parallel" if Dim(loop) in maps[-1].results else "reduction" for loop in range(maps[0].dims))
    node.name = "linalg.generic"
    node.attributes.pop("linalg.memoized_indexing_maps", None)
    node.properties = {
        "indexing_maps": f"[{', '.join(map(str, maps))}]",
        "iterator_types": f"[{', '.join(f'#linalg.iterator_type<{kind}>' for kind in kinds)}]",
        "operandSegmentSizes": "",
    }
