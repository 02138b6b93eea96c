"""`irscope.stats`: the ops of a file, and the bytes that they move and pad."""

from contextlib import nullcontext

from irscope.api.sources import Source, read
from irscope.costs.stats import Stats
from irscope.session.origin import Options
from irscope.worker.client import Worker, blaming_the_file


def stats(
    source: Source,
    *,
    chunk: int | None = None,
    step: int | None = None,
    opt: str | None = None,
    worker: Worker | None = None,
) -> Stats:
    """Of all chunks together, unless one is chosen; of a history, `step` or the last. Raises UserError."""
    options = Options.of(chunk, opt)
    with nullcontext(worker) if worker else Worker() as worker:
        origin, history = read(source, step=step)
        if history:
            from irscope.api.document import Document
            from irscope.session.session import Session

            with Document(Session(origin, options, history, worker)) as document:
                return document.stats()
        with blaming_the_file(origin.name):
            chunks = worker.surviving_the_parser(
                lambda: list(worker.jobs.stats.of_chunks(origin.data, origin.name, chunk, options.opt))
            )
    return Stats.of_chunks(dict(chunks)) if len(chunks) > 1 else chunks[0][1]
