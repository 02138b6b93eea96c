"""Finds and runs an *-opt tool, within limits of time and output. Its flags pass through no shell."""

import errno
import os
import re
import shutil
import signal
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import IO

from msgspec import Struct

from irscope.support.errors import UserError
from irscope.support.lazy_regex import regex
from irscope.support.messages import without_controls

TOOL_SECONDS = 300
OUTPUT_BYTES = 200_000_000
"""What one run may write, to both streams and its files together, besides ten times its input."""
_POLL_SECONDS = 0.05
_FAILED_WRITE = re.compile(rb"LLVM ERROR: IO failure on output stream: ([ -~]*)")
_NOISE = "ExecutionContext registered on the context"
_FRAME = regex(r"^ *#?\d+ +(?:\S+ +)?0x[0-9a-f]+ (\S.*)", re.MULTILINE)
_SIGNAL_FRAME = regex(r"llvm::sys::|SignalHandler|^\(")
_ERROR = regex(r"^.*(?:error: |LLVM ERROR|Assertion ).*", re.MULTILINE)
_UNKNOWN_FLAG = regex(r"Unknown command line argument '.*?'(?=\.  Try)")


class Run(Struct, frozen=True):
    returncode: int
    """Negative for a signal."""
    stdout: bytes
    stderr: bytes
    stopped: str = ""
    """The limit that it passed, in words that follow the tool's name. Its output stream is then not read."""
    output: str = ""
    """What it wrote to a file, if it was given one."""

    @property
    def messages(self) -> str:
        """Its standard error, without control characters."""
        return without_controls(self.stderr.decode(errors="replace").replace(_NOISE, ""))

    @property
    def died(self) -> bool:
        # A wrapper script reports its child's signal as a status above 128.
        return not 0 <= self.returncode <= 128

    def ending(self) -> str:
        """How a run that did not succeed ended, to follow the tool's name."""
        if self.stopped:
            return self.stopped
        if self.died:
            number = abs(self.returncode) % 128
            names = {member.value: member.name for member in signal.Signals}
            return f"crashed ({names.get(number, f'status {self.returncode}')})"
        return f"failed: {self.complaint()}"

    def complaint(self) -> str:
        if flag := _UNKNOWN_FLAG.search(self.messages):
            return f"{flag[0]}. If another tool has it, name that with --opt"
        error = _ERROR.search(self.messages)
        first = error[0] if error else self.messages.strip().partition("\n")[0]
        return first.removeprefix("<unknown>:0: ").removeprefix("error: ") or f"exit status {self.returncode}"

    def evidence(self) -> list[str]:
        """What the tool said as it died: its errors, and the top of its stack."""
        frames = [frame[:160] for frame in _FRAME.findall(self.messages) if not _SIGNAL_FRAME.search(frame)]
        errors = _ERROR.findall(self.messages)[0 if self.died else 1 : 3]
        return [*errors, *(f"in {frame}" for frame in frames[:4])]


@cache
def bundled_opt() -> str:
    # The binary itself starts in a tenth of the time of its Python launcher.
    namespace = find_spec("iree")
    for folder in (namespace and namespace.submodule_search_locations) or ():
        if found := shutil.which("iree-opt", path=Path(folder, "compiler", "_mlir_libs")):
            return found
    raise UserError("iree-opt is missing: reinstall iree-base-compiler")


def find_opt(tool: str | None) -> str:
    """The path of the user's tool, or of the bundled one."""
    if tool is None:
        return bundled_opt()
    if found := shutil.which(tool):
        return found
    raise UserError(f"cannot run {tool}: no such program")


def is_compiler(tool: str | None) -> bool:
    """Whether it is iree-compile, which takes no pass flags and cannot be stopped at a rewrite."""
    return tool is not None and "iree-compile" in Path(tool).name


