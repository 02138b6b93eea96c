"""Turns a program's text back into a file. Needs no MLIR."""

from collections.abc import Mapping

from irscope.reading.chunks import spans_of
from irscope.reading.decoding import BYTECODE_MAGIC
from irscope.reading.weights import with_weights


def full_text(text: str, weights: Mapping[str, str]) -> str:
    """The text with its large literals back in place."""
    return with_weights(text, weights)


def spliced(data: bytes, chunk: int, new_text: str) -> str | None:
    """The whole file with one chunk replaced, in the file's own line endings.

    None if the file is bytecode, is not UTF-8, or has no such chunk.
    """
    try:
        text = data.decode()
    except UnicodeDecodeError:
        return None
    mark = "\ufeff" if text.startswith("\ufeff") else ""
    plain = text.removeprefix(mark).replace("\r\n", "\n")
    spans = spans_of(plain)
    if data.startswith(BYTECODE_MAGIC) or not 1 <= chunk <= len(spans):
        return None
    span = spans[chunk - 1]
    body = (
        "".join(span.margin + line for line in new_text.splitlines(keepends=True))
        if span.margin
        else new_text
    )
    whole = mark + plain[: span.start] + body + plain[span.end :]
    return whole.replace("\n", "\r\n") if "\r\n" in text else whole
