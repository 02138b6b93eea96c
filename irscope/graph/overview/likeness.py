"""Numbers ops so that two have one number if they differ at most in sizes, weights and names."""

import re
from collections import defaultdict
from collections.abc import Hashable
from functools import lru_cache
from itertools import count

from irscope.dialects.effects import is_constant
from irscope.graph.scene.regions import FoldedProgram
from irscope.ir.attributes import entries, unquoted
from irscope.ir.ops import Op
from irscope.ir.program import defined_by

_DIMENSION = re.compile(r"(?<=[<x])\d+(?=x)|(?<=offset: )\d+")
_LISTED_SIZES = re.compile(r"(?:strided|vtensor)<\[[^\]]*\]")
_SIZES = re.compile(r"static_|size|shape|tiles|stride|dilation|pad|kernel|_indices|(?:lower|upper)Bound")
_NUMBER = re.compile(r"(?<![\w.])\d+")
_NAMES = ("sym_name", "msg", "initial_value")


@lru_cache(maxsize=8192)
def _without_sizes(text: str) -> str:
    return _LISTED_SIZES.sub(lambda sizes: _NUMBER.sub("n", sizes[0]), _DIMENSION.sub("n", text))


@lru_cache(maxsize=8192)
def _attributes(text: str) -> Hashable:
    def sizeless(name: str, value: str) -> str:
        is_size = _SIZES.search(name) and "egment" not in name
        return _NUMBER.sub("n", value) if is_size else _without_sizes(value)

    return tuple((name, sizeless(name, value)) for name, value in entries(text).items() if name not in _NAMES)


class Likeness:
    def __init__(self, folding: FoldedProgram) -> None:
        self.program, self.overlay = folding.program, folding.overlay
        self.number: defaultdict[Hashable, int] = defaultdict(count().__next__)
        self._bodies: dict[int, int] = {}
        self._heads: dict[Hashable, int] = {}

    def of(self, op: Op) -> tuple[int, list[int]]:
        """Its number, which covers its body's ops and wiring, and the values that it takes from outside."""
        if op.name == "func.call" and (callee := self._callee(op)):
            return self.number["call", self._body(callee), self._standing(op)], list(op.operands)
        if not op.regions or op.id in self.overlay.removed_ops:
            return self._head(op), list(op.operands)
        parts: list[Hashable] = []
        inner: dict[int, int] = {}
        taken = []
        for each in self.program.walk(op):
            parts.append(self._head(each))
            for value in each.operands:
                parts.append(inner.get(value))
                if value not in inner:
                    taken.append(value)
            for value in [defined.id for defined in defined_by(each)]:
                inner[value] = len(inner)
            for block in each.blocks if each.regions else ():
                inner[block.id] = len(inner)
                parts.append((len(block.arguments), len(self.program.ops_in(block.id))))
            parts += map(inner.get, each.successors)
        return self.number[tuple(parts)], taken

    def _callee(self, call: Op) -> Op | None:
        found = self.program.with_symbol(unquoted((call.attribute("callee") or "").removeprefix("@")))
        return found[0] if len(found) == 1 and not call.attributes else None

    def _body(self, function: Op) -> int:
        """Calls of like functions are alike. The calls in those count by name, so recursion ends."""
        if function.id not in self._bodies:
            self._bodies[function.id] = self.of(function)[0]
        return self._bodies[function.id]

    def of_concatenation(self, op: Op) -> int:
        """How many tensors it joins is a size."""
        result = _without_sizes(op.result.type)
        return self.number["concat", op.name, op.attribute("dim"), result, self._standing(op)]

    def _head(self, op: Op) -> int:
        types = (*op.operand_types, *[value.type for value in op.results])
        key = (op.name, op.properties, op.attributes, types)
        if (number := self._heads.get(key)) is None:
            is_weight = is_constant(op) or op.name.endswith(("get_global", "global.load", "global_load"))
            given = () if is_weight else (_attributes(op.properties), _attributes(op.attributes))
            number = self.number[op.name, given, len(op.results), *map(_without_sizes, types)]
            self._heads[key] = number
        standing = self._standing(op)
        return self.number[number, standing] if standing else number

    def _standing(self, op: Op) -> Hashable:
        """An op with a finding, or that could not be read, is like no other. A step's are like each other."""
        return (
            ("own", op.id) if op.opaque or op.id in self.overlay.findings else self.overlay.marks.get(op.id)
        )
