"""Takes one step."""

import re
from collections.abc import Iterator, Mapping
from itertools import chain

from irscope.driver.catalogue import Catalogue
from irscope.driver.search import matched
from irscope.ir.addressing import address, find_ops
from irscope.ir.lexer import STRING
from irscope.ir.offers import Rewritten
from irscope.ir.ops import ROOT, Op
from irscope.ir.program import Program
from irscope.rewrite.apply import run_rewrite
from irscope.rewrite.pattern import Pattern
from irscope.rewrite.refusal import Refused, Stranding
from irscope.rewrite.timeout import Faulty, raised
from irscope.support.errors import PatternFailed, StepRefused, UserError

_WORD = re.compile(rf"@{STRING}|\S+")
_OPTION = re.compile(r"([A-Za-z][\w-]*)=(.*)")
_SPACED_LIST = re.compile(r"(?<==)(?:\[[^]]*\]|-?[\d.]+(?:,\s*-?[\d.]+)+)")


def take_step(catalogue: Catalogue, program: Program, line: str) -> Rewritten:
    """Raises StepRefused, or UserError for a step that names no pattern, op or option."""
    name, *words = _WORD.findall(_SPACED_LIST.sub(_without_spaces, line)) or [""]
    if not name:
        raise UserError("a step starts with the name of a pattern")
    pattern = catalogue.named(name)
    given = {option[1]: option[2] for word in words if (option := _OPTION.fullmatch(word))}
    place = " ".join(word for word in words if not _OPTION.fullmatch(word))
    # A bad option is reported before a bad place.
    pattern.read_options(given)
    ops = _named_ops(pattern, program, place)
    if not given and _is_a_search(place):
        # Only if a search finds nothing is each op asked for its reason.
        for op, _ in matched(catalogue, program, ops, [name]):
            if step := step_at(catalogue, pattern, program, op):
                return step
        ops = _named_ops(pattern, program, place)
    refusals = []
    for op in ops:
        if pattern not in catalogue.rooted_at(op):
            continue
        try:
            return _rewritten(catalogue, pattern, program, op, given)
        except Refused as refusal:
            refusals.append((op, refusal))
    if not refusals:
        raise StepRefused(f"{name} matches nothing: there is no {' or '.join(pattern.root_names)}")
    op, reason = next((pair for pair in refusals if isinstance(pair[1], Faulty)), refusals[0])
    scope = "does not apply at" if len(refusals) == 1 else f"matches none of {len(refusals)} ops. At"
    raise _error(f"{name} {scope} {address(program, op)}", reason)


def step_at(catalogue: Catalogue, pattern: Pattern, program: Program, op: Op) -> Rewritten | None:
    """For a pattern that matches. None if it would strand a use. Raises StepRefused if its rewrite fails."""
    try:
        return _rewritten(catalogue, pattern, program, op, {})
    except Stranding:
        return None


def _error(heading: str, refusal: Refused) -> StepRefused:
    return (PatternFailed if isinstance(refusal, Faulty) else StepRefused)(f"{heading}: {refusal}")


def _without_spaces(found: re.Match[str]) -> str:
    return re.sub(r"\s*([][,])\s*", r"\1", found[0])


def _is_a_search(place: str) -> bool:
    """A step with no op, or with only a function, means the first match there."""
    return not place or (place.startswith("@") and len(_WORD.findall(place)) == 1 and "%" not in place)


def _named_ops(pattern: Pattern, program: Program, place: str) -> Iterator[Op]:
    named, searches = find_ops(program, place) if place else [program.root], _is_a_search(place)
    if not searches and not any(op.id != ROOT and pattern.fits(op) for op in named):
        kind = "a fragment's input" if named[0].id == ROOT else named[0].name
        raise StepRefused(
            f"{pattern.name} applies at {' or '.join(pattern.root_names)}, and {place} is {kind}"
        )
    return chain.from_iterable(map(program.walk, named)) if searches else iter(named)


def _rewritten(
    catalogue: Catalogue, pattern: Pattern, program: Program, op: Op, given: Mapping[str, str]
) -> Rewritten:
    """Raises Refused if the match fails or a use would be stranded, and StepRefused if the rewrite fails."""
    rewrite, place = pattern.match(program, op, pattern.read_options(given)), address(program, op)
    try:
        change, focus = run_rewrite(program, op, rewrite, catalogue.tool)
    except Stranding:
        raise
    except (Exception, SystemExit) as error:
        refusal = error if isinstance(error, Refused) else raised(error)
        raise _error(f"{pattern.name} failed at {place}", refusal) from None
    line = " ".join([pattern.name, place, *(f"{key}={text}" for key, text in given.items())])
    return Rewritten(line, change, focus)
