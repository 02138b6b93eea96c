import json
import subprocess
import textwrap

import pytest

from irscope.bindings.opt_tool import find_opt
from irscope.cli.main import main
from irscope.dumps import dump as dumps
from irscope.dumps.log import Log, is_log
from irscope.history.walkthrough import read_walkthrough, write_walkthrough
from irscope.support.errors import UserError
from tests.session.support import open_history
from tests.tracing.support import BROKEN, SUM, log_of

TWO_FUNCTIONS = """
#id = affine_map<(d0) -> (d0 * 2)>
func.func @f(%a: index) -> index {
  %zero = arith.constant 0 : index
  %sum = arith.addi %a, %zero : index
  %twice = affine.apply #id(%sum)
  return %twice : index
}
func.func @f2(%a: index) -> index {
  %twice = affine.apply #id(%a)
  return %twice : index
}
"""
PIPELINE = "--pass-pipeline=builtin.module(cse,func.func(canonicalize,cse),symbol-dce)"


def run(tool, *flags, text=TWO_FUNCTIONS):
    command = [find_opt(tool), "--mlir-disable-threading", *flags]
    return subprocess.run(command, input=text.encode(), capture_output=True, check=False)


def summary(history):
    return [
        (step.detail.partition("\n")[0], step.line.partition(" @")[2], step.unchanged)
        for step in history.steps
    ]


AFTER_ALL = [
    ("--cse", "", False),
    ("--canonicalize", "f", False),
    ("--cse", "f", True),
    ("--canonicalize", "f2", False),
    ("--cse", "f2", True),
    ("--symbol-dce", "", True),
]


def test_function_dumps_are_spliced_into_the_module(tool):
    history = Log(run(tool, PIPELINE, "--mlir-print-ir-after-all").stderr, "log").index()
    assert summary(history) == AFTER_ALL
    whole = Log(
        run(tool, PIPELINE, "--mlir-print-ir-after-all", "--mlir-print-ir-module-scope").stderr, "log"
    ).index()
    for spliced, printed in zip(history.steps, whole.steps, strict=True):
        assert dumps.without_aliases(spliced.source()) == dumps.without_aliases(printed.source())


def test_a_tree_folder_is_read_in_the_order_of_the_run(tool, tmp_path):
    run(tool, PIPELINE, "--mlir-print-ir-after-all", f"--mlir-print-ir-tree-dir={tmp_path}")
    assert is_log(tmp_path)
    assert summary(Log(tmp_path, "folder").index()) == AFTER_ALL


def test_a_before_dump_shows_the_work_of_the_pass_before_it(tool):
    history = Log(
        run(tool, "--canonicalize", "--cse", "--symbol-dce", "--mlir-print-ir-before-all").stderr, "log"
    ).index()
    assert history.root.line.startswith("before Canonicalizer")
    assert summary(history)[1:-1] == [("--canonicalize", "", False), ("--cse", "", True)]
    assert history.steps[-1].line.startswith("SymbolDCE") and history.steps[-1].findings[0].is_unchecked


def test_before_dumps_that_repeat_after_dumps_are_left_out(tool):
    log = run(
        tool, "--canonicalize", "--cse", "--mlir-print-ir-before-all", "--mlir-print-ir-after-all"
    ).stderr
    assert summary(Log(log, "log").index())[1:] == [("--canonicalize", "", False), ("--cse", "", True)]


def test_a_failed_pass_keeps_its_error_and_its_broken_ir(tool, fault_case, opened):
    log = run(
        tool,
        "--cse",
        "--linalg-fuse-elementwise-ops",
        "--mlir-print-ir-after-all",
        text=fault_case("expand_pad_dominance"),
    ).stderr
    failed = Log(log, "log").index().steps[-1]
    assert failed.line == "LinalgElementwiseOpFusionPass"
    assert "does not dominate" in failed.findings[0].explanation
    assert [found.kind for found in opened(failed.source()).findings] == ["dominance"]


