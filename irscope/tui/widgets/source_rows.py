"""Paints one row of the source pane: gutter, code, and the findings beneath it."""

from collections.abc import Callable
from typing import NamedTuple

from rich.segment import Segment
from rich.style import Style
from rich.text import Text
from textual.strip import Strip

from irscope.ir.change import Mark
from irscope.ir.finding import gravest
from irscope.ir.lexer import value_tokens
from irscope.ir.listing import LEAD, Row
from irscope.ir.ops import ROOT, Op
from irscope.tui import glyphs
from irscope.tui.selection import Selection
from irscope.tui.text import fitted, highlighted, plain, wrapped

_NARROW = 70
"""Below this width, indentation is halved."""


class _Look(NamedTuple):
    selected: bool
    marked: str
    """The name of the value to underline."""
    has_match: bool
    shaded: bool
    mark: Mark | None
    number: str


class RowPainter:
    def __init__(self) -> None:
        self.matches: dict[int, bool] = {}
        """Whether a pattern applies, for the ops that have been tried."""
        self.wrap_all = False
        self.dominated: Callable[[Op], bool] | None = None
        """When set, the ops for which it is true are shaded."""
        self.needle = ""
        self._painted: dict[object, list[Strip]] = {}

    def show(self, selection: Selection, earlier: Selection | None) -> None:
        if not earlier or earlier.annotations is not selection.annotations:
            self._old = {op.id: op for op in selection.annotations.change.before}
        if not earlier or earlier.theme != selection.theme:
            self._painted.clear()
        self.selection = selection
        self._selected = selection.program.written(selection.op).id
        self._digits = len(str(selection.program.root.text[-1].line))

    def lines(self, row: Row, is_removed: bool, width: int, height: int) -> list[Strip]:
        selection, annotations = self.selection, self.selection.annotations
        op = self._old[row.op] if is_removed else selection.program.ops[row.op]
        is_code = not is_removed and row.piece != LEAD and op.id != ROOT
        value = selection.value if is_code else None
        look = _Look(
            selected=is_code and op.id == self._selected,
            marked=value.name if value and (value.op == op.id or value.id in op.operands) else "",
            has_match=is_code and row.piece == row.offset == 0 and self.matches.get(op.id, False),
            shaded=is_code and self.dominated is not None and self.dominated(op),
            mark="removed" if is_removed else annotations.marks.get(op.id) if row.piece != LEAD else None,
            number=f"{row.line_number(op) or '':>{self._digits}}",
        )
        # A row with no finding looks the same at the next step.
        step = annotations if op.id in annotations.findings_by_op else None
        key = (row, step, width, height, self.wrap_all, self.needle, look)
        if key not in self._painted:
            if len(self._painted) > 2000:
                self._painted.clear()
            self._painted[key] = self._paint(row, op, is_removed, width, height, look)
        return self._painted[key]

    def _paint(self, row: Row, op: Op, is_removed: bool, width: int, height: int, look: _Look) -> list[Strip]:
        selected, marked, has_match, shaded, mark, line_number = look
        theme, annotations = self.selection.theme, self.selection.annotations
        is_own = row.piece != LEAD
        findings = annotations.findings_by_op.get(op.id, []) if is_own and not is_removed else []
        glyph, colour, background = " ", theme.muted, None
        if mark:
            glyph, colour = glyphs.MARKS[mark], getattr(theme, mark)
            background = getattr(theme, f"{mark}_background")
        elif shaded:
            glyph, colour, background = "░", theme.accent, theme.surface
        if findings and row.piece == 0:
            worst = gravest(findings)
            background = theme.error_background if worst.is_error else background
            if not mark:
                glyph, colour = glyphs.finding_glyph(worst, theme)
        shade = Style(bgcolor=theme.selection if selected else background)
        cursor = Segment("▌" if selected else " ", Style(color=theme.accent))
        number = Segment(line_number, Style(color=theme.muted))
        state = Segment(glyph, Style(color=colour, bold=True))
        match = Segment(glyphs.MATCH if has_match else " ", Style(color=theme.accent))
        blank = [cursor, Segment(" " * (self._digits + 2))]
        room = max(width - self._digits - 3, 4)

        code, indent = self._code(row, width, marked, is_removed)
        if self.wrap_all or selected:
            parts = wrapped(code, room, indent + 2)
            most = len(parts) if self.wrap_all else max(4, height // 4)
            if len(parts) > most:
                parts[most - 1 :] = [Strip([*parts[most - 1].crop(0, room - 1), Segment("…")])]
        else:
            parts = [fitted(code, room)]
        lines = [
            Strip([cursor, number, state, match, *parts[0]]),
            *(Strip([*blank, *part]) for part in parts[1:]),
        ]
        if row.piece == 0 and row.offset == op.text[0].text.count("\n") - 1:
            for finding in findings:
                sign, ink = glyphs.finding_glyph(finding, theme)
                note = plain(f"{' ' * min(indent, room // 4)}{sign} {finding.message}", f"italic {ink}")
                lines += [Strip([*blank, *part]) for part in wrapped(note, room, indent + 2)[:3]]
        return [line.adjust_cell_length(width, shade).apply_style(shade) for line in lines]

    def _code(self, row: Row, width: int, marked: str, is_removed: bool) -> tuple[Text, int]:
        theme = self.selection.theme
        body = row.text.lstrip()
        indent = len(row.text[: len(row.text) - len(body)].expandtabs(2))
        indent = min(indent // 2 if width < _NARROW else indent, width // 3)
        if is_removed:
            return plain(" " * indent + body[:1000], theme.removed), indent
        code = highlighted(" " * indent + body, theme)
        for token in value_tokens(code.plain) if marked else ():
            if marked in (token[0], f"{token[0]}#0") or code.plain.startswith(
                f"{marked.partition('#')[0]}:", token.start()
            ):
                code.stylize(f"bold underline {theme.accent}", *token.span())
        if self.needle:
            code.highlight_words([self.needle], "reverse", case_sensitive=False)
        return code, indent
