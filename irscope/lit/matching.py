"""FileCheck's answer for each case of a file.

The `filecheck` package reads the directives and compiles their patterns. Its own matcher stops at
a file's first failure, only prints it, and in places differs from LLVM's, so matches are ordered here.
"""

import re
from bisect import bisect_right
from collections.abc import Sequence
from itertools import accumulate, groupby

from filecheck.error import CheckError
from filecheck.ops import CountOp
from rapidfuzz import fuzz

from irscope.lit.cases import LitCase
from irscope.lit.directives import CheckFile, Directive, Unsupported, read_check_file
from irscope.lit.records import PASSED, Check, Rows

_CONTEXT = 3
_FARTHEST = 200
"""How many lines are searched for the one that a directive was meant for."""
_ALIKE = 62
"""Out of 100. With no line so like it, a directive was meant for the line after the previous match."""
_BLOCK = re.compile(r"\{\{.*?\}\}|\[\[(?=[\w$])(\$?\w+)(:.*?)?\]\](?!\])?")
_EMPTY_LINE = re.compile(r"(?<=\n)$", re.MULTILINE)


class _Stop(Exception):
    def __init__(self, directive: Directive, message: str, at: int, is_certain: bool = True) -> None:
        self.directive, self.message, self.at, self.is_certain = directive, message, at, is_certain
        self.is_exact = False
        """It is about the line at `at`, and not one that it should have matched from there on."""


def check_cases(
    text: str, arguments: Sequence[str], cases: Sequence[LitCase], output: str, rows: Sequence[Rows | None]
) -> list[Check]:
    """`rows` are each case's lines of the output. A case with None gave none, and its lines are skipped."""
    try:
        checks = read_check_file(text, arguments)
    except Unsupported as error:
        return [Check("unchecked", str(error))] * len(cases)
    if checks.unused_prefixes:
        return [Check("fail", f"no line has the prefix {checks.unused_prefixes[0]}")] * len(cases)
    if not (output or checks.options.allow_empty):
        return [Check("fail", "the tool printed nothing")] * len(cases)
    return _Matcher(checks, text, _owners(checks.directives, cases), output, rows).run()


def _owners(directives: list[Directive], cases: Sequence[LitCase]) -> list[int]:
    """The case of each. A function's CHECK lines may stand before it, in it or after it."""
    firsts, lasts = ([case.own[side] for case in cases] for side in (0, 1))
    with_code = [index for index, case in enumerate(cases) if case.name] or [0]
    by_name = {name: index for index, case in enumerate(cases) for name in case.functions}
    owners, named = [], None
    for each in directives:
        line = each.op.source_line
        index = max(bisect_right(firsts, line) - 1, 0)
        if not cases[index].is_chunk:
            symbol = re.search(r"@?[\w$.-]+(?=\(|\{\{|$)|@[\w$.-]+", each.op.arg.removeprefix("func.func"))
            if symbol and (each.op.name == "LABEL" or re.search(r"func\b.*@", each.op.arg)):
                named = by_name.get("@" + symbol[0].lstrip("@"), named)
            elif firsts[index] <= line <= lasts[index]:
                named = named if named is None else index
            index = named if named is not None else min(index + (line > lasts[index]), len(cases) - 1)
        owners.append(next((later for later in with_code if later >= index), with_code[-1]))
    return owners


