"""What an edit is, and the kinds that there are."""

from collections.abc import Callable
from enum import StrEnum
from typing import NamedTuple

from irscope.variations import records
from irscope.variations.sketch import Dim, Sketch, Slot, groups_of


class Kind(StrEnum):
    """In the order in which they are tried. Each value names what a case may lack."""

    DYNAMIC = "a dynamic size"
    UNIT = "a size of 1"
    STRIDE = "a stride"
    RUN_TIME_VALUE = "a padding value known only at run time"
    UNTILED = "an untiled dim that is padded or sliced"
    LAYOUT = "a strided layout"
    RANK = "another rank"
    PARTIAL_TILE = "a size that is not a multiple of its tile"
    BODY = "a body that yields a value from outside"
    PERMUTATION = "a permutation"
    LATE = "a size that is computed later in the block"
    LOW = "low padding"
    ATTRIBUTE = "a discardable attribute"
    DYNAMIC_TILE = "a dynamic tile"
    INDEXED_VALUE = "a padding value that depends on the index"
    OFFSET = "an offset"
    SECOND_USE = "a second use"
    DEST = "a dest of another size"
    RANK_REDUCING = "a rank-reducing slice"
    VALUE = "another padding value"
    SIZE = "another size"
    NOFOLD = "nofold"
    SCALABLE = "a scalable tile"
    ELEMENT = "another element type"
    ENCODING = "an encoding"
    OPERAND = "an amount given as an operand"
    GENERIC = "a named op as linalg.generic"
    SIMPLER = records.SIMPLER


class Edit(NamedTuple):
    kind: Kind
    words: str
    """A clause that can follow "if"."""
    apply: Callable[[Sketch], object]
    """Changes a copy of the sketch that the edit was listed for. May raise CannotVary."""


def slot_words(sketch: Sketch, slot: Slot) -> str:
    if isinstance(slot, Dim):
        return slot.value if slot.dim is None else f"dim {slot.dim} of {slot.value}"
    node = sketch.node(slot.node)
    noun = groups_of(node.view)[slot.group].noun.removeprefix("dynamic ")
    dim = node.integers("inner_dims_pos")[slot.place] if slot.group == "inner_tiles" else slot.place
    return f"the {noun} of dim {dim} of {node.label}"
