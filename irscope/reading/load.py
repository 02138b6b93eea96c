"""Reads a file's bytes as a program.

The text passes through three drafts. `given` is the file. `kept` is one chunk of it, cleaned and upgraded:
what the user sees and saves. `parsed` is `kept` with patches that only MLIR sees.
"""

import re

from irscope.mlir.parse import Rejected
from irscope.model.errors import UserError
from irscope.reading import chunks
from irscope.reading.decoding import BYTECODE_MAGIC, check_file_size, decoded
from irscope.reading.draft import Draft, Edit
from irscope.reading.loaded import Chunk, Loaded
from irscope.reading.parsing import Wanted, parse_chunk
from irscope.reading.printing import printed_by_tool
from irscope.reading.weights import without_weights

_PRODUCER = re.compile(rb".([ -~]{1,80})\0", re.DOTALL)
"""In bytecode's header, after the byte that holds its version."""


def load(
    data: bytes,
    name: str = "<input>",
    *,
    chunk: int | None = None,
    opt: str | None = None,
    wanted: Wanted = None,
) -> Loaded:
    """`name` is for messages; `opt` is the user's own *-opt tool. Raises UserError.

    If the text is valid and `wanted` says no to it, its ops are not read and the program is empty.
    """
    check_file_size(len(data), name)
    notices = []
    if data.startswith(BYTECODE_MAGIC):
        text = _bytecode_as_text(data, name, opt)
        notices.append("The file is bytecode: lines and names are those of MLIR's printout.")
    else:
        text = decoded(data, name)
        if not text.isascii() and text.count("\ufffd") > data.count("\ufffd".encode()):
            notices.append("Bytes that are not UTF-8 are shown, and saved, as \ufffd.")
    short, weights = without_weights(_given(text))
    spans = chunks.spans_of(short.text)
    if chunk is None:
        chunk = next((n for n, span in enumerate(spans, 1) if chunks.holds_code(short.text, span)), 1)
    if not 1 <= chunk <= len(spans):
        raise UserError(f"{name} has no chunk {chunk}: it has {len(spans)}")
    loaded = parse_chunk(_cut(short, spans[chunk - 1]), weights, name, opt, wanted)
    loaded.notices = (*notices, *loaded.notices)
    if len(spans) > 1:
        loaded.chunk = chunk
        loaded.chunks = tuple(
            Chunk(number, short.place(span.start)[0], chunks.title_of(short.text, span))
            for number, span in enumerate(spans, 1)
        )
    return loaded


def load_text(text: str, name: str = "<input>", *, opt: str | None = None) -> Loaded:
    """Reads IR that is one chunk, such as the text of a step."""
    return parse_chunk(*without_weights(_given(text)), name, opt, None)


def _given(text: str) -> Draft:
    return Draft(text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text)


def _bytecode_as_text(data: bytes, name: str, opt: str | None) -> str:
    try:
        return printed_by_tool(data, opt)
    except Rejected as rejected:
        message = f"{name}: unreadable bytecode: {rejected}"
        if producer := _PRODUCER.match(data, len(BYTECODE_MAGIC)):
            message += (
                f". It was written by {producer[1].decode()}, and encodings change between versions:"
                " pass that version's tool with --opt"
            )
        raise UserError(message) from None


def _cut(whole: Draft, span: chunks.Span) -> Draft:
    if span == chunks.Span(0, len(whole.text)):
        return whole
    edits = [Edit(0, span.start, ""), Edit(span.end, len(whole.text), "")]
    if span.margin:
        margins = re.compile(f"^(?:{re.escape(span.margin)}|{re.escape(span.margin.rstrip())})", re.MULTILINE)
        edits += (Edit(*found.span(), "") for found in margins.finditer(whole.text, span.start, span.end))
    return whole.edited(edits)
