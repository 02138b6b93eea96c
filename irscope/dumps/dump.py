"""The text of one IR dump: finding it among noise, and the op that it shows."""

import re
from typing import NamedTuple

from irscope.ir.lexer import STRING

_SYMBOL = rf"@(?:[\w$.-]+|{STRING})"
_OUTER_LINE = re.compile(r"\n([^\s].*)")
_OP = re.compile(r'(?:%\S+ = )?(?:"([\w.]+)"\(|(module|\w+\.[\w.]+)(?= |$))')
_ALIAS = re.compile(r"^([#!][\w$.-]+) = (.*)\n?", re.MULTILINE)
_ALIAS_USE = re.compile(r"[#!][\w$.-]+")
_NAMED = re.compile(rf'sym_name = "([^"]*)"|^[^({{]*?({_SYMBOL})')
_TIMESTAMP = re.compile(r"\n\[?\d{4}-\d\d-\d\dT[\d:.]+Z\]? ?")
"""What a CI service puts before each line."""
_ELISION = re.compile(
    r"\W*(?:\.\.\.|…)\W*$|.{0,80}\b(?:truncated|omitted|elided|skipped|snip)\b", re.IGNORECASE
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
    start, closed = None, False
    # A printed op's inner lines are indented, so only the others need looking at.
    for line in _OUTER_LINE.finditer(body):
        text = line[1]
        if start is None:
            if _ALIAS.match(text) and (not closed or text.startswith("#loc")):
                parts.append(line[0])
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
            start, closed = None, True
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


def indented(text: str, indent: str) -> str:
    return "".join(indent + line if line.strip() else line for line in text.splitlines(keepends=True))


def without_aliases(text: str) -> str:
    """MLIR prints aliases for a whole module, and none for a part of one."""
    if not text.startswith(("#", "!")):
        return text
    aliases: dict[str, str] = {}

    def expanded(piece: str) -> str:
        return _ALIAS_USE.sub(lambda use: aliases.get(use[0], use[0]), piece)

    for name, value in _ALIAS.findall(text):
        if not value.startswith("loc("):
            aliases[name] = expanded(value)
    return expanded(_ALIAS.sub(lambda line: "" if line[1] in aliases else line[0], text))
