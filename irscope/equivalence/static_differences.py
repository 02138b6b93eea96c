"""Differences that no run can show: in opaque ops, the aliases they use, and ops outside any function."""

import re
from collections import Counter
from collections.abc import Hashable, Iterator, Sequence, Set
from itertools import takewhile

from irscope.equivalence.slicing.context import is_foreign
from irscope.ir.aliases import aliases_above, aliases_used
from irscope.ir.lexer import NAME, without_comments
from irscope.ir.operation_equivalence import operation_key
from irscope.ir.ops import ROOT, Op
from irscope.ir.program import Program

_LOCAL_NAME = re.compile(f"[%^]{NAME}")
_NO_BEHAVIOUR = ("builtin.module", "transform.")


def opaque_aliases(program: Program) -> dict[str, str]:
    """The aliases that opaque ops use, directly or not. All other ops hold what theirs stand for."""
    if not program.opaque_count:
        return {}
    defined = aliases_above(program.ops.values())
    used = aliases_used(" ".join(_own_text(op) for op in program.ops.values() if op.opaque), defined)
    return {name: _tokens(body) for name, body in defined.items() if name in used}


def is_never_run(program: Program, op: Op) -> bool:
    """Whether it may mean something to other programs, though no function holds it and no run takes it."""
    if op.id == ROOT or op.is_function or op.name.startswith(_NO_BEHAVIOUR):
        return False
    is_in_fragment = not op.symbol and (op.operands or op.results or not is_foreign(op))
    if is_in_fragment or (op.is_private and not op.opaque):
        return False
    return op.parent == ROOT or (op.parent in program.ops and program.ops[op.parent].name == "builtin.module")


def static_difference(
    before: Program, after: Program, run: Sequence[Set[int]] = (set(), set())
) -> str | None:
    """`run` holds the ops of each side that runs have taken into account after all."""
    old, new = opaque_aliases(before), opaque_aliases(after)
    if name := next((name for name in old | new if old.get(name) != new.get(name)), None):
        return f"{name} differs, and an op whose syntax is not known uses it"
    sides = [
        [(key, op) for key, op in _never_run(program) if op.opaque or op.id not in own]
        for program, own in zip((before, after), run)
    ]
    counts = [Counter(key for key, _ in side) for side in sides]
    op = next((op for key, op in sides[1] + sides[0] if counts[0][key] != counts[1][key]), None)
    if op is None:
        return None
    return f"the {op.name}{f' on line {op.line}' if op.line else ''} differs, and cannot be run"


def _never_run(program: Program) -> Iterator[tuple[Hashable, Op]]:
    for op in program.ops.values():
        if op.opaque:
            yield _own_text(op), op
        elif is_never_run(program, op):
            inside = takewhile(lambda inner: not inner.is_function, program.walk(op))
            yield tuple(map(operation_key, inside)), op


def _own_text(op: Op) -> str:
    """With its values numbered in order of appearance, since their names mean nothing."""
    numbers: dict[str, int] = {}
    text = _tokens("".join(piece.text for piece in op.text))
    return _LOCAL_NAME.sub(lambda name: f"%{numbers.setdefault(name[0], len(numbers))}", text)


def _tokens(text: str) -> str:
    return " ".join(without_comments(text).split())
