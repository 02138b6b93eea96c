"""The one module that names the package which supplies MLIR's Python bindings."""

from functools import cache
from typing import Any

from iree.compiler import ir

__all__ = ["context", "ir"]


@cache
def context() -> Any:
    """The process's one MLIR context."""
    shared = ir.Context()
    shared.enable_multithreading(False)
    shared.allow_unregistered_dialects = True
    return shared
