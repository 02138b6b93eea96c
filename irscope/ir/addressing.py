"""How a step or `--at` names an op: `%x`, `12`, `tensor.pad`, `@f`, `@f %x` or `@f 12`.

Where even that fits several ops, `%x~2` or `12~2` is the second of them in the text.
"""

import re
from collections.abc import Iterable
from itertools import islice

from irscope.ir.attributes import unquoted
from irscope.ir.lexer import BARE_ID, STRING, VALUE_USE
from irscope.ir.ops import ROOT, Op, Value
from irscope.ir.program import Program, defined_by
from irscope.support.errors import UserError

_ADDRESS = re.compile(
    rf"(?:@({STRING}|[^\s\"%]+))?\s*(?:({VALUE_USE}|\d{{1,12}}|[a-z_]\w*\.[\w.]+)(?:~([1-9]\d{{0,8}}))?)?"
)
_BARE_SYMBOL = re.compile(BARE_ID)


def find_op(program: Program, text: str) -> Op:
    """The op that `text` names; of several on one line, the first. Raises UserError."""
    return find_ops(program, text)[0]


def find_ops(program: Program, text: str) -> list[Op]:
    """The op that `text` names, or all those on its line. Raises UserError."""
    match = _ADDRESS.fullmatch(text.strip())
    if not match or not match[0]:
        raise UserError(
            f"'{text}' does not name an op: write %name, a line or an op's name, with @function before it"
        )
    symbol, target, rank = match[1] and unquoted(match[1]), match[2], match[3]
    found = _candidates(program, symbol, target)
    if not found:
        if symbol and not _candidates(program, symbol, None):
            raise UserError(f"there is no function @{match[1]}")
        kind = "value " if target.startswith("%") else "op on line " * target.isdigit()
        raise UserError(f"there is no {kind}{target}" + (f" in @{match[1]}" if symbol else ""))
    if rank:
        if int(rank) > len(found):
            raise UserError(f"there is no {text}: only {len(found)} fit {target}")
        return [found[int(rank) - 1]]
    if len(found) > 1 and target and target.startswith("%"):
        choices = ", ".join(address(program, op) for op in found[:3]) + (", ..." if found[3:] else "")
        raise UserError(f"{target} names {len(found)} values: write one of {choices}")
    return found


def is_address(text: str) -> bool:
    return bool(text.strip() and _ADDRESS.fullmatch(text.strip()))


def line_in(text: str) -> int | None:
    """The line number, if `text` names an op by one."""
    match = _ADDRESS.fullmatch(text.strip())
    return int(match[2]) if match and match[2] and match[2].isdigit() else None


def address(program: Program, op: Op) -> str:
    """The shortest text that `find_op` reads as this op."""
    op = program.written(op)
    function = program.function_of(op)
    symbol = function.symbol if function else None
    prefix = "" if symbol is None else f"@{_spelled(symbol)} "
    if function and function.id == op.id and _candidates(program, symbol, None) == [op]:
        return prefix.strip()
    target = op.label if op.label.startswith("%") else str(op.line)
    if symbol and target.startswith("%") and program.count_named(target) > 1:
        rivals, target = _candidates(program, symbol, target), prefix + target
    else:
        rivals = _candidates(program, None, target)
    return target if len(rivals) <= 1 else f"{target}~{[rival.id for rival in rivals].index(op.id) + 1}"


def _spelled(symbol: str) -> str:
    if _BARE_SYMBOL.fullmatch(symbol):
        return symbol
    return '"' + re.sub(r'["\\\x00-\x1f]', lambda mark: f"\\{ord(mark[0]):02X}", symbol) + '"'


def _candidates(program: Program, symbol: str | None, target: str | None) -> list[Op]:
    if target is None:
        found = program.with_symbol(symbol or "")
    elif target.startswith("%"):
        found = _within(program, _definers(program, symbol, target), symbol)
    elif not target.isdigit():
        found = _within(program, [op for op in program.ops.values() if op.name == target], symbol)
    else:
        found = _within(program, _on_line(program, int(target)), symbol)
    return sorted(found, key=program.position) if len(found) > 1 else found


def _definers(program: Program, symbol: str | None, name: str) -> list[Op]:
    inside = (op for function in program.with_symbol(symbol or "") for op in program.walk(function))
    values = namesakes(program, name, inside) if symbol else program.values_named(name)
    return [program.ops[owner] for owner in {value.op for value in values}]


def namesakes(program: Program, name: str, ops: Iterable[Op]) -> list[Value]:
    """The values called `name` that these ops define, and perhaps others so called.

    Thousands of small functions use the same names: then the ops are the shorter list to search.
    """
    count, spellings = program.count_named(name), (name, f"{name}#0")
    if count > 1 and len(few := list(islice(ops, count))) < count:
        return [value for op in few for value in defined_by(op) if value.name in spellings]
    return program.values_named(name)


def _within(program: Program, ops: list[Op], symbol: str | None) -> list[Op]:
    if symbol is None:
        return ops
    return [op for op in ops if (function := program.function_of(op)) and function.symbol == symbol]


def _on_line(program: Program, line: int) -> list[Op]:
    """The ops that start on a line, or else the one whose text runs over it."""
    starting = [op for op in program.ops.values() if op.line == line and op.text and op.id != ROOT]
    return starting or [
        op
        for op in program.ops.values()
        if op.id != ROOT
        and any(0 < piece.line <= line < piece.line + piece.text.count("\n") for piece in op.text)
    ]
