"""The worker's side of `irscope compare`. Reading comes first, so a lost evaluation still leaves the diff."""

from typing import TYPE_CHECKING

from msgspec.structs import replace

from irscope.diff.transition import transition
from irscope.equivalence.static_differences import opaque_aliases
from irscope.ir.change import Change
from irscope.ir.listing import Listing
from irscope.ir.ops import ROOT
from irscope.ir.program import Program
from irscope.ir.removed_rows import diff_lines
from irscope.ir.verdict import Verdict
from irscope.jobs.reading import read
from irscope.loading.load import source_of
from irscope.parser.loaded import Loaded
from irscope.parser.pastes.source import Source

if TYPE_CHECKING:
    from irscope.support.theme import Theme

Side = tuple[bytes | str, str]
"""A file's content and its name."""

_RARE_CHANGE = 20
"""With fewer than one op in this many changed, running only those is worth a try."""


class FilePair:
    def __init__(self, before: Side, after: Side, opt: str | None) -> None:
        self.opt, self.names = opt, (before[1], after[1])
        self.sources = [
            data if isinstance(data, str) else source_of(data, name, opt) for data, name in (before, after)
        ]

    def chunks(self) -> list[list[int]]:
        """The numbers of each side's chunks that hold code."""
        return [[] if isinstance(source, str) else source.with_code for source in self.sources]

    def read(self, chunk: int | None) -> tuple[list[str], list[str]]:
        """One chunk's diff and notices. `picture` and `verdict` are then about that chunk."""
        old, new = (_read_side(*side, chunk, self.opt) for side in zip(self.sources, self.names))
        self.sides = {f"BEFORE ({self.names[0]})": old, f"AFTER ({self.names[1]})": new}
        self.merged = _unwrapped(old.program)
        """The later program, with the ids of the earlier."""
        self.change = transition(self.merged, _unwrapped(new.program))
        self.merged.apply(self.change)
        notices = [
            f"{name}: note: {said}" for name, side in zip(self.names, (old, new)) for said in side.notices
        ]
        return _alias_diff(old.program, new.program) + diff_lines(Listing(self.merged), self.change), notices

    def picture(self, theme: "Theme") -> str:
        from irscope.graph.render.svg import step_svg

        return step_svg(self.merged, self.change, theme)

    def verdict(self) -> Verdict:
        for name, side in self.sides.items():
            if errors := [finding for finding in side.findings if finding.is_error]:
                return Verdict(
                    "unknown", f"{name} has an error and cannot be run: {errors[0].message}", "invalid"
                )
        found = self._of_the_values()
        for name, side in self.sides.items():
            if found.verdict == "same" and (gaps := [each for each in side.findings if each.is_unchecked]):
                doubt = f"{name} is not wholly checked: {gaps[0].message}"
                return Verdict("unknown", f"{doubt}\nWhat could be run agreed.", "invalid")
        return found

    def _of_the_values(self) -> Verdict:
        from irscope.equivalence.large_programs import compare_models

        old, new = self.sides.values()
        return compare_models(old.program, new.program, self._of_the_diff)

    def _of_the_diff(self) -> Verdict:
        from irscope.equivalence.compare import compare_excerpt, compare_programs
        from irscope.equivalence.slicing.excerpt import SMALL_FUNCTION, excerpt

        old, new = self.sides.values()
        weights, differing = old.weights | new.weights, len(self.change.marks())
        is_diff_complete = not (old.program.opaque_count or new.program.opaque_count)
        if is_diff_complete and len(self.merged.ops) > max(SMALL_FUNCTION, differing * _RARE_CHANGE):
            part = excerpt(self.merged, self.change)
            if not (part.programs or part.functions):
                return Verdict("same", "no op that runs differs", basis="proof")
            # A difference between the parts may be hidden in the whole, but agreement settles it.
            if not part.programs and (found := compare_excerpt(part, weights)).verdict == "same":
                return replace(
                    found, explanation=f"{found.explanation}\nOnly the ops that differ needed to be checked."
                )
        return compare_programs(old.program, new.program, weights)


def _alias_diff(before: Program, after: Program) -> list[str]:
    """An opaque op can keep its text and change its meaning, through an alias."""
    sides = {"-": opaque_aliases(before), "+": opaque_aliases(after)}
    old, new = sides.values()
    changed = (name for name in old | new if old.get(name) != new.get(name))
    lines = [f"{sign} {name} = {own[name]}" for name in changed for sign, own in sides.items() if name in own]
    return ["@@", *lines] if lines else []


def _read_side(source: Source | str, name: str, chunk: int | None, opt: str | None) -> Loaded:
    """One chunk of a split file may be compared with a file that has only that case."""
    is_split = isinstance(source, Source) and len(source.with_code) > 1
    return read(source, name, chunk if is_split else None, opt)


def _unwrapped(program: Program) -> Program:
    """A copy without the plain `module { }` that MLIR's tools print around what they were given."""
    copy, top = program.copy(), program.children(program.root)
    if len(top) == 1 and top[0].name == "builtin.module" and not (top[0].properties or top[0].attributes):
        inner = program.children(top[0])
        lifted = (replace(op, parent=ROOT, block=top[0].block) for op in inner)
        copy.apply(Change((top[0], *inner), tuple(lifted)))
    return copy
