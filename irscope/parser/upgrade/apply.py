"""Applies the table of rules. Patterns run on text whose strings and comments are blanked."""

import re
from collections import Counter
from collections.abc import Callable, Iterator
from functools import cache, lru_cache, partial
from os.path import commonprefix
from typing import NamedTuple

from msgspec.structs import replace

from irscope.bindings.parse import is_missing_from_its_dialect, is_registered
from irscope.ir.lexer import bracket_end, masked
from irscope.ir.ops import Op
from irscope.parser.recovery.outline import Outline, Statement
from irscope.parser.source_map import Draft, Edit
from irscope.parser.upgrade.all_rules import CRASHING, RULES
from irscope.parser.upgrade.reshapes import strided_results
from irscope.parser.upgrade.rule import Rename, Respell, Rewrite, Site
from irscope.support.messages import counted


class Upgrade(NamedTuple):
    draft: Draft
    outline: Outline
    notices: list[str]
    """A sentence for each kind of change."""
    mistakes: list[tuple[int, str, str]]
    """Each old name that does not fit the file's age: its offset in the given draft, and both names."""


def upgraded(given: Draft) -> Upgrade:
    """The text in today's syntax."""
    draft = given
    changes: Counter[str] = Counter()
    for rule in RULES:
        if isinstance(rule, Respell):
            draft = _respelled(draft, rule, changes)
    outline = Outline(draft)
    renamed: dict[Statement, str] = {}
    edits = list(_op_edits(outline, changes, renamed))
    names = Counter(statement.name for statement in outline.statements)
    mistakes = [
        (draft.offset_in(given, old.name_start), old.name, new)
        for old, new in renamed.items()
        if _is_out_of_its_time(old.name, new, names)
    ]
    if edits:
        outline = Outline(draft := draft.edited(edits))
    if edits := list(strided_results(outline)):
        changes["a reshaped memref's layout is strided<...>"] += len(edits)
        outline = Outline(draft := draft.edited(edits))
    return Upgrade(draft, outline, _notices(changes), mistakes)


def without_crashes(draft: Draft) -> tuple[Draft, list[str]]:
    """The text without the syntax that is known to crash MLIR's parser."""
    changes: Counter[str] = Counter()
    return _respelled(draft, CRASHING, changes), _notices(changes)


def with_current_properties(op: Op) -> Op:
    """For an op that the user's tool read, since steps go by today's rules. Its name and text stay."""
    is_retired = op.name.startswith("linalg.") and is_missing_from_its_dialect(op.name)
    has_packed_bits = "xi1>" in op.properties and 'dense<"' in op.properties
    if not op.properties or not (is_retired or has_packed_bits or op.name.startswith("llvm.")):
        return op
    signature = f"({', '.join(op.operand_types)}) -> ({', '.join(value.type for value in op.results)})"
    return replace(op, properties=_properties(f'"{op.name}"() <{{{op.properties}}}> : {signature}'))


@lru_cache(maxsize=8192)
def _properties(statement: str) -> str:
    text = upgraded(Draft(statement)).draft.text
    start = text.index("<{") + 1
    return text[start + 1 : bracket_end(text, start) - 1]


def _notices(changes: Counter[str]) -> list[str]:
    return [f"Upgraded: {change} ({counted(n, 'place')})." for change, n in changes.items() if n]


def _respelled(draft: Draft, rule: Respell, changes: Counter[str]) -> Draft:
    edits = list(_replacements(draft, rule.old, rule.new)) if rule.clue in draft.text else []
    changes[rule.notice] += len(edits)
    return draft.edited(edits)


@cache
def _compiled(pattern: str) -> re.Pattern[str]:
    return re.compile(pattern, re.DOTALL)


def _replacements(draft: Draft, old: str, new: str | Callable[..., str | None]) -> Iterator[Edit]:
    text = draft.text
    for found in _compiled(old).finditer(draft.code):
        groups = [text[slice(*found.span(index + 1))] for index in range(found.re.groups)]
        written = new.format(*groups) if isinstance(new, str) else new(*groups)
        if written is not None and written != text[found.start() : found.end()]:
            yield Edit(*found.span(), written)


@cache
def _rules_for(name: str) -> tuple[list[Rename], list[Rewrite]]:
    rules = [rule for rule in RULES if isinstance(rule, Rename | Rewrite) and re.fullmatch(rule.ops, name)]
    return [r for r in rules if isinstance(r, Rename)], [r for r in rules if isinstance(r, Rewrite)]


def _op_edits(outline: Outline, changes: Counter[str], renamed: dict[Statement, str]) -> Iterator[Edit]:
    taken: set[str] = set()
    for statement in outline.statements:
        if statement.is_alias or not any(_rules_for(statement.name)):
            continue
        site = Site(outline, statement, taken)
        _rename(site)
        if site.name != statement.name:
            renamed[statement] = site.name
            changes[f"{statement.name} is now {site.name}"] += 1
        for start, end in statement.own_spans():
            yield from _rewritten(site, start, end, changes)
        yield from site.inner_edits
        if site.added:
            yield Edit(statement.start, statement.start, "".join(f"{op}\n{site.indent}" for op in site.added))


def _is_out_of_its_time(old: str, new: str, names: Counter[str]) -> bool:
    """Whether no version of MLIR had this name together with the file's others, which makes it a mistake."""
    is_standard = "." not in old or old.startswith("std.")
    if is_standard or (old.startswith(("linalg.", "memref.")) and is_registered(old)):
        return "func.func" in names or (is_standard and new in names)
    if "func.func" in names and names[old] == 1 and new[:-1] == old:
        return True
    return new in names and not is_registered(old) and old.partition(".")[2] == new.partition(".")[2]


def _rename(site: Site) -> None:
    for rule in _rules_for(site.name)[0]:
        name = (
            re.sub(f"^(?:{rule.ops})$", rule.new, site.name) if isinstance(rule.new, str) else rule.new(site)
        )
        if name and name != site.name:
            site.name = name
            return _rename(site)
    return None


def _rewritten(site: Site, start: int, end: int, changes: Counter[str]) -> Iterator[Edit]:
    old = new = site.outline.text[start:end]
    code = site.outline.code[start:end]
    if start == site.statement.name_start and site.name != site.statement.name:
        new = new.replace(site.statement.name, site.name, 1)
        code = masked(new)
    for rule in _rules_for(site.name)[1]:
        if _compiled(rule.old).search(code):
            write = rule.new if isinstance(rule.new, str) else partial(rule.new, site)
            draft = Draft(new)
            if edits := list(_replacements(draft, rule.old, write)):
                changes[rule.notice] += 1
                new = draft.edited(edits).text
                code = masked(new)
    if new != old:
        # Names in the unchanged end, such as a function's arguments, keep their places.
        same = len(commonprefix((old[::-1], new[::-1])))  # noqa: RUF071 - they are no paths
        yield Edit(start, end - same, new[: len(new) - same])
