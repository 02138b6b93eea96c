"""Tells whether a branch or loop does the same on every input, so that what it skipped can never run."""

from collections.abc import Sequence

from irscope.dialects import tensor
from irscope.dialects.arith import index_constant
from irscope.interpreter.iree.workgroups import QUERIES
from irscope.ir.ops import ROOT, Op, Value
from irscope.ir.program import Program
from irscope.ir.types import is_float, shaped

_Need = tuple[int, bool]
"""A value, and whether only its shape matters."""
_COMPUTES = ("arith.", "math.", "index.", "affine.", "tensor.", "ub.", "vector.")
_LOOPS = ("scf.for", "affine.for", "scf.forall", "scf.parallel", "affine.parallel")
_BRANCHES = ("scf.if", "scf.index_switch", "cf.cond_br", "cf.switch")


class ConstantBranches:
    def __init__(self, program: Program) -> None:
        self._program = program
        self._followed: set[tuple[int, str]] = set()

    def always_goes_one_way(self, op: Op) -> bool:
        """Whether all that decides it is computed from constants and static sizes."""
        is_empty = (0 in item.shape for item in map(shaped, op.operand_types) if item)
        if op.name.startswith("linalg.") and any(is_empty):
            return True
        if op.name == "tensor.pad" and op.operand_types[0] == op.result.type and "?" not in op.result.type:
            return True
        if (pending := _deciding(op)) is None:
            return False
        seen = set(pending)
        self._followed.clear()
        while pending:
            value, shape_only = pending.pop()
            record = self._program.values[value]
            sources = self._shape_sources(record) if shape_only else self._sources(record, op)
            if sources is None:
                return False
            pending += set(sources) - seen
            seen.update(sources)
        return True

    def _sources(self, value: Value, user: Op) -> list[_Need] | None:
        op = self._program.ops[value.op]
        if value.kind != "result":
            if op.symbol and user.parent == op.id and value.block != op.blocks[0].id:
                return self._jump_sources(op, value.type)
            return self._counter_sources(value, op, user)
        if op.name in tensor.Dim.names:
            dim, shape = index_constant(self._program, op.operands[1]), shaped(op.operand_types[0])
            is_static = shape and dim is not None and shape.shape[dim : dim + 1] != (None,)
            return [] if is_static else [(op.operands[0], True), (op.operands[1], False)]
        if op.name in QUERIES:
            # Every workgroup has run, and only a kernel's operands can change how many there are.
            kernel = self._program.function_of(op) or op
            asks = any(inner.name == "hal.interface.constant.load" for inner in self._program.walk(kernel))
            return None if asks or not kernel.blocks or kernel.blocks[0].arguments else []
        if (
            op.regions
            or not op.name.startswith(_COMPUTES)
            or "dense_resource<" in op.properties
            or _is_scalable(op)
        ):
            return None
        return _whole(op.operands)

    def _jump_sources(self, function: Op, type_text: str) -> list[_Need]:
        """For an argument of a later block: every branch's condition, and all of its type that is passed."""
        if (function.id, type_text) in self._followed:
            return []
        self._followed.add((function.id, type_text))
        return [
            (operand, False)
            for op in self._program.children(function)
            for place, (operand, text) in enumerate(zip(op.operands, op.operand_types))
            if op.successors and (text == type_text or (place == 0 and op.name != "cf.br"))
        ]

    def _counter_sources(self, value: Value, loop: Op, user: Op) -> list[_Need] | None:
        """The user has met every value of a loop's counter if no input decides anything on the way to it."""
        if loop.name not in _LOOPS or value.index >= len(loop.blocks[0].arguments) - _carried(loop):
            return None
        sources: list[_Need] = []
        for outer in self._program.ancestors(user):
            if outer.name not in (*_LOOPS, *_BRANCHES, "affine.if"):
                return sources if (outer.symbol and len(outer.blocks) == 1) or outer.id == ROOT else None
            sources += _deciding(outer) or []
        return sources

    def _shape_sources(self, value: Value) -> list[_Need] | None:
        shape, op = shaped(value.type), self._program.ops[value.op]
        if shape and shape.is_static and not shape.scalable:
            return []
        if value.kind != "result" or not op.name.startswith(("tensor.", "memref.", "linalg.", "arith.")):
            return None
        # Only integers, alone or listed in a shape operand, give sizes.
        return [
            (operand, bool(shaped(text)) and not (place and op.name.endswith(".reshape")))
            for place, (operand, text) in enumerate(zip(op.operands, op.operand_types))
            if not is_float(text)
        ]


def _deciding(op: Op) -> list[_Need] | None:
    if op.name in _BRANCHES:
        return _whole(op.operands[:1])
    if op.name in _LOOPS:
        inits = 0 if op.name == "affine.parallel" else len(op.results)
        return _whole(op.operands[: len(op.operands) - inits])
    if op.name in ("affine.if", "tensor.pad", "tensor.generate"):
        return _whole(op.operands[op.name == "tensor.pad" :])
    if op.name.startswith("linalg."):
        return [(operand, True) for operand, text in zip(op.operands, op.operand_types) if shaped(text)]
    return None


def _carried(loop: Op) -> int:
    return 0 if loop.name.endswith(".parallel") else len(loop.results)


def _whole(values: Sequence[int]) -> list[_Need]:
    return [(value, False) for value in values]


def _is_scalable(op: Op) -> bool:
    shapes = (shaped(result.type) for result in op.results)
    return op.name == "vector.vscale" or any(shape.scalable for shape in shapes if shape)
