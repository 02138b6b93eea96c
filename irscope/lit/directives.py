"""Reads CHECK lines with the `filecheck` package, and marks those that it would read otherwise than LLVM."""

import argparse
import io
import re
import warnings
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import NoReturn

from filecheck.compiler import compile_uops
from filecheck.error import CheckError, ParseError
from filecheck.ops import RE, Capture, CheckOp, Literal, Subst, UOp
from filecheck.options import Options
from filecheck.parser import Parser

Variables = dict[str, str | int]
_SUFFIX = r"(-(DAG|COUNT-\d+|NOT|EMPTY|NEXT|SAME|LABEL))?(\{LITERAL})?:"
_NEVER = re.compile("(?!)")
_BLANKS = re.compile("[ \t]+")
_BRACKET = r"\[\^?\]?(?:\[:\w+:\]|[^\]])*\]"
_REGEX_TOKEN = re.compile(rf"\\.|{_BRACKET}|[*+?}}][*+?]|\(\?|.")
_ALTERNATIVES = re.compile(r"[\w ]+(?:\|[\w ]+)+")


class Unsupported(Exception):
    """irscope cannot tell what FileCheck would say."""


class _Arguments(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise Unsupported(f"FileCheck's arguments: {message}")


@dataclass
class Directive:
    op: CheckOp
    unsupported: str = ""

    @property
    def defines(self) -> list[str]:
        return re.findall(r"\[\[#?(?:[^\]:]*,)?\s*(\$?\w+):", self.op.arg)

    def compiled(self, variables: Variables, options: Options) -> tuple[re.Pattern[str], dict[str, int]]:
        """Its regex, and the group of each variable that it defines. Raises Unsupported and CheckError."""
        if self.unsupported:
            raise Unsupported(self.unsupported)
        # For CHECK-NEXT the package takes the last match on the line, where LLVM takes the first.
        op = replace(self.op, name="CHECK")
        with warnings.catch_warnings(action="ignore"):
            try:
                pattern, captures = compile_uops(op, variables, options)
            except CheckError as error:
                if all(name in variables or name in self.defines for name in self.uses):
                    raise Unsupported("the filecheck package cannot read its regex") from error
                raise
        return pattern, {name: group for name, (group, _) in captures.items()}

    @property
    def uses(self) -> list[str]:
        return [each.variable for each in self.op.uops if isinstance(each, Subst)]


@dataclass
class CheckFile:
    options: Options
    directives: list[Directive]
    implicit_nots: list[Directive] = field(default_factory=list)
    unused_prefixes: list[str] = field(default_factory=list)
    """FileCheck fails for these."""

    def canonical(self, text: str) -> str:
        text = text.replace("\r\n", "\n")
        return text if self.options.strict_whitespace else _BLANKS.sub(" ", text)


def read_check_file(text: str, arguments: Sequence[str]) -> CheckFile:
    """Raises Unsupported."""
    given = _arguments(arguments)
    prefixes = ",".join(given.check_prefix or ["CHECK"]).split(",")
    comments = ",".join(given.comment_prefixes or ["COM,RUN"]).split(",")
    options = Options("", check_prefixes=prefixes, variables=dict(each.split("=", 1) for each in given.D))
    for name in ("strict_whitespace", "match_full_lines", "enable_var_scope", "allow_empty"):
        setattr(options, name, getattr(given, name))
    checks = CheckFile(options, [])
    # The package's own patterns take `A1CHECK:` for a directive, and any line with `RUN` or `COM` for none.
    names, ignored = ("|".join(map(re.escape, each)) for each in (prefixes, comments))
    start = re.compile(rf"(?<![\w-])(?:(?:{ignored}):|(?P<directive>{names}){_SUFFIX})")
    whole = re.compile(rf"()({names}){_SUFFIX}(.*)")

    def directive(line: str, number: int) -> Directive:
        try:
            op = next(Parser(options, io.StringIO(line), whole, _NEVER, number - 1))
            if not op.is_literal:
                op.uops = [each for uop in op.uops for each in _as_llvm_reads(uop)]
                _refuse_stray_brackets(op.uops)
            return Directive(op)
        except (ParseError, ValueError, Unsupported) as error:
            why = f"FileCheck may reject it: {error.message}" if isinstance(error, ParseError) else str(error)
            head, _, rest = line.partition(":")
            prefix = next(each for each in sorted(prefixes, key=len, reverse=True) if head.startswith(each))
            return Directive(CheckOp(prefix, "CHECK", rest.strip(), number, []), why)

    for number, line in enumerate(checks.canonical(text).split("\n"), 1):
        if (found := start.search(line)) and found["directive"]:
            checks.directives.append(directive(line[found.start() :], number))
    checks.implicit_nots = [directive(f"{prefixes[0]}-NOT: {each}", 0) for each in given.implicit_check_not]
    used = {each.op.prefix for each in checks.directives}
    if not (used and given.allow_unused_prefixes != "false") and not (checks.implicit_nots and not used):
        checks.unused_prefixes = [each for each in prefixes if each not in used]
    return checks


def _arguments(arguments: Sequence[str]) -> argparse.Namespace:
    parser = _Arguments(add_help=False, allow_abbrev=False)
    parser.add_argument("file", choices=["%s"])
    parser.add_argument("--check-prefix", "--check-prefixes", action="append")
    for name in ("comment-prefixes", "implicit-check-not", "D", "dump-input", "dump-input-context"):
        parser.add_argument(f"--{name}", action="append", default=[])
    for name in ("strict-whitespace", "match-full-lines", "enable-var-scope", "allow-empty", "v", "vv"):
        parser.add_argument(f"--{name}", action="store_true")
    parser.add_argument("--allow-unused-prefixes", default="false", choices=["true", "false"])
    words = [re.sub(r"^--?(D(?!=))?", lambda dash: "--D=" if dash[1] else "--", word) for word in arguments]
    given = parser.parse_args(
        [f"{word}=true" if word == "--allow-unused-prefixes" else word for word in words]
    )
    if any("=" not in each or each.startswith("#") for each in given.D):
        raise Unsupported("the filecheck package has no numeric variables")
    if not re.fullmatch(r"[\w-]+(,[\w-]+)*", ",".join(given.check_prefix or ["CHECK"])):
        raise Unsupported("FileCheck's arguments: a prefix is not a name")
    return given


def _as_llvm_reads(uop: UOp) -> list[UOp]:
    match uop:
        case Literal():
            return [uop]
        case Subst():
            # A reference to a group must not run into a digit after it.
            return [uop, RE(".{0}")]
        case RE(content):
            return [RE(_python_regex(content))]
        case Capture(name, pattern, mapper) if mapper is str:
            return [Capture(name, _python_regex(pattern), mapper)]
    raise Unsupported("the filecheck package has no numeric expressions")


def _python_regex(posix: str) -> str:
    """What the package leaves untranslated. It counts groups by `(`, so others are written as codes."""

    def token(found: re.Match[str]) -> str:
        text = found[0]
        if text == "(":
            return ".{0}("
        if text[0] == "[" and len(text) > 1:
            # In POSIX a backslash in brackets stands for itself. The package itself writes \n, \s and \t.
            return re.sub(r"\\(?![nst])", r"\\\\", text).replace("(", r"\x28")
        if len(text) > 1 and (text[0] != "\\" or text[1].isalnum()):
            raise Unsupported(f"LLVM's regexes and Python's differ on {text}")
        return r"\x28" if text == r"\(" else text

    for group in _ALTERNATIVES.findall(posix):
        words = group.split("|")
        if any(later.startswith(word) for at, word in enumerate(words) for later in words[at + 1 :]):
            raise Unsupported(f"LLVM takes the longest of {group}, and Python the first")
    return _REGEX_TOKEN.sub(token, posix)


def _refuse_stray_brackets(uops: list[UOp]) -> None:
    """The package takes `[[0, 1]]` for text."""
    for uop, following in zip(uops, [*uops[1:], None]):
        stray = r"\[\[[^\[]" if isinstance(following, Capture | Subst) else r"\[\[(?!\[)"
        if isinstance(uop, Literal) and re.search(stray, uop.content):
            raise Unsupported("FileCheck may reject it: `[[` starts a variable")
