"""A patch to review: a new pattern that passes its test. Lesson 10 finds what is wrong with it.

irscope review samples/patch-test.mlir --patterns samples/patch.py
"""

from irscope.patterns.api import Pad, Rewrite, pattern, producer


@pattern("patch-merge-pads")
def merge_pads(outer: Pad) -> Rewrite:
    """pad(pad(x)) -> pad(x), with the amounts added."""
    inner, value = producer(outer.source, Pad), outer.value
    return lambda b: b.pad(inner.source, inner.low + outer.low, inner.high + outer.high, value)
