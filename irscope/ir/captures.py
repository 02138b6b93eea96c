"""Finds the values that ops take from outside themselves."""

from collections.abc import Iterable

from irscope.ir.ops import Op, Value
from irscope.ir.program import defined_by


def captured_values(walk: Iterable[Op], outside: Iterable[Value] = ()) -> list[int]:
    """What these ops use and do not define, each once, in order of use. Pass them with all that they hold.

    The values in `outside` count as defined elsewhere: in broken IR an op can use its own result.
    """
    ops = list(walk)
    defined = {value.id for op in ops for value in defined_by(op)} - {value.id for value in outside}
    return list(dict.fromkeys(value for op in ops for value in op.operands if value not in defined))
