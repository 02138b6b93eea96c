"""Runs the transfer functions over a sketch: for what its sizes must satisfy, and for its types."""

from collections.abc import Iterator
from contextlib import suppress

from msgspec.structs import replace

from irscope.dialects import linalg, tensor
from irscope.ir import affine
from irscope.ir.affine import Symbol
from irscope.ir.attributes import integer_groups
from irscope.ir.ops import NONE, Op, Value
from irscope.ir.program import Program
from irscope.ir.types import Extent, Shaped, is_integer, shaped
from irscope.shapes import static_types
from irscope.shapes.expr import Expr, Shape, ValueRef, apply_map, binary
from irscope.shapes.inference import SizeInference
from irscope.shapes.transfer import infer
from irscope.variations.sketch import CannotVary, Dim, Entry, Node, Site, Sketch, Slot

VSCALE = Dim("vscale")
_UNKNOWN = Symbol(0)
_BLANK = Op(NONE, "", (), (), (), "", "", (), (), NONE, NONE, (), (), "", 0, 0)


class _Inference(SizeInference):
    """Each op is inferred in its most general form, with every size `?` and every literal an operand."""

    def __init__(self, sketch: Sketch) -> None:
        super().__init__(Program(()))
        self.sketch = sketch
        self.ids: dict[str, int] = {}

    def elements(self, value: int, most: int = 0) -> Shape | None:
        return None

    def id_of(self, name: str) -> int:
        if name not in self.ids:
            self.ids[name] = key = len(self.ids)
            text = self.sketch.types.get(name, "index")
            general = str(found.with_shape([None] * found.rank)) if (found := shaped(text)) else text
            self.program.values[key] = Value(key, name, general, NONE, 0)
        return self.ids[name]

    def entry(self, site: Site, entry: Entry) -> Expr:
        raise NotImplementedError

    def transfer(self, node: Node) -> Op:
        operands, lists = {**node.operands}, node.lists()
        for group in lists:
            operands[group] = [*operands[group]]
            for place, entry in enumerate(node.operands[group]):
                if not (group == "sizes" and place in node.dropped):
                    operands[group][place] = name = f"{node.key} {group} {place}"
                    self.numbers[self.id_of(name)] = self.entry(Site(node.key, group, place), entry)
        uses = [self.id_of(e) for listed in operands.values() for e in listed if isinstance(e, str)]
        results = [*map(self.id_of, node.results)]
        op = record(node, operands, *([self.program.values[v] for v in side] for side in (uses, results)))
        with suppress(ValueError):
            infer(self, op)
        return op


def record(node: Node, operands: dict[str, list[Entry]], uses: list[Value], results: list[Value]) -> Op:
    """As much of an op as its view and its transfer function read."""
    memoized = node.attributes.get("linalg.memoized_indexing_maps")
    return replace(
        _BLANK,
        name=node.name,
        operands=tuple(value.id for value in uses),
        operand_types=tuple(value.type for value in uses),
        results=tuple(results),
        properties=node.printed_properties(operands),
        attributes=f"linalg.memoized_indexing_maps = {memoized}" if memoized else "",
        regions=((),) * len(node.regions),
    )


def indexing_maps(sketch: Sketch, node: Node) -> tuple[affine.AffineMap, ...] | None:
    if not (node.is_a(linalg.Structured, linalg.Fill) and node.regions):
        return None
    uses = [Value(0, name, sketch.types[name], NONE, 0) for name in node.uses]
    return linalg.Structured(record(node, node.operands, uses, []), uses).indexing_maps


def is_splat(node: Node | None) -> bool:
    """Whether it is a constant that may take any shape."""
    value = node.properties.get("value", "") if node and node.name == "arith.constant" else ""
    return value.startswith("dense<") and value[6] not in '["' and " : tensor<" in value


