"""What MLIR says of an op: its traits and its effects. Reading a file puts them in each record."""

from enum import IntEnum


class Trait(IntEnum):
    """The bits of `Op.traits`. An op that MLIR does not know has none of those that come with a name."""

    REGISTERED = 1 << 0
    TERMINATOR = 1 << 1
    ISOLATED_FROM_ABOVE = 1 << 2
    GRAPH_REGIONS = 1 << 3
    """The order of the ops in its regions means nothing."""
    SYMBOL_TABLE = 1 << 4
    COMMUTATIVE = 1 << 5

    KNOWN_EFFECTS = 1 << 6
    """The next bits list all of its effects, apart from those of the ops that it holds."""
    READS = 1 << 7
    WRITES = 1 << 8
    ALLOCATES = 1 << 9
    FREES = 1 << 10
    SPECULATABLE = 1 << 11
    """MLIR lets it run on any operands. `effects.is_speculatable` knows where that is too bold."""
