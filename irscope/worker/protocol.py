"""What the client sends to the worker, and how the two refer to an object that stays there.

It imports no library, since the worker is started only once this is loaded.
"""

from typing import NamedTuple


class Kept:
    def __init__(self, key: bytes) -> None:
        """`key` is random, so that a process that replaces a lost one takes no old key for its own."""
        self.key = key


class Request(NamedTuple):
    start: Kept | None
    """What `path` starts from. None for the `Jobs`."""
    path: tuple[str, ...]
    arguments: tuple[object, ...]
    keywords: dict[str, object]
    is_apart: bool = False
    """The text has crashed the parser, so a process of its own is to parse it first."""
    released: tuple[bytes, ...] = ()
    """The keys of the kept objects that the client no longer refers to."""
