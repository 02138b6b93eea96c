import random

import pytest

from irscope.diagnostics.findings import all_findings
from irscope.diff.transition import transition
from irscope.graph.layout.cache import outline_of
from irscope.graph.layout.fitting import fitted
from irscope.graph.layout.layout import _Builder, laid_out
from irscope.graph.picture import Picture
from irscope.graph.render.cells import as_text
from irscope.ir.ops import NONE
from tests.graph.support import assert_clean, function, program_of, random_program


@pytest.mark.parametrize("seed", range(12))
def test_random_programs_and_changes_lay_out_cleanly(seed):
    rng = random.Random(seed)
    program = random_program(rng, rng.choice([8, 20, 30]))
    for change in (None, transition(program, random_program(rng, 12))):
        if change:
            program.apply(change)
        findings = all_findings(program, False)
        for at in (None, *rng.choices(list(program.ops.values()), k=3)):
            picture = Picture.of(program, at, rng.randint(1, 4), change, findings)
            size = (34, rng.choice([8, 12]))
            panes = [fitted(picture.scene, size, origin=NONE, keep_all=rng.random() < 0.3)] if at else []
            for layout in (*picture.layouts(), *panes):
                assert_clean(layout)
                text = as_text(layout)
                assert all(line.text in text for node in layout.scene.nodes for line in node.lines)


@pytest.mark.parametrize("seed", range(6))
def test_a_shared_layout_equals_one_made_for_the_scene_itself(seed):
    scene = Picture.of(random_program(random.Random(seed), 30)).scene
    assert laid_out(scene) == _Builder(scene).layout()


def test_layers_that_differ_only_in_names_share_an_outline_and_keep_their_names():
    layer = "func.func @{0}(%{0}x: f32) {{\n%{0}y = math.exp %{0}x : f32\nreturn\n}}\n"
    first, second = Picture.of(
        program_of("".join(layer.format(f"f{i}") for i in range(40))), flat=True
    ).parts[1:3]
    assert outline_of(first) == outline_of(second)
    assert (
        as_text(laid_out(second)) == as_text(laid_out(first)).replace("f1", "f2") != as_text(laid_out(first))
    )


def test_deep_nesting_keeps_every_op():
    depth = 95
    program = program_of(
        function(['"toy.nest"(%x) ({'] * depth + ['"toy.end"() : () -> ()'] + ["}) : (f32) -> ()"] * depth)
    )
    layouts = list(Picture.of(program, flat=True).layouts())
    for layout in layouts:
        assert_clean(layout)
    assert sum(box.node.lines[0].text == "toy.nest" for layout in layouts for box in layout.boxes) == depth


def test_an_empty_module_still_has_a_box():
    assert "builtin.module" in as_text(next(Picture.of(program_of("module {\n}\n")).layouts()))
