"""Edits and patterns on broken IR, in any order, against reading the text from scratch."""

import os
import random
from contextlib import suppress

import pytest

from irscope.diff.transition import transition
from irscope.history.tree import Step
from irscope.ir.listing import Listing
from irscope.ir.ops import ROOT
from irscope.ir.removed_rows import diff_lines
from irscope.jobs.reading import read
from irscope.support.errors import UserError
from tests.diagnostics.breaking import broken
from tests.diagnostics.support import VALID, model
from tests.diff.support import shuffled
from tests.session.support import described, open_text


def edit(session, text):
    """An edit that cannot be read is refused, and that is all that may go wrong."""
    try:
        session.add_text_step(Step("edit", "edit"), text.encode())
    except UserError as error:
        assert "fault in irscope" not in str(error)


def act(rng, session):
    text, roll = session.program.text(), rng.randrange(8)
    if roll < 3 and (offers := session.all_matches()):
        session.apply(rng.choice(offers).step)
    elif roll < 5:
        with suppress(IndexError):
            edit(session, broken(rng, text, 1) if roll == 3 else shuffled(rng, text))
    elif roll == 5:
        edit(session, session.history.text_of(rng.choice(session.history.steps)))
    else:
        rng.choice([session.undo, session.redo, lambda: session.go_to(rng.choice(session.history.steps))])()


@pytest.mark.parametrize("seed", [*range(int(os.environ.get("IRSCOPE_SEEDS", "3"))), 13, 29])
def test_any_mix_of_steps_equals_reading_from_scratch(seed):
    rng = random.Random(seed)
    with open_text(VALID if seed % 2 else model(30 if seed % 4 else 4)) as session:
        for _ in range(25):
            act(rng, session)
            text = session.program.text()
            fresh = read(text, "fresh", None, None)
            assert session.history.text_of(session.step) == text
            assert session.listing.rows == Listing(session.program).rows
            # A dangling value stays on the root after its last use has gone.
            assert transition(session.program.copy(), fresh.program).marks().keys() <= {ROOT}
            own = [finding for finding in session.findings if finding not in session.step.findings]
            assert described(session.program, own) == described(fresh.program, fresh.findings)
            diff_lines(session.listing, session.change)
            verdict = session.value_check(session.step)
            assert not verdict or "fault in irscope" not in verdict.explanation
            if verdict and session.step.kind == "pattern" and "against step" not in verdict.explanation:
                assert verdict.verdict != "different", session.step.line
        assert len(session.history.steps) > 5
