"""Runs jobs in a worker process, so that a crash or a hang costs one call.

mypy takes `worker.jobs` for the worker's `Jobs`, while this process holds a proxy and never imports MLIR.
An instance that a call makes of one of the jobs' classes stays in the worker for as long as its proxy is
alive, and so does an iterator.
"""

import os
import pickle
import selectors
import signal
import sys
import tempfile
import threading
import weakref
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import TYPE_CHECKING, Any, Generic, Self, TypeVar, cast

from irscope.support.closing import Closing
from irscope.support.errors import Cancelled, UserError, WorkerLost
from irscope.support.gc_pause import paused_collector
from irscope.support.messages import without_controls
from irscope.worker.process import Process, start
from irscope.worker.protocol import Kept, Request

if TYPE_CHECKING:
    from irscope.jobs.main import Jobs

DEFAULT_SECONDS = 300
_LOG_BYTES = 1 << 20

T = TypeVar("T")


class Worker(Closing):
    def __init__(self, preload: str = "irscope.jobs.workspace", *, is_alone: bool = False) -> None:
        """Starts the process at once. `preload` is a module for it to import while it waits.

        One that `is_alone` checks values itself, for a caller that waits for each verdict anyway.
        """
        self._preload, self._is_alone = preload, is_alone
        self._calling = threading.Lock()
        self._stopped_because: UserError | None = None
        self._closed = self._is_apart = False
        self._for_values: Worker | None = None
        self._starting = threading.Lock()
        self._released: list[bytes] = []
        self.on_print: Callable[[str], object] = lambda text: print(without_controls(text), file=sys.stderr)
        """Is given what a call printed, such as a user's pattern, before the call returns."""
        self._start()

    def _start(self) -> None:
        self._log = tempfile.TemporaryFile()  # noqa: SIM115 - lives as long as the process
        self.process = start(self._preload, self._log)

    @property
    def jobs(self) -> "Jobs":
        """A call raises what its job raised, WorkerLost or Cancelled. A lost process is replaced."""
        return cast("Jobs", _Proxy(self, None, (), DEFAULT_SECONDS))

    def for_values(self) -> "Worker":
        """A second process, so that stepping never waits for a value check. Started on first use."""
        if self._is_alone:
            return self
        with self._starting:
            if self._closed:
                raise Cancelled("the worker has been closed")
            self._for_values = self._for_values or Worker(preload="irscope.equivalence.compare")
            return self._for_values

    def surviving_the_parser(self, read: Callable[[], T]) -> T:
        """If the jobs that `read` calls crash, they run again and parse apart, to find the op at fault."""
        try:
            return read()
        except WorkerLost:
            # A worker that was stopped for its time would only be stopped again.
            if self.process.returncode == -signal.SIGKILL:
                raise
            self._is_apart = True
            return read()
        finally:
            self._is_apart = False

    def _call(self, request: Request, seconds: float) -> object:
        with self._calling:
            if self._closed:
                raise Cancelled("the worker has been closed")
            if self.process.poll() is not None:
                self._release()
                self._start()
            self._stopped_because = None
            released = tuple(self._released.pop() for _ in range(len(self._released)))
            request = request._replace(is_apart=self._is_apart, released=released)
            try:
                printed, (succeeded, result) = self._exchange(request, seconds)
            except (EOFError, OSError, pickle.UnpicklingError):
                raise self._cause_of_death() from None
            except KeyboardInterrupt:
                # A notebook goes on, and its next call must not get this one's reply.
                self.process.kill()
                self.process.wait()
                raise
        if printed:
            self.on_print(printed.removesuffix("\n"))
        if not succeeded:
            raise result
        if isinstance(result, Kept):
            weakref.finalize(result, self._released.append, result.key)
            return _Proxy(self, result, (), seconds)
        return result

    def _exchange(self, request: Request, seconds: float) -> tuple[str, tuple[bool, Any]]:
        assert self.process.stdin and self.process.stdout
        self.process.stdin.write(pickle.dumps(request, pickle.HIGHEST_PROTOCOL))
        self.process.stdin.flush()
        with selectors.PollSelector() as reply:
            reply.register(self.process.stdout, selectors.EVENT_READ)
            if not reply.select(seconds):
                self._stop(WorkerLost(f"the work was stopped after {seconds:g} s"))
        printed = pickle.load(self.process.stdout)
        with paused_collector():
            return printed, pickle.load(self.process.stdout)

    def cancel(self) -> None:
        """Stop the call under way, from another thread."""
        if self._calling.locked():
            self._stop(Cancelled("cancelled"))

    def close(self) -> None:
        with self._starting:
            self._closed = True
        self._stop(Cancelled("cancelled"))
        if self._for_values:
            self._for_values.close()
        with self._calling:
            self.process.wait()
            self._release()

    def _stop(self, because: UserError) -> None:
        self._stopped_because = because
        self.process.kill()

    def _release(self) -> None:
        for stream in (self.process.stdin, self.process.stdout, self._log):
            with suppress(BrokenPipeError):
                assert stream
                stream.close()

    def _cause_of_death(self) -> UserError:
        status = self.process.wait()
        if self._stopped_because:
            return self._stopped_because
        how = f"died ({signal.strsignal(-status)})" if status < 0 else f"exited with status {status}"
        self._log.seek(max(self._log.seek(0, os.SEEK_END) - _LOG_BYTES, 0))
        last_words = self._log.read().decode(errors="replace").strip().rpartition("\n")[2]
        return WorkerLost(f"the MLIR worker {how}" + (f": {last_words[:300]}" if last_words else ""))


class _Proxy:
    """A path of attributes, from a kept object or else from `Jobs`."""

    def __init__(self, worker: Worker, kept: Kept | None, path: tuple[str, ...], seconds: float) -> None:
        self._worker, self._kept, self._path, self._seconds = worker, kept, path, seconds

    def __getattr__(self, name: str) -> "_Proxy":
        return _Proxy(self._worker, self._kept, (*self._path, name), self._seconds)

    def __call__(self, *arguments: object, **keywords: object) -> object:
        return self._worker._call(Request(self._kept, self._path, arguments, keywords), self._seconds)

    def __iter__(self) -> Self:
        return self

    def __next__(self) -> object:
        return self.__getattr__("__next__")()


class Resident(Generic[T]):
    """An object in the worker, which is made again whenever the process that held it has been lost."""

    def __init__(self, worker: Worker, make: Callable[[], T]) -> None:
        self._worker, self._make = worker, make
        self._held: tuple[T, Process] | None = None

    def get(self) -> T:
        if self._held is None or self._held[1].poll() is not None:
            self._held = self._make(), self._worker.process
        return self._held[0]


def within(seconds: float, proxy: T) -> T:
    """The same jobs, with another time limit for each call."""
    assert isinstance(proxy, _Proxy)
    return cast("T", _Proxy(proxy._worker, proxy._kept, proxy._path, seconds))


@contextmanager
def blaming_the_file(name: str) -> Iterator[None]:
    """Around a call that reads a file: if the worker is lost there, the file is the cause."""
    try:
        yield
    except WorkerLost as error:
        raise UserError(f"{name}: MLIR could not read it: {error}") from None
