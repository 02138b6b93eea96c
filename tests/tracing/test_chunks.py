import json
import subprocess
import sys

import pytest

from irscope.cli.main import main

CLEAN = "func.func @clean(%x: i32) -> i32 {\n  return %x : i32\n}\n"


@pytest.fixture
def trace(tmp_path, capfd):
    def run(chunks, *options):
        (file := tmp_path / "in.mlir").write_text("\n// -----\n".join(chunks))
        status = main(["trace", str(file), *options, "--", "--split-input-file", "--canonicalize"])
        return status, *capfd.readouterr()

    return run


def test_the_first_faulty_chunk_is_named(trace, fault_case):
    status, out, _ = trace([CLEAN, "// only a comment", fault_case("insert_pad_stride"), CLEAN], "--report")
    assert status == 1
    assert out.startswith("Chunk 3 of 4")
    assert "Clean" not in out


def test_an_unreadable_chunk_hides_no_later_fault(trace, fault_case):
    status, out, err = trace(["func.func @broken(", fault_case("insert_pad_stride")], "--json")
    assert (status, json.loads(out)["chunk"]) == (1, 2)
    assert "chunk 1 was not traced" in err


def test_clean_takes_every_chunk(trace):
    status, out, _ = trace([CLEAN, CLEAN], "--report")
    assert (status, out.count("Clean")) == (0, 1)
    assert trace([CLEAN, "func.func @broken("], "--report")[0] == 3
    assert trace(["func.func @broken("] * 2, "--report")[0] == 2


def test_a_chosen_chunk_is_traced_alone(trace, fault_case):
    assert trace([CLEAN, fault_case("insert_pad_stride")], "--report", "--chunk", "1")[0] == 0


def test_the_tools_errors_name_the_files_lines(tmp_path, capfd):
    refused = "func.func @f(%x: i32) {\n  // Here.\n  %y = arith.addf %x, %x : i32\n  return\n}\n"
    (file := tmp_path / "in.mlir").write_text(f"{CLEAN}// -----\n{refused}")
    assert main(["trace", str(file), "--chunk=2", "--report", "--", "--cse"]) == 2
    assert f"{file}:7:" in capfd.readouterr().err


def test_files_are_saved_though_the_reports_reader_has_gone(tmp_path):
    (tmp_path / "in.mlir").write_text(CLEAN)
    command = [sys.executable, "-m", "irscope", "trace", "in.mlir", "--save", "out.toml", "--", "--cse"]
    with subprocess.Popen(command, cwd=tmp_path, stdout=subprocess.PIPE) as process:
        process.stdout.close()
    assert "CSE" in (tmp_path / "out.toml").read_text()
