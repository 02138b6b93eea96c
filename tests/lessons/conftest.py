from contextlib import closing
from dataclasses import dataclass
from functools import cache

import numpy as np
import pytest

from irscope.history.tree import Step
from irscope.history.walkthrough import read_walkthrough
from irscope.interpreter.values import MemRef
from irscope.ir.addressing import find_op
from irscope.ir.program import Program
from irscope.session.lessons import lessons
from irscope.session.origin import Origin
from irscope.session.session import Session
from irscope.worker.client import Worker
from scripts.refresh_lessons import OPTIONS, options_for, replay
from tests.interpreter.support import run_function


@dataclass
class Scene:
    """A step of a lesson, taken afresh, and what a reader finds there."""

    recorded: Step
    step: Step
    program: Program
    findings: tuple
    offers: dict
    """By pattern, at the op in focus."""

    @property
    def faults(self):
        return [(finding.kind, finding.severity) for finding in self.findings]

    @property
    def errors(self):
        return [finding.kind for finding in self.findings if finding.is_error]

    @property
    def verdict(self):
        return self.step.verdict.verdict

    @property
    def words(self):
        asked = self.step.exercise
        return "\n\n".join([self.step.note, *([asked.ask, *asked.hints, asked.answer] if asked else [])])

    def says(self, *phrases):
        """Ties a test to the note's words, so that neither can change alone."""
        note = " ".join(self.words.split())
        assert [phrase for phrase in phrases if phrase not in note] == []
        return self

    def op(self, address=None):
        return find_op(self.program, address or self.step.focus)

    def names_in(self, function):
        return [op.name for op in self.program.children(self.op(function))]

    def run(self, function, *arguments, vscale=1):
        [result] = run_function(self.program, self.op(function), arguments, vscale)
        return np.asarray((result.read() if isinstance(result, MemRef) else result).values)


@pytest.fixture(scope="session")
def open_session():
    """Sessions, one at a time, that share their workers: starting those is most of a replay's cost."""
    with closing(Worker()) as worker:

        def opened(text, name, options=OPTIONS, history=None):
            return Session(Origin(name, data=text.encode()), options, history, worker)

        yield opened


@pytest.fixture(scope="session")
def lesson(open_session):
    @cache
    def scenes(number):
        _, path = lessons()[number - 1]
        recorded = read_walkthrough(path.read_bytes(), path.name)
        session = open_session(recorded.text_of(recorded.root), recorded.root.line, options_for(recorded))
        replay(recorded, session)
        found = []
        for old, new in zip(recorded.steps, session.history.steps, strict=True):
            session.go_to(new)
            offers = {
                offer.pattern: offer for offer in session.offers_at(find_op(session.program, new.focus).id)
            }
            found.append(Scene(old, new, session.program.copy(), session.findings, offers))
        return found

    return scenes
