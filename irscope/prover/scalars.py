"""Scalar types as z3 sorts, and their constants."""

import struct
from functools import lru_cache
from typing import Any

import z3

from irscope.ir.types import bit_width, is_integer
from irscope.prover.outcome import NotModelled, Number
from irscope.prover.terms import Term, number

_FLOATS = {"f16": (5, 11), "bf16": (8, 8), "f32": (8, 24), "f64": (11, 53)}
"""The bits of the exponent and the precision."""
SMALL_FLOATS = {
    "f8E5M2": "float8_e5m2",
    "f8E4M3FN": "float8_e4m3fn",
    "f8E5M2FNUZ": "float8_e5m2fnuz",
    "f8E4M3FNUZ": "float8_e4m3fnuz",
    "f8E8M0FNU": "float8_e8m0fnu",
    "f6E2M3FN": "float6_e2m3fn",
    "f6E3M2FN": "float6_e3m2fn",
    "f4E2M1FN": "float4_e2m1fn",
}
"""z3 has no such formats, so these are bits that can be moved, and their arithmetic is uninterpreted."""


@lru_cache(maxsize=256)
def sort_of(type_text: str) -> Any:
    if type_text == "index":
        return z3.IntSort()
    if type_text in _FLOATS:
        return z3.FPSort(*_FLOATS[type_text])
    if type_text in SMALL_FLOATS or (is_integer(type_text) and bit_width(type_text)):
        return z3.BitVecSort(bit_width(type_text))
    raise NotModelled("type", type_text)


def from_bits(type_text: str, bits: int) -> Term:
    if type_text == "index":
        return number((bits + 2**63) % 2**64 - 2**63)
    vector = z3.BitVecVal(bits, bit_width(type_text))
    if type_text not in _FLOATS:
        return vector
    value, (exponent, precision) = z3.simplify(z3.fpBVToFP(vector, sort_of(type_text))), _FLOATS[type_text]
    # z3 has one NaN, so only the usual one is modelled: a constant that is moved must keep its bits.
    if value.isNaN() and bits != (2 ** (exponent + 1) - 1) << (precision - 2):
        raise NotModelled("attribute", hex(bits))
    return value


def from_literal(type_text: str, token: str) -> Term:
    """`token` is as MLIR prints it: `true`, `-3`, `1.5e+00`, or the bits in hex."""
    if token in ("true", "false"):
        return from_bits(type_text, token == "true")
    if "x" in token or is_integer(type_text):
        return from_bits(type_text, int(token, 0))
    if type_text in SMALL_FLOATS:
        import ml_dtypes  # It takes longer to import than most proofs take.

        value = getattr(ml_dtypes, SMALL_FLOATS[type_text])(float(token))
        return from_bits(type_text, int(value.view("uint8")))
    double = z3.BitVecVal(int.from_bytes(struct.pack(">d", float(token))), 64)
    return z3.simplify(z3.fpFPToFP(z3.RNE(), z3.fpBVToFP(double, z3.Float64()), sort_of(type_text)))


def number_of(value: Term) -> Number:
    """A model's value for a scalar."""
    if not z3.is_fp(value):
        return int(value.as_signed_long() if z3.is_bv(value) else value.as_long())
    if value.isNaN():
        return float("nan")
    bits = z3.simplify(z3.fpToIEEEBV(z3.fpFPToFP(z3.RNE(), value, z3.Float64()))).as_long()
    return float(struct.unpack(">d", bits.to_bytes(8))[0])
