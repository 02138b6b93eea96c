import random
from xml.etree import ElementTree

import pytest

import irscope
from irscope.graph.layout.layout import laid_out
from irscope.graph.overview.hierarchy import hierarchy_of
from irscope.graph.overview.scenes import Overview
from irscope.graph.picture import Picture
from irscope.graph.render.svg import graph_svg
from irscope.graph.scene.network import untangled
from irscope.support.theme import load_theme
from tests.graph.overview.support import assert_sound, stack
from tests.graph.support import PADDED, assert_clean, fan, program_of, random_program

SVG = "{http://www.w3.org/2000/svg}"


def words(svg):
    return "".join(ElementTree.fromstring(svg).itertext())


def test_a_model_is_an_overview_unless_flat_and_a_small_program_never():
    with irscope.open(stack(12)) as document:
        assert "residual block × 12" in words(document.svg()) and "%a7" not in document.graph_text()
        assert "%a7" in words(document.svg(flat=True)) and "× 12" not in document.graph_text(flat=True)
        assert "%b0 = math.tanh" in document.graph_text(depth=3)
    assert Picture.of(program_of(PADDED)).overview is None


def test_every_finding_has_its_box_even_past_the_limit():
    text = stack(60)
    for n in range(0, 60, 2):
        text = text.replace(f"%b{n}, %a{n}", f"%b{n}, %nowhere{n}")
    with irscope.open(text) as document:
        program, findings = document.session.program, document.session.findings
    picture = Picture.of(program, findings=findings)
    drawn = {node.op for node in picture.scene.nodes if node.kind == "op" and node.state == "error"}
    assert len(findings) == 30 and {finding.op for finding in findings} <= drawn
    assert all(node.state == "error" for node in picture.parts[0].nodes if node.kind == "group")


def test_links_land_on_something():
    root = ElementTree.fromstring(graph_svg(program_of(stack(12)), load_theme("dark"), depth=3))
    ids = [element.get("id") for element in root.iterfind(".//*[@id]")]
    links = {link.get("href")[1:] for link in root.iter(f"{SVG}a")}
    assert len(ids) == len(set(ids)) and links and links <= set(ids)


def test_a_connector_lists_each_of_its_ends():
    program = program_of(fan(300))
    first, *others = Picture.of(program, flat=True).parts
    (connector,) = [node for node in first.nodes if node.kind == "connector"]
    for number, (line, part) in enumerate(zip(connector.lines, others, strict=True), 2):
        assert line.text == f"to {program.ops[line.link].label} in part {number}"
        assert line.link in {node.key for node in part.nodes}


@pytest.mark.parametrize("seed", range(6))
def test_every_level_keeps_every_use(seed):
    hierarchy = hierarchy_of(random_program(random.Random(seed), 45))
    assert_sound(hierarchy)
    for group in hierarchy.top.walk():
        assert_keeps_every_use(hierarchy, Overview(hierarchy).scene(group))


def assert_keeps_every_use(hierarchy, scene):
    program = hierarchy.program
    assert_clean(laid_out(untangled(scene)))
    boxes = {node.key for node in scene.nodes}
    joined = {(edge.source, edge.target) for edge in scene.edges}

    def box_of(op):
        return next((key for key in (*(group.key for group in hierarchy.path(op)), op) if key in boxes), None)

    for op in program.walk():
        for value in program.operands(op):
            ends = box_of(value.op), box_of(op.id)
            assert value.kind != "result" or ends[0] == ends[1] or None in ends or ends in joined


@pytest.mark.parametrize("path", ["models/bert-packed", "models/resnet50", "corpus/nelli/densenet201"])
def test_a_model_has_few_boxes_and_its_top_level_fits_a_screen(shared, path):
    layouts = list(Picture.of(program_of((shared / f"{path}.mlir").read_text())).layouts())
    assert sum(len(layout.boxes) for layout in layouts) <= 200
    assert layouts[0].width <= 80 and layouts[0].height <= 60
    for layout in layouts:
        assert_clean(layout)


def test_a_definition_in_another_panel_gives_its_line():
    with irscope.open(stack(12).replace("%b4, %a4", "%b4, %a9")) as document:
        lines = document.text.splitlines()
        use, definition = (
            next(n for n, text in enumerate(lines, 1) if f"{v} =" in text) for v in ("%c4", "%a9")
        )
        drawn = words(document.svg())
    assert f"uses %a9 at line {use}" in drawn and f"at line {definition}" in drawn


def test_a_pads_lone_yield_is_drawn_only_when_flat():
    with irscope.open(PADDED) as document:
        assert "yield" not in document.graph_text() and "tensor.yield" in document.graph_text(flat=True)
