"""Phrases that messages share, and the characters that none may hold."""

import re

CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff]")
"""What could drive a terminal, or spoil XML, TOML or UTF-8. Tabs and newlines are text."""


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def without_controls(text: str, stand_in: str = "\ufffd") -> str:
    return CONTROL.sub(stand_in, text)
