"""Keeps Python's cycle collector away from whole models, whose records hold no cycles."""

import atexit
import gc
import os
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial

_MANY_OBJECTS = 20_000
may_freeze = False
"""Set in irscope's own processes. Freezing would keep a script's garbage, and its closed documents, alive."""


@contextmanager
def paused_collector() -> Iterator[None]:
    """Pause collection, and exempt a large batch of new objects from later passes."""
    was_enabled, before = gc.isenabled(), gc.get_count()[0]
    gc.disable()
    try:
        yield
    finally:
        if may_freeze and gc.get_count()[0] - before > _MANY_OBJECTS:
            gc.freeze()
        if was_enabled:
            gc.enable()


def spare_start_and_exit() -> None:
    """Imports make many objects and little garbage, and at exit there is no need to look for any."""
    # A worker's garbage may hold arrays and solvers, which must not wait so long.
    os.register_at_fork(after_in_child=partial(gc.set_threshold, *gc.get_threshold()))
    gc.set_threshold(2 * _MANY_OBJECTS, 1, 1)
    atexit.register(gc.freeze)
