import subprocess
import sys
from pathlib import Path

CONV = Path(__file__).parents[2] / "samples/conv.mlir"
FORKING = """
from irscope.support.errors import WorkerLost
from irscope.worker import process
from irscope.worker.client import Worker
process.may_fork = True
def chunks(worker):
    return worker.jobs.input_file(b"module {}\\n// -----\\nmodule {}", "a.mlir", None).chunks()
"""


def python(script, folder):
    done = subprocess.run(
        [sys.executable, "-c", script], cwd=folder, capture_output=True, text=True, timeout=120
    )
    assert done.returncode == 0, done.stderr
    return done.stdout.split()


def test_a_forked_worker_imports_nothing_from_the_working_folder_and_is_replaced(tmp_path):
    (tmp_path / "logging.py").write_text("raise SystemExit(1)")
    script = """
with Worker("irscope.jobs.check") as worker:
    print(type(worker.process).__name__, len(chunks(worker)))
    worker.process.kill()
    print(worker.process.wait(), len(chunks(worker)))
"""
    assert python(FORKING + script, tmp_path) == ["Fork", "2", "-9", "2"]


def test_a_forked_worker_ends_with_its_pipe_though_another_was_forked_later(tmp_path):
    script = """
with Worker("os") as first, Worker("os"):
    first.process.stdin.close()
    print(first.process.wait())
"""
    assert python(FORKING + script, tmp_path) == ["1"]


def test_checking_valid_text_imports_nothing_that_explains_or_mends(tmp_path):
    script = f"""
import sys, irscope.cli.check
from irscope.jobs.check import InputFile
assert InputFile(open({str(CONV)!r}, "rb").read(), "a.mlir", None).check(None, is_alone=True) == ([], [])
print(*sys.modules)
"""
    late = ("numpy", "xopen", "irscope.dialects", "irscope.diagnostics.findings", "irscope.parser.upgrade")
    assert [name for name in python(script, tmp_path) if name.startswith(late)] == []
