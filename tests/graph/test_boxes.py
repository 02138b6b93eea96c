"""What a box says besides its name, in each format."""

from xml.etree import ElementTree

import pytest

from irscope.diagnostics.findings import all_findings
from irscope.graph.layout.fitting import fitted
from irscope.graph.layout.layout import laid_out
from irscope.graph.picture import Picture
from irscope.graph.render.cells import as_text, painted
from irscope.graph.render.dot import graph_dot
from irscope.graph.render.svg import graph_svg
from irscope.graph.scene.overlay import Overlay, Shade
from irscope.graph.scene.selection import whole_scene
from irscope.ir.ops import NONE
from irscope.support.theme import load_theme
from tests.graph.support import LOOP, PADDED, assert_clean, function, lower, op_named, program_of

DIFFERENCE = """\
#same = affine_map<(i) -> (i)>
func.func @f(%x: tensor<4xf32>, %y: tensor<4xf32>, %z: tensor<4x4xf32>) -> (tensor<4xf32>, tensor<4xf32>) {
  %empty = tensor.empty() : tensor<4xf32>
  %two = arith.constant 2.0 : f32
  %d = linalg.generic {indexing_maps = [#same, #same, #same], iterator_types = ["parallel"]}
      ins(%y, %x : tensor<4xf32>, tensor<4xf32>) outs(%empty : tensor<4xf32>) {
  ^bb0(%p: f32, %q: f32, %o: f32):
    %s = arith.subf %q, %p : f32
    %t = arith.mulf %s, %two : f32
    linalg.yield %t : f32
  } -> tensor<4xf32>
  %sum = linalg.reduce { arith.addf } ins(%z : tensor<4x4xf32>) outs(%empty : tensor<4xf32>) dimensions = [1]
  return %d, %sum : tensor<4xf32>, tensor<4xf32>
}
"""


def selected(scene):
    return [line.text for node in scene.nodes if node.key == scene.selected for line in node.lines]


def test_a_formulas_letters_label_its_operands():
    program = program_of(DIFFERENCE)
    scene = Picture.of(program, op_named(program, "%d")).scene
    roles = {
        program.values[edge.value].name: edge.role for edge in scene.edges if edge.target == scene.selected
    }
    assert selected(scene) == ["%d = linalg.generic", "(b - a) * 2"] and roles == {"%y": "a", "%x": "b"}


def test_an_empty_dest_is_shown_where_it_is_read():
    program = program_of(DIFFERENCE)
    assert "◦ %empty = empty (outs)" in selected(Picture.of(program, op_named(program, "%sum")).scene)


def test_a_removed_op_keeps_its_caption():
    program = program_of(PADDED)
    change = lower(program)
    text = as_text(laid_out(Picture.of(program, op_named(program, "%p"), change=change).scene))
    assert "with 0, 52% padding" in text and "into [1:5, 1:6]" in text


@pytest.mark.parametrize("name", ["dark", "print"])
def test_each_format_has_the_caption_and_the_familys_sign_and_colour(name):
    program, theme = program_of(PADDED), load_theme(name)
    at = op_named(program, "%a")
    picture, svg = Picture.of(program, at), graph_svg(program, theme, at=at)
    runs = [run for row in painted(laid_out(picture.scene)) for run in row]
    assert {(text, ink.tone) for text, ink in runs} >= {("⇄", "layout"), ("ƒ", "compute")}
    for source, text in (
        (svg, "".join(ElementTree.fromstring(svg).itertext())),
        (graph_dot(picture, theme),) * 2,
    ):
        assert all(words in text for words in ("⇄", "ƒ", "52% padding")) and theme.layout in source


@pytest.mark.parametrize("size", [(32, 11), (52, 20), (86, 40)])
@pytest.mark.parametrize("name", ["%use", "%late"])
def test_a_late_definition_is_drawn_below_its_use_with_both_lines(name, size):
    program = program_of(function(["%use = math.exp %late : f32", "// gap", "%late = math.absf %x : f32"]))
    scene = Picture.of(program, op_named(program, name), findings=all_findings(program, False)).scene
    layout = fitted(scene, size, origin=NONE, keep_all=False)
    assert_clean(layout)
    text = as_text(layout)
    assert text.index("%use") < text.index("line 2") < text.index("✗ defined later") < text.rindex("%late")
    assert "line 4" in text[text.rindex("%late") :] and "▲" in text


def test_a_loop_whose_body_uses_its_result_is_not_said_to_have_moved():
    program = program_of(LOOP.replace("%acc, %scale", "%acc, %sum"))
    (layout,) = Picture.of(program, findings=all_findings(program, False)).layouts()
    assert all(words in as_text(layout) for words in ("uses %sum at line 6", "after its body, at line 5"))


def test_a_shaded_op_has_a_bar_a_label_and_a_deeper_fill():
    program, theme = program_of(PADDED), load_theme("dark")
    shades = {op_named(program, "%p").id: Shade(1, "168 B"), op_named(program, "%a").id: Shade(0.1, "<b>")}
    overlay = Overlay(program, shades=shades)
    picture = Picture(program, overlay, whole_scene(program, overlay))
    fills = {text.strip(): ink.fill for row in painted(laid_out(picture.scene)) for text, ink in row}
    assert (fills["█████"], fills["168 B"], fills["█░░░░"], fills["%r"]) == (
        "shade5",
        "shade5",
        "shade1",
        "background",
    )
    assert theme.colour("shade5") in graph_dot(picture, theme)
