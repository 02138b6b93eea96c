import subprocess
import sys

import pytest

from irscope.bindings.opt_tool import run_opt

VALID = "func.func @f(%x: f32) -> f32 {\n  %y = arith.negf %x : f32\n  return %y : f32\n}\n"


def test_check_gives_each_finding_as_json(irscope, cases):
    run = irscope("check", cases / "broken/four_faults.mlir", "--json")
    assert run.status == 1
    assert [(f["kind"], f["line"]) for f in run.json["findings"]] == [
        ("type", 5),
        ("dominance", 9),
        ("type", 11),
        ("dominance", 16),
    ]
    keys = {"file", "kind", "severity", "line", "column", "message", "explanation"}
    assert set(run.json["findings"][0]) == keys


def test_check_reads_every_chunk_and_counts_lines_in_the_whole_file(irscope, tmp_path):
    chunks = ["// RUN: x\n", VALID, VALID.replace("negf %x", "negf %y"), "func.func @g( {\n"]
    (tmp_path / "a.mlir").write_text("// -----\n".join(chunks))
    found = irscope("check", "a.mlir", "--json").json["findings"]
    assert [(f["kind"], f["line"]) for f in found] == [("dominance", 9), ("verifier", 13)]
    assert irscope("check", "a.mlir", "--chunk", 2).status == 0


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (None, "No such file"),
        (b"", "empty"),
        (b"\x89PNG\0\0", "binary"),
        (b"\nfunc.func @f( {\n", "bad.mlir:2:"),
    ],
)
@pytest.mark.parametrize("command", ["check", "apply"])
def test_unreadable_input_gets_one_message(irscope, tmp_path, command, content, cause):
    if content is not None:
        (tmp_path / "bad.mlir").write_bytes(content)
    run = irscope(command, "bad.mlir")
    assert (run.status, run.out, run.err.count("\n")) == (2, "", 1)
    assert cause in run.err


@pytest.mark.parametrize("words", [["check"], ["apply", "x", "--chunk", "0"], ["export", "x"], ["--bogus"]])
def test_bad_usage_gets_one_message(irscope, words):
    run = irscope(*words)
    assert (run.status, run.err.count("\n")) == (2, 1)


def test_every_match_is_a_step_that_applies(irscope, conv):
    matches = irscope("patterns", conv, "--json").json["matches"]
    assert {"pattern": "lower-pad", "step": "lower-pad %padded"} in matches
    assert [irscope("apply", conv, "-s", match["step"]).status for match in matches] == [0] * len(matches)


def test_patterns_at_an_op_gives_the_refusals_too(irscope, conv):
    refusals = irscope("patterns", conv, "--at", "@conv %padded", "--json").json["refusals"]
    reasons = {refusal["pattern"]: refusal["reason"] for refusal in refusals}
    assert "%image" in reasons["swap-pad-of-collapse"]


def test_apply_with_no_step_prints_the_file(irscope, conv, cases):
    assert irscope("apply", conv)[:2] == (0, conv.read_text())
    broken = cases / "broken/four_faults.mlir"
    assert irscope("apply", broken)[:2] == (0, broken.read_text())


def test_a_refused_step_writes_nothing(irscope, conv, tmp_path):
    run = irscope("apply", conv, "-s", "lower-pad", "-s", "lower-pad %rows", "-o", "out.mlir")
    assert run.status == 1
    assert "step 2" in run.err
    assert not (tmp_path / "out.mlir").exists()
    assert irscope("apply", conv, "-s", "no-such-pattern").status == 2


def test_apply_fails_if_an_error_is_left_and_still_prints(irscope, cases):
    run = irscope("apply", cases / "broken/four_faults.mlir", "-s", "move-definition-up %twice")
    assert run.status == 1
    assert run.out.index("%once =") < run.out.index("%twice =")


def test_apply_goes_on_from_a_walkthrough(irscope, conv):
    irscope("apply", conv, "-s", "lower-pad", "--save", "w.toml")
    assert (
        irscope("apply", "w.toml", "-s", "lower-pack").out
        == irscope("apply", conv, "-s", "lower-pad", "-s", "lower-pack").out
    )


def test_saving_over_the_input_keeps_its_other_chunks(irscope, conv, tmp_path):
    path = tmp_path / "a.mlir"
    path.write_text(f"{VALID}// -----\n{conv.read_text()}// -----\n{VALID}")
    irscope("apply", path, "--chunk", 2, "-s", "lower-pad", "-o", path)
    assert (
        path.read_text()
        == f"{VALID}// -----\n{irscope('apply', conv, '-s', 'lower-pad').out}// -----\n{VALID}"
    )


