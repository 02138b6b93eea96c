"""The worker processes of a search of variations."""

import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress

from msgspec.structs import replace

from irscope.support.errors import Cancelled, UserError
from irscope.tracing.pipeline import pass_flags
from irscope.variations.records import Case
from irscope.worker.client import Worker

_POLL_SECONDS = 0.1


@contextmanager
def stoppable(count: int, stop: threading.Event) -> Iterator[list[Worker]]:
    """They end as soon as `stop` is set, and the block then ends quietly."""
    done = threading.Event()
    with ExitStack() as closing, suppress(Cancelled):
        workers = [closing.enter_context(Worker("irscope.variations.search")) for _ in range(count)]
        closing.callback(done.set)

        def watch() -> None:
            while not (stop.is_set() or done.wait(_POLL_SECONDS)):
                pass
            for worker in workers if stop.is_set() else ():
                worker.close()

        threading.Thread(target=watch, daemon=True).start()
        yield workers


def prepared(case: Case) -> Case:
    """Without the flags about input and output. Raises UserError if there is nothing to put it through."""
    rewriter = case.rewriter
    if not (rewriter.flags or rewriter.patterns or rewriter.names):
        raise UserError(f"{case.name} has no passes or patterns to be put through")
    return (
        replace(case, rewriter=replace(rewriter, flags=tuple(pass_flags(rewriter.flags))))
        if rewriter.flags
        else case
    )
