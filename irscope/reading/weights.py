"""Swaps large literals for short placeholders, so that neither MLIR nor the screen handles them."""

import hashlib
import re

from irscope.reading.draft import Draft, Edit

LARGE = 8192
"""The length from which a literal is set aside."""
PLACEHOLDER = re.compile(r'dense_resource<irscope_[0-9a-f]{16}>|irscope_[0-9a-f]{16}: "0x01000000"')

_RESOURCE_USE = re.compile(r'dense_resource<([\w$.-]+|"[^"\n]*")>')
_BLOB = re.compile(r'([\w$.-]+|"[^"\n]*")\s*:\s*"0x')


def without_weights(given: Draft) -> tuple[Draft, dict[str, str]]:
    """The shortened text, and what each placeholder stands for. Equal data gives equal placeholders."""
    text = given.text
    edits: list[Edit] = []
    end = 0
    # str.find crosses hundreds of megabytes many times faster than a regular expression does.
    while (start := text.find("dense<", end)) >= 0 and (end := text.find(">", start) + 1):
        is_whole = text.find("<", start + len("dense<"), end) < 0 and text.find("...", start, end) < 0
        if end - start >= LARGE and is_whole and text[start + len("dense<")] in '["':
            edits.append(Edit(start, end, f"dense_resource<{_name(text[start:end])}>"))
    edits += _resource_edits(text)
    return given.edited(edits), {edit.text: text[edit.start : edit.end] for edit in edits}


def _resource_edits(text: str) -> list[Edit]:
    edits: list[Edit] = []
    names: dict[str, str] = {}
    end = text.find("{-#")
    while end >= 0 and (blob := _BLOB.search(text, end)) and (end := text.find('"', blob.end()) + 1):
        if end - blob.start() >= LARGE:
            names[blob[1]] = _name(text[blob.start() : end])
            edits.append(Edit(blob.start(), end, f'{names[blob[1]]}: "0x01000000"'))
    uses = _RESOURCE_USE.finditer(text) if names else ()
    return edits + [Edit(*use.span(), f"dense_resource<{names[use[1]]}>") for use in uses if use[1] in names]


def _name(literal: str) -> str:
    return f"irscope_{hashlib.sha256(literal.encode()).hexdigest()[:16]}"
