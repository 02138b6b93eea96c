"""The share of pad, pack and reshape cases that are proved against their `--canonicalize` output.

    python -m benchmarks.canonical_proofs PATH...

A case is a function that holds such an op, and whose ops the pass changes. Each one not proved is printed.
"""

import argparse
import time
from collections import Counter
from pathlib import Path

from benchmarks.pattern_coverage import SUBJECT, cases
from benchmarks.proofs import why_not_proved
from irscope.bindings.opt_tool import run_opt
from irscope.equivalence.compare import STEP_SECONDS
from irscope.equivalence.decide import decide
from irscope.equivalence.entries import Entry, paired
from irscope.ir.operation_equivalence import numbering, operation_key
from irscope.loading.load import load_text

FLAGS = ["--canonicalize", "--allow-unregistered-dialect", "--mlir-disable-threading"]


def computation(entry: Entry) -> list[object]:
    values = numbering(entry.program)
    return [operation_key(op, values=values) for op in entry.ops]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("paths", type=Path, nargs="+")
    totals, skipped = Counter[str](), Counter[str]()
    for name, program in cases(parser.parse_args().paths, skipped):
        run = run_opt(None, FLAGS, program.text().encode())
        if run.returncode:
            skipped["chunks on which the pass fails"] += 1
            continue
        later = load_text(run.stdout.decode())
        for old, new in paired(program, later.program).pairs:
            if not any(SUBJECT.fullmatch(op.name) for op in old.ops):
                continue
            if computation(old) == computation(new):
                skipped["functions that the pass leaves as they are"] += 1
                continue
            verdict = decide(old, new, later.weights, time.monotonic() + STEP_SECONDS)
            result = "proved" if verdict.kind == "proved" else why_not_proved(verdict)
            totals[result] += 1
            if verdict.kind != "proved":
                detail = f"\n{verdict.explanation}" if verdict.kind == "different" else ""
                print(f"{name} {old.label}: {result}{detail}", flush=True)
    print(f"{totals.total()} cases:", "; ".join(f"{number} {what}" for what, number in totals.most_common()))
    print("left out:", ", ".join(f"{number} {what}" for what, number in skipped.items()) or "nothing")


if __name__ == "__main__":
    main()
