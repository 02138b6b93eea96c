"""Takes the placeholders and stand-ins out of the records, so that they say what the user's text says."""

from collections import defaultdict
from collections.abc import Iterable, Iterator

from msgspec.structs import replace

from irscope.analysis.dominance import Dominance
from irscope.ir.attributes import entries, unquoted
from irscope.ir.finding import objection
from irscope.ir.lexer import split_top_level
from irscope.ir.ops import FRAGMENT, ROOT, Block, Op, Value, ValueKind
from irscope.ir.program import Program, defined_by
from irscope.parser.recovery.causes import CORE_DIALECTS
from irscope.parser.recovery.opaque import OPAQUE_OP, UNKNOWN_TYPE
from irscope.parser.recovery.patches import INHERENT, PLACEHOLDER_OP, UNREAD

_SYMBOL_FACTS = ("function_type", "sym_name")
_UNREAD = objection("unchecked", "it uses an attribute or a type that MLIR could not read")


def without_stand_ins(ops: list[Op], *, wrapped: bool, has_unread: bool) -> Program:
    """Only the ops at a patch are visited, so that one fault in a whole model costs little."""
    placeholders = {op.result.id: op for op in ops if op.name == PLACEHOLDER_OP}
    wanted = {op.id: _fact(op, "operands").split() for op in ops if op.name == OPAQUE_OP}
    program = Program(
        _as_written(op) if has_unread or op.id in wanted else op for op in ops if op.name != PLACEHOLDER_OP
    )
    names = _Names(program)
    patched = {user.id for value in placeholders for user in program.users(value)} | wanted.keys()
    joined = []
    for op in (op for op in program.ops.values() if op.id in patched):
        if op.id in wanted:
            # What looks like an undefined name in a broken op is likely part of the same slip.
            named = [
                n for n in wanted[op.id] if not op.has_error or program.values_named(n.removesuffix("#0"))
            ]
            operands = [names.find(name, UNKNOWN_TYPE, op) for name in named]
        else:
            operands = [
                names.find(_fact(placeholders[operand], "name"), spelled, op)
                if operand in placeholders
                else operand
                for operand, spelled in zip(op.operands, op.operand_types)
            ]
        joined.append(replace(op, operands=tuple(operands)))
    program.update([*joined, names.with_inputs(program.root, wrapped)])
    program.update(_ends_of_opaque_regions(program))
    program.update(_with_learned_types(program, [program.ops[op] for op in wanted]))
    return program


def _fact(op: Op, name: str) -> str:
    return unquoted(op.attribute(name) or "")


def _as_written(op: Op) -> Op:
    if op.name == OPAQUE_OP:
        facts = entries(op.attributes)
        regions = tuple(
            (_with_names(region[0], names.split()), *region[1:]) if names else region
            for region, names in zip(op.regions, _fact(op, "arguments").split(";"))
        )
        properties = ", ".join(f"{key} = {facts[key]}" for key in _SYMBOL_FACTS if key in facts)
        return replace(
            op, name=_fact(op, "name"), properties=properties, attributes="", regions=regions, opaque=True
        )
    if INHERENT in op.attributes:
        written = split_top_level(op.attributes)
        moved = [entry.removeprefix(INHERENT) for entry in written if entry.startswith(INHERENT)]
        by_name = {
            name: entry for entry in (*split_top_level(op.properties), *moved) for name in entries(entry)
        }
        others = ", ".join(entry for entry in written if not entry.startswith(INHERENT))
        op = replace(op, properties=", ".join(by_name[name] for name in sorted(by_name)), attributes=others)
    if not any(UNREAD in text for text in (op.properties, *op.operand_types, *(v.type for v in op.results))):
        # A discardable attribute does not keep an op from being verified. No step rewrites these ops.
        if UNREAD not in op.attributes:
            return op
        if op.name in ("func.func", "builtin.module") or (
            op.has_error and op.name.partition(".")[0] in CORE_DIALECTS
        ):
            return replace(op, objection=op.objection or _UNREAD)
    return replace(op, opaque=True, objection=op.objection or _UNREAD)


def _with_names(block: Block, names: list[str]) -> Block:
    return replace(block, arguments=tuple(replace(v, name=name) for v, name in zip(block.arguments, names)))


