"""Ops, blocks and values as immutable records that refer to each other by id.

Ops, blocks and values draw their ids from one counter, and an id survives every step that
leaves its owner in place.
"""

from typing import Literal

from msgspec import Struct

from irscope.ir.attributes import entries, integers, unquoted
from irscope.ir.finding import NO_OP, Finding
from irscope.ir.lexer import indent_of
from irscope.ir.traits import Trait

NONE = NO_OP
ROOT = 0
"""The id of the op that stands for the file. Its one block holds the top-level ops."""
FRAGMENT = "irscope.fragment"
"""ROOT's attribute for ops cut from a function: they obey dominance and may end in any terminator."""

Order = tuple[int, ...]
"""Sorts the ops of one block. There is always room for another between two."""

ValueKind = Literal["result", "argument", "outside", "dangling"]
"""`outside` is a fragment's input; `dangling` is used but defined nowhere. Both are arguments of ROOT."""


class Value(Struct, frozen=True, array_like=True, gc=False):
    id: int
    name: str
    """As a use spells it: `%x` or `%x#1`. Empty if the text gives it no name."""
    type: str
    op: int
    """The op that yields it, or that owns the block whose argument it is."""
    index: int
    block: int = NONE
    """The block whose argument it is."""
    kind: ValueKind = "result"

    @property
    def group(self) -> str:
        """The name that it shares with the other results of `%x:2`."""
        return self.name.partition("#")[0]

    @property
    def label(self) -> str:
        return self.name or f"{self.kind} {self.index}"


class Block(Struct, frozen=True, array_like=True, gc=False):
    id: int
    label: str
    """`^name`, or empty for an entry block that has none."""
    arguments: tuple[Value, ...]


class Piece(Struct, frozen=True, array_like=True, gc=False):
    """Whole lines of an op's own text. The ops of `block` follow them."""

    text: str
    line: int = 0
    """The first line's number in the file as given; 0 for text that a step wrote."""
    block: int = NONE


class Op(Struct, frozen=True, array_like=True, gc=False):
    id: int
    name: str
    operands: tuple[int, ...]
    operand_types: tuple[str, ...]
    """As this op spells them. In broken IR they can differ from the values' own types."""
    results: tuple[Value, ...]
    properties: str
    """The inherent attributes: what generic form prints inside `<{ }>`."""
    attributes: str
    """The discardable attributes: what generic form prints inside `{ }`."""
    regions: tuple[tuple[Block, ...], ...]
    successors: tuple[int, ...]
    parent: int
    block: int
    order: Order
    text: tuple[Piece, ...]
    """Empty for an op that custom syntax implies, such as the body of `linalg.fill`."""
    lead: str
    """The comments, blank lines and alias definitions just above it."""
    line: int
    column: int
    """Where its name stands in the file as given. A step's ops take the place of the op they replace."""
    opaque: bool = False
    """Its syntax could not be parsed: only its text, operands and results are known."""
    objection: Finding | None = None
    """What reading found wrong with it, or why it could not check it. Its `op` is NONE."""
    traits: int = 0
    """Bits of `Trait`."""

    def has(self, traits: int) -> bool:
        """Whether it has any of these."""
        return bool(self.traits & traits)

    @property
    def is_function(self) -> bool:
        """By the attribute that FunctionOpInterface requires, which an opaque function shows too."""
        return self.attribute("function_type") is not None

    @property
    def is_private(self) -> bool:
        return self.attribute("sym_visibility") == '"private"'

    @property
    def indent(self) -> str:
        return indent_of(self.text[0].text) if self.text else ""

    @property
    def leaves_region(self) -> bool:
        """Whether it is a terminator that hands control back to the op around it."""
        return self.has(Trait.TERMINATOR) and not self.successors

    @property
    def result(self) -> Value:
        return self.results[0]

    @property
    def has_error(self) -> bool:
        """Whether reading found a mistake in it. The verifier's errors are not kept here."""
        return self.objection is not None and self.objection.severity == "error"

    @property
    def blocks(self) -> list[Block]:
        return [block for region in self.regions for block in region]

    @property
    def symbol(self) -> str | None:
        name = self.attribute("sym_name")
        return None if name is None else unquoted(name)

    @property
    def label(self) -> str:
        """What a message calls it: `%x`, `@main`, or the op's name."""
        if self.results and self.result.name:
            return self.result.group
        return f"@{self.symbol}" if self.symbol else self.name

    @property
    def described(self) -> str:
        """`%x (tensor.pad)`, or just the op's name."""
        return self.name if self.label == self.name else f"{self.label} ({self.name})"

    def attribute(self, name: str) -> str | None:
        """An inherent or discardable attribute, as MLIR prints it."""
        return entries(self.properties).get(name) or entries(self.attributes).get(name)

    def integers(self, name: str) -> tuple[int, ...]:
        """The numbers in an attribute; none if it is absent."""
        return integers(self.attribute(name) or "")


def order_between(low: Order | None, high: Order | None) -> Order:
    """An order above `low` and below `high`, where None is no bound."""
    if low is None:
        return (0,) if high is None else (high[0] - 1,)
    for length in range(1, len(low) + 1):
        bumped = (*low[: length - 1], low[length - 1] + 1)
        if high is None or bumped < high:
            return bumped
    assert high is not None
    return (*low, high[len(low)] - 1) if high[: len(low)] == low else (*low, 0)
