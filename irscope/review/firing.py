"""Which of a tool's patterns fire on each of many inputs, in few runs of the tool."""

import re
from collections import defaultdict
from collections.abc import Callable, Sequence

from irscope.tracing.attempts import read_attempts
from irscope.tracing.pipeline import name_of
from irscope.tracing.plan import PATTERN
from irscope.variations.batch import run_all, run_together
from irscope.variations.records import Rewriter, Sample

_SEPARATOR = "module @irscope_next {}"
_SEPARATING = re.compile(r"(?:^.*@irscope_next.*\n(?:(?!.*begins).*\n)*)+", re.MULTILINE)
_BATCH = 100


def fired(
    rewriter: Rewriter, samples: Sequence[Sample], is_wanted: Callable[[int, str], bool] = lambda *_: True
) -> list[set[str]]:
    """For each sample. Only the patterns that are wanted for its index are looked into.

    The tool's log has attempts but no outcomes. One has fired if the IR differs with the run cut short
    just before it and just after. What changes the IR without trying any pattern goes by its flags.
    """
    if not rewriter.flags:
        return [{name for name in each.fired if is_wanted(index, name)} for index, each in enumerate(samples)]
    found: list[set[str]] = [set() for _ in samples]
    changed = [index for index, each in enumerate(samples) if each.changed]
    asked: list[tuple[int, int, str]] = []
    for start in range(0, len(changed), _BATCH):
        some = changed[start : start + _BATCH]
        for index, log in zip(some, _logs(rewriter, [samples[index].input for index in some])):
            if "apply-pattern" not in log and is_wanted(index, name_of(rewriter.flags)):
                found[index].add(name_of(rewriter.flags))
            asked += [(index, number, name) for number, name in _unsettled(log) if is_wanted(index, name)]
    cuts: defaultdict[int, dict[int, str]] = defaultdict(dict)
    for index, number, _ in asked:
        cuts[number - 1][index] = cuts[number][index] = ""
    for count, states in cuts.items():
        flags = [*rewriter.flags, f"--mlir-debug-counter={PATTERN}-skip=0,{PATTERN}-count={count}"]
        outputs = run_all(rewriter.tool, flags, [samples[index].input for index in states])
        states.update(zip(list(states), (output.text for output in outputs)))
    for index, number, name in asked:
        if cuts[number - 1][index] != cuts[number][index]:
            found[index].add(name)
    return found


def _logs(rewriter: Rewriter, texts: list[str]) -> list[str]:
    """One stream holds them all, so an empty module runs before each. After a crash the rest are missing."""
    flags = [*rewriter.flags, "--log-actions-to=-", "--verify-each=0"]
    run, _ = run_together(rewriter.tool, flags, [part for text in texts for part in (_SEPARATOR, text)])
    return _SEPARATING.split(run.stdout.decode(errors="replace"))[1:]


def _unsettled(log: str) -> list[tuple[int, str]]:
    """The attempts that may have fired, by number: a driver leaves an op at the first pattern that does."""
    attempts = read_attempts(log)
    last = {(each.pattern, each.op): number for number, each in enumerate(attempts, 1)}
    return [
        (number, each.pattern or f"unnamed pattern of {each.op_name}")
        for number, each in enumerate(attempts, 1)
        if last[each.pattern, each.op] == number
        and [other.op for other in attempts[number : number + 1]] != [each.op]
    ]