def test_noise_and_the_tools_own_output_are_left_out():
    ran = run(None, "--canonicalize", "--cse", "--mlir-print-ir-after-all")
    clean = Log(ran.stderr, "log").index()
    noisy = b"$ my-opt in.mlir\n" + ran.stderr.replace(b"\n\n", b"\n\nin.mlir:1:1: remark: hi\n  foo.bar {\n")
    noisy = noisy.replace(b"  func.func @f2", b"[12/40] Building\n  func.func @f2") + ran.stdout
    read = Log(noisy.replace(b"\n", b"\r\n"), "log").index()
    assert [step.source() for step in read.steps] == [step.source() for step in clean.steps]


def test_a_nested_module_replaces_its_namesake():
    text = (
        "module {\nmodule {\n"
        + TWO_FUNCTIONS.partition(">\n")[2].replace("#id", "affine_map<(d0) -> (d0)>")
        + "}\nfunc.func private @outer()\n}"
    )
    flags = (
        "--pass-pipeline=builtin.module(cse,builtin.module(canonicalize),cse)",
        "--mlir-print-ir-after-all",
    )
    _, inner, last = Log(run(None, *flags, text=text).stderr, "log").index().steps
    assert "@outer" in inner.source()
    assert "arith.addi" not in inner.source()
    assert last.unchanged


def test_only_the_first_dump_is_read_at_first(tmp_path):
    path = tmp_path / "long.log"
    path.write_bytes(run(None, "--canonicalize", "--cse", "--mlir-print-ir-after-all").stderr * 100)
    log = Log(path, "long.log")
    assert len(log.history.steps) == 1
    assert len(log.index().steps) == 200


def test_what_is_no_log(cases, tmp_path):
    (tmp_path / "empty").touch()
    assert not is_log(cases / "broken" / "pasted_from_a_terminal.txt")
    assert not is_log(tmp_path / "empty")
    assert not is_log(tmp_path)
    assert not is_log(b"// CHECK: // -----// IR Dump After CSE (cse) //----- //\nmodule {\n}\n" * 2)


def test_banners_without_ir_are_refused():
    with pytest.raises(UserError, match="none of its dumps holds any IR"):
        Log(b"// -----// IR Dump After CSE (cse) //----- //\nkilled\n" * 2, "log")


def test_the_first_dump_of_a_function_has_nothing_to_be_compared_with():
    pipeline = "--pass-pipeline=builtin.module(func.func(canonicalize,cse))"
    steps = Log(run(None, pipeline, "--mlir-print-ir-after-all").stderr, "log").index().steps
    assert [step.verdict and step.verdict.verdict for step in steps] == [None, None, "unknown", None]
    assert steps[2].line.endswith("@f2 (first dump)")
    assert "first dump of @f2" in steps[2].verdict.explanation


def executable(name, constant):
    return f"""hal.executable private @{name} {{
  hal.executable.variant public @cpu target(<"llvm-cpu", "x">) {{
    builtin.module {{
      func.func @{name}_body() -> index {{
        %0 = arith.constant {constant} : index
        %1 = arith.addi %0, %0 : index
        return %1 : index
      }}
    }}
  }}
}}
util.global private mutable @{name}_size : index
util.initializer {{
  %0 = arith.constant {constant} : index
  %1 = arith.muli %0, %0 : index
  util.global.store %1, @{name}_size : index
  util.return
}}
"""


def test_ops_with_one_name_or_none_each_find_their_own_place():
    inner = "hal.executable.variant(cse,builtin.module(cse,func.func(canonicalize),cse),cse)"
    pipeline = f"builtin.module(cse,hal.executable({inner},cse),util.initializer(canonicalize,cse),cse)"
    flags = f"--pass-pipeline={pipeline}", "--mlir-print-ir-after-all", "--mlir-print-local-scope"
    text = executable("first", 2) + executable("second", 3)
    spliced = Log(run(None, *flags, text=text).stderr, "log").index().steps
    whole = Log(run(None, *flags, "--mlir-print-ir-module-scope", text=text).stderr, "log").index().steps
    assert len(whole) == 18
    assert [(step.source(), step.unchanged) for step in spliced] == [
        (step.source(), step.unchanged) for step in whole
    ]


