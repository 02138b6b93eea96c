"""Typed views of ops. Making one refuses if the op is opaque or invalid, so a match can trust it."""

from __future__ import annotations

import re
from collections.abc import Callable
from functools import cached_property, lru_cache, wraps
from typing import ClassVar, TypeVar, cast

from irscope.ir.affine import AffineMap, affine_map
from irscope.ir.attributes import elements
from irscope.ir.ops import Op
from irscope.ir.program import Program
from irscope.rewrite.effects import is_pure
from irscope.rewrite.refusal import Refused, Unrelated, present, refuse, require
from irscope.rewrite.sizes import Sizes
from irscope.rewrite.snippets import fault_of
from irscope.rewrite.values import Val, mixed
from irscope.shapes import static


class AnyOp:
    """Any op, even a broken one. To view another kind, subclass `Valid` and set `names`."""

    names: ClassVar[tuple[str, ...]] = ("*",)

    def __init__(self, program: Program, op: Op) -> None:
        self.program, self.op, self.name = program, op, op.name
        self.operands = [Val(program, operand) for operand in op.operands]
        self.results = [Val(program, result.id) for result in op.results]
        self.facts: dict[object, object] = {}

    @classmethod
    def fits(cls, op: Op) -> bool:
        return op.name in cls.names or "*" in cls.names

    @property
    def result(self) -> Val:
        if not self.results:
            refuse(f"this {self.name} has no result")
        return self.results[0]

    @property
    def body(self) -> list[AnyOp]:
        """The ops of its first block, with the terminator."""
        return [AnyOp(self.program, op) for op in self.program.ops_in(self.op.blocks[0].id)]

    @property
    def arguments(self) -> list[Val]:
        """Those of its first block."""
        return [Val(self.program, argument.id) for argument in self.op.blocks[0].arguments]

    def attribute(self, name: str) -> str | None:
        return self.op.attribute(name)

    def integers(self, name: str) -> tuple[int, ...]:
        """The numbers in an integer or array attribute; none if it is absent."""
        return self.op.integers(name)

    def holds(self, value: Val) -> bool:
        """Whether a value is defined inside this op's regions."""
        if value.record.op == self.op.id:
            return value.record.kind == "argument"
        return any(inner.id == value.record.op for inner in self.program.walk(self.op))

    def _mixed(self, attribute: str, segment: int) -> Sizes:
        return mixed(self.program, self.op, attribute, self.op.operand_groups()[segment])

    def __repr__(self) -> str:
        return self.op.label


class Valid(AnyOp):
    """An op that passes MLIR's verifier."""

    def __init__(self, program: Program, op: Op) -> None:
        super().__init__(program, op)
        if op.opaque:
            refuse(f"the syntax of {self} could not be read")
        if op.objection and op.objection.severity == "error":
            refuse(f"{self} is invalid: {op.objection.message}")
        for operand, spelled in zip(self.operands, op.operand_types):
            if operand.record.kind == "dangling":
                refuse(f"{self} uses {operand}, which is defined nowhere")
            if operand.type != spelled:
                refuse(f"{self} uses {operand} as {spelled}, but it is {operand.type}")
        if fault := fault_of(program, op):
            refuse(f"{self} is invalid: {fault}")


class _WithSource(Valid):
    @property
    def source(self) -> Val:
        return self.operands[0]


class Pad(_WithSource):
    names = ("tensor.pad",)

    def __init__(self, program: Program, op: Op) -> None:
        super().__init__(program, op)
        self.low, self.high = self._mixed("static_low", 1), self._mixed("static_high", 2)
        self.nofold = op.attribute("nofold") is not None
        negative = any((amount or 0) < 0 for amount in (*self.low.shape, *self.high.shape))
        require(not negative, f"{self} pads by a negative amount: low{self.low} high{self.high}")

    @cached_property
    def uniform(self) -> Val | None:
        """The padding value, if it is a constant or comes from outside a region that has no effects."""
        yielded = self.body[-1].operands[0]
        is_fixed = yielded.constant or not self.holds(yielded)
        return yielded if is_fixed and is_pure(self.program, self.op) else None

    @property
    def value(self) -> Val:
        """The padding value. Refuses if the region computes it."""
        return present(self.uniform, f"{self} computes its padding value in its region")

    @property
    def padded_dims(self) -> list[int]:
        """The dims whose amounts are not provably 0."""
        return [
            dim for dim, amounts in enumerate(zip(self.low, self.high)) if not Sizes(amounts).all_equal(0)
        ]


