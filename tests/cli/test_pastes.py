import gzip
import resource
import subprocess
import sys
from pathlib import Path

import pytest
from xopen import xopen

from irscope.bindings.opt_tool import bundled_opt, run_opt
from irscope.loading.load import load
from irscope.parser.pastes.source import Source
from irscope.session.identify import identify
from irscope.support.errors import UserError
from irscope.support.files import as_text, read_input

CONV = (Path(__file__).parents[2] / "samples/conv.mlir").read_text()
SOUND = "func.func @f(%a: i32) -> i32 {\n  %b = arith.addi %a, %a : i32\n  return %b : i32\n}\n"
BROKEN = SOUND.replace("%a, %a", "%a, %gone")
DUMP = "// -----// IR Dump After {} (x) //----- //\n{}\n"
LOG = DUMP.format("A", SOUND) + DUMP.format("B", SOUND.replace("addi", "muli"))
DOMINANCE = """\
a.mlir:4:8: error: operand #1 does not dominate this use
a.mlir:4:8: note: see current operation: %7 = "arith.subi"(%5, %9) : (i32, i32) -> i32
a.mlir:9:8: note: operand defined here (WHERE)
"""


def quoted(text, mark="> "):
    return "".join((mark + line).rstrip() + "\n" for line in text.splitlines())


def numbered(text, form, first=1):
    return "".join(form.format(n, line) + "\n" for n, line in enumerate(text.splitlines(), first))


def wrapped(text, width):
    return "".join(
        line[at : at + width] + "\n" for line in text.splitlines() for at in range(0, len(line), width)
    )


def diff(before, after):
    Path("a").write_text(before)
    Path("b").write_text(after)
    return subprocess.run(["diff", "-u", "a", "b"], capture_output=True, text=True, check=False).stdout


FORMS = {
    "quoted": (quoted, 0),
    "quoted twice": (lambda text: "On Monday, Ann wrote:\n" + quoted(text, ">> ") + "\nTry this.\n", 1),
    "cat -n": (lambda text: numbered(text, "{:6}\t{}"), 0),
    "editor": (lambda text: numbered(text, "{:3} {}", 95), 0),
    "bar": (lambda text: numbered(text, "{:4} │ {}"), 0),
    "grep -Hn": (lambda text: numbered(text, "conv.mlir:{}:{}"), 0),
    "quoted gutter": (lambda text: quoted(numbered(text, "{:2} | {}")), 0),
    "numbers above": (lambda text: numbered(text, "{}") + text, 17),
    "numbers between": (lambda text: numbered(text, "{}\n{}"), 2),
    "prose": (lambda text: f"Hi,\ntensor.pad is not lowered for %image here:\n{text}Any idea?\n-- \nBo <b@c.org>\n", 2),
    "relative numbers": (lambda text: "".join(f"{abs(n - 5) or 5:3} {line}" for n, line in enumerate(text.splitlines(True), 1)), 0),
    "mention": (lambda text: f"{text}\ncc @ann, see #12\n", 0),
    "heading": (lambda text: f"**Repro**\n{text}", 1),
    "debugger": (lambda text: f"(gdb) p op->dump()\n{text}$1 = void\n(gdb) \n", 1),
    "jira": (lambda text: f"{{code}}\n{text}{{code}}\n", 1),
    "python": (lambda text: f'ir = """\n{text}"""\nm = Module.parse(ir)\n', 1),
    "prompt and prose": (lambda text: f"I ran this:\n\n$ cat a.mlir\n{text}\n  Thanks a lot\n", 3),
}  # fmt: skip


@pytest.mark.parametrize("form", FORMS)
def test_a_form_gives_the_plain_file_at_its_own_lines(form):
    dress, lines_above = FORMS[form]
    loaded = load(dress(CONV).encode())
    assert (loaded.program.text(), loaded.verified) == (CONV, True)
    assert loaded.program.functions()[0].line == 2 + lines_above
    assert not loaded.program.root.objection


@pytest.mark.parametrize("width", [41, 60, 72, 80, 100])
def test_wrapped_lines_are_joined(width):
    loaded = load(wrapped(CONV, width).encode())
    assert loaded.verified and loaded.program.text().replace("\n", "") == CONV.replace("\n", "")


def test_a_wrapped_string_is_joined():
    text = 'func.func private @f(%a: f32 loc("some/long/model.py":3:0), %b: f32)\n'
    assert load(text.replace("mod", "mo\nd").encode()).program.text() == text


def test_an_alias_that_spans_lines_stays_in_one_piece():
    text = "#a = [\n  1\n]\n#b = affine_map<\n  (d0) -> (d0)\n>\n" + BROKEN
    assert load(f"Hello,\n{text}".encode()).program.text() == text


