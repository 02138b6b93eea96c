"""A stored step looks as it did when it was taken, whichever way it is reached."""

import random
from contextlib import suppress
from pathlib import Path

import pytest

from irscope.history.tree import Step
from irscope.history.walkthrough import read_walkthrough, write_walkthrough
from irscope.ir.removed_rows import diff_lines
from irscope.session.origin import Options
from irscope.support.errors import UserError
from tests.session.support import open_history, open_text

TESTS = Path(__file__).parents[1]
OPTIONS = Options(patterns=TESTS.parent / "samples/drafts.py")
INPUTS = [
    TESTS.parent / "samples/conv.mlir",
    TESTS.parent / "samples/mistakes.mlir",
    TESTS / "cases/broken/four_faults.mlir",
    TESTS / "cases/upstream-faults/attributes_lost.mlir",
    TESTS / "elements/moves.mlir",
]


def shown(session):
    """The op-level diff, and each finding with the row of the op that it blames."""
    ops, listing = session.program.ops, session.listing
    blame = [(f.kind, f.message, f.has_op and listing.first_row(ops[f.op])) for f in session.findings]
    lines = [line for line in diff_lines(listing, session.change) if not line.startswith("@@")]
    return session.change.summary(), lines, blame


def edited(rng, text):
    lines = text.split("\n")
    at = rng.choice([index for index, line in enumerate(lines) if line.lstrip().startswith(("%", "return"))])
    swapped = [*lines[:at], lines[at + 1], lines[at], *lines[at + 2 :]]
    return rng.choice(["\n".join(swapped), text.replace("0.0", "1.0", 1), text.replace("addf", "mulf", 1)])


def take_steps(session, rng, count):
    taken = {}
    for _ in range(count):
        offers, roll = session.all_matches(), rng.random()
        with suppress(UserError):
            if roll < 0.7 and offers:
                session.apply(rng.choice(offers).step)
            elif roll < 0.85:
                session.add_text_step(Step("edit", "edit"), edited(rng, session.program.text()).encode())
            else:
                session.go_to(rng.choice(session.history.steps))
        if not any(found.is_error for found in session.findings):
            session.value_check(session.step)
        taken.setdefault(session.step.number, shown(session))
    return taken


def check_reopening(text, rng, saved, count=20):
    with open_text(text, options=OPTIONS) as session:
        taken = take_steps(session, rng, count)
        write_walkthrough(session.history, saved)
    for order in (sorted(taken), sorted(taken, reverse=True), rng.sample(sorted(taken), len(taken))):
        with open_history(read_walkthrough(saved.read_bytes(), "w"), "w") as session:
            for number in order:
                session.go_to(session.history.steps[number])
                assert session.program.text() == session.history.text_of(session.step)
                assert shown(session) == taken[number], session.step.line
    return taken


@pytest.mark.parametrize("path", INPUTS, ids=lambda path: path.stem)
def test_a_reopened_step_shows_the_same_diff_and_blames_the_same_op(path, tmp_path):
    assert len(check_reopening(path.read_text(), random.Random(path.name), tmp_path / "w.toml")) > 5
