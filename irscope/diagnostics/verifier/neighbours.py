"""Tells an op's own fault from a complaint that only says that a neighbour is opaque, broken or absent."""

from collections.abc import Iterable, Iterator, Set
from typing import NamedTuple

from irscope.diagnostics.verifier.replica import Replica
from irscope.diagnostics.verifier.skeleton import SELF_CONTAINED, reads_neighbours
from irscope.ir.ops import FRAGMENT, NONE, ROOT, Op
from irscope.ir.program import Program
from irscope.ir.symbol_table import symbols_named
from irscope.ir.traits import Trait
from irscope.support.lazy_regex import regex

ABOUT_ITSELF = regex(
    r"(operand|result)( group starting at)? #\d+ must be|failed to satisfy constraint|requires attribute"
    r"|requires the same|operands, but found|broadcast-compatible|incompatible with return type"
)
_ABOUT_PARENT = regex(r"op expects parent op")
_ABOUT_ANCESTORS = regex(
    r"parent|enclos|surround|ancestor|nested|within|inside|must appear|dimension id|as a symbol"
    r"|symbol identifier|valid (affine )?(dim|symbol)"
)
_ABOUT_CHILDREN = regex(
    r"^(?!.*argument).*(?:terminat|child|yield|region|body|block|only|\bops?\b.*\b(op|operation)s?\b)"
)
_ABOUT_PAYLOAD = regex(r"in the body")
_ABOUT_TRAITS = regex(r"[iI]nterface|[tT]rait|dimension id|as a symbol|symbol identifier")
_ABOUT_SYMBOLS = regex(r"reference|symbol|undefined|not found|resolve")
_ABOUT_PRODUCERS = regex(r"defining op|defined by|produced by|result of|compile.time|be (a )?constant")


class Unchecked(NamedTuple):
    reason: str
    cause: int = NONE
    """The op whose mending would let this one be verified."""
    is_about_symbol: bool = False

    @staticmethod
    def needing(role: str, other: Op, is_about_symbol: bool = False) -> "Unchecked":
        if other.id == ROOT:
            return Unchecked(f"{role} is not in this fragment", NONE, is_about_symbol)
        if other.opaque:
            return Unchecked(f"{role}, {other.name}, is opaque", NONE, is_about_symbol)
        return Unchecked(f"{role}, {other.name}, did not verify", other.id, is_about_symbol)


def missing_neighbour(replica: Replica, altered: Set[int], op: Op, message: str) -> Unchecked | None:
    """None if the complaint is the op's own. `altered` are the ops that MLIR did not see as they are."""
    if _has_stand_in(replica, op) and _ABOUT_PRODUCERS.search(message):
        return Unchecked("one of its operands is not sound")
    about_body = _ABOUT_CHILDREN if reads_neighbours(op) else _ABOUT_PAYLOAD
    if about_body.search(message) and (
        op.id in replica.stand_in_owners
        or any(_has_stand_in(replica, child) for child in replica.children(op))
    ):
        return Unchecked("an operand in its body is not sound")
    if _ABOUT_TRAITS.search(message) and not ABOUT_ITSELF.search(message):
        for role, other in _neighbours_in_question(replica, op, message):
            if other.id != ROOT and not other.opaque and not other.has(Trait.REGISTERED):
                return Unchecked(f"MLIR does not know the traits of {role}, {other.name}")
    if not altered:
        return None
    for role, other in _neighbours_in_question(replica, op, message):
        if other.id in altered:
            return Unchecked.needing(role, other)
    if not (named := symbols_named(op)):
        return None
    if definition := next(_hidden_definitions(replica, altered, op, named), None):
        return Unchecked.needing("the op that holds its symbol", definition, True)
    if ROOT in altered and _ABOUT_SYMBOLS.search(message):
        return Unchecked.needing("the symbol that it names", replica.program.root, True)
    return None


def _has_stand_in(replica: Replica, op: Op) -> bool:
    return any((op.id, index) in replica.stand_ins for index in range(len(op.operands)))


def _neighbours_in_question(replica: Replica, op: Op, message: str) -> Iterator[tuple[str, Op]]:
    """The neighbours that the complaint may be about, with what each is to the op."""
    program = replica.program
    ancestors = [("an op around it", outer) for outer in program.ancestors(op)]
    producers = [("an operand's producer", program.ops[value.op]) for value in program.operands(op)]
    children = [("an op in its body", child) for child in replica.children(op)]
    if _ABOUT_PARENT.search(message):
        yield from ancestors[:1]
        return
    # What these dialects say of a neighbour is known by its words. Any other's may be worded anyhow.
    if not op.name.startswith(SELF_CONTAINED) and not ABOUT_ITSELF.search(message):
        yield from ((role, other) for role, other in (*producers, *children) if other.opaque)
    for about, neighbours in (
        (_ABOUT_CHILDREN, children),
        (_ABOUT_PRODUCERS, producers),
        (_ABOUT_ANCESTORS, ancestors),
    ):
        yield from neighbours if about.search(message) else ()


def _hidden_definitions(replica: Replica, altered: Set[int], op: Op, symbols: set[str]) -> Iterator[Op]:
    """An inert op is neither a symbol nor a symbol table, so what it holds cannot be looked up either."""
    program = replica.program
    for definition in (each for symbol in sorted(symbols) for each in program.definitions_of(symbol)):
        if definition.id in altered:
            yield definition
        elif definition.parent in altered and definition.parent != ROOT:
            yield program.ops[definition.parent]
    for outer in program.ancestors(op) if program.opaque_count else ():
        if not outer.is_function:
            yield from _naming(program.children(outer), symbols)


def _naming(ops: Iterable[Op], symbols: set[str]) -> Iterator[Op]:
    """Of an opaque op only the text is known."""
    for op in ops:
        if (
            op.opaque
            and op.text
            and not op.results
            and any(f"@{name}" in op.text[0].text for name in symbols)
        ):
            yield op


def is_cut_out(program: Program) -> bool:
    """Whether it is a fragment, or ops that stand in no function or module, as they do only in a paste."""
    if program.root.attributes == FRAGMENT:
        return True
    top = program.ops_in(program.root.blocks[0].id)
    return all(op.symbol is None and op.name != "builtin.module" for op in top)