@pytest.mark.parametrize(("body", "kind"), [(BROKEN, "dominance"), ("arith.mulf %a, %a", "value")])
def test_the_first_faulty_dump_is_named_though_a_later_one_hides_it(tmp_path, capfd, body, kind):
    (log := tmp_path / "run.log").write_text(log_of(SUM, SUM, body, SUM))
    assert main(["trace", str(log), "--json", "--save", str(tmp_path / "w.toml")]) == 1
    result = json.loads(capfd.readouterr().out)
    fault = result["steps"][result["first_fault"]]
    assert (fault["step"], [(f["kind"], f["line"]) for f in fault["findings"]]) == ("C @f", [(kind, 3)])
    assert read_walkthrough((tmp_path / "w.toml").read_bytes(), "w").current.line == "C @f"


def test_a_sound_log_is_clean_and_can_be_exported(tmp_path, capfd):
    (log := tmp_path / "run.log").write_text(log_of(SUM, SUM, f"{SUM} {{tag}}"))
    assert main(["trace", str(log), "--report"]) == 0
    assert "Clean" in capfd.readouterr().out
    assert main(["export", str(log), "-o", str(tmp_path / "page.html")]) == 0
    assert (tmp_path / "page.html").read_text().count('class="idle"') == 1


def test_a_dump_looks_the_same_from_either_direction():
    bodies = [SUM, f"{SUM} {{tag}}", SUM, "arith.negf %a", f"{SUM} {{tag}}", "arith.negf %a", SUM]
    seen = []
    for order in (range(7), range(6, -1, -1), (4, 1, 6, 2, 5, 0, 3)):
        history = Log(log_of(*bodies).encode(), "log").index()
        with open_history(history, "log") as session:
            for number in order:
                session.go_to(history.steps[number])
            findings = [[found.kind for found in session.findings_at(step)] for step in history.steps]
            seen.append(
                [(session.change_at(step).summary(), kinds) for step, kinds in zip(history.steps, findings)]
            )
    assert seen[0][2] == ("~1", ["attribute"])
    assert seen[0] == seen[1] == seen[2]


def test_a_step_on_a_dump_in_old_syntax_can_be_saved(tmp_path):
    dump = """// -----// IR Dump After A (flag) //----- //
func.func @f(%a: tensor<6xf32>) -> tensor<6xf32> {
  %0 = tensor.expand_shape %a [[0, 1]] : tensor<6xf32> into tensor<2x3xf32>
  %1 = tensor.collapse_shape %0 [[0, 1]] : tensor<2x3xf32> into tensor<6xf32>
  return %1 : tensor<6xf32>
}
"""
    with open_history(Log(2 * dump.encode(), "log").index(), "log") as session:
        session.redo()
        session.apply(session.all_matches()[0].step)
        write_walkthrough(session.history, tmp_path / "w.toml")
        saved = read_walkthrough((tmp_path / "w.toml").read_bytes(), "w")
        assert saved.text_of(saved.current) == session.program.text()


def test_timestamps_before_each_line_are_left_out():
    plain = log_of(SUM, BROKEN)
    stamped = "".join(f"2025-03-04T10:11:12.1234567Z {line}\n" for line in plain.splitlines())
    texts = ([step.source() for step in Log(log.encode(), "log").index().steps] for log in (plain, stamped))
    assert next(texts) == next(texts)


