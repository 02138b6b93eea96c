"""Actions that review: vary the current step, show a review's table, and open its rows as histories."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from irscope.history.tree import Step
from irscope.ir.verdict import Verdict
from irscope.lit.records import Check
from irscope.parser.large_constants import with_weights
from irscope.session.origin import Origin
from irscope.session.saving import whole_text
from irscope.session.session import Session
from irscope.support.errors import UserError
from irscope.tui.actions.opening import Opening
from irscope.tui.actions.trace import Tracing
from irscope.tui.controller import Controller
from irscope.tui.ui import nothing

if TYPE_CHECKING:
    from irscope.api.review import ReviewReport
    from irscope.review.records import Result
    from irscope.tui.running_review import Entry, RunningReview
    from irscope.tui.screens.review import ReviewScreen
    from irscope.variations.records import Rewriter

_ANOTHER_PROGRAM = Verdict("unknown", "a variation is another program, with nothing earlier to compare")


@dataclass
class Reviewing(Controller):
    opening: Opening
    tracing: Tracing
    running: "RunningReview | None" = field(default=None, init=False)
    _table: "ReviewScreen" = field(init=False)

    def start(self, report: "ReviewReport", step: Step | None = None) -> None:
        from irscope.tui.running_review import RunningReview

        self.close()
        self.running = RunningReview(report, step, lambda error: self.jobs.on_main(self._failed, error))
        self.show_review()

    def close(self) -> None:
        if self.running:
            self.running.stop()

    def _failed(self, error: Exception) -> None:
        if self.document.selection or not isinstance(error, UserError):
            self.ui.failed(error)
        else:
            self.ui.exit(str(error))

    def vary_step(self) -> None:
        from irscope.api.review import plan_review

        session = self.document.session
        step, options, trace = session.step, session.options, self.document.traces.here()

        def vary(start: Step, flags: list[str], names: tuple[str, ...] = ()) -> None:
            text = with_weights(session.history.text_of(start), session.history.weights)
            report = plan_review(
                text.encode(), flags, opt=options.opt, patterns=options.patterns, names=names, shrink=True
            )
            report.title = f"step {step.number} of {session.origin.short_name}"
            self.start(report, start)

        if step.parent and step.kind == "pattern":
            vary(step.parent, [], (step.line.split()[0],))
        elif trace:
            vary(step.parent if step.parent and step is not trace.start else step, trace.tracer.flags)
        elif options.patterns:
            vary(step, [])
        else:
            self.tracing.ask_for_flags("Put variations of this IR through", partial(vary, step))

    def save_test(self) -> None:
        from irscope.export.lit_test import needs_flags, save_test

        session = self.document.session

        def save(flags: list[str]) -> None:
            write = partial(save_test, session, flags=flags)
            self.tracing.ask_and_write("Save this step as the lit test", ".test.mlir", write)

        self.tracing.ask_for_flags("The test's passes", save) if needs_flags(session.step) else save([])

    def compare_files(self) -> None:
        from irscope.api.review import plan_side_by_side

        session = self.document.session

        def beside(name: str) -> None:
            own = session.origin.path if session.origin.data and not session.step.parent else None
            text = whole_text(session).encode()
            other = Path(name).absolute()
            self.start(plan_side_by_side(own or text, other, opt=session.options.opt))

        self.ui.ask(
            "Show this file beside", beside, explanation="The path of a file. Cases are paired by name."
        )

    def show_review(self) -> None:
        from irscope.tui.screens.review import ReviewScreen

        if not self.running:
            raise UserError("There is no review: V varies the current step.")
        leave = self._leave_table
        self._table = ReviewScreen(self.running, self.ui.theme, self._choose, self._copy, self._export, leave)
        self.ui.cover(self._table)

    def _leave_table(self) -> None:
        assert self.running
        self._table.dismiss() if self.running.start else self.ui.exit()

    def _copy(self) -> None:
        assert self.running
        self.ui.copy(self.running.report.markdown)
        self.ui.tell("Copied the review as Markdown.")

    def _export(self) -> None:
        assert self.running
        report = self.running.report

        def write(name: str) -> None:
            def save() -> None:
                report.save(name)
                self.ui.tell(f"Wrote {name}")

            if Path(name).exists():
                self.ui.choose(
                    f"{name} exists", [("Keep it", "and write nothing", nothing), ("Replace it", "", save)]
                )
            else:
                save()

        def tests(folder: str) -> None:
            self.ui.tell("Wrote " + ", ".join(map(str, report.save_tests(folder))))

        choices = [
            ("Web page", "one HTML file", partial(self.ui.ask, "Save the page as", write, "review.html")),
            ("Markdown", "a comment", partial(self.ui.ask, "Save the comment as", write, "review.md")),
        ]
        if any(fault.test for _, fault in report.faults):
            choices.append(
                (
                    "Lit tests",
                    "one for each fault",
                    partial(self.ui.ask, "Save the tests in", tests, "faults"),
                )
            )
        self.ui.choose("Export the review", choices)

    def _choose(self, entry: "Entry", with_base: bool) -> None:
        assert self.running
        report, (case, fault, gap) = self.running.report, entry
        case = case or next(each for each in report.cases if gap and each.name == gap.case)
        if fault:
            self._open(case.name, fault.input, fault.variation, fault.rewriter, is_faulty=True)
        elif report.is_of_two_files:
            self._open_pair(case.name, case.results[0].input, case.results[0].output)
        elif results := case.results:
            text, variation = (gap.input, gap.variation) if gap else (case.text, "")
            tool = report.base if with_base else None

            def opener(result: "Result") -> Callable[[], None]:
                check = None if gap or tool else result.check
                return partial(self._open, case.name, text, variation, result.rewriter, tool, check)

            choices = [(each.label, "", opener(each)) for each in results]
            self.ui.choose("The file's RUN lines", choices) if choices[1:] else choices[0][2]()

    def _open(
        self,
        name: str,
        text: str,
        variation: str,
        rewriter: "Rewriter",
        tool: str | None = None,
        check: Check | None = None,
        is_faulty: bool = False,
    ) -> None:
        """A variation of the user's own step is a branch of their history. Any other is a new document."""
        from irscope.review.as_written import apply_patterns

        assert self.running
        start = self.running.start
        patterns = partial(apply_patterns, rewriter)

        def trace() -> None:
            if check and check.answer == "fail":
                self.document.failing_check = check
            self._trace(list(rewriter.flags), is_faulty)

        self._table.dismiss()
        if not (start and self.document.session.history.holds(start)):
            title = f"{name}, if {variation}" if variation else name
            self._open_text(title, text, tool or rewriter.tool, patterns, trace)
        elif variation or is_faulty:
            step = Step(f"variation: {variation or name}", "edit", source=lambda: text)
            step.verdict = _ANOTHER_PROGRAM

            def branch() -> None:
                self.document.session.go_to(start)
                self.document.session.add_text_step(step)
                patterns(self.document.session)

            self.jobs.submit("Opening the variation", branch, lambda _: trace())

    def _open_text(
        self,
        name: str,
        text: str,
        tool: str | None,
        take_steps: Callable[[Session], object],
        then: Callable[[], object] = nothing,
    ) -> None:
        """Steps that are taken before it is shown do not count as the user's unsaved work."""
        options = replace(self.opening.options, chunk=None, step=None, opt=tool)

        def opener() -> Session:
            session = Session(Origin(name, data=text.encode()), options)
            try:
                take_steps(session)
            except UserError as error:
                self.jobs.on_main(self.ui.failed, error)
            return session

        self.opening.open(name, opener, then=then)

    def _open_pair(self, name: str, before: str, after: str) -> None:
        assert self.running and self.running.report.sides
        step = Step(self.running.report.sides[1], "edit", source=lambda: after)
        self._table.dismiss()
        self._open_text(
            name,
            before or after,
            self.opening.options.opt,
            lambda own: before and after and own.add_text_step(step),
        )

    def _trace(self, flags: list[str], is_faulty: bool) -> None:
        if flags and is_faulty:
            self.tracing.tool.prepare_search(flags, self.tracing.first_fault)
        elif flags:
            self.tracing.tool.trace(flags)
