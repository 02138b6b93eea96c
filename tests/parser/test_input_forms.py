import pytest

from irscope.bindings.opt_tool import run_opt
from irscope.loading.load import load, load_text
from irscope.parser import limits
from irscope.parser.large_constants import with_weights
from irscope.parser.pastes.splicing import spliced
from irscope.parser.printing import custom_form
from irscope.support.errors import UserError

CLEAN = """\
#map = affine_map<(d0) -> (d0 + 1)>
// Doubles → and shifts.
func.func @f(%x: f32, %i: index) -> f32 {
  %twice = arith.addf %x, %x : f32 // why not
  %next = affine.apply #map(%i)

  return %twice : f32
}
"""
OTHER = "func.func private @g()\n"
NOTE = '%0 = "arith.addf"(%arg0, %arg0) <{fastmath = #arith.fastmath<none>}> : (f32, f32) -> f64\n'


def printed(*flags):
    return run_opt(None, flags, CLEAN.encode()).stdout


def meaning(program):
    ops = [op for op in program.walk() if op.id and op.name != "builtin.module"]
    return [(op.name, op.properties, op.operand_types, [v.index for v in program.operands(op)]) for op in ops]


def line_of(program, name):
    return next(op.line for op in program.walk() if op.name == name)


@pytest.mark.parametrize(
    ("given", "lines_above"),
    [
        (CLEAN, 0),
        ("\ufeff" + CLEAN.replace("\n", "\r\n"), 0),
        (CLEAN.replace("  ", "\u00a0 "), 0),
        (f"It fails:\n\n```sh\nmlir-opt a.mlir\n```\n```mlir\n{CLEAN}```\nAny idea?\n", 6),
        (f"```\n{CLEAN}```", 1),
        ("> ```mlir\n" + "".join(f"> {line}".rstrip() + "\n" for line in CLEAN.splitlines()) + "> ```\n", 1),
        (f"$ cat a.mlir\n{CLEAN}$ \n", 1),
        (f"(env) me@box:~/work$ mlir-opt a.mlir\n{CLEAN}(env) me@box:~/work$\n", 1),
        (f"me@box work % mlir-opt a.mlir\n{CLEAN}", 1),
        (f"```console\n$ mlir-opt a.mlir\n{CLEAN}```\n", 2),
        ("".join(f"2026-01-02T03:04:05.678Z {line}" for line in f"$ opt a\n{CLEAN}".splitlines(True)), 1),
        (f"// -----// IR Dump After CSE (cse) //----- //\n{CLEAN}\nSegmentation fault (core dumped)\n", 1),
        (
            "\x1b[1ma.mlir:4:12: \x1b[0m\x1b[31merror: \x1b[0mbad op\n  %twice = arith.addf %x, %x : f32\n           ^\n"
            f"a.mlir:4:12: note: see current operation: {NOTE}// -----// IR Dump After P Failed (p) //----- //\n{CLEAN}\n"
            "Stack dump:\n0.\tProgram arguments: mlir-opt a.mlir\n #0 0x55 llvm::sys::PrintStackTrace()\n",
            5,
        ),
    ],
)
def test_each_form_gives_the_clean_file_at_its_own_lines(given, lines_above):
    loaded = load(given.encode())
    assert (loaded.program.text(), loaded.verified) == (CLEAN, True)
    assert line_of(loaded.program, "func.return") == 7 + lines_above


@pytest.mark.parametrize(
    "flags",
    [
        ["--mlir-print-op-generic"],
        ["--emit-bytecode"],
        ["--mlir-print-debuginfo"],
        ["--mlir-print-debuginfo", "--mlir-print-local-scope", "--mlir-print-op-generic"],
    ],
)
def test_mlirs_own_forms_mean_the_same(flags):
    data = printed(*flags)
    program = load(data).program
    assert meaning(program) == meaning(load_text(CLEAN).program)
    assert "return" in program.text().splitlines()[line_of(program, "func.return") - 1]
    assert [value.name for value in program.functions()[0].blocks[0].arguments] == ["%arg0", "%arg1"]
    assert "--emit-bytecode" in flags or program.text() == data.decode()


def test_a_note_alone_is_read_as_a_fragment():
    given = f"a.mlir:4:12: error: bad\n  %twice = arith.addf %x, %x : f32\n           ^\na.mlir:4:12: note: see current operation: {NOTE}"
    program = load(given.encode()).program
    add = program.children(program.root)[0]
    assert (program.text(), add.line, add.column) == (NOTE, 4, 48)
    assert [value.kind for value in program.operands(add)] == ["outside"] * 2