def test_graph_draws_broken_ir(irscope, cases, tmp_path):
    broken = cases / "broken/type_stale_use_after_reshape.mlir"
    assert "✗" in irscope("graph", broken).out
    for suffix, start in (("svg", b"<"), ("png", b"\x89PNG"), ("dot", b"digraph")):
        assert irscope("graph", broken, "-o", f"g.{suffix}", "--at", "%mag", "--depth", 1).status == 0
        assert (tmp_path / f"g.{suffix}").read_bytes().startswith(start)


@pytest.mark.parametrize(
    ("after", "status", "verdict"),
    [
        (VALID.replace("%y", "%0"), 0, "same"),
        (VALID.replace("arith.negf", "math.absf"), 1, "different"),
        (VALID.replace("arith.negf %x : f32", '"my.op"(%x) : (f32) -> f32'), 3, "unknown"),
        (VALID.replace("negf %x", "negf %y"), 3, "unknown"),
    ],
)
def test_compare(irscope, tmp_path, after, status, verdict):
    (tmp_path / "a.mlir").write_text(VALID)
    (tmp_path / "b.mlir").write_text(after)
    run = irscope("compare", "a.mlir", "b.mlir", "--json", "-o", "diff.svg")
    assert (run.status, run.json["verdict"], bool(run.json["diff"])) == (status, verdict, verdict != "same")
    assert run.json["basis"] == ("proof" if verdict == "same" else None)
    assert "<svg" in (tmp_path / "diff.svg").read_text()


def test_one_unproved_chunk_makes_the_basis_runs(irscope, tmp_path):
    loop = f"func.func @g(%v500: i32, %x: i32) -> i32 {{\n  {ONCE}\n  return %v501 : i32\n}}\n"
    (tmp_path / "a.mlir").write_text(f"{VALID}// -----\n{loop}")
    (tmp_path / "b.mlir").write_text(f"{VALID}// -----\n{loop.replace('%s, %x', '%x, %v500')}")
    found = irscope("compare", "a.mlir", "b.mlir", "--json").json
    assert (found["verdict"], found["basis"]) == ("same", "runs")
    assert "proved for all inputs" in found["explanation"] and "no proof, as" in found["explanation"]


def test_a_pipe_reads_as_the_file_does(conv):
    run = subprocess.run(
        [sys.executable, "-m", "irscope", "apply", "-"],
        input=conv.read_bytes(),
        capture_output=True,
        check=True,
    )
    assert run.stdout == conv.read_bytes()


def test_help_imports_neither_mlir_nor_textual():
    run = subprocess.run(
        [sys.executable, "-X", "importtime", "-m", "irscope", "--help"],
        capture_output=True,
        text=True,
        check=True,
    )
    imported = {line.rpartition("|")[2].strip().partition(".")[0] for line in run.stderr.splitlines()}
    assert "irscope" in imported
    assert not imported & {"iree", "textual", "numpy", "networkx"}


def test_python_files_in_the_working_folder_are_not_imported(irscope, conv, tmp_path):
    (tmp_path / "msgspec.py").write_text("raise SystemExit('imported')")
    assert irscope("check", conv).status == 0


def test_the_samples_are_copied_but_never_over_the_users_own(irscope, tmp_path):
    assert irscope("--copy-samples").status == 0
    assert irscope("patterns", "samples/mistakes.mlir", "--patterns", "samples/drafts.py").status == 0
    (tmp_path / "samples/drafts.py").write_text("mine")
    assert irscope("--copy-samples").status == 2
    assert (tmp_path / "samples/drafts.py").read_text() == "mine"


@pytest.mark.parametrize("ending", ["\r\n", "\r"])
def test_line_endings_do_not_move_a_finding(irscope, cases, tmp_path, ending):
    clean = cases / "broken/four_faults.mlir"
    (tmp_path / "a.mlir").write_bytes(clean.read_text().replace("\n", ending).encode("utf-8-sig"))
    expected = [each | {"file": "a.mlir"} for each in irscope("check", clean, "--json").json["findings"]]
    assert irscope("check", "a.mlir", "--json").json["findings"] == expected


def test_compare_goes_through_every_chunk(irscope, tmp_path):
    (tmp_path / "a.mlir").write_text(f"{VALID}// -----\n{VALID}")
    (tmp_path / "b.mlir").write_text(f"{VALID}// -----\n{VALID.replace('arith.negf', 'math.absf')}")
    (tmp_path / "c.mlir").write_text(VALID)
    run = irscope("compare", "a.mlir", "b.mlir", "--json")
    assert (run.status, run.json["explanation"][:8]) == (1, "chunk 2:")
    assert irscope("compare", "b.mlir", "c.mlir").status == 2
    assert irscope("compare", "b.mlir", "c.mlir", "--chunk", 2).status == 1


