"""Runs a rewrite and finishes it: casts back, replaces the root, removes the dead, passes attributes on."""

from collections.abc import Callable, Sequence

from msgspec.structs import replace

from irscope.bindings.rebuilding import is_inherent
from irscope.diagnostics.lost_attributes import BOOKKEEPING
from irscope.dialects.effects import is_pure
from irscope.ir.attributes import entries
from irscope.ir.change import Change
from irscope.ir.finding import Finding
from irscope.ir.lexer import split_top_level
from irscope.ir.ops import NONE, Op, Value
from irscope.ir.program import Program, defined_by
from irscope.ir.types import shaped
from irscope.rewrite.builder import Builder
from irscope.rewrite.emitter import ATTRIBUTES, SLOT
from irscope.rewrite.insertion_point import InsertionPoint
from irscope.rewrite.locations import located, location_of
from irscope.rewrite.matched_ops import Pack, Pad, Reshape, Unpack
from irscope.rewrite.refusal import Stranding, require
from irscope.rewrite.rewriter import Rewriter, edited
from irscope.rewrite.snippets import fault_of, require_readable
from irscope.rewrite.values import Val

Rewrite = Callable[[Builder], Val | Sequence[Val] | None]
"""Gives what replaces the root's results, or None if it edited the program in place."""

_PUSHED_ALONG = (*Pad.names, *Pack.names, *Unpack.names, *Reshape.names)


def run_rewrite(program: Program, root: Op, rewrite: Rewrite, tool: str | None) -> tuple[Change, int]:
    """The change, and the op to select after it. The program is left as it was."""
    rewriter = Rewriter(program, root, tool)
    try:
        focus = _run(rewriter, rewrite)
    finally:
        change = rewriter.take_back()
    require(change.before or change.after, "it changed nothing: did the rewrite return its value?")
    require_readable(tuple(dict.fromkeys(rewriter.snippets)), tool)
    return change, focus


def _run(rewriter: Rewriter, rewrite: Rewrite) -> int:
    program, root = rewriter.program, rewriter.root
    builder = Builder(rewriter, InsertionPoint.before(program, root))
    following = InsertionPoint.after(program, root).next_op
    # In broken IR an op can use the result of the one around it, which may then die with it.
    around = [outer.id for outer in program.ancestors(root)]
    given = rewrite(builder)
    kept: set[int] = set()
    producers: list[int] = []
    if given is not None:
        values = [given] if isinstance(given, Val) else list(given)
        producers = [value.record.op for value in values]
        kept = _replace_root(builder, values)
    removed = _remove_dead(rewriter, kept)
    _require_no_stranded_use(rewriter)
    require(program.children(program.root), "it would leave no op at all")
    heir = _heir(rewriter, producers)
    _pass_attributes(rewriter, heir, [root, *removed] if root.id not in program.ops else removed)
    _pass_location(rewriter)
    candidates = (root.id, *_successors(rewriter), heir, *producers, following, *around)
    return next(op for op in candidates if op in program.ops and program.ops[op].text)


def _successors(rewriter: Rewriter) -> list[int]:
    """A pad, pack or reshape in its new place, so that it can be pushed on; then the root's values."""
    program, root = rewriter.program, rewriter.root
    moved = [op.id for op in rewriter.new_ops() if op.name == root.name and op.name in _PUSHED_ALONG]
    return moved + [program.values[result.id].op for result in root.results if result.id in program.values]


def _require_no_stranded_use(rewriter: Rewriter) -> None:
    """Broken IR can use a value outside the region that defines it, and a pattern can erase too much."""
    program = rewriter.program
    for op in (op for change in rewriter.changes for op in change.before):
        for value in defined_by(op):
            if value.id not in program.values and (users := program.users(value.id)):
                user = program.written(min(users, key=lambda each: each.id))
                inside = "" if value.kind == "result" else f" with {op.label}"
                raise Stranding(f"it would erase {value.label}{inside}, but {user.label} still uses it")


def _pass_location(rewriter: Rewriter) -> None:
    """As in MLIR, new ops come from where the root did, and a copy from where its original did."""
    if location := location_of(rewriter.root):
        for op in rewriter.new_ops():
            if op.text and not location_of(op):
                rewriter.update(located(op, location))


