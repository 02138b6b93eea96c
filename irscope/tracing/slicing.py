"""Cuts a few ops of one block out of a program, as a function that stands alone."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence

from irscope.ir.aliases import aliases_above, aliases_used
from irscope.ir.captures import captured_values
from irscope.ir.lexer import renamed
from irscope.ir.ops import NONE, ROOT, Op, Value
from irscope.ir.program import Program, defined_by
from irscope.ir.symbol_table import symbols_in


def slices_around(program: Program, suspects: Sequence[Op]) -> Iterator[list[Op]]:
    """Sets of ops that may hold what went wrong at the suspects, smallest first."""
    seeds: dict[int, dict[int, Op]] = {}
    for suspect in suspects:
        for op in (suspect, *program.ancestors(suspect)):
            if op.parent == NONE or op.attribute("function_type") or not program.function_of(op):
                break
            if op.text:
                seeds.setdefault(op.block, {})[op.id] = op
    # Outer blocks first: the inside of a pad or a generic rarely stands alone.
    for block in sorted(seeds, key=lambda block: len(program.position(program.ops_in(block)[0]))):
        body = program.ops_in(block)[:-1]
        chosen, offered = dict(seeds[block]), 0
        for depth in range(5):
            if depth in (0, 1, 2, 4) and len(ops := [op for op in body if op.id in chosen]) > offered:
                offered = len(ops)
                yield ops
            chosen |= {op.id: op for op in _neighbours(program, list(chosen.values()), block)}
        if len(body) > offered:
            yield body


def minimal(ops: list[Op], still_fails: Callable[[list[Op]], bool]) -> list[Op]:
    """Drops runs of ops, then single ones, until none can go."""
    size = max(len(ops) // 2, 1)
    while True:
        start, before = 0, len(ops)
        while start < len(ops):
            rest = ops[:start] + ops[start + size :]
            if rest and still_fails(rest):
                ops = rest
            else:
                start += size
        if size == 1 and len(ops) == before:
            return ops
        size = max(min(size, len(ops)) // 2, 1)


def standalone(program: Program, ops: Sequence[Op]) -> str:
    """What the ops use becomes arguments, and what other ops used is returned."""
    inside = {each.id: each for op in ops for each in program.walk(op)}
    used = {value: program.values[value] for value in captured_values(inside.values())}
    taken = {value.name.partition("#")[0] for op in inside.values() for value in defined_by(op)}
    arguments: dict[int, str] = {}
    for value in used.values():
        name = value.name.replace("#", "_")
        while name in taken or re.match(r"%\d+\D", name):
            name = f"%in_{name[1:]}"
        taken.add(name)
        arguments[value.id] = name
    results = [
        value
        for op in ops
        for value in op.results
        if any(user.id not in inside for user in program.users(value.id))
    ]
    function = next(outer for outer in program.ancestors(ops[0]) if outer.attribute("function_type"))
    dialect = "util" if function.name == "util.func" else "func"
    types = ", ".join(value.type for value in results)
    signature = ", ".join(f"{arguments[key]}: {value.type}" for key, value in used.items())
    body = "".join(_body_text(program, op, [*used.values()], arguments) for op in ops)
    returned = f" {', '.join(value.name for value in results)} : {types}" if results else ""
    yields = f" -> ({types})" if len(results) > 1 else f" -> {types}" if results else ""
    text = f"{dialect}.func @reduced({signature}){yields} {{\n{body}  {dialect}.return{returned}\n}}\n"
    return _with_aliases(program, _in_its_surroundings(program, function, text))


def _neighbours(program: Program, ops: Iterable[Op], block: int) -> Iterator[Op]:
    for op in ops:
        producers = [program.producer(value) for inner in program.walk(op) for value in inner.operands]
        # Every op is two hops from any other by way of a shared constant.
        users = [user for value in op.results for user in program.users(value.id)] if op.operands else []
        for other in filter(None, (*producers, *users)):
            yield from (outer for outer in (other, *program.ancestors(other)) if outer.block == block)


def _body_text(program: Program, op: Op, outside: Sequence[Value], arguments: dict[int, str]) -> str:
    uses = {value for inner in program.walk(op) for value in inner.operands}
    text = renamed(
        program.text(op), {value.name: arguments[value.id] for value in outside if value.id in uses}
    )
    indent = len(text) - len(text.lstrip(" "))
    return re.sub(rf"(?m)^ {{0,{indent}}}(?=.)", "  ", text)


def _in_its_surroundings(program: Program, function: Op, text: str) -> str:
    """With the symbols that it names, any transform script, and the modules that matter."""
    inner = function
    for outer in program.ancestors(function):
        others = [op for op in program.ops_in(inner.block) if op is not inner]
        while needed := [op for op in others if _is_script(op) or op.symbol in symbols_in(text)]:
            text += "".join(program.text(op) for op in needed)
            others = [op for op in others if op not in needed]
        plain = outer.name == "builtin.module" and outer.parent == ROOT and not outer.attributes
        if outer.id != ROOT and not plain:
            text = "".join(piece.text + (text if piece.block == inner.block else "") for piece in outer.text)
        inner = outer
    return text


def _is_script(op: Op) -> bool:
    return op.name.startswith("transform.") or op.attribute("transform.with_named_sequence") is not None


def _with_aliases(program: Program, text: str) -> str:
    aliases = aliases_above([*program.children(program.root), program.root])
    used = aliases_used(text, aliases)
    return "".join(f"{name} = {body}\n" for name, body in aliases.items() if name in used) + text
