"""What the producers of a value prove about its sizes."""

from irscope.dialects import tensor
from irscope.ir.program import Program
from irscope.shapes.expr import UNSIGNED, ValueRef, fold
from irscope.shapes.inference import SizeInference
from irscope.shapes.polynomial import ARITHMETIC, Size
from irscope.shapes.transfer import infer, transfer_of

# How many producers to look through. The bound keeps a match cheap, and ends cycles in broken IR.
_DEPTH = 8


class ProducerSizes:
    """Gives sizes in terms of what they were made from. It lasts for one question, as the IR may change."""

    def __init__(self, program: Program) -> None:
        self._program = program
        self._inferred: dict[int, SizeInference] = {}
        self._known: dict[tuple[int, int | None, int], Size] = {}

    def size(self, leaf: ValueRef | int, depth: int = _DEPTH) -> Size:
        if isinstance(leaf, int):
            return Size.of(leaf)
        if (key := (leaf.value.id, leaf.dim, depth)) not in self._known:
            try:
                found = self._produced(leaf, depth)
            except (LookupError, ValueError):
                # A broken producer proves nothing, and nor does an operator that has no normal form.
                found = Size.unknown(leaf)
            self._known[key] = Size(found.terms, leaf.value) if leaf.dim is None else found
        return self._known[key]

    def _produced(self, leaf: ValueRef, depth: int) -> Size:
        op = self._program.producer(leaf.value.id)
        if op and op.name == "arith.constant" and leaf.value.type == "index":
            return Size.of(op.integers("value")[0])
        if not (op and depth and (transfer := transfer_of(op)) and transfer.folds):
            return Size.unknown(leaf)
        if op.id not in self._inferred:
            sizes = SizeInference(self._program, lambda index: self.size(ValueRef(index), depth - 1).number)
            infer(sizes, op)
            self._inferred[op.id] = sizes
        if (found := self._inferred[op.id].lookup(leaf)) == leaf:
            return Size.unknown(leaf)
        return fold(found, lambda inner: self.size(inner, depth - 1), self._apply)

    def _apply(self, name: str, left: Size, right: Size) -> Size:
        is_signed = name in ("divui", "ceildivui") and self._is_count(left) and self._is_count(right)
        return ARITHMETIC[UNSIGNED[name] if is_signed else name](left, right)

    def _is_count(self, size: Size) -> bool:
        """Whether it is never negative, so that an unsigned op reads it as the same number."""
        op = self._program.producer(size.value.id) if size.value else None
        return size.at_least(0) or (op is not None and op.name in tensor.Dim.names)
