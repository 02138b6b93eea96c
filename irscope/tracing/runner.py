"""Runs one tool on one input many times: in parallel, with a time limit, until cancelled."""

import os
import shutil
import tempfile
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, nullcontext, suppress
from pathlib import Path
from typing import IO

from msgspec.structs import replace

from irscope.bindings.opt_tool import Run, execute, find_opt
from irscope.support.errors import Cancelled, UserError

RUN_SECONDS = 60
_MESSAGE_BYTES = 1_000_000
"""How much is kept of each end of a tool's standard error."""


class Runner:
    def __init__(
        self,
        tool: str | None,
        seconds: float = RUN_SECONDS,
        progress: Callable[[str], None] = lambda message: None,
        closed: threading.Event | None = None,
    ) -> None:
        """Once `closed` is set, every run stops for good."""
        self.tool, self.seconds, self.progress = tool, seconds, progress
        self.path = find_opt(tool)
        self.name = Path(self.path).name
        self.activity = "running"
        self.runs = 0
        self._cancelled = threading.Event()
        self._closed = closed or threading.Event()
        self._counting = threading.Lock()

    def cancel(self) -> None:
        """Stop every run, and refuse more until `resume`. Any thread may call it."""
        self._cancelled.set()

    def resume(self) -> None:
        self._cancelled.clear()

    def begin(self, activity: str) -> None:
        """Name the work in hand for the progress line. Raises Cancelled."""
        self.stop_if_cancelled()
        self.activity = activity
        self.progress(f"{activity} ({self.runs} runs of {self.name})")

    def run(
        self,
        flags: Sequence[str],
        source: bytes,
        into: str = "-o",
        if_stopped: int = 0,
        *,
        unbuffered: bool = False,
        all_messages: bool = False,
        most_bytes: int = 0,
    ) -> Run:
        """The output is what the tool writes to the file that the option `into` names.

        Neither stream will do for that, since a pass may print anything to them.
        `if_stopped` is how much to read of a run that is killed. `unbuffered` keeps it up to a crash.
        """
        with self._counting:
            self.runs += 1
        self.begin(self.activity)
        with _scratch_file() as (file, written):
            with _terminal_into(file) if unbuffered else nullcontext(file) as target:
                command = [self.path, *flags, f"{into}={target}"]
                ran = execute(command, source, self.seconds, file, self.stop_if_cancelled, most_bytes)
            output = written.read(if_stopped if ran.stopped else -1)
        said = ran.stderr
        if not all_messages and len(said) > 2 * _MESSAGE_BYTES:
            said = said[:_MESSAGE_BYTES] + b"\n" + said[-_MESSAGE_BYTES:]
        return replace(ran, stdout=b"", stderr=said, output=output)

    def stop_if_cancelled(self) -> None:
        if self._cancelled.is_set() or self._closed.is_set():
            raise Cancelled("tracing was cancelled")


@contextmanager
def _scratch_file() -> Iterator[tuple[Path, IO[str]]]:
    """It is opened beforehand, since a tool that crashes removes its files."""
    try:
        with tempfile.TemporaryDirectory(prefix="irscope-") as folder:
            file = Path(folder, "output")
            with file.open("w+", encoding="utf-8", errors="replace") as opened:
                yield file, opened
    except OSError as error:
        raise UserError(f"cannot keep the tool's output: {error.strerror}") from None


@contextmanager
def _terminal_into(file: Path) -> Iterator[Path]:
    """A terminal whose output goes to a file: LLVM buffers all output but a terminal's."""
    reader, writer = os.openpty()

    def drain() -> None:
        # Linux reports a terminal's closing as an error.
        with suppress(OSError), os.fdopen(reader, "rb", 0) as terminal, file.open("wb", 0) as copy:
            shutil.copyfileobj(terminal, copy)

    draining = threading.Thread(target=drain, daemon=True)
    draining.start()
    try:
        yield Path(os.ttyname(writer))
    finally:
        os.close(writer)
        draining.join(RUN_SECONDS)
