"""Explains a reshape, slice or cast whose types do not add up."""

from msgspec.structs import replace

from irscope.diagnostics.explain.explanation import Explanation, has_negative, listed, worked
from irscope.dialects import tensor
from irscope.ir.ops import Op
from irscope.ir.program import Program
from irscope.ir.types import Shaped, spell
from irscope.shapes import static_types
from irscope.support.messages import counted


def collapse(program: Program, op: Op, source: Shaped, result: Shaped) -> Explanation:
    why, groups = Explanation(), tensor.CollapseShape(op, op.operands).reassociation
    if not _covers(why, groups, source, "source"):
        return why
    _group_sizes(why, groups, source, result, "source", "result")
    gaps = [
        pair
        for pair in static_types.stride_conditions(source, groups)
        if static_types.conflict(pair.needed, pair.found)
    ]
    for pair in gaps:
        size = source.shape[pair.dim + 1]
        step = pair.needed // size if size and pair.needed is not None else None
        inner = f"dim {pair.dim + 1} spans {size} x {spell(step)} = {pair.needed}"
        why.say(f"Dim {pair.dim} needs stride {pair.needed}, since {inner}, but has stride {pair.found}.", 0)
    if gaps:
        return why.say(
            "No one stride steps through such dims: copy to a contiguous buffer, or keep them apart."
        )
    expected = static_types.collapsed_type(source, groups)
    _same_storage(why, source, result, expected)
    return why.result_should_be(expected)


def expand(program: Program, op: Op, source: Shaped, result: Shaped) -> Explanation:
    why, view = Explanation(), tensor.ExpandShape(op, op.operands)
    groups, sizes = view.reassociation, view.output_shape.static
    if not _covers(why, groups, result, "result"):
        return why
    _group_sizes(why, groups, result, source, "result", "source")
    if len(sizes) != result.rank:
        why.say(f"output_shape has {counted(len(sizes), 'size')}, but the result has rank {result.rank}.")
    else:
        _output_shape(why, program, op, sizes, result)
    if why.lines:
        why.same_elements(source, result)
        return why
    expected = static_types.expanded_type(source, groups, result.shape)
    _same_storage(why, source, result, expected)
    return why.result_should_be(expected)


def reshape(program: Program, op: Op, source: Shaped, result: Shaped) -> Explanation:
    why = Explanation()
    before, after = static_types.product(source.shape), static_types.product(result.shape)
    if static_types.conflict(before, after):
        counts = worked(source.shape, "x", before), worked(result.shape, "x", after)
        why.say(f"The source has {counts[0]} elements, but the result has {counts[1]}.")
    why.same_elements(source, result)
    return why


def extract(program: Program, op: Op, source: Shaped, result: Shaped) -> Explanation:
    why = Explanation()
    if not _within(why, op, source, "source"):
        return why
    out_of_bounds = bool(why.lines)
    offsets, sizes, steps = _slice(op)
    expected = source.with_shape(sizes)
    if source.kind == "memref":
        expected = static_types.subview_type(source, offsets, sizes, steps)
    _slice_sizes(why, sizes, result, "result")
    if result.rank == source.rank:
        _same_storage(why, source, result, expected)
        return why if out_of_bounds else why.result_should_be(expected)
    why.same_elements(source, result)
    if source.kind == "memref" and not out_of_bounds:
        why.say(f"Before any unit dim is dropped, the view is {expected}.")
    return why


def insert(program: Program, op: Op, source: Shaped, destination: Shaped) -> Explanation:
    why = Explanation()
    if _within(why, op, destination, "destination"):
        _slice_sizes(why, _slice(op)[1], source, "source", 0)
        why.same_elements(source, destination, "the destination")
    return why


def reinterpret(program: Program, op: Op, source: Shaped, result: Shaped) -> Explanation:
    why = Explanation()
    offsets, sizes, strides = _slice(op)
    if len(offsets) != 1 or len(sizes) != len(strides) or has_negative(sizes):
        return why
    expected = source.with_shape(sizes).with_strides(strides, offsets[0])
    _slice_sizes(why, sizes, result, "result")
    _same_storage(why, source, result, expected)
    return why.result_should_be(expected)


def cast(program: Program, op: Op, source: Shaped, result: Shaped) -> Explanation:
    why = Explanation(cast_obstacles(source, result))
    return why.say("A cast only trades a number for '?' or back; it moves no data.", 0) if why.lines else why


def cast_obstacles(source: Shaped, result: Shaped) -> list[str]:
    why = Explanation()
    if source.rank != result.rank:
        why.say(f"The source has rank {source.rank}, but the result has rank {result.rank}.")
    else:
        for dim, (before, after) in enumerate(zip(source.shape, result.shape)):
            if static_types.conflict(before, after):
                why.say(f"Dim {dim}: the source has {before}, but the result has {after}.")
    sound = source.shape if why.lines and not result.layout else result.shape
    _same_storage(why, source, result.with_shape(sound), source, exact=False)
    return why.lines


