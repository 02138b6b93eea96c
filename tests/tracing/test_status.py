"""One rule for the exit status, the summary line and the JSON."""

import gzip
import json
import shutil
import sys

import pytest

from irscope.bindings.opt_tool import run_opt
from irscope.cli.main import main
from tests.terminal import Terminal
from tests.tracing.support import BROKEN, SUM, log_of

BANNER = "// -----// IR Dump After Lost (flag) //----- //\n"
FOREIGN = 'func.func @f() {\n  "acme.op"() : () -> ()\n  return\n}\n'


@pytest.fixture
def traced(tmp_path, capfd):
    """The status and the JSON, once the report is seen to agree with them."""

    def run(content, *flags):
        (file := tmp_path / "input").write_bytes(content.encode() if isinstance(content, str) else content)
        rest = ["--", *flags] if flags else []
        status = main(["trace", str(file), "--json", *rest])
        result = json.loads(capfd.readouterr().out)
        assert main(["trace", str(file), "--report", *rest]) == status
        assert ("Clean" in capfd.readouterr().out) == (status == 0)
        assert status == (1 if result["first_fault"] is not None else 3 if result["unchecked"] else 0)
        assert all(step["reason"] for step in result["steps"] if step["values"] == "unknown")
        return status, result

    return run


def test_an_op_that_nothing_verifies_is_unchecked(traced):
    status, result = traced(FOREIGN, "--allow-unregistered-dialect", "--cse")
    assert (status, [(each["op"], each["line"]) for each in result["unchecked"]]) == (3, [("acme.op", 2)])


def test_what_is_unchecked_in_an_earlier_chunk_counts(traced):
    text = f"{FOREIGN}// -----\nfunc.func @broken(\n// -----\nfunc.func private @g()\n"
    status, result = traced(text, "--allow-unregistered-dialect", "--cse")
    assert (status, [each["chunk"] for each in result["unchecked"]]) == (3, [1, 2])


@pytest.mark.parametrize(
    ("log", "status", "reason"),
    [
        (log_of(SUM) + BANNER + log_of(SUM), 3, "after Lost is missing"),
        (BANNER + log_of(SUM, SUM), 3, "after Lost is missing"),
        (
            log_of(SUM, SUM, "arith.mulf %a, %a").rpartition("  return")[0],
            3,
            "after C is missing or cut short",
        ),
        (log_of(SUM) + log_of(SUM).replace(f"  %0 = {SUM} : f32", "[1 line truncated]"), 3, "cut short"),
        (log_of(SUM, "arith.addf newer_syntax %a, %a"), 3, "expected"),
        (log_of(SUM), 3, "one dump"),
        (log_of(BROKEN), 1, ""),
        (log_of(SUM) + BANNER + log_of(BROKEN), 1, "after Lost is missing"),
        (log_of(SUM, SUM) + "Stack dump:\n0.\tProgram arguments: my-opt\n", 1, ""),
    ],
    ids=[
        "gap",
        "gap first",
        "cut off",
        "elided",
        "other syntax",
        "one",
        "one broken",
        "fault after a gap",
        "crash",
    ],
)
def test_a_log_that_is_not_whole_is_not_clean(traced, log, status, reason):
    found, result = traced(log)
    assert found == status
    assert reason in "".join(each["reason"] for each in result["unchecked"])


@pytest.mark.parametrize(
    "encode", [lambda log: gzip.compress(log.encode()), lambda log: log.encode("utf-16")]
)
def test_a_log_opens_compressed_and_as_utf16(traced, encode):
    assert traced(encode(log_of(SUM, BROKEN)))[0] == 1


@pytest.mark.parametrize(
    ("ending", "status"),
    [
        ("Segmentation fault (core dumped)", 1),
        ("run.sh: line 3:  4711 Aborted                 my-opt in.mlir", 1),
        ("==7==ERROR: AddressSanitizer: heap-use-after-free on address 0x1", 1),
        ("UNREACHABLE executed at Fold.cpp:12!", 1),
        ("Assertion failed: (n > 0), function fold, file Fold.cpp, line 12.", 1),
        ("in.mlir:2:8: error: failed to legalize operation 'arith.addf'", 1),
        ("in.mlir:1:11: error: CHECK-NEXT: expected string not found in input", 0),
        ('#note = "Segmentation fault"', 0),
    ],
)
def test_a_log_that_ends_in_a_crash_or_an_error_is_not_clean(traced, ending, status):
    assert traced(f"{log_of(SUM, SUM)}{ending}\n")[0] == status


@pytest.mark.parametrize("place", range(3))
@pytest.mark.parametrize("body", ["arith.addf %a", "arith.addff %a, %a"])
def test_a_dump_in_other_syntax_is_unchecked_everywhere(traced, tmp_path, place, body):
    status, result = traced(log_of(*(body if each == place else SUM for each in range(3))))
    assert status == main(["check", str(tmp_path / "input")]) == 3
    assert "irscope itself" not in json.dumps(result)


@pytest.mark.skipif(not shutil.which("mlir-opt-19"), reason="mlir-opt-19 is not installed")
def test_half_of_a_conversion_is_no_fault(search):
    loop = "affine.for %i = 0 to 4 { affine.store %a, %m[%i] : memref<4xf32> }"
    text = f"func.func @f(%a: f32, %m: memref<4xf32>) {{\n  {loop}\n  return\n}}\n"
    assert search(text, ["--lower-affine"], "mlir-opt-19").status == 0


def test_the_tui_exits_with_the_status_of_its_search(tmp_path):
    (log := tmp_path / "run.log").write_text(log_of(SUM, SUM, SUM).rpartition("  return")[0])
    with Terminal(f"exec {sys.executable} -m irscope trace {log}") as terminal:
        terminal.wait_for("arith.addf")
        terminal.child.send("F")
        terminal.wait_for("Not all checked")
        terminal.child.send("\r")
        while "Not all checked" in terminal.text:
            terminal.read(0.1)
        terminal.child.send("q")
        assert terminal.finish() == 3


@pytest.mark.parametrize(
    "dying",
    [
        "import signal; signal.signal(signal.SIGXFSZ, signal.SIG_DFL); signal.raise_signal(signal.SIGXFSZ)",
        "sys.exit('LLVM ERROR: IO failure on output stream: No space left on device')",
    ],
)
def test_a_tool_with_no_room_to_write_is_not_blamed(tmp_path, capfd, wrapped_tool, dying):
    tool = wrapped_tool(f"if 'debug-counter' in flags: {dying}")
    (file := tmp_path / "in.mlir").write_text("func.func private @f()\n")
    assert main(["trace", str(file), "--opt", tool, "--report", "--", "--cse"]) == 2
    assert "its output was not written" in capfd.readouterr().err


def test_a_log_that_ends_within_a_banner_is_not_clean(traced):
    assert traced(log_of(SUM, SUM) + BANNER[:28])[0] == 3


def test_a_fold_into_an_elided_constant_is_not_blamed(traced):
    text = f"""func.func @f() -> tensor<9xi32> {{
      %c = arith.constant dense<{list(range(9))}> : tensor<9xi32>
      %d = arith.addi %c, %c : tensor<9xi32>
      return %d : tensor<9xi32>
    }}"""
    flags = "--cse", "--canonicalize", "--mlir-print-ir-after-all", "--mlir-elide-elementsattrs-if-larger=8"
    status, result = traced(run_opt(None, flags, text.encode()).stderr)
    assert (status, result["steps"][-1]["values"]) == (3, "unknown")
