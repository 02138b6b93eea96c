"""What the client sends to the worker, and how the two refer to an object that stays there."""

from msgspec import Struct


class Kept(Struct, frozen=True, weakref=True):
    key: bytes
    """Random, so that a process that replaces a lost one takes no old key for its own."""


class Request(Struct):
    start: Kept | None
    """What `path` starts from. None for the `Jobs`."""
    path: tuple[str, ...]
    arguments: tuple[object, ...]
    keywords: dict[str, object]
    is_apart: bool = False
    """The text has crashed the parser, so a process of its own is to parse it first."""
    released: list[bytes] = []
    """The keys of the kept objects that the client no longer refers to."""
