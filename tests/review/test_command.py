import json
import re
import shlex
import subprocess
import sys
import threading

import pytest

import irscope
from irscope.bindings.opt_tool import bundled_opt, run_opt
from irscope.cli.main import main
from irscope.lit.run_lines import run_lines
from tests.lit.test_matching import FILECHECK

RUN = "// RUN: evil-opt %s --canonicalize --split-input-file | FileCheck %s\n"


def function(name, check="return", body="%r = arith.addi %a, %c : i32"):
    return (
        f"// CHECK-LABEL: func @{name}(\n// CHECK: {check}\nfunc.func @{name}(%a: i32) -> i32 {{\n"
        f"  %c = arith.constant 0 : i32\n  {body}\n  return %r : i32\n}}\n"
    )


CASES = [
    function("good"),
    function("wrong", "arith.addi"),
    function("invalid", body="%r = no.op"),
    function("last"),
]


@pytest.fixture
def review(tmp_path, capfd):
    def run(text, *words):
        (tmp_path / "in.mlir").write_text(text)
        status = main(["review", str(tmp_path / "in.mlir"), "--json", "--vary", "0", *map(str, words)])
        return status, json.loads(capfd.readouterr().out or "null")

    return run


@pytest.fixture
def tool(tmp_path):
    """The bundled tool behind a line of shell, which has its input in $ir."""

    def make(before):
        (path := tmp_path / "my-opt").write_text(
            f'#!/bin/sh\nir=$(cat)\n{before}\nprintf "%s\\n" "$ir" | {bundled_opt()} "$@"\n'
        )
        path.chmod(0o755)
        return path

    return make


def column(result, key):
    return [case[key] for case in result["cases"]]


@pytest.mark.parametrize("marker", ["// -----\n", ""])
def test_a_failing_or_rejected_case_costs_only_itself(review, marker):
    status, result = review(RUN + marker.join(CASES))
    assert status == 1
    assert column(result, "name") == ["@good", "@wrong", "@invalid", "@last"]
    assert column(result, "check") == ["pass", "fail", "fail", "pass"]
    assert column(result, "values") == ["same", "same", "unknown", "same"]
    lines = (RUN + marker.join(CASES)).split("\n")
    failing = [lines[case["runs"][0]["failure"]["line"] - 1] for case in result["cases"][1:3]]
    assert failing == ["// CHECK: arith.addi", "  %r = no.op"]
    assert result["faults"] == []


def test_a_crash_costs_one_case(review, tool):
    crashing = tool('case "$ir $*" in *@crash*canonicalize*) kill -s SEGV $$;; esac')
    _, result = review(RUN + "// -----\n".join(map(function, ("a", "crash", "b"))), "--opt", crashing)
    assert column(result, "check") == ["pass", "fail", "pass"]


def test_expected_diagnostics_are_verified_case_by_case(review):
    expecting = "// expected-error @+1 {{%s}}\nfunc.func @%s() { return %%x : i32 }\n"
    chunks = [
        expecting % ("undeclared", "a"),
        expecting % ("other words", "b"),
        "func.func @c() { return }\n",
    ]
    _, result = review("// RUN: x-opt %s -split-input-file -verify-diagnostics\n" + "// -----\n".join(chunks))
    assert column(result, "check") == ["pass", "fail", "pass"]


