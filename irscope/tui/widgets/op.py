"""All that is known about the selected op."""

from rich.text import Text

from irscope.ir.attributes import entries
from irscope.ir.ops import Op, Value
from irscope.ir.program import Program
from irscope.tui.selection import Selection
from irscope.tui.text import highlighted, plain
from irscope.tui.widgets.page import Page

_MOST_LISTED = 200


class OpView(Page):
    def show(self, selection: Selection) -> None:
        from irscope.dialects.roles import operand_role

        self.palette = theme = selection.theme
        program, op = selection.program, selection.op

        def entry(code: str, remark: str) -> Text:
            return Text.assemble(highlighted(code, theme), plain(f"  {remark}", theme.muted))

        lines = [entry(op.name, _origin(selection))]
        for finding in selection.annotations.findings_by_op.get(op.id, ()):
            if finding.is_unchecked:
                lines.append(plain(f"? Unchecked: {finding.message}", theme.warning))
        for value in op.results[:_MOST_LISTED]:
            lines.append(entry(f"→ {value.label} : {value.type}", _uses(program, value)))
        for index, value in enumerate(program.operands(op)[:_MOST_LISTED]):
            remark = f"{operand_role(program, op, index)}, {_definition(program, value)}"
            lines.append(entry(f"← {value.label} : {value.type}", remark))
        for body, remark in ((op.properties, ""), (op.attributes, "discardable")):
            lines += [entry(f"{name} = {value}", remark) for name, value in entries(body).items()]
        lines += [Text(), *(highlighted(line, theme) for line in _own_text(op))]
        self.fill(lines)


def _origin(selection: Selection) -> str:
    step, is_sure = selection.session.maker_of(selection.op)
    if step.parent is None:
        return f"from the input, line {selection.op.line}"
    return f"made by step {step.number}{'' if is_sure else ' or an earlier one'}: {step.line}"


def _uses(program: Program, value: Value) -> str:
    count = program.use_count(value.id)
    return {0: "unused", 1: "1 use"}.get(count, f"{count} uses")


def _definition(program: Program, value: Value) -> str:
    owner = program.ops[value.op]
    return {
        "result": f"from {owner.name}",
        "argument": f"an argument of {owner.label}",
        "outside": "defined outside this fragment",
        "dangling": "defined nowhere",
    }[value.kind]


def _own_text(op: Op) -> list[str]:
    return [line.strip() for line in "…\n".join(piece.text for piece in op.text[:_MOST_LISTED]).splitlines()]
