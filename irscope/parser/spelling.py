"""Finds the name that was meant, among those one slip of the keys away."""

import re
from collections.abc import Container
from functools import lru_cache
from string import ascii_lowercase

from irscope.analysis.dominance import Dominance
from irscope.bindings.parse import has_dialect, is_registered, is_valid
from irscope.ir.ops import Op, Value

_BARE_HOMES = ("func", "builtin")
_LONGEST_NAME = 100
_LONGEST_BODY = 1000
_SHORTEST_NAME = 3
"""In letters. Shorter names, like numbered ones, are all one slip from each other."""


def slips(word: str, also: str = "") -> set[str]:
    """With a letter added, dropped or changed, or with two swapped."""
    cuts = [(word[:at], word[at:]) for at in range(len(word) + 1)]
    letters = ("", "_", *ascii_lowercase, *also)
    found = {head + letter + tail[skip:] for head, tail in cuts for letter in letters for skip in (0, 1)}
    return (found | {head + tail[1::-1] + tail[2:] for head, tail in cuts}) - {word}


@lru_cache(maxsize=1024)
def ops_like(name: str) -> list[str]:
    """The ops that an unknown name is a near miss of. A bare name may be one of func's or builtin's."""
    if is_registered(name) or len(name) > _LONGEST_NAME:
        return []
    dialect, dot, rest = name.partition(".")
    if not dot:
        bare = (slip for slip in slips(name) if any(is_registered(f"{home}.{slip}") for home in _BARE_HOMES))
        dotted = (f"{name[:at]}.{name[at + skip :]}" for at in range(1, len(name)) for skip in (0, 1))
        return sorted({*bare, *filter(is_registered, dotted)})
    dot_moved = (f"{dialect}{rest[:1]}.{rest[1:]}", f"{dialect[:-1]}.{dialect[-1:]}{rest}")
    if found := sorted(filter(is_registered, dot_moved)):
        return found
    if has_dialect(dialect):
        within = [f"{dialect}.{slip}" for slip in slips(rest, ".0123456789")]
        if found := sorted(filter(is_registered, within)):
            return found
    return sorted(filter(is_registered, (f"{slip}.{rest}" for slip in _dialects_like(dialect))))


def _dialects_like(name: str) -> list[str]:
    # Short names and families differ in their first letter by design: tpu and gpu, mhlo and chlo.
    has_kin = len(name) <= 3 or name.endswith("hlo")
    return [slip for slip in slips(name) if has_dialect(slip) and not (has_kin and slip[1:] == name[1:])]


@lru_cache(maxsize=256)
def items_like(name: str, body: str) -> list[str]:
    """For an unknown attribute or type, such as `#gpu.tread` with the body `<x>`: the names that take it."""
    dialect, dot, rest = name[1:].partition(".")
    if len(name) > _LONGEST_NAME or len(body) > _LONGEST_BODY:
        return []
    if has_dialect(dialect):
        names = [f"{name[0]}{dialect}.{slip}" for slip in slips(rest)]
    else:
        names = [f"{name[0]}{slip}{dot}{rest}" for slip in _dialects_like(dialect)]
    return sorted(other for other in names if is_valid(f"module attributes {{a.b = {other}{body}}} {{}}"))


def aliases_like(name: str, defined: Container[str]) -> list[str]:
    """Those that differ from it in more than their number."""
    alike = (name[0] + slip for slip in slips(name[1:]) if _without_digits(slip) != _without_digits(name[1:]))
    return sorted(alias for alias in alike if alias in defined)


@lru_cache(maxsize=256)
def names_like(name: str) -> frozenset[str]:
    """Those that could have been meant by an undefined name. For `%r#2` that is the group, `%r`."""
    group, mark, _ = name.partition("#")
    if mark:
        return frozenset({group})
    stem = _without_digits(name[1:])
    if not name.startswith("%") or len(stem) < _SHORTEST_NAME:
        return frozenset()
    return frozenset(f"%{slip}" for slip in slips(name[1:]) if _without_digits(slip) != stem)


def values_like(dominance: Dominance, name: str, user: Op) -> list[Value]:
    """Those that the op could use."""
    alike = (value for other in sorted(names_like(name)) for value in dominance.program.values_named(other))
    return [value for value in alike if dominance.fault(value, user) is None]


def _without_digits(name: str) -> str:
    return re.sub(r"\d", "", name)
