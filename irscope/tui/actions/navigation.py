"""Actions that move the selection."""

from bisect import bisect_right
from typing import TYPE_CHECKING

from irscope.ir.finding import Finding
from irscope.ir.offers import Offer
from irscope.ir.ops import ROOT, Op
from irscope.ir.program import Program

if TYPE_CHECKING:
    from irscope.tui.app import IrscopeApp


def definition(app: "IrscopeApp") -> None:
    """At a definition already, it goes on to that of the op's first operand, so that `d` climbs a chain."""
    here = app.here
    value = here.value
    if (value is None or value.op == here.op.id) and here.op.operands:
        value = here.program.values[here.op.operands[0]]
    if value is None or value.op == here.op.id:
        app.tell(f"{here.op.label} uses no value.")
    elif value.kind in ("outside", "dangling"):
        app.tell(f"{value.label} is not defined in this text.")
    else:
        app.select(here.program.ops[value.op], value.id, remember=True)


def next_use(app: "IrscopeApp") -> None:
    here = app.here
    users = [here.program.written(user) for user in here.program.users(here.value.id)] if here.value else []
    if here.value and users:
        app.select(_next_of(here.program, users, here.op), here.value.id, remember=True)
    else:
        app.tell(f"{here.value.label if here.value else here.op.label} has no use.")


def _next_of(program: Program, ops: list[Op], after: Op) -> Op:
    """In the order of the text, going round the end."""
    ops = sorted(ops, key=program.position)
    return ops[bisect_right(ops, program.position(after), key=program.position) % len(ops)]


def back(app: "IrscopeApp") -> None:
    while app.trail:
        op, value = app.trail.pop()
        if op in app.here.program.ops:
            app.select(app.here.program.ops[op], value)
            return
    app.tell("There is no earlier place.")


def next_finding(app: "IrscopeApp") -> None:
    here = app.here
    by_op = here.annotations.findings_by_op
    app.action_open_tab("findings")
    if by_op:
        op = _next_of(here.program, [here.program.ops[op] for op in by_op], here.op)
        select_finding(app, by_op[op.id][0], remember=True)


def select_finding(app: "IrscopeApp", finding: Finding, *, remember: bool = False) -> None:
    """Select its op, and the operand at fault."""
    program = app.here.program
    if (op := program.ops.get(finding.op)) and op.id != ROOT:
        at_fault = None if finding.operand is None else op.operands[finding.operand]
        app.select(program.written(op), at_fault, remember=remember)


def next_match(app: "IrscopeApp", backwards: bool = False) -> None:
    def arrive(offer: Offer | None) -> None:
        if offer is None:
            app.tell("No pattern applies anywhere. Select a pad, pack or reshape to see why not.")
            return
        app.panes.details.open("patterns")
        app.select(app.here.program.ops[offer.op], remember=True)

    app.runner.submit(
        "Looking for a match", lambda: app.session.next_match(app.here.op.id, backwards), arrive
    )


def previous_match(app: "IrscopeApp") -> None:
    next_match(app, backwards=True)


def outline(app: "IrscopeApp") -> None:
    from irscope.tui.actions.documents import open_chunk
    from irscope.tui.screens.dialogs import Chooser

    program, session = app.here.program, app.session
    functions = [op for op in program.functions() if op.text and op.id != ROOT]
    chunks = [chunk for chunk in session.origin.chunks if chunk.number != session.chunk]
    choices = [(op.label, f"line {op.line}  {op.attribute('function_type')}") for op in functions]
    choices += [(f"chunk {chunk.number}", f"line {chunk.line}  {chunk.title}") for chunk in chunks]

    def go(chosen: list[int] | None) -> None:
        if chosen and chosen[0] >= len(functions):
            open_chunk(app, chunks[chosen[0] - len(functions)].number)
        elif chosen and functions[chosen[0]].id in program.ops:
            app.select(program.ops[functions[chosen[0]].id], remember=True)

    if choices:
        current = program.function_of(app.here.op)
        start = functions.index(current) if current in functions else 0
        app.push_screen(Chooser("Functions and chunks", choices, app.palette, start), go)
    else:
        app.tell("This file has no functions.")


def pick_step(app: "IrscopeApp") -> None:
    from irscope.tui.screens.dialogs import Chooser

    steps = list(app.panes.history.listed)
    choices = [
        (f"{step.depth} {step.title}", step.group if step.group != step.line else "") for step in steps
    ]
    app.push_screen(
        Chooser("Go to a step", choices, app.palette, steps.index(app.session.step)),
        lambda chosen: app.go_to(steps[chosen[0]]) if chosen else None,
    )
