"""Opens a session on earlier work: an autosave, or another chunk of the open file."""

from dataclasses import replace

from irscope.history.resuming import Resumable
from irscope.session.on_disk import chunk_holding
from irscope.session.origin import Options, Origin
from irscope.session.session import Session
from irscope.support.files import read_input


def open_resumed(work: Resumable, options: Options) -> Session:
    history, source = work.load(), work.source
    data = read_input(str(source)) if source and source.is_file() and history.root.kind == "input" else b""
    chunk = work.chunk or (data and chunk_holding(data, history.text_of(history.root))) or None
    return Session(Origin(work.name, source, data if chunk else b""), replace(options, chunk=chunk), history)


def open_chunk(session: Session, number: int) -> Session:
    """Each chunk keeps its history while another is open."""
    histories = session.origin.chunk_histories
    if len(session.history.steps) > 1 or session.history.root.note:
        histories[session.chunk] = session.history
    return Session(session.origin, replace(session.options, chunk=number), histories.get(number))
