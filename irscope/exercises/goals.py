"""Whether the current step reaches a goal. Only the two ends count, and not the steps between them."""

from irscope.costs.delta import cost_of_change
from irscope.exercises.picks import faulty
from irscope.history.exercise import Count
from irscope.history.tree import Step
from irscope.ir.addressing import find_op
from irscope.ir.cost import Bytes
from irscope.ir.finding import Finding
from irscope.ir.ops import NONE
from irscope.ir.program import Program
from irscope.ir.symbol_table import symbols_named
from irscope.session.session import Session
from irscope.support.errors import UserError
from irscope.support.messages import counted


def shortfall(session: Session, asked: Step) -> str:
    """Why the goal of `asked` is not reached here; empty if it is. It may wait for a value check."""
    assert asked.exercise
    if session.findings_at(asked) is None:
        here = session.step
        session.go_to(asked)
        session.go_to(here)
    check_goal(session, asked)
    lacking = [_lack(session, asked, session.step, phrase) for phrase in (*asked.exercise.goal, "no error")]
    if any(lacking):
        return "; ".join(dict.fromkeys(filter(None, lacking)))
    # An opaque op may hold any others. One that was read, and has been left alone, hides nothing.
    unchecked = {found.op for found in session.findings if found.severity == "unchecked"}
    if session.program.opaque_count or unchecked & {NONE, *session.change_since(asked).marks()}:
        return "some of the IR could not be checked"
    return _functions_lack(session, asked) or _values_lack(session, asked)


def check_goal(session: Session, asked: Step) -> None:
    """Raises UserError if it names what there is not, or asks for nothing."""
    assert asked.exercise
    goal, program = asked.exercise.goal, _program(session, asked)
    names = {op.name for op in program.ops.values()}
    for count in filter(None, map(Count.read, goal)):
        try:
            count.function and find_op(program, count.function)
        except UserError as error:
            raise faulty(asked, error) from None
        if count.name not in names and not session.remote.workspace().has_op(count.name):
            raise faulty(asked, f"neither MLIR nor this IR has an op {count.name}")
    if not any(_lack(session, asked, asked, phrase) for phrase in goal):
        raise faulty(asked, f"`{', '.join(goal)}` holds before any step is taken")


def _program(session: Session, step: Step) -> Program:
    return session.program if step is session.step else session.program_at(step)


def _errors(session: Session, step: Step) -> list[Finding]:
    """Of its IR. That the step itself changed the values is a matter of the path."""
    return [
        found for found in session.findings_at(step) or () if found.is_error and found not in step.findings
    ]


def _lack(session: Session, asked: Step, step: Step, phrase: str) -> str:
    if count := Count.read(phrase):
        return _count_lack(_program(session, step), count)
    if phrase == "no error":
        errors = len(_errors(session, step))
        return f"the IR has {counted(errors, 'error')}" if errors else ""
    if step is asked:
        return "the bytes are as they were"
    cost = cost_of_change(session.program, session.change_since(asked))
    if phrase == "fewer bytes moved":
        is_less = cost.sign < 0
    else:
        # A pad that has become a fill writes its padding still.
        net = Bytes.total([cost.padding, cost.filled])
        is_less = cost.padding.sign < 0 and net.sign < 0 and not cost.uncounted
    return "" if is_less else f"not {phrase} ({cost})"


def _count_lack(program: Program, count: Count) -> str:
    try:
        ops = program.walk(find_op(program, count.function)) if count.function else program.ops.values()
    except UserError as error:
        return str(error)
    number = sum(op.name == count.name for op in ops)
    if number >= count.bound if count.is_least else number <= count.bound:
        return ""
    return f"{count.function or 'the IR'} has {counted(number, f'{count.name} op')}"


def _functions_lack(session: Session, asked: Step) -> str:
    """The value check lets a private function go. If nothing calls it, it was what the exercise is about."""
    assert asked.exercise
    before = _program(session, asked)
    counted_ops = {count.name for count in map(Count.read, asked.exercise.goal) if count}
    called = {symbol for op in before.ops.values() if not op.is_function for symbol in symbols_named(op)}
    for function in before.functions():
        is_needed = function.symbol not in called and function.name not in counted_ops
        if is_needed and before.children(function) and not session.program.with_symbol(function.symbol or ""):
            return f"the values could not be checked: {function.label} is gone"
    return ""


def _values_lack(session: Session, asked: Step) -> str:
    """Against the IR that the goal was set on, or the last before it that could be run."""
    path = session.history.path(session.step)
    for start in reversed(path[: asked.depth + 1]):
        if session.findings_at(start) is None:
            session.go_to(start)
            session.go_to(path[-1])
        if not _errors(session, start):
            break
    else:
        if all(step.kind == "pattern" and not step.findings for step in path[asked.depth + 1 :]):
            return ""
        return "the IR was never valid, so there are no values to compare with: mend it with patterns only"
    verdict = session.compare_with(start)
    steps = [step for step in path[start.depth + 1 :] if not step.unchanged]
    if verdict.verdict == "different":
        return f"the values have changed: {verdict.headline}"
    # The value check may follow each step, and yet not all of them at once.
    if verdict.verdict == "same" or all(_keeps_values(session, step) for step in steps):
        return ""
    return f"the values could not be checked: {verdict.headline}"


def _keeps_values(session: Session, step: Step) -> bool:
    """A new function is compared with nothing, and may take the name of one that an earlier step deleted."""
    if not (step.verdict and step.verdict.verdict == "same"):
        return False
    if (change := session.change_at(step)) is None:
        return step.kind == "pattern"
    before, after = ({op.symbol for op in ops if op.is_function} for ops in (change.before, change.after))
    return after <= before