def test_a_warning_names_its_dump_and_only_the_culprit_is_marked(tmp_path, capfd):
    (log := tmp_path / "run.log").write_text(log_of(f"{SUM} {{tag}}", SUM))
    main(["trace", str(log), "--report"])
    assert capfd.readouterr().out.splitlines()[-1].startswith("Dump 1, B @f: warning: the step lost tag")
    log.write_text(log_of(SUM, BROKEN, f"{BROKEN} {{tag}}"))
    main(["export", str(log), "-o", str(tmp_path / "page.html")])
    page = (tmp_path / "page.html").read_text()
    assert (page.count('title="has errors"'), page.count('title="still has errors"')) == (1, 1)


def status_of(tmp_path, log):
    (path := tmp_path / "run.log").write_text(log)
    return main(["trace", str(path), "--report"])


def test_the_second_run_in_a_log_is_not_compared_with_the_first(tool, tmp_path):
    chunk = "func.func @f(%a: f32) -> f32 {{\n  %0 = arith.{} %a, %a : f32\n  return %0 : f32\n}}\n"
    text = "// -----\n".join(map(chunk.format, ("addf", "mulf")))
    flags = "--split-input-file", "--canonicalize", "--cse", "--mlir-print-ir-after-all"
    assert status_of(tmp_path, run(tool, *flags, text=text).stderr.decode()) == 3
    other = "arith.mulf %a, %a"
    assert status_of(tmp_path, log_of(SUM, SUM) + log_of(other, SUM)) == 1
    assert status_of(tmp_path, log_of(SUM, SUM) + log_of(other)) == 1


def test_a_pipeline_that_repeats_its_passes_is_checked(tmp_path):
    doubled = "arith.addf %a, %a fastmath<none>"
    assert status_of(tmp_path, log_of(SUM, SUM) + log_of(doubled, doubled)) == 0


def test_a_log_of_before_dumps_leaves_its_last_pass_unchecked(tmp_path):
    assert status_of(tmp_path, log_of(SUM, SUM).replace("After", "Before")) == 3


@pytest.mark.parametrize(
    ("line", "is_whole"),
    [
        ("in.mlir:3:1: remark: skipped 2 ops", True),
        ("[inliner] callee skipped: it is recursive", True),
        ("bounds check omitted", True),
        ("<snip>", False),
        ("... 200 lines omitted ...", False),
        ("[Output truncated]", False),
    ],
)
def test_a_remark_is_no_cut(line, is_whole):
    assert bool(dumps.ir_in(f"func.func @f() {{\n{line}\n  return\n}}\n")) == is_whole


def names_in(*dumps):
    log = "".join(f"// -----// IR Dump After {name} (flag) //----- //\n{text}\n" for name, text in dumps)
    return [step.line for step in Log(log.encode(), "log").index().steps]


CALLER = "func.func @f() {\n  call @g() : () -> ()\n  return\n}\n"
INLINED = "func.func @f() {\n  return\n}\n"


def module_of(function):
    return "module {\n" + textwrap.indent(function, "  ") + "}\n"


@pytest.mark.parametrize(("later", "maker"), [("Inliner", "Inliner @f"), ("CSE", "Canonicalizer @f")])
def test_inlining_is_not_named_after_the_pass_that_the_inliner_runs(later, maker):
    dumps = ("First", module_of(CALLER)), ("Canonicalizer", INLINED), (later, module_of(INLINED))
    assert names_in(*dumps)[1] == maker


def test_an_adaptor_that_ran_no_pass_shows_the_work_of_the_pass_around_it():
    after = module_of(INLINED)
    dumps = ("First", module_of(CALLER)), ("OpPipelineAdaptorPass", after), ("Convert", after)
    assert names_in(*dumps)[1:] == ["Convert", "Convert"]


def test_the_marker_of_a_pass_is_not_a_lost_attribute():
    history = Log(log_of(f"{SUM} {{__marker__}}", SUM).encode(), "log").index()
    with open_history(history, "log") as session:
        session.go_to(history.steps[1])
        assert not session.findings_at(history.steps[1])
