"""Says why a value does not dominate a use, and what would mend it."""

from functools import lru_cache

from irscope.analysis.control_flow import block_name, path_text, shortest_path
from irscope.analysis.dominance import Dominance, Fault
from irscope.diagnostics.explain.passed_values import YIELDS_ITS_RESULTS
from irscope.diagnostics.fixits.side_effects import crossing, have_effects, span
from irscope.dialects.roles import operand_role
from irscope.ir.finding import Finding
from irscope.ir.ops import Op, Value
from irscope.ir.program import Program
from irscope.ir.traits import Trait
from irscope.parser.spelling import values_like
from irscope.support.messages import counted, shortened

Reads = dict[int, list[int]]
"""Ops, each with those whose values it uses."""
_NEARBY = 24
"""The most ops or blocks that are searched for a brief explanation."""


def scope_finding(dominance: Dominance, op: Op, index: int, *, in_full: bool) -> Finding:
    """Unless it is `in_full`, its cost does not grow with the function, and a long chain goes untold."""
    program = dominance.program
    value = program.values[op.operands[index]]
    fault = dominance.fault(value, op)
    role = f"({operand_role(program, op, index)} of {op.name})"
    message = f"{value.label} does not dominate this use {role}"
    anchor = dominance.anchor(value, op)
    definition = program.producer(value.id)
    reads: Reads = {}
    is_complete = True
    if definition and anchor:
        reads, is_complete = needed_first(dominance, definition, anchor, None if in_full else _NEARBY)
    rests_on = set(reads)
    path: tuple[int, ...] = ()
    if fault is Fault.DANGLING:
        message, lines = _dangling(dominance, value, op, role)
    elif anchor is None:
        lines = _out_of_scope(dominance, value, op)
    elif barrier := dominance.barrier(value, op):
        message = f"{value.label} is a value defined outside the region {role}"
        lines = [
            f"{value.label} is defined {_where(program, value)}, outside {_described(program, barrier)}.",
            f"{barrier.name} is isolated from above: its body cannot capture a value.",
            "Pass it in as an argument, or define it again inside.",
        ]
    elif cycle := _cycle(program, value, anchor, reads):
        lines = cycle
    elif fault is Fault.LATER:
        user = "this use" if anchor is op else f"{_described(program, anchor)}, which holds this use"
        where = _where_below(program, value, anchor)
        advice = f"Move its definition above {user}."
        moved = [program.ops[link] for link in reads if program.ops[link].block == anchor.block]
        if not is_complete:
            advice = "It needs many other ops that are below this use, and may be part of a cycle."
        elif in_full and have_effects(program, moved):
            rests_on.update(passed.id for passed in span(program, moved, anchor))
            if crossed := crossing(program, moved, anchor):
                first, second = (_described(program, each) for each in crossed)
                advice = (
                    f"Moving it above {user} would lift {first} over {second}, and their order matters.\n"
                    "Move the use down, or use another value."
                )
        lines = [f"{value.label} is defined later in the same block, {where}.", advice]
    else:
        flow, home = dominance.flow(anchor.block), dominance.home(value)
        if in_full or len(flow.blocks) <= _NEARBY:
            path = flow.path_avoiding(home, anchor.block)
        lines = _some_paths(dominance, value, anchor.block, path)
    rests_on.update(outer.id for outer in (program.ops[value.op], *program.ancestors(program.ops[value.op])))
    basis = frozenset(rests_on.difference(outer.id for outer in program.ancestors(op)))
    return Finding("dominance", "error", op.id, message, "\n".join(lines), index, path, basis=basis)


@lru_cache(maxsize=1)
def needed_first(dominance: Dominance, definition: Op, anchor: Op, limit: int | None) -> tuple[Reads, bool]:
    """The ops that `definition` depends on and that do not stand above `anchor`, each with those it reads.

    Both ops are in one region. `anchor` is among the keys if the two form a cycle. To read a value that is
    out of scope is to depend on the op that holds it. With False if the search stopped after `limit` ops.
    """
    program = dominance.program
    reads: Reads = {}
    pending, searched = [definition], 0
    while pending:
        current = pending.pop()
        if current.id in reads:
            continue
        reads[current.id] = sources = []
        if current is anchor:
            continue
        for inner in program.walk(current) if current.regions else (current,):
            if searched == limit:
                return reads, False
            searched += 1
            for operand in dict.fromkeys(inner.operands):
                value = program.values[operand]
                source: Op | None = program.ops[value.op]
                if source and source.block != anchor.block:
                    source = dominance.holder(source, anchor.block)
                is_internal = source is current and value not in current.results
                if source and not is_internal and not dominance.precedes(source, anchor):
                    sources.append(source.id)
                    pending.append(source)
    return reads, True


def _cycle(program: Program, value: Value, anchor: Op, reads: Reads) -> list[str]:
    definition = program.producer(value.id)
    if definition is None:
        return []
    if definition is anchor:
        owner = "the op that holds this use" if anchor.regions else "this very op"
        first = (
            f"{value.label} is a result of {owner}, {_described(program, anchor)}, and exists only after it."
        )
        return [first, "That is a cycle, which no reordering mends: use the value that it is computed from."]
    if anchor.id not in reads:
        return []
    chain = shortest_path(reads, definition.id, anchor.id)
    names = shortened([program.ops[link].label for link in (anchor.id, *chain)])
    return [
        f"{value.label} is defined {_where(program, value)}, and itself depends on {anchor.label}.",
        f"{' needs '.join(names)}.",
        "That is a cycle, which no reordering mends: one of these ops must read another value.",
    ]


