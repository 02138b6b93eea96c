"""Asks a question across a session's steps, and ties the answer's printed ops to those of its program."""

from irscope.history.tree import Step
from irscope.ir.ops import Op
from irscope.lineage.addressing import nearest_row
from irscope.lineage.edits import line_through
from irscope.lineage.excerpt import Excerpt
from irscope.lineage.follow import Progress, Stage, descendants, origin
from irscope.lineage.narrowing import Narrowing
from irscope.lineage.outline import PrintedOp, outline
from irscope.lineage.search import search
from irscope.lineage.wording import most_telling
from irscope.session.session import Session
from irscope.support.errors import UserError


def searched(session: Session, text: str, function: str, progress: Progress) -> tuple[Narrowing, Step]:
    """The steps found, and the one to show first. Raises UserError if there is none."""
    if not (hits := search(session.history, _all_steps(session), text, function, progress)):
        raise UserError(f"No step has {text}{f' in {function}' if function else ''}.")
    outer = session.narrowing.to_function if text and session.narrowing else None
    narrowing = Narrowing.of_hits(hits, text, function, outer)
    if not text and session.step in narrowing.remarks:
        return narrowing, session.step
    return narrowing, narrowing.beside(session.step, 1) or hits[0].step


def followed(session: Session, op: Op, backwards: bool, progress: Progress) -> tuple[Narrowing, Stage]:
    """The steps of an op's lineage, and the earliest of them or else the next. Raises UserError."""
    _all_steps(session)
    printed, _ = as_printed(session, op)
    stages = origin(session.history, session.step, printed.row, progress)
    if not backwards:
        if not (later := descendants(session.history, session.step, printed.row, progress)[0]):
            raise UserError(f"No later step changes this {printed.name}.")
        stages = stages[-1:] + later
    title = f"{'origin of' if backwards else 'what became of'} {printed.name}"
    outer = session.narrowing and session.narrowing.to_function
    return Narrowing.of_stages(title, stages, outer), stages[0 if backwards else 1]


def op_found(session: Session, narrowing: Narrowing) -> Op | None:
    """The op of the current step that best shows why the step is listed."""
    if ops := narrowing.ops.get(session.step):
        relative = most_telling(ops)
        return op_at_row(session, relative.line - 1, relative.text)
    if not (narrowing.text and session.step in narrowing.remarks):
        return None
    made = (op for op in session.change.after if op.id != session.program.root.id)
    return next((op for op in made if any(narrowing.text in piece.text for piece in op.text)), None)


def as_printed(session: Session, op: Op) -> tuple[PrintedOp, list[PrintedOp]]:
    """An op as its step prints it, and all the ops there."""
    text, row = session.history.text_of(session.step), session.listing.first_row(op)
    row = nearest_row(text.split("\n"), row, session.listing.rows[row].text)
    if not (ops := outline(Excerpt.whole(text))):
        raise UserError("There is no op here.")
    return min(ops, key=lambda each: abs(each.row - row)), ops


def op_at_row(session: Session, row: int, line: str) -> Op:
    """The op that starts with `line`, at that row of the current step's own text."""
    rows = session.listing.rows
    return session.program.ops[rows[nearest_row([each.text for each in rows], row, line)].op]


def _all_steps(session: Session) -> list[Step]:
    """Waits for the rest of a log."""
    if session.origin.log:
        session.origin.log.all_dumps()
    return line_through(session.history, session.step)