def test_a_column_counts_the_margin(irscope):
    given = numbered(BROKEN, "{:6}\t{}")
    Path("a.mlir").write_text(given)
    [found] = irscope("check", "a.mlir", "--json").json["findings"]
    assert given.splitlines()[found["line"] - 1][found["column"] - 1 :].startswith("%gone")


@pytest.mark.parametrize("suffix", ["", ".gz", ".zst"])
@pytest.mark.parametrize(("encoding", "mark"), [("utf-16", ""), ("utf-8", "> "), ("utf-8", "")])
def test_logs_and_walkthroughs_open_in_every_form(tmp_path, suffix, encoding, mark):
    walkthrough = f"irscope_walkthrough = 1\n[[step]]\nline = 'in'\nkind = 'input'\nir = '''\n{SOUND}'''\n"
    for name, text, steps in (("a.log", LOG, 2), ("a.TOML", walkthrough, 1)):
        with xopen(tmp_path / (name + suffix), "wb", threads=0) as file:
            file.write(quoted(text, mark).encode(encoding))
        _, history = identify(str(tmp_path / (name + suffix)), at_end=True)
        assert len(history.steps) == steps and "arith.addi" in history.text_of(history.root)


@pytest.mark.parametrize(
    "slip",
    [
        "/ A comment that lost a slash.\n" + SOUND,
        "map = affine_map<(d0) -> (d0)>\n" + SOUND,
        "funcfunc private @g()\n\n" + SOUND,
        SOUND + "\nfuncfunc private @g()\n",
        SOUND + "}\n",
        "%a = index.constant 1\nretur\n",
        SOUND.replace("  return", "stray words in it\n  return"),
    ],
)
def test_a_mistyped_line_is_not_left_out_as_prose(irscope, slip):
    Path("a.mlir").write_text(f"Hello all,\n\n{slip}\nThanks\n")
    assert irscope("check", "a.mlir").status in (1, 2)


@pytest.mark.parametrize(
    "stray", ["garbage", "Garbage", "42", "Func func oops here", "arith constant foo", "x", "--"]
)
@pytest.mark.parametrize("rest", ["", SOUND.replace("@f", "@g")])
def test_a_line_that_is_neither_ir_nor_prose_is_unchecked(irscope, stray, rest):
    Path("a.mlir").write_text(f"{SOUND}{stray}\n{rest}")
    run = irscope("check", "a.mlir", "--json")
    assert run.status == 3 and [(each["line"], each["op"]) for each in run.json["unchecked"]] == [(5, "")]


@pytest.mark.parametrize("between", ["after:", "becomes", "-->", "之后"])
def test_a_word_sets_two_pieces_apart(between):
    assert Source(f"before:\n{SOUND}{between}\n{SOUND}", "a").count == 2


@pytest.mark.parametrize("stray", ["garbage", "Garbage"])
def test_the_users_tool_judges_a_stray_line(irscope, stray):
    Path("a.mlir").write_text(f"{SOUND}{stray}\n")
    [found] = irscope("check", "a.mlir", "--json", "--opt", str(bundled_opt())).json["findings"]
    assert found["line"] == 5 and f"custom op '{stray}' is unknown" in found["message"]


def test_one_angle_bracket_is_no_quoting(irscope):
    Path("a.mlir").write_text(SOUND.replace("  %b", "  >%b"))
    assert irscope("check", "a.mlir").status == 1


def test_each_piece_of_ir_in_a_mail_is_checked(irscope):
    Path("a.txt").write_text(f"Before:\n{SOUND}\nAfter the pass:\n{BROKEN}")
    assert [found["line"] for found in irscope("check", "a.txt", "--json").json["findings"]] == [9]


@pytest.mark.parametrize(("mark", "cause"), [("“x”", "smart quote"), ("–1", "en dash"), ("&quot;", "HTML")])
def test_typography_is_named(mark, cause):
    with pytest.raises(UserError, match=f":1:24: .*{cause}"):
        load(f"module attributes {{a = {mark}}} {{\n}}\n".encode())


@pytest.mark.parametrize("kept", [SOUND[:-2], "module {\n" + quoted(SOUND, "  ")])
def test_a_cut_paste_opens_and_is_unchecked(irscope, kept):
    Path("a.mlir").write_text(kept)
    run = irscope("check", "a.mlir", "--json")
    assert (run.status, run.json["findings"]) == (3, [])
    assert "never closed" in run.json["unchecked"][0]["reason"]


@pytest.mark.parametrize("lines", range(2, CONV.count("\n")))
def test_no_cut_is_an_error_but_a_fault_before_it_is(irscope, lines):
    cut = "".join(CONV.splitlines(keepends=True)[:lines]) + "  ...\n" * (lines % 2)
    Path("a.mlir").write_text(cut)
    Path("b.mlir").write_text(BROKEN + cut)
    run = irscope("check", "a.mlir", "b.mlir", "--json")
    assert [(found["file"], found["line"]) for found in run.json["findings"]] == [("b.mlir", 2)]
    assert "a.mlir" in {each["file"] for each in run.json["unchecked"]}


