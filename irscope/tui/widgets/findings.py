"""Every finding at the current step. The one under the cursor is explained."""

from rich.text import Text

from irscope.ir.finding import Finding
from irscope.support.theme import Theme
from irscope.tui import glyphs
from irscope.tui.selection import OpChosen, Selection
from irscope.tui.text import plain
from irscope.tui.widgets.scroller import Menu


class FindingsView(Menu):
    def __init__(self, theme: Theme) -> None:
        super().__init__(theme, id="findings")
        self.selection: Selection | None = None
        self.findings: tuple[Finding, ...] = ()
        self._remarks: list[str] = []

    def show(self, selection: Selection) -> None:
        self.selection, self.palette = selection, selection.theme
        self.findings = selection.annotations.findings
        session, step = selection.session, selection.session.step
        self._remarks = [] if self.findings else [f"{glyphs.FINE} No errors and no warnings."]
        if run := step.folded_run:
            least = run.least_sure
            self._remarks.append(f"· Values in steps {run.numbers}: {run.verdicts}.")
            if least.verdict and least.verdict.kind != "proved":
                self._remarks.append(f"Step {least.number}: {glyphs.verdict_line(least, is_brief=True)}")
        elif step.verdict and not step.unchanged and step.verdict.verdict != "different":
            self._remarks.append(glyphs.verdict_line(step, is_brief=True))
        self._remarks += [f"· {notice}" for notice in session.loaded.notices]
        here = selection.annotations.findings_by_op.get(selection.op.id, [])
        if here and self.finding not in here:
            self.cursor = self.findings.index(here[0])
        self.place_cursor(self.cursor)

    @property
    def finding(self) -> Finding | None:
        return self.findings[self.cursor] if self.cursor < len(self.findings) else None

    @property
    def count(self) -> int:
        return len(self.findings) + len(self._remarks)

    def has_cursor(self) -> bool:
        return bool(self.findings) or self.has_focus

    def item_text(self, index: int) -> Text:
        theme = self.palette
        if index >= len(self.findings):
            return plain(self._remarks[index - len(self.findings)], theme.muted)
        assert self.selection
        finding = self.findings[index]
        op = self.selection.program.ops.get(finding.op)
        glyph, colour = glyphs.finding_glyph(finding, theme)
        place = f" line {op.line}" if op and op.text and op.text[0].line else ""
        text = Text.assemble(
            (f"{glyph} {finding.heading}{place}: ", f"bold {colour}"), plain(finding.message)
        )
        if index == self.cursor:
            text.append_text(plain(f"\n{finding.explanation}".rstrip(), theme.muted))
            if finding.mends:
                text.append(f"\nenter applies {finding.mends[0]}", theme.accent)
            if finding.kind == "value" and _has_element_map(self.selection):
                text.append("\ne shows it in Elements", theme.accent)
        return text

    def moved(self) -> None:
        if self.selection and self.finding and (op := self.selection.program.ops.get(self.finding.op)):
            operand = self.finding.operand
            self.post_message(OpChosen(op.id, None if operand is None else op.operands[operand]))


def _has_element_map(selection: Selection) -> bool:
    from irscope.elements.counterexample import op_showing

    verdict = selection.session.step.verdict
    if not (verdict and (example := verdict.counterexample)):
        return False
    return not any(0 in given.sizes for given in example.inputs) and bool(
        op_showing(selection.program, example)
    )
