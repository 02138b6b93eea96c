"""The share of the built-in patterns' steps that are proved, by the check that a session makes.

    python -m benchmarks.proofs files PATH...
    python -m benchmarks.proofs sample MODEL STEPS
    python -m benchmarks.proofs fuzz STEPS [FIRST-SEED]

Every fault is printed, and with --verbose every step that is not proved. Odd seeds hide their sizes.
"""

import argparse
import random
import statistics
import sys
import time
from collections import Counter
from collections.abc import Iterator
from functools import partial
from itertools import count, islice
from pathlib import Path

from benchmarks.pattern_coverage import cases, distinct_steps
from benchmarks.pattern_fuzz import REPORT_EVERY
from irscope.driver.catalogue import Catalogue
from irscope.driver.step import take_step
from irscope.equivalence.compare import compare_excerpt
from irscope.equivalence.slicing.excerpt import excerpt
from irscope.ir.change import Change
from irscope.ir.program import Program
from irscope.ir.verdict import Verdict
from tests.patterns.fuzz.checking import Outcome, checked, walk


def why_not_proved(verdict: Verdict) -> str:
    return " ".join(
        filter(None, (f"{verdict.kind}:", verdict.no_proof or verdict.reason, verdict.unmodelled))
    )


class Tally:
    def __init__(self) -> None:
        self.seconds: list[float] = []
        self.reasons: Counter[str] = Counter()
        self.last = Verdict("unknown", "")

    def check(self, program: Program, change: Change) -> Verdict:
        start = time.process_time()
        self.last = compare_excerpt(excerpt(program, change), shares_ids=True)
        self.seconds.append(time.process_time() - start)
        if self.last.kind != "proved":
            self.reasons[why_not_proved(self.last)] += 1
        return self.last

    def summary(self) -> str:
        times, proved = sorted(self.seconds), len(self.seconds) - self.reasons.total()
        if not times:
            return "no step was checked"
        median, slow = statistics.median(times) * 1000, times[len(times) * 99 // 100] * 1000
        rest = "; ".join(f"{number} {reason}" for reason, number in self.reasons.most_common())
        return (
            f"{len(times)} steps, {proved} proved ({proved / len(times):.2%}); CPU a step: median "
            f"{median:.0f} ms, 99th percentile {slow:.0f} ms, most {times[-1]:.1f} s\n"
            f"  the rest: {rest or 'none'}"
        )


def in_files(catalogue: Catalogue, tally: Tally, paths: list[Path]) -> Iterator[tuple[str, Outcome]]:
    skipped: Counter[str] = Counter()
    for name, program in cases(paths, skipped):
        for step in distinct_steps(catalogue, program, skipped):
            yield name, checked(catalogue, program, step, partial(tally.check, program))
    print("left out:", ", ".join(f"{number} {what}" for what, number in skipped.items()) or "nothing")


def sampled(catalogue: Catalogue, tally: Tally, path: Path, steps: int) -> Iterator[tuple[str, Outcome]]:
    """For a model too large to verify after every step."""
    for name, program in cases([path], Counter()):
        offered = list(distinct_steps(catalogue, program, Counter()))
        print(f"{len(offered)} distinct steps are on offer", flush=True)
        for step in random.Random(0).sample(offered, min(steps, len(offered))):
            change = take_step(catalogue, program, step).change
            program.apply(change)
            verdict = tally.check(program, change)
            program.apply(change.inverse())
            yield name, Outcome(step, verdict.verdict, verdict.explanation, change)


def fuzzed(catalogue: Catalogue, tally: Tally, first_seed: int) -> Iterator[tuple[str, Outcome]]:
    for seed in count(first_seed):
        for _, outcome in walk(catalogue, seed, is_open=bool(seed % 2), check=tally.check):
            yield f"seed {seed}", outcome


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--verbose", action="store_true")
    sources = parser.add_subparsers(dest="source", required=True)
    sources.add_parser("files").add_argument("paths", type=Path, nargs="+")
    sample = sources.add_parser("sample")
    sample.add_argument("model", type=Path)
    sample.add_argument("steps", type=int)
    fuzz = sources.add_parser("fuzz")
    fuzz.add_argument("steps", type=int)
    fuzz.add_argument("first_seed", type=int, nargs="?", default=0)
    args = parser.parse_args()

    catalogue, tally, faults = Catalogue(), Tally(), 0
    if args.source == "files":
        outcomes = in_files(catalogue, tally, args.paths)
    elif args.source == "sample":
        outcomes = sampled(catalogue, tally, args.model, args.steps)
    else:
        outcomes = islice(fuzzed(catalogue, tally, args.first_seed), args.steps)
    for done, (name, outcome) in enumerate(outcomes, 1):
        faults += outcome.is_fault
        if outcome.is_fault:
            print(f"{name}: {outcome.step}: {outcome.result}: {outcome.detail}", flush=True)
        elif args.verbose and tally.last.kind != "proved":
            print(f"{name}: {outcome.step}: {why_not_proved(tally.last)}", flush=True)
        if done % REPORT_EVERY == 0:
            print(f"up to {name}: {tally.summary()}", flush=True)
    print(f"{tally.summary()}\n{faults} faults")
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main())
