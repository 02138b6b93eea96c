"""`linalg.softmax`, as unknown functions of an element and of its row's maximum and sum."""

from collections.abc import Callable, Sequence
from typing import Any

import z3

from irscope.ir.ops import Op
from irscope.ir.types import element_type
from irscope.prover.elementwise import computed
from irscope.prover.encoder import Encoder, Fold
from irscope.prover.floats import result_sort
from irscope.prover.outcome import NotModelled
from irscope.prover.registry import encodes
from irscope.prover.terms import Int
from irscope.prover.values import Element, Index, Tensor


@encodes("linalg.softmax", reads=("dimension",))
def softmax(e: Encoder, op: Op, operands: Sequence[Any]) -> Tensor:
    source, dest = operands
    if not op.results or not isinstance(source, Tensor):
        raise NotModelled("op", op.name)
    (axis,), sort = op.integers("dimension"), result_sort(op)
    # The small float types of one width share a sort.
    types = " ".join(map(element_type, op.operand_types))
    e.require_same_sizes(source.sizes, dest.sizes)

    def applied(role: str, *given: Element) -> Element:
        function = z3.Function(f"softmax {types} {role}", *(each.term.sort() for each in given), sort)
        return computed(function(*(each.term for each in given)), given)

    def along_a_row(role: str, *others: Callable[[Index], Element]) -> Callable[[Index], Element]:
        def step(row: Index, place: Index, so_far: list[Element]) -> list[Element]:
            element = source.at([*row[:axis], *place, *row[axis:]])
            return [applied(role, *so_far, element, *(other(row) for other in others))]

        domain, name = [z3.IntSort()] * (len(source.sizes) - 1), e.math.name("fold")
        term, defined = (
            z3.Function(name, *domain, sort),
            z3.Function(f"{name} defined", *domain, z3.BoolSort()),
        )
        loops: tuple[Int, ...] = (source.sizes[axis],)
        start = [applied(f"{role} of nothing")]
        e.problem.folds[name] = Fold(loops, lambda row: start, step, step, [defined], None, (), False), 0
        return lambda row: Element(term(*row), defined(*row))

    largest = along_a_row("maximum")
    total = along_a_row("sum", largest)

    def at(index: Index) -> Element:
        row = [*index[:axis], *index[axis + 1 :]]
        return applied("quotient", source.at(index), largest(row), total(row))

    return Tensor(source.sizes, at)
