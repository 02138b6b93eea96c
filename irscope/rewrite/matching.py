"""How a match gets from its root to the ops around it, as typed views."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import lru_cache
from typing import TypeVar, cast

from irscope.dialects.effects import is_pure
from irscope.ir.ops import Op
from irscope.ir.program import Program
from irscope.rewrite.matched_ops import AnyOp, Pad
from irscope.rewrite.refusal import Refused, WrongProducer, refuse
from irscope.rewrite.values import Val

View = TypeVar("View", bound=AnyOp)

_matched: ContextVar[list[Op] | None] = ContextVar("matched", default=None)


@contextmanager
def matched_producers() -> Iterator[list[Op]]:
    """Collects the producers that were of the kind wanted, so that a search can tell how far a match got."""
    found: list[Op] = []
    token = _matched.set(found)
    try:
        yield found
    finally:
        _matched.reset(token)


def view_of(kind: type[View], program: Program, op: Op) -> View:
    """Every pattern at an op views it and its producers, so the latest views are kept."""
    views = _views(program, program.revision, op.id)
    if kind not in views:
        views[kind] = kind(program, op)
    return cast(View, views[kind])


@lru_cache(maxsize=128)
def _views(_program: Program, _revision: int, _op: int) -> dict[type[AnyOp], AnyOp]:
    return {}


def producer(value: Val, *kinds: type[View]) -> View:
    """The op that yields a value, as the first of these views that fits. Refuses if none does."""
    op = value.op
    for kind in kinds:
        if op and kind.fits(op):
            if (found_so_far := _matched.get()) is not None:
                found_so_far.append(op)
            # A rewrite would run the region again at its root, where memory may differ.
            if issubclass(kind, Pad) and not is_pure(value.program.walk(op)):
                refuse(f"the region of {value} may read or write memory")
            return view_of(kind, value.program, op)
    found = f"comes from {op.name}, not from" if op else "is an argument, not the result of"
    wanted = _spelled_kinds(kinds, value.type.startswith("memref"))  # type: ignore[arg-type]
    raise WrongProducer(f"{value} {found} {wanted}", [value.id])


@lru_cache(maxsize=256)
def _spelled_kinds(kinds: tuple[type[AnyOp], ...], on_memrefs: bool) -> str:
    wanted = [name for kind in kinds for name in kind.names]
    dialects = ("memref." if on_memrefs else "tensor.", "linalg.", "arith.")
    return " or ".join([name for name in wanted if name.startswith(dialects)] or wanted)


def maybe_producer(value: Val, *kinds: type[View]) -> View | None:
    try:
        return producer(value, *kinds)
    except Refused:
        return None


def users(value: Val) -> list[AnyOp]:
    """In the order of the text."""
    program, found = value.program, value.program.users(value.id)
    return [AnyOp(program, op) for op in (sorted(found, key=program.position) if found[1:] else found)]
