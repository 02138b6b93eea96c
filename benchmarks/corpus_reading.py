"""How many of a corpus's cases irscope opens: python -m benchmarks.corpus_reading FOLDER [--all] [--list]

A case is a `// -----` chunk that holds a pad, a pack or a reshape.
"""

import argparse
import time
from collections import Counter
from pathlib import Path

from tests.parser.support import outcomes


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--all", action="store_true", help="every chunk, whatever it holds")
    parser.add_argument("--list", action="store_true", help="name each case that is not plain, and why")
    args = parser.parse_args()
    counts: Counter[str] = Counter()
    started = time.process_time()
    for case, kind, detail in outcomes(args.folder, every_chunk=args.all):
        counts[kind] += 1
        if args.list and kind not in ("opens as it is", "opens after an upgrade"):
            print(f"{kind}: {case}: {detail}")
    total = counts.total()
    for kind, count in counts.most_common():
        print(f"{count:5} {kind}")
    opened = sum(count for kind, count in counts.items() if kind.startswith("opens"))
    print(f"{opened} of {total} open ({opened / total:.1%}), in {time.process_time() - started:.0f} s of CPU")


if __name__ == "__main__":
    main()
