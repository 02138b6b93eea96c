"""Visits each step of a session and gathers what an export shows of it."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field
from itertools import islice

from irscope.analysis.dominance import dominated_by
from irscope.exercises.goals import check_goal
from irscope.exercises.picks import check_pick
from irscope.export.grids import Grids, grids_of
from irscope.export.notes import NAME
from irscope.export.remarks import MOST_FINDINGS, Remark, remarks_on
from irscope.export.source import CONTEXT, Line, shown_lines, values_of
from irscope.graph.render.svg import control_flow_svg, graph_svg, step_svg
from irscope.history.tree import History, Run, Step
from irscope.ir.addressing import find_op
from irscope.ir.hunks import Hunk, aligned, hunks_between
from irscope.ir.ops import ROOT, Op
from irscope.session.session import Session
from irscope.support.errors import Cancelled, UserError
from irscope.support.theme import Theme

_WHOLE_SOURCE_LINES = 120
_WHOLE_SOURCE_STEPS = 60
_WHOLE_GRAPH_OPS = 60
_UNFOLDED_OPS = 16
_NEIGHBOURHOOD = 2
_PICTURED_STEPS = 100
_REWORDED = (
    "The graph and the findings are of the text as irscope upgraded or tidied it.\n"
    "With --opt, the tool that printed it reads it as it is."
)


@dataclass
class Page:
    """A step, or the folded run that it ends."""

    step: Step
    branches_from: int | None
    """The parent's number, if that is not the page before."""
    pick: str = ""
    """The answer to its exercise: the id of the op to click, or the element as the grids spell it."""
    facts: list[str] = field(default_factory=list)
    remarks: list[Remark] = field(default_factory=list)
    lines: list[Line] = field(default_factory=list)
    graph: str | None = None
    control_flow: str | None = None
    elements: list[Grids] = field(default_factory=list)
    """At the step's sizes, then at others."""
    names: dict[str, int] = field(default_factory=dict)
    """The values that its note names."""
    dominating: str = ""
    """The value whose lines are shaded."""
    inherits_errors: bool = False
    """All of its errors were there before it."""

    @property
    def hidden_by(self) -> Step | None:
        """The last exercise on the way to it."""
        step = self.step.parent
        while step and not step.exercise:
            step = step.parent
        return step

    @property
    def has_error(self) -> bool:
        return any(remark.tone in ("error", "different") for remark in self.remarks)


def collect_pages(session: Session, theme: Theme, other_sizes: int = 0) -> list[Page]:
    """`other_sizes` is how many more times, in all, grids may be drawn at other dynamic sizes."""
    history = session.history
    start, focus, followed = session.step, session.focus, [step.followed for step in history.steps]
    pages = []
    try:
        order = [step for step in _in_reading_order(history) if step is start or _has_a_page(session, step)]
        by_interest = sorted(order, key=lambda step: not (step.note or step.exercise or step.findings))
        pictured = set(by_interest[:_PICTURED_STEPS])
        for previous, step in zip([None, *order], order):
            origin = step.parent
            while origin and origin is not previous and origin.run is step.run and origin.is_folded_away:
                origin = origin.parent
            page = Page(step, origin.number if origin and origin is not previous else None)
            _fill(page, session, theme if step in pictured else None, other_sizes)
            other_sizes -= len(page.elements[1:])
            pages.append(page)
    finally:
        session.go_to(start)
        session.focus = focus
        for step, child in zip(history.steps, followed):
            step.followed = child
    return pages


def step_picture(session: Session, theme: Theme) -> str:
    step = session.step
    if step.parent is None:
        raise UserError("the current step is the input, which has no before and after")
    return step_svg(
        session.program, session.shown_change, theme, findings=session.findings, title=step.shown_line
    )


def _has_a_page(session: Session, step: Step) -> bool:
    """Inside a folded run, only a step with a note, a branch or a fault, even one that is mended later."""
    if not step.is_folded_away or step.note or step.exercise or step.findings or step.children[1:]:
        return True
    try:
        for each in filter(None, (step.parent, step)):
            if session.findings_at(each) is None:
                session.go_to(each)
    except Cancelled:
        raise
    except UserError:
        return True
    return any(found.is_error for found in session.new_findings(step))


