"""Tries the variations of one case, a batch at a time. It runs in a worker."""

from collections.abc import Iterable, Iterator
from itertools import islice

from msgspec.structs import replace

from irscope.ir.ops import Op
from irscope.ir.program import Program
from irscope.loading.load import load_text
from irscope.parser.large_constants import with_weights
from irscope.variations.explorer import Explorer, Variation, functions_in, surroundings
from irscope.variations.features import features
from irscope.variations.records import Case, Sample, Screened, Tally
from irscope.variations.screening import Result, Screen
from irscope.variations.sketch import CannotVary

_BATCH = 64
_SINGLES, _FURTHER = 0.65, (0.75, 1.0)
"""Of what is left of the bound, how much may go to one edit, and then to two and to three."""
_SMALL = 24
"""A bound up to this goes to single edits first, which takes fewer runs of the tool."""
_UNCHANGED_WEIGHT = 0.2


def search(case: Case, bound: int, seed: int, *, judges: bool = True) -> Iterator[Screened]:
    """Unless it `judges`, every variation is a sample, and the simpler come first. Raises UserError."""
    loaded = load_text(case.text, case.name, opt=case.rewriter.tool)
    functions = [op for op in functions_in(loaded.program) if case.function in ("", op.symbol)]
    if not functions:
        yield Screened(Tally(reason="it has no function to vary"))
    screen = Screen(case.rewriter, judges=judges)
    for place, function in enumerate(functions):
        share = (bound + place) // len(functions)
        yield from _Search(screen, loaded.weights).batches(loaded.program, function, share, seed)


class _Search:
    def __init__(self, screen: Screen, weights: dict[str, str]) -> None:
        self.screen, self.weights = screen, weights
        self.sound: list[tuple[Variation, float]] = []
        """Those of the depth in hand that showed no fault, each with its claim to be varied further."""
        self.left = 0
        self.known: set[str] = set()
        self.sampled: set[str] = set()

    def batches(self, program: Program, function: Op, bound: int, seed: int) -> Iterator[Screened]:
        """The case itself leads the first batch, since starting the tool costs more than a case does."""
        above, below = surroundings(program, function)
        first, explorer = Screened(Tally()), None
        try:
            explorer = Explorer(program, function, seed, self.screen.rewriter.flags)
        except CannotVary as reason:
            first.tally.reason = str(reason)
        singles = explorer.singles(simpler_first=not self.screen.judges) if explorer else iter(())
        allowed = bound if bound <= _SMALL else round(bound * _SINGLES)
        batch = list(islice(singles, min(allowed, _BATCH)))
        results = self._results(
            [above + program.text(function) + below, *(v.text for v in batch)], leads=True
        )
        if not (own := next(results)):
            yield Screened(Tally(reason="the tool does not accept it"))
            return
        first.suspects, self.known = own.suspects, {suspect.likeness for suspect in own.suspects}
        first.samples = [_sample(explorer.root, own)] if explorer else []
        yield first
        # Nearly all variations of a faulty case would show the same fault.
        if not explorer or any(suspect.kind != "attribute" for suspect in own.suspects):
            return
        self.left = bound
        yield self._screened(batch, results)
        yield from self._spend(singles, allowed - len(batch))
        for share in _FURTHER:
            parents, self.sound = self.sound, []
            yield from self._spend(explorer.further(parents), round(self.left * share))
        yield from self._spend(singles, self.left)

    def _spend(self, source: Iterator[Variation], allowed: int) -> Iterator[Screened]:
        while batch := list(islice(source, min(allowed, _BATCH))):
            allowed -= len(batch)
            yield self._screened(batch, self._results([each.text for each in batch]))

    def _results(self, texts: list[str], leads: bool = False) -> Iterator[Result | None]:
        return self.screen.results([with_weights(text, self.weights) for text in texts], leads=leads)

    def _screened(self, batch: list[Variation], results: Iterable[Result | None]) -> Screened:
        found = Screened(Tally())
        self.left -= len(batch)
        for variation, result in zip(batch, results):
            if not result or result.is_undefined:
                continue
            found.tally.add(Tally(1, result.changed, bool(result.unchecked), result.unchecked))
            for suspect in (each for each in result.suspects if each.likeness not in self.known):
                self.known.add(suspect.likeness)
                found.suspects.append(replace(suspect, variation=variation.words))
            if result.suspects:
                continue
            self.sound.append((variation, 1.0 if result.changed else _UNCHANGED_WEIGHT))
            kind = variation.made_by[-1].kind
            is_first = len(variation.made_by) == 1 and kind not in self.sampled
            if result.changed and (is_first or not self.screen.judges):
                self.sampled.add(kind)
                found.samples.append(_sample(variation, result))
        return found


def _sample(variation: Variation, result: Result) -> Sample:
    kind = variation.made_by[-1].kind.value if variation.made_by else ""
    has = features(variation.sketch)
    return Sample(variation.words, result.input, kind, has, result.changed, tuple(result.fired))