class Reshape(_WithSource):
    """An expand or a collapse, of a tensor or a memref."""

    names: ClassVar[tuple[str, ...]] = (
        "tensor.expand_shape",
        "tensor.collapse_shape",
        "memref.expand_shape",
        "memref.collapse_shape",
    )

    @property
    def groups(self) -> static.Groups:
        return static.reassociation(self.op)


class Expand(Reshape):
    names: ClassVar[tuple[str, ...]] = ("tensor.expand_shape", "memref.expand_shape")

    @property
    def output_shape(self) -> Sizes:
        return mixed(self.program, self.op, "static_output_shape", self.op.operands[1:])


class Collapse(Reshape):
    names: ClassVar[tuple[str, ...]] = ("tensor.collapse_shape", "memref.collapse_shape")


class _Slice(_WithSource):
    first_list: ClassVar[int]

    def __init__(self, program: Program, op: Op) -> None:
        super().__init__(program, op)
        self.offsets, self.sizes, self.strides = (
            self._mixed(f"static_{name}", self.first_list + place)
            for place, name in enumerate(("offsets", "sizes", "strides"))
        )

    @property
    def piece(self) -> Val:
        """The smaller tensor: an extract's result, or an insert's source."""
        return self.result if self.first_list == 1 else self.source

    @property
    def spelled(self) -> str:
        """`[offsets] [sizes] [strides]`, with operands and literals where the op has them."""
        lists = (self.offsets, self.sizes, self.strides)
        return " ".join(str([size.value or size for size in sizes]) for sizes in lists)

    def is_whole(self, tensor: Val) -> bool:
        return self.offsets.all_equal(0) and self.strides.all_equal(1) and self.sizes == tensor.sizes

    @property
    def dropped(self) -> tuple[int, ...]:
        """The unit dims that a rank-reducing slice leaves out."""
        return static.dropped_dims(static.extents(self.op, "static_sizes"), self.piece.shape) or ()


class ExtractSlice(_Slice):
    names = ("tensor.extract_slice",)
    first_list = 1


class InsertSlice(_Slice):
    names: ClassVar[tuple[str, ...]] = ("tensor.insert_slice",)
    first_list = 2

    @property
    def dest(self) -> Val:
        return self.operands[1]


class _Tiling(_WithSource):
    def __init__(self, program: Program, op: Op) -> None:
        super().__init__(program, op)
        require(op.results, f"this {op.name} works on memrefs")
        self.dest = self.operands[1]
        self.inner_dims_pos = op.integers("inner_dims_pos")
        dynamic = static.extents(op, "static_inner_tiles").count(None)
        self.tiles = mixed(program, op, "static_inner_tiles", op.operands[len(op.operands) - dynamic :])
        self.padding_value = self.operands[2] if len(op.operands) - dynamic == 3 else None
        outer_rank = min(self.source.rank, self.dest.rank)
        self.outer_dims_perm = op.integers("outer_dims_perm") or tuple(range(outer_rank))
        """The identity if the op has none."""


class Pack(_Tiling):
    names = ("linalg.pack",)


class Unpack(_Tiling):
    names = ("linalg.unpack",)


class Cast(_WithSource):
    names = ("tensor.cast", "memref.cast")


class Dim(_WithSource):
    names = ("tensor.dim", "memref.dim")


class Empty(Valid):
    names = ("tensor.empty",)


class Constant(AnyOp):
    names = ("arith.constant",)


