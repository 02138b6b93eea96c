"""The worker's loop: reads calls from standard input and writes their outcomes."""

import io
import os
import pickle
import queue
import sys
import threading
import traceback
from collections.abc import Iterator
from contextlib import nullcontext
from functools import reduce
from importlib import import_module
from typing import IO, Any

from irscope.support import gc_pause
from irscope.support.errors import UserError, WorkerLost
from irscope.worker.protocol import Kept, Request

MOST_PRINTED = 1_000_000
"""Characters for one call: a pattern may print in an endless loop."""


def serve(jobs: object, preload: str) -> None:
    # Whatever MLIR or a user's pattern prints or reads must stay out of the pipes.
    requests, replies = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    sys.stdout = printed = io.StringIO()
    sys.setrecursionlimit(20_000)
    gc_pause.may_freeze = True
    with gc_pause.paused_collector():
        import_module(preload)
    kept: dict[bytes, Any] = {b"": jobs}
    calls: queue.SimpleQueue[Request] = queue.SimpleQueue()
    threading.Thread(target=_listen, args=(requests, calls), daemon=True).start()
    while True:
        outcome = _outcome(calls.get(), kept)
        replies.writelines((pickle.dumps(_emptied(printed)), outcome))
        replies.flush()


def _emptied(printed: io.StringIO) -> str:
    text = printed.getvalue()
    printed.seek(0)
    printed.truncate()
    excess = len(text) - MOST_PRINTED
    return f"{text[:MOST_PRINTED]}\n... and {excess:,} more characters" if excess > 0 else text


def _listen(requests: IO[bytes], calls: queue.SimpleQueue[Request]) -> None:
    """Ends the process when the client goes, even in the middle of an endless pattern."""
    try:
        while True:
            calls.put(pickle.load(requests))
    except Exception:
        traceback.print_exc(file=sys.__stderr__)
    finally:
        os._exit(1)


def _result(request: Request, kept: dict[bytes, Any]) -> object:
    for key in request.released:
        kept.pop(key, None)
    if request.start and request.start.key not in kept:
        raise WorkerLost("the MLIR worker was replaced in the middle of the work")
    job = reduce(getattr, request.path, kept[request.start.key if request.start else b""])
    with import_module("irscope.bindings.parse").parsing_apart() if request.is_apart else nullcontext():
        result = job(*request.arguments, **request.keywords)
    if isinstance(job, type) or isinstance(result, Iterator):
        kept[key := os.urandom(8)] = result
        return Kept(key)
    return result


def _outcome(request: Request, kept: dict[bytes, Any]) -> bytes:
    try:
        return pickle.dumps((True, _result(request, kept)), pickle.HIGHEST_PROTOCOL)
    except (UserError, StopIteration) as error:
        return pickle.dumps((False, error))
    except MemoryError:
        return pickle.dumps((False, UserError("out of memory")))
    except Exception as error:
        frame = traceback.extract_tb(error.__traceback__)[-1]
        where = f"{os.path.basename(frame.filename)}:{frame.lineno}"  # noqa: PTH119
        return pickle.dumps((False, UserError(f"a fault in irscope itself, at {where}: {error!r}")))
