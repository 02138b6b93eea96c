"""Turns ops into symbolic values, and collects what each side needs in order to be defined."""

import re
from collections import ChainMap
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Literal, NamedTuple, TypeVar

import z3
from msgspec import structs

from irscope.dialects.view import MixedList
from irscope.ir.attributes import entries, flags
from irscope.ir.captures import captured_values
from irscope.ir.operation_equivalence import operation_key
from irscope.ir.ops import NONE, Block, Op
from irscope.ir.program import Program
from irscope.ir.types import element_type, is_memref, shaped
from irscope.prover.arithmetic import Arithmetic
from irscope.prover.outcome import NotModelled
from irscope.prover.registry import encodings, require_modelled, require_modelled_type
from irscope.prover.scalars import sort_of
from irscope.prover.terms import FALSE, TRUE, Bool, Int, all_of, implies, is_true, key, number
from irscope.prover.values import Element, Index, MemRef, Symbolic, Tensor

T = TypeVar("T")
Body = Callable[["Encoder", Index], T]

_TERMINATORS = ("func.return", "util.return", "linalg.yield", "tensor.yield", "scf.yield", "affine.yield")
_LARGEST_VSCALE = 1024
"""RISC-V's longest vectors, 65,536 bits. Arm's stop at 16."""
_ELIDED = re.compile(r"dense_resource<(?!irscope_[0-9a-f]{16}>)")
"""The parser names the data that it sets aside by its hash. Any other name does not tell what the data is."""


def is_elided_constant(op: Op) -> bool:
    return bool(_ELIDED.search(op.properties))


class Fold(NamedTuple):
    """A reduction. Its results at an index are `step`, over the loops in row-major order, from `init`."""

    loops: tuple[Int, ...]
    init: Callable[[Index], list[Element]]
    step: Callable[[Index, Index, list[Element]], list[Element]]
    """From the result's index, the loops' values and the accumulators."""
    plain_step: Callable[[Index, Index, list[Element]], list[Element]]
    """The same with each float op as IEEE defines it, whatever else its fastmath flags permit."""
    defined: list[Any]
    """For each result, the function that says where it is defined; None if it always is."""
    combiner: Literal["exact", "inexact"] | None
    """Given if the order of the steps does not matter, or matters only to rounding."""
    rules_out: tuple[str, ...]
    """Those of `nnan` and `ninf` that the combiner of a single result has."""
    has_nsz: bool


@dataclass
class Problem:
    """What the two sides share."""

    math: Arithmetic = field(default_factory=Arithmetic)
    obligations: list[Bool] = field(default_factory=list)
    """What the later ops need in order to be defined."""
    folds: dict[str, tuple[Fold, int]] = field(default_factory=dict)
    """By the name of the function that stands for a result, with that result's position."""
    results: dict[Hashable, tuple[list[Symbolic], list[Symbolic]]] = field(default_factory=dict)
    """The operands and results of the earlier side's ops, for identical later ones."""
    universals: list[tuple[Sequence[Int], Callable[[Index], object]]] = field(default_factory=list)
    """For each earlier body that requires something: its sizes, and what assumes that at an index."""
    constants: dict[Hashable, str] = field(default_factory=dict)
    """The name of the function that stands for each constant whose elements are not listed."""
    globals: dict[str, MemRef] = field(default_factory=dict)
    """By symbol."""
    read_only: set[str] = field(default_factory=set)
    """The buffers of constant globals."""
    vscale: Int | None = None
    wants_example: bool = True
    shows_nan_bits: bool = False
    shares_ids: bool = False
    inlines_single_steps: bool = True
    """Whether a reduction of one step is that step, or a fold like any other."""
    has_single_steps: bool = False