@pytest.mark.parametrize(
    ("text", "words", "status", "check"),
    [
        (RUN + CASES[0], [], 0, "pass"),
        (RUN + CASES[1], ["--", "--cse"], 0, None),
        (RUN + CASES[1], ["--", "-canonicalize"], 1, "fail"),
        (RUN + function("f", "[[#N:]]"), [], 3, None),
        (RUN.replace("| File", "| touch ran | File") + CASES[0], [], 3, None),
        (RUN + "// RUN: my-runner %s | grep 7\n" + CASES[0], [], 3, "pass"),
        (RUN + "// RUN: my-opt %s '--cse\n" + CASES[0], [], 3, "pass"),
        ("// RUN: my-opt %s --snapshot-op-locations=filename=out\n" + CASES[0], [], 3, None),
        (RUN + CASES[0], ["--opt", "true"], 1, "fail"),
        (CASES[0], ["--opt", "true", "--", "--cse"], 3, None),
        (CASES[0], [], 2, None),
        (RUN.replace("canonicalize", "pass-pipeline='builtin.module(nope)'") + CASES[2], [], 2, None),
        (RUN + RUN.replace("canonicalize", "cse=nope=1") + CASES[0], [], 3, "pass"),
        (CASES[0], ["--", "--no-such-pass"], 2, None),
    ],
)
def test_the_exit_status(review, text, words, status, check):
    found, result = review(text, *words)
    assert (found, result and result["cases"][0]["runs"][0]["check"]) == (status, check)


EXPECTING = function("expecting", body="%r = arith.addi %a, %b : i32 // expected-error {{undeclared}}")


@pytest.mark.parametrize(
    ("text", "status", "checks"),
    [
        (f"{RUN}{CASES[0]}// -----\n{EXPECTING}", 3, ["pass", None]),
        (RUN + EXPECTING, 1, ["fail"]),
        (f"{RUN}{CASES[0]}// -----\n// expected-error @+1 {{{{x}}}}\n\n", 1, ["fail"]),
        (f"{RUN.replace('--split-input-file', '')}{CASES[0]}// -----\n{CASES[0]}", 3, [None, None]),
        (f"/{RUN}{CASES[1]}", 1, ["fail"]),
    ],
)
def test_what_lit_fails_does_not_pass(review, text, status, checks):
    found, result = review(text.replace("%s", "%s --verify-diagnostics", 1))
    assert (found, column(result, "check")) == (status, checks)


def test_a_base_gives_the_diff_what_fired_and_whether_values_agree(review, tool, tmp_path):
    base = tool("ir=$(printf '%s' \"$ir\" | sed s/arith.subi/arith.addi/)")
    differing = function("<b>", body="%r = arith.subi %a, %a : i32").replace(
        "func.func @<b>", 'func.func @"<b>"'
    )
    text = "// -----\n".join((function("same"), differing))
    _, result = review(text, "--base", base, "-o", tmp_path / "page.html", "--", "--canonicalize")
    assert column(result, "changed") == [False, True]
    against = result["cases"][1]["runs"][0]["base"]
    assert against["values"] == "different"
    assert any(re.match(r"-.*arith.addi", line) for line in against["diff"])
    assert against["fired_after"] == ["folding and dead-code removal"]
    page = (tmp_path / "page.html").read_text()
    assert "&lt;b&gt;" in page
    assert "@<b>" not in page
    assert '"<b>' not in page


def test_a_wrong_value_is_blamed_and_saved_as_a_test_that_fails(review, cases, tmp_path):
    text = (cases / "upstream-faults/insert_pad_stride.mlir").read_text()
    words = "--tests", tmp_path / "tests", "-o", tmp_path / "comment.md", "--", "--canonicalize"
    status, result = review(text, *words)
    [fault] = result["faults"]
    assert (status, fault["kind"], fault["pattern"]) == (1, "value", "FoldInsertPadIntoFill")
    assert "FoldInsertPadIntoFill changes the values: `@f`" in (tmp_path / "comment.md").read_text()
    [test] = (tmp_path / "tests").iterdir()
    assert review(test.read_text())[1]["cases"][0]["check"] == "fail"


def test_a_stopped_review_is_not_clean():
    stop = threading.Event()
    report = irscope.plan_review(RUN + CASES[0]).run(lambda _: stop.set(), stop)
    assert (report.status, report.as_json()["finished"]) == (3, False)


def test_a_trace_of_a_failing_test_is_not_called_clean():
    with irscope.trace(RUN + CASES[1], "--canonicalize") as report:
        assert "the file's check fails: line 3: CHECK: arith.addi" in report.text
        assert "Clean" not in report.text


