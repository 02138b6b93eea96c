"""On tied data, a rounding error can tip a comparison or a floor, and so grow to any size."""

from collections.abc import Sequence

import numpy as np

from irscope.evaluation.data import Data
from irscope.evaluation.faults import Unsupported
from irscope.evaluation.numbers import tolerance
from irscope.model.ir import Op

_JUMPS = (
    *("math.floor", "math.ceil", "math.trunc", "math.round", "math.roundeven", "math.copysign"),
    *("math.atan2", "arith.fptosi", "arith.fptoui", "arith.remf", "arith.bitcast", "tensor.bitcast"),
)


def refuse_close_call(op: Op, operands: Sequence[Data]) -> None:
    if op.name not in (*_JUMPS, "arith.cmpf") or not (rounding := max(item.rounding for item in operands)):
        return
    if op.name == "arith.cmpf":
        left, right = (
            np.nan_to_num(item.values.astype(np.float64), posinf=1e300, neginf=-1e300) for item in operands
        )
        gap = np.abs(left - right)
        if not np.any((gap > 0) & (gap <= tolerance(rounding) * (1 + np.abs(right)))):
            return
    raise Unsupported("rounding may decide its result")
