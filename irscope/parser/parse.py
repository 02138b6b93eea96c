"""Parses one chunk. Whatever valid text does not need is imported late, for a quick `check`."""

import re
from collections.abc import Callable

from irscope.bindings.parse import Rejected, is_valid
from irscope.ir.lexer import VALUE_NAME
from irscope.ir.program import Program
from irscope.parser.limits import CRASHING_SYNTAX
from irscope.parser.loaded import Loaded
from irscope.parser.source_map import Draft
from irscope.support.lazy_regex import regex

_INDEX_COMPUTATION = regex(rf'({VALUE_NAME}) = "?(?:affine|arith)\.(.*)')

Wanted = Callable[[str], bool] | None
"""Says, of valid text, whether its ops need be read at all."""


def parse(given: Draft, wanted: Wanted) -> Loaded:
    """With the bundled MLIR. Raises Unparsable or Rejected."""
    if CRASHING_SYNTAX not in given.text and (loaded := accepted(given, wanted)):
        return loaded
    from irscope.parser.recovery.patched import parse_refused

    return parse_refused(given, wanted)


def accepted(kept: Draft, wanted: Wanted) -> Loaded | None:
    """All that valid IR in today's syntax needs."""
    if _may_hold_affine_cycle(kept.text):
        return None
    if wanted and not wanted(kept.text) and is_valid(kept.text):
        return Loaded(Program(()), verified=True)
    from irscope.parser.records import parse_valid

    try:
        return parse_valid(kept, None)
    except Rejected:
        return None


def _may_hold_affine_cycle(text: str) -> bool:
    """Whether an index is used before it is computed. MLIR's verifier follows a cycle until it crashes."""
    for function in text.split("func.func") if "affine." in text else ():
        used: set[str] = set()
        defined: set[str] = set()
        for name, rest in _INDEX_COMPUTATION.findall(function):
            used.update(re.findall(VALUE_NAME, rest))
            if name in used and name not in defined:
                return True
            defined.add(name)
    return False
