"""The places at which a pipeline can be stopped, read from the tool's profile of one whole run."""

import re
from collections import Counter
from collections.abc import Sequence

from msgspec import Struct
from msgspec.structs import replace

from irscope.dumps.dump import short_name
from irscope.tracing.schedule import TransformOp

PASS, PATTERN = "pass-execution", "apply-pattern"
_ITERATION = "GreedyPatternRewriteIteration"
CONVERSION = "It is a dialect conversion, which succeeds or fails as a whole, so it is one step."
NO_PATTERNS = "It applies no rewrite patterns, so it is one step."
SCHEDULE = "Its schedule cannot be stopped after each transform op, so it is one step."
ONE_TRANSFORM = "It is one transform op."
OWN_FLAGS = (
    "Only irscope's own flags make the tool fail here. That is no fault of the pipeline, so it is one step."
)
_LONGEST_CYCLE, _REPEATS = 400, 20
RUNAWAY_ATTEMPTS = 200
"""How much is kept of a pass that never stopped rewriting."""

_EVENT = re.compile(
    r'\{"name": "([^"]*)", "cat": "PERF", "ph": "([BE])"[^{}]*(?:\{"desc": "(.*)"\})?\}',
)
_RUNNING = re.compile(r"running `(.*)` on Operation `(.*)`")
_ADAPTORS = ("OpToOpPassAdaptor", "OpPipelineAdaptorPass")
"""Passes that only start others."""


class Stretch(Struct):
    """One pass at work on one op, up to its end or to a pass that it starts. It owns cuts first to last."""

    name: str
    anchor: str
    first: int
    last: int
    whole: str = NO_PATTERNS
    """Why it cannot be split; empty if it can."""
    may_convert: bool = False
    """It tries patterns outside the greedy driver. An older tool shows no other sign of a conversion."""
    depth: int = 0
    """How many passes are open around it."""
    interpreter: int = 0
    """The number of the pass execution whose transform schedule it is part of."""
    transform: TransformOp | None = None
    """It is one op of that schedule, and has the op's name."""
    pass_name: str = ""

    @property
    def group(self) -> str:
        return self.pass_name or self.name


class Cut(Struct, frozen=True, gc=False):
    """The pipeline, stopped after so many pass executions and pattern attempts."""

    passes: int
    """Negative for a run that is not stopped."""
    attempts: int
    stretch: int
    pattern: str | None = None
    """The pattern of the attempt that ends here, which may have no name. None before a pass's first."""
    attempt: int = 0
    """That attempt's number, from 1. Those that it starts itself come between this and `attempts`."""

    def flags(self) -> list[str]:
        if self.passes < 0:
            return []
        counts = ((PASS, self.passes), (PATTERN, self.attempts))
        limits = ",".join(f"{tag}-skip=0,{tag}-count={count}" for tag, count in counts)
        return ["--mlir-disable-threading", f"--mlir-debug-counter={limits}"]


