"""A function in a form that is cheap to copy, edit and print."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cache
from typing import Any, NamedTuple

from irscope.dialects import memref, tensor
from irscope.dialects.registry import declaration_of
from irscope.dialects.view import Group, Mixed, MixedList, OpView
from irscope.ir.attributes import DYNAMIC, entries, integers
from irscope.ir.lexer import BARE_ID, split_top_level
from irscope.ir.ops import Op, Value
from irscope.ir.program import Program
from irscope.ir.types import Shaped, shaped

Entry = str | int
"""A value's name, or a literal in a list that may hold either."""
SIZES = "dynamic_sizes"
"""The operands that give a new tensor's `?`. A sketch lists its static sizes among them."""
ALLOCATIONS = (tensor.Empty, tensor.Splat, memref.Alloc)
SLICES = (tensor.ExtractSlice, tensor.InsertSlice)


class CannotVary(Exception):
    """The case, or one edit of it, leads to no valid IR."""


class Dim(NamedTuple):
    """A size of a value. With no `dim`, the number that the value holds."""

    value: str
    dim: int | None = None


class Site(NamedTuple):
    """One entry of an op's list."""

    node: int
    group: str
    place: int


Slot = Dim | Site


@dataclass
class Body:
    arguments: list[str]
    nodes: list["Node"]

    def copy(self) -> "Body":
        return Body([*self.arguments], [node.copy() for node in self.nodes])


@dataclass(eq=False)
class Node:
    key: int
    name: str
    operands: dict[str, list[Entry]]
    """By the names that the op's declaration gives its groups."""
    results: list[str]
    properties: dict[str, str] = field(default_factory=dict)
    attributes: dict[str, str] = field(default_factory=dict)
    regions: list[Body] = field(default_factory=list)
    view: type[OpView[Any]] = OpView
    dropped: frozenset[int] = frozenset()
    """The unit dims that a rank-reducing slice leaves out."""

    def copy(self) -> "Node":
        operands = {group: [*listed] for group, listed in self.operands.items()}
        regions = [body.copy() for body in self.regions]
        attributes = ({**self.properties}, {**self.attributes})
        return Node(
            self.key, self.name, operands, self.results, *attributes, regions, self.view, self.dropped
        )

    @property
    def uses(self) -> list[str]:
        return [entry for listed in self.operands.values() for entry in listed if isinstance(entry, str)]

    @property
    def label(self) -> str:
        return self.results[0] if self.results else self.name

    def operand(self, group: str) -> str:
        return str(self.operands[group][0])

    def integers(self, name: str) -> list[int]:
        return [*integers(self.properties.get(name, ""))]

    def is_a(self, *views: type[OpView[Any]]) -> bool:
        return issubclass(self.view, views)

    def lists(self) -> list[str]:
        """The groups that may hold literals."""
        mixed = [name for name, group in groups_of(self.view).items() if isinstance(group, Mixed)]
        return [SIZES] if self.is_a(*ALLOCATIONS) else mixed

    def printed_properties(self, operands: dict[str, list[Entry]]) -> str:
        properties = dict(self.properties)
        for name, group in groups_of(self.view).items():
            if isinstance(group, Mixed):
                properties[group.attribute] = array(
                    [DYNAMIC if isinstance(e, str) else e for e in operands[name]]
                )
        if "operandSegmentSizes" in properties and self.view is not OpView:
            counts = [sum(isinstance(entry, str) for entry in listed) for listed in operands.values()]
            properties["operandSegmentSizes"] = array(counts, "i32")
        return _dictionary(properties)