@pytest.mark.parametrize(
    ("where", "said"),
    [("op in the same block", "later in the block"), ("op in a child region", "inside a nested region")],
)
def test_a_pasted_error_is_explained_from_its_notes(irscope, where, said):
    Path("a.txt").write_text(DOMINANCE.replace("WHERE", where))
    run = irscope("check", "a.txt", "--json")
    [found] = run.json["findings"]
    assert (run.status, found["kind"]) == (1, "dominance")
    assert found["explanation"].startswith(f"%9, the right operand, is defined {said}.")


@pytest.mark.parametrize(
    "paste",
    [
        "a.mlir:2:8: error: failed to legalize\n",
        f"a.mlir:2:8: error: failed to legalize\n{SOUND}",
        f"```mlir\n{SOUND}```\nIt gives:\n```\na.mlir:2:8: error: failed to legalize\n```\n",
        f"{SOUND}LLVM ERROR: failed to legalize\n",
    ],
)
def test_any_pasted_error_is_a_finding(irscope, paste):
    Path("a.txt").write_text(paste)
    [found] = irscope("check", "a.txt", "--json").json["findings"]
    assert found["severity"] == "error" and found["message"].endswith("failed to legalize")


@pytest.mark.parametrize(
    "dress", [str, quoted, lambda text: wrapped(text, 80), lambda text: wrapped(text, 53)]
)
def test_a_real_report_is_explained_in_every_form(irscope, dress):
    late = SOUND.replace("%a, %a : i32", "%a, %c : i32\n  %c = arith.muli %a, %a : i32")
    Path("a.txt").write_text(
        dress(run_opt(None, [], late.encode()).stderr.decode().replace("<stdin>", "a.mlir"))
    )
    [found] = irscope("check", "a.txt", "--json").json["findings"]
    assert "the right operand, is defined later in the block" in found["explanation"]
    assert "a.mlir:3:8" in found["explanation"]


def test_an_error_in_a_string_is_no_report(irscope):
    Path("a.mlir").write_text('#l = loc("a.py: error: no")\n' + SOUND)
    assert irscope("check", "a.mlir").status == 0


def test_an_erased_op_is_shown_by_its_user(irscope):
    Path("a.txt").write_text(
        "a.mlir:7:1: error: 'math.exp' op operation destroyed but still has uses\n"
        'a.mlir:7:1: note: see current operation: %0 = "math.exp"(<<UNKNOWN SSA VALUE>>) : (f32) -> f32\n'
        'a.mlir:9:1: note: - use: %5 = "math.sqrt"(<<UNKNOWN SSA VALUE>>) : (f32) -> f32\n'
    )
    [found] = irscope("check", "a.txt", "--json").json["findings"]
    assert "math.sqrt" in found["message"]


@pytest.mark.parametrize(
    "header",
    [
        "diff --git a/a b/a\nindex 1..2\n--- a/a\n+++ b/a\n@@ -1,4 +1,4 @@\n",
        "@@\n",
        "\x1b[36m@@ -1,4 +1,4 @@\x1b[m\n",
        "",
    ],
)
def test_a_diff_is_two_steps_and_is_checked_at_its_own_lines(irscope, header):
    given = header + diff(SOUND, BROKEN).split("\n", 3)[3]
    Path("a.diff").write_text(given)
    _, history = identify("a.diff")
    assert [(step.line, history.text_of(step)) for step in history.steps] == [
        ("before", SOUND),
        ("after", BROKEN),
    ]
    [found] = irscope("check", "a.diff", "--json").json["findings"]
    assert given.splitlines()[found["line"] - 1][found["column"] - 1 :].startswith("%gone")


@pytest.mark.parametrize("name", ["%zero", "%blank", "%rows", "%tiles"])
def test_a_hunk_that_cuts_an_op_is_not_blamed(irscope, name):
    Path("a.diff").write_text(diff(CONV, CONV.replace(f"  {name} =", f"   {name} =")))
    run = irscope("check", "a.diff", "--json")
    assert (run.status, run.json["findings"]) == (0 if name == "%rows" else 3, [])
    assert irscope("graph", "a.diff").status == 0


@pytest.mark.parametrize(
    ("between", "count"),
    [
        (" // -----\n", 2),
        ("\n// ----- ", 2),
        ("\n// ----- // next\n", 2),
        ("\n// ----\n", 1),
        ("\n// -----0\n", 1),
    ],
)
def test_chunks_split_where_mlir_splits(between, count):
    source = Source(SOUND.rstrip() + between + SOUND, "a")
    assert source.count == count
    assert count == 1 or all(source.chunk(n).text.count("func.func") == 1 for n in (1, 2))


