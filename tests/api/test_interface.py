"""The Python interface, as docs/python.md describes it."""

import gzip
import re
from pathlib import Path
from xml.etree import ElementTree

import pytest
from iree.compiler import ir

import irscope
from irscope.bindings.opt_tool import bundled_opt
from irscope.session.saving import save_ir

ROOT = Path(__file__).parents[2]
CONV = ROOT / "samples/conv.mlir"
EXAMPLES = re.findall(r"```python\n(.*?)```", (ROOT / "docs/python.md").read_text(), re.DOTALL)
SQUARE = "func.func @f(%x: f32) -> f32 {\n  %y = arith.mulf %x, %x : f32\n  return %y : f32\n}\n"
CRASHES_THE_PARSER = """\
func.func @f(%i: i32, %t: tensor<4xf32>) {
  %r = linalg.map { arith.addf } ins(%i : i32) outs(%t : tensor<4xf32>)
  return
}
"""
MODEL = f"""\
func.func @unrelated() {{ return }}
func.func @leaf(%x: f32) -> f32 {{ return %x : f32 }}
func.func @g(%x: f32) -> f32 {{ %y = call @leaf(%x) : (f32) -> f32  return %y : f32 }}
func.func @f(%x: f32) -> (tensor<2xi32>, tensor<5000xi32>, f32) {{
  %w = arith.constant dense_resource<w> : tensor<2xi32> loc("model.py":3:1)
  %big = arith.constant dense<{list(range(5000))}> : tensor<5000xi32>
  %y = call @g(%x) : (f32) -> f32
  return %w, %big, %y : tensor<2xi32>, tensor<5000xi32>, f32
}}
{{-# dialect_resources: {{ builtin: {{ w: "0x040000000100000002000000" }} }} #-}}
"""


@pytest.fixture(scope="module")
def worker():
    with irscope.Worker() as shared:
        yield shared


@pytest.mark.parametrize("example", EXAMPLES, ids=range(len(EXAMPLES)))
def test_the_documented_examples_run(example, monkeypatch):
    monkeypatch.chdir(ROOT)
    assert "assert" in example
    exec(example, {})


def test_a_path_text_and_bytes_give_the_same_findings(worker):
    path = ROOT / "samples/broken.mlir"
    found = [
        [(f.kind, f.severity, f.line, f.column, f.message, f.explanation) for f in doc.findings]
        for doc in (irscope.open(each, worker=worker) for each in (path, path.read_text(), path.read_bytes()))
    ]
    assert found[0] and found[0] == found[1] == found[2]


@pytest.mark.parametrize("is_nested", [False, True])
def test_a_live_module_keeps_its_locations_constants_and_callees(worker, is_nested):
    with ir.Context():
        module = ir.Module.parse(MODEL)
    doc = irscope.open(module.body.operations[3] if is_nested else module, worker=worker)
    assert doc.findings == []
    assert '"model.py":3:1' in doc.text and "0x040000000100000002000000" in doc.text
    assert (4999).to_bytes(4, "little").hex().upper() in doc.text
    assert "func.func @leaf" in doc.text and ("@unrelated" in doc.text) != is_nested


def test_what_is_no_ir_is_refused_by_name(worker):
    with pytest.raises(irscope.UserError, match=r"pass Path\('model.mlir'\)"):
        irscope.open("model.mlir", worker=worker)
    with pytest.raises(TypeError, match="not int"):
        irscope.open(3, worker=worker)
    with pytest.raises(irscope.UserError, match="No such file"):
        irscope.check(Path("missing.mlir"), worker=worker)


def test_the_graph_has_each_op_and_each_use(worker):
    graph = irscope.open(SQUARE, worker=worker).graph()
    names = dict(graph.nodes(data="name"))
    assert list(names.values()) == ["func.func", "arith.mulf", "func.return"]
    assert [(names[a], names[b], use["operand"], use["kind"]) for a, b, use in graph.edges(data=True)] == [
        ("func.func", "arith.mulf", 0, "argument"),
        ("func.func", "arith.mulf", 1, "argument"),
        ("arith.mulf", "func.return", 0, "result"),
    ]


