"""Phrases that messages share, and the characters that none may hold."""

from collections.abc import Iterable, Sequence

from irscope.support.lazy_regex import regex

CONTROL = regex(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff]")
"""What could drive a terminal, or spoil XML, TOML or UTF-8. Tabs and newlines are text."""
_LONGEST_CHAIN = 12
_ORDINALS = ("first", "second", "third", "fourth", "fifth", "sixth", "seventh", "eighth", "ninth")


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def some_of(items: Sequence[str], most: int) -> str:
    """`a, b and 3 more`."""
    return ", ".join(items[:most]) + (f" and {len(items) - most} more" if items[most:] else "")


def truncated(text: str, width: int) -> str:
    return text if len(text) <= width else text[: width - 1] + "…"


def without_controls(text: str, stand_in: str = "\ufffd") -> str:
    return CONTROL.sub(stand_in, text)


def ordinal(index: int) -> str:
    if index < len(_ORDINALS):
        return _ORDINALS[index]
    number = index + 1
    suffix = "th" if number % 100 in (11, 12, 13) else {1: "st", 2: "nd", 3: "rd"}.get(number % 10, "th")
    return f"{number}{suffix}"


def shortened(names: list[str]) -> list[str]:
    if len(names) <= _LONGEST_CHAIN:
        return names
    half = _LONGEST_CHAIN // 2
    return [*names[:half], f"({len(names) - 2 * half} more)", *names[-half:]]


def spelled_sum(terms: Iterable[tuple[str, int]]) -> str:
    """`a * 2 - b + 1`, in the syntax of affine expressions. The constant term has an empty name."""
    text = ""
    for name, factor in sorted(terms, key=lambda term: (term[1] < 0, not term[0])):
        term = str(abs(factor)) if not name else name if abs(factor) == 1 else f"{name} * {abs(factor)}"
        text += (" - " if factor < 0 else " + ") + term if text else ("-" if factor < 0 else "") + term
    return text or "0"