def _in_reading_order(history: History) -> list[Step]:
    """The line that holds the current step, then each other branch."""
    main_line = set(history.path(history.line_end(history.current)))
    order, pending = [], [history.root]
    while pending:
        order.append(pending.pop())
        pending += sorted(order[-1].children, key=lambda child: child not in main_line)[::-1]
    return order


def _fill(page: Page, session: Session, theme: Theme | None, other_sizes: int) -> None:
    step, history = page.step, session.history
    page.facts = [step.kind, *([step.group] if step.group else [])]
    if run := step.folded_run:
        page.facts = [steps_taken(run), f"values: {run.verdicts or 'unchanged'}"]
    elif step.run and len(step.run.steps) > 1:
        page.facts.append(f"one of steps {step.run.numbers}, {step.run.title}")
    if page.branches_from is not None:
        page.facts.append(f"another branch from step {page.branches_from}")
    try:
        session.go_to(step)
    except Cancelled:
        raise
    except UserError as error:
        page.remarks = [Remark("error", "✗ This step, or the one before it, cannot be read", str(error))]
        lines = history.text_of(step).removesuffix("\n").split("\n")
        page.lines = shown_lines(lines.__getitem__, len(lines), shown_hunks(history, step), [0], CONTEXT)
        return
    if step.parent:
        summary = session.shown_change.summary()
        page.facts.append(f"ops {summary}" if summary else "no op changed")
    if step.goal:
        check_goal(session, step)
    elif step.exercise and step.exercise.pick:
        page.pick = check_pick(session.program, step)
    subjects = _subjects(session)
    judged = step.judged
    page.remarks = remarks_on(
        judged, tuple(dict.fromkeys((*session.findings, *judged.findings))), session.program
    )
    page.names = _named_in_note(session, subjects)
    if any(found.is_error for found in session.findings):
        brought = (found for each in step.shown_steps for found in session.new_findings(each))
        page.inherits_errors = not any(found.is_error for found in brought)
    _fill_source(page, session, subjects)
    if theme is None:
        page.facts.append("pictures left out of so long a history")
    elif not judged.unchanged or step.note or step.exercise:
        _draw(page, session, theme, subjects)
        page.elements = grids_of(session.program, step, subjects, other_sizes)


def steps_taken(run: Run) -> str:
    """`3 × lower-pad, 1 × merge-pads`."""
    taken = Counter(each.line.partition(" ")[0] for each in run.steps)
    return ", ".join(f"{count} × {name}" for name, count in taken.most_common())


def shown_hunks(history: History, step: Step) -> tuple[Hunk, ...]:
    """A step's diff, or that of the folded run that it ends."""
    if (run := step.folded_run) and (start := run.steps[0].parent):
        return hunks_between(history.text_of(start).split("\n"), history.text_of(step).split("\n"))
    return history.hunks_of(step)


def _subjects(session: Session) -> list[Op]:
    """The ops that the step is about: its focus, then those at fault, then those it made or altered."""
    program, marks = session.program, session.shown_change.marks()
    try:
        focus = [find_op(program, session.step.focus)] if session.step.focus else []
    except UserError:
        focus = []
    # A standing warning may be anywhere in the file, and says nothing about this step.
    faults = [found for found in session.findings if found.is_error or found in session.step.findings]
    faulty = [program.ops[found.op] for found in faults[:MOST_FINDINGS] if found.op in program.ops]
    touched = [op for op in session.shown_change.after if op.id in marks and op.text and op.id != ROOT]
    return [*focus, *faulty, *sorted(touched, key=lambda op: marks[op.id] != "added")]


def _named_in_note(session: Session, subjects: list[Op]) -> dict[str, int]:
    """Where functions share a name, it is that of the function which the step is about."""
    program, exercise = session.program, session.step.exercise
    texts = (exercise.ask, *exercise.hints, exercise.answer) if exercise else ()
    names = set(NAME.findall("\n".join((session.step.note, *texts))))
    function = program.function_of(subjects[0]) if subjects else None
    found = values_of(program, session.shown_change.before) if names else {}
    for name in names:
        values = program.values_named(name)
        ours = [value for value in values if program.function_of(program.ops[value.op]) is function]
        if len(ours or values) == 1:
            found[name] = (ours or values)[0].id
    return {name: found[name] for name in names & found.keys()}


