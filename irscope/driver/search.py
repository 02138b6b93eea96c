"""Finds the steps on offer: at one op, in a whole file, or next."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from itertools import chain, takewhile
from operator import itemgetter

from irscope.driver.catalogue import CLEANUP_GROUP, MENDS_GROUP, Catalogue
from irscope.driver.escaping_values import EscapingValues
from irscope.driver.match_cache import MatchCache
from irscope.ir.addressing import address
from irscope.ir.finding import Finding
from irscope.ir.offers import USER_GROUP, Offer
from irscope.ir.ops import ROOT, Block, Op
from irscope.ir.program import Program
from irscope.rewrite.matching import matched_producers
from irscope.rewrite.pattern import Pattern
from irscope.rewrite.refusal import Refused, Unrelated, WrongProducer

Findings = Sequence[Finding] | None
"""All that a program has, if known: a search does not try the mends unless there may be an error."""


def offers_at(
    catalogue: Catalogue, program: Program, op: Op, findings: Sequence[Finding] = ()
) -> list[Offer]:
    """Every pattern for this kind of op: those that apply, need options, nearly apply, and last those
    that are about another producer.

    Enter applies the first: the user's own or a mend, else the lowering that explains the op.
    """
    is_faulty = any(finding.op == op.id for finding in findings)
    op = program.written(op)
    patterns = catalogue.rooted_at(op)
    place = address(program, op) if patterns else ""
    escaping, ranked = EscapingValues(program, findings), []
    for pattern in patterns:
        group = catalogue.groups[pattern.name]
        with matched_producers() as producers:
            if pattern.required:
                refusal, needs_options = _wanting_options(pattern, program, op)
            else:
                refusal, needs_options = pattern.refusal(program, op) or escaping.refusal(pattern, op), False
        # Why a mend does not apply is noise at an op that has nothing to mend.
        if refusal and group == MENDS_GROUP and not is_faulty:
            continue
        reason = (str(refusal) or "it gave no reason") if refusal else None
        # The author of a pattern, and a user with a fault to mend, want each reason in sight.
        is_wanted = group in (USER_GROUP, MENDS_GROUP)
        wrong = (
            refusal.operands if isinstance(refusal, WrongProducer) and not (producers or is_wanted) else None
        )
        rank = (
            bool(refusal),
            not needs_options,
            not is_wanted,
            bool(refusal) or not pattern.name.startswith("lower-"),
            wrong is not None,
            type(refusal) is Unrelated,
            # Its producer is the right one, so this is the refusal that a user looks for.
            not (refusal and producers),
            not pattern.is_worth_trying(program, op),
            isinstance(refusal, Unrelated),
        )
        offer = Offer(
            pattern.name, op.id, f"{pattern.name} {place}", reason, needs_options, wrong_producers=wrong
        )
        ranked.append((rank, offer))
    return [offer for _, offer in sorted(ranked, key=itemgetter(0))]


def _wanting_options(pattern: Pattern, program: Program, op: Op) -> tuple[Refused | None, bool]:
    """Why it does not apply as it stands, and whether options could change that."""
    try:
        return Refused(pattern.wanted_options(program, op)), True
    except Refused as refusal:
        return refusal, False


def applying(
    catalogue: Catalogue, program: Program, op: Op, names: Collection[str] | None = None
) -> Iterator[Pattern]:
    named = (pattern for pattern in catalogue.rooted_at(op) if names is None or pattern.name in names)
    return (pattern for pattern in named if pattern.applies(program, op))


def matches(
    catalogue: Catalogue, program: Program, names: Collection[str] | None = None, findings: Findings = None
) -> Iterator[Offer]:
    """The steps that apply with no options, in the order of the text."""
    for name in names or ():
        catalogue.named(name)
    wanted = _of_use(catalogue, findings) if names is None else names
    for op, patterns in matched(catalogue, program, program.walk(), wanted, findings or ()):
        place = address(program, op)
        for pattern in patterns:
            yield Offer(pattern.name, op.id, f"{pattern.name} {place}")


def next_match(
    catalogue: Catalogue, program: Program, start: Op, backwards: bool = False, findings: Findings = None
) -> Offer | None:
    """The best offer at the next op that has one, going round the end of the file.

    An op that no step wrote, and that can only be cleaned up, is passed over while another has a match.
    """
    ops = _backwards_from(program, start) if backwards else chain(program.following(start), program.walk())
    others = takewhile(lambda op: op.id != start.id, ops)
    found = None
    wanted = _of_use(catalogue, findings)
    for op, patterns in matched(catalogue, program, chain(others, [start]), wanted, findings or ()):
        is_from_a_step = op.text[0].line == 0
        if is_from_a_step or any(catalogue.groups[pattern.name] != CLEANUP_GROUP for pattern in patterns):
            found = op
            break
        found = found or op
    return offers_at(catalogue, program, found, findings or ())[0] if found else None


def _backwards_from(program: Program, op: Op) -> Iterator[Op]:
    """Against the order of `Program.walk`, round and round."""

    def last_in(blocks: Sequence[Block]) -> Op | None:
        return next((ops[-1] for block in reversed(blocks) if (ops := program.ops_in(block.id))), None)

    while True:
        earlier: Op | None
        if op.id == ROOT:
            earlier = op
        elif index := program.index_in_block(op):
            earlier = program.ops_in(op.block)[index - 1]
        else:
            blocks = program.ops[op.parent].blocks
            earlier = last_in(blocks[: [block.id for block in blocks].index(op.block)])
        op = earlier or program.ops[op.parent]
        while earlier and (earlier := last_in(op.blocks)):
            op = earlier
        yield op


def _of_use(catalogue: Catalogue, findings: Findings) -> set[str]:
    may_be_broken = findings is None or any(finding.is_error for finding in findings)
    return {name for name, group in catalogue.groups.items() if may_be_broken or group != MENDS_GROUP}


def matched(
    catalogue: Catalogue,
    program: Program,
    ops: Iterable[Op],
    names: Collection[str],
    findings: Sequence[Finding] = (),
) -> Iterator[tuple[Op, list[Pattern]]]:
    """Each op at which some of the named patterns apply, with those."""
    cache, escaping = MatchCache(program), EscapingValues(program, findings)
    by_kind: dict[tuple[str, bool], tuple[list[Pattern], bool]] = {}
    for op in ops:
        if not op.text or op.id == ROOT:
            continue
        if (kind := (op.name, not op.regions)) not in by_kind:
            patterns = [pattern for pattern in catalogue.rooted_at(op) if pattern.name in names]
            # The patterns for any op turn most away for less than it costs to look in the cache.
            by_kind[kind] = patterns, any(pattern.root_names != ("*",) for pattern in patterns)
        patterns, is_costly = by_kind[kind]
        if not patterns:
            continue
        if is_costly:
            found = cache.applying(patterns, op)
        else:
            found = [pattern for pattern in patterns if pattern.applies(program, op)]
        if found := [pattern for pattern in found if not escaping.refusal(pattern, op)]:
            yield op, found