def _dangling(dominance: Dominance, value: Value, user: Op, role: str) -> tuple[str, list[str]]:
    if value.name.startswith("%"):
        alike = values_like(dominance, value.name, user)
        mend = "Define it above this use, or correct the name."
        if alike and "#" in value.name:
            group = alike[0].group
            results = dominance.program.ops[alike[0].op].results
            count = sum(result.group == group for result in results) or 1
            mend = f"{group} names only {counted(count, 'value')}, and the first is #0."
        elif alike:
            mend = f"Did you mean {' or '.join(other.name for other in alike)}?"
        return f"use of undeclared SSA value name {value.name} {role}", [
            f"The operand is dangling: nothing defines {value.name}.",
            mend,
        ]
    return f"{value.name or 'this operand'} is a dangling operand {role}", [
        "No definition stands behind it: its op was erased or never inserted, or it was never set.",
        "A rewrite must replace every use of an op's results before it erases the op.",
    ]


def _some_paths(dominance: Dominance, value: Value, block: int, path: tuple[int, ...]) -> list[str]:
    program, home = dominance.program, dominance.home(value)
    defining, using = block_name(program, home), block_name(program, block)
    route = f"The path {path_text(program, path)}" if path else "A path"
    unreachable = "" if dominance.flow(home).is_reachable(home) else ", which no path reaches"
    verb = "is defined in" if value.kind == "result" else "is an argument of"
    line = _line(program, program.ops[value.op]) if value.kind == "result" else ""
    mend = f"Define it in {using}, or pass it as a block argument from every branch to {using}."
    return [
        f"{value.label} {verb} {defining}{unreachable}{line and ', at ' + line}.",
        f"{route} reaches this use and never passes {defining}.",
        mend if block != dominance.flow(block).entry else "Define it in the entry block, above this use.",
    ]


def _out_of_scope(dominance: Dominance, value: Value, user: Op) -> list[str]:
    program = dominance.program
    owner = program.ops[program.block_owner[dominance.home(value)]]
    around_use = {op.id: op for op in (user, *program.ancestors(user))}
    defined = f"{value.label} is defined {_where(program, value)}"
    inside = f"{defined}, inside {_described(program, owner)}." if value.kind == "result" else f"{defined}."
    outermost = next((op for op in (owner, *program.ancestors(owner)) if op.parent in around_use), owner)
    if owner.id in around_use and owner is not user:
        return [
            inside,
            f"It is out of scope here: this use is in a sibling region of that {owner.name}.",
            _between_regions(dominance, value, owner),
        ]
    relation = "child" if outermost.block == user.block else "sibling"
    mend = f"Yield it as a result of the {outermost.name}, or define it outside."
    if outermost.has(Trait.ISOLATED_FROM_ABOVE):
        mend = "Pass it as an argument or a result, or define it again here."
    elif (result := _yielded_as(dominance, value, owner)) and not dominance.fault(result, user):
        mend = f"The {owner.name} already yields it: use its result, {result.label}."
    return [inside, f"It is out of scope here: a value of a {relation} region ends with that region.", mend]


def _between_regions(dominance: Dominance, value: Value, owner: Op) -> str:
    if owner.name != "scf.while":
        return f"Define it above the {owner.name}, where all its regions see it."
    is_before = any(block.id == dominance.home(value) for block in owner.regions[0])
    terminator = "scf.condition" if is_before else "scf.yield"
    return f"Pass it on through the {terminator}, and use the argument that receives it in this region."


def _yielded_as(dominance: Dominance, value: Value, owner: Op) -> Value | None:
    ops = dominance.program.ops_in(dominance.home(value))
    if owner.name not in YIELDS_ITS_RESULTS or not ops or not ops[-1].name.endswith(".yield"):
        return None
    return next((result for given, result in zip(ops[-1].operands, owner.results) if given == value.id), None)


def _where(program: Program, value: Value) -> str:
    op = program.ops[value.op]
    if value.kind != "result":
        return f"as an argument of {_described(program, op)}"
    line = _line(program, op)
    return f"at {line}" if line else f"by a new {op.name}"


def _where_below(program: Program, value: Value, anchor: Op) -> str:
    """Lines are those of the file as given, which after a step may be in another order."""
    definition = program.ops[value.op]
    line = _line(program, definition)
    if line and not _line(program, anchor):
        return f"at {line}, and a step has put {anchor.label} above it"
    if line and definition.line < anchor.line:
        return f"though it was at {line} in the file as given"
    return _where(program, value)


def _line(program: Program, op: Op) -> str:
    """Empty for an op that a step wrote, which has no line in the file."""
    written = program.written(op)
    return f"line {written.line}" if written.text and written.text[0].line else ""


def _described(program: Program, op: Op) -> str:
    line = _line(program, op)
    return f"@{op.symbol}" if op.symbol else f"the {op.name}{line and ' at ' + line}"
