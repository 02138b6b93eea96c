"""Options by which a test vouches for sizes that its pass does not check."""

import re
from collections.abc import Sequence

from irscope.lit.run_lines import libraries_of

_PROMISE = re.compile(
    r"^[^/\n]*(?<![\w.@%])(vector_sizes|inner_tile_alignments|ignore_dynamic_info|assume_\w+)", re.MULTILINE
)
_PROMISING_OPTION = re.compile(
    r"(?<![\w-])-*((?:\w+-)*?(?:vector-sizes|assume)\b[\w-]*)(?![\w-]|=(?:false|0)\b)"
)
_DYNAMIC = re.compile(r"[<x]\?x")


def promise_in(text: str, flags: Sequence[str]) -> str:
    """The option by which a schedule or a flag vouches for sizes that go unchecked, if there is one."""
    schedules = "\n".join([text, *libraries_of(flags).values()])
    found = _PROMISE.search(schedules) or _PROMISING_OPTION.search(" ".join(flags))
    return found[1] if found else ""


def doubt_of_a_difference(text: str, flags: Sequence[str]) -> str:
    """Why other values may be no fault of the pass, if there is a reason."""
    promise = promise_in(text, flags) if _DYNAMIC.search(text) else ""
    return promise and f"its values differ, but perhaps only at sizes that {promise} rules out"