class _Matcher:
    def __init__(
        self, checks: CheckFile, text: str, owners: list[int], output: str, rows: Sequence[Rows | None]
    ) -> None:
        self.checks, self.source, self.shown = checks, text.split("\n"), output.split("\n")
        self.text = checks.canonical(output)
        self.starts = [0, *accumulate(len(line) + 1 for line in self.text.split("\n"))]
        self.rows, self.variables = rows, dict(checks.options.variables)
        self.owner = {id(each): owner for each, owner in zip(checks.directives, owners)}
        self.results: dict[int, Check] = {}
        self.lost: set[str] = set()
        """The variables of directives that were skipped."""
        self.strayed: _Stop | None = None
        """A match past the end of its case's output, which may be why a later case fails."""

    def run(self) -> list[Check]:
        directives = [each for each in self.checks.directives if self.rows[self.owner[id(each)]]]
        self._skip([each for each in self.checks.directives if not self.rows[self.owner[id(each)]]])
        index, at = 0, 0
        while index < len(directives) or (not index and self.checks.implicit_nots):
            end = next((i for i in range(index, len(directives)) if directives[i].op.name == "LABEL"), None)
            end = len(directives) if end is None else end + 1
            try:
                at, index = self._block(directives[index:end], at, end == len(directives)), end or 1
            except _Stop as stop:
                index, at = self._go_on_after(stop, directives)
        for each in self.checks.directives:
            if not self.rows[owner := self.owner[id(each)]] and each.op.name != "NOT":
                why = "the case gives no output for it to match"
                self.results.setdefault(owner, Check("unchecked", why, each.op.source_line))
        return [self.results.get(case, PASSED) for case in range(len(self.rows))]

    def _go_on_after(self, stop: _Stop, directives: list[Directive]) -> tuple[int, int]:
        """At the next case's first directive, and the start of its output."""
        if self.strayed and self._owner(self.strayed) != self._owner(stop) and stop.is_certain:
            stop = self.strayed
        owner, self.strayed = self._owner(stop), None
        self.results.setdefault(owner, self._described(stop))
        later = [i for i, each in enumerate(directives) if each is stop.directive] or [
            next((i for i, each in enumerate(directives) if self.owner[id(each)] >= owner), len(directives))
        ]
        rest = range(later[0], len(directives))
        index = next((i for i in rest if self.owner[id(directives[i])] not in self.results), len(directives))
        self._skip(directives[later[0] : index])
        return (index, self._range(directives[index])[0]) if index < len(directives) else (index or 1, 0)

    def _owner(self, stop: _Stop) -> int:
        if id(stop.directive) in self.owner:
            return self.owner[id(stop.directive)]
        row = self._row(stop.at)
        return max((case for case, rows in enumerate(self.rows) if rows and rows[0] <= row), default=0)

    def _skip(self, directives: list[Directive]) -> None:
        for name in (name for each in directives for name in each.defines):
            self.lost.add(name)
            self.variables.pop(name, None)

    def _range(self, directive: Directive) -> tuple[int, int]:
        first, end = self.rows[self.owner[id(directive)]] or (0, 0)
        return self.starts[first], min(self.starts[end], len(self.text))

    def _row(self, offset: int) -> int:
        return bisect_right(self.starts, offset) - 1

    def _block(self, directives: list[Directive], at: int, is_last: bool) -> int:
        """A label is found first, and bounds the directives before it. Returns the end of the block."""
        end, label = len(self.text), directives[-1] if directives else None
        if self.checks.options.enable_var_scope and at:
            self.variables = {name: value for name, value in self.variables.items() if name[0] == "$"}
        if label and label.op.name == "LABEL":
            found = self._search(label, at, end)
            if not found:
                start = self._range(label)[0]
                self._in_order(directives[:-1], at, start if start > at else end, True)
                raise _Stop(label, "no line matches it", max(start, at) if self.strayed is None else start)
            self._in_order(directives, at, found.end(), False)
            if is_last:
                self._in_order([], found.end(), end, True)
            return found.end()
        self._in_order(directives, at, end, True)
        return end

    def _in_order(self, directives: list[Directive], at: int, end: int, to_the_end: bool) -> None:
        excluded = list(self.checks.implicit_nots)
        for is_dag, group in groupby(directives, lambda each: each.op.name == "DAG"):
            if is_dag:
                spans = self._in_any_order(list(group), at, end)
                self._exclude(excluded, at, spans[0][0])
                excluded, at = [], spans[-1][1]
                continue
            for each in group:
                if each.op.name == "NOT":
                    excluded.append(each)
                    continue
                first = last = self._match(each, at, end)
                for _ in range(each.op.count - 1 if isinstance(each.op, CountOp) else 0):
                    last = self._match(each, last.end(), end)
                self._require_line(each, at, first.start())
                self._exclude(excluded, at, first.start())
                excluded, at = list(self.checks.implicit_nots), last.end()
        if to_the_end:
            self._exclude(excluded, at, end)

    def _in_any_order(self, group: list[Directive], at: int, end: int) -> list[tuple[int, int]]:
        spans: list[tuple[int, int]] = []
        for each in group:
            found = self._match(each, at, end, at)
            while taken := next((s for s in spans if s[0] < found.end() and found.start() < s[1]), None):
                found = self._match(each, taken[1], end, at)
            spans = sorted([*spans, found.span()])
        return spans

    def _require_line(self, directive: Directive, at: int, start: int) -> None:
        wanted = {"NEXT": 1, "EMPTY": 1, "SAME": 0}.get(directive.op.name)
        if wanted is not None and (lines := self.text.count("\n", at, start)) != wanted:
            where = f"{lines} lines after" if lines > 1 else "the line after" if lines else "the line of"
            raise self._missed(
                directive, f"its first match is {'on ' * (lines < 2)}{where} the previous match", at
            )

    def _exclude(self, directives: list[Directive], at: int, end: int) -> None:
        for each in directives:
            if found := self._search(each, at, end):
                stop = _Stop(each, "this line must not be there", found.start())
                stop.is_exact = True
                raise stop

    def _match(self, directive: Directive, at: int, end: int, since: int | None = None) -> re.Match[str]:
        if not (found := self._search(directive, at, end)):
            raise self._missed(directive, "no line matches it", at if since is None else since)
        start, own_end = self._range(directive)
        if found.start() >= own_end > start and not self.strayed:
            self.strayed = _Stop(directive, "it matches only in a later case's output", max(at, start))
        elif (
            start <= found.start() < own_end
            and self.strayed
            and self._owner(self.strayed) != self.owner[id(directive)]
        ):
            self.strayed = None
        return found

    def _missed(self, directive: Directive, message: str, at: int) -> _Stop:
        stop = _Stop(directive, message, at)
        if directive.op.name in ("NEXT", "EMPTY", "SAME"):
            row = min(self._row(at) + (directive.op.name != "SAME"), len(self.shown) - 1)
            stop.at, stop.is_exact = self.starts[row], True
        return stop

    def _search(self, directive: Directive, at: int, end: int) -> re.Match[str] | None:
        if directive.op.name == "EMPTY":
            return _EMPTY_LINE.search(self.text, at + 1, end)
        try:
            pattern, groups = directive.compiled(self.variables, self.checks.options)
        except Unsupported as error:
            raise _Stop(directive, str(error), at, False) from None
        except CheckError:
            name = next(name for name in directive.uses if name not in self.variables)
            if name in self.lost:
                raise _Stop(
                    directive, f"{name} is defined by a line that was not reached", at, False
                ) from None
            raise _Stop(directive, f"no earlier line defines {name}", at) from None
        # LLVM matches in the rest of the text, so `^` also matches where that starts.
        if "^" in pattern.pattern.replace("[^", "") or self.checks.options.match_full_lines:
            padded = "\n" * at + self.text[at:end]
            found = pattern.search(padded, at)
        else:
            found = pattern.search(self.text, at, end)
        if found:
            self.variables.update((name, found[group]) for name, group in groups.items())
        return found

    def _described(self, stop: _Stop) -> Check:
        op = stop.directive.op
        written = self.source[op.source_line - 1] if op.source_line else f"{op.prefix}-NOT: {op.arg}"
        written = written[max(written.find(op.prefix), 0) :].strip()
        if not stop.is_certain:
            return Check("unchecked", stop.message, op.source_line, written)
        first, end = self.rows[self._owner(stop)] or (0, len(self.shown))
        row = min(self._row(stop.at), len(self.shown) - 1)
        if not stop.is_exact:
            row = self._likeliest(op.arg, range(row if first <= row < end else first, end)[:_FARTHEST], row)
        if not first <= row < end:
            first, end = 0, len(self.shown)
        top = max(row - _CONTEXT, first)
        known = [
            f"{name} is {self.variables[name]}" for name in stop.directive.uses if name in self.variables
        ]
        message = stop.message + (f" ({', '.join(dict.fromkeys(known))})" if known else "")
        excerpt = tuple(self.shown[top : min(row + _CONTEXT + 1, end)])
        while len(excerpt) > row - top + 1 and not excerpt[-1]:
            excerpt = excerpt[:-1]
        return Check("fail", message, op.source_line, written, excerpt, row - top)

    def _likeliest(self, pattern: str, rows: range, otherwise: int) -> int:
        text = _BLOCK.sub(lambda block: "" if block[2] else str(self.variables.get(block[1], "")), pattern)

        def likeness(row: int) -> float:
            line = self.shown[row].strip()
            return fuzz.partial_ratio(text, line) if len(line) >= len(text) else fuzz.ratio(text, line)

        best = max(rows, key=likeness, default=otherwise)
        return best if likeness(best) >= _ALIKE else min(otherwise + 1, rows[-1] if rows else otherwise)