def reader_for(tool: str | None) -> str | None:
    """The tool that reads IR for this one: for iree-compile, the iree-opt beside it, if any."""
    if not is_compiler(tool):
        return tool
    folder = Path(find_opt(tool)).parent
    is_bundled = folder in (Path(sys.executable).parent, Path(bundled_opt()).parent)
    return None if is_bundled else shutil.which("iree-opt", path=folder)


def run_opt(tool: str | None, flags: Sequence[str], source: bytes, seconds: float = TOOL_SECONDS) -> Run:
    """Raises UserError if the tool passes a limit."""
    path = find_opt(tool)
    run = execute([path, *flags], source, seconds)
    if run.stopped:
        raise UserError(f"{Path(path).name} {run.stopped}")
    return run


def execute(
    command: Sequence[str],
    source: bytes,
    seconds: float,
    result: Path | None = None,
    poll: Callable[[], None] = lambda: None,
    most_bytes: int = 0,
) -> Run:
    """`result` is a file that the command writes. `poll` is called while it runs, and may raise."""
    deadline, limit = time.monotonic() + seconds, most_bytes or OUTPUT_BYTES + 10 * len(source)
    try:
        with (
            tempfile.TemporaryFile() as given,
            tempfile.TemporaryFile() as out,
            tempfile.TemporaryFile() as err,
        ):
            given.write(source)
            given.seek(0)
            stopped = ""
            with _process_group() as group:
                process = subprocess.Popen(command, stdin=given, stdout=out, stderr=err, process_group=group)
                # Unlike wait(timeout), which sleeps between polls, a join returns the moment the tool ends.
                waiting = threading.Thread(target=process.wait, daemon=True)
                waiting.start()
                running = True
                while running and not stopped:
                    waiting.join(_POLL_SECONDS)
                    running = waiting.is_alive()
                    poll()
                    if _written(out, err, result) > limit:
                        stopped = f"wrote more than the limit of {limit / 1e6:,.0f} MB, and was stopped"
                    elif running and time.monotonic() > deadline:
                        stopped = f"did not finish, and was stopped after {seconds:g} s"
            if stopped:
                return Run(
                    -signal.SIGKILL,
                    b"",
                    _contents(err) if _written(out, err, None) <= limit else b"",
                    stopped,
                )
            run = Run(process.returncode, _contents(out), _contents(err))
            _check_writes(run)
            return run
    except OSError as error:
        raise UserError(f"cannot run {command[0]}: {error.strerror}") from None


def _check_writes(run: Run) -> None:
    """A tool that dies for want of room has found nothing wrong with the IR or a pass."""
    if run.returncode in (-signal.SIGXFSZ, 128 + signal.SIGXFSZ):
        raise OSError(errno.EFBIG, f"its output was not written: {os.strerror(errno.EFBIG)}")
    if run.returncode and (failure := _FAILED_WRITE.search(run.stderr)):
        raise OSError(errno.EIO, f"its output was not written: {failure[1].decode()}")


@contextmanager
def _process_group() -> Iterator[int]:
    """A group whose members are killed when the block ends, or when this process does, however it dies.

    A tool may be a script that starts the real one. The group's leader waits on a pipe that only this
    process holds open.
    """
    leader = ["/bin/sh", "-c", "read line; kill -s KILL 0"]
    quiet = subprocess.DEVNULL
    with subprocess.Popen(
        leader, stdin=subprocess.PIPE, stdout=quiet, stderr=quiet, process_group=0
    ) as guard:
        try:
            yield guard.pid
        finally:
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(guard.pid, signal.SIGKILL)


def _written(out: IO[bytes], err: IO[bytes], result: Path | None) -> int:
    size = os.fstat(out.fileno()).st_size + os.fstat(err.fileno()).st_size
    # A tool that fails removes its output file.
    with suppress(FileNotFoundError):
        size += result.stat().st_size if result else 0
    return size


def _contents(file: IO[bytes]) -> bytes:
    file.seek(0)
    return file.read()
