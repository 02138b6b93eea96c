"""A scalar body as a formula of its arguments."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

from irscope.captions.caption import Speller, number_in
from irscope.dialects import arith
from irscope.ir.ops import Block, Op
from irscope.ir.types import shaped

_MOST_OPS, _MOST_TERMS = 32, 48
_OPERATORS = {
    "+": "addf addi add",
    "-": "subf subi sub",
    "*": "mulf muli mul",
    "/": "divf divsi div divs",
    "&": "andi",
    "|": "ori",
    "xor": "xori",
    "<<": "shli",
    ">>": "shrsi",
    "**": "powf fpowi ipowi",
    "max": "maximumf maxnumf maxsi",
    "min": "minimumf minnumf minsi",
    "abs": "absf absi",
    "neg": "negf",
}
_SPELLINGS = {name: operator for operator, names in _OPERATORS.items() for name in names.split()}
_PREDICATES = {
    "arith.cmpi": ("==", "!=", "<", "<=", ">", ">=", "ult", "ule", "ugt", "uge"),
    "arith.cmpf": (
        "false",
        *("==", ">", ">=", "<", "<=", "!=", "ord"),
        *("==", ">", ">=", "<", "<=", "!=", "uno"),
        "true",
    ),
}
_BINDING = {"select": 1, **dict.fromkeys(("==", "!=", "<", "<=", ">", ">=", "&", "|", "<<", ">>"), 2)}
_BINDING |= {"+": 3, "-": 3, "*": 4, "/": 4, "neg": 5, "**": 6}
_ATOM = 7
_CONVERSIONS = ("extf", "truncf", "extsi", "trunci", "sitofp", "fptosi", "index_cast")
_UNSIGNED_CONVERSIONS = ("extui", "uitofp")
_SCALAR_DIALECTS = ("arith", "math", "complex")


class Term(NamedTuple):
    head: str
    """An operator, a function's name, `argument`, `index`, or the text of a constant or an outer value."""
    operands: tuple["Term", ...] = ()
    place: int = -1
    """Which argument of the block, or which loop's index."""
    cast: str = ""
    """The op, if it converts its operand and keeps about its value."""
    size: int = 1

    def leaves(self, head: str) -> Iterator[int]:
        if self.head == head and not self.operands:
            yield self.place
        for operand in self.operands:
            yield from operand.leaves(head)

    @property
    def uncast(self) -> "Term":
        return self.operands[0] if self.cast else self


def argument(place: int) -> Term:
    return Term("argument", place=place)


class Body(NamedTuple):
    yielded: tuple[Term, ...]
    has_assertions: bool


def body_of(block: Block, speller: Speller) -> Body:
    """Raises ValueError for a body that is long, broken, or does more than a formula can say."""
    ops = speller.ops_in(block.id)
    if not 0 < len(ops) <= _MOST_OPS or not ops[-1].name.endswith(".yield"):
        raise ValueError("no short body")
    terms = {value.id: argument(place) for place, value in enumerate(block.arguments)}
    own = {value.id for op in ops for value in op.results}

    def term(value: int) -> Term:
        if value in terms:
            return terms[value]
        if value in own:
            raise ValueError("a use above its definition")
        return Term(speller.value(value))

    computing = [op for op in ops[:-1] if op.name != "cf.assert"]
    for op in computing:
        if len(op.results) != 1 or op.regions or op.opaque:
            raise ValueError("not a scalar op")
        constant = None if shaped(op.result.type) else number_in(op)
        terms[op.result.id] = Term(constant) if constant else _applied(op, tuple(map(term, op.operands)))
    return Body(tuple(map(term, ops[-1].operands)), len(computing) + 1 < len(ops))


def comparison(op: Op) -> str:
    """`<`, or MLIR's name for a predicate that has no sign."""
    return _PREDICATES[op.name][arith.Compare(op, op.operands).predicate]


def _applied(op: Op, operands: tuple[Term, ...]) -> Term:
    dialect, _, name = op.name.partition(".")
    size = 1 + sum(operand.size for operand in operands)
    if op.name == "linalg.index":
        return Term("index", place=op.integers("dim")[0])
    if op.name == "tensor.extract" and operands:
        return Term("[]", operands, size=size)
    if dialect not in _SCALAR_DIALECTS or size > _MOST_TERMS or not operands:
        raise ValueError("no formula")
    if name in _CONVERSIONS and op.operand_types != ("i1",):
        (source,) = operands
        is_literal = not source.operands and source.place < 0 and source.head[0] != "%"
        keeps_value = name == "index_cast" and op.result.type in ("index", "i64")
        if keeps_value or (is_literal and (name == "extf" or (name, op.result.type) == ("truncf", "f32"))):
            return source
        cast = name if name in ("extf", "extsi", "sitofp", "truncf") else ""
        return Term(op.result.type, operands, cast=cast, size=size)
    head = comparison(op) if op.name in _PREDICATES else _SPELLINGS.get(name, name)
    if head in _BINDING and len(operands) != {"select": 3, "neg": 1}.get(head, 2):
        raise ValueError("the wrong number of operands")
    if head == "select" and (extreme := _extreme(*operands)):
        return Term(extreme, operands[1:], size=size)
    return Term(head, operands, cast=name * (name in _UNSIGNED_CONVERSIONS), size=size)


def _extreme(condition: Term, chosen: Term, other: Term) -> str:
    """`a > b ? a : b` is `max`. Two constants that are rounded alike may still differ."""
    is_rounded = any(side.head[0] == "≈" for side in (chosen, other))
    if condition.head in ("<", "<=", ">", ">=") and not is_rounded:
        is_greater = condition.head[0] == ">"
        if condition.operands == (chosen, other):
            return "max" if is_greater else "min"
        if condition.operands == (other, chosen):
            return "min" if is_greater else "max"
    return ""


def spelled(term: Term, name: Callable[[int], str]) -> str:
    """With the brackets that keep the body's order of evaluation. `name` spells an argument."""

    def inner(operand: Term, least: int) -> str:
        text = spelled(operand, name)
        is_negative = not operand.operands and text.lstrip("≈")[0] == "-"
        binding = _BINDING["neg"] if is_negative else _BINDING.get(operand.head, _ATOM)
        return f"({text})" if binding < least else text

    head, operands = term.head, term.operands
    if not operands:
        return name(term.place) if head == "argument" else f"d{term.place}" if head == "index" else head
    if head == "[]":
        return f"{inner(operands[0], _ATOM)}[{', '.join(inner(index, 0) for index in operands[1:])}]"
    if head not in _BINDING:
        return f"{head}({', '.join(inner(operand, 0) for operand in operands)})"
    binding = _BINDING[head]
    if head == "select":
        return "{} ? {} : {}".format(*(inner(operand, binding + 1) for operand in operands))
    if head == "neg":
        return f"-{inner(operands[0], _ATOM)}"
    # Languages rank the comparisons and the bit operators differently, so those always get brackets.
    left, right = (
        (binding, binding + 1)
        if head in "+-*/"
        else (_ATOM, _ATOM)
        if head[0] in "&|*" or head in ("<<", ">>")
        else (3, 3)
    )
    return f"{inner(operands[0], left)} {head} {inner(operands[1], right)}"
