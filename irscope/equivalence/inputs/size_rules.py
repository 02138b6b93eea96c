"""What each op requires of sizes, and the sizes that it gives."""

import operator
from collections.abc import Callable, Sequence
from functools import partial, reduce

from irscope.equivalence.inputs.branch_rules import note_comparison, note_logic
from irscope.equivalence.inputs.constraints import Facts, Rule, Sizes, rule
from irscope.equivalence.inputs.terms import SYMBOLIC, Size, constraint, formula, product, total
from irscope.interpreter.affine import Operators, results_of, value_of
from irscope.interpreter.dialects.iree import PASSING, assumptions
from irscope.interpreter.dialects.tensor import reassociation
from irscope.interpreter.indexing_maps import indexing_maps
from irscope.interpreter.numbers import element_of
from irscope.interpreter.operands import (
    SLICE,
    attribute,
    filled,
    grouped,
    has_padding_value,
    kept_dims,
    mixed,
    ranked,
    symbol,
    tile_operands,
)
from irscope.ir.affine import Dim, affine_map
from irscope.ir.attributes import integers
from irscope.ir.ops import Block, Op
from irscope.ir.types import shaped

_SIGN_BIT = 1 << 63
_WIDEST_OVERFLOWED = 24
_DIVISIONS = ("mod", "floordiv", "ceildiv")
_ARITHMETIC = {"arith.addi": "+", "arith.subi": "-", "arith.muli": "*", "arith.floordivsi": "floordiv"} | {
    f"arith.{stem}{sign}i": name
    for stem, name in zip(("rem", "div", "ceildiv", "min", "max"), (*_DIVISIONS, "min", "max"))
    for sign in "su"
}


def _on_both(*names: str) -> Callable[[Rule], Rule]:
    return rule(*(f"{dialect}.{name}" for name in names for dialect in ("tensor", "memref")))


def _operators(facts: Facts) -> Operators:
    def pick(name: str, left: Size, right: Size) -> Size:
        facts.edge(left, (operator.lt, operator.gt), right)
        return formula(name, left, right)

    divisions = {name: partial(facts.tiled, name) for name in _DIVISIONS}
    return SYMBOLIC | divisions | {name: partial(pick, name) for name in ("min", "max")}


@rule("arith.constant")
def _constant(facts: Facts, op: Op) -> None:
    value, shape = attribute(op, "value"), shaped(op.result.type)
    if op.result.type == "i1":
        facts.numbers[op.result.id] = int(value == "true")
    elif op.result.type[0] == "i":
        (facts.numbers[op.result.id],) = integers(value)
    elif shape and shape.rank == 1 and shape.element[0] == "i" and len(value) < 200:
        facts.contents[op.result.id] = integers(value)


@rule("vector.vscale")
def _vscale(facts: Facts, op: Op) -> None:
    facts.numbers[op.result.id] = facts.vscale


