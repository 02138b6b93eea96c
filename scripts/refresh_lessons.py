"""Takes each lesson's steps again, and records the diffs, verdicts and findings that they give now.

    python scripts/refresh_lessons.py [LESSON.toml]...

Titles, notes, focuses, views, elements, sizes and exercises are kept.
"""

import sys
from collections.abc import Iterator
from pathlib import Path

from msgspec.structs import replace

from irscope.history.tree import History, Step
from irscope.history.walkthrough import read_walkthrough, write_walkthrough
from irscope.ir.hunks import aligned, patch
from irscope.session.lessons import lessons
from irscope.session.origin import Options, Origin
from irscope.session.session import Session
from irscope.support.folders import bundled
from irscope.tracing.pipeline import offered_pipelines
from irscope.tracing.runner import Runner
from irscope.tracing.trace import Trace

OPTIONS = Options(patterns=bundled("samples") / "drafts.py")


def options_for(recorded: History) -> Options:
    """The patch has a file of its own, since a review runs every pattern in the file."""
    is_the_review = any(step.line.startswith("patch-") for step in recorded.steps)
    return Options(patterns=bundled("samples") / "patch.py") if is_the_review else OPTIONS


def replay(recorded: History, session: Session) -> None:
    """`session` is open on the lesson's input, and ends on its last step."""
    traced = _traced_steps(session)
    session.history.title = recorded.title
    for old in recorded.steps:
        if old.kind == "pattern":
            session.apply(old.line)
        elif old.kind == "edit":
            text = _edited(recorded, old, session.history.text_of(session.step))
            session.add_text_step(Step(old.line, "edit", source=text.__str__))
        elif old.kind != "input":
            session.add_text_step(next(traced))
        new = session.step
        new.note, new.focus, new.view, new.comments = old.note, old.focus, old.view, old.comments
        new.element, new.sizes, new.exercise = old.element, old.sizes, old.exercise
        if not new.unchanged:
            session.value_check(new)


def _traced_steps(session: Session) -> Iterator[Step]:
    """Those of the pipeline in the input's RUN line."""
    [flags] = offered_pipelines(session.history.text_of(session.history.root), bundled("samples"))
    yield from Trace.run(session, Runner(None), flags).rewrites()


def _edited(recorded: History, edit: Step, text: str) -> str:
    """An earlier step may write more or fewer lines than it did, which moves those of the edit."""
    assert edit.parent
    lines = text.split("\n")
    moved = dict(aligned(recorded.text_of(edit.parent).split("\n"), lines))
    patch(lines, [replace(hunk, start=moved.get(hunk.start, len(lines))) for hunk in edit.hunks])
    return "\n".join(lines)


def refresh(path: Path) -> None:
    recorded = read_walkthrough(path.read_bytes(), path.name)
    origin = Origin(recorded.root.line, data=recorded.text_of(recorded.root).encode())
    with Session(origin, options_for(recorded)) as session:
        replay(recorded, session)
        session.history.current = session.history.root
        write_walkthrough(session.history, path)


if __name__ == "__main__":
    for lesson in [Path(name) for name in sys.argv[1:]] or [path for _, path in lessons()]:
        refresh(lesson)
        print(lesson)
