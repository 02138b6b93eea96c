"""Each step of a history as the lines that it replaced. A dump of one function costs only that function."""

from collections import Counter
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from irscope.dumps.nesting import Module
from irscope.dumps.parts import Part
from irscope.history.tree import History, Step
from irscope.ir.hunks import patch
from irscope.ir.symbol_table import symbols_in
from irscope.lineage.excerpt import Aliases, Excerpt


class Edit(NamedTuple):
    step: Step
    before: Excerpt
    after: Excerpt
    scope: tuple[str, ...] = ()
    """The symbols of the ops around the lines."""
    row: int = 0
    """How many lines of the step's text come before them, if that was asked for."""


def line_through(history: History, step: Step) -> list[Step]:
    """From the root to the last step that redo reaches from `step`."""
    return history.path(history.line_end(step))


def edits(history: History, steps: Iterable[Step], with_rows: bool = False) -> Iterator[Edit]:
    """`steps` follow one another. The first adds its whole text, and idle ones are left out."""
    module, last = None, None
    whole = Excerpt.whole("")
    for index, step in enumerate(steps):
        part = step.source if isinstance(step.source, Part) else None
        if index and (part is last if part else not (step.source or step.hunks)):
            continue
        if module and part and _follows(part, last):
            if not part.is_unchanged:
                before = Excerpt("" if part.is_first else module.at(part.place).text, whole.aliases)
                part.put_in(module)
                after = Excerpt(module.at(part.place).text, Aliases(""))
                edit = Edit(step, before, after, module.scope_of(part.place))
                yield _placed(edit, module, part) if with_rows else edit
        else:
            before = Excerpt(module.root.text, whole.aliases) if module else whole
            module = part.module() if part and not part.is_bare else None
            if index and step.source is None:
                patch(lines := before.text.split("\n"), step.hunks)
                text = "\n".join(lines)
            else:
                text = module.root.text if module else history.text_of(step)
            whole = Excerpt.whole(text)
            if text != before.text or not index:
                yield Edit(step, before, whole)
        last = part


def _placed(edit: Edit, module: Module, part: Part) -> Edit:
    """The inliner dumps a caller on its own, and what it has inlined there came from outside the dump."""
    row = module.row_of(part.place)
    if not Counter(symbols_in(edit.before.text)) - Counter(symbols_in(edit.after.text)):
        return edit._replace(row=row)
    after = module.root.text
    lines = after.split("\n")
    lines[row : row + edit.after.text.count("\n")] = edit.before.text.split("\n")[:-1]
    aliases = edit.before.aliases
    return Edit(edit.step, Excerpt("\n".join(lines), aliases), Excerpt(after, aliases))


def _follows(part: Part, last: Part | None) -> bool:
    """Whether it goes into the module of `last`. A dump that only repeats one before it has no step."""
    earlier = part.earlier
    while earlier and earlier is not last and earlier.is_unchanged:
        earlier = earlier.earlier
    return earlier is last