@pytest.mark.parametrize("colour", ["", "\x1b[1m"])
def test_each_error_of_a_paste_is_a_chunk_that_repeats_it(colour):
    sound = NOTE.replace("f64", "f32")
    report = f"{colour}a.mlir:4:12: error: WORDS\n{colour}a.mlir:4:12: note: see current operation: {sound}"
    paste = "$ opt a.mlir\n" + report.replace("WORDS", "first") + report.replace("WORDS", "second")
    for chunk, words in enumerate(("first", "second"), 1):
        loaded = load(paste.encode(), chunk=chunk)
        assert (loaded.program.text(), [each.line for each in loaded.chunks]) == (sound, [1, 4])
        assert [op.objection.message for op in loaded.program.walk() if op.objection] == [words]
    assert load((paste + "// -----// IR Dump After P (p) //----- //\n" + CLEAN).encode()).chunks == ()


def test_a_note_may_span_lines():
    op = '"func.func"() <{function_type = () -> (), sym_name = "f"}> ({\n  "func.return"() : () -> ()\n}) : () -> ()\n'
    assert load(f"a.mlir:1:1: note: see current operation: \n{op}".encode()).program.text() == op


def test_a_pasted_crash_opens(cases):
    program = load((cases / "broken/pasted_from_a_terminal.txt").read_bytes()).program
    assert line_of(program, "linalg.pack") == 6
    assert program.text().startswith('"func.func"') and program.text().endswith("}) : () -> ()\n")


def test_chunks_are_listed_chosen_and_spliced():
    data = f"// RUN: opt %s\n// -----\n{CLEAN}// -----\n{OTHER}".replace("\n", "\r\n").encode()
    first, last = load(data), load(data, chunk=3)
    assert [(c.number, c.line, c.title) for c in first.chunks] == [
        (1, 1, "(empty)"),
        (2, 3, "@f"),
        (3, 12, "@g"),
    ]
    assert (first.chunk, first.program.text()) == (2, CLEAN)
    assert (last.program.text(), line_of(last.program, "func.func")) == (OTHER, 12)
    assert spliced(data, 2, CLEAN.replace("twice", "two")) == data.replace(b"twice", b"two")
    with pytest.raises(UserError, match="has no chunk 4"):
        spliced(data, 4, CLEAN)


def test_a_rule_of_dashes_is_no_separator():
    text = "// --------------------\nfunc.func @f() {\n  // -----\n  return\n}\n"
    loaded = load(text.encode())
    assert (loaded.program.text(), loaded.chunks) == (text, ())


def test_splicing_keeps_the_markdown_around_a_fence():
    page = "- Try:\n  ```mlir\n  func.func private @g()\n  ```\n"
    assert spliced(page.encode(), 1, "module {\n}\n") == b"- Try:\n  ```mlir\n  module {\n  }\n  ```\n"


@pytest.mark.parametrize("end", ["\n  ...\n", "\n...\n", "\n  …\n\nAny idea why?\n", " ...\n"])
def test_a_cut_paste_is_saved_with_the_mark_of_its_cut(end):
    data = f"func.func @f(%a: i8) {{\n  %b = arith.addi %a, %a : i8{end}".encode()
    edited = load(data).program.text().replace("addi", "muli")
    assert spliced(data, 1, edited) == data.replace(b"addi", b"muli")


def test_ops_that_share_a_line_get_one_each():
    program = load_text("func.func @f(%a: i8) { %b = arith.addi %a, %a : i8 return }").program
    assert program.text() == "func.func @f(%a: i8) {\n  %b = arith.addi %a, %a : i8\n  return\n}\n"


def test_weights_are_set_aside_and_saved_whole():
    blob, numbers = f'"0x04000000{"AB" * 16}"', ",\n".join(["1"] * 5000)
    text = (
        f"%a = arith.constant dense<[{numbers}]> : tensor<5000xi8>\n"
        "%b = arith.constant dense_resource<w> : tensor<16xi8>\n"
        f"{{-#\n  dialect_resources: {{\n    builtin: {{\n      w: {blob}\n    }}\n  }}\n#-}}\n"
    )
    loaded = load(text.encode())
    first, second = loaded.program.children(loaded.program.root)
    assert loaded.verified and len(loaded.program.text()) < 400 and second.line == 5001
    literals = [loaded.weights[op.attribute("value").partition(" : ")[0]] for op in (first, second)]
    assert literals == [f"dense<[{numbers}]>", blob]
    assert with_weights(loaded.program.text(), loaded.weights) == text
    assert load_text(loaded.program.text()).program.text() == loaded.program.text()


