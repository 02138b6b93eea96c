"""Any linalg op on tensors, seen as a loop nest that can be built again on other loops."""

from collections.abc import Callable, Iterable, Sequence
from functools import cached_property
from typing import TypeVar

from irscope.dialects import linalg
from irscope.dialects.effects import is_pure
from irscope.ir import affine
from irscope.ir.affine import Binary, Expr, dims_in
from irscope.ir.attributes import entries
from irscope.patterns.api import (
    AffineMap,
    AnyOp,
    Builder,
    Dim,
    Fill,
    Refused,
    Rewrite,
    Size,
    Sizes,
    Structured,
    Val,
    present,
    producer,
    refuse,
    require,
    users,
)
from irscope.rewrite.refusal import WrongProducer

View = TypeVar("View", bound=AnyOp)
Index = Callable[[int], Size]
"""Gives the index of a loop, inside the body."""


class Nest:
    def __init__(self, op: Structured) -> None:
        buffers = [value for value in op.operands if value.type.startswith("memref")]
        require(op.results and not buffers, f"this {op.name} works on memrefs")
        self.op, self.operands = op, op.operands
        declared = linalg.Structured(op.op, op.operands)
        self.maps = list(present(declared.indexing_maps, f"the indexing maps of {op.name} are not known"))
        self.first_init = len(op.inputs)
        loops = range(self.maps[0].dims)
        written = [indexing.results for indexing in self.maps[self.first_init :]]
        self.reductions = [loop for loop in loops if any(affine.Dim(loop) not in out for out in written)]
        """The loops along which an element of some result is written more than once."""
        implied = ["reduction" if loop in self.reductions else "parallel" for loop in loops]
        self.iterators = declared.iterator_types or implied

    @cached_property
    def sizes(self) -> Sizes:
        """Each loop's trip count: a number if any operand gives one."""
        sizes = []
        for loop in range(len(self.iterators)):
            given = [
                operand.sizes[dim]
                for operand, indexing in zip(self.operands, self.maps)
                for dim, expr in enumerate(indexing.results)
                if expr == affine.Dim(loop)
            ]
            sizes.append(min(given, key=lambda size: not size.is_static))
        return Sizes(sizes)

    def per_loop(self, option: str, numbers: Sequence[int]) -> dict[int, int]:
        """An option with a number for each loop, by loop, without the zeros."""
        count = len(self.iterators)
        require(
            len(numbers) == count, f"{self.op} has {count} loops, and {option} has {len(numbers)} numbers"
        )
        require(any(numbers) and min(numbers) >= 0, f"{option} must be 0 or more, and not all 0")
        return {loop: number for loop, number in enumerate(numbers) if number}

    def loops_of(self, operand: int, dims: Iterable[int]) -> list[int]:
        """The loops that index these dims of an operand. Refuses unless each dim has one to itself."""
        indices, loops = self.maps[operand].results, []
        for dim in dims:
            expr = indices[dim]
            if not isinstance(expr, affine.Dim) or indices.count(expr) > 1:
                refuse(
                    f"dim {dim} of {self.operands[operand]} is indexed by {expr}, not by a loop of its own"
                )
            loops.append(expr.position)
        return loops

    def require_plain(self, loops: Iterable[int]) -> None:
        """Refuse if one of these loops is part of a compound index."""
        wanted = set(loops)
        for operand, indexing in zip(self.operands, self.maps):
            for expr in indexing.results:
                if isinstance(expr, Binary) and (shared := wanted.intersection(dims_in(expr))):
                    refuse(f"loop d{min(shared)} indexes {operand} through {expr}")

    def build(
        self,
        b: Builder,
        operands: Sequence[Val],
        indices: Sequence[Sequence[Expr]],
        iterators: Sequence[str],
        old_index: Callable[[Index, int], Size],
        masked: Sequence[int] = (),
        stale_flags: Sequence[str] = (),
    ) -> list[Val]:
        """A generic with this op's body. `old_index(new_index, loop)` gives an old loop's index.

        Past the old end of a `masked` loop, the one result stays as it is. The op that yields it
        loses the attributes named in `stale_flags`.
        """
        ends = [b.index(self.sizes[loop]) for loop in masked]

        def body(inside: Builder, arguments: list[Val]) -> list[Val]:
            yielded = inside.inline(self.op, arguments, lambda loop: old_index(inside.loop_index, loop))
            if stale_flags:
                yielded = [_without(inside, producer(yielded[0], AnyOp), stale_flags)]
            if not masked:
                return yielded
            within = inside.all_within(zip([old_index(inside.loop_index, loop) for loop in masked], ends))
            new, old = yielded[0], arguments[-1]
            return [inside.text(f"arith.select {within}, {new}, {old} : {old.type}", "masked")]

        maps = [AffineMap(len(iterators), 0, tuple(exprs)) for exprs in indices]
        results = b.generic(operands[: self.first_init], operands[self.first_init :], maps, iterators, body)
        b.heir(results[0])
        return results

    def at_some_input(self, kind: type[View], match: Callable[[int, View], Rewrite]) -> Rewrite:
        """The rewrite for the first input that comes from this kind of op and matches."""
        refusal = None
        for index, value in enumerate(self.op.inputs):
            if value.op and kind.fits(value.op):
                try:
                    return match(index, producer(value, kind))
                except Refused as refused:
                    refusal = refusal or refused
        inputs = [value.id for value in self.op.inputs]
        raise refusal or WrongProducer(f"no input of {self.op} comes from {kind.names[0]}", inputs)


