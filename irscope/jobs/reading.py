"""Reads a file or a step's text in the worker."""

from irscope.loading.load import load_chunk, load_text, source_of
from irscope.parser.loaded import Loaded
from irscope.parser.parse import Wanted
from irscope.parser.pastes.source import Source
from irscope.support.gc_pause import paused_collector

Readable = bytes | Source | str
"""A file, before or after its chunks are found, or the text of one step."""


def read(
    source: Readable,
    name: str,
    chunk: int | None,
    opt: str | None,
    is_dump: bool = False,
    wanted: Wanted = None,
) -> Loaded:
    """The program and its findings."""
    with paused_collector():
        loaded = loaded_from(source, name, chunk, opt, is_dump, wanted)
        if loaded.program.ops:
            from irscope.diagnostics.findings import all_findings

            loaded.findings = all_findings(loaded.program, loaded.verified)
    return loaded


def loaded_from(
    source: Readable, name: str, chunk: int | None, opt: str | None, is_dump: bool, wanted: Wanted = None
) -> Loaded:
    if isinstance(source, str):
        loaded = load_text(source, name, opt=opt)
    else:
        file = source_of(source, name, opt) if isinstance(source, bytes) else source
        loaded = load_chunk(file, chunk, opt=opt, wanted=wanted)
    if is_dump and not opt:
        from irscope.parser.objections import excuse_syntax_errors

        excuse_syntax_errors(loaded.program)
    return loaded
