"""Takes one step."""

import re
from collections.abc import Iterator, Mapping
from itertools import chain

from irscope.model.addressing import address, find_ops
from irscope.model.errors import StepRefused, UserError
from irscope.model.ir import ROOT, Op
from irscope.model.offers import Rewritten
from irscope.model.program import Program
from irscope.model.syntax import STRING
from irscope.patterns.catalogue import Catalogue
from irscope.patterns.definition import Pattern
from irscope.patterns.guard import Faulty, raised
from irscope.patterns.refusal import Refused
from irscope.patterns.rewriting import Rewrite, run_rewrite
from irscope.patterns.searching import matched

_WORD = re.compile(rf"@{STRING}|\S+")
_OPTION = re.compile(r"([A-Za-z][\w-]*)=(.*)")


def take_step(catalogue: Catalogue, program: Program, line: str) -> Rewritten:
    """Raises StepRefused, or UserError for a step that names no pattern, op or option."""
    name, *words = _WORD.findall(line) or [""]
    if not name:
        raise UserError("a step starts with the name of a pattern")
    pattern = catalogue.named(name)
    given = {option[1]: option[2] for word in words if (option := _OPTION.fullmatch(word))}
    place = " ".join(word for word in words if not _OPTION.fullmatch(word))
    options = pattern.read_options(given)
    ops = _named_ops(pattern, program, place)
    if not given and _is_a_search(place):
        # Only if a search finds nothing is each op asked for its reason.
        first = next(matched(catalogue, program, ops, [name]), None)
        ops = iter(first[:1]) if first else _named_ops(pattern, program, place)
    refusals = []
    for op in ops:
        if pattern not in catalogue.rooted_at(op):
            continue
        try:
            rewrite = pattern.match(program, op, options)
        except Refused as refusal:
            refusals.append((op, refusal))
        else:
            return _rewritten(pattern, program, op, rewrite, given)
    if not refusals:
        raise StepRefused(f"{name} matches nothing: there is no {' or '.join(pattern.root_names)}")
    op, reason = next((pair for pair in refusals if isinstance(pair[1], Faulty)), refusals[0])
    scope = "does not apply at" if len(refusals) == 1 else f"matches none of {len(refusals)} ops. At"
    raise StepRefused(f"{name} {scope} {address(program, op)}: {reason}")


def step_at(pattern: Pattern, program: Program, op: Op) -> Rewritten:
    """For a pattern that is known to apply. Raises StepRefused if its rewrite fails."""
    return _rewritten(pattern, program, op, pattern.match(program, op, {}), {})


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
    pattern: Pattern, program: Program, op: Op, rewrite: Rewrite, given: Mapping[str, str]
) -> Rewritten:
    place = address(program, op)
    try:
        change, focus = run_rewrite(program, op, rewrite)
    except (Exception, SystemExit) as error:
        refusal = error if isinstance(error, Refused) else raised(error)
        raise StepRefused(f"{pattern.name} failed at {place}: {refusal}") from None
    line = " ".join([pattern.name, place, *(f"{key}={text}" for key, text in given.items())])
    return Rewritten(line, change, focus)
