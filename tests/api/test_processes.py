"""The interface in a script of its own: what it imports, what it leaves running, and the TUI."""

import os
import shlex
import subprocess
import sys
import time
from pathlib import Path

import pytest

from tests.terminal import Terminal

OPENS = f"""\
import os, sys
from pathlib import Path
import irscope
conv = Path({str(Path(__file__).parents[2] / "samples/conv.mlir")!r})
"""
STEPS = """\
doc = irscope.open(conv)
step = doc.apply("lower-pad")
pids = doc.session.worker.process.pid, doc.session.worker.for_values().process.pid
"""


def run(tmp_path, code):
    (script := tmp_path / "script.py").write_text(OPENS + code)
    return subprocess.run(
        [sys.executable, "-W", "error", script], capture_output=True, text=True, timeout=120
    )


def is_running(pid):
    state = subprocess.run(["ps", "-o", "stat=", "-p", pid], capture_output=True, text=True).stdout
    return state.strip()[:1] not in ("", "Z")


def test_a_script_never_imports_mlir_and_the_package_alone_imports_nothing(tmp_path):
    code = f"print([name for name in sys.modules if name.startswith('irscope')])\n{STEPS}"
    done = run(tmp_path, code + "print([name for name in ('iree', 'textual') if name in sys.modules])")
    assert (done.stdout, done.stderr) == ("['irscope']\n[]\n", "")


@pytest.mark.parametrize("ending", ["doc.close()", "del doc"])
def test_a_closed_or_dropped_document_has_no_process(tmp_path, ending):
    done = run(tmp_path, f"{STEPS}{ending}\nos.wait()")
    assert done.stderr.endswith(f"ChildProcessError: [Errno 10] {os.strerror(10)}\n")


@pytest.mark.parametrize("ending", ["", "os.kill(os.getpid(), 9)"])
def test_a_script_that_closes_nothing_leaves_no_process(tmp_path, ending):
    done = run(tmp_path, f"{STEPS}print(*pids, flush=True)\n{ending}")
    pids = done.stdout.split()
    assert len(pids) == 2 and done.stderr == ""
    deadline = time.monotonic() + 60
    while any(map(is_running, pids)):
        assert time.monotonic() < deadline
        time.sleep(0.05)


def test_view_stops_a_script_inside_an_event_loop(tmp_path):
    code = "import asyncio\nasync def main():\n    irscope.view(conv.read_text())\nasyncio.run(main())\nprint('went on')"
    assert "needs a terminal" in run(tmp_path, code).stderr
    with Terminal(shlex.join([sys.executable, str(tmp_path / "script.py")])) as terminal:
        terminal.wait_for("lower-pad")
        terminal.child.send("q")
        assert terminal.finish() == 0 and b"went on" in terminal.raw


def test_a_large_document_is_freed_once_it_is_dropped(tmp_path):
    code = """\
import gc, weakref
ops = "".join(f"%v{i + 1} = arith.negf %v{i} : f32\\n" for i in range(8000))
with irscope.open(f"func.func @f(%v0: f32) -> f32 {{\\n{ops}return %v8000 : f32\\n}}") as doc:
    program = weakref.ref(doc.session.program)
del doc
gc.collect()
print(program())
"""
    assert run(tmp_path, code).stdout == "None\n"


def test_the_value_worker_starts_without_the_slow_library_of_small_floats(tmp_path):
    done = run(tmp_path, "import irscope.equivalence.compare\nprint('ml_dtypes' in sys.modules)")
    assert done.stdout == "False\n"
