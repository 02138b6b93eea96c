"""The current step's note, with what else is known about the step."""

from rich.console import Console, ConsoleOptions, RenderableType, RenderResult
from rich.theme import Theme as RichTheme

from irscope.exercises.progress import asked_at
from irscope.history.tree import Step
from irscope.lineage.wording import op_counts, op_line
from irscope.support.theme import Theme
from irscope.tui import glyphs
from irscope.tui.selection import Selection
from irscope.tui.text import plain, printable
from irscope.tui.widgets.page import Page


class NoteView(Page):
    _shown: object = None

    def show(self, selection: Selection) -> None:
        self.palette = theme = selection.theme
        step, narrowing = selection.session.step, selection.session.narrowing
        asked = asked_at(step)
        showing = step, narrowing, step.note, step.detail, step.verdict, step.is_recorded, theme
        shown = showing, asked and (asked.exercise, asked.is_open, asked.progress is None)
        if shown == self._shown:
            return
        self._shown = shown
        if asked and (asked is step or not step.note):
            self.fill(_exercise(asked, theme))
            return
        paragraphs: list[RenderableType] = [Note(step.note, theme)] if step.note else []
        if not step.note:
            paragraphs.append(plain(f"{step.line}  {selection.session.change.summary()}", "bold"))
        if step.cost:
            paragraphs.append(glyphs.cost_text(str(step.cost), step.cost, theme))
        if (counts := selection.session.change.op_counts()) and not step.note:
            paragraphs.append(plain(op_counts(counts, len(counts))))
        for op in narrowing.ops.get(step, ()) if narrowing else ():
            paragraphs.append(plain(op_line(op, 64)))
        paragraphs += [plain(line, theme.muted) for line in step.detail.splitlines()]
        if step.verdict and not step.unchanged:
            paragraphs.append(plain(glyphs.verdict_line(step), glyphs.verdict_glyph(step.verdict, theme)[1]))
        if not step.note:
            paragraphs.append(plain("m writes a note for this step.", theme.muted))
        self.fill(paragraphs)


def _exercise(step: Step, theme: Theme) -> list[RenderableType]:
    """Once a student has the answer it comes first, since the pane may be only a few rows high."""
    assert step.exercise
    exercise = step.exercise
    asked: list[RenderableType] = [Note(f"{step.note}\n\n{exercise.starred}", theme)]
    if exercise.goal:
        asked.append(plain(exercise.goal_line, theme.accent))
    if step.is_open:
        return asked
    if step.progress and step.progress.outcome == "solved":
        heading = plain(
            f"{glyphs.FINE} {'The goal is reached' if exercise.goal else 'Right'}.", f"bold {theme.ok}"
        )
    else:
        heading = plain(f"The answer{f' is {exercise.pick}' * bool(exercise.pick)}:", f"bold {theme.accent}")
    answer: list[RenderableType] = [heading, Note(exercise.shown_answer, theme)]
    return [*answer, plain(" "), *asked] if step.progress else [*asked, plain(" "), *answer]


class Note:
    """Markdown in the theme's colours."""

    def __init__(self, markdown: str, theme: Theme) -> None:
        self.markdown, self.theme = markdown, theme

    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        from rich.markdown import Markdown

        accented = ("h1", "h2", "h3", "h4", "item.bullet", "item.number", "link", "link_url", "block_quote")
        styles = {f"markdown.{part}": f"bold {self.theme.accent}" for part in accented}
        code_theme = "ansi_dark" if self.theme.dark else "ansi_light"
        with console.use_theme(RichTheme(styles | {"markdown.code": self.theme.value})):
            note = Markdown(printable(self.markdown), code_theme=code_theme, hyperlinks=False)
            yield from list(console.render(note, options))
