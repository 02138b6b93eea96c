"""At any size, before and after a step, the pane cuts no box and wastes no room."""

import random
from pathlib import Path

import pytest

import irscope
from irscope.diagnostics.findings import all_findings
from irscope.graph.layout.fitting import fitted
from irscope.graph.picture import Picture
from irscope.graph.render.cells import as_text
from irscope.graph.scene.network import untangled
from irscope.graph.scene.overlay import Overlay
from irscope.graph.scene.selection import folding_around, neighbourhood
from irscope.graph.viewport import in_view, revealing, selected_box
from irscope.ir.ops import NONE
from tests.graph.support import assert_clean, op_named, program_of

PANES = [(32, 11), (52, 20), (86, 40)]
"""About those of 80x24, 120x35 and 200x60."""
SAMPLES = Path(__file__).parents[2] / "samples"


def assert_nothing_is_cut(rng, scene):
    """From any place that the selection had before. A neighbour is left out only for a count on its border."""
    for size in (*PANES, (rng.randint(28, 120), rng.randint(8, 50))):
        layout = fitted(scene, size, origin=NONE, keep_all=False)
        assert_clean(layout)
        box = selected_box(layout)
        corner = revealing(layout, box, (rng.randint(-99, 99), rng.randint(-99, 99)), size)
        assert in_view(layout, corner, size) == layout.boxes, as_text(layout)
        lost = scene.neighbours() - {other.node.key for other in layout.boxes}
        for edge in (edge for edge in scene.edges if edge.value != NONE and edge.state != "removed"):
            assert not (edge.source in lost and edge.target == scene.selected) or box.note_above
            assert not (edge.target in lost and edge.source == scene.selected) or box.note_below
        if size == PANES[-1] and len(scene.neighbours()) <= 8:
            assert not lost, as_text(layout)


def assert_no_neighbour_is_cut(rng, scene):
    """After `+` or `space`, when the further boxes may be."""
    size = rng.choice(PANES[:2])
    layout = fitted(scene, size, origin=NONE, keep_all=True)
    corner = revealing(layout, selected_box(layout), (rng.randint(-99, 99), rng.randint(-99, 99)), size)
    cut = {box.node.key for box in layout.boxes} - {box.node.key for box in in_view(layout, corner, size)}
    assert not cut & scene.neighbours(), as_text(layout)


def assert_files_fit(rng, paths):
    for path in paths:
        program = program_of(rng.choice(path.read_text().split("// -----")))
        ops, findings = [op for op in program.walk() if op.text and op.operands], all_findings(program, False)
        for op in rng.sample(ops, min(len(ops), 3)):
            assert_nothing_is_cut(rng, Picture.of(program, op, findings=findings).scene)
        for op in rng.sample(ops, min(len(ops), 1)):
            folding = folding_around(program, Overlay(program, None, findings), op, folds={op.id: True})
            assert_no_neighbour_is_cut(rng, untangled(neighbourhood(folding, rng.randint(2, 5), 50)))


def test_no_box_is_cut_in_the_cases(cases):
    rng = random.Random(0)
    assert_files_fit(rng, sorted((cases / "broken").glob("*.mlir")))


def test_no_box_is_cut_in_the_corpus(shared):
    rng = random.Random(0)
    paths = sorted(path for path in (shared / "corpus").glob("llvm/*/*.mlir") if path.stat().st_size < 60_000)
    assert_files_fit(rng, rng.sample(paths, 40))


@pytest.mark.parametrize("seed", range(2))
def test_no_box_is_cut_after_a_step(seed):
    rng = random.Random(seed)
    with irscope.open(SAMPLES / "conv.mlir") as document:
        session = document.session
        for _ in range(2):
            session.apply(rng.choice(document.matches()).step)
            written = [op for op in session.change.after if op.text and op.results]
            for op in rng.sample(written, min(len(written), 3)):
                assert_nothing_is_cut(rng, Picture.of(session.program, op, change=session.change).scene)


@pytest.mark.parametrize("size", PANES[1:])
def test_neighbours_too_wide_for_one_row_take_several_and_keep_their_op_names_and_roles(size):
    names = [f"%a_long_value_name_{n}" for n in "abc"]
    lines = [f"{name} = math.exp %x : tensor<4x4xf32>" for name in names]
    lines.append(
        "%r = linalg.matmul ins({}, {} : {t}, {t}) outs({} : {t}) -> {t}".format(*names, t="tensor<4x4xf32>")
    )
    program = program_of("func.func @f(%x: tensor<4x4xf32>) {\n" + "\n".join(lines) + "\nreturn\n}")
    text = as_text(
        fitted(Picture.of(program, op_named(program, "%r")).scene, size, origin=NONE, keep_all=False)
    )
    assert text.count("exp") == 3 and all(words in text for words in ("lhs", "rhs", "outs", "M 4  N 4  K 4"))
