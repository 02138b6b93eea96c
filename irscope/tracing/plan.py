"""The places at which a pipeline can be stopped, read from the tool's profile of one whole run."""

import re
from collections import Counter

from msgspec import Struct

from irscope.dumps.dump import short_name

PASS, PATTERN = "pass-execution", "apply-pattern"
_ITERATION = "GreedyPatternRewriteIteration"
CONVERSION = "It is a dialect conversion, which succeeds or fails as a whole, so it is one step."
NO_PATTERNS = "It applies no rewrite patterns, so it is one step."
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


class Cut(Struct, frozen=True, gc=False):
    """The pipeline, stopped after so many pass executions and pattern attempts."""

    passes: int
    attempts: int
    stretch: int
    pattern: str | None = None
    """The pattern of the attempt that ends here, which may have no name. None before a pass's first."""
    attempt: int = 0
    """That attempt's number, from 1. Those that it starts itself come between this and `attempts`."""

    def flags(self) -> list[str]:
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
        if stretch.last - stretch.first > 500 * RUNAWAY_ATTEMPTS:
            self.repeating = [name for name, _ in Counter(self.patterns[-1000:]).most_common(4)]
            stretch.last = stretch.first + RUNAWAY_ATTEMPTS
            self.cuts[stretch.last :] = [Cut(end.passes, end.attempts, end.stretch)]

    def _begin(self, tag: str, description: str) -> None:
        if tag == PASS:
            self.passes += 1
            running = _RUNNING.search(description)
            name, anchor = running.groups() if running else (description, "")
            self._open_passes.append((short_name(name), anchor))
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
            self.cuts.append(Cut(self.passes, len(self.patterns), len(self.stretches)))
            self.stretches.append(self._working)
        return self._working
