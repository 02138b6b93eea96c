import pytest

from irscope.diagnostics.findings import all_findings
from irscope.graph.output import graph_text
from irscope.graph.picture import Picture
from irscope.graph.scene.network import as_networkx
from irscope.graph.scene.overlay import Overlay
from irscope.graph.scene.selection import folding_around, neighbourhood
from irscope.ir.finding import Finding
from tests.graph.support import (
    LOOP,
    PADDED,
    assert_clean,
    chain,
    fan,
    function,
    lower,
    op_named,
    program_of,
)


def headings(scene):
    return {node.key: " ".join(line.text for line in node.lines) for node in scene.nodes}


def edges_in(scene, state):
    """Each edge as the first value name of its two boxes, and its role."""
    names = {
        key: next((w for w in text.split() if w[0] == "%"), text) for key, text in headings(scene).items()
    }
    return {(names[e.source], names[e.target], e.role) for e in scene.edges if e.state == state}


def broken(text):
    program = program_of(text)
    picture = Picture.of(program, findings=all_findings(program, False))
    for layout in picture.layouts():
        assert_clean(layout)
    return picture.scene


def test_text_has_boxes_captions_signs_and_types():
    program = program_of(PADDED)
    assert graph_text(program, at=op_named(program, "%p"), depth=1) == (
        "func.func @f\n"
        "     ╭ƒ─────────────↑1╮\n"
        "     │ %a = math.absf │\n"
        "     ╰────────┬───────╯\n"
        "              │ 4x5xf32\n"
        "┏⇄━━━━━━━━━━━━▼━━━━━━━━━━━━┓\n"
        "┃ %p = tensor.pad          ┃\n"
        "┃ dims 0, 1: low 1, high 1 ┃\n"
        "┃ with 0, 52% padding      ┃\n"
        "┗━━━━━━━━━━━━━┯━━━━━━━━━━━━┛\n"
        "              │ 6x7xf32\n"
        "      ╭ƒ──────▼───────╮\n"
        "      │ %r = math.exp │\n"
        "      ╰───────┬─────↓1╯\n"
        "              ╵ 6x7xf32\n"
    )


def test_a_crowd_of_users_is_counted_and_not_drawn():
    program = program_of(fan(5000))
    scene = Picture.of(program, op_named(program, "%hub")).scene
    assert "+4,990 more" in headings(scene).values()
    assert len(scene.nodes) == 13


def test_a_faulty_user_is_among_those_drawn():
    program = program_of(fan(100))
    finding = Finding("type", "error", op_named(program, "%u77").id, "wrong", operand=0)
    scene = Picture.of(program, op_named(program, "%hub"), findings=[finding]).scene
    assert edges_in(scene, "error") == {("%hub", "%u77", "✗ type")}


def test_a_neighbourhood_reads_as_many_ops_in_any_size_of_file():
    class Counting(dict):
        reads = 0

        def __getitem__(self, key):
            self.reads += 1
            return super().__getitem__(key)

    def reads(length):
        program = program_of(
            function(f"%v{i} = math.exp {f'%v{i - 1}' if i else '%x'} : f32" for i in range(length))
        )
        program.ops, program.values = Counting(program.ops), Counting(program.values)
        Picture.of(program, op_named(program, "%v10"))
        return program.ops.reads, program.values.reads

    assert reads(20) == reads(2000)


def test_a_folded_region_shows_what_it_captures():
    program = program_of(LOOP)
    scene = Picture.of(program, op_named(program, "%sum")).scene
    assert ("%scale", "%sum", "captured") in edges_in(scene, "")


def test_a_finding_unfolds_its_region_and_still_shows_when_the_user_folds_it():
    program = program_of(LOOP)
    loop, inner = op_named(program, "%sum"), op_named(program, "%next")
    overlay = Overlay(program, None, [Finding("verifier", "error", inner.id, "wrong")])

    def marked(folds):
        scene = neighbourhood(folding_around(program, overlay, loop, None, folds))
        return [node.op for node in scene.nodes if node.state == "error"]

    assert marked({}) == [inner.id]
    assert marked({loop.id: False}) == [loop.id]


def test_a_step_marks_new_ops_and_still_draws_removed_ones():
    program = program_of(PADDED)
    change = lower(program)
    scene = Picture.of(program, op_named(program, "%p"), change=change).scene
    marked = {node.lines[0].text for node in scene.nodes if node.state}
    assert marked == {
        "+ %e = tensor.empty",
        "+ %f = linalg.fill",
        "+ %p = tensor.insert_slice",
        "- %p = tensor.pad",
    }
    assert edges_in(scene, "removed") == {("%a", "%p", "-"), ("%p", "%r", "-")}


@pytest.mark.parametrize(
    ("name", "edge"),
    [
        ("dom_descriptor_built_on_one_branch", ("%flat", "%element", "✗ dominance")),
        ("type_stale_use_after_reshape", ("%flat", "%mag", "✗ used as 3x4x5xf16")),
        ("dom_fused_op_reads_own_result", ("%both", "%first", "✗ defined later ↻ cycle")),
    ],
)
def test_the_bad_edge_is_marked(cases, name, edge):
    assert edges_in(broken((cases / "broken" / f"{name}.mlir").read_text()), "error") == {edge}


def test_an_op_that_uses_its_own_result_says_so():
    scene = broken(function(["%y = arith.addf %y, %x : f32"]))
    assert "✗ %y = arith.addf ↻ %y own result" in headings(scene).values()


def test_a_dangling_operand_is_a_box_of_its_own():
    scene = broken(function(["%y = arith.addf %lost, %x : f32"]))
    assert "✗ %lost defined nowhere" in headings(scene).values()
    assert edges_in(scene, "error") == {("%lost", "%y", "✗ undefined")}


def test_an_opaque_op_is_shown_as_unchecked():
    scene = Picture.of(program_of(function(["%y = mystery.twirl %x by 3 : f32"]))).scene
    assert "? %y = mystery.twirl unchecked" in headings(scene).values()


def test_a_loop_of_blocks_is_not_called_a_cycle():
    scene = broken(
        function(
            ["cf.br ^a(%x : f32)", "^a(%v: f32):", "%w = math.exp %v : f32", "cf.br ^a(%w : f32)", "^end:"]
        )
    )
    assert [(edge.kind, edge.role) for edge in scene.edges if edge.upward] == [("branch", "")]


def test_a_frames_title_is_whole_even_where_edges_cross_it(cases):
    text = graph_text(program_of((cases / "broken/dom_descriptor_built_on_one_branch.mlir").read_text()))
    tops = "".join(line for line in text.splitlines() if "┌" in line)
    assert all(title in tops for title in ("func.func @flatten", "entry", "^outer", "^inner", "^join"))


def test_a_scene_is_a_networkx_graph():
    program = program_of(chain(3))
    scene = Picture.of(program).scene
    graph = as_networkx(scene.nodes, scene.edges)
    assert list(graph.successors(op_named(program, "%v0").id)) == [op_named(program, "%v1").id]
