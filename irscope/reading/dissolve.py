"""Takes the placeholders and stand-ins out of the records, so that they say what the user's text says."""

from collections import defaultdict

from msgspec.structs import replace

from irscope.model.attributes import entries, unquoted
from irscope.model.ir import FRAGMENT, ROOT, Block, Op, Value
from irscope.model.program import Program, defined_by
from irscope.reading.opaque import OPAQUE_OP, UNKNOWN_TYPE
from irscope.reading.patches import PLACEHOLDER_OP, UNREAD

_SYMBOL_FACTS = ("function_type", "sym_name")


def dissolved(ops: list[Op], *, wrapped: bool) -> list[Op]:
    placeholders = {op.result.id: op for op in ops if op.name == PLACEHOLDER_OP}
    wanted = {op.id: _fact(op, "operands").split() for op in ops if op.name == OPAQUE_OP}
    program = Program(_as_written(op) for op in ops if op.name != PLACEHOLDER_OP)
    names = _Names(program)
    joined = []
    for op in program.ops.values():
        if op.id in wanted:
            op = replace(op, operands=tuple(names.find(name, UNKNOWN_TYPE, op) for name in wanted[op.id]))
        elif not placeholders.keys().isdisjoint(op.operands):
            operands = (
                names.find(_fact(placeholders[operand], "name"), spelled, op)
                if operand in placeholders
                else operand
                for operand, spelled in zip(op.operands, op.operand_types)
            )
            op = replace(op, operands=tuple(operands))
        if _ends_opaque_region(program, op):
            op = replace(op, opaque=True)
        joined.append(names.with_inputs(op, wrapped) if op.id == ROOT else op)
    return _with_learned_types(joined, set(wanted))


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
    texts = (op.properties, op.attributes, *op.operand_types, *(value.type for value in op.results))
    return replace(op, opaque=True) if any(UNREAD in text for text in texts) else op


def _with_names(block: Block, names: list[str]) -> Block:
    return replace(block, arguments=tuple(replace(v, name=name) for v, name in zip(block.arguments, names)))


def _ends_opaque_region(program: Program, op: Op) -> bool:
    """What a terminator must yield, and where it may stand, is up to its parent."""
    if op.id == ROOT or op.results or op.regions or not program.ops[op.parent].opaque:
        return False
    return program.ops_in(op.block)[-1].id == op.id


class _Names:
    """Finds the value that a name stands for, in scope or not."""

    def __init__(self, program: Program) -> None:
        self.program = program
        self.inputs: dict[object, Value] = {}
        self.by_owner: defaultdict[tuple[str, int], list[Value]] = defaultdict(list)
        for op in program.ops.values():
            for value in defined_by(op):
                owner = op.parent if value.kind == "result" else op.id
                self.by_owner[value.name.removesuffix("#0"), owner].append(value)

    def find(self, name: str, spelled: str, user: Op) -> int:
        program, key = self.program, name.removesuffix("#0")
        inner = user
        for owner in program.ancestors(user):
            for value in self.by_owner.get((key, owner.id), ()):
                home = program.ops[value.op].block if value.kind == "result" else value.block
                if home == inner.block or any(
                    {home, inner.block} <= {b.id for b in r} for r in owner.regions
                ):
                    return value.id
            inner = owner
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
            outside = named and function == ROOT
            self.inputs[key] = Value(
                self.program.fresh_id(),
                name,
                spelled,
                ROOT,
                index,
                block.id,
                "outside" if outside else "dangling",
            )
        return self.inputs[key].id

    def with_inputs(self, root: Op, wrapped: bool) -> Op:
        """The root comes last among the records, so every input has been met by now."""
        entry, *others = root.blocks
        entry = replace(entry, arguments=(*entry.arguments, *self.inputs.values()))
        is_fragment = wrapped or any(value.kind == "outside" for value in entry.arguments)
        return replace(root, regions=((entry, *others),), attributes=FRAGMENT if is_fragment else "")


def _with_learned_types(ops: list[Op], stand_ins: set[int]) -> list[Op]:
    """The type of an opaque op's value is a guess, until an op that MLIR did read spells it."""
    types = {value.id: value.type for op in ops for value in defined_by(op)}
    guessed = {v.id for op in ops for v in defined_by(op) if op.id in stand_ins or v.type == UNKNOWN_TYPE}
    owners = set()
    for op in ops if guessed else ():
        for operand, spelled in zip(op.operands, op.operand_types):
            if operand in guessed:
                guessed.remove(operand)
                types[operand] = spelled
                owners.add(operand)

    def retyped(values: tuple[Value, ...]) -> tuple[Value, ...]:
        return tuple(
            replace(value, type=types[value.id]) if value.id in owners else value for value in values
        )

    def completed(op: Op) -> Op:
        regions = tuple(
            tuple(replace(b, arguments=retyped(b.arguments)) for b in region) for region in op.regions
        )
        spelled = tuple(types[operand] for operand in op.operands) if op.id in stand_ins else op.operand_types
        return replace(op, results=retyped(op.results), regions=regions, operand_types=spelled)

    return [completed(op) if op.id in stand_ins or op.id == ROOT else op for op in ops]
