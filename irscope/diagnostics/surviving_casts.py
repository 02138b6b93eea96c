"""Names the ops that keep a dialect conversion's casts alive."""

from typing import Literal

from irscope.ir.finding import Finding
from irscope.ir.ops import Op
from irscope.ir.program import Program
from irscope.support.lazy_regex import regex
from irscope.support.messages import counted

CAST = "builtin.unrealized_conversion_cast"
_TARGET_TYPE = regex(r"!(?:llvm|spirv|emitc|vm)\.")
_PLAIN_TYPE = regex(r"(?:vector<\[?\d+\]?x)?(?:i|f|bf)\d+>?")


def has_casts(text: str) -> bool:
    return "unrealized_conversion_cast" in text


def leaves_casts(pass_name: str, text: str) -> bool:
    """Whether it is the pass that should remove them all, and its output has one."""
    return "ReconcileUnrealizedCasts" in pass_name and has_casts(text)


def surviving_casts(program: Program, severity: Literal["warning", "note"]) -> tuple[Finding, ...]:
    """A finding at each op that was left unconverted, and a note at each of its casts."""
    walk = list(program.walk())
    from_end = {op.id: len(walk) - index for index, op in enumerate(walk)}
    kept: dict[int, list[Op]] = {}
    for cast in (op for op in walk if op.name == CAST and op.operands and op.results):
        for key in _keepers(program, cast):
            kept.setdefault(key, []).append(cast)
    findings = []
    for key, casts in kept.items():
        keeper = program.ops[key]
        name = keeper.described
        message = (
            f"{name} was not converted, and keeps {counted(len(casts), 'unrealized conversion cast')} alive"
        )
        lines = [f"{cast.label} casts {cast.operand_types[0]} to {cast.result.type}." for cast in casts[:4]]
        lines.append(f"Run a pass that converts or expands {keeper.name} before the casts are reconciled.")
        why = "\n".join(lines)
        findings.append(
            Finding("cast", severity, key, message, why, role="unconverted", from_end=from_end[key])
        )
        findings += (
            Finding("cast", "note", op.id, f"{name} keeps this cast alive", from_end=from_end[op.id])
            for op in casts
        )
    return tuple(findings)


def _keepers(program: Program, cast: Op) -> list[int]:
    """The ops on the side of a chain of casts that still has the earlier type."""
    source, seen = program.values[cast.operands[0]], {cast.id}
    while (maker := program.producer(source.id)) and maker.name == CAST and maker.operands:
        if maker.id in seen:
            return []
        seen.add(maker.id)
        source = program.values[maker.operands[0]]
    users = [user.id for value in cast.results for user in program.users(value.id) if user.name != CAST]
    if not users or source.type == cast.result.type:
        return []
    rise = _level(cast.result.type) - _level(source.type)
    return list(dict.fromkeys([source.op] * (rise <= 0) + users * (rise >= 0)))


def _level(type_text: str) -> int:
    """Conversions lower a type: from tensors, to memrefs and the like, to plain numbers or a target's."""
    if _TARGET_TYPE.match(type_text):
        return 0
    if _PLAIN_TYPE.fullmatch(type_text):
        return 1
    return 2 if type_text.startswith(("memref", "index", "vector")) else 3 if type_text[0] != "!" else 4
