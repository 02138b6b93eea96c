"""Works out an encoding on concrete inputs, and holds it against the evaluator."""

import os
from copy import deepcopy
from itertools import product

import numpy as np
import z3

from irscope.interpreter import values as runtime
from irscope.interpreter.faults import UndefinedBehaviour
from irscope.interpreter.numbers import element_of
from irscope.ir.types import bit_width, is_float, shaped
from irscope.prover import memory
from irscope.prover.dialects.tensor import listed
from irscope.prover.encoder import Encoder, Problem
from irscope.prover.scalars import SMALL_FLOATS, sort_of
from irscope.prover.terms import all_of, number
from irscope.prover.values import Element, MemRef, Tensor
from tests.interpreter.support import run_function

WIDTH = int(os.environ.get("IRSCOPE_PROOF_FUZZ", "1"))
"""Multiplies the number of inputs and of mutants."""


def term_of(value, type_text):
    if type_text == "index":
        return number(int(value))
    if not is_float(type_text):
        return z3.BitVecVal(int(value), bit_width(type_text))
    if type_text in SMALL_FLOATS:
        return z3.BitVecVal(int(element_of(type_text).dtype.type(value).view("uint8")), bit_width(type_text))
    double = z3.fpBVToFP(z3.BitVecVal(int(np.float64(value).view(np.uint64)), 64), z3.Float64())
    return z3.simplify(z3.fpFPToFP(z3.RNE(), double, sort_of(type_text)))


def _indexes(sizes):
    return [[*map(number, index)] for index in product(*map(range, sizes))]


class Encoded:
    """A function's encoding. With `is_symbolic` it sees unknowns, which get their values only afterwards."""

    def __init__(self, program, function, arguments, vscale, is_symbolic, role):
        self.e = Encoder(Problem(), program, role)
        self.math, self.is_symbolic, self.given, self.functions = self.e.math, is_symbolic, [], []
        self._give(self.e.vscale(), number(vscale))
        block, self.buffers = function.regions[0][0], []
        self.inputs = [self._input(data, value.type) for data, value in zip(arguments, block.arguments)]
        self.results = self.e.run(block, self.inputs)

    def _give(self, unknown, value):
        if z3.is_const(unknown) and not z3.is_int_value(unknown):
            self.given.append((unknown, value))

    def _hidden(self, value):
        if not self.is_symbolic:
            return value
        self._give(unknown := self.math.fresh("x", value.sort()), value)
        return unknown

    def _input(self, data, type_text):
        shape = shaped(type_text)
        if not shape:
            return Element(self._hidden(term_of(data.values, type_text)), z3.BoolVal(not data.mask().any()))
        if shape.kind == "memref":
            return self._memref(data, shape)
        pairs = zip(data.shape, shape.shape)
        sizes = [number(size) if static is not None else self._hidden(number(size)) for size, static in pairs]
        items = [Element(term_of(value, shape.element)) for value in [*data.values.flat, 0]]
        places = [*map(number, data.shape)]
        return Tensor(sizes, lambda index: listed(self.e, self.math.linearized(index, places), items))

    def _memref(self, data, shape):
        view = memory.argument(self.e, name := self.math.name("memref"), shape)
        allocation, stored = memory.buffer_of(self.e, view.buffer).allocation, data.buffer.values
        self.buffers.append(data.buffer)
        pointer = 10_000 * self.buffers.index(data.buffer) + data.base
        unknowns = *view.sizes, *view.strides, view.offset, allocation.pointer, allocation.lowest
        numbers = *data.shape, *data.strides, data.offset, pointer, -data.base
        for unknown, value in zip((*unknowns, allocation.extent), (*numbers, stored.size)):
            if not any(unknown.eq(other) for other, _ in self.given):
                self._give(unknown, number(value))
        contents = term_of(0, shape.element)
        for address, value in enumerate(stored, -data.base):
            contents = z3.If(z3.Var(0, z3.IntSort()) == address, term_of(value, shape.element), contents)
        self.functions.append((z3.Function(name, z3.IntSort(), contents.sort()), contents))
        return view

    def _with_inputs(self, term):
        term = z3.substitute(term, *self.given)
        return z3.simplify(z3.substitute_funs(term, *self.functions) if self.functions else term)

    def _solved(self, formula, about=()):
        solver, formula = z3.Solver(), all_of((formula, *self.math.facts))
        mentioned = all_of((formula, *(term == term for term in about)))
        solver.add(self._with_inputs(all_of((formula, *self.math.laws(mentioned)))))
        answer = solver.check()
        assert answer != z3.unknown
        return solver.model() if answer == z3.sat else None

    def may_hold(self, formula):
        plain = self._with_inputs(formula)
        if z3.is_true(plain) or z3.is_false(plain):
            return z3.is_true(plain)
        return self._solved(formula) is not None

    def is_undefined(self):
        if self.e.role == "assume":
            return self._solved(z3.BoolVal(True)) is None
        return self.may_hold(z3.Not(all_of(self.e.problem.obligations)))

    def values(self, terms):
        """What is uninterpreted stays in them."""
        plain = [*map(self._with_inputs, terms)]
        if any(map(z3.Z3_OP_UNINTERPRETED.__eq__, (app.decl().kind() for app in _subterms(plain)))):
            model = self._solved(z3.BoolVal(True), terms)
            numbers = [(item(), model[item]) for item in model if item.arity() == 0]
            plain = [self._unrolled(z3.simplify(z3.substitute(term, *numbers))) for term in plain]
        return plain

    def _unrolled(self, term):
        for name, (fold, place) in self.e.problem.folds.items():
            for app in _subterms([term]):
                is_term = app.decl().name() == name
                if is_term or (fold.defined[place] is not None and app.decl().eq(fold.defined[place])):
                    accumulators = fold.init(app.children())
                    for loops in _indexes(self.numbers(fold.loops)):
                        accumulators = fold.step(app.children(), loops, accumulators)
                    (value,) = self.values([accumulators[place][not is_term]])
                    return self._unrolled(z3.simplify(z3.substitute(term, (app, value))))
        return term

    def numbers(self, terms):
        return tuple(value.as_long() for value in self.values(terms))

    def elements(self, value):
        """Its sizes, and each element's term and whether it is defined."""
        value = memory.read(self.e, value) if isinstance(value, MemRef) else value
        sizes = () if isinstance(value, Element) else self.numbers(value.sizes)
        items = [value] if isinstance(value, Element) else [*map(value.at, _indexes(sizes))]
        flat = self.values([part for item in items for part in item])
        return sizes, list(zip(flat[::2], flat[1::2]))


