import subprocess

import pytest

from irscope.bindings.opt_tool import run_opt
from irscope.lit.cases import cases_of, functions_in
from irscope.lit.run_lines import run_lines
from irscope.lit.writer import lit_test
from tests.lit.test_matching import FILECHECK

IR = """\
// RUN: old-opt %s
#id = affine_map<(i) -> (i)>
func.func private @declared(f32) -> f32
func.func @f(%x: tensor<2x2xf32>, %a: f32, %b: f32 {my.arg = [[1]]}) -> (tensor<4xf32>, f32) attributes {note = "CHECK: {{x}}"} {
  // CHECK: stale
  %c = tensor.collapse_shape %x [[0, 1]] : tensor<2x2xf32> into tensor<4xf32>
  %g:2 = linalg.generic {indexing_maps = [#id, #id], iterator_types = ["parallel"]} outs(%c, %c : tensor<4xf32>, tensor<4xf32>) {
  ^bb0(%o: f32, %p: f32):
    %s = arith.subf %o, %a : f32
    linalg.yield %s, %p : f32, f32
  } -> (tensor<4xf32>, tensor<4xf32>)
  cf.br ^next(%b : f32)
^next(%r: f32):
  return %g#1, %r : tensor<4xf32>, f32
}
func.func @g(%n: index) {
  scf.for %i = %n to %n step %n { vector.print %i : index }
  scf.for %i = %n to %n step %n { vector.print %n : index }
  return
}
"""


@pytest.mark.skipif(not FILECHECK, reason="needs LLVM's FileCheck")
@pytest.mark.parametrize("scope", [[], ["--enable-var-scope"]])
def test_its_lines_pass_under_any_names_and_fail_for_other_operands(tmp_path, scope):
    output = run_opt(None, [], IR.encode()).stdout.decode()
    (path := tmp_path / "test.mlir").write_text(test := lit_test("iree-opt %s", IR, output, "RUN: a remark"))

    def passes(text):
        return not subprocess.run(
            [FILECHECK, path, *scope], input=text.encode(), capture_output=True
        ).returncode

    assert [line.line for line in run_lines(test)] == [1]
    assert run_opt(None, [], test.encode()).stdout.decode() == output
    assert passes(output)
    assert passes(output.replace("%arg", "%in").replace("#map", "#other").replace("^bb", "^b"))
    for old, new in (("subf %out, %arg1", "subf %out, %arg2"), ("#1", "#0"), ("print %arg1", "print %arg0")):
        assert old in output
        assert not passes(output.replace(old, new))


def test_without_markers_each_function_is_a_case_with_what_it_needs():
    calling = "func.func @h(%n: index) {\n  call @g(%n) : (index) -> ()\n  return\n}\n"
    cases = cases_of(IR + calling)
    assert [(case.name, case.line) for case in cases] == [("@f", 4), ("@g", 16), ("@h", 21)]
    assert [[each.name for each in functions_in(case.text)] for case in cases] == [
        ["@f"],
        ["@g"],
        ["@g", "@h"],
    ]
    assert all(run_opt(None, [], case.text.encode()).returncode == 0 for case in cases)


@pytest.mark.parametrize(
    "command",
    [
        "not x-opt %s --cse | FileCheck %s",
        "x-opt %s --cse 2>&1 | FileCheck %s",
        "x-opt %s --cse | sed s/a/b/ | FileCheck %s",
        "x-opt %s --load-pass-plugin=a.so --cse | FileCheck %s",
        "x-opt %s --cse -o %t && FileCheck %s < %t",
    ],
)
def test_what_needs_a_shell_or_a_plugin_is_unsupported_and_gives_only_its_passes(command):
    [line] = run_lines(f"// RUN: {command}\n")
    assert line.unsupported
    assert line.passes == ("--cse",)
