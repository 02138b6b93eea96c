"""Finds the rule that can explain a rejected op. MLIR alone decides that it is rejected."""

import re
from collections.abc import Callable

from irscope.analysis import tiling_rules, view_rules
from irscope.analysis.explanation import Explanation, differences
from irscope.analysis.passing_rules import passing
from irscope.analysis.roles import operand_role
from irscope.model.affine import Dim, affine_map
from irscope.model.attributes import elements
from irscope.model.ir import Op
from irscope.model.program import Program
from irscope.model.types import Shaped, shaped

_ABOUT_TYPES = re.compile(
    r"\btypes?\b|shape|\brank|\bdim(ension)?s?\b(?! id| or symbol)|\bsizes?\b|stride|layout|out-of-bounds"
    r"|(operand|result)( group starting at)? #\d+ must be|indices|cast.compatible|cast incompatible"
)
_NOT_ABOUT_TYPES = re.compile(r"requires attribute|attribute '\w+' failed|dimension id|symbol")
_OPERAND_NUMBER = re.compile(r"operand #(\d+)")

Rule = Callable[[Program, Op, Shaped, Shaped], Explanation]

_SOURCE_AND_RESULT: dict[str, Rule] = {
    "memref.cast": view_rules.cast,
    "memref.collapse_shape": view_rules.collapse,
    "memref.expand_shape": view_rules.expand,
    "memref.reinterpret_cast": view_rules.reinterpret,
    "memref.reshape": view_rules.reshape,
    "memref.subview": view_rules.extract,
    "tensor.cast": view_rules.cast,
    "tensor.collapse_shape": view_rules.collapse,
    "tensor.expand_shape": view_rules.expand,
    "tensor.extract_slice": view_rules.extract,
    "tensor.pad": tiling_rules.pad,
    "tensor.reshape": view_rules.reshape,
    "vector.shape_cast": view_rules.reshape,
}
_SOURCE_AND_DESTINATION: dict[str, Rule] = {
    "linalg.pack": tiling_rules.pack,
    "linalg.unpack": tiling_rules.pack,
    "tensor.insert_slice": view_rules.insert,
    "tensor.parallel_insert_slice": view_rules.insert,
}


INFERS_ITS_RESULT = (
    "tensor.pad",
    "tensor.collapse_shape",
    "tensor.extract_slice",
    "memref.collapse_shape",
    "memref.expand_shape",
    "memref.subview",
    "memref.reinterpret_cast",
    "tensor.expand_shape",
)


def explain(program: Program, op: Op) -> Explanation:
    """It has no lines if no rule sees a disagreement of types."""
    source, destination = (*map(shaped, op.operand_types[:2]), None, None)[:2]
    result = shaped(op.result.type) if op.results else None
    if op.opaque:
        return Explanation()
    if op.name in _SOURCE_AND_RESULT and source and result:
        return _SOURCE_AND_RESULT[op.name](program, op, source, result)
    if op.name in _SOURCE_AND_DESTINATION and source and destination:
        return _SOURCE_AND_DESTINATION[op.name](program, op, source, destination)
    why = _loop_sizes(program, op)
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


def misspelled_operands(program: Program, op: Op) -> list[int]:
    """The first use of each value under each wrong type. Types next to an opaque op are only guesses."""
    first: dict[tuple[int, str], int] = {}
    for index, (value, spelled) in enumerate(zip(program.operands(op), op.operand_types)):
        guessed = op.opaque or value.kind == "dangling" or program.ops[value.op].opaque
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


def _loop_sizes(program: Program, op: Op) -> Explanation:
    """A structured op's operands must agree on the size of each loop."""
    why = Explanation()
    maps = elements(op.attribute("indexing_maps") or "[]")
    if (
        not op.name.startswith("linalg.")
        or not op.regions
        or not all(text.startswith("affine_map<") for text in maps)
    ):
        return why
    outs = len(op.operands) - len(op.results)
    for index, result in enumerate(op.results if outs >= 0 else (), outs):
        if result.type != (destination := op.operand_types[index]):
            why.say(
                f"{result.label} is {result.type}, but must have the type of its outs value, {destination}."
            )
            why.lines += differences(result.type, destination)
    sizes: dict[int, tuple[int, str]] = {}
    for index, (text, value) in enumerate(zip(maps, program.operands(op))):
        kind, results = shaped(op.operand_types[index]), affine_map(text).results
        if kind and kind.rank != len(results):
            why.say(
                f"{value.label} has rank {kind.rank}, but its indexing map has {len(results)} results.", index
            )
            continue
        for dim, (expr, size) in enumerate(zip(results, kind.shape if kind else ())):
            if isinstance(expr, Dim) and size is not None:
                here = f"dim {dim} of {value.label}"
                known, origin = sizes.setdefault(expr.position, (size, here))
                if known != size:
                    why.say(f"Loop {expr} runs {known} times by {origin}, but {size} times by {here}.", index)
    return why
