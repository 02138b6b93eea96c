"""How far the hints reduce the bytes moved, beside upstream: `python -m benchmarks.hints MODEL.mlir`."""

import argparse
import subprocess
import time
from pathlib import Path

import irscope
from irscope.costs.movement import fill_of
from irscope.session.hints import follow_hints

_PROPAGATION = ["--test-linalg-data-layout-propagation"]
_FOLDING = ["--test-linalg-transform-patterns=test-fold-into-pack-and-unpack"]
_CLEANUP = ["--canonicalize", "--cse"]
UPSTREAM = {
    "propagation": _PROPAGATION,
    "propagation, canonicalize, cse": [*_PROPAGATION, *_CLEANUP],
    "folding, canonicalize, cse": [*_FOLDING, *_CLEANUP],
    "all of these, twice": [*_FOLDING, *_CLEANUP, *_PROPAGATION, *_FOLDING, *_CLEANUP] * 2,
}


def filled_bytes(text: str) -> int:
    with irscope.open(text) as document:
        program = document.session.program
        return sum(fill.moved for op in program.ops.values() if (fill := fill_of(program, op)))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", type=Path)
    parser.add_argument("--opt", default="mlir-opt-22", help="a build with the --test-* passes")
    parser.add_argument("-o", "--output", type=Path, help="save the IR that the hints lead to")
    args = parser.parse_args()
    text = args.model.read_text()
    start, start_filled = irscope.stats(text).moved_bytes, filled_bytes(text)

    def report(name: str, text: str) -> None:
        stats = irscope.stats(text)
        kinds = ", ".join(f"{kind} {len(group.costs)}" for kind, group in stats.by_kind().items())
        change = stats.moved_bytes / start - 1
        net = change + (filled_bytes(text) - start_filled) / start
        figures = f"{stats.moved_bytes:>14,} {change:+7.1%}, with new fills {net:+7.1%}"
        print(f"{name:<32}{figures}  padding {stats.padding}; {kinds}", flush=True)

    def after(flags: list[str], text: str) -> str:
        return subprocess.run(
            [args.opt, *flags], input=text, capture_output=True, text=True, check=True
        ).stdout

    report("input", text)
    for name, flags in UPSTREAM.items():
        report(name, after(flags, text))
    with irscope.open(args.model) as document:
        began = time.monotonic()
        # The steps are checked together below.
        hints = follow_hints(document.session)
        seconds, steps, result = time.monotonic() - began, document.session.step.depth, document.text
    report("hints", result)
    report("hints, cse", after(["--cse"], result))
    print(f"{hints} hints of {steps} steps, in {seconds:.1f} s", flush=True)
    if args.output:
        args.output.write_text(result)
    comparison = irscope.compare(args.model, result)
    print(f"compare: {comparison.verdict} ({comparison.basis}): {comparison.explanation}")


if __name__ == "__main__":
    main()
