"""What a rule has to say about an op that MLIR rejects, and the words that all rules share."""

from collections.abc import Iterable
from dataclasses import dataclass, field

from irscope.ir.types import Extent, Shaped, shaped, spell
from irscope.shapes.static_types import Extents


@dataclass
class Explanation:
    lines: list[str] = field(default_factory=list)
    operand: int | None = None
    """The operand to blame."""
    operand_types: dict[int, str] = field(default_factory=dict)
    """The types that operands should have, by index."""
    result_type: Shaped | None = None
    """The type that the result should have, where that is all that is wrong."""

    def say(self, line: str, operand: int | None = None) -> "Explanation":
        self.lines.append(line)
        if self.operand is None:
            self.operand = operand
        return self

    def same_elements(self, source: Shaped, other: Shaped, name: str = "the result") -> None:
        if source.element != other.element:
            self.say(f"The source holds {source.element}, but {name} holds {other.element}.")

    def result_should_be(self, expected: Shaped) -> "Explanation":
        # The strides of an affine_map layout are not worked out, so no type can be promised.
        if self.lines and expected.strides_and_offset():
            self.result_type = expected
            self.say(f"The result type should be {expected}.")
        return self


def has_negative(extents: Extents) -> bool:
    return any((extent or 0) < 0 for extent in extents)


def listed(extents: Iterable[Extent]) -> str:
    return f"[{', '.join(map(spell, extents))}]"


def worked(terms: Extents, sign: str, outcome: Extent) -> str:
    """`3 x 4 = 12`, or just `12` for one term."""
    steps = f" {sign} ".join(map(spell, terms))
    return f"{steps} = {spell(outcome)}" if len(terms) > 1 else spell(outcome)


def differences(found_text: str, wanted_text: str) -> list[str]:
    """How two types differ, each as "found against wanted". Empty unless both are ranked."""
    found, wanted = shaped(found_text), shaped(wanted_text)
    if not found or not wanted:
        return []
    pairs: list[tuple[str, object, object]] = [
        ("Kind", found.kind, wanted.kind),
        ("Rank", found.rank, wanted.rank),
    ]
    if found.rank == wanted.rank:
        sizes = enumerate(zip(found.shape, wanted.shape))
        pairs += ((f"Dim {dim}", spell(first), spell(second)) for dim, (first, second) in sizes)
    pairs.append(("Element type", found.element, wanted.element))
    if found.layout or wanted.layout:
        pairs.append(("Layout", found.layout or "the identity", wanted.layout or "the identity"))
    annotation = "Memory space" if found.kind == "memref" else "Encoding"
    pairs.append((annotation, found.annotation or "none", wanted.annotation or "none"))
    return [f"{name}: {first} against {second}." for name, first, second in pairs if first != second]
