"""Finds the name that was meant, among those one slip of the keys away."""

import re
from functools import lru_cache
from string import ascii_lowercase

from irscope.analysis.dominance import Dominance
from irscope.mlir.parse import is_missing_from_its_dialect, is_registered
from irscope.model.ir import Op, Value

_SHORTEST_NAME = 3
"""In letters. Shorter names, like numbered ones, are all one slip from each other."""


def slips(word: str) -> set[str]:
    """With a letter added, dropped or changed, or with two swapped."""
    cuts = [(word[:at], word[at:]) for at in range(len(word) + 1)]
    letters = ("", "_", *ascii_lowercase)
    found = {head + letter + tail[skip:] for head, tail in cuts for letter in letters for skip in (0, 1)}
    return (found | {head + tail[1::-1] + tail[2:] for head, tail in cuts}) - {word}


@lru_cache(maxsize=256)
def ops_like(name: str) -> list[str]:
    """For a name that is no op of a dialect that MLIR has."""
    dialect, _, rest = name.partition(".")
    if not rest or not is_missing_from_its_dialect(name):
        return []
    return sorted(filter(is_registered, (f"{dialect}.{slip}" for slip in slips(rest))))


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
