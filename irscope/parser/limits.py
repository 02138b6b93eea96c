"""From bytes to text, within the limits that irscope sets."""

from irscope.parser.source_map import Draft
from irscope.support.errors import LocatedError, UserError
from irscope.support.files import as_text
from irscope.support.lazy_regex import regex

BYTECODE_MAGIC = b"ML\xefR"
MAX_TEXT_LENGTH = 200_000_000
"""Of one chunk, once its large literals are set aside."""
MAX_NESTING = 200
CRASHING_SYNTAX = "#linalg.iterator_type<"
"""Text that holds this may crash MLIR's parser until it is upgraded."""

_SNIFFED = 4096
_CONTROL = regex(r"[\x00-\x06\x0e-\x19]")
_BRACKET = regex(r"->|[<>]=|([(\[{<])|([)\]}>])")
_AS_PARENTHESES = bytes.maketrans(b"[{<]}>", b"((()))")
_NOT_BRACKETS = bytes(set(range(256)) - set(b"([{<)]}>"))


def decoded(data: bytes, name: str) -> str:
    text = as_text(data)
    control = _CONTROL.search(text, 0, _SNIFFED)
    if (at := control.start() if control else text.find("\0")) >= 0:
        line = text.count("\n", 0, at) + 1
        raise UserError(
            f"{name}:{line}: binary data (byte {ord(text[at]):#04x}): "
            "expected MLIR bytecode, or text in UTF-8 or in UTF-16 with a byte order mark"
        )
    return text


def check_limits(draft: Draft, name: str) -> None:
    """MLIR's parser recurses, so it must never see very deep nesting."""
    text = draft.text
    if len(text) > MAX_TEXT_LENGTH:
        size, limit = len(text) / 1e6, MAX_TEXT_LENGTH / 1e6
        raise UserError(f"{name}: {size:,.0f} MB of IR besides its weights; the limit is {limit:,.0f} MB")
    if _nesting_bound(text) <= MAX_NESTING:
        return
    depth = 0
    for token in _BRACKET.finditer(draft.code):
        depth = max(depth + bool(token[1]) - bool(token[2]), 0)
        if depth > MAX_NESTING:
            cause = f"brackets nest deeper than the limit of {MAX_NESTING}"
            raise LocatedError(name, draft.place(token.start()), cause)


def _nesting_bound(text: str) -> int:
    """A quick upper bound: each round removes the innermost pairs."""
    brackets = text.encode().replace(b"->", b"").translate(_AS_PARENTHESES, _NOT_BRACKETS)
    rounds = 0
    while rounds <= MAX_NESTING and b"()" in brackets:
        brackets, rounds = brackets.replace(b"()", b""), rounds + 1
    return rounds + brackets.count(b"(")
