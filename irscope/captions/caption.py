"""What is said of an op, and the spelling of the values and sizes in it."""

import re
import struct
from collections.abc import Iterable, Mapping, Sequence
from typing import Literal

from msgspec import Struct

from irscope.dialects.effects import is_constant
from irscope.dialects.frontends.common import any_shaped
from irscope.dialects.view import MixedList
from irscope.ir.ops import Op
from irscope.ir.program import Program
from irscope.ir.types import Extent, as_unsigned, shaped, spell

Family = Literal["", "layout", "compute", "memory", "control"]
"""Empty for a constant, and for an op of which nothing is known. Each other is also a theme's colour."""

SIGNS: dict[Family, str] = {"layout": "⇄", "compute": "ƒ", "memory": "▤", "control": "◇"}

ELEMENTWISE = "elementwise"
"""The title of a formula that is too long for one."""

_SPLAT = re.compile(r'dense<([^\[">]{1,24})>')
_DECIMAL = re.compile(r"-?\d+\.\d+(?:[eE][+-]\d+)?")
_FLOAT_FORMATS = {"f16": "<e", "bf16": "<f", "f32": "<f", "f64": "<d"}


class Caption(Struct, frozen=True):
    title: str = ""
    """Such as `matmul` or `max(a + b, 0)`. Empty where the op's name says as much."""
    details: tuple[str, ...] = ()
    family: Family = ""
    roles: tuple[str, ...] = ()
    """What the title calls each operand, in place of the declaration's roles."""
    overwritten: tuple[int, ...] = ()
    """The places of the operands whose elements make no difference, such as a pack's dest."""
    spelled: frozenset[int] = frozenset()
    """The constants whose values the words give."""
    tells_body: bool = False
    """The words leave out nothing that the op's regions do."""
    is_elementwise: bool = False
    idiom: str = ""
    """One word for it in a list of many ops: `relu`, `softmax`, or `matmul` for any kind of that."""


class Speller:
    """Spells a constant as its value and any other value by name, and notes the constants."""

    def __init__(self, program: Program, removed: Mapping[int, list[Op]]) -> None:
        self.program, self._removed = program, removed
        self.spelled: set[int] = set()

    def ops_in(self, block: int) -> list[Op]:
        return self.program.ops_in(block) or self._removed.get(block, [])

    def constant(self, value: int) -> str | None:
        producer = self.program.producer(value)
        if producer is None or shaped(producer.result.type) or (text := number_in(producer)) is None:
            return None
        self.spelled.add(value)
        return text

    def value(self, value: int) -> str:
        return self.constant(value) or self.program.values[value].label

    def size(self, value: int) -> int | str:
        text = self.value(value)
        return int(text) if text.removeprefix("-").isdecimal() else text

    def unsigned(self, value: int) -> int | str:
        size = self.size(value)
        return as_unsigned(size, self.program.values[value].type) if isinstance(size, int) else size

    def sizes(self, mixed: MixedList[int]) -> tuple[int | str, ...]:
        return mixed.merged(self.size)


def number_in(op: Op) -> str | None:
    """The one number of a constant, scalar or splat: `0.5`, `-inf`, `true`."""
    attribute = op.attribute("value") or op.attribute("values") if is_constant(op) and not op.opaque else None
    if not attribute or len(attribute) > 200:
        return None
    text, _, type_text = attribute.partition(" : ")
    if splat := _SPLAT.fullmatch(text):
        text, type_text = splat[1], shape.element if (shape := shaped(type_text)) else ""
    if _DECIMAL.fullmatch(text):
        return _short(float(text))
    if text.startswith("0x") and (layout := _FLOAT_FORMATS.get(type_text)):
        # MLIR prints the bits of an infinity, a NaN, or a float that has no short decimal form.
        bits = int(text, 16) << 16 * (type_text == "bf16")
        return _short(struct.unpack(layout, bits.to_bytes(struct.calcsize(layout), "little"))[0])
    return text if re.fullmatch(r"-?\d+|true|false|0x\w+", text) else None


def _short(number: float) -> str:
    if number.is_integer() and 0 < abs(number) < 10**8 and float(f"{number:.6g}") != number:
        return str(int(number))
    short = f"{number:.6g}"
    return short if short == "nan" or float(short) == number else f"≈{number:.4g}"


def shape_of(type_text: str) -> tuple[Extent, ...]:
    """Raises ValueError for a type that has no rank."""
    if (shape := any_shaped(type_text)) is None:
        raise ValueError(type_text)
    return shape.shape


def by(sizes: Iterable[Extent | str]) -> str:
    """`4x?x8`. Names are set apart, since an `x` could be part of one."""
    words = [size if isinstance(size, str) else spell(size) for size in sizes]
    return (" x " if any(word[0] == "%" for word in words) else "x").join(words) or "scalar"


def listed(items: Iterable[object]) -> str:
    return ", ".join(map(str, items))


def dims(places: Sequence[int]) -> str:
    return f"dim{'s' * (len(places) != 1)} {listed(places)}"