def _covers(why: Explanation, groups: static_types.Groups, wide: Shaped, name: str) -> bool:
    if not groups:
        if any(size != 1 for size in wide.shape):
            why.say(f"With no groups every dim of the {name} must be 1, but they are {listed(wide.shape)}.")
    elif not all(groups) or [dim for group in groups for dim in group] != list(range(wide.rank)):
        spelled = f"[{', '.join(map(listed, groups))}]"
        why.say(f"The groups {spelled} must list the {name}'s dims {listed(range(wide.rank))} in order.")
    return not why.lines


def _group_sizes(
    why: Explanation,
    groups: static_types.Groups,
    wide: Shaped,
    narrow: Shaped,
    wide_name: str,
    narrow_name: str,
) -> None:
    if len(groups) != narrow.rank:
        why.say(f"{counted(len(groups), 'group')} cannot match the {narrow_name}'s rank, {narrow.rank}.")
        return
    for dim, (group, needed) in enumerate(zip(groups, static_types.collapsed_shape(wide.shape, groups))):
        if needed != narrow.shape[dim]:
            size = worked([wide.shape[member] for member in group], "x", needed)
            why.say(
                f"Group {listed(group)} of the {wide_name} makes {size}, "
                f"but dim {dim} of the {narrow_name} is {spell(narrow.shape[dim])}."
            )


def _output_shape(
    why: Explanation, program: Program, op: Op, sizes: static_types.Shape, result: Shaped
) -> None:
    given, wanted = len(op.operands) - 1, result.shape.count(None)
    if given != wanted:
        why.say(
            f"output_shape gives {counted(given, 'run-time size')}, but the result type has {wanted} '?'."
        )
    operands = iter(enumerate(program.operands(op)[1:], 1))
    for dim, (size, found) in enumerate(zip(sizes, result.shape)):
        index, value = next(operands, (None, None)) if size is None else (None, None)
        if size != found:
            entry = value.label if value else spell(size)
            why.say(f"Dim {dim}: output_shape has {entry}, but the result has {spell(found)}.", index)
    if given != wanted:
        why.say("Write a number in output_shape for each static dim, and a value for each '?'.")


def _same_storage(
    why: Explanation, source: Shaped, result: Shaped, expected: Shaped, exact: bool = True
) -> None:
    why.same_elements(source, result)
    if source.kind != "memref":
        return
    if source.annotation != result.annotation:
        spaces = (kind.annotation or "the default" for kind in (source, result))
        why.say("The source's memory space is {}, but the result's is {}.".format(*spaces))
    needed = expected.strides_and_offset()
    # Strides that only follow from a wrong size would say the same thing twice.
    found = replace(result, shape=expected.shape if exact else result.shape).strides_and_offset()
    if needed and found and result.rank == expected.rank:
        names = (*(f"Stride of dim {dim}" for dim in range(result.rank)), "Offset")
        for name, first, second in zip(names, (*needed[0], needed[1]), (*found[0], found[1])):
            if first != second if exact else static_types.conflict(first, second):
                why.say(f"{name}: {spell(first)} is needed, but the result has {spell(second)}.")


def _slice(op: Op) -> tuple[static_types.Shape, ...]:
    """An insert spells its literals as an extract does."""
    view = tensor.ExtractSlice(op, op.operands)
    return view.offsets.static, view.sizes.static, view.strides.static


def _within(why: Explanation, op: Op, whole: Shaped, name: str) -> bool:
    """Says where a slice leaves `whole`. False if it is too malformed to say more."""
    parts = _slice(op)
    for noun, part in zip(("offset", "size", "stride"), parts):
        if len(part) != whole.rank:
            why.say(f"The {name} has rank {whole.rank}, but the slice has {counted(len(part), noun)}.")
    if why.lines or has_negative(parts[1]):
        return False
    for dim, (offset, size, step, limit) in enumerate(zip(*parts, whole.shape)):
        if offset is None or limit is None or size == 0:
            continue
        if offset >= limit:
            why.say(f"Dim {dim}: the offset is {offset}, but the {name} has only {limit}.")
        elif size is not None and step is not None and not 0 <= (last := offset + (size - 1) * step) < limit:
            terms = f"offset {offset} + (size {size} - 1) x stride {step}"
            why.say(f"Dim {dim}: the last index is {terms} = {last}, but the {name} has only {limit}.")
    return True


def _slice_sizes(
    why: Explanation, sizes: static_types.Shape, part: Shaped, name: str, operand: int | None = None
) -> None:
    if len(sizes) == part.rank:
        for dim, (size, found) in enumerate(zip(sizes, part.shape)):
            if size != found:
                why.say(f"Dim {dim}: the size is {spell(size)}, but the {name} has {spell(found)}.", operand)
    elif not static_types.reduces_to(sizes, part):
        why.say(
            f"Dropping 1s from the sizes {listed(sizes)} cannot give the {name}'s {listed(part.shape)}.",
            operand,
        )
