import asyncio

from textual import events
from textual.app import App

from irscope.graph.viewport import selected_box
from irscope.support.theme import load_theme
from irscope.tui.widgets.graph import GraphView
from tests.graph.support import LOOP, PADDED, chain, fan, lower, op_named, program_of


class Host(App):
    """Echoes each choice back to the view, as the real app does."""

    def __init__(self, text, name):
        super().__init__()
        self.program, self.view = program_of(text), GraphView()
        self.op, self.value, self.change = op_named(self.program, name), None, None

    def compose(self):
        yield self.view

    def on_mount(self):
        self.view.focus()
        self.show()

    def show(self):
        self.view.show(self.program, self.op, self.value, self.change, (), load_theme("dark"))

    def on_op_chosen(self, message):
        self.op, self.value = self.program.ops[message.op], message.value
        self.show()

    @property
    def rows(self):
        return [self.view.render_line(y).text for y in range(self.view.size.height)]

    def find(self, text):
        return next((row.index(text), y) for y, row in enumerate(self.rows) if text in row)


async def settled(pilot, *keys):
    await pilot.press(*keys)
    await pilot.pause()
    await pilot.app.workers.wait_for_complete()
    return "\n".join(pilot.app.rows)


async def test_a_small_pane_shows_the_selection_with_its_producer_and_user():
    async with Host(PADDED, "%p").run_test(size=(36, 8)) as pilot:
        screen = await settled(pilot)
        assert "┃ %p = tensor.pad" in screen
        assert all(text in screen for text in ("4x5xf32", "6x7xf32", "[ƒ %a absf]", "[ƒ %r exp]"))


async def test_keys_walk_to_producers_users_and_siblings():
    host = Host(LOOP, "%sum")
    async with host.run_test(size=(100, 40)) as pilot:
        await settled(pilot, "up")
        assert host.program.values[host.value].name == "%n"
        await settled(pilot, "right", "right")
        assert host.op.label == "%scale"
        await settled(pilot, "down", "down")
        assert host.op.name == "func.return"


async def test_space_unfolds_a_region_and_folds_it_from_inside():
    host = Host(LOOP, "%sum")
    async with host.run_test(size=(120, 40)) as pilot:
        screen = await settled(pilot)
        assert "captured" in screen and "▸ mulf" in screen and "%next" not in screen
        screen = await settled(pilot, "space")
        assert "%next = arith.mulf" in screen and "%acc argument" in screen and "captured" not in screen
        await settled(pilot, "up")
        assert host.op.name == "scf.yield"
        assert "▸ mulf" in await settled(pilot, "space")
        assert host.op.label == "%sum"


async def test_plus_and_minus_change_the_reach():
    host = Host(PADDED, "%a")
    async with host.run_test(size=(80, 40)) as pilot:
        assert "func.return" not in await settled(pilot)
        assert "func.return" in await settled(pilot, "plus")
        assert "math.exp" not in await settled(pilot, "minus", "minus", "minus")
        assert host.view.depth == 1


async def test_a_held_key_loses_no_move():
    host = Host(chain(60), "%v0")
    async with host.run_test(size=(60, 20)) as pilot:
        await settled(pilot)
        for index in range(40):
            host.post_message(events.Key("down", None))
            if index % 3 == 0:
                await asyncio.sleep(0)
        await settled(pilot)
        assert "┃ %v40 = " in await settled(pilot)
        assert host.op.label == "%v40"


async def test_the_selection_keeps_its_place_across_a_step_and_its_undoing():
    host = Host(PADDED, "%p")
    async with host.run_test(size=(130, 50)) as pilot:
        await settled(pilot, "greater_than_sign", "right_square_bracket")

        def place():
            box = selected_box(host.view.layout_shown)
            return box.centre - host.view.corner[0], box.y - host.view.corner[1]

        before, pad = place(), host.op
        host.change = lower(host.program)
        host.op = op_named(host.program, "%p")
        host.show()
        screen = await settled(pilot)
        assert "┃ + %p = tensor.insert_slice" in screen and "- %p = tensor.pad" in screen
        assert host.op.id != pad.id and place() == before
        host.program.apply(host.change.inverse())
        host.op, host.change = pad, None
        host.show()
        assert "┃ %p = tensor.pad" in await settled(pilot)
        assert place() == before


async def test_keys_between_a_step_and_its_show_see_the_new_program():
    host = Host(PADDED, "%a")
    async with host.run_test(size=(90, 30)) as pilot:
        host.change = lower(host.program)
        host.show()
        await settled(pilot)
        host.program.apply(host.change.inverse())
        assert "┃ %p = tensor.pad" in await settled(pilot, "down")


async def test_a_click_selects_a_box_or_an_inline_operand():
    host = Host(PADDED.replace("tensor.yield %zero", "func.call @g() : () -> ()\ntensor.yield %zero"), "%p")
    async with host.run_test(size=(80, 30)) as pilot:
        await settled(pilot)
        where = host.find("math.exp")
        await pilot.click(offset=where)
        await settled(pilot)
        assert host.op.label == "%r" and host.find("math.exp") == where
        await pilot.click(offset=host.find("%zero"))
        assert "┃ %zero = arith.constant" in await settled(pilot)


async def test_drag_and_wheel_pan_without_selecting():
    host = Host(PADDED, "%p")
    async with host.run_test(size=(80, 30)) as pilot:
        await settled(pilot)
        x, y = host.find("math.exp")
        await pilot.mouse_down(offset=(x, y))
        await pilot.hover(offset=(x + 5, y - 2))
        await pilot.mouse_up(offset=(x + 5, y - 2))
        assert host.find("math.exp") == (x + 5, y - 2) and host.op.label == "%p"
        host.view.post_message(events.MouseScrollDown(host.view, 1, 1, 0, 0, 0, False, False, False))
        await settled(pilot)
        assert host.find("math.exp") == (x + 5, y - 4)
        await settled(pilot, "full_stop")
        assert host.find("math.exp") == (x, y)


async def test_sideways_keys_reach_users_that_are_not_drawn():
    host = Host(fan(50), "%hub")
    async with host.run_test(size=(160, 40)) as pilot:
        assert "+40 more" in await settled(pilot)
        assert "┃ %u49 = " in await settled(pilot, "down", "left")


async def test_a_step_that_widens_the_selection_keeps_all_of_it_in_the_pane():
    host = Host(PADDED, "%p")
    async with host.run_test(size=(34, 12)) as pilot:
        await settled(pilot, "greater_than_sign")
        host.change = lower(host.program)
        host.op = op_named(host.program, "%p")
        host.show()
        screen = await settled(pilot)
        assert all(text in screen for text in ("┏", "┓", "┗", "┛", "insert_slice", "%a", "%f", "%r"))
