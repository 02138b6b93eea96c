import subprocess
import sys

import pytest

IRSCOPE = f"{sys.executable} -m irscope"
# Python would cut its own bytecode short too, and fail on it ever after.
SMALL_FILES = "ulimit -f 1; export PYTHONDONTWRITEBYTECODE=1"


def shell(command, folder):
    done = subprocess.run(["bash", "-c", command], cwd=folder, capture_output=True, text=True, check=False)
    return done.returncode, [line for line in done.stderr.splitlines() if ": note: " not in line]


@pytest.fixture
def faulty(tmp_path):
    """Its findings are more than a pipe holds."""
    uses = "".join(f"  %v{n} = arith.addi %x, %missing{n} : i32\n" for n in range(1500))
    (tmp_path / "faulty.mlir").write_text(f"func.func @f(%x: i32) {{\n{uses}  return\n}}\n")
    return tmp_path


@pytest.mark.parametrize("words", ["apply {}", "check --json {}", "graph {}", "compare {0} {0}", "--help"])
@pytest.mark.parametrize(("target", "cause"), [("> /dev/full", "No space left"), (">&-", "it is closed")])
def test_a_result_that_cannot_be_written_is_one_message(words, target, cause, conv, tmp_path):
    status, errors = shell(f"{IRSCOPE} {words.format(conv)} {target}", tmp_path)
    assert status == 2
    [message] = errors
    assert message.startswith("irscope: cannot write to standard output: ")
    assert cause in message


@pytest.mark.parametrize("unbuffered", ["", "1"])
def test_a_result_that_is_cut_short_is_a_failure(unbuffered, faulty):
    command = f"{SMALL_FILES}; PYTHONUNBUFFERED={unbuffered} {IRSCOPE} apply faulty.mlir 2>/dev/null > out"
    assert shell(command, faulty)[0] == 2


def test_a_file_that_cannot_be_written_whole_is_left_as_it_was(conv, tmp_path):
    (tmp_path / "out.svg").write_text("old")
    status, errors = shell(f"{SMALL_FILES}; {IRSCOPE} graph {conv} -o out.svg", tmp_path)
    assert (status, errors) == (2, ["irscope: cannot write out.svg: File too large"])
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]


def test_an_encoding_that_lacks_a_glyph_is_named(conv, tmp_path):
    status, [message] = shell(f"PYTHONIOENCODING=ascii {IRSCOPE} graph {conv}", tmp_path)
    assert status == 2
    assert "ascii has no U+" in message


def test_a_closed_pipe_does_not_hide_the_errors(faulty):
    status, errors = shell(f"set -o pipefail; {IRSCOPE} check --json faulty.mlir | head -1", faulty)
    assert (status, errors) == (141, [])
