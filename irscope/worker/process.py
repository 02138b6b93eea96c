"""Starts a worker's process, with a pipe to each of its standard input and output."""

import gc
import os
import signal
import subprocess
import sys
import threading
import traceback
from contextlib import suppress
from importlib import import_module
from typing import IO, NoReturn

from irscope.support.errors import ENDING_SIGNALS

_MAIN = "irscope.jobs.main"
_NEEDED_BY_BOTH = ("irscope.worker.outcomes", "irscope.parser.pastes.source", "irscope.support.files")
may_fork = False
"""Set in a command's own process. A script or a notebook may hold anything, even another MLIR."""


def start(preload: str, log: IO[bytes]) -> "Process":
    """A fork need not start Python and import everything again. It is safe only with one thread."""
    if may_fork and threading.active_count() == 1 and sys.stdin and sys.stdout and sys.stderr:
        for module in _NEEDED_BY_BOTH:
            import_module(module)
        # A collection would write to every object, and so copy the pages that the two share.
        gc.freeze()
        return Fork(preload, log)
    # -P: files in the user's working folder must not be imported in place of libraries.
    return subprocess.Popen(
        [sys.executable, "-P", "-m", _MAIN, preload],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=log,
        start_new_session=True,
    )


class Fork:
    """As much of `subprocess.Popen` as a worker's client uses."""

    def __init__(self, preload: str, log: IO[bytes]) -> None:
        (requests, to_worker), (from_worker, replies) = os.pipe(), os.pipe()
        self.pid = os.fork()
        if not self.pid:
            _become_worker(preload, requests, replies, log.fileno())
        os.close(requests)
        os.close(replies)
        self.stdin, self.stdout = os.fdopen(to_worker, "wb"), os.fdopen(from_worker, "rb")
        self.returncode: int | None = None
        self._waiting = threading.Lock()

    def poll(self) -> int | None:
        return self.returncode if self._waiting.locked() else self._reaped(os.WNOHANG)

    def wait(self) -> int:
        return self._reaped(0) or 0

    def kill(self) -> None:
        if self.poll() is None:
            with suppress(ProcessLookupError):
                os.kill(self.pid, signal.SIGKILL)

    def _reaped(self, options: int) -> int | None:
        with self._waiting:
            try:
                if self.returncode is None and (ended := os.waitpid(self.pid, options))[0]:
                    self.returncode = os.waitstatus_to_exitcode(ended[1])
            except ChildProcessError:  # SIGCHLD is ignored, so the status is lost.
                self.returncode = 0
        return self.returncode


Process = subprocess.Popen[bytes] | Fork


def _become_worker(preload: str, *streams: int) -> NoReturn:
    """Sheds what a new process would not have inherited, and never returns to the client's code."""
    try:
        os.setsid()
        for number in ENDING_SIGNALS:
            if signal.getsignal(number) != signal.SIG_IGN:
                signal.signal(number, signal.SIG_DFL)
        for standard, stream in enumerate(streams):
            os.dup2(stream, standard)
        for descriptor in map(int, os.listdir("/dev/fd")):  # noqa: PTH208
            if descriptor >= len(streams):
                os.closerange(descriptor, descriptor + 1)
        if not sys.flags.safe_path:
            del sys.path[0]
        import_module(_MAIN).main(preload)
    except BaseException:
        traceback.print_exc()
    finally:
        os._exit(1)
