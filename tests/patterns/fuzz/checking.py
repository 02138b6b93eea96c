"""Takes every step on offer and checks it against MLIR's verifier and the evaluator."""

import random
import traceback
from collections.abc import Iterator
from dataclasses import dataclass

from irscope.bindings.parse import Rejected, verified_generic_form
from irscope.diagnostics.lost_attributes import lost_attributes
from irscope.driver.search import matches
from irscope.driver.step import take_step
from irscope.equivalence.compare import compare_programs
from irscope.ir.addressing import address
from irscope.ir.change import Change
from irscope.ir.ops import Op
from irscope.ir.program import Program
from irscope.loading.load import load_text
from irscope.patterns.api import Pack, Refused, Structured
from irscope.patterns.structured.nest import Nest
from tests.patterns.fuzz.chains import chain

WALK_LENGTH = 2


def _loops(program, op):
    return range(len(Nest(Structured(program, op)).iterators))


def _per_loop(option):
    return lambda chance, program, op: {option: [chance.choice([0, 0, 2, 3, 4]) for _ in _loops(program, op)]}


def _two_loops(chance, program, op):
    first = chance.choice(_loops(program, op) or [0])
    return {"loops": [first, first + chance.choice([1, 1, -1, 2])]}


def _packed_order(chance, program, op):
    pack = Pack(program, op)
    outer, tiles = range(pack.source.rank), range(pack.source.rank, pack.result.rank)
    return {"order": chance.sample(outer, len(outer)) + chance.sample(tiles, len(tiles))}


OPTIONS = {
    "pack-operands": _per_loop("tiles"),
    "pad-operands": _per_loop("multiples"),
    "collapse-loops": _two_loops,
    "transpose-pack": _packed_order,
}


@dataclass(frozen=True)
class Outcome:
    step: str
    result: str
    """A verdict on the values, or `raised`, `invalid` or `attribute lost`."""
    detail: str
    change: Change | None = None
    """Given if the step left valid IR."""

    @property
    def pattern(self):
        return self.step.split()[0]

    @property
    def is_fault(self):
        return self.result not in ("same", "unknown")


def checked(catalogue, program: Program, step: str, judge) -> Outcome:
    """`judge(change)` gives a verdict while the change is applied. The program is left as it was."""
    try:
        change = take_step(catalogue, program, step).change
    except Exception:
        return Outcome(step, "raised", traceback.format_exc())
    program.apply(change)
    try:
        verified_generic_form(program.text())
        # A step that only forwards an existing value makes no op that could inherit them.
        if "added" in change.marks().values() and (lost := lost_attributes(program, change)):
            return Outcome(step, "attribute lost", lost[0].message, change)
        verdict = judge(change)
        return Outcome(step, verdict.verdict, verdict.explanation, change)
    except Rejected as rejected:
        return Outcome(step, "invalid", str(rejected))
    finally:
        program.apply(change.inverse())


def steps_on_offer(catalogue, program: Program, chance: random.Random, names=None) -> list[tuple[Op, str]]:
    """Those that need no options, and those that do with options drawn at random."""
    steps = [(program.ops[offer.op], offer.step) for offer in matches(catalogue, program, names=names)]
    for op in program.walk():
        for pattern in catalogue.rooted_at(op):
            is_wanted = pattern.name in OPTIONS and (names is None or pattern.name in names)
            if is_wanted and (chance.random() < 0.4 or "<reduction>" in op.properties):
                try:
                    options = OPTIONS[pattern.name](chance, program, op)
                    pattern.match(program, op, options)
                except Refused:
                    continue
                words = (f"{key}={','.join(map(str, numbers))}" for key, numbers in options.items())
                steps.append((op, " ".join([pattern.name, address(program, op), *words])))
    return steps


def walk(catalogue, seed: int, names=None, is_open=False, check=None) -> Iterator[tuple[Program, Outcome]]:
    """Checks each step on offer in a seed's chain, takes one, and checks those that it opened up.

    `check(program, change)` gives the verdict, in place of comparing with the program as it first was.
    """
    program, chance, seen = load_text(chain(seed, is_open)).program, random.Random(seed), set()
    original = program.copy()

    def judge(change):
        return check(program, change) if check else compare_programs(original, program)

    for _ in range(WALK_LENGTH):
        sound = []
        for _, step in steps_on_offer(catalogue, program, chance, names):
            if step not in seen:
                seen.add(step)
                outcome = checked(catalogue, program, step, judge)
                yield program, outcome
                sound += [] if outcome.is_fault else [outcome.change]
        if not sound:
            return
        program.apply(chance.choice(sound))
