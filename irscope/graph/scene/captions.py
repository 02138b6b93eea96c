"""The words in a box and beside an edge."""

import re
from functools import lru_cache
from textwrap import wrap
from unicodedata import combining, east_asian_width

from irscope.captions.caption import Caption, number_in
from irscope.dialects.effects import is_constant
from irscope.graph.scene.overlay import Shade
from irscope.graph.scene.scene import GLYPHS, Line, Span, State, tone_of
from irscope.ir.finding import Finding
from irscope.ir.ops import ROOT, Op, Value
from irscope.ir.program import Program
from irscope.ir.traits import Trait
from irscope.support.messages import counted, ordinal

SIDES = ("lhs", "rhs")
_ONE_ROW = 30
_WIDEST = 34
_MOST_ROWS = 4
_BAR = 5
_ELIDED = "dense<…>"
_LITERAL = re.compile(r"(dense\w*)<(.*)", re.DOTALL)
_INNER_TENSOR = re.compile(r"\btensor<([\d?][^<>]*)>")
_ARGUMENTS = {"argument": "argument", "outside": "outside value", "dangling": "defined nowhere"}
_REGION_NAMES = {"scf.if": ("then", "else"), "affine.if": ("then", "else"), "scf.while": ("before", "after")}


def clipped(text: str, width: int = _WIDEST) -> str:
    """At most `width` characters that each take exactly one cell."""
    text = text[: width + 1]
    if not (text.isascii() and text.isprintable()):
        text = "".join(letter if _takes_one_cell(letter) else ascii(letter)[1:-1] for letter in text)
    return text if len(text) <= width else text[: width - 1] + "…"


def abridged(name: str, width: int = _WIDEST) -> str:
    """Cut in the middle, since the names that a compiler makes differ at their ends."""
    if len(name) > width:
        name = f"{name[: (width - 1) // 2]}…{name[len(name) - width // 2 :]}"
    return clipped(name, width)


def _unprefixed(name: str, width: int = _WIDEST) -> str:
    """A dotted name gives up its dialect first: `…dispatch.tensor.load`."""
    while len(name) > width and "." in name:
        name = "…" + name.partition(".")[2]
    return abridged(name, width)


def _takes_one_cell(letter: str) -> bool:
    return letter.isprintable() and not combining(letter) and east_asian_width(letter) not in "WF"


def plain(text: str, tone: str = "muted") -> Line:
    return Line(((clipped(text), tone),))


