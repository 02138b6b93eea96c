"""Reads and writes the elements of a dense constant as text, so that no number is rounded."""

import re
from collections.abc import Sequence
from math import prod

from irscope.patterns.refusal import present
from irscope.patterns.values import Val

_DENSE = re.compile(r"dense<(.*?)> : tensor<.*", re.DOTALL)
_ELEMENT = re.compile(r"\([^)]*\)|[^\s,\[\]]+")


def dense_body(constant: Val) -> str:
    """What stands inside `dense<...>`: one element, nested lists, or a quoted hex string."""
    return present(
        _DENSE.fullmatch(constant.constant or ""), f"the elements of {constant} are not written out"
    )[1]


def listed_elements(body: str) -> list[str]:
    return _ELEMENT.findall(body)


def nested(elements: Sequence[str], shape: Sequence[int]) -> str:
    if not shape:
        return elements[0]
    span = prod(shape[1:])
    return (
        f"[{', '.join(nested(elements[at * span : (at + 1) * span], shape[1:]) for at in range(shape[0]))}]"
    )
