"""The worker process: reads calls from standard input and writes their outcomes."""

import io
import os
import pickle
import queue
import sys
import threading
import traceback
from importlib import import_module
from pkgutil import resolve_name
from typing import IO, Any

from irscope.support.collector import paused_collector
from irscope.support.errors import UserError

Call = tuple[str, tuple[Any, ...]]

MOST_PRINTED = 1_000_000
"""Characters for one call: a pattern may print in an endless loop."""


def serve(preload: str) -> None:
    # Whatever MLIR or a user's pattern prints or reads must stay out of the pipes.
    requests, replies = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    sys.stdout = printed = io.StringIO()
    sys.setrecursionlimit(20_000)
    if preload:
        with paused_collector():
            import_module(preload)
    calls: queue.SimpleQueue[Call] = queue.SimpleQueue()
    threading.Thread(target=_listen, args=(requests, calls), daemon=True).start()
    while True:
        outcome = _outcome(*calls.get())
        replies.writelines((pickle.dumps(_emptied(printed)), outcome))
        replies.flush()


def _emptied(printed: io.StringIO) -> str:
    text = printed.getvalue()
    printed.seek(0)
    printed.truncate()
    excess = len(text) - MOST_PRINTED
    return f"{text[:MOST_PRINTED]}\n... and {excess:,} more characters" if excess > 0 else text


def _listen(requests: IO[bytes], calls: queue.SimpleQueue[Call]) -> None:
    """Ends the process when the client goes, even in the middle of an endless pattern."""
    try:
        while True:
            calls.put(pickle.load(requests))
    except Exception:
        traceback.print_exc()
    finally:
        os._exit(1)


def _outcome(function: str, arguments: tuple[Any, ...]) -> bytes:
    try:
        return pickle.dumps((True, resolve_name(function)(*arguments)), pickle.HIGHEST_PROTOCOL)
    except UserError as error:
        return pickle.dumps((False, error))
    except MemoryError:
        return pickle.dumps((False, UserError("out of memory")))
    except Exception as error:
        frame = traceback.extract_tb(error.__traceback__)[-1]
        where = f"{os.path.basename(frame.filename)}:{frame.lineno}"  # noqa: PTH119
        return pickle.dumps((False, UserError(f"a fault in irscope itself, at {where}: {error!r}")))


if __name__ == "__main__":
    serve(sys.argv[1])
