from contextlib import suppress
from itertools import product
from pathlib import Path

import pytest

from irscope.elements.chain import element_chain
from irscope.elements.move import moves_elements
from irscope.elements.plane import plane_of
from irscope.elements.plane_text import PlanePainter
from irscope.elements.sizes import NoElements
from irscope.elements.svg import elements_svg
from irscope.loading.load import load_text
from irscope.tui.widgets.elements import ElementsView
from tests.elements.test_views import Host


@pytest.fixture(scope="module")
def planes():
    found = []
    for file in ("moves.mlir", "large_moves.mlir"):
        program = load_text((Path(__file__).parent / file).read_text()).program
        for op in filter(moves_elements, program.walk()):
            with suppress(NoElements):
                chain = element_chain(program, op)
                found.append((f"{file}:{op.line}", chain, plane_of(chain, chain.selected)))
    assert len(found) >= 20
    return found


def test_a_square_is_in_the_margin_just_if_its_elements_are(planes, theme):
    for name, _, plane in planes:
        move, painter = plane.move, PlanePainter(plane, theme, 60, 20)
        outer = plane.sides[not move.shrinks]
        shape, inside = outer.stage.shape, move.outward((0,) * len(plane.sides[move.shrinks].stage.shape))
        is_strided = any(span.stride != 1 for span in move.spans())
        for row, column in product(*painter.pieces(outer)):
            for end in (0, -1):
                index = outer.rows.moved(inside, shape, row.elements[end])
                index = outer.columns.moved(index, shape, column.elements[end])
                is_margin, is_outside = plane.shade(outer, row, column) is None, move.inward(index) is None
                assert is_margin <= is_outside if is_strided else is_margin == is_outside, (name, index)


@pytest.mark.parametrize("size", [(34, 7), (52, 15), (88, 36), (198, 50)])
def test_the_picture_fits_and_marks_the_cursor(planes, theme, size):
    for name, chain, plane in planes:
        trail = chain.trail(plane.sides[0].number, plane.sides[0].stage.corners[0])
        lines = PlanePainter(plane, theme, *size).lines(trail, 0)
        drawn = [line for line in lines if "dims " not in line.plain and "%" not in line.plain]
        assert len(lines) <= size[1] and max(line.cell_len for line in drawn) <= size[0], name
        marks = sum(trail[side.number] is not None for side in plane.sides)
        assert "".join(line.plain for line in lines).count("◆") == marks, name


def test_only_a_large_tensors_svg_starts_to_scale(moves, theme):
    svg = elements_svg(*moves("large"), theme)
    assert svg.index("512x256 tiles of 8x16") < svg.index("data-element")
    assert f"{4096 * 4096 - 4090 * 4093:,} of 16,777,216 elements" in svg
    assert "3x2 tiles" not in elements_svg(*moves("pack"), theme)


async def test_a_large_tensor_opens_to_scale_and_a_click_leads_to_its_numbers(moves, theme):
    async with Host().run_test(size=(80, 24)) as pilot:
        view = pilot.app.query_one(ElementsView)
        view.show(*moves("large"), theme)
        await pilot.pause()
        assert "% is padding" in view.render().plain and "4089,4092" not in view.render().plain
        await pilot.press("up")
        assert view.index[0] < 4089 - 8 and view.index[1] == 4092
        view.switch()
        assert f"{view.index[0]},4092" in view.render().plain
        view.switch()
        await pilot.pause()
        await pilot.click(view, offset=(0, 3))
        assert view.index == (0, 0) and "0,1 " in view.render().plain
