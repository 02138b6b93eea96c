"""Inputs and helpers that several test modules share."""

USER_PATTERNS = '''\
import ctypes
from irscope.patterns.api import Pad, pattern

@pattern("{name}")
def mine(pad: Pad):
    """pad(x) -> trouble."""
    def rewrite(b):
        {body}
    return rewrite
'''
