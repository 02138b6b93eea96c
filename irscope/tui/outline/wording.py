"""The outline's words: its rows, its title, and the signs of where the selection lies."""

from collections.abc import Iterable
from typing import TYPE_CHECKING

from rich.text import Text

from irscope.captions.caption import SIGNS
from irscope.graph.scene.scene import GLYPHS, State, tone_of
from irscope.support.messages import counted
from irscope.support.theme import Theme
from irscope.tui.text import plain

if TYPE_CHECKING:
    from irscope.graph.overview.outline import Outline, Row

_ROOM_FOR_SIZES = 36


def _signs(states: Iterable[State], theme: Theme) -> Text:
    return Text.assemble(*((f"{GLYPHS[s]} ", f"bold {theme.colour(tone_of(s, 'text'))}") for s in states))


def title(outline: "Outline | None", is_behind: bool, theme: Theme) -> Text:
    text = Text("Outline")
    if outline:
        signs = _signs(outline.states(outline.top.key), theme)
        name = plain(outline.labels[outline.top.key].name, f"not bold {theme.muted}")
        text = Text.assemble(text, " ", signs, name)
    return text + Text(" …" * is_behind, theme.muted)


def heading(outline: "Outline", row: "Row", is_open: bool, path: list[int], width: int, theme: Theme) -> Text:
    """The name gives way to the signs and the count of copies."""
    group, label, states = outline.groups.get(row.key), outline.labels.get(row.key), outline.states(row.key)
    arrow = ("▾" if is_open else "▸", theme.muted)
    if not group:
        arrow = (
            (SIGNS[label.family], theme.colour(label.family))
            if label and label.family
            else ("·", theme.muted)
        )
    left = Text.assemble(" " * row.depth, arrow, " ", _signs(states, theme))
    name = plain(label.name if label else "…", theme.colour(tone_of(states[0], "text")) if states else "")
    count, right = Text(), Text()
    if copy := outline.hierarchy.copy_number(row.key):
        count = Text(f" {copy[0]:,}", theme.number)
    elif group and group.kind == "repeat":
        count = Text(f" × {group.count:,}", theme.number)
        inside = path[path.index(row.key) :] if row.key in path and not is_open else []
        if copy := next(filter(None, map(outline.hierarchy.copy_number, inside)), None):
            at = f", at {copy[0]:,}"
            if len(left) + name.cell_len + len(count) + len(at) <= width:
                count.append(at, theme.accent)
    if group and width >= _ROOM_FOR_SIZES:
        right = Text(f" {counted(group.size, 'op')}", theme.muted)
        if count and len(left) + name.cell_len + len(count) + len(right) > width:
            right = Text()
    name.truncate(max(width - len(left) - len(count) - len(right), 4), overflow="ellipsis")
    line = Text.assemble(left, name, count)
    return Text.assemble(line, " " * (width - line.cell_len - len(right)), right)


def details(outline: "Outline", row: "Row", theme: Theme) -> list[Text]:
    label = outline.labels.get(row.key)
    return [plain(" " * (row.depth + 2) + label.contents, theme.muted)] if label and label.contents else []


def track(outline: "Outline", op: int, cells: int, theme: Theme) -> Text:
    """`──~───●──✗─`: all the ops from first to last, with the changes, the findings and the selection."""
    text, here = Text(), outline.cell_of(op, max(cells, 1))
    for cell, state in enumerate(outline.track(max(cells, 1))):
        if state:
            text.append(
                GLYPHS[state], theme.colour(tone_of(state, "text")) + " bold reverse" * (cell == here)
            )
        else:
            text.append(*(("●", theme.accent) if cell == here else ("·", theme.muted)))
    return text


def place(outline: "Outline | None", path: list[int], width: int, theme: Theme) -> Text:
    """`layer 3/12 › attention`: the groups around the selection, from the outermost, as far as they fit."""
    text, outer = Text(), ""
    for key in path[1:] if outline else ():
        assert outline
        group, label, copy = (
            outline.groups.get(key),
            outline.labels.get(key),
            outline.hierarchy.copy_number(key),
        )
        if not label or (group.kind == "repeat" if group else not copy):
            continue
        if label.name == outer and not copy:
            continue
        outer = label.name
        number = Text(f" {copy[0]:,}/{copy[1]:,}" if copy else "", theme.accent)
        name, room = plain(label.name, theme.text), width - text.cell_len - len(number) - 3 * bool(text)
        if text and room < min(name.cell_len, 10):
            break
        name.truncate(max(room, 1), overflow="ellipsis")
        text = Text.assemble(text, (" › " * bool(text), theme.muted), name, number)
    return text