@rule("arith.*", "math.*")
def _arithmetic(facts: Facts, op: Op) -> Sizes | None:
    if shaped(op.result.type):
        facts.equal(facts.shape(op.operands[0]), facts.shape(op.operands[-1]))
        facts.equal(facts.shape(op.operands[len(op.operands) // 2]), facts.shape(op.operands[-1]))
        return facts.shape(op.operands[-1])
    if op.name == "arith.cmpi":
        note_comparison(facts, op)
    elif op.name in ("arith.andi", "arith.ori", "arith.xori") and op.result.type == "i1":
        note_logic(facts, op)
    elif op.name in _ARITHMETIC:
        facts.numbers[op.result.id] = _operators(facts)[_ARITHMETIC[op.name]](*facts.each(op.operands))
    elif op.name.startswith(("arith.index_cast", "arith.extsi", "arith.trunci")):
        facts.alias(op.result.id, op.operands[0])
        if (bits := element_of(op.result.type).bits) < element_of(op.operand_types[0]).bits:
            # Too large as a signed number, and as an unsigned one.
            for limit in (1 << (bits - 1), 1 << bits) if bits <= _WIDEST_OVERFLOWED else ():
                facts.edge(facts.numbers[op.result.id], (operator.gt,), limit)
    return None


@rule("affine.apply", "affine.min", "affine.max")
def _affine(facts: Facts, op: Op) -> None:
    results = results_of(affine_map(attribute(op, "map")), facts.each(op.operands), _operators(facts))
    pick = _operators(facts)["min" if op.name == "affine.min" else "max"]
    facts.numbers[op.result.id] = reduce(pick, results)


@_on_both("dim")
def _dim(facts: Facts, op: Op) -> None:
    shape, (index,) = facts.shape(op.operands[0]), facts.each(op.operands[1:])
    facts.within([index], [len(shape)])
    facts.numbers[op.result.id] = shape[index] if isinstance(index, int) else None


@rule("tensor.empty", "tensor.generate", "memref.alloc", "memref.alloca", "bufferization.alloc_tensor")
@rule("tensor.splat", "flow.tensor.splat", "flow.tensor.empty")
def _allocate(facts: Facts, op: Op) -> Sizes:
    shape = filled(ranked(op.result.type), facts.each(op.operands[op.name.endswith(".splat") :]))
    facts.nonempty(*shape)
    return shape


@_on_both("cast")
@rule("tensor.bitcast", "bufferization.to_tensor", "bufferization.to_buffer", "bufferization.clone")
def _same_shape(facts: Facts, op: Op) -> Sizes:
    return facts.shape(op.operands[0])


@rule("memref.copy", "linalg.softmax", "bufferization.materialize_in_destination")
def _copy(facts: Facts, op: Op) -> Sizes:
    facts.equal(*map(facts.shape, op.operands))
    return facts.shape(op.operands[1])


@rule("tensor.extract", "memref.load", "affine.load", "tensor.insert", "memref.store", "affine.store")
def _access(facts: Facts, op: Op) -> Sizes | None:
    writes = op.name.endswith(("insert", "store"))
    source, *rest = op.operands[writes:]
    indices: Sequence[Size] = facts.each(rest)
    if mapping := op.attribute("map"):
        indices = results_of(affine_map(mapping), indices, SYMBOLIC)
    facts.within(indices, facts.shape(source))
    if op.name == "tensor.extract" and source in facts.contents and isinstance(indices[0], int):
        facts.numbers[op.result.id] = facts.contents[source][indices[0]]
    return facts.shape(source) if writes else None


@rule("tensor.from_elements")
def _from_elements(facts: Facts, op: Op) -> None:
    facts.contents[op.result.id] = facts.each(op.operands)


@_on_both("reshape")
def _reshape(facts: Facts, op: Op) -> Sizes:
    shape = facts.contents[op.operands[1]]
    facts.nonempty(*shape)
    facts.equal([product(shape)], [product(facts.shape(op.operands[0]))])
    return shape


def _collapsed(op: Op, shape: Sizes) -> Sizes:
    return tuple(product(shape[dim] for dim in group) for group in reassociation(op))


@_on_both("collapse_shape")
def _collapse(facts: Facts, op: Op) -> Sizes:
    shape = facts.shape(op.operands[0])
    if not reassociation(op):
        facts.equal(shape, [1] * len(shape))
    return _collapsed(op, shape)


@_on_both("expand_shape")
def _expand(facts: Facts, op: Op) -> Sizes:
    (shape,) = mixed(op, ["static_output_shape"], facts.each(op.operands[1:]))
    facts.nonempty(*shape)
    facts.equal(_collapsed(op, shape), facts.shape(op.operands[0]))
    return shape


@rule("tensor.concat")
def _concat(facts: Facts, op: Op) -> Sizes:
    (axis,), shapes = op.integers("dim"), [facts.shape(operand) for operand in op.operands]
    before, after = shapes[0][:axis], shapes[0][axis + 1 :]
    for shape in shapes:
        facts.equal(shape, (*before, None, *after))
    return (*before, total(shape[axis] for shape in shapes), *after)


@rule("tensor.pad")
def _pad(facts: Facts, op: Op) -> Sizes:
    low, high = mixed(op, ["static_low", "static_high"], facts.each(op.operands[1:]))
    facts.at_least(0, *low, *high)
    facts.routes[op.blocks[0].id] += [
        facts.route(constraint(size, operator.gt, 0)) for size in low + high if not isinstance(size, int)
    ]
    return tuple(total(parts) for parts in zip(low, facts.shape(op.operands[0]), high))


def _slice(facts: Facts, op: Op, whole: int, small_type: str) -> Sizes:
    offsets, sizes, strides = mixed(op, SLICE, facts.each(op.operands[whole + 1 :]))
    facts.nonempty(*sizes)
    facts.at_least(1, *strides)
    spans = [formula("*", formula("-", size, 1), stride) for size, stride in zip(sizes, strides)]
    facts.at_least(0, *offsets)
    for offset, span, size in zip(offsets, spans, facts.shape(op.operands[whole])):
        facts.at_least(total((offset, span, 1)), size)
    return tuple(sizes[dim] for dim in kept_dims(op, ranked(small_type)))


@rule("tensor.extract_slice", "memref.subview")
def _extract_slice(facts: Facts, op: Op) -> Sizes:
    return _slice(facts, op, 0, op.result.type)


@rule("tensor.insert_slice", "tensor.parallel_insert_slice")
def _insert_slice(facts: Facts, op: Op) -> Sizes:
    facts.equal(_slice(facts, op, 1, op.operand_types[0]), facts.shape(op.operands[0]))
    return facts.shape(op.operands[1])


@rule("linalg.pack", "linalg.unpack")
def _pack(facts: Facts, op: Op) -> Sizes:
    source, dest = map(facts.shape, op.operands[:2])
    plain, packed = (source, dest) if op.name == "linalg.pack" else (dest, source)
    (tiles,) = mixed(op, ["static_inner_tiles"], facts.each(tile_operands(op, op.operands)))
    facts.equal(packed[len(plain) :], tiles)
    outer = list(plain)
    for dim, tile in zip(op.integers("inner_dims_pos"), tiles):
        outer[dim] = facts.tiled("ceildiv", plain[dim], tile)
        if op.name == "linalg.pack" and not has_padding_value(op):
            facts.equal([formula("mod", plain[dim], tile)], [0])
    facts.equal([outer[dim] for dim in op.integers("outer_dims_perm")] or outer, packed)
    return dest


@rule("linalg.*")
def _structured(facts: Facts, op: Op) -> None:
    maps = indexing_maps(op)
    uses = [
        pair for mapping, value in zip(maps, op.operands) for pair in zip(mapping.results, facts.shape(value))
    ]
    loops: list[Size] = [None] * maps[0].dims
    for result, size in uses:
        if isinstance(result, Dim):
            facts.equal([loops[result.position]], [size])
            if loops[result.position] is None or isinstance(size, int):
                loops[result.position] = size
    last = [formula("-", size, 1) for size in loops]
    for result, size in uses:
        if not isinstance(result, Dim):
            with facts.usually():
                facts.within([value_of(result, last, by=SYMBOLIC)], [size])
    for value, output in zip(reversed(op.results), reversed(op.operands)):
        facts.alias(value.id, output)
    for inner in facts.program.children(op):
        if inner.name == "linalg.index":
            facts.numbers[inner.result.id] = last[inner.integers("dim")[0]]
    with facts.usually():
        facts.follow(op.blocks[0])


rule("linalg.index", "linalg.yield")(lambda facts, op: None)


def _loop(facts: Facts, op: Op, bounds: Sequence[Sequence[Size]], carried: Sequence[int]) -> None:
    body: Block = op.blocks[0]
    facts.has_loops = True
    first, guards = len(facts.constraints), []
    for counter, lower, upper, step in zip(body.arguments, *bounds):
        length = formula("-", upper, lower)
        facts.at_least(1, length)
        guards += constraint(length, operator.ge, 1)
        facts.edge(length, (operator.le,), 0)
        last = formula("*", formula("-", facts.tiled("ceildiv", length, step), 1), step)
        facts.numbers[counter.id] = formula("+", lower, last) if facts.last_iteration else lower
    for argument, result, initial in zip(body.arguments[len(bounds[0]) :], op.results, carried):
        if shaped(result.type):
            facts.alias(argument.id, initial)
            facts.alias(result.id, initial)
    facts.follow(body, guards)
    facts.usual.update(facts.constraints[first:])


@rule("scf.for")
def _for(facts: Facts, op: Op) -> None:
    _loop(facts, op, [[bound] for bound in facts.each(op.operands[:3])], op.operands[3:])


@rule("affine.for")
def _affine_for(facts: Facts, op: Op) -> None:
    *groups, carried = grouped(op, op.operands)
    bounds = [
        [reduce(SYMBOLIC[pick], results_of(affine_map(attribute(op, name)), facts.each(group), SYMBOLIC))]
        for name, pick, group in zip(("lowerBoundMap", "upperBoundMap"), ("max", "min"), groups)
    ]
    _loop(facts, op, [*bounds, op.integers("step")], carried)


@rule("scf.forall")
def _forall(facts: Facts, op: Op) -> None:
    bounds = mixed(op, ["staticLowerBound", "staticUpperBound", "staticStep"], facts.each(op.operands))
    _loop(facts, op, bounds, grouped(op, op.operands)[3])


@rule("scf.parallel")
def _parallel(facts: Facts, op: Op) -> None:
    _loop(facts, op, [facts.each(group) for group in grouped(op, op.operands)[:3]], ())


@rule("scf.forall.in_parallel")
def _in_parallel(facts: Facts, op: Op) -> None:
    facts.follow(op.blocks[0])


@rule("func.call", "util.call")
def _call(facts: Facts, op: Op) -> None:
    body = symbol(facts.program, op, "callee").blocks[0]
    for argument, operand in zip(body.arguments, op.operands):
        facts.alias(argument.id, operand)
    _returned_from(facts, op, body)


def _returned_from(facts: Facts, op: Op, body: Block) -> None:
    facts.follow(body)
    for result, returned in zip(op.results, facts.program.ops_in(body.id)[-1].operands):
        facts.alias(result.id, returned)


@rule(*PASSING, "hal.tensor.import", "hal.tensor.export", "hal.tensor.barrier", "util.optimization_barrier")
def _passed_on(facts: Facts, op: Op) -> None:
    for result, operand in zip(op.results, op.operands):
        facts.alias(result.id, operand)


@rule("hal.buffer_view.dim")
def _buffer_dim(facts: Facts, op: Op) -> None:
    facts.numbers[op.result.id] = facts.shape(op.operands[0])[op.integers("index")[0]]


@rule("util.assume.int")
def _assume(facts: Facts, op: Op) -> None:
    _passed_on(facts, op)
    for number, (case, *_) in zip(facts.each(op.operands), assumptions(op)):
        # The bounds are unsigned, so a high one lets negative numbers through.
        if case.get("umax", _SIGN_BIT) < _SIGN_BIT:
            facts.at_least(case.get("umin", 0), number)
            facts.at_least(number, case["umax"])
        elif 0 < case.get("umin", 0) < _SIGN_BIT:
            with facts.usually():
                facts.at_least(case["umin"], number)
        facts.equal([formula("mod", number, case.get("udiv"))], [0])


@rule("flow.tensor.reshape")
def _flow_reshape(facts: Facts, op: Op) -> Sizes:
    shape = filled(ranked(op.result.type), facts.each(grouped(op, op.operands)[2]))
    facts.equal([product(shape)], [product(facts.shape(op.operands[0]))])
    return shape


@rule("flow.dispatch.region")
def _dispatch_region(facts: Facts, op: Op) -> None:
    _returned_from(facts, op, op.blocks[0])
