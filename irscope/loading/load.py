"""Reads a file's bytes as a program.

The text passes through three drafts. `given` is the file. `kept` is one chunk of it, cleaned and upgraded:
what the user sees and saves. `parsed` is `kept` with patches that only MLIR sees.
"""

import re
from contextlib import suppress
from functools import lru_cache

from irscope.bindings.parse import Rejected, errors_in
from irscope.diagnostics.pasted_errors import objections, reports_in
from irscope.ir.finding import Finding, objection
from irscope.ir.ops import ROOT
from irscope.loading.chunk import parse_chunk
from irscope.parser.large_constants import without_weights
from irscope.parser.limits import BYTECODE_MAGIC, decoded
from irscope.parser.loaded import Loaded
from irscope.parser.parse import Wanted
from irscope.parser.pastes.copy_damage import unwrapped
from irscope.parser.pastes.extract import stray_line
from irscope.parser.pastes.source import Source
from irscope.parser.source_map import Draft, Unparsable
from irscope.support.errors import UserError
from irscope.support.files import check_file_size, with_newlines

_PRODUCER = re.compile(rb".([ -~]{1,80})\0", re.DOTALL)
"""In bytecode's header, after the byte that holds its version."""
_LARGEST_REMEMBERED = 32_000_000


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
    return load_chunk(source_of(data, name, opt), chunk, opt=opt, wanted=wanted)


def source_of(data: bytes, name: str, opt: str | None = None) -> Source:
    """The last two are remembered, since their other chunks are likely to be asked for."""
    check_file_size(len(data), name)
    return (_source if len(data) <= _LARGEST_REMEMBERED else _source.__wrapped__)(data, name, opt)


def load_chunk(source: Source, chunk: int | None, *, opt: str | None = None, wanted: Wanted = None) -> Loaded:
    """Without a number, the first chunk that holds code."""
    if chunk is None:
        chunk = source.with_code[0] if source.count > 1 and source.with_code else 1
    kept = source.chunk(chunk)
    reports = reports_in(source.surroundings(chunk))
    loaded = _parsed(kept, source.weights, source.name, opt, None if reports else wanted)
    # Lines are left out only with a notice, and weights always have one.
    if len(loaded.notices) > bool(loaded.weights) and not source.has_margins and (place := stray_line(kept)):
        from irscope.parser.objections import mark_all

        loaded = _parsed(kept, source.weights, source.name, opt, None)
        mark_all(loaded.program, {ROOT: _stray(kept, place, opt)})
    if reports:
        from irscope.diagnostics.findings import all_findings
        from irscope.parser.objections import mark_all

        found = all_findings(loaded.program, loaded.verified)
        mark_all(loaded.program, objections(loaded.program, reports, found))
    loaded.notices = (*source.notices, *loaded.notices)
    if source.count > 1:
        loaded.chunk, loaded.chunks = chunk, source.chunks
    return loaded


def load_text(text: str, name: str = "<input>", *, opt: str | None = None) -> Loaded:
    """Reads IR that is one chunk, such as the text of a step."""
    return _parsed(*without_weights(Draft(with_newlines(text))), name, opt, None)


@lru_cache(maxsize=2)
def _source(data: bytes, name: str, opt: str | None) -> Source:
    if data.startswith(BYTECODE_MAGIC):
        notice = "The file is bytecode: lines and names are those of MLIR's printout."
        return Source(_bytecode_as_text(data, name, opt), name, (notice,))
    text = decoded(data, name)
    if not text.isascii() and text.count("\ufffd") > data.count("\ufffd".encode()):
        return Source(text, name, ("Bytes that are not UTF-8 are shown, and saved, as \ufffd.",))
    return Source(text, name)


def _parsed(kept: Draft, weights: dict[str, str], name: str, opt: str | None, wanted: Wanted) -> Loaded:
    if kept.text.count("{") > kept.text.count("}") and kept.code.count("{") > kept.code.count("}"):
        from irscope.loading.cut_short import read_cut_short

        # If closing does not help, the message must be about the text as it was given.
        with suppress(Unparsable, UserError):
            if loaded := read_cut_short(kept, weights, name, opt):
                return loaded
    loaded = parse_chunk(kept, weights, name, opt, wanted)
    # Locations are parsed apart, so a line wrapped inside one does not make MLIR refuse the text.
    if loaded.verified and any(op.has_error for op in loaded.program.ops.values()):
        joined, notices = unwrapped(kept)
        if notices:
            loaded = parse_chunk(joined, weights, name, opt, wanted)
            loaded.notices = (*notices, *loaded.notices)
    return loaded


def _stray(kept: Draft, place: tuple[int, int], opt: str | None) -> Finding:
    from irscope.parser.objections import one_line

    line, column = place
    advice = "Delete it, or make it a comment."
    if opt and (errors := errors_in(kept.text, opt)):
        return objection("error", one_line(errors[0].message), advice, line - 1, column)
    message = "this line is neither IR nor prose, and was left out"
    return objection("unchecked", message, advice, line - 1, column)


def _bytecode_as_text(data: bytes, name: str, opt: str | None) -> str:
    from irscope.parser.printing import printed_by_tool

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
