"""The one module that names the package which supplies MLIR's Python bindings."""

import sys
from functools import cache
from typing import Any

# The bindings import NumPy if they can, for helpers that irscope does not use. That is half their start-up.
_hides_numpy = sys.modules.setdefault("numpy", None) is None  # type: ignore[arg-type]
try:
    from iree.compiler import ir
finally:
    if _hides_numpy:
        del sys.modules["numpy"]

# Only generic ops are built and read, so no dialect's Python classes need be imported for them.
ir._globals.dialect_search_modules = []

__all__ = ["context", "ir", "new_context", "parsing_context"]


def new_context() -> Any:
    """As in iree-opt, a dialect is loaded when the parser first meets it."""
    made = ir.Context(load_on_create_dialects=[])
    made.enable_multithreading(False)
    made.allow_unregistered_dialects = True
    return made


parsing_context = cache(new_context)
"""The context that the process shares."""


@cache
def context() -> Any:
    """The same, with every dialect loaded, since to build an op loads none."""
    parsing_context().load_all_available_dialects()
    return parsing_context()