@pytest.mark.parametrize(
    ("name", "dress"),
    [
        ("a.mlir", lambda text: f"Hi,\n\n{text}\nThanks\n".encode()),
        ("a.mlir", lambda text: f"Ann wrote:\n{quoted(text)}No idea.\n".encode()),
        ("a.mlir", lambda text: f"$ cat a.mlir\n{text}$ ls\n".encode()),
        ("a.mlir", lambda text: text.replace("\n", "\r\n").encode("utf-16")),
        ("a.mlir", lambda text: f"Hi,\r\nsee this:\r{text}Thanks\r\n".encode()),
        ("a.mlir", lambda text: f"this fails ```{text.rstrip()}``` any idea?\n".encode()),
        ("a.mlir.gz", str.encode),
    ],
)
def test_saving_over_a_file_changes_only_its_ir(irscope, conv, name, dress):
    stepped = irscope("apply", conv, "-s", "lower-pad").out
    Path(name).write_bytes(gzip.compress(dress(CONV)) if name.endswith(".gz") else dress(CONV))
    assert irscope("apply", name, "-s", "lower-pad", "-o", name).status == 0
    saved = Path(name).read_bytes()
    assert (gzip.decompress(saved) if name.endswith(".gz") else saved) == dress(stepped)


def test_saving_is_refused_where_it_would_lose_text(irscope):
    for given in (
        numbered(CONV, "{:6}\t{}").encode(),
        b"// caf\xe9\n" + CONV.encode(),
        diff(SOUND, BROKEN).encode(),
    ):
        Path("a.mlir").write_bytes(given)
        assert (irscope("apply", "a.mlir", "-o", "a.mlir").status, Path("a.mlir").read_bytes()) == (2, given)


def test_check_takes_files_and_folders(irscope):
    Path("d/e").mkdir(parents=True)
    Path("d/e/a.MLIR").write_text(SOUND)
    Path("d/b.mlir").write_text('"acme.op"() : () -> ()\n')
    Path("c.mlir").write_text(BROKEN)
    run = irscope("check", "d", "--json")
    [entry] = run.json["unchecked"]
    assert (run.status, entry["file"], entry["line"], entry["op"]) == (3, "d/b.mlir", 1, "acme.op")
    run = irscope("check", "d", "c.mlir")
    assert (run.status, run.err.splitlines()[-1]) == (1, "3 files: 1 error, 0 warnings, 1 unchecked")
    run = irscope("check", "missing.mlir", "c.mlir", "--json")
    assert (run.status, [each["file"] for each in run.json["findings"]]) == (2, ["c.mlir"])


def test_every_dump_of_a_log_is_checked_or_said_not_to_be(irscope, monkeypatch):
    Path("a.log").write_text(DUMP.format("Bad", BROKEN) + LOG)
    run = irscope("check", "a.log")
    assert run.status == 1 and "a.log (step 0)" in run.out
    monkeypatch.setattr("irscope.api.check_history._TEXT_OF_EARLIER_STEPS", -1)
    assert irscope("check", "a.log").status == 3


def test_faults_of_an_earlier_dump_that_have_the_same_words_are_each_told_once(irscope):
    twice = "func.func @f(%i: i32) {\n  %0 = arith.negf %i : f32\n  %1 = arith.negf %i : f32\n  return\n}\n"
    later = twice.replace("  return", "  %2 = arith.constant 1.0 : f32\n  return")
    Path("a.log").write_text(DUMP.format("Bad", twice) + DUMP.format("Same", later) + LOG)
    out = irscope("check", "a.log").out
    assert (out.count("(step 0)"), out.count("(step 1)")) == (2, 0)


def test_a_decompressed_file_is_held_to_the_limit(tmp_path, monkeypatch):
    path = tmp_path / "a.gz"
    path.write_bytes(gzip.compress(b" " * 5000))
    assert as_text(read_input(str(path))) == " " * 5000
    monkeypatch.setattr("irscope.support.files.MAX_FILE_BYTES", 4999)
    with pytest.raises(UserError, match="more than the limit"):
        read_input(str(path))
    path.write_bytes(gzip.compress(SOUND.encode())[:-12])
    with pytest.raises(UserError, match="compressed data is damaged"):
        read_input(str(path))


def test_a_file_past_the_limit_is_refused_unread(tmp_path):
    with (tmp_path / "a.mlir").open("wb") as file:
        file.truncate(3_000_000_000)
    run = subprocess.run(
        [sys.executable, "-m", "irscope", "check", file.name],
        capture_output=True,
        text=True,
        check=False,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_AS, (1 << 30, 1 << 30)),
    )
    assert (run.returncode, run.stderr) == (
        2,
        f"irscope: {file.name}: the file is 3,000 MB; the limit is 2,000 MB\n",
    )