def _fill_source(page: Page, session: Session, subjects: list[Op]) -> None:
    program, listing, step = session.program, session.listing, session.step
    stored = session.history.text_of(step).removesuffix("\n").split("\n")
    read = [row.text for row in listing.rows]
    row_at: Mapping[int, int] | range = range(len(read))
    place_of = row_at
    if stored != read:
        # The text stays the author's, and the stored diff counts its lines.
        page.remarks.append(Remark("unknown", "Upgraded for reading", _REWORDED))
        pairs = aligned(stored, read)
        row_at, place_of = dict(pairs), {row: place for place, row in pairs}

    def places(ops: list[Op]) -> list[int]:
        return [place_of[row] for row in map(listing.first_row, ops) if row in place_of]

    errors = (found for found in session.findings if found.is_error and found.op in program.ops)
    faulty = places([program.ops[found.op] for found in islice(errors, MOST_FINDINGS)])
    hunks = shown_hunks(session.history, step)
    is_whole = len(stored) <= _WHOLE_SOURCE_LINES and len(session.history.steps) <= _WHOLE_SOURCE_STEPS
    own = [*places(subjects[:1]), *faulty]
    landmarks = [*own, 0] if not hunks and (is_whole or not step.parent) else own
    context = _WHOLE_SOURCE_LINES if is_whole or not step.parent else CONTEXT
    page.lines = shown_lines(stored.__getitem__, len(stored), hunks, landmarks, context)
    earlier = values_of(program, session.shown_change.before)
    near = {line.index for line in shown_lines(stored.__getitem__, len(stored), hunks, own, CONTEXT)}
    may_use = None
    if step.view == "control-flow" and subjects and subjects[0].results:
        page.dominating = subjects[0].results[0].label
        may_use = dominated_by(program, subjects[0].results[0].id)
    for line in page.lines:
        if line.index is None:
            line.values = earlier
        elif line.index in row_at:
            op = program.ops[listing.rows[row_at[line.index]].op]
            line.is_faulty, line.in_focus = line.index in faulty, any(op.id == s.id for s in subjects[:1])
            line.values, line.op = values_of(program, [op]), op.id
            line.number = listing.rows[row_at[line.index]].line_number(op)
            line.is_dominated = bool(may_use and may_use(op))
            line.is_far = (
                bool(step.parent) and line.index not in near and not (line.in_focus or line.is_dominated)
            )
    # Any op may be the one to pick, and a step that is about no line would list none.
    if (step.exercise and step.exercise.kind == "op") or all(line.is_far for line in page.lines):
        for line in page.lines:
            line.is_far = False


def _draw(page: Page, session: Session, theme: Theme, subjects: list[Op]) -> None:
    program = session.program
    at, depth = None, _NEIGHBOURHOOD
    owners = {program.function_of(op) for op in subjects}
    is_crowded = len(program.ops) > _UNFOLDED_OPS or len(program.functions()) > 1
    function = owners.pop() if len(owners) == 1 and is_crowded else None
    is_overview = page.step.view == "layers"
    if is_overview:
        page.facts.append("the graph draws a repeated layer once")
    elif function and len(list(islice(program.walk(function), _WHOLE_GRAPH_OPS + 1))) <= _WHOLE_GRAPH_OPS:
        # Other functions and other ops' bodies would shrink the picture, and the step is not about them.
        at, depth = subjects[0], _WHOLE_GRAPH_OPS
        page.facts.append(f"the graph shows what is connected to {at.label}")
    elif len(program.ops) > _WHOLE_GRAPH_OPS:
        at = next(iter(subjects), None) or next((op for op in program.walk() if op.operands), None)
        page.facts += [f"the graph shows what is near {at.label}"] if at else []
    page.graph = graph_svg(
        program,
        theme,
        at=at,
        depth=depth,
        change=session.shown_change,
        findings=session.findings,
        flat=not is_overview,
    )
    page.control_flow = control_flow_svg(program, subjects[0], theme, session.findings) if subjects else None
