"""Checks every step on offer in generated programs: `python -m benchmarks.pattern_fuzz 100000 0`."""

import argparse
import sys
from collections import Counter
from itertools import count

from irscope.driver.catalogue import Catalogue
from tests.patterns.fuzz.checking import walk

REPORT_EVERY = 1000


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("steps", type=int, help="stop after the seed that reaches this many steps")
    parser.add_argument("first_seed", type=int, nargs="?", default=0)
    parser.add_argument("--only", nargs="+", metavar="PATTERN", help="take only these patterns' steps")
    parser.add_argument("--open", action="store_true", help="let the evaluator choose the hidden sizes")
    parser.add_argument("--show", action="store_true", help="print the program with each failure")
    args = parser.parse_args()

    catalogue = Catalogue()
    results: Counter[str] = Counter()
    fired = Counter(dict.fromkeys(args.only or (info.name for info in catalogue.infos()), 0))
    failures: Counter[tuple[str, str]] = Counter()
    reported = 0
    for seed in count(args.first_seed):
        for program, outcome in walk(catalogue, seed, args.only, args.open):
            results[outcome.result] += 1
            fired[outcome.pattern] += 1
            if outcome.is_fault:
                failures[outcome.pattern, outcome.result] += 1
                if failures[outcome.pattern, outcome.result] == 1:
                    print(f"seed {seed}: {outcome.step}: {outcome.result}: {outcome.detail}", flush=True)
                    print(program.text() if args.show else "", end="")
        done = results.total() >= args.steps
        if done or results.total() >= reported + REPORT_EVERY:
            reported = results.total()
            totals = ", ".join(f"{number} {result}" for result, number in results.most_common())
            print(f"seeds {args.first_seed} to {seed}: {reported} steps: {totals}", flush=True)
        if done:
            break
    print("steps by pattern:", ", ".join(f"{name} {number}" for name, number in fired.most_common()))
    for (name, result), number in failures.most_common():
        print(f"{name}: {number} {result}")
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main())
