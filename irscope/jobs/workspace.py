"""The work that a session asks of its worker, on the worker's own copy of the program."""

import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, redirect_stderr, redirect_stdout
from functools import cache, partial
from io import StringIO
from pathlib import Path
from typing import TYPE_CHECKING

from msgspec.structs import replace

from irscope.bindings.parse import is_registered
from irscope.diagnostics.findings import all_findings, updated_findings
from irscope.diagnostics.lost_attributes import lost_attributes
from irscope.ir.change import Change
from irscope.ir.finding import Finding
from irscope.ir.offers import Hint, Offer, OrderReport, PatternInfo, Rewritten
from irscope.ir.program import Program
from irscope.jobs.reading import loaded_from, read
from irscope.parser.loaded import Loaded
from irscope.support.errors import UserError
from irscope.support.gc_pause import paused_collector
from irscope.worker.outcomes import Outcome

if TYPE_CHECKING:
    from irscope.diff.lines import Relation
    from irscope.driver.catalogue import Catalogue


class Workspace:
    """Each job leaves the program as it found it: only the session's changes move it on.

    The patterns are imported on first use, so that opening a file does not wait for them.
    """

    def __init__(self, patterns_file: Path | None = None, opt: str | None = None) -> None:
        self.program = Program(())
        self.findings: tuple[Finding, ...] = ()
        self.patterns_file, self.opt = patterns_file, opt
        if patterns_file:
            # The client is shown what a user's pattern prints to either stream.
            sys.stderr = sys.stdout

    def restore(self, program: Program, findings: tuple[Finding, ...]) -> None:
        self.program, self.findings = program, findings

    def catch_up(self, changes: Sequence[Change], findings: tuple[Finding, ...]) -> None:
        self.findings = findings
        for change in changes:
            self.program.apply(change)

    @property
    def catalogue(self) -> "Catalogue":
        return _catalogue(self.patterns_file, self.opt)

    def open(self, source: bytes | str, name: str, chunk: int | None, is_dump: bool = False) -> Loaded:
        loaded = read(source, name, chunk, self.opt, is_dump)
        self.restore(loaded.program, loaded.findings)
        return loaded

    def matches_in(self, data: bytes, name: str, chunk: int | None) -> tuple[list[Offer], Loaded]:
        """For a client that only asks this: the program and its weights stay in the worker."""
        loaded = self.open(data, name, chunk)
        return self.all_matches(), replace(loaded, program=Program(()), weights={})

    def custom_form(self) -> str:
        from irscope.parser.printing import custom_form

        return custom_form(self.program.text(), self.opt)

    def has_op(self, name: str) -> bool:
        return is_registered(name)

    def pattern_infos(self, reload: bool = False) -> list[PatternInfo]:
        if reload:
            _catalogue.cache_clear()
        return self.catalogue.infos()

    def pattern_code(self, name: str) -> str:
        return self.catalogue.code_of(name)

    def offers_at(self, op: int) -> list[Offer]:
        from irscope.driver.search import offers_at

        return self._with_costs(offers_at(self.catalogue, self.program, self.program.ops[op], self.findings))

    def _with_costs(self, offers: list[Offer], is_asked_for: bool = False) -> list[Offer]:
        from irscope.driver.offer_costs import with_cost

        # A step that is not taken has nothing to tell the user.
        with redirect_stdout(StringIO()):
            return [with_cost(self.catalogue, self.program, offer, is_asked_for) for offer in offers]

    def hint(self, op: int) -> Hint:
        from irscope.driver.hints import find_hint

        with redirect_stdout(StringIO()):
            return find_hint(self.catalogue, self.program, self.program.ops[op])

    def ops_with_a_match(self, ops: Sequence[int]) -> dict[int, bool]:
        from irscope.driver.search import matched

        catalogue, present = self.catalogue, [self.program.ops[op] for op in ops if op in self.program.ops]
        # The user did not ask about these ops, so what a pattern prints at them is noise.
        with redirect_stdout(unheard := StringIO()), redirect_stderr(unheard):
            found = {
                op.id
                for op, _ in matched(catalogue, self.program, present, catalogue.patterns, self.findings)
            }
        return {op.id: op.id in found for op in present}

    def all_matches(self, costs: bool = False) -> list[Offer]:
        from irscope.driver.search import matches

        offers = list(matches(self.catalogue, self.program, findings=self.findings))
        return self._with_costs(offers, is_asked_for=True) if costs else offers

    def next_match(self, after: int | None, backwards: bool = False) -> Offer | None:
        from irscope.driver.search import next_match

        start = self.program.root if after is None else self.program.ops[after]
        return next_match(self.catalogue, self.program, start, backwards, self.findings)

    def pattern_step(self, line: str) -> Outcome:
        from irscope.driver.step import take_step

        return self._outcomes([take_step(self.catalogue, self.program, line)])[0]

    def fixed_point(
        self, names: Sequence[str], within: int | None
    ) -> Iterator[tuple[list[Outcome], str | None]]:
        """Batches of steps, each with why the run was stopped, if it was. Take each before the next."""
        from irscope.driver.greedy import to_fixed_point

        scope = None if within is None else self.program.ops[within]
        for batch in to_fixed_point(self.catalogue, self.program, names, scope):
            yield self._outcomes(batch.steps), batch.stopped

    def order_report(self, op: int) -> OrderReport:
        from irscope.driver.greedy import order_matters

        return order_matters(self.catalogue, self.program, self.program.ops[op])

    def text_step(
        self, source: bytes | str, name: str, relation: "Relation", is_dump: bool, by_tool: bool = False
    ) -> Outcome:
        """The step from the program to another text. Going backwards, its findings are the later step's."""
        from irscope.diff.edited_part import has_ambiguous_use
        from irscope.diff.text_change import read_change

        in_part = not self.opt and not has_ambiguous_use(self.program, self.findings)
        with paused_collector():
            load_whole = partial(loaded_from, name=name, chunk=None, opt=self.opt, is_dump=is_dump)
            change, whole = read_change(self.program, source, relation, load_whole, in_part=in_part)
            if whole and whole.chunks:
                raise UserError(
                    f"{name}:{whole.chunks[1].line}: a second chunk starts here, and a step holds one: "
                    "add other cases to the file itself"
                )
            lost = lost_attributes(self.program, change.inverse(), by_tool) if relation.backwards else ()
            with self._applied([change]):
                lost = lost if relation.backwards else lost_attributes(self.program, change, by_tool)
                if whole is None:
                    return Outcome(change, updated_findings(self.program, change, self.findings), lost)
                findings = all_findings(self.program, whole.verified)
        return Outcome(change, findings, lost, weights=whole.weights, notices=whole.notices)

    def _outcomes(self, steps: Sequence[Rewritten]) -> list[Outcome]:
        outcomes, findings = [], self.findings
        with self._applied([]) as applied:
            for step in steps:
                self.program.apply(step.change)
                applied.append(step.change)
                findings = updated_findings(self.program, step.change, findings)
                lost = lost_attributes(self.program, step.change)
                outcomes.append(Outcome(step.change, findings, lost, step.line, step.focus))
        return outcomes

    @contextmanager
    def _applied(self, changes: list[Change]) -> Iterator[list[Change]]:
        for change in changes:
            self.program.apply(change)
        try:
            yield changes
        finally:
            for change in reversed(changes):
                self.program.apply(change.inverse())


@cache
def _catalogue(patterns_file: Path | None, opt: str | None) -> "Catalogue":
    from irscope.driver.catalogue import Catalogue

    with paused_collector():
        return Catalogue(patterns_file, opt)
