"""The text of one IR dump: finding it among noise, and the op that it shows."""

import re
from functools import lru_cache
from typing import NamedTuple

from irscope.ir.aliases import expand_aliases
from irscope.ir.lexer import ALIAS_NAME, SYMBOL_NAME
from irscope.parser.pastes.lines import DIAGNOSTIC, TIMESTAMP

_OUTER_LINE = re.compile(r"\n([^\s].*)")
_OP = re.compile(r'(?:%\S+ = )?(?:"([\w.]+)"\(|(module|\w+\.[\w.]+)(?= |$))')
_ALIAS = re.compile(rf"^({ALIAS_NAME}) = (.*)\n?", re.MULTILINE)
_NAMED = re.compile(rf'sym_name = "([^"]*)"|^[^({{]*?({SYMBOL_NAME})')
_TIMESTAMP = re.compile(f"\n{TIMESTAMP}")
_NAMESPACE = re.compile(r"\(anonymous namespace\)::|\{anonymous\}::|\bmlir::(?:iree_compiler::)?")
_LEFT_OUT = r"\b(?:truncated|omitted|elided|skipped|snip)\b"
_TEXT = r"\b(?:lines?|bytes|characters|[KM]i?B|output|log|rest|ops|body)\b|\.\.\.|…"
_ELISION = re.compile(
    rf"\W*(?:\.\.\.|…|{_LEFT_OUT})\W*$|(?!{DIAGNOSTIC})(?=.{{0,80}}{_LEFT_OUT}).{{0,80}}(?:{_TEXT})",
    re.IGNORECASE,
)
"""What a CI service or a person puts in place of the lines that they leave out."""
_MODULE = "builtin.module"


class Owner(NamedTuple):
    """The op that a dump shows."""

    op: str
    symbol: str

    @property
    def is_module(self) -> bool:
        return self.op == _MODULE

    @property
    def is_function(self) -> bool:
        return self.op.endswith("func")


def ir_in(body: str) -> str:
    """The first op in what follows a banner, with its aliases. Empty if there is none, or only part of it."""
    body = "\n" + body.replace("\r\n", "\n")
    body = _TIMESTAMP.sub("\n", body) if _TIMESTAMP.match(body) else body
    parts: list[str] = []
    start, closed, last_location = None, False, -1
    # A printed op's inner lines are indented, so only the others need looking at.
    for line in _OUTER_LINE.finditer(body):
        text = line[1]
        if start is None:
            # Locations follow the op, and debug info is among them. A blank line ends the dump.
            is_among_locations = line.start() == last_location
            if _ALIAS.match(text) and (not closed or text.startswith("#loc") or is_among_locations):
                parts.append(line[0])
                last_location = line.end()
            elif closed:
                if text == "{-#" and (end := body.find("\n#-}", line.end())) >= 0:
                    parts.append(body[line.start() : end + 4])
                break
            elif _OP.match(text) and (text.endswith("{") or _NAMED.search(text)):
                parts.append(line[0])
                start, closed = (line.end(), False) if text.endswith("{") else (None, True)
            continue
        if text[0] not in "^}" and _ELISION.match(text):
            return ""
        parts.append(body[start : line.end() if text[0] in "^}" else line.start()])
        start = line.end()
        if text[0] == "}" and not text.endswith("{"):
            start, closed, last_location = None, True, line.end() if "loc(#" in text else -1
    return "".join(parts)[1:] + "\n" if closed else ""


def owner_of(text: str) -> Owner:
    """Of a dump's IR, or of one op in it."""
    start = 0
    while alias := _ALIAS.match(text, start):
        start = alias.end()
    head = text[start : text.find("\n", start)].lstrip()
    op, named = _OP.match(head), _NAMED.search(head)
    name = (op[1] or op[2]) if op else ""
    return Owner(_MODULE if name == "module" else name, (named[2] or f"@{named[1]}") if named else "")


def without_aliases(text: str) -> str:
    """MLIR prints aliases for a whole module, and none for a part of one."""
    if not text.startswith(("#", "!")):
        return text
    aliases = {name: body for name, body in _ALIAS.findall(text) if not body.startswith("loc(")}
    return expand_aliases(_ALIAS.sub(lambda line: "" if line[1] in aliases else line[0], text), aliases)


@lru_cache(maxsize=4096)
def short_name(name: str) -> str:
    """A pass's or a pattern's C++ name, without the namespaces that all of them share."""
    return _NAMESPACE.sub("", name)
