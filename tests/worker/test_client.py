import signal

import pytest

from irscope.support.errors import LocatedError, WorkerLost
from irscope.worker.client import Resident, Worker, within

SLOW_PATTERNS = "import time\ntime.sleep(600)\n"


@pytest.fixture
def worker():
    with Worker() as started:
        yield started


@pytest.fixture
def stalling(worker, tmp_path):
    (path := tmp_path / "slow.py").write_text(SLOW_PATTERNS)
    return worker.jobs.workspace(path)


def test_an_error_arrives_with_its_place(worker):
    with pytest.raises(LocatedError) as raised:
        worker.jobs.workspace().open("\n%x = a.b " + "(" * 5000, "deep.mlir", None)
    assert str(raised.value).startswith("deep.mlir:2:") and "nest deeper" in raised.value.cause


def test_what_a_late_worker_held_is_lost_unless_it_is_resident(worker, stalling):
    resident = Resident(worker, worker.jobs.workspace)
    assert resident.get().pattern_infos()
    with pytest.raises(WorkerLost, match=r"stopped after 0\.1 s"):
        within(0.1, stalling).pattern_infos()
    with pytest.raises(WorkerLost, match="replaced"):
        stalling.pattern_infos()
    assert resident.get().pattern_infos()


def test_the_call_after_an_interrupt_gets_its_own_reply(worker, stalling):
    handler = signal.signal(signal.SIGALRM, signal.default_int_handler)
    try:
        with pytest.raises(KeyboardInterrupt):
            signal.setitimer(signal.ITIMER_REAL, 0.2)
            stalling.pattern_infos()
    finally:
        signal.signal(signal.SIGALRM, handler)
    assert worker.jobs.input_file(b"module {}", "a", None).chunks() == []
