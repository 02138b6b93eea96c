"""How often lineage guesses right without locations, as judged by the same compile's log with them.

python -m benchmarks.lineage PLAIN.log LOCATED.log [--passes] [--ops]

The flags also list the passes with the most wrong answers, and each such op.
"""

import sys
from collections import Counter
from pathlib import Path

from irscope.api.sources import read
from irscope.lineage.addressing import ops_at
from irscope.lineage.edits import edits
from irscope.lineage.links import Links
from irscope.lineage.outline import outline


def main(plain_log, located_log, *flags):
    (_, plain), (_, located) = read(Path(plain_log)), read(Path(located_log))
    assert [step.line for step in plain.steps] == [step.line for step in located.steps]

    def places_by_row(step):
        pairs = zip(ops_at(plain, step), ops_at(located, located.steps[step.number]), strict=True)
        return {op.row: {*twin.location.places} for op, twin in pairs}

    tally, wrong = Counter(), Counter()
    roots = {}
    """For each row, the places of the input's op that the guesses lead back to."""
    for edit in edits(plain, plain.steps, with_rows=True):
        now, start = places_by_row(edit.step), edit.row
        if not edit.step.parent:
            roots = now
            continue
        earlier = places_by_row(edit.step.parent)
        before, after = (outline(side, "".join(edit.scope[-1:])) for side in (edit.before, edit.after))
        links, size = Links(before, after), edit.before.text.count("\n")
        shift = edit.after.text.count("\n") - size
        held = {place for op in before for place in earlier[start + op.row]}
        later = {row: each for row, each in roots.items() if row < start}
        later |= {row + shift: each for row, each in roots.items() if start and row >= start + size}
        for op in after:
            source = next(iter(links.sources(op)), None)
            later[start + op.row] = root = roots.get(start + source.op.row, set()) if source else set()
            # With one location in sight, any guess would be right.
            if not (truth := now[start + op.row] & held) or len(held) < 2:
                continue
            is_right = bool(source and truth & earlier[start + source.op.row])
            kind = "not marked as a guess" if source and source.possible else "guessed"
            tally[f"one step, {kind}", is_right if source else None] += 1
            wrong[edit.step.line.split()[0], kind] += bool(source) and not is_right
            if source and not is_right and "--ops" in flags:
                print(edit.step.number, kind, op.name, "<-", source.op.name, *truth)
            if op not in links.kept and ".constant" not in op.name:
                if root and not truth & root and "--ops" in flags:
                    print(edit.step.number, "back to the input", op.name, "<-", *root, "and not", *truth)
                tally["back to the input", bool(truth & root) if root else None] += 1
        roots = later
    for kind in dict.fromkeys(kind for kind, _ in sorted(tally, key=str)):
        right, missed, none = (tally[kind, each] for each in (True, False, None))
        print(
            f"{kind}: {right} right, {missed} wrong ({right / (right + missed):.1%}), {none} with no answer"
        )
    if "--passes" in flags:
        print(*wrong.most_common(12), sep="\n")


if __name__ == "__main__":
    main(*sys.argv[1:])
