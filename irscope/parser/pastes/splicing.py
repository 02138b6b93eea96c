"""Puts a chunk's new text back into its file, and leaves all else in the file as it was."""

import re

from irscope.parser.limits import BYTECODE_MAGIC
from irscope.parser.pastes.copy_damage import missing_end
from irscope.parser.pastes.extract import extent_of_ir
from irscope.parser.pastes.source import Source
from irscope.parser.source_map import Draft, Edit
from irscope.support.errors import UserError
from irscope.support.files import decode
from irscope.support.lazy_regex import regex

_ENDING = regex(r"\r\n?|\n")
_ELLIPSIS = regex(r"\s*(?:\.\.\.|…)")
_MARGIN = regex(r"[ \t>]*")


def spliced(data: bytes, chunk: int, new_text: str) -> bytes:
    """In the file's own encoding and line endings. Raises UserError if text would be lost."""
    if data.startswith(BYTECODE_MAGIC):
        raise UserError("it is bytecode")
    try:
        stored, encoding = decode(data, "strict")
    except UnicodeDecodeError:
        raise UserError("it holds bytes that are not UTF-8") from None
    file = Draft(stored)
    plain = file.edited(Edit(*ending.span(), "\n") for ending in re.finditer("\r\n?", stored))
    source = Source(plain.text, "the file")
    if source.sides:
        raise UserError("it is a diff")
    text, old = source.given.text, source.chunk(chunk)
    if not (extent := extent_of_ir(old)):
        raise UserError("other text stands between the parts of its IR")
    start, end = extent
    missing = missing_end(Draft(old.text[start:end]))
    if missing and _ELLIPSIS.match(old.text, start + missing.cut) and new_text.endswith(missing.closers):
        # The file stays marked as cut, so it does not get the braces that reading added.
        end, new_text = start + missing.cut, new_text.removesuffix(missing.closers).rstrip()
    start, end = old.offset_in(source.given, start), old.offset_in(source.given, end - 1) + 1
    line_start = text.rfind("\n", 0, start) + 1
    margin = text[line_start:start]
    if margin.endswith("// -----"):
        new_text = "\n" + new_text
    elif margin.endswith("```"):
        new_text = new_text.removesuffix("\n" * (text[end - 1] != "\n"))
    elif not _MARGIN.fullmatch(margin):
        raise UserError("its IR stands after line numbers, timestamps or a tool's words")
    elif margin:
        margin += " " * margin.endswith(">")
        start, new_text = line_start, re.sub(r"(?m)^(?!\Z)", margin, new_text)
    start, end = plain.offset_in(file, start), plain.offset_in(file, end)
    ending = _ENDING.search(stored, start) or _ENDING.search(stored)
    whole = stored[:start] + new_text.replace("\n", ending[0] if ending else "\n") + stored[end:]
    mark = "\ufeff" if data.startswith("\ufeff".encode(encoding)) else ""
    return (mark + whole).encode(encoding)