def test_a_step_tells_what_it_broke_and_outlives_its_document(worker):
    samples = ROOT / "samples"
    with irscope.open(samples / "mistakes.mlir", patterns=samples / "drafts.py", worker=worker) as doc:
        inherited = doc.findings
        step = doc.apply("draft-lower-pad")
        with pytest.raises(irscope.StepRefused, match=r"there is no linalg\.unpack"):
            doc.apply("lower-unpack")
        doc.undo()
    assert inherited == doc.findings != [] and [each.kind for each in step.findings] == ["attribute"]
    assert "linalg.fill" in "".join(ElementTree.fromstring(step._repr_svg_()).itertext())
    assert "linalg.fill" not in doc.text and "tensor.pad" in doc._repr_svg_()
    with pytest.raises(irscope.UserError, match="closed"):
        doc.matches()


def test_documents_that_share_a_worker_keep_apart(worker):
    conv, square = irscope.open(CONV, worker=worker), irscope.open(SQUARE, worker=worker)
    assert conv.matches() and not square.matches()
    square.close()
    assert conv.matches()


def test_a_difference_is_found(worker):
    found = irscope.compare(SQUARE, SQUARE.replace("mulf", "addf"), worker=worker)
    assert (found.verdict, found.status) == ("different", 1) and any("addf" in line for line in found.diff)


def test_a_crash_of_the_parser_is_placed_by_every_call(worker):
    [opened], [checked] = (
        call(CRASHES_THE_PARSER, worker=worker).findings for call in (irscope.open, irscope.check)
    )
    assert (opened.line, opened.message) == (2, checked.message)
    assert checked.message in irscope.compare(CRASHES_THE_PARSER, SQUARE, worker=worker).explanation


@pytest.mark.parametrize("kind", ["compressed", "bytecode"])
def test_saving_over_a_file_does_not_change_its_format(worker, tmp_path, kind):
    path = tmp_path / "x.mlir"
    with ir.Context(), path.open("wb") as file:
        if kind == "bytecode":
            ir.Module.parse(SQUARE).operation.write_bytecode(file)
        else:
            file.write(gzip.compress(SQUARE.encode()))
    stored = path.read_bytes()
    with pytest.raises(irscope.UserError, match=f"{kind}: save it under another name"):
        save_ir(irscope.open(path, worker=worker).session, path)
    assert path.read_bytes() == stored


def test_trace_refuses_an_unknown_method():
    with pytest.raises(irscope.UserError, match="no method 'x': choose from auto, every, bisect"):
        irscope.trace(SQUARE, ["--cse"], method="x")


@pytest.mark.parametrize("arguments", [{"steps": "lower-pad"}, {"patterns": "lower-pad"}])
def test_apply_all_takes_a_str_whole(arguments, worker):
    with irscope.open(CONV, worker=worker) as doc:
        steps, stopped = doc.apply_all(**arguments)
    assert ([step.line for step in steps], stopped) == (["lower-pad %padded"], None)


def test_a_closed_worker_is_named_as_the_cause():
    with irscope.Worker() as shared:
        doc = irscope.open(SQUARE, worker=shared)
    with doc, pytest.raises(irscope.UserError, match="the worker has been closed"):
        doc.matches()


def test_opt_is_advised_only_if_it_was_not_given(worker):
    text = "func.func @f(%x: f32) {\n  mine.use %x : f32\n  return\n}\n"
    notices = [" ".join(irscope.check(text, opt=opt, worker=worker).notices) for opt in (None, bundled_opt())]
    assert all("opaque" in each for each in notices)
    assert ["With --opt" in each for each in notices] == [True, False]


def test_a_saved_walkthrough_opens_where_it_stood_and_never_replaces_the_input(worker, tmp_path):
    (source := tmp_path / "in.mlir").write_text(CONV.read_text())
    with irscope.open(source, worker=worker) as doc:
        doc.apply("lower-pad")
        doc.undo()
        doc.save_walkthrough(tmp_path / "w.toml")
        with pytest.raises(irscope.UserError, match="would replace the input"):
            doc.save_walkthrough(source)
    with irscope.open_walkthrough(tmp_path / "w.toml", worker=worker) as doc:
        assert doc.text == source.read_text()
        doc.redo()
        assert "tensor.pad" not in doc.text
