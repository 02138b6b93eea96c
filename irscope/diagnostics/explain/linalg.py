"""Explains a structured linalg op, a transpose or a concat whose shapes disagree."""

import re
from collections.abc import Mapping

from irscope.diagnostics.explain.explanation import Explanation, differences, listed, worked
from irscope.dialects.linalg import Structured, is_structured
from irscope.ir.affine import Binary, Dim, Expr, affine_map, dims_in
from irscope.ir.attributes import elements
from irscope.ir.ops import Op
from irscope.ir.program import Program
from irscope.ir.types import Shaped, shaped, spell
from irscope.shapes import static_types

Loops = Mapping[int, tuple[int, str]]
"""Each loop's size, and the dim that sets it."""


def loop_sizes(program: Program, op: Op, implied_maps: str) -> Explanation:
    """A structured op's operands must agree on the size of each loop."""
    why = Explanation()
    maps = elements(op.attribute("indexing_maps") or implied_maps or "[]")
    if not is_structured(op) or not all(text.startswith("affine_map<") for text in maps):
        return why
    outs = len(op.operands) - len(op.results)
    for index, result in enumerate(op.results if outs >= 0 else (), outs):
        if result.type != (destination := op.operand_types[index]):
            why.say(
                f"{result.label} is {result.type}, but must have the type of its outs value, {destination}."
            )
            why.lines += differences(result.type, destination)
    loops: dict[int, tuple[int, str]] = {}
    windows = []
    for index, (text, value) in enumerate(zip(maps, program.operands(op))):
        kind, results = shaped(op.operand_types[index]), affine_map(text).results
        if kind and kind.rank != len(results):
            why.say(
                f"{value.label} has rank {kind.rank}, but its indexing map has {len(results)} results.", index
            )
            continue
        for dim, (expr, size) in enumerate(zip(results, kind.shape if kind else ())):
            here = f"dim {dim} of {value.label}"
            if size is not None and isinstance(expr, Dim):
                known, origin = loops.setdefault(expr.position, (size, here))
                if known != size:
                    why.say(f"Loop {expr} runs {known} times by {origin}, but {size} times by {here}.", index)
            elif size is not None:
                windows.append((index, here, expr, size))
    for index, here, expr, size in windows:
        for line in _overrun(loops, here, expr, size):
            why.say(line, index)
    return why


def _overrun(loops: Loops, here: str, expr: Expr, size: int) -> list[str]:
    last = _at_last_iteration(expr, loops)
    if last is None or last < size:
        return []
    numbers = re.sub(r"\bd(\d+)", lambda dim: str(loops[int(dim[1])][0] - 1), str(expr)).replace("*", "x")
    runs = [f"d{dim} runs {loops[dim][0]} times by {loops[dim][1]}" for dim in dict.fromkeys(dims_in(expr))]
    where = f", where {' and '.join(runs)}" if runs else ""
    return [
        f"The index into {here} is {expr}{where}.",
        f"It reaches {numbers} = {last}, so that dim needs size {last + 1}, but has {size}: "
        f"pad it by {last + 1 - size}, or shrink the loops.",
    ]


def _at_last_iteration(expr: Expr, loops: Loops) -> int | None:
    """None unless it is a sum of products, over loops of known size."""
    if isinstance(expr, int):
        return expr
    if isinstance(expr, Dim):
        return loops[expr.position][0] - 1 if expr.position in loops else None
    if not isinstance(expr, Binary) or expr.operator not in ("+", "*"):
        return None
    sides = [_at_last_iteration(side, loops) for side in (expr.left, expr.right)]
    return static_types.total(sides) if expr.operator == "+" else static_types.product(sides)


def transpose(program: Program, op: Op, source: Shaped, destination: Shaped) -> Explanation:
    why, order = Explanation(), Structured(op, op.operands).permutation
    if len(order) != source.rank or not static_types.is_permutation(order):
        dims = listed(range(source.rank))
        return why.say(f"The permutation {listed(order)} must list each of the input's dims {dims} once.")
    needed = static_types.permuted(source.shape, order)
    if needed != destination.shape:
        why.say(
            f"The permutation {listed(order)} turns {listed(source.shape)} into {listed(needed)}, "
            f"but the outs value has {listed(destination.shape)}.",
            1,
        )
        inverse = static_types.inverse_permutation(order)
        if static_types.permuted(source.shape, inverse) == destination.shape:
            why.say(f"Its inverse, {listed(inverse)}, gives that: entry i names the input's dim for dim i.")
    return why


def concat(program: Program, op: Op, first: Shaped, result: Shaped) -> Explanation:
    why, along = Explanation(), op.integers("dim")
    kinds = [kind for kind in map(shaped, op.operand_types) if kind and kind.rank == result.rank]
    if len(kinds) != len(op.operands) or len(along) != 1 or not 0 <= along[0] < result.rank:
        return why
    for dim, found in enumerate(result.shape):
        sizes = [kind.shape[dim] for kind in kinds]
        if dim == along[0]:
            if static_types.conflict(needed := static_types.total(sizes), found):
                why.say(
                    f"Dim {dim}: the inputs make {worked(sizes, '+', needed)}, but the result has {found}."
                )
        elif len({*sizes, found} - {None}) > 1:
            why.say(
                f"Dim {dim} is not joined, so its sizes must be equal: "
                f"the inputs have {listed(sizes)}, and the result has {spell(found)}."
            )
    return why