class Plan:
    """Cut 0 runs nothing, and the last cut is the whole run."""

    def __init__(self, profile: str) -> None:
        self.cuts = [Cut(0, 0, 0)]
        self.stretches = [Stretch("", "", 0, 0)]
        self.patterns: list[str] = []
        """The pattern of each attempt."""
        self.passes = 0
        self.repeating: list[str] = []
        """The patterns that an endless pass was still trying."""
        self.cycle = range(0)
        """The cuts, before its last, in which it tries them over and over."""
        self._interpreters: list[int] = []
        self._open_passes: list[tuple[str, str]] = []
        self._working: Stretch | None = None
        self._under_way: list[int] = []
        """The attempts and conversions that have begun and not ended. Nothing inside one can be cut."""
        self._open_iterations = 0
        for event in _EVENT.finditer(profile):
            if event[2] == "B":
                self._begin(event[1], event[3] or "")
            else:
                self._end(event[1])
        while self._under_way:
            self._end(PATTERN)

    @property
    def last(self) -> int:
        return len(self.cuts) - 1

    def stretch_of(self, cut: int) -> Stretch:
        return self.stretches[self.cuts[cut].stretch]

    def shorten_runaway(self) -> None:
        """Keep the start of a last pass that was stopped while it went on rewriting."""
        stretch, end = self.stretches[-1], self.cuts[-1]
        names = [cut.pattern for cut in self.cuts[stretch.first + 1 : -1]]
        if cycle := _cycle_in(names):
            start, period = stretch.first + 1 + cycle[0], max(cycle[1], 2)
            self.cycle = range(start, start + 2 * period)
            stretch.last = self.cycle.stop
        elif len(names) > 500 * RUNAWAY_ATTEMPTS:
            stretch.last = stretch.first + RUNAWAY_ATTEMPTS
        else:
            return
        self.repeating = [name for name, _ in Counter(self.patterns[-1000:]).most_common(4)]
        self.cuts[stretch.last :] = [Cut(end.passes, end.attempts, end.stretch)]

    def as_one_step(self, name: str) -> None:
        self.cuts[1:], self.patterns = [Cut(-1, 0, 1)], []
        self.stretches[1:] = [Stretch(name, "", 1, 1, OWN_FLAGS)]

    def join_next(self, stretch: Stretch) -> None:
        """For a stretch at whose end the tool cannot stop. Every cut keeps its number."""
        index = self.cuts[stretch.last].stretch
        later = self.stretches[index + 1]
        is_around = later.depth > stretch.depth or later.name == stretch.name
        later.name = stretch.name if is_around else f"{stretch.name} to {later.name}"
        later.first, later.depth, later.whole, later.transform = stretch.first, stretch.depth, OWN_FLAGS, None
        del self.stretches[index]
        self.cuts = [replace(cut, stretch=cut.stretch - (cut.stretch > index)) for cut in self.cuts]

    def split_schedule(self, interpreter: int, ops: Sequence[tuple[TransformOp, int, int]]) -> None:
        """Makes a stretch of each op, given the passes and attempts up to its end; or else one of all."""
        own = [each for each in self.stretches if each.interpreter == interpreter]
        cuts = self.cuts[own[0].first : own[-1].last + 1]
        whole = replace(own[0], whole=SCHEDULE, may_convert=False, pass_name=own[0].name)
        parts = [] if ops else [(whole, [Cut(cuts[-1].passes, cuts[-1].attempts, 0)])]
        start = cuts[0]
        for transform, passes, attempts in ops:
            end = cuts[-1] if transform is ops[-1][0] else Cut(passes, attempts, 0)
            inner = [cut for cut in cuts if start.attempts < cut.attempts <= end.attempts]
            why = "" if transform.unfolds else ONE_TRANSFORM
            stretch = replace(whole, name=transform.op.name, whole=why, transform=transform)
            stretch.may_convert = any(self.stretches[cut.stretch].whole == CONVERSION for cut in inner)
            first, start = start, Cut(end.passes, end.attempts, 0)
            parts.append((stretch, [start] if why else [first, *inner]))
        kept = [(each, self.cuts[each.first : each.last + 1]) for each in self.stretches]
        kept[cuts[0].stretch : cuts[-1].stretch + 1] = parts
        last, self.cuts, self.stretches = self.last, [], []
        for stretch, its_cuts in kept:
            stretch.first, stretch.last = len(self.cuts), len(self.cuts) + len(its_cuts) - 1
            self.cuts += [replace(cut, stretch=len(self.stretches)) for cut in its_cuts]
            self.stretches.append(stretch)
        shift = self.last - last
        self.cycle = range(0 if self.stretches[-1].whole else self.cycle.stop + shift)[
            self.cycle.start + shift :
        ]

    def _begin(self, tag: str, description: str) -> None:
        if tag == PASS:
            self.passes += 1
            running = _RUNNING.search(description)
            name, anchor = running.groups() if running else (description, "")
            self._open_passes.append((short_name(name), anchor))
            outer = self._interpreters[-1] if self._interpreters else 0
            self._interpreters.append(outer or self.passes * ("Interpreter" in name))
            if not self._under_way:
                self._working = None
                if not name.endswith(_ADAPTORS):
                    self._stretch()
        elif not self._open_passes:
            return
        elif tag == PATTERN:
            self._stretch().may_convert |= not (self._open_iterations or self._under_way)
            self.patterns.append(short_name(description.partition("pattern: ")[2]))
            self._under_way.append(len(self.patterns))
        elif tag == "apply-conversion":
            if not self._under_way:
                self._stretch().whole = CONVERSION
            self._under_way.append(0)
        elif tag == _ITERATION and not self._under_way:
            self._open_iterations += 1
            self._allow_splitting()

    def _end(self, tag: str) -> None:
        if tag == PASS:
            self._open_passes.pop()
            self._interpreters.pop()
            self._working = self._working if self._under_way else None
        elif tag == _ITERATION and self._open_iterations and not self._under_way:
            self._open_iterations -= 1
        elif tag in (PATTERN, "apply-conversion") and self._under_way:
            attempt = self._under_way.pop()
            if not self._under_way:
                stretch = self._allow_splitting()
                pattern = self.patterns[attempt - 1] if attempt else None
                self.cuts.append(
                    Cut(self.passes, len(self.patterns), len(self.stretches) - 1, pattern, attempt)
                )
                stretch.last = self.last

    def _allow_splitting(self) -> Stretch:
        stretch = self._stretch()
        if stretch.whole == NO_PATTERNS:
            stretch.whole = ""
        return stretch

    def _stretch(self) -> Stretch:
        if self._working is None:
            self._working = Stretch(*self._open_passes[-1], len(self.cuts), len(self.cuts))
            self._working.depth, self._working.interpreter = len(self._open_passes), self._interpreters[-1]
            self.cuts.append(Cut(self.passes, len(self.patterns), len(self.stretches)))
            self.stretches.append(self._working)
        return self._working


def _cycle_in(names: Sequence[str | None]) -> tuple[int, int] | None:
    """Where the names start to repeat for good, and their period."""
    for period in range(1, _LONGEST_CYCLE + 1):
        tail = names[-max(_REPEATS * period, 1000) :]
        if len(tail) >= max(_REPEATS * period, 1000) and tail[period:] == tail[:-period]:
            odd = (at for at in range(len(names) - 1, period - 1, -1) if names[at] != names[at - period])
            return next(odd, period - 1) - period + 1, period
    return None