class Structured(Valid):
    """A linalg op with a body, named or generic."""

    names: ClassVar[tuple[str, ...]] = ("linalg.*",)

    @classmethod
    def fits(cls, op: Op) -> bool:
        if "linalg.*" in cls.names:
            return op.name.startswith("linalg.") and bool(op.regions)
        return op.name in cls.names

    @property
    def inits(self) -> list[Val]:
        groups = self.op.operand_groups()
        count = len(groups[1]) if groups else len(self.body[-1].operands)
        return self.operands[len(self.operands) - count :]

    @property
    def inputs(self) -> list[Val]:
        return self.operands[: len(self.operands) - len(self.inits)]


@lru_cache(maxsize=1024)
def listed_maps(attribute: str) -> tuple[AffineMap, ...]:
    return tuple(map(affine_map, elements(attribute)))


def iterators_of(generic: Op) -> list[str]:
    return re.findall(r"<(\w+)>", generic.attribute("iterator_types") or "")


class Generic(Structured):
    names = ("linalg.generic",)

    @property
    def maps(self) -> list[AffineMap]:
        return list(listed_maps(self.attribute("indexing_maps") or "[]"))

    @property
    def iterators(self) -> list[str]:
        """`parallel` or `reduction` for each loop."""
        return iterators_of(self.op)


class Fill(Structured):
    names = ("linalg.fill",)

    @property
    def value(self) -> Val:
        return self.operands[0]

    @property
    def dest(self) -> Val:
        return self.operands[1]


class Transpose(Structured, _WithSource):
    names = ("linalg.transpose",)

    @property
    def dest(self) -> Val:
        return self.operands[1]

    @property
    def permutation(self) -> tuple[int, ...]:
        return self.op.integers("permutation")


View = TypeVar("View", bound=AnyOp)
Fact = TypeVar("Fact")


def view_of(kind: type[View], program: Program, op: Op) -> View:
    """Every pattern at an op views it and its producers, so the latest views are kept."""
    views = _views(program, program.revision, op.id)
    if kind not in views:
        views[kind] = kind(program, op)
    return cast(View, views[kind])


@lru_cache(maxsize=128)
def _views(_program: Program, _revision: int, _op: int) -> dict[type[AnyOp], AnyOp]:
    return {}


def once_per_view(fact: Callable[[View], Fact]) -> Callable[[View], Fact]:
    """Keep a function's result on the view, where the other patterns at that op find it."""

    @wraps(fact)
    def kept(view: View) -> Fact:
        if fact not in view.facts:
            view.facts[fact] = fact(view)
        return cast(Fact, view.facts[fact])

    return kept


def producer(value: Val, *kinds: type[View]) -> View:
    """The op that yields a value, as the first of these views that fits. Refuses if none does."""
    op = value.op
    for kind in kinds:
        if op and kind.fits(op):
            # A rewrite would run the region again at its root, where memory may differ.
            if issubclass(kind, Pad) and not is_pure(value.program, op):
                refuse(f"the region of {value} may read or write memory")
            return view_of(kind, value.program, op)
    found = f"comes from {op.name}, not from" if op else "is an argument, not the result of"
    wanted = _spelled_kinds(kinds, value.type.startswith("memref"))  # type: ignore[arg-type]
    raise Unrelated(f"{value} {found} {wanted}")


@lru_cache(maxsize=256)
def _spelled_kinds(kinds: tuple[type[AnyOp], ...], on_memrefs: bool) -> str:
    wanted = [name for kind in kinds for name in kind.names]
    dialects = ("memref." if on_memrefs else "tensor.", "linalg.", "arith.")
    return " or ".join([name for name in wanted if name.startswith(dialects)] or wanted)


def maybe_producer(value: Val, *kinds: type[View]) -> View | None:
    try:
        return producer(value, *kinds)
    except Refused:
        return None


def users(value: Val) -> list[AnyOp]:
    """In the order of the text."""
    program, found = value.program, value.program.users(value.id)
    return [AnyOp(program, op) for op in (sorted(found, key=program.position) if found[1:] else found)]
