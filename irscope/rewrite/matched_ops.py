"""Typed views of ops. Making one refuses if the op is opaque or invalid, so a match can trust it."""

from __future__ import annotations

from functools import cached_property
from typing import Any, ClassVar

from irscope.dialects import arith, linalg, tensor
from irscope.dialects.effects import is_pure
from irscope.dialects.view import MixedList
from irscope.ir.affine import AffineMap
from irscope.ir.ops import Op
from irscope.ir.program import Program
from irscope.rewrite.refusal import present, refuse, require
from irscope.rewrite.snippets import fault_of
from irscope.rewrite.values import Val
from irscope.shapes import static_types
from irscope.shapes.polynomial import Sizes


class AnyOp:
    """Any op, even a broken one. To view another kind, subclass `Valid` and set `names`."""

    names: ClassVar[tuple[str, ...]] = ("*",)

    def __init__(self, program: Program, op: Op) -> None:
        self.program, self.op, self.name = program, op, op.name
        self.operands = [Val(program, operand) for operand in op.operands]
        self.results = [Val(program, result.id) for result in op.results]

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

    def __repr__(self) -> str:
        return self.op.label


class Valid(AnyOp):
    """An op that passes MLIR's verifier."""

    def __init__(self, program: Program, op: Op) -> None:
        super().__init__(program, op)
        if op.opaque:
            refuse(f"the syntax of {self} could not be read")
        if op.objection and op.has_error:
            refuse(f"{self} is invalid: {op.objection.message}")
        for operand, spelled in zip(self.operands, op.operand_types):
            if operand.record.kind == "dangling":
                refuse(f"{self} uses {operand}, which is defined nowhere")
            if operand.type != spelled:
                refuse(f"{self} uses {operand} as {spelled}, but it is {operand.type}")
        if fault := fault_of(program, op):
            refuse(f"{self} is invalid: {fault}")


def _sizes(listed: MixedList[Val]) -> Sizes:
    return Sizes(listed.merged(Val.as_size))


class _WithSource(Valid):
    @cached_property
    def source(self) -> Val:
        return tensor.WithSource(self.op, self.operands).source


class Pad(_WithSource):
    names = tensor.Pad.names

    def __init__(self, program: Program, op: Op) -> None:
        super().__init__(program, op)
        pad = tensor.Pad(op, self.operands)
        self.low, self.high, self.nofold = _sizes(pad.low), _sizes(pad.high), pad.nofold
        negative = any((amount or 0) < 0 for amount in (*self.low.shape, *self.high.shape))
        require(not negative, f"{self} pads by a negative amount: low{self.low} high{self.high}")

    @cached_property
    def uniform(self) -> Val | None:
        """The padding value, if it is a constant or comes from outside a region that has no effects."""
        yielded = self.body[-1].operands[0]
        is_fixed = yielded.constant or not self.holds(yielded)
        return yielded if is_fixed and is_pure(self.program.walk(self.op)) else None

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

    names: ClassVar[tuple[str, ...]] = (*tensor.ExpandShape.names, *tensor.CollapseShape.names)

    @property
    def groups(self) -> static_types.Groups:
        return tensor.CollapseShape(self.op, self.operands).reassociation


class Expand(Reshape):
    names: ClassVar[tuple[str, ...]] = tensor.ExpandShape.names

    @property
    def output_shape(self) -> Sizes:
        return _sizes(tensor.ExpandShape(self.op, self.operands).output_shape)


class Collapse(Reshape):
    names: ClassVar[tuple[str, ...]] = tensor.CollapseShape.names


class _Slice(_WithSource):
    _declaration: ClassVar[type[tensor.ExtractSlice[Any] | tensor.InsertSlice[Any]]]

    def __init__(self, program: Program, op: Op) -> None:
        super().__init__(program, op)
        window = self._declaration(op, self.operands)
        self.offsets, self.sizes, self.strides = map(_sizes, (window.offsets, window.sizes, window.strides))
        self.kept = window.kept_dims

    @property
    def spelled(self) -> str:
        """`[offsets] [sizes] [strides]`, with operands and literals where the op has them."""
        lists = (self.offsets, self.sizes, self.strides)
        return " ".join(f"[{', '.join(size.label for size in sizes)}]" for sizes in lists)

    def is_whole(self, tensor: Val) -> bool:
        return self.offsets.all_equal(0) and self.strides.all_equal(1) and self.sizes == tensor.sizes

    @property
    def dropped(self) -> tuple[int, ...]:
        """The unit dims that a rank-reducing slice leaves out."""
        return tuple(dim for dim in range(len(self.sizes)) if dim not in self.kept)


class ExtractSlice(_Slice):
    names = ("tensor.extract_slice",)
    _declaration = tensor.ExtractSlice


class InsertSlice(_Slice):
    names: ClassVar[tuple[str, ...]] = ("tensor.insert_slice",)
    _declaration = tensor.InsertSlice

    @cached_property
    def dest(self) -> Val:
        return tensor.InsertSlice(self.op, self.operands).dest


class _Tiling(_WithSource):
    def __init__(self, program: Program, op: Op) -> None:
        super().__init__(program, op)
        require(op.results, f"this {op.name} works on memrefs")
        pack = linalg.Pack(op, self.operands)
        self.dest, self.padding_value = pack.dest, pack.padding_value
        self.tiles, self.inner_dims_pos = _sizes(pack.inner_tiles), pack.inner_dims_pos
        self.outer_dims_perm = pack.outer_dims_perm or tuple(range(min(self.source.rank, self.dest.rank)))
        """The identity if the op has none."""
        sides = self.source, self.dest
        self.plain, self.packed = sides if isinstance(self, Pack) else sides[::-1]


class Pack(_Tiling):
    names = ("linalg.pack",)


class Unpack(_Tiling):
    names = ("linalg.unpack",)


class Cast(_WithSource):
    names = tensor.Cast.names


class Dim(_WithSource):
    names = tensor.Dim.names


class Empty(Valid):
    names = ("tensor.empty",)


class Constant(AnyOp):
    names = arith.Constant.names


class Structured(Valid):
    """A linalg op with a body, named or generic."""

    names: ClassVar[tuple[str, ...]] = ("linalg.*",)

    @classmethod
    def fits(cls, op: Op) -> bool:
        return linalg.is_structured(op) if "linalg.*" in cls.names else op.name in cls.names

    def __init__(self, program: Program, op: Op) -> None:
        super().__init__(program, op)
        self._declared = linalg.Structured(op, self.operands)
        self.inputs, self.inits = list(self._declared.inputs), list(self._declared.inits)


class Generic(Structured):
    names = ("linalg.generic",)

    @property
    def maps(self) -> list[AffineMap]:
        return list(self._declared.indexing_maps or ())

    @property
    def iterators(self) -> list[str]:
        """`parallel` or `reduction` for each loop."""
        return self._declared.iterator_types


class Fill(Structured):
    names = linalg.Fill.names

    def __init__(self, program: Program, op: Op) -> None:
        super().__init__(program, op)
        fill = linalg.Fill(op, self.operands)
        self.value, self.dest = fill.value, fill.dest


class Transpose(Structured):
    names = ("linalg.transpose",)

    def __init__(self, program: Program, op: Op) -> None:
        super().__init__(program, op)
        (self.source,), (self.dest,) = self.inputs, self.inits
        self.permutation = self._declared.permutation
