"""Opens a session on IR, a diff, a walkthrough, a dump log or a folder of dumps; or earlier work."""

from dataclasses import replace
from typing import TYPE_CHECKING

from irscope.session.identify import identify
from irscope.session.on_disk import chunk_holding
from irscope.session.origin import Options, Origin
from irscope.session.session import Session
from irscope.support.files import (
    read_input,
)
from irscope.worker.client import Worker

if TYPE_CHECKING:
    from irscope.history.journal import Resumable


def open_document(name: str, options: Options, worker: Worker | None = None) -> Session:
    origin, history = identify(name, step=options.step)
    return Session(origin, options, history, worker)


def open_pasted(data: bytes, options: Options) -> Session:
    origin, history = identify(data, name="<paste>")
    return Session(origin, options, history)


def open_resumed(work: "Resumable", options: Options) -> Session:
    history, source = work.load(), work.source
    data = read_input(str(source)) if source and source.is_file() and history.root.kind == "input" else b""
    chunk = work.chunk or (data and chunk_holding(data, history.text_of(history.root))) or None
    return Session(Origin(work.name, source, data if chunk else b""), replace(options, chunk=chunk), history)


def open_chunk(session: Session, number: int) -> Session:
    """Each chunk keeps its history while another is open."""
    histories = session.origin.chunk_histories
    if len(session.history.steps) > 1 or session.history.root.note or session.history.root.exercise:
        histories[session.chunk] = session.history
    return Session(session.origin, replace(session.options, chunk=number), histories.get(number))
