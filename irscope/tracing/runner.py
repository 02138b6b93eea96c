"""Runs one tool on one input many times: in parallel, with a time limit, until cancelled."""

import os
import re
import signal
import subprocess
import tempfile
import threading
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import IO

from msgspec import Struct

from irscope.mlir.tool import find_opt
from irscope.model.errors import Cancelled, UserError

RUN_SECONDS = 60
OUTPUT_LIMIT = 300 * 2**20
"""A tool that prints this much more than it read is rewriting without end."""
_POLL_SECONDS = 0.1
_NOISE = "ExecutionContext registered on the context"
_FRAME = re.compile(r"^ *#?\d+ +(?:\S+ +)?0x[0-9a-f]+ (\S.*)", re.MULTILINE)
_SIGNAL_FRAME = re.compile(r"llvm::sys::|SignalHandler|^\(")
_ERROR = re.compile(r"^.*(?:error: |LLVM ERROR|Assertion ).*", re.MULTILINE)


class Run(Struct, frozen=True):
    status: int | None
    """The exit status, negative for a signal. None if the tool had to be stopped."""
    output: str
    messages: str
    seconds: float

    @property
    def died(self) -> bool:
        # A wrapper script reports its child's signal as a status above 128.
        return self.status is None or not 0 <= self.status <= 128

    def ending(self) -> str:
        """How a run that did not succeed ended, to follow the tool's name."""
        if self.status is None:
            return f"did not finish, and was stopped after {self.seconds:.0f} s"
        if self.died:
            number = abs(self.status) % 128
            names = {member.value: member.name for member in signal.Signals}
            return f"crashed ({names.get(number, f'status {self.status}')})"
        return f"failed: {self.complaint()}"

    def complaint(self) -> str:
        error = _ERROR.search(self.messages)
        first = error[0] if error else self.messages.strip().partition("\n")[0]
        return first.removeprefix("<unknown>:0: ").removeprefix("error: ") or f"exit status {self.status}"

    def evidence(self) -> list[str]:
        """What the tool said as it died: its errors, and the top of its stack."""
        frames = [frame[:160] for frame in _FRAME.findall(self.messages) if not _SIGNAL_FRAME.search(frame)]
        errors = _ERROR.findall(self.messages)[0 if self.died else 1 : 3]
        return [*errors, *(f"in {frame}" for frame in frames[:4])]


class Runner:
    def __init__(
        self,
        tool: str | None,
        seconds: float = RUN_SECONDS,
        progress: Callable[[str], None] = lambda message: None,
    ) -> None:
        self.tool, self.seconds, self.progress = tool, seconds, progress
        self.path = find_opt(tool)
        self.name = Path(self.path).name
        self.activity = "running"
        self.runs = 0
        self._cancelled = threading.Event()
        self._counting = threading.Lock()

    def cancel(self) -> None:
        """Stop every run, and refuse more until `resume`. Any thread may call it."""
        self._cancelled.set()

    def resume(self) -> None:
        self._cancelled.clear()

    def begin(self, activity: str) -> None:
        """Name the work in hand for the progress line. Raises Cancelled."""
        self._stop_if_cancelled()
        self.activity = activity
        self.progress(f"{activity} ({self.runs} runs of {self.name})")

    def run(self, flags: Sequence[str], source: bytes) -> Run:
        with tempfile.TemporaryFile() as output:
            return self._run(flags, source, output.fileno(), lambda: _contents(output))

    def run_unbuffered(self, flags: Sequence[str], source: bytes) -> Run:
        """Keeps what the tool printed up to a crash: LLVM buffers all output but a terminal's."""
        reader, writer = os.openpty()
        chunks: list[bytes] = []

        def drain() -> None:
            # Linux reports a terminal's closing as an error.
            with suppress(OSError):
                while chunk := os.read(reader, 2**16):
                    chunks.append(chunk)
            os.close(reader)

        draining = threading.Thread(target=drain, daemon=True)
        draining.start()
        try:
            run = self._run(flags, source, writer, lambda: "")
        finally:
            os.close(writer)
        draining.join(self.seconds)
        output = b"".join(chunks).decode(errors="replace").replace("\r\n", "\n")
        return Run(run.status, output, run.messages, run.seconds)

    def _run(self, flags: Sequence[str], source: bytes, output: int, printed: Callable[[], str]) -> Run:
        with self._counting:
            self.runs += 1
        self.begin(self.activity)
        started = time.monotonic()
        with tempfile.TemporaryFile() as given, tempfile.TemporaryFile() as messages:
            given.write(source)
            given.seek(0)
            try:
                process = subprocess.Popen(
                    [self.path, *flags], stdin=given, stdout=output, stderr=messages, start_new_session=True
                )
            except OSError as error:
                raise UserError(f"cannot run {self.path}: {error.strerror}") from None
            # Unlike wait(timeout), which sleeps between polls, a join returns the moment the tool ends.
            waiting = threading.Thread(target=process.wait, daemon=True)
            waiting.start()
            try:
                while waiting.is_alive() and time.monotonic() - started < self.seconds:
                    waiting.join(_POLL_SECONDS)
                    self._stop_if_cancelled()
                    size = os.fstat(output).st_size + os.fstat(messages.fileno()).st_size
                    if size > OUTPUT_LIMIT + 10 * len(source):
                        break
            finally:
                status = process.returncode
                if status is None:
                    # The whole group, since the tool may be a script that started the real one.
                    with suppress(ProcessLookupError):
                        os.killpg(process.pid, signal.SIGKILL)
                    waiting.join()
            said = _contents(messages).replace(_NOISE, "")
        return Run(status, printed(), said, time.monotonic() - started)

    def _stop_if_cancelled(self) -> None:
        if self._cancelled.is_set():
            raise Cancelled("tracing was cancelled")


def _contents(file: IO[bytes]) -> str:
    file.seek(0)
    return file.read().decode(errors="replace")
