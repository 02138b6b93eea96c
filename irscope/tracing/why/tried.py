"""The tool's patterns that were tried on one op, with the reasons of irscope's counterparts."""

import re
from bisect import bisect_left
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import groupby

from msgspec.structs import replace

from irscope.history.tree import Step
from irscope.ir.offers import Offer
from irscope.ir.ops import Op
from irscope.support.errors import UserError
from irscope.tracing.cut_runner import PRINTING
from irscope.tracing.plan import CONVERSION
from irscope.tracing.printed import GenericOp
from irscope.tracing.trace import Trace
from irscope.tracing.tracer import Tracer

_NAME = re.compile(r"\w+::(?:canonicalize|fold)|\w+")


@dataclass
class Tried:
    pattern: str
    pass_name: str
    fired: bool
    counterparts: list[Offer]

    def as_json(self) -> dict[str, object]:
        own = [{"pattern": each.pattern, "reason": each.reason} for each in self.counterparts]
        return {"pattern": self.pattern, "pass": self.pass_name, "fired": self.fired, "irscope": own}


@dataclass
class TriedOn:
    op: str
    tried: list[Tried]
    untried: dict[str, Offer]
    """By upstream's name: patterns that irscope has for the op and its producers, and no pass tried."""
    sharing: int
    """How many ops have its name, location and types, by which the tool's log knows it."""

    @property
    def heading(self) -> str:
        return f"Patterns tried on {self.op}" if self.tried else f"No pattern was tried on {self.op}"

    def rows(self) -> Iterator[tuple[str, bool]]:
        """Each line under the heading, and whether it is irscope's word and not the tool's."""
        if self.sharing > 1:
            doubt = "and the tool's log does not tell them apart"
            yield f"{self.sharing} such ops have its location, {doubt}.", False
        for name, patterns in groupby(self.tried, lambda each: each.pass_name):
            yield name, False
            for each in patterns:
                sign, outcome = ("✓", "fired") if each.fired else ("·", "did not fire")
                yield f"  {sign} {each.pattern}: {outcome}", False
                yield from map(_reason, each.counterparts)
        if self.untried:
            yield "Upstream has these too, which no pass of this pipeline tried on it:", False
        for name, offer in self.untried.items():
            yield from ((f"  · {name}", False), _reason(offer))

    def lines(self) -> list[str]:
        return [self.heading + (":" if self.tried else "."), *(line for line, _ in self.rows())]


def _reason(offer: Offer) -> tuple[str, bool]:
    return f"      irscope's {offer.pattern}: {offer.reason or 'it applies here'}", True


def tried_on(trace: Trace, op: Op) -> TriedOn:
    """An op of the session's current step, over the whole run. Raises UserError."""
    session, tracer = trace.session, trace.tracer
    printed, alike = _as_printed(trace, session.step, op)
    # Tiling and padding make several ops from one. The log prints their types, which tell most apart.
    foreign = {kind for each in alike for kind in each.types if "<" in kind} - set(printed.types)
    sharing = sum(foreign.isdisjoint(each.types) for each in alike)
    attempts = tracer.all_attempts()
    numbers = [
        n
        for n, each in enumerate(attempts, 1)
        if (each.op_name, each.origin) == (op.name, printed.place)
        and not any(kind in each.op for kind in foreign)
    ]
    upstream = {info.name: _NAME.findall(info.upstream) for info in session.pattern_infos()}
    offers = {offer.pattern: offer for offer in reversed(session.offers_at(op.id)) if not offer.needs_options}
    cuts = [cut.attempts for cut in tracer.plan.cuts]
    tried: dict[tuple[str, str], Tried] = {}
    for number, following in zip(numbers, (*numbers[1:], 0)):
        attempt, cut = attempts[number - 1], bisect_left(cuts, number)
        stretch = tracer.plan.stretch_of(cut)
        if stretch.whole == CONVERSION or stretch.may_convert:
            is_last = not 0 < following <= cuts[stretch.last]
            fired = is_last and _is_converted(tracer, stretch.last, printed)
        else:
            # The driver goes on with the same op only after a pattern has failed.
            goes_on = following == number + 1 and attempts[number].op == attempt.op
            fired = not goes_on and _changes_the_ir(tracer, cut, number)
        name = attempt.pattern or f"unnamed pattern of {op.name}"
        entry = tried.setdefault((name, stretch.group), Tried(name, stretch.group, False, []))
        entry.fired |= fired
        entry.counterparts = [
            offer
            for own, offer in offers.items()
            if not entry.fired and any(_is_called(attempt.pattern, each) for each in upstream[own])
        ]
    seen = {attempts[number - 1].pattern for number in numbers}
    untried = {
        ", ".join(names): offer
        for own, offer in offers.items()
        if (names := [each for each in upstream[own] if each[0].isupper() and "::" not in each])
        and offer.wrong_producers is None
        and not any(_is_called(pattern, each) for pattern in seen for each in upstream[own])
    }
    return TriedOn(op.described, list(tried.values()), untried, sharing)


def _is_called(pattern: str, upstream: str) -> bool:
    """An op's own `canonicalize` method is a pattern with no name."""
    if not pattern:
        return upstream.endswith("::canonicalize")
    return pattern.partition("<")[0].rpartition("::")[2] == upstream


def _as_printed(trace: Trace, step: Step, op: Op) -> tuple[GenericOp, list[GenericOp]]:
    """The op in the tool's printout, and all there that have its name and its location."""
    span = trace.spans.get(step)
    cut = 0 if span is None else span.end if step.source else span.start
    ops, walk = trace.tracer.printed(cut), [each.id for each in trace.session.program.walk()]
    from_end = len(walk) - walk.index(op.id)
    if from_end > len(ops) or (printed := ops[-from_end]).name != op.name or not printed.place:
        raise UserError(
            f"{trace.tracer.runner.name} gives {op.label} no location, so its log cannot tell of it"
        )
    return printed, [each for each in ops if (each.name, each.place) == (op.name, printed.place)]


def _changes_the_ir(tracer: Tracer, cut: int, number: int) -> bool:
    plan = tracer.plan
    if not plan.stretch_of(cut).whole and plan.cuts[cut].attempt == number:
        return tracer.state(cut - 1).packed != tracer.state(cut).packed
    stops = (replace(plan.cuts[cut], attempts=count) for count in (number - 1, number))
    before, after = (tracer.run_to(cut, *PRINTING, stop=stop) for stop in stops)
    return (before.returncode, before.output) != (after.returncode, after.output)


def _is_converted(tracer: Tracer, cut: int, op: GenericOp) -> bool:
    """A conversion cannot be stopped at an attempt. Its last on an op fired if the op is gone or retyped."""
    if tracer.state(cut).failure:
        return False
    earlier = tracer.printed(tracer.plan.stretch_of(cut).first - 1)
    before, after = (
        [each.types for each in ops if (each.name, each.place) == (op.name, op.place)]
        for ops in (earlier, tracer.printed(cut))
    )
    return before != after