def _ends_of_opaque_regions(program: Program) -> Iterator[Op]:
    """What a terminator must yield, and where it may stand, is up to its parent."""
    for parent in (op for op in program.ops.values() if op.opaque):
        reason = objection("unchecked", f"it ends a region of {parent.name}, which MLIR could not read")
        for last in (last for block in parent.blocks for last in program.ops_in(block.id)[-1:]):
            if not (last.results or last.regions):
                is_faulted = last.has_error or (last.objection and "." in last.name)
                yield replace(last, opaque=True, objection=last.objection if is_faulted else reason)


class _Names:
    """Finds the value that a name stands for, in scope or not."""

    def __init__(self, program: Program) -> None:
        self.program = program
        self._dominance = Dominance(program)
        self.inputs: dict[object, Value] = {}
        self._by_owner: dict[str, defaultdict[int, list[Value]]] = {}

    def _owners(self, name: str) -> defaultdict[int, list[Value]]:
        """The values of one name, by the op in whose regions they are defined."""
        if name not in self._by_owner:
            owners = self._by_owner[name] = defaultdict(list)
            for value in self.program.values_named(name):
                owners[self.program.block_owner[self._dominance.home(value)]].append(value)
        return self._by_owner[name]

    def find(self, name: str, spelled: str, user: Op) -> int:
        program, key = self.program, name.removesuffix("#0")
        for owner in program.ancestors(user):
            for value in self._owners(key).get(owner.id, ()):
                if self._dominance.anchor(value, user):
                    return value.id
        function = self._function(user)
        hidden = [
            value
            for value in program.values_named(key)
            if self._function(program.ops[value.op], inside=value.kind != "result") == function
        ]
        if hidden:
            earlier = [value for value in hidden if program.ops[value.op].line <= user.line]
            return (earlier[-1] if earlier else hidden[0]).id
        return self._input(name, spelled, function)

    def _function(self, op: Op, *, inside: bool = False) -> int:
        """The function or module around an op; ROOT for a fragment's ops."""
        around = (op, *self.program.ancestors(op)) if inside else self.program.ancestors(op)
        return next((o.id for o in around if o.symbol or o.name == "builtin.module"), ROOT)

    def _input(self, name: str, spelled: str, function: int) -> int:
        named = name.startswith("%")
        key = (name, function) if named else object()
        if key not in self.inputs:
            block = self.program.root.blocks[0]
            index = len(block.arguments) + len(self.inputs)
            kind: ValueKind = "outside" if named and function == ROOT else "dangling"
            self.inputs[key] = Value(self.program.fresh_id(), name, spelled, ROOT, index, block.id, kind)
        return self.inputs[key].id

    def with_inputs(self, root: Op, wrapped: bool) -> Op:
        """Call it once every name has been found."""
        entry, *others = root.blocks
        entry = replace(entry, arguments=(*entry.arguments, *self.inputs.values()))
        is_fragment = wrapped or any(value.kind == "outside" for value in entry.arguments)
        return replace(root, regions=((entry, *others),), attributes=FRAGMENT if is_fragment else "")


def _with_learned_types(program: Program, stand_ins: list[Op]) -> list[Op]:
    """The type of an opaque op's value is a guess, until an op that MLIR did read spells it."""
    guessed = [v for op in stand_ins for v in defined_by(op) if v.kind == "result" or v.type == UNKNOWN_TYPE]
    guessed += (value for value in defined_by(program.root) if value.type == UNKNOWN_TYPE)
    learned: dict[int, str] = {}
    for value in guessed:
        if readers := [user for user in program.users(value.id) if user.operand_types]:
            first = min(readers, key=program.position)
            learned[value.id] = first.operand_types[first.operands.index(value.id)]

    def retyped(values: Iterable[Value]) -> tuple[Value, ...]:
        return tuple(replace(value, type=learned.get(value.id, value.type)) for value in values)

    def completed(op: Op) -> Op:
        regions = tuple(
            tuple(replace(b, arguments=retyped(b.arguments)) for b in region) for region in op.regions
        )
        spelled = tuple(value.type for value in retyped(program.operands(op)))
        return replace(op, results=retyped(op.results), regions=regions, operand_types=spelled)

    return [completed(op) for op in (*stand_ins, program.root)]
