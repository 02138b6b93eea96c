"""Swaps large literals for short placeholders, so that neither MLIR nor the screen handles them.

The weights map `dense_resource<irscope_HASH>` to a `dense<...>` literal or to a resource's `"0x..."` blob.
For a resource they also map its shortened entry to the text before the blob, which holds its real name.
"""

import re
from collections import defaultdict
from collections.abc import Mapping

from irscope.ir.lexer import NAME, NAME_CHARACTER
from irscope.parser.source_map import Draft, Edit
from irscope.support.lazy_regex import regex

LARGE = 8192
"""The length from which a dense literal is set aside."""

_NAME = regex(r"irscope_[0-9a-f]{16}")
_PLACEHOLDER = regex(rf'dense_resource<({_NAME.pattern})>|({_NAME.pattern}): "0x01000000"')
_RESOURCE_USE = regex(rf'dense_resource<({NAME}|"[^"\n]*")>')
_BLOB = regex(rf'(?<!{NAME_CHARACTER})({NAME}|"[^"\n]*")\s*:\s*(?="0x)')


def without_weights(given: Draft) -> tuple[Draft, dict[str, str]]:
    """The shortened text, and its weights. Equal data gives equal placeholders."""
    text = given.text
    weights: dict[str, str] = {}
    edits = _resource_edits(text, weights)
    end = 0
    # str.find crosses hundreds of megabytes many times faster than a regular expression does.
    while (start := text.find("dense<", end)) >= 0 and (end := text.find(">", start) + 1):
        literal = text[start:end]
        if len(literal) >= LARGE and literal[6] in '["' and literal.count("<") == 1 and "..." not in literal:
            edits.append(Edit(start, end, _use(_name(literal))))
            weights[edits[-1].text] = literal
    return given.edited(edits), weights


def with_weights(text: str, weights: Mapping[str, str]) -> str:
    def restored(found: re.Match[str]) -> str:
        name = found[1] or found[2]
        literal, key = weights.get(_use(name)), weights.get(_entry(name))
        if literal is None or key is None:
            return literal or found[0]
        return _use(key.rpartition(":")[0].strip()) if found[1] else key + literal

    return _PLACEHOLDER.sub(restored, text) if weights else text


def restored(text: str, weights: Mapping[str, str]) -> list[Edit]:
    """Puts these dense literals back."""
    uses = (use for use in _PLACEHOLDER.finditer(text) if weights.get(use[0], "").startswith("dense<"))
    return [Edit(*use.span(), weights[use[0]]) for use in uses]


def used_in(text: str, weights: Mapping[str, str]) -> dict[str, str]:
    keys = (key for name in (_NAME.findall(text) if weights else ()) for key in (_use(name), _entry(name)))
    return {key: weights[key] for key in keys if key in weights}


def _resource_edits(text: str, weights: dict[str, str]) -> list[Edit]:
    edits: list[Edit] = []
    blobs: defaultdict[str, list[tuple[int, str]]] = defaultdict(list)
    end = 0
    while (at := text.find("{-#", end)) >= 0 and (end := text.find("#-}", at)) >= 0:
        while (key := _BLOB.search(text, at, end)) and (at := text.find('"', key.end() + 1, end) + 1):
            if not _NAME.fullmatch(key[1]):
                blob = text[key.end() : at]
                name = _name(key[0], blob)
                weights[_use(name)], weights[_entry(name)] = blob, key[0]
                edits.append(Edit(key.start(), at, _entry(name)))
                blobs[key[1]].append((at, name))
    for use in _RESOURCE_USE.finditer(text) if blobs else ():
        # Each chunk of a file has its own resources, after its ops.
        if following := [name for at, name in blobs.get(use[1], ()) if at > use.start()]:
            edits.append(Edit(*use.span(), _use(following[0])))
        elif use[1] in blobs:
            edits.append(Edit(*use.span(), _use(blobs[use[1]][-1][1])))
    return edits


def _name(*parts: str) -> str:
    import hashlib  # It loads OpenSSL, which a file without weights need not wait for.

    digest = hashlib.sha256()
    for part in parts:
        digest.update(part.encode())
    return f"irscope_{digest.hexdigest()[:16]}"


def _use(name: str) -> str:
    return f"dense_resource<{name}>"


def _entry(name: str) -> str:
    return f'{name}: "0x01000000"'
