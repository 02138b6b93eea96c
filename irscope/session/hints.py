"""Takes every hint."""

from irscope.session.session import Session


def follow_hints(session: Session) -> int:
    """The worst op first, each hint as one move. Gives their number.

    It ends, since each hint moves fewer bytes, or as many with fewer ops.
    """
    taken, before = 0, -1
    while taken > before:
        before = taken
        for cost in session.ledger.stats().costs:
            if cost.op in session.program.ops and (hint := session.hint(cost.op)).steps:
                session.apply_run(hint.title, hint.steps)
                taken += 1
    return taken
