"""Reads and writes the elements of a dense constant as text, so that no number is rounded."""

import re
from collections.abc import Sequence
from math import prod

from irscope.parser.large_constants import LARGE
from irscope.rewrite.refusal import present, require
from irscope.rewrite.values import Val

_DENSE = re.compile(r"dense<(.*?)> : tensor<.*", re.DOTALL)
_ELEMENT = re.compile(r"\([^)]*\)|[^\s,\[\]]+")


def dense_body(constant: Val) -> str:
    """What stands inside `dense<...>`: one element, nested lists, or a quoted hex string."""
    return present(
        _DENSE.fullmatch(constant.constant or ""), f"the elements of {constant} are not written out"
    )[1]


def listed_elements(body: str) -> list[str]:
    return _ELEMENT.findall(body)


def require_room(characters: int) -> None:
    """A longer literal would be set aside like a model's weights, which a step cannot add to."""
    require(
        characters < LARGE, f"the constant would take {characters} characters, and the limit is {LARGE - 1}"
    )


def dense(body: str) -> str:
    literal = f"dense<{body}>"
    require_room(len(literal))
    return literal


def nested(elements: Sequence[str], shape: Sequence[int]) -> str:
    if not elements:
        return ""
    if not shape:
        return elements[0]
    span = prod(shape[1:])
    return (
        f"[{', '.join(nested(elements[at * span : (at + 1) * span], shape[1:]) for at in range(shape[0]))}]"
    )
