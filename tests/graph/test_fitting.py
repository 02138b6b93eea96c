import random

import pytest

from irscope.graph.layout.fitting import fitted
from irscope.graph.picture import Picture
from irscope.graph.render.cells import Ink, as_text, cropped
from irscope.graph.viewport import revealing, selected_box
from irscope.ir.ops import NONE
from tests.graph.support import PADDED, fan, function, lower, op_named, program_of, random_program

SMALL = (34, 12)
"""The pane on a screen of 80 by 24."""


def pane(program, name, size=SMALL, change=None, origin=NONE, keep_all=False):
    scene = Picture.of(program, op_named(program, name), change=change).scene
    return fitted(scene, size, origin=origin, keep_all=keep_all)


@pytest.mark.parametrize("seed", range(6))
def test_a_small_pane_shows_the_selection_and_each_neighbour_or_counts_it(seed):
    rng = random.Random(seed)
    program = random_program(rng, 30)
    for op in (op for op in program.walk() if op.results):
        scene = Picture.of(program, op).scene
        layout = fitted(scene, SMALL, origin=NONE, keep_all=False)
        box = selected_box(layout)
        x, y = revealing(layout, box, (rng.randint(-50, 50), rng.randint(-50, 50)), SMALL)
        for near in (near for near in layout.boxes if near.node.key in layout.scene.neighbours()):
            assert x <= near.x <= x + SMALL[0] - near.width and y <= near.y <= y + SMALL[1] - near.height
        drawn = {edge.value for edge in layout.scene.edges if edge.target == box.node.key}
        if box.node.key == op.id:
            assert len(drawn) + box.node.operands_left_out == len(
                set(op.operands) - {v.id for v in op.results}
            )


def test_removed_ops_give_way_in_a_small_pane_only():
    program = program_of(PADDED)
    change = lower(program)
    small = as_text(pane(program, "%p", change=change))
    assert "- %p" not in small and all(name in small for name in ("%a", "+ %f", "%r"))
    assert "- %p = tensor.pad" in as_text(pane(program, "%p", (90, 40), change))


def test_a_crowd_is_thinned_and_counted_and_keeps_the_op_the_user_came_from():
    program = program_of(fan(50))
    text = as_text(pane(program, "%hub", origin=op_named(program, "%u7").id))
    assert "%u7" in text and f"↓{50 - text.count('%u')}┛" in text


def test_a_widened_picture_keeps_the_boxes_that_are_out_of_view():
    program = program_of(
        function(["%v0 = math.exp %x : f32", *(f"%v{n + 1} = math.exp %v{n} : f32" for n in range(30))])
    )
    scene = Picture.of(program, op_named(program, "%v15"), depth=8).scene
    layout = fitted(scene, SMALL, origin=NONE, keep_all=True)
    assert len(layout.boxes) == 17 and layout.height > SMALL[1]


def test_a_long_name_is_cut_to_the_pane():
    name = "%" + "long" * 10
    layout = pane(program_of(function([f'{name} = "toy.{"op" * 20}"(%x) : (f32) -> f32'])), name)
    assert selected_box(layout).width == SMALL[0] and "%x" in as_text(layout)


@pytest.mark.parametrize(
    ("left", "width", "shown"),
    [
        (0, 10, "│ 4x5xf32 "),
        (0, 8, "│ 4x5xf…"),
        (4, 6, "…xf32 "),
        (-2, 4, "  │ "),
        (-9, 3, "   "),
        (20, 3, "   "),
    ],
)
def test_a_row_is_cropped_with_a_mark_on_each_cut_word(left, width, shown):
    assert (
        "".join(text for text, _ in cropped([("│ ", Ink()), ("4x5xf32", Ink("type"))], left, width)) == shown
    )
