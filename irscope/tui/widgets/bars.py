"""The line above the panes and the line below them."""

from collections.abc import Sequence

from rich.style import Style
from rich.text import Text
from textual.events import Click
from textual.strip import Strip
from textual.widget import Widget

from irscope.history.tree import Step
from irscope.lit.records import Check
from irscope.support.theme import Theme
from irscope.tui import glyphs
from irscope.tui.selection import Selection
from irscope.tui.text import as_strip, fitted, plain


class Bar(Widget):
    """One line with a left part and a right part. The left gives way."""

    ALLOW_SELECT = False
    DEFAULT_CSS = "Bar { height: 1; background: $surface; }"
    parts = (Text(), Text())

    def put(self, left: Text, right: Text) -> None:
        if (left, right) != self.parts:
            self.parts = left, right
            self.refresh()

    def render_line(self, y: int) -> Strip:
        left, right = self.parts[0], as_strip(self.parts[1])
        room = max(self.size.width - right.cell_length, 1)
        return Strip([*fitted(left, room).adjust_cell_length(room), *right]).apply_style(self.rich_style)


class StatusBar(Bar):
    _tally: tuple[object, Text] = (None, Text())

    def show(
        self, selection: Selection, presented_path: Sequence[Step] | None, failing: Check | None = None
    ) -> None:
        session, theme = selection.session, selection.theme
        step, history = session.step, session.history
        left = Text.assemble(
            (" irscope  ", f"bold {theme.accent}"), plain(history.title or session.origin.short_name)
        )
        if len(session.origin.chunks) > 1:
            left.append(f"  chunk {session.chunk}/{len(session.origin.chunks)}", theme.muted)
        if function := selection.program.function_of(selection.op):
            left.append_text(plain(f"  {function.label}", theme.attribute))
        if self._tally[0] != (selection.annotations, theme):
            self._tally = (selection.annotations, theme), self._health(selection)
        last = (presented_path[-1] if presented_path else history.line_end(step)).number
        run = step.folded_run
        off_path = presented_path is not None and step not in presented_path
        where = "off the path" if off_path else f"{step.place} of {last}" if last else ""
        where = "your attempt" if step.is_attempt else where
        health = [self._tally[1]] if selection.annotations.findings or not failing else []
        if failing:
            health.append(Text(f"{glyphs.ERROR} the check at line {failing.line} fails", theme.error))
        right = Text.assemble(f"  {where}  ", Text("  ").join(health), " ")
        step = step.judged
        if step.parent and not step.unchanged:
            glyph, colour = glyphs.verdict_glyph(step.verdict, theme) if step.verdict else ("…", theme.muted)
            word = glyphs.verdict_word(step)
            if run and not step.verdict:
                word += f" in {sum(not each.verdict for each in run.steps)}"
            elif run and step.verdict and step.verdict.verdict != "same":
                word += f" at step {step.number}"
            right.append(f" {glyph} values {word} ", colour)
        self.put(left, right)

    @staticmethod
    def _health(selection: Selection) -> Text:
        theme, findings = selection.theme, selection.annotations.findings
        return glyphs.tally(findings, theme) if findings else Text(f"{glyphs.FINE} no errors", theme.ok)


class KeyBar(Bar):
    def show_keys(self, keys: Sequence[tuple[str, str, str]], theme: Theme) -> None:
        """Each is a key, a label and an action's name. The last always shows, the others as room allows."""
        hints = [
            Text.assemble(
                (f" {key}", f"bold {theme.accent}"), f" {label} ", style=Style.from_meta({"action": name})
            )
            for key, label, name in keys
        ]
        left = Text()
        for hint in hints[:-1]:
            if len(left) + len(hint) + len(hints[-1]) <= self.app.size.width:
                left.append_text(hint)
        self.put(left, Text().append_text(hints[-1]))

    def show_progress(self, label: str, frame: int, theme: Theme) -> None:
        spinner = "⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏"[frame % 10]
        cancel = Text.assemble((" esc", f"bold {theme.accent}"), " cancel ")
        self.put(Text.assemble((f" {spinner} ", theme.accent), plain(label)), cancel)

    def on_click(self, event: Click) -> None:
        if name := event.style.meta.get("action"):
            self.call_next(self.app.run_action, f"perform({name!r})")