def test_a_resource_keeps_its_name_however_often_it_is_read():
    text = "%a = arith.constant dense_resource<__elided__> : tensor<4xf32>\n"
    assert meaning(load_text(text).program) == meaning(load_text(text).program)


def test_generic_form_is_printed_as_custom_form():
    generic = '"func.func"() <{function_type = () -> (), sym_name = "f"}> ({\n"func.return"() : () -> ()\n}) : () -> ()'
    assert custom_form(generic) == "func.func @f() {\n  return\n}\n"
    assert custom_form(printed("--mlir-print-op-generic").decode()) == printed().decode().rstrip() + "\n"


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (b"", "a.mlir:1: no IR to read: it is empty"),
        (b"// RUN: x\n\n", "a.mlir:1: no IR to read: it holds only comments"),
        (b"\x89PNG\n\x1a\n\0\0", "a.mlir:3: binary data"),
        (b"\xff\xd8\xff\xe1\x9c\x01\x02", "a.mlir:1: binary data"),
        (b"ML\xefR\x0dcut short", "a.mlir: unreadable bytecode: "),
        (b"module {\n} a.mlir:0:0\n#loc = a.mlir:0:0\n", "--mlir-pretty-debuginfo"),
        (b"\nDear all,\nsee below.\n", "a.mlir:2:1: custom op 'Dear' is unknown"),
        (b"import os\nos.system(command)\n", "a.mlir:1:1: custom op 'import' is unknown"),
        (b"see.you later\nthanks and bye\n", "a.mlir:1:1: Dialect `see' not found"),
        (b"k.mlir:3:8: error: bad\n  %a = x.y %b\n       ^\n", "a.mlir:1:1: no IR to read: this is terminal output"),
        (b'// data\n{"a": [1, 2]}', "a.mlir:2:1: expected operation name in quotes"),
        (b"func.func @f() {\n  scf.execute_region {\n  return\n}\n", "(the '{' at line 1 is never closed)"),
        (b"func.func @f() {\n  cf.br ^gone\n}", "a.mlir:2:9: reference to an undefined block"),
        (b"%a = index.constant 1\n%a = index.constant 2", "a.mlir:2:1: redefinition of SSA value '%a' (previously defined here: line 1)"),
        (b'\n"a.b"() {x = ' + b"[" * 100_000, "a.mlir:2:213: brackets nest deeper than the limit of 200"),
    ],
    ids=lambda value: str(value)[:24],
)  # fmt: skip
def test_bad_input_gets_its_cause_and_line(data, message):
    with pytest.raises(UserError) as error:
        load(data, "a.mlir")
    assert message in str(error.value) and "\n" not in str(error.value)


def test_nesting_up_to_the_limit_opens():
    depth = limits.MAX_NESTING
    program = load_text("module {\n" * depth + "}\n" * depth).program
    assert len(list(program.ancestors(list(program.walk())[-1]))) == depth


def test_size_limits_and_missing_chunks_are_refused(monkeypatch):
    with pytest.raises(UserError, match="has no chunk 2: it has 1"):
        load(CLEAN.encode(), chunk=2)
    monkeypatch.setattr(limits, "MAX_TEXT_LENGTH", 10)
    with pytest.raises(UserError, match="of IR besides its weights; the limit is"):
        load(CLEAN.encode())
    monkeypatch.setattr("irscope.support.files.MAX_FILE_BYTES", 10)
    with pytest.raises(UserError, match="the file is 0 MB; the limit is"):
        load(CLEAN.encode())


@pytest.mark.parametrize(
    "op",
    [
        "linalg.transpose ins(%x : tensor<2xf32>) outs(%d : tensor<2xf32>) permutation = [0]",
        "linalg.broadcast ins(%x : tensor<2xf32>) outs(%d : tensor<2xf32>) dimensions = []",
        "linalg.map { math.absf } ins(%x : tensor<2xf32>) outs(%d : tensor<2xf32>)",
    ],
)
def test_an_unwritten_body_does_not_borrow_the_names_of_the_operands(op):
    text = f"func.func @f(%x: tensor<2xf32>, %d: tensor<2xf32>) {{\n  %y = {op}\n  return\n}}\n"
    assert sorted(v.name for v in load_text(text).program.values.values() if v.name) == ["%d", "%x", "%y"]
