"""What IR may promise that no run can hold it to."""

from typing import NamedTuple

from irscope.ir.attributes import elements, entries
from irscope.ir.ops import Op


class Assumption(NamedTuple):
    text: str
    """The object of "assumes"."""
    strength: int = 0
    """Of several, the strongest is reported."""


RACE_FREE = Assumption(
    "that the iterations of a parallel loop may run in any order, though they share an element"
)


def promises_of(op: Op) -> set[str]:
    """Of a function or a call. Every attribute of the llvm dialect counts, since LLVM acts on them."""
    return {
        f"{name if text == 'unit' else f'{name} = {text}'} of {kind} {place}"
        for kind, key in (("argument", "arg_attrs"), ("result", "res_attrs"))
        for place, listed in enumerate(elements(op.attribute(key) or "[]"))
        for name, text in entries(listed[1:-1]).items()
        if name.startswith("llvm.")
    }
