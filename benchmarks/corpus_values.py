"""Compares each valid pad, pack or reshape case of a corpus with what a pass pipeline makes of it.

    python -m benchmarks.corpus_values FOLDER [--verbose] [--all] [-- PASS-FLAGS]

The default pipeline is --canonicalize. Every "different" is printed, and so is every case in which the prover
suspects a difference that no run shows. --verbose prints all that is not proved.
"""

import argparse
import re
import statistics
import time
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from benchmarks.proofs import why_not_proved
from irscope.bindings.opt_tool import run_opt
from irscope.bindings.parse import Rejected, verified_generic_form
from irscope.equivalence.compare import compare_programs
from irscope.ir.lexer import masked
from irscope.loading.load import load_text

SUBJECT = re.compile(r"tensor\.pad|linalg\.(un)?pack|\.(expand_shape|collapse_shape|reshape)\b")


def valid_cases(folder: Path, everything: bool) -> Iterator[tuple[str, str]]:
    for path in sorted(folder.rglob("*.mlir")):
        for number, text in enumerate(re.split(r"(?m)^// -----.*\n", path.read_text()), 1):
            if masked(text).strip() and (everything or SUBJECT.search(masked(text))):
                try:
                    verified_generic_form(text)
                except Rejected:
                    continue
                yield f"{path.relative_to(folder)} chunk {number}", text


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("flags", nargs="*", default=["--canonicalize"])
    parser.add_argument("--verbose", action="store_true")
    parser.add_argument("--all", action="store_true", help="also the cases with no pad, pack or reshape")
    args = parser.parse_intermixed_args()
    counts: Counter[str] = Counter()
    reasons: Counter[str] = Counter()
    seconds = []
    for name, text in valid_cases(args.folder, args.all):
        run = run_opt(None, ["--allow-unregistered-dialect", *args.flags], text.encode())
        if run.returncode:
            counts["refused by the tool"] += 1
            continue
        before, after = load_text(text), load_text(run.stdout.decode())
        start = time.process_time()
        verdict = compare_programs(before.program, after.program, before.weights | after.weights)
        seconds.append(time.process_time() - start)
        counts[verdict.kind] += 1
        is_refuted = verdict.kind == "different" or verdict.no_proof == "unconfirmed"
        if verdict.kind != "proved":
            reasons[why_not_proved(verdict)] += 1
        if is_refuted or (args.verbose and (verdict.kind != "proved" or seconds[-1] > 2)):
            print(f"{verdict.kind} ({seconds[-1]:.2f} s): {name}: {verdict.explanation}", flush=True)
    decided = len(seconds) - counts["unknown"]
    print(f"{dict(counts)}: a verdict for {decided} of {len(seconds)} ({decided / len(seconds):.1%})")
    print(f"proved: {counts['proved']} ({counts['proved'] / len(seconds):.1%}). The rest:")
    for reason, number in reasons.most_common():
        print(f"{number:6} {reason}")
    print(f"CPU a case: median {statistics.median(seconds) * 1000:.1f} ms, most {max(seconds):.1f} s")


if __name__ == "__main__":
    main()
