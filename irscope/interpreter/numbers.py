"""MLIR's scalar types as NumPy holds them. Integers are kept sign-extended, so a true i1 is -1."""

from functools import lru_cache
from importlib import import_module
from typing import Any

import numpy as np

from irscope.interpreter.faults import Unsupported
from irscope.ir.types import bit_width, element_type, is_integer

Array = np.ndarray[Any, np.dtype[Any]]

_FLOATS = {
    "f16": "float16",
    "f32": "float32",
    "f64": "float64",
    "bf16": "bfloat16",
    "f8E4M3": "float8_e4m3",
    "f8E4M3FN": "float8_e4m3fn",
    "f8E4M3FNUZ": "float8_e4m3fnuz",
    "f8E5M2": "float8_e5m2",
    "f8E5M2FNUZ": "float8_e5m2fnuz",
    "f8E4M3B11FNUZ": "float8_e4m3b11fnuz",
    "f8E3M4": "float8_e3m4",
    "f8E8M0FNU": "float8_e8m0fnu",
    "f6E2M3FN": "float6_e2m3fn",
    "f6E3M2FN": "float6_e3m2fn",
    "f4E2M1FN": "float4_e2m1fn",
}
_ROUNDINGS_ALLOWED = 4


class Element:
    def __init__(self, name: str) -> None:
        self.name = name
        self.is_float = name in _FLOATS
        self.dtype: np.dtype[Any]
        self.epsilon = 0.0
        self.has_nan = self.has_infinity = False
        if self.is_float:
            # ml_dtypes takes longer to import than most checks take to run, so only its own types pay.
            library = import_module("numpy" if name in ("f16", "f32", "f64") else "ml_dtypes")
            self.dtype = np.dtype(getattr(library, _FLOATS[name]))
            self.limits = library.finfo(self.dtype)
            self.bits = int(self.limits.bits)
            self.epsilon = float(self.limits.eps)
            self.has_nan = self.bits >= 8
            self.has_infinity = "FN" not in name
        elif is_integer(name) and 0 < (bits := bit_width(name) or 0) <= 64:
            self.bits = bits
            self.dtype = np.dtype(f"int{max(8, 1 << (self.bits - 1).bit_length())}")
        else:
            raise Unsupported(f"the type {name} is not supported")

    def cast(self, values: Any) -> Array:
        """Rounds a float, or wraps an integer, to this type."""
        array = np.asarray(values).astype(self.dtype, copy=False)
        spare = 0 if self.is_float else self.dtype.itemsize * 8 - self.bits
        return np.asarray((array << spare) >> spare) if spare else array

    def from_bits(self, bits: Any) -> Array:
        raw = np.asarray(bits).astype(f"u{self.dtype.itemsize}", copy=False)
        if self.is_float and self.bits < 8:
            raw = np.asarray(raw & np.uint8((1 << self.bits) - 1))
        return self.cast(raw.view(self.dtype))

    def unsigned(self, values: Array) -> Array:
        return np.asarray(values.astype(np.uint64) & np.uint64((1 << self.bits) - 1))

    def spell(self, value: Any) -> str:
        if self.is_float:
            return str(np.float32(value) if self.bits <= 32 else value)
        return str(self.unsigned(np.asarray(value)) if self.bits == 1 or self.name[0] == "u" else value)


@lru_cache(maxsize=8192)
def element_of(type_text: str) -> Element:
    """A scalar type itself, or the element of a shaped one."""
    return Element(element_type(type_text))


def tolerance(rounding: float) -> float:
    """The relative error allowed after arithmetic with this epsilon."""
    # Reordered f64 cannot be run again in a wider type, so it gets more room.
    return max(_ROUNDINGS_ALLOWED * rounding, 1e-11)


def spell_shape(shape: tuple[int, ...]) -> str:
    return "x".join(map(str, shape)) or "a scalar"
