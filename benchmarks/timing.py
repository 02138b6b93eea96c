"""Times whole processes, taking turns, so that a busy machine slows each alike."""

import resource
import shlex
import statistics
import subprocess
import sys
import time
from collections.abc import Callable
from typing import NamedTuple

from irscope.bindings.opt_tool import bundled_opt

IRSCOPE = (sys.executable, "-m", "irscope")
IREE_OPT = bundled_opt()
"""The binary. Its launcher on the PATH starts Python first, and would flatter every ratio."""
ONE_REWRITE = "--canonicalize=max-num-rewrites=1 max-iterations=1"


class Time(NamedTuple):
    wall: float
    cpu: float | None = None
    """Of all the processes together."""


class Row(NamedTuple):
    what: str
    own: str
    peer: str
    result: str
    target: str


Task = Callable[[], Time]


def command(*words: object, statuses: tuple[int, ...] = (0,)) -> Task:
    def run() -> Time:
        line = [str(word) for word in words]
        start, used = time.perf_counter(), _children_cpu()
        done = subprocess.run(line, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE)
        taken = Time(time.perf_counter() - start, _children_cpu() - used)
        assert done.returncode in statuses, f"{shlex.join(line)[:300]}\n{done.stderr.decode()[-2000:]}"
        return taken

    return run


def _children_cpu() -> float:
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])


def one_after_another(*tasks: Task) -> Task:
    return lambda: Time(*map(sum, zip(*(task() for task in tasks))))


def in_turns(repeats: int, *tasks: Task) -> list[Time]:
    """The median of each."""
    rounds = [[task() for task in tasks] for _ in range(repeats)]
    return [
        Time(*(None if None in each else statistics.median(each) for each in zip(*times)))
        for times in zip(*rounds)
    ]


def ms(seconds: float) -> str:
    return f"{seconds * 1000:,.0f}" if seconds >= 0.01 else f"{seconds * 1000:.1f}"


def compared(what: str, own: Time, peer: Time, *, times: float = 0, faster: float = 0) -> Row:
    """The target is to take at most `times` the peer's wall time, or to be `faster` by that factor."""
    top, bottom = (peer, own) if faster else (own, peer)
    ratio, unit = top.wall / bottom.wall, "x faster" if faster else " times"
    in_cpu = f" (CPU: {top.cpu / bottom.cpu:.1f})" if top.cpu and bottom.cpu else ""
    target = judged(f"{faster or times:g}{unit}", ratio >= faster if faster else ratio <= times)
    return Row(what, f"{ms(own.wall)} ms", f"{ms(peer.wall)} ms", f"{ratio:.1f}{unit}{in_cpu}", target)


def judged(target: str, is_met: bool) -> str:
    return f"{target}: {'met' if is_met else 'MISSED'}"
