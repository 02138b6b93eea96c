"""Writes a lit test whose CHECK lines capture the names of values, blocks and aliases, as LLVM's tests do."""

import re
import shlex
from collections import Counter
from collections.abc import Iterator, Sequence

from irscope.ir.lexer import ALIAS_USE, BLOCK_NAME, STRING, VALUE_NAME, split_top_level
from irscope.support.messages import without_controls

_LIT_WORD = re.compile(r"\b(RUN|CHECK[\w-]*|COM|REQUIRES|XFAIL|UNSUPPORTED|DEFINE|REDEFINE|END)(?=[:.{])")
_STRING_OR_COMMENT = re.compile(rf"{STRING}|(^[ \t]*//.*\n|[ \t]*//.*)", re.MULTILINE)
_TOKEN = re.compile(rf"({STRING})|({VALUE_NAME}|{BLOCK_NAME}|(?<![\w]){ALIAS_USE})")
_ALIAS = re.compile(rf"({ALIAS_USE}) = ")
_FUNCTION = re.compile(r"\s*\w+\.func [\w ]*@[^(]*\(")
_OP = re.compile(r"= \"?(?:\w+\.)*(\w+)")
_SPECIAL = re.compile(r"\[(?=\[)|\{(?=\{)|[\[{]$")
_LONGEST_LINE = 400
"""Of a longer stretch without a name, such as a large constant, only the ends are checked."""


def command_line(words: Sequence[str]) -> str:
    """For a RUN line, in which lit would take `%` for a substitution."""
    return shlex.join(words).replace("%", "%%").replace("\n", " ")


def lit_test(command: str, given: str, output: str | None, comment: str = "") -> str:
    """`command` reads `%s`. With an `output`, it is piped to FileCheck, which then expects just that."""
    parts = [f"// RUN: {command}{'' if output is None else ' | FileCheck %s'}"]
    if comment:
        lines = _LIT_WORD.sub(lambda word: word[0].lower(), comment).splitlines()
        parts.append("\n".join(f"// {line}".rstrip() for line in lines))
    if output is not None:
        parts.append("\n".join(check_lines(output)))
    return without_controls("\n\n".join(parts)) + f"\n\n{_code(given)}\n"


def line_in_test(test: str, given: str, line: int) -> int:
    """Where a line of the input stands in its test."""
    return test.count("\n") - _code("\n".join(given.split("\n")[line - 1 :])).count("\n")


def _code(given: str) -> str:
    """Without its comments: they may hold directives, which lit and FileCheck would obey."""
    return _STRING_OR_COMMENT.sub(lambda found: "" if found[1] else _disarmed(found[0]), given).strip("\n")


def _disarmed(string: str) -> str:
    """The same string to MLIR, with the first letter of a directive as an escape."""
    return _LIT_WORD.sub(lambda word: f"\\{ord(word[0][0]):02X}{word[0][1:]}", string)


def check_lines(output: str) -> Iterator[str]:
    """For IR as a tool prints it. They hold with and without `--enable-var-scope`."""
    names, follows = _Names(), False
    lines = [line.rstrip() for line in output.partition("\n{-#")[0].split("\n")]
    code = [index for index, line in enumerate(lines) if line and not _ALIAS.match(line)]
    # The check of an inner module would match the outer, if that had none.
    if len(code) > 2 and lines[code[0]] == "module {" and not lines[code[1]].lstrip().startswith("module"):
        lines[code[0]] = lines[code[-1]] = ""
    for line in lines:
        if not line.strip():
            follows = False
        elif _ALIAS.match(line):
            yield _directive("CHECK-DAG", names.captured(line))
        elif head := _FUNCTION.match(line):
            names.forget_values()
            yield _directive("CHECK-LABEL", _literal(head[0]))
            indent, rest = " " * (len(line) - len(line.lstrip()) + 4), line[head.end() :]
            parts = _arguments(rest)
            yield from (_directive("CHECK-SAME", indent + names.captured(part)) for part in parts)
            follows = True
        else:
            yield _directive("CHECK-NEXT" if follows else "CHECK", names.captured(line))
            follows = True
        names.after(line)


def _arguments(rest: str) -> list[str]:
    """The rest of a signature, an argument a line."""
    parts = [f", {part}" if part[:1] != "%" else f"\n{part}" for part in split_top_level(rest)]
    joined = "".join(parts).removeprefix(", ").replace("\n", ",\n").removeprefix(",\n")
    return joined.split("\n") if joined.replace("\n", " ") == rest else [rest]


def _directive(kind: str, text: str) -> str:
    return f"// {kind + ':':<13}{text}"


def _literal(text: str) -> str:
    """Text that may stand before a variable, with no `[[` or `{{` in it."""
    return _SPECIAL.sub(lambda mark: "{{\\" + mark[0] + "}}", text)


class _Names:
    """A name is defined where it first stands in its region, since a printer reuses names only after that."""

    def __init__(self) -> None:
        self._scopes: list[dict[str, str]] = [{}]
        self._counts: Counter[str] = Counter()
        self._opened: dict[str, str] = {}
        """The names that the last line defined for the region that it opens."""

    def forget_values(self) -> None:
        self._counts = Counter({stem: count for stem, count in self._counts.items() if stem[0] == "$"})

    def after(self, line: str) -> None:
        if line.endswith("{"):
            self._scopes.append(self._opened)
        else:
            self._scopes[-1].update(self._opened)
        self._opened = {}

    def captured(self, line: str) -> str:
        if line.lstrip().startswith("}") and len(self._scopes) > 1:
            self._scopes.pop()
        op = _OP.search(line)
        results = op.start() if op and line.lstrip().startswith("%") and "(" not in line[: op.start()] else 0
        pieces, done = [], 0
        for token in _TOKEN.finditer(line):
            name = token[2]
            if not name:
                continue
            known = next((scope[name] for scope in (self._opened, *self._scopes) if name in scope), None)
            is_result = token.start() < results
            if name[0] in "#!" and not known and not (token.start() == 0 and _ALIAS.match(line)):
                continue
            pieces.append(self._text(line[done : token.start() + 1]))
            done = token.end()
            if known and not is_result:
                pieces.append(f"[[{known}]]")
                continue
            variable = self._fresh(name, op[1] if op and is_result else "")
            (self._scopes[-1] if is_result else self._opened)[name] = variable
            # `.+` would take too much where a line has several names.
            is_only = is_result and "," not in line[:results] and ":" not in line[:results]
            letters = "a-z0-9_" if re.fullmatch("[a-z0-9_]+", name[1:]) else "-$.a-zA-Z0-9_"
            pieces.append(f"[[{variable}:{'.+' if is_only else f'[{letters}]+'}]]")
        return "".join([*pieces, self._text(line[done:], is_last=True)])

    @staticmethod
    def _text(text: str, is_last: bool = False) -> str:
        if len(text) > _LONGEST_LINE:
            return _literal(text[:80]) + "{{.*}}" + _literal(text[-40:] + " ")[:-1]
        return _literal(text + " ")[:-1] if is_last else _literal(text)

    def _fresh(self, name: str, op: str) -> str:
        stem = re.sub(r"\W", "_", name[1:], flags=re.ASCII).upper()
        if stem[0].isdigit():
            stem = op.upper() or "VAL"
        # A label ends the scope of variables without a `$`.
        stem = "$" * (name[0] in "#!") + stem
        self._counts[stem] += 1
        while self._counts[stem] > 1 and self._counts[numbered := f"{stem}_{self._counts[stem] - 1}"]:
            self._counts[stem] += 1
        if self._counts[stem] > 1:
            self._counts[numbered] += 1
            return numbered
        return stem
