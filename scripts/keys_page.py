"""Writes docs/keys.md from the table that also gives the TUI its bindings and its help."""

from pathlib import Path

from irscope.tui.actions.table import GLYPHS, key_tables

PAGE = Path(__file__).parents[1] / "docs/keys.md"
INTRODUCTION = """\
# The screen and its keys

One selection, an op and one of its values, drives every pane.

| Pane | Shows |
|---|---|
| Source | Your text, with the current step's diff and each finding in line. The numbers are the lines of the input; text that a step wrote has none |
| Def-use, Elements, Flow | The [graph](graphs.md) around the selection; [where each element goes](elements.md); the blocks and their [dominator tree](findings.md) |
| Patterns, Findings, Op, Note | What applies at the op and why the rest does not; each finding explained; the op in full, with the step that made it; the step's note and value check |
| History | The tree of steps. Moving the cursor goes to that step, and a new step from there starts a branch. `u` and `r` skip a pass that changed nothing |

`?` lists the keys below, and `ctrl+p` finds any action by name. Pressing `g`, `e` or `C` again moves the
focus into that view and back.
"""


def page() -> str:
    tables = [(heading, "Keys", rows) for heading, rows in key_tables().items()] + [("Signs", "Sign", GLYPHS)]
    parts = [INTRODUCTION]
    for heading, column, rows in tables:
        body = "".join(f"| `{keys}` | {title} |\n" for keys, title in rows)
        parts.append(f"## {heading}\n\n| {column} | Meaning |\n|---|---|\n{body}")
    return "\n".join(parts)


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")
