"""One rule for the exit status, the summary line and the JSON."""

import gzip
import json

import pytest

from irscope.cli.main import main
from tests.tracing.test_logs import BROKEN, SUM, log_of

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
