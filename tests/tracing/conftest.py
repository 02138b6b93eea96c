import shutil
import sys

import pytest

from irscope.bindings.opt_tool import bundled_opt
from irscope.session.origin import Options, Origin
from irscope.session.session import Session
from irscope.tracing.first_fault import Search
from irscope.tracing.runner import Runner
from irscope.tracing.trace import Trace
from irscope.worker.client import Worker


@pytest.fixture(params=[None, "mlir-opt-22"], ids=["iree-opt", "mlir-opt-22"])
def tool(request):
    if request.param and not shutil.which(request.param):
        pytest.skip("mlir-opt-22 is not installed")
    return request.param


@pytest.fixture(autouse=True)
def no_symbolizer(monkeypatch):
    """Naming a crash's stack frames takes a second."""
    monkeypatch.setenv("LLVM_DISABLE_SYMBOLIZATION", "1")


@pytest.fixture(scope="package")
def worker():
    with Worker() as shared:
        yield shared


@pytest.fixture
def opened(worker):
    """Opens text on workers that the tests share, since starting them costs more than most tests."""

    def open_text(text, tool=None):
        return Session(Origin("in.mlir", data=text.encode()), Options(opt=tool), None, worker)

    return open_text


@pytest.fixture
def search(opened):
    def run(text, flags, tool=None, method="auto", seconds=60):
        return Search(Trace.run(opened(text, tool), Runner(tool, seconds), flags), method)

    return run


@pytest.fixture
def fault_case(cases):
    return lambda name: next((cases / "upstream-faults").glob(f"{name}.mlir")).read_text()


@pytest.fixture
def wrapped_tool(tmp_path):
    """A tool that runs some Python, which sees `flags` and the `result` file, and then becomes iree-opt."""

    def make(code):
        path = tmp_path / "my-opt"
        path.write_text(
            f"#!{sys.executable} -S\nimport os, sys, time\nflags = ' '.join(sys.argv[1:])\nreal = {bundled_opt()!r}\n"
            "import pathlib\nresult = pathlib.Path(sys.argv[-1].partition('=')[2])\n"
            f"{code}\nos.execv(real, [real, *sys.argv[1:]])\n"
        )
        path.chmod(0o755)
        return str(path)

    return make
