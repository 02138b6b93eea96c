import struct
import subprocess
import sys
from xml.etree import ElementTree

import pygraphviz
import pytest

from irscope.graph.output import graph_text, write_graph
from irscope.graph.picture import Picture
from irscope.graph.render.svg import graph_svg, step_svg
from irscope.ir.finding import Finding
from irscope.support.errors import UserError
from irscope.support.theme import load_theme
from tests.graph.support import PADDED, assert_clean, chain, fan, function, lower, op_named, program_of

SVG = "{http://www.w3.org/2000/svg}"
AWKWARD = '</text><b a="1">&amp; \\N {x|y} [bold] 漢'
AWKWARD_IR = 'func.func @"</text><b a=\\221\\22>&amp; \\\\N \\1B漢"(%x: f32) {\n  %y = "toy.op"(%x) {note = "</title><script>\\\\"} : (f32) -> !toy.t<"<&>">\n  return\n}\n'


@pytest.fixture
def theme():
    return load_theme("light")


def texts(svg):
    return ["".join(element.itertext()) for element in ElementTree.fromstring(svg).iter(f"{SVG}text")]


def test_a_node_has_its_ids_and_the_full_op_as_its_tooltip(theme):
    program = program_of(PADDED)
    pad = op_named(program, "%p")
    node = ElementTree.fromstring(graph_svg(program, theme)).find(f".//*[@data-op='{pad.id}']")
    assert node.get("data-values") == str(pad.result.id)
    assert node.find(f"{SVG}title").text.splitlines() == [line[2:] for line in PADDED.splitlines()[3:7]]


def test_the_legend_and_notes_name_only_what_is_drawn(theme):
    program = program_of(PADDED)
    assert not {"added", "removed", "error"} & set(texts(graph_svg(program, theme)))
    change = lower(program)
    finding = Finding("value", "error", op_named(program, "%r").id, "it changed")
    drawn = set(texts(graph_svg(program, theme, change=change, findings=[finding])))
    assert {"added", "removed", "error", "✗ %r: it changed", "func.func @f"} <= drawn


def test_a_step_is_drawn_before_and_after_and_the_program_is_left_alone(theme):
    program = program_of(PADDED)
    change = lower(program)
    text, ops = program.text(), dict(program.ops)
    drawn = texts(step_svg(program, change, theme, title="lower-pad"))
    middle = drawn.index("after · func.func @f")
    assert "- %p = tensor.pad" in drawn[:middle] and "- %p = tensor.pad" not in drawn[middle:]
    assert "+ %p = tensor.insert_slice" in drawn[middle:]
    assert (program.text(), program.ops) == (text, ops)


def test_markup_in_the_users_text_stays_text(theme, tmp_path):
    program = program_of(AWKWARD_IR)
    svg = graph_svg(program, theme, title=AWKWARD + "\x9b")
    root = ElementTree.fromstring(svg)
    assert not [element for element in root.iter() if element.tag in (f"{SVG}b", f"{SVG}script")]
    assert AWKWARD + "\ufffd" in texts(svg)
    assert "\ufffd" * 3 in texts(graph_svg(program, theme, title="\x07\udc80\uffff"))
    assert any("</title><script>" in title.text for title in root.iter(f"{SVG}title"))
    assert "\x1b" not in graph_text(program)
    write_graph(tmp_path / "g.dot", program, theme, title=AWKWARD)
    rendered = pygraphviz.AGraph(str(tmp_path / "g.dot")).draw(format="svg", prog="dot")
    assert AWKWARD in texts(rendered)


def test_a_png_is_the_svg_at_twice_its_size(theme, tmp_path):
    program = program_of(PADDED)
    write_graph(tmp_path / "g.png", program, theme)
    root = ElementTree.fromstring(graph_svg(program, theme))
    size = struct.unpack(">II", (tmp_path / "g.png").read_bytes()[16:24])
    assert size == (2 * int(root.get("width")), 2 * int(root.get("height")))


def test_a_png_too_large_to_read_says_so(theme, tmp_path, monkeypatch):
    monkeypatch.setattr("irscope.graph.output._MOST_PIXELS", 1e6)
    program, path = program_of(chain(400)), tmp_path / "g.png"
    assert "too small to read" in write_graph(path, program, theme, flat=True)
    assert path.read_bytes().startswith(b"\x89PNG")
    assert write_graph(path, program, theme, at=op_named(program, "%v200")) == ""


@pytest.mark.parametrize(
    ("name", "message"), [("g.pdf", r"\.svg, \.png, \.html or \.dot"), ("no/g.svg", "cannot write")]
)
def test_a_bad_path_gets_one_message(theme, tmp_path, name, message):
    with pytest.raises(UserError, match=message):
        write_graph(tmp_path / name, program_of(PADDED), theme)


def test_drawing_prints_nothing(tmp_path):
    script = (
        "from irscope.graph.output import write_graph; from irscope.support.theme import load_theme;"
        f"from irscope.loading.load import load_text; program = load_text({PADDED!r}).program;"
        "[write_graph('g' + suffix, program, load_theme('dark')) for suffix in ('.svg', '.png', '.dot')]"
    )
    done = subprocess.run([sys.executable, "-c", script], cwd=tmp_path, capture_output=True, check=True)
    assert done.stdout + done.stderr == b""


def assert_complete(program, theme):
    """Every op of the function has an element, and each of its operands an edge or a place in its box."""
    layouts = list(Picture.of(program, flat=True).layouts())
    shown = set()
    for layout in layouts:
        assert len(layout.boxes) < 120
        shown.update((edge.target, edge.value) for edge in layout.scene.edges)
        for node in layout.scene.nodes:
            shown.update((node.key, line.value) for line in node.lines)
            shown.update((node.key, program.ops[op].result.id) for op in node.unlisted)
            inline = (*node.unlisted, *(line.ops[0] for line in node.lines if line.ops))
            for fill in map(program.ops.get, inline):
                shown.update((fill.id, value) for value in fill.operands)
    assert_clean(layouts[len(layouts) // 2])
    root = ElementTree.fromstring(graph_svg(program, theme, flat=True))
    present = {int(element.get("data-op")) for element in root.iterfind(".//*[@data-op]")}
    ops = program.children(program.functions()[-1])
    assert {op.id for op in ops} <= present
    assert {(op.id, value) for op in ops for value in op.operands} <= shown
    links = {link.get("href") for link in root.iter(f"{SVG}a")}
    assert links and links <= {f"#{element.get('id')}" for element in root.iterfind(".//*[@id]")}


def gather(count):
    operands = ", ".join(f"%u{i}" for i in range(count))
    producers = [f"%u{i} = math.exp %x : f32" for i in range(count)]
    return function([*producers, f"%all = tensor.from_elements {operands} : tensor<{count}xf32>"])


@pytest.mark.parametrize("shape", [chain, fan, gather])
def test_a_large_program_is_cut_into_parts_that_lose_nothing(shape, theme):
    assert_complete(program_of(shape(300)), theme)


@pytest.mark.parametrize("model", ["resnet50", "bert-packed", "llama-packed"])
def test_a_whole_model_has_every_op_and_use(shared, model, theme):
    assert_complete(program_of((shared / "models" / f"{model}.mlir").read_text()), theme)
