"""Finds the rule that can explain a rejected op. MLIR alone decides that it is rejected."""

from collections.abc import Callable

from irscope.diagnostics.explain import linalg, pad_and_pack, reshape_and_slice
from irscope.diagnostics.explain.explanation import Explanation, differences
from irscope.diagnostics.explain.passed_values import passing
from irscope.dialects import tensor
from irscope.dialects.linalg import Pack
from irscope.dialects.roles import operand_role
from irscope.ir.ops import Op
from irscope.ir.program import Program
from irscope.ir.types import Shaped, shaped
from irscope.support.lazy_regex import regex

_ABOUT_TYPES = regex(
    r"\btypes?\b|shape|\brank|\bdim(ension)?s?\b(?! id| or symbol)|\bsizes?\b|stride|layout|out-of-bounds"
    r"|(operand|result)( group starting at)? #\d+ must be|indices|cast.compatible|cast incompatible"
)
_NOT_ABOUT_TYPES = regex(r"requires attribute|attribute '\w+' failed|dimension id|symbol")
_OPERAND_NUMBER = regex(r"operand #(\d+)")

Rule = Callable[[Program, Op, Shaped, Shaped], Explanation]

_SOURCE_AND_RESULT: dict[str, Rule] = {
    **dict.fromkeys(tensor.Cast.names, reshape_and_slice.cast),
    **dict.fromkeys(tensor.CollapseShape.names, reshape_and_slice.collapse),
    **dict.fromkeys(tensor.ExpandShape.names, reshape_and_slice.expand),
    **dict.fromkeys((*tensor.Reshape.names, "vector.shape_cast"), reshape_and_slice.reshape),
    **dict.fromkeys(("tensor.extract_slice", "memref.subview"), reshape_and_slice.extract),
    "memref.reinterpret_cast": reshape_and_slice.reinterpret,
    "tensor.concat": linalg.concat,
    "tensor.pad": pad_and_pack.pad,
}
_SOURCE_AND_DESTINATION: dict[str, Rule] = {
    **dict.fromkeys(Pack.names, pad_and_pack.pack),
    **dict.fromkeys(tensor.InsertSlice.names, reshape_and_slice.insert),
    "linalg.transpose": linalg.transpose,
}


def explain(program: Program, op: Op, implied_maps: str = "") -> Explanation:
    """It has no lines if no rule sees a disagreement of types."""
    source, destination = (*map(shaped, op.operand_types[:2]), None, None)[:2]
    result = shaped(op.result.type) if op.results else None
    if op.opaque:
        return Explanation()
    if op.name in _SOURCE_AND_RESULT and source and result:
        return _SOURCE_AND_RESULT[op.name](program, op, source, result)
    rule = _SOURCE_AND_DESTINATION.get(op.name)
    why = rule(program, op, source, destination) if rule and source and destination else Explanation()
    why = why if why.lines else linalg.loop_sizes(program, op, implied_maps)
    return why if why.lines else passing(program, op)


def is_about_types(message: str) -> bool:
    """For the errors that no rule explains."""
    words = message.partition("' op ")[2] or message
    return bool(_ABOUT_TYPES.search(words)) and not is_malformed(message)


def is_malformed(message: str) -> bool:
    return bool(_NOT_ABOUT_TYPES.search(message))


def operand_named(op: Op, message: str) -> int | None:
    match = _OPERAND_NUMBER.search(message)
    return int(match[1]) if match and int(match[1]) < len(op.operands) and not op.successors else None


def signature(program: Program, op: Op) -> str:
    """The types in play, for an error that no rule explains."""
    operands = ", ".join(
        f"{value.label}: {kind}" for value, kind in zip(program.operands(op), op.operand_types)
    )
    results = ", ".join(value.type for value in op.results)
    return f"It takes {operands or 'nothing'}, and gives {results or 'nothing'}."


def not_affine(program: Program, op: Op, index: int) -> str:
    value = program.values[op.operands[index]]
    relation = "a result" if value.kind == "result" else "an argument"
    return (
        f"{value.label} is {relation} of {program.ops[value.op].name}, which affine ops cannot see through.\n"
        "A symbol is a constant or is defined at the top level of the function; "
        "a dim may also be an affine loop's variable, or an affine.apply of such values.\n"
        "Compute it with affine.apply, or use the memref or scf op in place of this one."
    )


def misspelled_operands(program: Program, op: Op) -> list[int]:
    """The first use of each value under each wrong type. Types next to an opaque op are only guesses."""
    first: dict[tuple[int, str], int] = {}
    for index, (value, spelled) in enumerate(zip(program.operands(op), op.operand_types)):
        is_opaque_result = value.kind == "result" and program.ops[value.op].opaque
        guessed = op.opaque or value.kind == "dangling" or is_opaque_result
        if value.type != spelled and not guessed:
            first.setdefault((value.id, spelled), index)
    return list(first.values())


def misspelled_use(program: Program, op: Op, index: int) -> tuple[str, list[str]]:
    """The message and explanation for a use that spells another type than its value has."""
    value, spelled = program.values[op.operands[index]], op.operand_types[index]
    message = (
        f"use of value '{value.label}' expects different type than prior uses: '{spelled}' vs '{value.type}'"
    )
    producer = program.producer(value.id)
    origin = f"{producer.name} defines it" if producer else "it is declared"
    role = f"{operand_role(program, op, index)} of {op.name}"
    first = f"{value.label}, {role}, is spelled {spelled} here, but {origin} as {value.type}."
    mend = f"Spell it {value.type} here, or convert it to {spelled} first."
    return message, [first, *differences(spelled, value.type), mend]
