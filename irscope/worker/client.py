"""Runs functions in a worker process, so that a crash or a hang costs one call."""

import contextlib
import os
import pickle
import signal
import subprocess
import sys
import tempfile
import threading
from collections.abc import Callable, Iterator
from typing import Any

from irscope.support.collector import paused_collector
from irscope.support.errors import Cancelled, UserError, WorkerLost
from irscope.support.messages import without_controls

DEFAULT_SECONDS = 300
_LOG_BYTES = 1 << 20


class Engine:
    def __init__(self, preload: str = "") -> None:
        """Starts the worker at once. `preload` is a module for it to import while it waits."""
        self._preload = preload
        self._calling = threading.Lock()
        self._stopped_because: UserError | None = None
        self._closed = False
        self.generation = 0
        """Rises whenever a worker, and all that it held, is replaced."""
        self.on_print: Callable[[str], object] = lambda text: print(without_controls(text), file=sys.stderr)
        """Is given what a call printed, such as a user's pattern, before the call returns."""
        self._start()

    def _start(self) -> None:
        self._log = tempfile.TemporaryFile()  # noqa: SIM115 - lives as long as the worker
        # -P: files in the user's working folder must not be imported in place of libraries.
        self.process = subprocess.Popen(
            [sys.executable, "-P", "-m", "irscope.worker.server", self._preload],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=self._log,
            start_new_session=True,
        )

    def revive(self) -> None:
        """Replace a worker that died while idle."""
        with self._calling:
            self._revive()

    def _revive(self) -> None:
        if self._closed:
            raise Cancelled("cancelled")
        if self.process.poll() is not None:
            self._release()
            self._start()
            self.generation += 1

    def call(self, function: str, *arguments: object, seconds: float = DEFAULT_SECONDS) -> Any:
        """The result of `package.module:function`. Raises what it raised, WorkerLost or Cancelled."""
        with self._calling:
            self._revive()
            self._stopped_because = None
            late = WorkerLost(f"the work was stopped after {seconds:g} s")
            deadline = threading.Timer(seconds, self._stop, [late])
            deadline.daemon = True
            deadline.start()
            assert self.process.stdin and self.process.stdout
            try:
                pickle.dump((function, arguments), self.process.stdin, pickle.HIGHEST_PROTOCOL)
                self.process.stdin.flush()
                printed = pickle.load(self.process.stdout)
                with paused_collector():
                    succeeded, result = pickle.load(self.process.stdout)
            except (EOFError, OSError, pickle.UnpicklingError):
                raise self._cause_of_death() from None
            finally:
                deadline.cancel()
        if printed:
            self.on_print(printed.removesuffix("\n"))
        if not succeeded:
            raise result
        return result

    def cancel(self) -> None:
        """Stop the call under way, from another thread."""
        if self._calling.locked():
            self._stop(Cancelled("cancelled"))

    def close(self) -> None:
        self._closed = True
        self._stop(Cancelled("cancelled"))
        with self._calling:
            self._release()

    def _stop(self, because: UserError) -> None:
        self._stopped_because = because
        self.process.kill()

    def _release(self) -> None:
        for stream in (self.process.stdin, self.process.stdout, self._log):
            with contextlib.suppress(BrokenPipeError):
                assert stream
                stream.close()

    def _cause_of_death(self) -> UserError:
        status = self.process.wait()
        if self._stopped_because:
            return self._stopped_because
        how = f"died ({signal.strsignal(-status)})" if status < 0 else f"exited with status {status}"
        self._log.seek(max(self._log.seek(0, os.SEEK_END) - _LOG_BYTES, 0))
        log = self._log.read().decode(errors="replace")
        last_words = log.strip().rpartition("\n")[2]
        return WorkerLost(f"the MLIR worker {how}" + (f": {last_words[:300]}" if last_words else ""))


@contextlib.contextmanager
def blaming_the_file(name: str) -> Iterator[None]:
    """Around a call that reads a file: if the worker is lost there, the file is the cause."""
    try:
        yield
    except WorkerLost as error:
        raise UserError(f"{name}: MLIR could not read it: {error}") from None


def start_engine() -> Engine:
    return Engine(preload="irscope.jobs.workspace")
