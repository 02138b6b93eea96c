from itertools import pairwise, product
from xml.etree import ElementTree

import pytest
from textual.app import App

from irscope.elements.grid import around_edges
from irscope.elements.svg import elements_svg
from irscope.loading.load import load_text
from irscope.tui.widgets.elements import ElementsView

SVG = "{http://www.w3.org/2000/svg}"


def cells(svg):
    return {
        cell.findtext(f"{SVG}title"): cell
        for cell in ElementTree.fromstring(svg).iter(f"{SVG}g")
        if cell.get("data-element")
    }


def test_the_svg_labels_elements_and_hatches_padding(moves, theme):
    drawn = cells(elements_svg(*moves("pack"), theme))
    assert len(drawn) == 3 * 2 * 2 * 4
    element, padding = drawn["%x[3, 5] → %r[1, 1, 1, 1]"], drawn["%r[2, 1, 1, 3] (padding, %pad)"]
    assert (element.findtext(f"{SVG}text"), element.find(f"{SVG}rect").get("fill")) == (
        "23",
        theme.palette[3],
    )
    assert padding.find(f"{SVG}rect").get("fill").startswith("url(#hatch")


def test_a_large_tensor_shows_a_window_with_both_edges_of_the_padding(moves, theme):
    drawn = cells(elements_svg(*moves("large"), theme))
    assert len(drawn) < 400
    assert "%x[4089, 4092] → %r[511, 255, 1, 12]" in drawn
    assert {"%r[511, 255, 1, 13] (padding, %pad)", "%r[511, 255, 2, 12] (padding, %pad)"} <= drawn.keys()


def test_an_op_without_a_map_has_no_svg(moves, theme):
    program, op = moves("pack")
    assert elements_svg(program, program.function_of(op), theme) is None


class Host(App):
    def compose(self):
        yield ElementsView()


def lit(view):
    text = view.render()
    return [
        text.plain[span.start : span.end].strip()
        for span in text.spans
        if getattr(span.style, "reverse", False)
    ]


async def test_the_cursor_lights_an_element_on_both_sides(moves, theme):
    async with Host().run_test(size=(38, 10)) as pilot:
        view = pilot.app.query_one(ElementsView)
        view.show(*moves("pack"), theme)
        await pilot.press("up", "h")
        assert lit(view) == ["22", "22"]
        assert "%x[3, 4] → %r[1, 1, 1, 0]" in view.render().plain
        await pilot.press("space", "greater_than_sign", "right")
        assert lit(view) == ["╱╱╱"]
        assert "%r[1, 1, 1, 2] is padding, %pad" in view.render().plain
        await pilot.click(ElementsView, offset=(5, 2))
        assert (view.stage, view.index) == (0, (0, 2))


async def test_keys_change_dynamic_sizes_and_held_dims(moves, theme):
    async with Host().run_test(size=(100, 30)) as pilot:
        view = pilot.app.query_one(ElementsView)
        view.show(*moves("dynamic"), theme)
        await pilot.press(*["minus"] * 6, "comma", "plus")
        assert view.chain.stages[1].shape == (1, 1, 2, 8)
        assert "‹vscale = 2›" in view.render().plain
        view.show(*moves("deep"), theme)
        await pilot.press("space", "left_square_bracket")
        assert "%r[0, :, :, :, :]" in view.render().plain


@pytest.mark.parametrize("size", [(38, 10), (200, 60), (12, 3)])
async def test_every_kind_fits_its_pane_with_the_cursor_in_sight(moves, theme, size):
    async with Host().run_test(size=size) as pilot:
        view = pilot.app.query_one(ElementsView)
        for name in ("pack", "lowered", "large", "dynamic", "view", "deep"):
            view.show(*moves(name), theme)
            lines = view.render().split("\n")
            assert max(line.cell_len for line in lines) <= size[0]
            assert size[1] < 10 or (len(lines) <= size[1] and len(lit(view)) >= 2)
        program, op = moves("pack")
        view.show(program, program.function_of(op), theme)
        assert view.render().plain.startswith("func.func has no element map")


async def test_a_narrow_pane_cuts_no_title_or_sum_that_it_has_room_for(theme):
    program = load_text(
        "%a_long_name = tensor.empty() : tensor<1x1x2xf32>\n"
        "%r = tensor.extract_slice %a_long_name[0, 0, 1] [1, 1, 1] [1, 1, 2] : tensor<1x1x2xf32> to tensor<1xf32>"
    ).program
    async with Host().run_test(size=(34, 16)) as pilot:
        view = pilot.app.query_one(ElementsView)
        view.show(program, program.ops[program.values_named("%r")[0].op], theme)
        shown = " ".join(view.render().plain.split())
        assert "%a_long_name 1x1x2 → %r 1" in shown
        assert "offset 1 + 0 × stride 2 = 1" in shown


@pytest.mark.parametrize("sizes", [(13,), (14,), (9, 5), (4, 6), (3, 7)])
def test_an_ellipsis_never_stands_for_one_cell(sizes):
    for cursor in product(*map(range, sizes)):
        shown = sorted({at[-1] for at in around_edges(sizes, [cursor, (0,) * len(sizes)], 12)})
        assert all(high - low != 2 for low, high in pairwise([-1, *shown, sizes[-1]]))