def _replace_root(builder: Builder, values: list[Val]) -> set[int]:
    """Gives the ids of the values that now stand for the root's results."""
    rewriter, program = builder.rewriter, builder.program
    results = rewriter.root.results
    if len(values) != len(results) or not all(isinstance(value, Val) for value in values):
        raise TypeError(f"{rewriter.root.name} has {len(results)} results, but the rewrite gave {values}")
    if rewriter.casts_back:
        values = [_cast_back(builder, value, result) for value, result in zip(values, results)]
    root = program.ops[rewriter.root.id]
    ops, first = program.ops_in(root.block), program.index_in_block(root)
    while first and rewriter.is_new(ops[first - 1].id):
        first -= 1
    if ops[first].id != root.id:
        rewriter.pass_lead(root, ops[first].id)
    successions = {}
    used = [bool(program.use_count(result.id)) for result in results]
    for value, result in zip(values, results):
        fresh = rewriter.is_new(value.id) and value.op and value.id not in successions
        if fresh and result.name and "#" not in result.name + value.name:
            successions[value.id] = result
        else:
            rewriter.replace_uses(result, value.record)
    rewriter.erase(program.ops[root.id])
    for new, old in successions.items():
        rewriter.take_over(program.values[new], old)
    wanted = [pair for pair, is_used in zip(zip(values, results), used) if is_used or not any(used)]
    return {standing.id for pair in wanted for standing in pair}


def _cast_back(builder: Builder, value: Val, result: Value) -> Val:
    cast = builder.cast(value, result.type)
    if cast != value and cast.op and fault_of(builder.program, cast.op):
        # The finding will be about a cast that the pattern did not write.
        print(
            f"The rewrite gave {value.type} for {result.label}, and the step casts it back to {result.type}."
        )
    return cast


def _remove_dead(rewriter: Rewriter, kept: set[int]) -> list[Op]:
    """Remove the pure ops that the step left without users. Gives those that were there before it."""
    program, removed = rewriter.program, []
    pending = [result.id for op in rewriter.new_ops() for result in op.results] + rewriter.released
    while pending:
        value = pending.pop()
        op = program.producer(value) if value in program.values else None
        if op is None or not op.text:
            continue
        needed = (program.use_count(r.id) or r.id in kept or r.id in rewriter.spared for r in op.results)
        if not any(needed) and is_pure(program.walk(op)):
            pending += [operand for inner in program.walk(op) for operand in inner.operands]
            rewriter.erase(op)
            if not rewriter.is_new(op.id) and shaped(op.result.type):
                removed.append(op)
    return removed


def _heir(rewriter: Rewriter, producers: list[int]) -> int:
    """The op that takes the root's place: the pattern's choice, one of the same kind, or the last one."""
    root, new = rewriter.root, {op.id: op for op in reversed(rewriter.new_ops())}
    alike = [op.id for op in new.values() if op.name == root.name and not root.name.endswith(".cast")]
    last = [op.id for op in new.values() if SLOT in op.attributes and op.block == root.block]
    return next((op for op in (rewriter.heir, *alike, *producers, *last) if op in new), NONE)


def _pass_attributes(rewriter: Rewriter, heir: int, removed: list[Op]) -> None:
    """A removed op's attributes go to a new op of its kind, or else the heir. The root's win a clash."""
    slots = [op for op in rewriter.new_ops() if SLOT in op.attributes]
    inherited: dict[int, dict[str, str]] = {op.id: {} for op in slots}
    unchecked: dict[int, Finding] = {}
    for old in reversed(removed) if rewriter.keeps_attributes else ():
        alike = (op.id for op in reversed(slots) if op.name == old.name and old.id != rewriter.root.id)
        given = {key: text for key, text in _by_name(old.attributes).items() if key not in BOOKKEEPING}
        recipient = next(alike, heir)
        inherited.get(recipient, {}).update(given)
        if given and old.objection and old.objection.severity == "unchecked":
            # MLIR may not know one of them, and then cannot check it on the new op either.
            unchecked[recipient] = replace(old.objection, lines_below=0, column=0)
    for op in slots:
        # On an op that defines an attribute of the same name, it would change what the op does.
        # No op defines a name that needs quotes.
        given = {
            key: text
            for key, text in inherited[op.id].items()
            if text.startswith('"') or not is_inherent(op.name, key)
        }
        rewriter.update(replace(_with_attributes(op, given), objection=op.objection or unchecked.get(op.id)))


def _by_name(attributes: str) -> dict[str, str]:
    return dict(zip(entries(attributes), split_top_level(attributes)))


def _with_attributes(op: Op, given: dict[str, str]) -> Op:
    own = {key: text for key, text in _by_name(op.attributes).items() if key != SLOT}
    written = ", ".join(text for key, text in sorted(given.items()) if key not in own)

    def filled(text: str) -> str:
        if written:
            return text.replace(SLOT, written)
        for blank in (f" attrs = {ATTRIBUTES}", f" {ATTRIBUTES}", f", {SLOT}", f"{SLOT}, "):
            text = text.replace(blank, "")
        return text

    return replace(
        edited(op, filled), attributes=", ".join(text for _, text in sorted((given | own).items()))
    )