def test_compare_does_not_vouch_for_a_paste_that_is_cut_short(irscope, tmp_path):
    (tmp_path / "a.mlir").write_text(VALID.rstrip().removesuffix("}"))
    run = irscope("compare", "a.mlir", "a.mlir")
    assert (run.status, "not wholly checked" in run.out) == (3, True)


def test_what_a_tool_prints_back_has_no_diff(irscope, conv, tmp_path):
    (tmp_path / "printed.mlir").write_bytes(run_opt(None, [], conv.read_bytes()).stdout)
    assert irscope("compare", conv, "printed.mlir", "--json").json["diff"] == []


@pytest.mark.parametrize(
    "words",
    [
        ["a.mlir", "-o", "x", "--save", "x"],
        ["a.mlir", "--save", "a.mlir"],
        ["w.toml", "-o", "w.toml"],
        ["a.mlir", "--patterns", "absent.py", "-o", "x"],
        ["a.mlir", "--opt", "absent", "-o", "x"],
    ],
)
def test_apply_refuses_before_it_writes_anything(irscope, conv, tmp_path, words):
    (tmp_path / "a.mlir").write_text(conv.read_text())
    irscope("apply", "a.mlir", "--save", "w.toml")
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    assert irscope("apply", *words).status == 2
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


def test_a_mistyped_command_is_named(irscope):
    assert "did you mean check?" in irscope("chekc", "a.mlir").err


@pytest.mark.parametrize("amount", ["low[%n] high[0]", "low [0] high [ // of rows\n %n]"])
def test_check_warns_about_valid_ir_too(irscope, tmp_path, amount):
    (tmp_path / "a.mlir").write_text(f"""
func.func @f(%x: tensor<4xf32>, %v: f32) -> tensor<?xf32> {{
  %n = arith.constant -1 : index
  %p = tensor.pad %x {amount} {{
  ^bb0(%i: index):
    tensor.yield %v : f32
  }} : tensor<4xf32> to tensor<?xf32>
  return %p : tensor<?xf32>
}}
""")
    run = irscope("check", "a.mlir", "--json")
    assert (run.status, [finding["severity"] for finding in run.json["findings"]]) == (0, ["warning"])


def test_pass_flags_without_the_dashes_are_pointed_out(irscope):
    run = irscope("trace", "a.mlir", "--report", "--canonicalize")
    assert (run.status, "pass flags go after --" in run.err) == (2, True)


ONCE = """%c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %v501 = scf.for %i = %c0 to %c1 step %c1 iter_args(%s = %v500) -> i32 {
    %t = arith.addi %s, %x : i32
    scf.yield %t : i32
  }"""


@pytest.mark.parametrize(
    ("new", "status", "how"),
    [
        ("%v501 = arith.addi %x, %v500 : i32", 0, "Regions that differ: 1"),
        (ONCE, 0, "Only the ops that differ"),
        ("%v501 = arith.subi %v500, %x : i32", 1, "the result differs"),
    ],
    ids=["proved", "run", "different"],
)
def test_compare_runs_a_large_file_whole_only_if_the_changed_ops_disagree(
    irscope, tmp_path, new, status, how
):
    chain = "".join(f"  %v{n + 1} = arith.addi %v{n}, %x : i32\n" for n in range(1000))
    text = f"func.func @f(%v0: i32, %x: i32) -> i32 {{\n{chain}  return %v1000 : i32\n}}\n"
    (tmp_path / "a.mlir").write_text(text)
    (tmp_path / "b.mlir").write_text(text.replace("%v501 = arith.addi %v500, %x : i32", new))
    run = irscope("compare", tmp_path / "a.mlir", tmp_path / "b.mlir")
    assert (run.status, how in run.out) == (status, True)


def test_compare_does_not_vouch_for_an_opaque_op_in_a_large_file(irscope, tmp_path):
    chain = "".join(f"  %v{n + 1} = arith.addi %v{n}, %v{n} : i32\n" for n in range(1000))
    body = f"{chain}  %r = my.scale %v1000 by #k : i32\n  return %r : i32\n"
    for name, factor in (("a.mlir", 1), ("b.mlir", 2)):
        (tmp_path / name).write_text(f"#k = {factor} : i32\nfunc.func @f(%v0: i32) -> i32 {{\n{body}}}\n")
    assert irscope("compare", tmp_path / "a.mlir", tmp_path / "b.mlir").status == 3
