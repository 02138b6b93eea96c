"""The one module that names the package which supplies MLIR's Python bindings."""

from functools import cache
from typing import Any

from iree.compiler import ir

__all__ = ["context", "context_for", "ir"]


@cache
def context() -> Any:
    """The context that the process shares."""
    return _configured(ir.Context())


def context_for(text: str) -> Any:
    """A context to read `text` in. One that has seen a resource's name before would rename it."""
    return _configured(ir.Context(load_on_create_dialects=[])) if "dense_resource<" in text else context()


def _configured(fresh: Any) -> Any:
    fresh.enable_multithreading(False)
    fresh.allow_unregistered_dialects = True
    return fresh