PADS = """\
// A comment, which moves the lines.
func.func @f(%x: tensor<4xf32>, %v: f32, %a: i32) -> (tensor<7xf32>, i32) {
  %zero = arith.constant 0 : i32
  %sum = arith.addi %a, %zero : i32
  %p = tensor.pad %x low[1] high[0] {
  ^bb0(%i: index):
    tensor.yield %v : f32
  } : tensor<4xf32> to tensor<5xf32>
  %q = tensor.pad %p low[0] high[2] {
  ^bb0(%i: index):
    tensor.yield %v : f32
  } : tensor<5xf32> to tensor<7xf32>
  return %q, %sum : tensor<7xf32>, i32
}
"""


def passes_under_lit(path):
    command = (
        path.read_text().split("\n")[0].removeprefix("// RUN: ").replace("%s", str(path)).replace("%%", "%")
    )
    tools = {
        "iree-opt": bundled_opt(),
        "FileCheck": FILECHECK,
        "irscope": f"{shlex.quote(sys.executable)} -m irscope",
    }
    command = re.sub(r"(?<![^ ])(iree-opt|FileCheck|irscope)(?= )", lambda name: tools[name[0]], command)
    return subprocess.run(["bash", "-o", "pipefail", "-c", command], capture_output=True).returncode == 0


@pytest.mark.skipif(not FILECHECK, reason="needs LLVM's FileCheck")
def test_any_step_is_saved_as_a_test_that_passes(tmp_path):
    test = tmp_path / "test.mlir"
    with irscope.open(PADS) as document:
        document.apply("lower-pad %p")
        document.apply("lower-pad %q")
        # As the step of an op with no result is written: by its line in the file as it was opened.
        document.session.step.line = "lower-pad 9"
        document.save_test(test)
    assert passes_under_lit(test)
    with irscope.trace(PADS, "--canonicalize") as report:
        report.save(tmp_path / "steps.toml")
    for step, is_cut_short in (("1", True), ("2", False)):
        assert main(["export", str(tmp_path / "steps.toml"), "--step", step, "-o", str(test)]) == 0
        assert passes_under_lit(test)
        assert ("debug-counter" in test.read_text()) == is_cut_short
        assert run_lines(test.read_text())[0].passes == ("--canonicalize",)


def test_a_dump_is_saved_with_the_pass_that_its_banner_names(tmp_path):
    flags = ["--cse", "--canonicalize", "--mlir-print-ir-after-all"]
    (tmp_path / "log.txt").write_bytes(run_opt(None, flags, CASES[0].encode()).stderr)
    assert main(["export", str(tmp_path / "log.txt"), "--step", "1", "-o", str(tmp_path / "test.mlir")]) == 0
    assert run_lines((tmp_path / "test.mlir").read_text())[0].passes == ("--canonicalize",)


def test_the_input_is_read_with_the_plugin_that_the_user_loads(review, tool):
    needing = tool('case "$1" in --load-dialect-plugin=*) shift;; *) exit 1;; esac')
    _, result = review(function("f"), "--opt", needing, "--", "--load-dialect-plugin=my.so", "--symbol-dce")
    assert result["cases"][0]["runs"][0]["explanation"] == "the IR is unchanged"


def test_a_difference_at_sizes_that_a_schedule_rules_out_is_unchecked(review):
    text = """func.func @f(%x: tensor<?xf32>, %v: f32) -> tensor<?xf32> {
      %r = linalg.fill ins(%v : f32) outs(%x : tensor<?xf32>) -> tensor<?xf32>
      return %r : tensor<?xf32>
    }
    module attributes {transform.with_named_sequence} {
      transform.named_sequence @__transform_main(%root: !transform.any_op) {
        %fill = transform.structured.match ops{["linalg.fill"]} in %root
          : (!transform.any_op) -> !transform.any_op
        transform.structured.vectorize %fill vector_sizes [2] : !transform.any_op
        transform.yield
      }
    }"""
    status, result = review(text, "--", "--transform-interpreter")
    assert (status, result["faults"]) == (3, [])
    assert "vector_sizes rules out" in result["unchecked"][0]["reason"]
