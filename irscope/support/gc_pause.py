"""Keeps Python's cycle collector away from whole models, whose records hold no cycles."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager

_MANY_OBJECTS = 20_000
may_freeze = False
"""Set in irscope's own processes. Freezing would keep a script's garbage, and its closed documents, alive."""


@contextmanager
def paused_collector() -> Iterator[None]:
    """Pause collection, and exempt a large batch of new objects from later passes."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if may_freeze and gc.get_count()[0] > _MANY_OBJECTS:
            gc.freeze()
        if was_enabled:
            gc.enable()