def _subterms(terms):
    seen, waiting = {}, list(terms)
    while waiting:
        if (term := waiting.pop()).get_id() not in seen:
            seen[term.get_id()] = term
            waiting += [] if z3.is_fp_value(term) else term.children()
    return seen.values()


def _evaluated(program, function, arguments, vscale, is_reference):
    """The results and then the memref arguments. None for undefined behaviour."""
    arguments = deepcopy(arguments)
    try:
        results = run_function(program, function, arguments, vscale, is_reference)
        views = [argument for argument in arguments if isinstance(argument, runtime.MemRef)]
        return [runtime.contents(value) for value in (*results, *views)]
    except UndefinedBehaviour:
        return None


def _agree(term, expected, element, may_be_either_zero):
    if element == "index":
        return (term - expected) % 2**64 == 0
    is_same = z3.BoolRef(z3.Z3_mk_eq(term.ctx_ref(), term.ast, expected.ast))
    return z3.Or(is_same, z3.fpEQ(term, expected)) if may_be_either_zero else is_same


def check(program, function, arguments, vscale=1, is_symbolic=True):
    """Asserts that what the evaluator does is among what the encoding allows. Tells if that was defined.

    The evaluator leaves more undefined in the earlier IR than in the later. One encoding serves for both,
    so it must lie between them.
    """
    earlier, later = (_evaluated(program, function, arguments, vscale, side) for side in (True, False))
    if earlier is not None:
        assumed = Encoded(program, function, arguments, vscale, is_symbolic, "assume")
        assert not assumed.is_undefined(), "only the encoding has undefined behaviour"
    encoded = Encoded(program, function, arguments, vscale, is_symbolic, "prove")
    values = [*encoded.results, *(each for each in encoded.inputs if isinstance(each, MemRef))]
    values = [memory.read(encoded.e, each) if isinstance(each, MemRef) else each for each in values]
    if encoded.is_undefined():
        return False
    assert later is not None, "only the evaluator has undefined behaviour"
    memrefs = [value.type for value in function.blocks[0].arguments if value.type.startswith("memref")]
    types = *program.ops_in(function.blocks[0].id)[-1].operand_types, *memrefs
    for place, (value, data, type_text) in enumerate(zip(values, later, types, strict=True)):
        element = shape.element if (shape := shaped(type_text)) else type_text
        sizes, items = encoded.elements(value)
        assert sizes == data.shape
        may_be_undefined = earlier[place].mask() if earlier else np.ones(sizes, bool)
        is_loose = is_float(element) and bool(data.marks & runtime.ANY_ZERO or encoded.e.problem.folds)
        rows = zip(items, data.values.flat, data.mask().flat, may_be_undefined.flat)
        for at, ((term, defined), actual, is_undefined, may_be) in enumerate(rows):
            right = z3.And(defined, _agree(term, term_of(actual, element), element, is_loose))
            allowed = z3.Not(defined) if is_undefined else z3.Or(right, z3.And(bool(may_be), z3.Not(defined)))
            assert encoded.may_hold(allowed), (
                f"element {at} of result {place} is {term} if {defined}, not {actual} if {not is_undefined}"
            )
    return True