@lru_cache(maxsize=4096)
def short_type(type_text: str) -> str:
    """A tensor is known by its shape alone. Other types keep as much of their name as leaves room for it."""
    if type_text.startswith("tensor<") and type_text[7:8] in "0123456789?*":
        type_text = type_text[7:-1]
    elif len(type_text) > _WIDEST and type_text[0] == "!":
        name, bracket, parameters = type_text[1:].partition("<")
        parameters = bracket + _INNER_TENSOR.sub(r"\1", parameters)
        room = max(_WIDEST - 1 - len(parameters), min(len(name.rpartition(".")[2]) + 1, _WIDEST // 2))
        type_text = f"!{_unprefixed(name, room)}{parameters}"
    return clipped(type_text)


def output_labels(values: tuple[Value, ...]) -> tuple[tuple[int, str], ...]:
    if len(values) == 1:
        return ((values[0].id, short_type(values[0].type)),)
    return tuple((value.id, f"{abridged(value.label, 16)}: {short_type(value.type)}") for value in values)


def _glyphs(states: list[State]) -> tuple[Span, ...]:
    return tuple((GLYPHS[state] + " ", tone_of(state, "text")) for state in states)


def heading(op: Op, states: list[State]) -> list[Line]:
    """`%x = dialect.op`, on two rows if it is long."""
    kind: Span = ("file" if op.id == ROOT else _unprefixed(op.name), "op")
    names = list(dict.fromkeys(value.name.partition("#")[0] for value in op.results if value.name))
    if names:
        name = abridged(", ".join(names), _ONE_ROW)
        if 2 * len(states) + len(name) + len(kind[0]) + 3 <= _ONE_ROW:
            return [Line((*_glyphs(states), (name, "value"), (" = ", "muted"), kind))]
        return [Line((*_glyphs(states), (name, "value"), (" =", "muted"))), Line((kind,))]
    symbol = ((" " + abridged(op.label), "attribute"),) if op.symbol else ()
    return [Line((*_glyphs(states), kind, *symbol))]


def argument_heading(value: Value, states: list[State]) -> Line:
    return Line((*_glyphs(states), (abridged(value.label), "value"), (" " + _ARGUMENTS[value.kind], "muted")))


def literal(op: Op) -> str:
    """A constant's value, without its type."""
    text = op.attribute("value") or op.attribute("values") or op.name.rpartition(".")[2]
    text = text[:80].partition(" : ")[0]
    if dense := _LITERAL.match(text):
        inner = dense[2].removesuffix(">")
        text = inner if dense[1] == "dense" and len(inner) <= 16 else _ELIDED
    if text.startswith("0x"):
        text = number_in(op) or text
    if re.fullmatch(r"-?\d\.\d+e[+-]\d+", text):
        text = repr(float(text))
    return clipped(text, 18)


@lru_cache(maxsize=4096)
def described(name: str, title: str, details: tuple[str, ...], tone: str) -> tuple[Line, ...]:
    """A caption's rows. A title that repeats the op's name is left out."""
    titles = _wrapped(title) if title != name.rpartition(".")[2] else []
    rows = [row for detail in details for row in _wrapped(detail)]
    if len(rows) > _MOST_ROWS + 1:
        rows[_MOST_ROWS:] = ["…"]
    return (
        *(Line(((row, tone or "text"),), kind="title") for row in titles),
        *(Line(((row, "text"),), kind="detail") for row in rows),
    )


def _wrapped(text: str) -> list[str]:
    """A reshape breaks at its arrow."""
    if len(text) <= _WIDEST - 2:
        return [clipped(text)] * bool(text)
    source, arrow, result = text.partition(" → ")
    parts = (source, "→ " + result) if arrow else (text,)
    rows = (wrap(part, _ONE_ROW, subsequent_indent=" ", break_on_hyphens=False) for part in parts)
    return [clipped(row) for part in rows for row in part]


def shade_line(shade: Shade) -> Line:
    """A bar says in any terminal what the fill says in colour."""
    full = max(round(shade.weight * _BAR), shade.weight > 0)
    return Line((("█" * full + "░" * (_BAR - full), "warning"), (" " + clipped(shade.label, 24), "text")))


def place_words(verb: str, op: Op, has_moved: bool = False) -> str:
    """An op that a step wrote has the line of the one that it replaced."""
    is_new = not (op.text and op.text[0].line)
    return f"{verb} in a new op at" if is_new else f"{verb} {'moved from' if has_moved else 'at'}"


def place_line(words: str, lines: list[int]) -> Line:
    """`uses %x at line 3`. A chip keeps the last span."""
    numbers = ", ".join(map(str, sorted(set(lines))))
    place = clipped(f"line{'s' * (',' in numbers)} {numbers}", 20)
    return Line(((words + " ", "error"), (place, "error")), kind="place")


def details(program: Program, op: Op) -> list[Line]:
    """What tells this op from others of its name."""
    lines = []
    if is_constant(op):
        lines.append(plain(literal(op), "number"))
    if op.name.endswith("call") and (callee := op.attribute("callee")):
        lines.append(plain(abridged(callee), "attribute"))
    if op.successors:
        blocks = (program.blocks.get(block) for block in op.successors)
        lines.append(plain("→ " + ", ".join(block.label for block in blocks if block)))
    if op.opaque:
        lines.append(plain("unchecked", "warning"))
    return lines


def folded_summary(program: Program, op: Op) -> Line:
    """A short body by its ops' names, such as `mulf addf`; a long one by its size."""
    bodies = [program.ops_in(block.id) for block in op.blocks]
    size = sum(map(len, bodies))
    if 0 < size <= 8:
        names = [inner.name.rpartition(".")[2] for body in bodies for inner in body if inner.text]
        listed = " ".join([name for name in names if name != "yield"] or names)
        if 0 < len(listed) <= 24:
            return plain(f"▸ {listed}")
    return plain(f"▸ {counted(size, 'op')}")


def inline_operand(program: Program, op: Op, role: str) -> Line:
    """`◦ %zero = 0.0 (padding)`: an operand that is drawn inside its user."""
    operands = program.operands(op)
    if operands:
        text = f"all {literal(program.ops[operands[0].op])}"
    else:
        text = literal(op) if is_constant(op) else "empty"
    spans: tuple[Span, ...] = (("◦ ", "muted"), (abridged(op.result.label, 18), "value"))
    if text == _ELIDED:
        spans += ((": ", "muted"), (short_type(op.result.type), "type"))
    else:
        spans += ((" = ", "muted"), (text, "number"))
    spans += ((f" ({role})", "muted"),) * bool(role)
    return Line(spans, (op.id, *(value.op for value in operands)), op.result.id, stands_for=1)


def operand_labels(op: Op, roles: list[str], caption: Caption) -> list[str]:
    """Edges arrive in any order, so operands that no role tells apart are labelled by their place."""
    roles = list(caption.roles) if len(caption.roles) == len(roles) else roles
    if roles and caption.overwritten == tuple(range(1, len(roles))) != () and roles[0] in ("a", "ins"):
        return ["", *roles[1:]]
    if roles.count("") > 1 and not op.has(Trait.COMMUTATIVE):
        places = SIDES if len(roles) == 2 and op.results else [ordinal(i) for i in range(len(roles))]
        roles = [role or place for role, place in zip(roles, places)]
    return [clipped(role, 14) for role in roles]


def fault_role(finding: Finding, value: Value, spelled: str, is_later: bool) -> str:
    """What is wrong with an edge, in a word or two."""
    if value.kind == "dangling":
        return "undefined"
    if is_later:
        return "defined later"
    if spelled != value.type:
        return f"used as {short_type(spelled)}"
    return finding.kind


def region_title(owner: Op, region: int | None = None) -> str:
    """`scf.if %r else` or `func.func @f`."""
    words = [_unprefixed(owner.name)]
    if owner.label != owner.name:
        words.append(abridged(owner.label))
    if region is not None and len(owner.regions) > 1:
        names = _REGION_NAMES.get(owner.name, ())
        words.append(names[region] if region < len(names) else f"region {region}")
    return " ".join(words)