class Feeder(Nest):
    """The linalg op that yields a root's source, and that a rewrite builds again at the root."""

    def __init__(self, root: AnyOp) -> None:
        source = root.operands[0]
        super().__init__(producer(source, Structured))
        require(not Fill.fits(self.op.op), f"{source} is a fill, which folds instead")
        require(is_pure(root.program.walk(self.op.op)), f"the body of {self.op} may have side effects")
        self.root, self.result = root, source.record.index
        self.init = self.first_init + self.result
        """The operand that the root's source is written to."""
        for value in self.op.results:
            for user in users(value):
                # A dim op can go on reading the old op, until it is folded.
                require(
                    user.op.id == root.op.id or Dim.fits(user.op) or self._follows_root(user),
                    f"{user} also uses {value}, and does not come after {root}",
                )

    def hand_over(
        self, b: Builder, results: list[Val], restored: Callable[[Builder, list[Val]], list[Val]]
    ) -> Val:
        """The new result for the root. Other users get theirs too, `restored` to the old layout."""
        for old, new in zip(self.op.results, restored(b, results)):
            for user in filter(self._follows_root, users(old)):
                for index in (index for index, operand in enumerate(user.operands) if operand == old):
                    b.set_operand(user, index, new := b.cast(new, old.type))
        return results[self.result]

    def _follows_root(self, user: AnyOp) -> bool:
        root = self.root.op
        around = (user.op, *user.program.ancestors(user.op))
        return any(op.block == root.block and op.order > root.order for op in around)


def _without(b: Builder, op: AnyOp, dropped: Sequence[str]) -> Val:
    attributes = {**entries(op.op.properties), **entries(op.op.attributes)}
    kept = {key: text for key, text in attributes.items() if key not in dropped}
    return b.op(op.name, op.operands, [op.result.type], kept, ["combined"]).result


def its_loops(op: Structured) -> str:
    """The hint for an option that is about loops."""
    nest = Nest(op)
    loops = (
        f"d{at}={size if size.is_static else '?'}{' (reduction)' * (kind == 'reduction')}"
        for at, (size, kind) in enumerate(zip(nest.sizes, nest.iterators))
    )
    return f"loops: {', '.join(loops) or 'none'}"


def renumbered(expr: Expr, new_loop: Callable[[int], int]) -> Expr:
    if isinstance(expr, Binary):
        return Binary(expr.operator, renumbered(expr.left, new_loop), renumbered(expr.right, new_loop))
    return affine.Dim(new_loop(expr.position)) if isinstance(expr, affine.Dim) else expr
