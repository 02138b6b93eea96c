"""Turns a formula that has a model into small inputs to run."""

from collections.abc import Sequence
from contextlib import suppress
from typing import Any

import z3

from irscope.prover.outcome import Input, Number, Undecided
from irscope.prover.scalars import number_of
from irscope.prover.sides import input_name
from irscope.prover.solver import WITH_SCALARS, Model, Solver
from irscope.prover.terms import Bool, Int, all_of
from irscope.prover.values import Element, MemRef, Symbolic

_BOUNDS = (2, 4, 8, 16, 64, 512, 8192)


def smallest(solver: Solver, formula: Bool, model: Model) -> Model:
    """A model with smaller sizes than this one, if one is soon found."""
    largest = max(map(abs, integers_in(model, solver.parameters)), default=0)
    with suppress(Undecided):
        for bound in (bound for bound in _BOUNDS if bound < largest):
            if (smaller := solver.example(all_of((formula, solver.within(bound))), WITH_SCALARS)) is not None:
                return smaller
    return model


def integers_in(model: Model, terms: Sequence[Int]) -> tuple[int, ...]:
    return tuple(model.eval(term, model_completion=True).as_long() for term in terms)


def inputs_in(model: Model, inputs: Sequence[Symbolic | None], formula: Bool) -> tuple[Input, ...]:
    """With the elements that the formula reads."""
    read: dict[str, dict[tuple[int, ...], Number]] = {input_name(place): {} for place in range(len(inputs))}
    pending, seen = [formula], set[Any]()
    while pending:
        if (term := pending.pop()).get_id() not in seen and z3.is_app(term):
            seen.add(term.get_id())
            pending += term.children()
            if (name := term.decl().name()) in read and not (value := model.eval(term)).eq(term):
                value = model.eval(value, model_completion=True)
                read[name][integers_in(model, term.children())] = number_of(value)
    return tuple(_input(model, value, elements) for value, elements in zip(inputs, read.values()))


def _input(model: Model, value: Symbolic | None, read: dict[tuple[int, ...], Number]) -> Input:
    if value is None:
        return Input()
    if isinstance(value, Element):
        is_free = model.eval(value.term).eq(value.term) and not z3.is_int(value.term)
        return Input(elements=() if is_free else (((), number_of(model.eval(value.term, True))),))
    sizes, elements = integers_in(model, value.sizes), sorted(read.items())
    if isinstance(value, MemRef):
        offset, *strides = integers_in(model, (value.offset, *value.strides))
        return Input(sizes, tuple(strides), offset, tuple(elements))
    inside = (each for each in elements if all(0 <= at < size for at, size in zip(each[0], sizes)))
    return Input(sizes, elements=tuple(inside))
