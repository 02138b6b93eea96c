from textual.app import App

from irscope.support.theme import load_theme
from irscope.tui.widgets.control_flow import ControlFlowView
from tests.diagnostics.support import chain_of_diamonds, checked, function

PICTURE = """\
 ✗ entry → ^outer → ^join never
 defines %flat
     entry
 ╭┳━ │ cf.cond_br ^outer, ^inner
 │┗▶ ├─^outer
 │┏━ │   cf.br ^join
 ╰┃▶ ├─^inner ● defines %flat
 ╭┃─ │   cf.br ^join
▌╰┻▶ └─^join ✗ uses %flat (%chosen)
▌        func.return""".splitlines()


class Host(App):
    def __init__(self, text):
        super().__init__()
        self.program, self.findings = checked(text)
        self.view = ControlFlowView(load_theme("dark"))
        self.chosen = []

    def compose(self):
        yield self.view

    def on_mount(self):
        self.select(self.findings[0].op if self.findings else self.program.functions()[0].id)

    def on_op_chosen(self, message):
        self.chosen.append(self.program.ops[message.op].name)
        self.select(message.op)

    def select(self, op):
        self.view.show(self.program, self.program.ops[op], self.findings, self.view.palette)

    def lines(self):
        return [line.text.rstrip() for _, line in self.view.screenful()]


async def test_the_path_is_drawn_and_stays_while_the_user_walks(cases):
    app = Host((cases / "broken" / "dom_descriptor_built_on_one_branch.mlir").read_text())
    async with app.run_test(size=(38, 10)) as pilot:
        assert app.lines() == PICTURE
        await pilot.press("up", "up", "down", "down")
        assert app.chosen == ["memref.reinterpret_cast", "cf.br", "memref.reinterpret_cast", "memref.load"]
        assert app.lines() == PICTURE


async def test_a_deep_tree_keeps_the_selected_block_readable():
    app = Host(chain_of_diamonds(100))
    async with app.run_test(size=(38, 10)):
        assert any("^top100 ✗ uses %v0" in line for line in app.lines())


async def test_one_block_is_said_to_be_one():
    app = Host(function("", ""))
    async with app.run_test(size=(60, 10)):
        assert app.lines()[0] == " @f has one block here, and no branches."