@dataclass
class Sketch:
    function: Node
    types: dict[str, str]
    """Of every value. Names are unique, in all regions."""
    own: set[Dim] = field(default_factory=set)
    """Dims of results that are more static, or less, than their operands make them."""
    witness: dict[Slot, int] = field(default_factory=dict)
    """Numbers for what is known only at run time, on which the function is defined."""
    pinned: set[Slot] = field(default_factory=set)
    """What edits have chosen, and the search for fitting sizes must leave."""
    next_key: int = 0

    def copy(self) -> "Sketch":
        parts = ({**self.types}, {*self.own}, {**self.witness}, {*self.pinned})
        return Sketch(self.function.copy(), *parts, self.next_key)

    @property
    def body(self) -> Body:
        return self.function.regions[0]

    @property
    def returned(self) -> list[Entry]:
        return next(iter(self.body.nodes[-1].operands.values()))

    def walk(self, outer: Node | None = None) -> Iterator[Node]:
        for body in (outer or self.function).regions:
            for node in body.nodes:
                yield node
                yield from self.walk(node)

    def nodes(self, *views: type[OpView[Any]]) -> list[Node]:
        return [node for node in self.walk() if node.is_a(*views)]

    def node(self, key: int) -> Node:
        return next(node for node in self.walk() if node.key == key)

    def producer(self, value: Entry) -> Node | None:
        return next((node for node in self.walk() if value in node.results), None)

    def users(self, value: str) -> list[Node]:
        return [node for node in self.walk() if value in node.uses]

    def shaped(self, value: str) -> Shaped:
        if not (found := shaped(self.types[value])):
            raise CannotVary
        return found

    def define(self, wish: str, type_text: str) -> str:
        name, count = wish, 0
        while name in self.types:
            count += 1
            name = f"%{'v' * wish[1].isdigit()}{wish[1:]}_{count}"
        self.types[name] = type_text
        return name

    def argument(self, wish: str, type_text: str) -> str:
        self.body.arguments.append(name := self.define(wish, type_text))
        return name

    def block_of(self, node: Node) -> list[Node]:
        return next(
            b.nodes for outer in (self.function, *self.walk()) for b in outer.regions if node in b.nodes
        )

    def add(
        self,
        before: Node | None,
        op: str,
        uses: Sequence[Entry],
        wish: str,
        type_text: str,
        **properties: str,
    ) -> str:
        """A new op with one result, just before another or else at the top of the function."""
        self.next_key += 1
        name = self.define(wish, type_text)
        block = self.block_of(before) if before else self.body.nodes
        node = Node(self.next_key, op, {"": [*uses]}, [name], properties)
        block.insert(block.index(before) if before else 0, node)
        return name

    def constant(self, literal: object, type_text: str = "index") -> str:
        wish = f"%c{literal}" if type_text == "index" else "%cst"
        return self.add(None, "arith.constant", (), wish, type_text, value=f"{literal} : {type_text}")

    def text(self) -> str:
        """In generic form, with each value's name as its location, so that a tool can print it by that."""
        inputs, results = (
            [self.types[str(v)] for v in side] for side in (self.body.arguments, self.returned)
        )
        properties = {**self.function.properties}
        properties["function_type"] = f"({', '.join(inputs)}) -> ({', '.join(results)})"
        for name, count in (("arg_attrs", len(inputs)), ("res_attrs", len(results))):
            if name in properties:
                given = split_top_level(properties[name][1:-1])
                properties[name] = f"[{', '.join([*given, *['{}'] * count][:count])}]"
        return self._printed(replace(self.function, properties=properties))

    def _printed(self, node: Node) -> str:
        types, uses = self.types, node.uses
        text = f"{', '.join(node.results)} = " if node.results else ""
        text += f'"{node.name}"({", ".join(uses)})'
        if properties := node.printed_properties(node.operands):
            text += f" <{{{properties}}}>"
        if node.regions:
            text += f" ({', '.join(map(self._region, node.regions))})"
        if node.attributes:
            text += f" {{{_dictionary(node.attributes)}}}"
        given, made = (", ".join([types[value] for value in side]) for side in (uses, node.results))
        return f"{text} : ({given}) -> ({made}){_located(node.results[0]) if node.results else ''}\n"

    def _region(self, body: Body) -> str:
        arguments = ", ".join(f"{name}: {self.types[name]}{_located(name)}" for name in body.arguments)
        return f"{{\n^bb0({arguments}):\n{''.join(map(self._printed, body.nodes))}}}" if body.nodes else "{}"


def array(numbers: Sequence[int], element: str = "i64") -> str:
    return f"array<{element}: {', '.join(map(str, numbers))}>" if numbers else f"array<{element}>"


def _located(name: str) -> str:
    return f' loc("{name[1:]}")'


def _dictionary(items: dict[str, str]) -> str:
    return ", ".join(
        f"{key if re.fullmatch(BARE_ID, key) else _quoted(key)} = {v}" for key, v in items.items()
    )


def _quoted(key: str) -> str:
    return '"' + "".join(f"\\{byte:02X}" for byte in key.encode()) + '"'


def groups_of(view: type[OpView[Any]]) -> dict[str, Group]:
    return _groups(view.groups, view.__mro__)


@cache
def _groups(groups: tuple[Group, ...], bases: tuple[type, ...]) -> dict[str, Group]:
    named = {id(item): name for base in bases for name, item in vars(base).items()}
    return {named[id(group)]: group for group in groups}


def sketch_of(program: Program, function: Op) -> Sketch:
    """Raises CannotVary."""
    sketch, names = Sketch(Node(0, "", {}, []), {}, next_key=program.next_id), dict[int, str]()

    def define(value: Value) -> str:
        wish = re.sub(r"^%(?=\d+#)", "%v", value.name or "%b").replace("#", "_")
        names[value.id] = sketch.define(wish, value.type)
        return names[value.id]

    def node_of(op: Op) -> Node:
        if op.opaque:
            raise CannotVary(f"{op.name} could not be read")
        if any(len(region) > 1 for region in op.regions):
            raise CannotVary(f"{op.label} has several blocks in one region")
        if not all(value in names for value in op.operands):
            raise CannotVary(f"{op.label} uses a value that is not defined before it")
        node = Node(op.id, op.name, {}, [*map(define, op.results)], {**entries(op.properties)})
        node.attributes = {**entries(op.attributes)}
        _group_operands(node, op, [names[value] for value in op.operands])
        for region in op.regions:
            arguments = [define(value) for block in region for value in block.arguments]
            node.regions.append(Body(arguments, [node_of(o) for b in region for o in program.ops_in(b.id)]))
        return node

    sketch.function = node_of(function)
    return sketch


def _group_operands(node: Node, op: Op, uses: list[str]) -> None:
    view = declaration_of(op)(op, uses)
    segments = op.integers("operandSegmentSizes")
    if not (view.groups and view.is_well_formed and len(segments) in (0, len(view.groups))):
        node.operands = {"": [*uses]}
        return
    node.view = type(view)
    for name, group in groups_of(node.view).items():
        given = view.group(group.place)
        if name == SIZES and node.is_a(*ALLOCATIONS) and (result := shaped(op.result.type)):
            node.operands[name] = [*MixedList(result.shape, given).merged(str)]
        else:
            node.operands[name] = [*(getattr(view, name).merged(str) if isinstance(group, Mixed) else given)]
    if isinstance(view, SLICES) and op.name != "memref.reinterpret_cast":
        node.dropped = frozenset(range(len(view.sizes.static))) - frozenset(view.kept_dims)