@dataclass
class Encoder:
    """One side, at one place in its ops."""

    problem: Problem
    program: Program
    role: Literal["assume", "prove", "ignore"]
    """What becomes of requirements."""
    values: ChainMap[int, Symbolic] = field(default_factory=ChainMap)
    memory: dict[str, Tensor] = field(default_factory=dict)
    """The contents of each buffer. A write replaces the entry."""
    path: Bool = TRUE
    """When this place is reached."""
    loops: Index = ()
    """The values of the loops of the structured op around it."""
    op: int = NONE
    is_nested: bool = False
    takes_fastmath_freedoms: bool = True

    @property
    def math(self) -> Arithmetic:
        return self.problem.math

    def require(self, *conditions: Bool) -> None:
        """The op's behaviour is undefined unless these hold."""
        needed = implies(self.path, all_of(conditions))
        if not is_true(needed) and self.role == "assume":
            self.math.assume(needed)
        elif not is_true(needed) and self.role == "prove":
            self.problem.obligations.append(needed)

    def require_equal(self, left: Int, right: Int) -> None:
        if self.role == "assume" and is_true(self.path):
            self.math.assume_equal(left, right)
        else:
            self.require(self.math.equal(left, right))

    def require_same_sizes(self, left: Iterable[Int], right: Iterable[Int]) -> None:
        for pair in zip(left, right, strict=True):
            self.require_equal(*pair)

    def require_nonnegative(self, sizes: Iterable[Int]) -> None:
        self.require(*(self.math.at_most(0, size) for size in sizes))

    def index(self, value: Element) -> Int:
        """An operand that gives a size or a place, and so must be defined."""
        self.require(value.defined)
        return self.math.normal(value.term)

    def mixed(self, entries: MixedList[Element]) -> list[Int]:
        return [self.math.normal(entry) for entry in entries.merged(self.index)]

    def undefined(self, type_text: str) -> Element:
        return Element(self.math.fresh("undefined", sort_of(element_type(type_text))), FALSE)

    def vscale(self) -> Int:
        if self.problem.vscale is None:
            self.problem.vscale = self.math.fresh("vscale")
            self.math.assume(self.math.less(0, self.problem.vscale))
            self.math.ranges.append(self.math.at_most(self.problem.vscale, _LARGEST_VSCALE))
        return self.problem.vscale

    def branch(self, condition: Bool) -> "Encoder":
        """For a region that runs only if `condition` holds. It has its own copy of `memory`."""
        path, values = all_of((self.path, condition)), self.values.new_child()
        return replace(self, path=path, values=values, memory=dict(self.memory), is_nested=True)

    def at_every(
        self, sizes: Sequence[Int], body: Body[T], probe: Body[T] | None = None
    ) -> Callable[[Index], T]:
        """For a body that runs once at each index and writes no memory. Gives its result at an index.

        `probe` is the body on unknown operands. If that requires nothing, operands are read only on demand.
        """
        here, name = self.branch(TRUE), self.program.ops[self.op].name

        def run(index: Index, role: Any, body: Body[T] = body) -> T:
            inner = here.branch(TRUE if role == "ignore" else self.math.inside(index, sizes))
            inner.role = role
            result = body(inner, index)
            if any(inner.memory.get(buffer) is not contents for buffer, contents in here.memory.items()):
                raise NotModelled("op", name)
            return result

        problem, (point, _) = self.problem, self.math.point(sizes)
        owed = len(problem.obligations)
        run(point, "prove", probe or body)
        requires = len(problem.obligations) > owed
        del problem.obligations[owed:]
        if requires and self.role == "assume":
            problem.universals.append((sizes, lambda index: run(index, "assume")))
            run([number(0)] * len(sizes), "assume")
            run([self.math.sub(size, 1) for size in sizes], "assume")
            return lambda index: run(index, "assume")
        if requires and self.role == "prove":
            run(point, "prove")
            # Any instance of what the earlier side requires is true. These are the likeliest to help.
            for others, assume_at in list(problem.universals):
                is_reshaped = len(others) != len(sizes)
                place = self.math.linearized(point, sizes)
                assume_at(self.math.delinearized(place, others) if is_reshaped else point)
        return lambda index: run(index, "ignore")

    def run(self, block: Block, arguments: Sequence[Symbolic] = ()) -> list[Any]:
        """Encodes a block's ops here, and gives what its terminator hands back."""
        if arguments:
            self.values.update(zip((value.id for value in block.arguments), arguments, strict=True))
        is_fragment = self.program.ops[self.program.block_owner[block.id]].name == "builtin.module"
        for op in self.program.ops_in(block.id):
            if op.name in _TERMINATORS and not (op.opaque or op.has_error or op.properties):
                return self._operands(op)
            if op.symbol and is_fragment and not (op.operands or op.results):
                continue  # A definition beside a fragment does nothing until an op refers to it.
            self.values.update(zip((value.id for value in op.results), self._results(op), strict=True))
        return []

    def _operands(self, op: Op) -> list[Symbolic]:
        for operand, spelled in zip(op.operands, op.operand_types, strict=True):
            require_modelled_type(spelled)
            if operand not in self.values or self.program.values[operand].type != spelled:
                raise NotModelled("invalid", op.name)
        return [self.values[operand] for operand in op.operands]

    def _results(self, op: Op) -> list[Symbolic]:
        self.math.time_left()
        require_modelled(op)
        operands = self._operands(op)
        identity, used = self._identity(op)
        if identity in self.problem.results:
            return self.problem.results[identity][1]
        self.op = op.id
        if not self.takes_fastmath_freedoms and (text := entries(op.properties).get("fastmath")):
            kept = f"#arith.fastmath<{','.join(sorted(flags(text) & {'nnan', 'ninf'}))}>"
            op = structs.replace(op, properties=op.properties.replace(text, kept))
        made = encodings()[op.name].encode(self, op, operands)
        listed = made if isinstance(made, list) else [made]
        results = [self._typed(value, result.type) for value, result in zip(listed, op.results, strict=True)]
        if identity:
            self.problem.results[identity] = used, results
        return results

    def _identity(self, op: Op) -> tuple[Hashable, list[Symbolic]]:
        """Equal for ops that always run, touch no memory, and do the same to the same values."""
        if self.is_nested:
            return None, []
        inside = list(self.program.walk(op))
        types = [text for each in inside for text in (*each.operand_types, *(r.type for r in each.results))]
        captured = captured_values(inside)
        is_opaque = any(map(is_memref, types)) or any(map(is_elided_constant, inside))
        if is_opaque or not all(value in self.values for value in captured):
            return None, []
        used, numbers = [self.values[value] for value in captured], dict[int, int]()
        shape = operation_key(op, bodies=self.program, values=lambda at: numbers.setdefault(at, len(numbers)))
        return (shape, *(tuple(map(key, v)) if isinstance(v, Element) else id(v) for v in used)), used

    def _typed(self, value: Symbolic, type_text: str) -> Symbolic:
        """A result must have the sizes that its type states."""
        shape = shaped(type_text)
        if isinstance(value, Element):
            if shape or not z3.eq(value.term.sort(), sort_of(type_text)):
                raise NotModelled("type", type_text)
            return value
        if not shape or isinstance(value, MemRef) != (shape.kind == "memref"):
            raise NotModelled("type", type_text)
        for size, static in zip(value.sizes, shape.shape, strict=True):
            if static is not None:
                self.require_equal(size, number(static))
            elif self.role == "assume" and not self.is_nested:
                self.math.assume_fits(size)
        pairs = zip(value.sizes, shape.shape)
        sizes = tuple(size if static is None else number(static) for size, static in pairs)
        if list(map(key, sizes)) == list(map(key, value.sizes)):
            return value
        return replace(value, sizes=sizes) if isinstance(value, MemRef) else Tensor(sizes, value.at)