class Model(_Inference):
    """Every size in terms of slots, and the conditions on those. `Symbol(n)` stands for `slots[n]`."""

    def __init__(self, sketch: Sketch) -> None:
        super().__init__(sketch)
        self.slots: list[Slot] = [VSCALE]
        self.literals: dict[int, int] = {}
        """The slots that the IR spells as numbers."""
        self.given: set[int] = {0}
        """Those that the IR computes in ways that are not followed, so that no edit may choose them."""
        self.sites: dict[Site, Expr] = {}
        for name in sketch.body.arguments:
            self._free(name)
        for node in sketch.walk():
            self._follow(node)

    def size(self, value: str) -> Shape:
        return self.shape(self.id_of(value))

    def entry(self, site: Site, entry: Entry) -> Expr:
        self.sites[site] = (
            self._slot(site, entry) if isinstance(entry, int) else self.number(self.id_of(entry))
        )
        return self.sites[site]

    def _slot(self, slot: Slot, literal: Extent, is_given: bool = False) -> Symbol:
        self.slots.append(slot)
        if literal is not None:
            self.literals[len(self.slots) - 1] = literal
        if is_given:
            self.given.add(len(self.slots) - 1)
        return Symbol(len(self.slots) - 1)

    def _free(self, name: str, is_given: bool = False) -> None:
        text = self.sketch.types[name]
        if found := shaped(text):
            is_given |= found.kind == "vector" or found.strides_and_offset() is None
            self.shapes[self.id_of(name)] = tuple(
                size if is_given and size is not None else self._slot(Dim(name, dim), size, is_given)
                for dim, size in enumerate(found.shape)
            )
        elif is_integer(text):
            self.numbers[self.id_of(name)] = self._slot(Dim(name), None, is_given)

    def _follow(self, node: Node) -> None:
        sketch, known = self.sketch, len(self.conditions)
        self.transfer(node)
        if maps := indexing_maps(sketch, node):
            self._loops(maps, [*map(self.size, node.uses)])
        is_followed = bool(maps) or len(self.conditions) > known or node is sketch.body.nodes[-1]
        for name in node.results:
            key = self.id_of(name)
            if key in self.shapes:
                is_followed = True
                for dim, (size, stated) in enumerate(zip(self.shapes[key], sketch.shaped(name).shape)):
                    if Dim(name, dim) in sketch.own:
                        self.require(self._slot(Dim(name, dim), stated), "==", size)
            elif isinstance(self.numbers.get(key, ValueRef(self.program.values[key])), ValueRef):
                self._free(name, not is_splat(node))
        for name in (name for body in node.regions for name in body.arguments):
            self._free(name, True)
        # What an op needs of its operands is not known here, so their sizes stay as they are.
        for name in () if is_followed or node.name in ("tensor.dim", "memref.dim") else node.uses:
            for dim, size in enumerate(self.size(name)):
                slot = Site(node.key, name, dim)
                stated = sketch.witness.get(slot, sketch.shaped(name).shape[dim])
                if stated is not None:
                    sketch.witness[slot] = stated
                    self.require(size, "==", stated)

    def _loops(self, maps: tuple[affine.AffineMap, ...], shapes: list[Shape]) -> None:
        pairs = [pair for mapping, shape in zip(maps, shapes) for pair in zip(mapping.results, shape)]
        loops: dict[int, Expr] = {}
        for index, size in pairs:
            if isinstance(index, affine.Dim):
                self.require(loops.setdefault(index.position, size), "==", size)
        if len(loops) == maps[0].dims and not maps[0].symbols:
            last = [binary("-", loops[loop], 1) for loop in range(len(loops))]
            for index, size in pairs:
                if not isinstance(index, affine.Dim):
                    self.within(apply_map(affine.AffineMap(len(last), 0, (index,)), last), [size])


class _Types(_Inference):
    """A size is static just if no `?` and no operand enters its formula."""

    def entry(self, site: Site, entry: Entry) -> Expr:
        return entry if isinstance(entry, int) else _UNKNOWN

    def results(self) -> Iterator[tuple[Node, str, list[Extent]]]:
        """Each is inferred from the types that its operands have by then."""
        for node in self.sketch.walk():
            if any(shaped(self.sketch.types[name]) for name in node.results):
                for name in node.uses:
                    stated = found.shape if (found := shaped(self.sketch.types[name])) else ()
                    self.shapes[self.id_of(name)] = tuple(_UNKNOWN if s is None else s for s in stated)
                self.transfer(node)
                for name in node.results:
                    if (shape := self.shapes.get(self.id_of(name))) is not None:
                        yield node, name, [size if isinstance(size, int) else None for size in shape]


def own_dims(sketch: Sketch) -> set[Dim]:
    return {
        Dim(name, dim)
        for _, name, shape in _Types(sketch).results()
        for dim, (inferred, stated) in enumerate(zip(shape, sketch.shaped(name).shape))
        if inferred != stated
    }


def retype(sketch: Sketch) -> None:
    """Gives each result the type that follows from its operands."""
    for node, name, shape in _Types(sketch).results():
        old = sketch.shaped(name)
        new = old.with_shape(old.shape[d] if Dim(name, d) in sketch.own else s for d, s in enumerate(shape))
        sketch.types[name] = str(_laid_out(sketch, node, new) if new.kind == "memref" else new)
    for node in filter(is_splat, sketch.walk()):
        element = node.properties["value"].partition(" : tensor<")[0]
        node.properties["value"] = f"{element} : {sketch.types[node.label]}"


def _laid_out(sketch: Sketch, node: Node, result: Shaped) -> Shaped:
    if not node.is_a(tensor.CollapseShape, tensor.ExpandShape, tensor.ExtractSlice):
        return result
    source = sketch.shaped(node.operand("source"))
    if node.is_a(tensor.ExtractSlice):
        lists = ([e if isinstance(e, int) else None for e in node.operands[group]] for group in node.lists())
        if not (layout := static_types.subview_type(source, *lists).strides_and_offset()):
            raise CannotVary
        strides = tuple(stride for dim, stride in enumerate(layout[0]) if dim not in node.dropped)
        return (
            result
            if result.strides_and_offset() == (strides, layout[1])
            else result.with_strides(strides, layout[1])
        )
    groups = integer_groups(node.properties["reassociation"])
    if node.is_a(tensor.CollapseShape):
        return replace(result, layout=static_types.collapsed_type(source, groups).layout)
    return replace(result, layout=static_types.expanded_type(source, groups, result.shape).layout)
