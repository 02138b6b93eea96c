"""Puts a chunk's new text back into its file, and leaves all else in the file as it was."""

import re

from irscope.files import decode, with_newlines
from irscope.model.errors import UserError
from irscope.reading.decoding import BYTECODE_MAGIC
from irscope.reading.paste import extent_of_ir
from irscope.reading.source import Source

_MARGIN = re.compile(r"[ \t>]*")


def spliced(data: bytes, chunk: int, new_text: str) -> bytes:
    """In the file's own encoding and line endings. Raises UserError if text would be lost."""
    if data.startswith(BYTECODE_MAGIC):
        return new_text.encode()
    try:
        stored, encoding = decode(data, "strict")
    except UnicodeDecodeError:
        raise UserError("it holds bytes that are not UTF-8") from None
    source = Source(with_newlines(stored), "the file")
    if source.sides:
        raise UserError("it is a diff")
    text, old = source.given.text, source.chunk(chunk)
    if not (extent := extent_of_ir(old)):
        raise UserError("other text stands between the parts of its IR")
    start, end = old.offset_in(source.given, extent[0]), old.offset_in(source.given, extent[1] - 1) + 1
    line_start = text.rfind("\n", 0, start) + 1
    margin = text[line_start:start]
    if margin.endswith("// -----"):
        new_text = "\n" + new_text
    elif not _MARGIN.fullmatch(margin):
        raise UserError("its IR stands after line numbers, timestamps or a tool's words")
    elif margin:
        margin += " " * margin.endswith(">")
        start, new_text = line_start, re.sub(r"(?m)^(?!\Z)", margin, new_text)
    whole = text[:start] + new_text + text[end:]
    mark = "\ufeff" if data.startswith("\ufeff".encode(encoding)) else ""
    return (mark + (whole.replace("\n", "\r\n") if "\r\n" in stored else whole)).encode(encoding)
