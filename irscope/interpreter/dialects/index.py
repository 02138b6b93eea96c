"""The index dialect, on a 64-bit target. Each op runs as its counterpart in arith."""

import re
from typing import Any

from msgspec.structs import replace

from irscope.interpreter.interpreter import Interpreter
from irscope.interpreter.operands import attribute
from irscope.interpreter.registry import Operands, handler_of, impl
from irscope.interpreter.values import Data
from irscope.ir.ops import Op

_COUNTERPARTS = {
    **{f"index.{name}": f"arith.{name}i" for name in ("add", "sub", "mul", "and", "or", "xor", "shl")},
    **{
        f"index.{name}{sign}": f"arith.{name}{sign}i"
        for name in ("div", "ceildiv", "rem", "max", "min", "shr")
        for sign in "su"
    },
    "index.floordivs": "arith.floordivsi",
    "index.casts": "arith.index_cast",
    "index.castu": "arith.index_castui",
    "index.constant": "arith.constant",
    "index.bool.constant": "arith.constant",
}
_PREDICATES = ("eq", "ne", "slt", "sle", "sgt", "sge", "ult", "ule", "ugt", "uge")


@impl(*_COUNTERPARTS, reads="value")
def as_arith(interp: Interpreter, op: Op, operands: Operands) -> Any:
    name = _COUNTERPARTS[op.name]
    return handler_of(name)(interp, replace(op, name=name), operands)


@impl("index.cmp", reads="pred")
def compare(interp: Interpreter, op: Op, operands: Operands) -> Any:
    predicate = _PREDICATES.index(re.findall(r"\w+", attribute(op, "pred"))[-1])
    return handler_of("arith.cmpi")(interp, replace(op, properties=f"predicate = {predicate}"), operands)


@impl("index.sizeof")
def size_of(interp: Interpreter, op: Op, operands: Operands) -> Data:
    return Data.index(64)
