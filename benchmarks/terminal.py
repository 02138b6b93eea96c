"""Times the TUI from outside, through a pseudo-terminal of 200x60."""

import io
import os
import re
import signal
import statistics
import sys
import tempfile
import time
from contextlib import closing, suppress
from pathlib import Path

import pexpect
import psutil

COLUMNS, ROWS = 200, 60
_MOST_STEPS = 4
"""All that the smallest input offers."""
_HOME = "\x1b[H"
_HELD_KEYS, _REPEAT_SECONDS = 90, 1 / 30
_SELECTED_LINE = re.compile("┃▌ *(\\d+)".encode())
_MARKED_BOX = "(?:┃|│|┆) [-+~] [%a-z]"
"""In the graph, an op that the step added, changed or removed."""
_ESCAPES = re.compile(rb"\x1b\[[0-9;?]*[a-zA-Z]")


class Tui:
    def __init__(self, path: Path) -> None:
        home = tempfile.mkdtemp(dir=".")  # With no autosave to offer.
        self.started = time.perf_counter()
        self.child = pexpect.spawn(
            sys.executable,
            ["-m", "irscope", str(path)],
            dimensions=(ROWS, COLUMNS),
            env=os.environ | {"TERM": "xterm-256color", "COLORTERM": "truecolor", "IRSCOPE_HOME": home},
        )
        self.child.delaybeforesend = self.child.delayafterread = None
        self.output = self.child.logfile_read = io.BytesIO()

    def close(self) -> None:
        self.child.kill(signal.SIGKILL)
        self.child.wait()
        self.child.close()

    def start(self) -> float:
        """Until the frame that shows the source and its findings."""
        return self.until("no errors|✗ \\d|! \\d") - self.started

    def until(self, *wanted: str) -> float:
        """The moment by which text that matches each had been written."""
        seen = b""
        while wanted:
            seen = seen[-50_000:] + self.child.read_nonblocking(1 << 20, 60)
            text = _ESCAPES.sub(b"", seen)
            wanted = tuple(each for each in wanted if not re.search(each.encode(), text))
        return time.perf_counter()

    def quiet(self, seconds: float = 0.3) -> float:
        """The moment of the last output before a silence."""
        last = time.perf_counter()
        with suppress(pexpect.TIMEOUT):
            while True:
                self.child.read_nonblocking(1 << 20, seconds)
                last = time.perf_counter()
        return last

    def latency(self, keys: str, *wanted: str) -> float:
        self.quiet()
        start = time.perf_counter()
        self.child.send(keys)
        return self.until(*wanted) - start

    def settled(self, keys: str) -> float:
        """Until the last frame that a key causes, which holds the graph."""
        self.quiet()
        start = time.perf_counter()
        self.child.send(keys)
        return self.quiet() - start

    def selected_line(self) -> int:
        return int(_SELECTED_LINE.findall(_ESCAPES.sub(b"", self.output.getvalue()[-500_000:]))[-1])

    def held(self) -> float:
        """How long the screen runs on after a held key is let go. It must end where single presses do."""
        self.settled(_HOME)
        for _ in range(_HELD_KEYS):
            self.child.send("j")
            self.quiet(0.05)
        self.quiet()
        wanted = self.selected_line()
        self.settled(_HOME)
        start = time.perf_counter()
        for press in range(1, _HELD_KEYS + 1):
            while (wait := start + press * _REPEAT_SECONDS - time.perf_counter()) > 0:
                with suppress(pexpect.TIMEOUT):
                    self.child.read_nonblocking(1 << 20, wait)
            self.child.send("j")
        released = time.perf_counter()
        lag = self.quiet() - released
        assert self.selected_line() == wanted, "a key was dropped"
        return lag

    def megabytes(self) -> float:
        main = psutil.Process(self.child.pid)
        return sum(each.memory_info().rss for each in (main, *main.children(recursive=True))) / 1e6


def first_frame(path: Path) -> float:
    with closing(Tui(path)) as tui:
        return tui.start()


def steps_with_the_graph(path: Path, count: int) -> tuple[float, float]:
    """The median seconds from Enter to the frame with the new graph; and the megabytes in use afterwards."""
    with closing(Tui(path)) as tui:
        tui.start()
        tui.quiet(1.5)
        times = []
        for step in range(1, count + 1):
            tui.child.send("n")
            tui.quiet(0.5)
            times.append(tui.latency("\r", f"step {step} of {step}", _MARKED_BOX))
            tui.quiet(1.0)
        return statistics.median(times), tui.megabytes()


def keys(path: Path, repeats: int) -> dict[str, float]:
    """Seconds from a key to the frame that shows its effect, as medians."""
    with closing(Tui(path)) as tui:
        figures = {"start": tui.start()}
        tui.quiet(1.5)
        held = tui.held()
        samples: dict[str, list[float]] = {
            name: [] for name in ("step", "undo", "redo", "move", "graph", "scroll", "search")
        }
        for step in range(1, min(repeats, _MOST_STEPS) + 1):
            tui.child.send("n")
            tui.quiet(0.5)
            samples["step"].append(tui.latency("\r", f"step {step} of {step}"))
            tui.quiet(1.0 if step == 1 else 0.3)
            samples["undo"].append(tui.latency("u", f"step {step - 1} of {step}"))
            samples["redo"].append(tui.latency("r", f"step {step} of {step}"))
        for turn in range(repeats):
            samples["move"].append(tui.latency("jk"[turn % 2], "▌"))
        for turn in range(repeats):
            samples["graph"].append(tui.settled("jjjjk"[turn % 5]))
        for turn in range(repeats):
            samples["scroll"].append(tui.latency(("\x1b[6~", "\x1b[5~")[turn % 2], "▌"))
        tui.latency("/", "esc returns")
        typed = "tensor.emptyz"
        for length in range(2, len(typed) + 1):
            keys = typed[:2] if length == 2 else typed[length - 1]
            samples["search"].append(tui.latency(keys, "▌" if length < len(typed) else "z"))
        medians = {name: statistics.median(times) for name, times in samples.items()}
        return figures | medians | {"held": held}
