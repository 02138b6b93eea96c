"""Turns a tracer's spans into steps of a session. A step's text is worked out when first wanted."""

import shlex
import zlib
from collections.abc import Iterator, Sequence
from functools import partial
from typing import Literal

from irscope.diagnostics.surviving_casts import has_casts, leaves_casts
from irscope.diff import printout
from irscope.history.tree import Run, Step
from irscope.ir.finding import Finding
from irscope.ir.listing import LEAD, Listing
from irscope.ir.ops import NONE
from irscope.ir.program import defined_by
from irscope.ir.verdict import Verdict
from irscope.parser.large_constants import with_weights
from irscope.session.session import Session
from irscope.support.errors import UserError
from irscope.tracing.attempts import Visit
from irscope.tracing.cut_runner import State
from irscope.tracing.pipeline import name_of, own_pipeline
from irscope.tracing.runner import Runner
from irscope.tracing.tracer import FOLDING, Span, Tracer
from irscope.tracing.why.conflicts import buffer_notes
from irscope.tracing.why.failures import failure_findings
from irscope.tracing.why.handles import handle_notes

_OVER_FOLDED = "the IR before it shows a fold that the whole run has not made at that point"
_FOLDING_DETAIL = "No pattern made this: it is what the pass does with every pattern switched off."
_PATTERN_DETAIL = "The diff includes any folding and dead-code removal that the rewrite set off."
Cause = Literal["pattern", "fold", "either"]
_CAUSE_DETAIL = {
    "pattern": "The fault is in the pattern's own rewrite, and not in a fold that it set off.",
    "fold": "The pattern's own rewrite is sound: the fault is in a fold that it set off.",
    "either": "The fault is in the pattern or in a fold that it set off: the tool cannot stop between them.",
}


class Trace:
    """A pipeline, run on the IR of one step."""

    def __init__(self, session: Session, tracer: Tracer, start: Step) -> None:
        self.session, self.tracer, self.start = session, tracer, start
        self.spans: dict[Step, Span] = {}
        self.causes: dict[Span, Cause] = {}
        """What a search has found to be at fault in a pattern's step."""
        self.handles: dict[Span, list[str]] = {}
        """For each transform op that has been listed, what its handles hold."""
        self._texts: dict[bytes, bytes] = {}
        """Compressed: the user's wording of each output of the tool."""
        self._found_faulty: dict[bytes, bool] = {}
        self._explained: set[Step] = set()

    @staticmethod
    def run(session: Session, runner: Runner, flags: Sequence[str], start: Step | None = None) -> "Trace":
        """Runs the whole pipeline once, on `start` or the current step. Raises UserError."""
        outside = [value.name for value in defined_by(session.program.root) if value.kind == "outside"]
        if outside and not start:
            raise UserError(f"a fragment cannot be traced: put it in a function that defines {outside[0]}")
        text = session.history.text_of(start) if start else session.program.text()
        lines = () if start else _lines_in_file(session.listing)
        flags = own_pipeline(text, flags)
        tracer = Tracer(
            runner, with_weights(text, session.history.weights), flags, session.origin.name, lines
        )
        return Trace(session, tracer, start or session.step)

    def rewrites(self, after: Step | None = None) -> Iterator[Step]:
        """Each step in turn, with the one before as its parent. The caller adds them to the history."""
        parent = after or self.start
        for span in self.tracer.rewrites(self.spans[after].end if after else 0):
            parent = self.step(span, parent)
            self._mark_handles(parent)
            yield parent

    def add(self, step: Step) -> Step:
        """Adds a step to the history. The rewrites of one `apply_patterns` make a run."""
        assert step.parent
        span, run = self.spans[step], step.parent.run
        stretch = self.tracer.plan.stretch_of(span.end)
        if stretch.transform and not stretch.whole:
            if span.end == stretch.first:
                step.run = Run(step.line)
            elif run and run.steps[-1] is step.parent and span.start >= stretch.first:
                step.run = run
        return self.session.history.add(step.parent, step)

    def _mark_handles(self, step: Step) -> None:
        span = self.spans[step]
        stretch = self.tracer.plan.stretch_of(span.end)
        if stretch.transform and span.end == stretch.first and not self.tracer.state(span.end).failure:
            notes, lines = handle_notes(self.tracer, span.end)
            self.handles[span] = lines
            step.findings += tuple(notes)
            step.detail = "\n".join((*lines, step.detail)).strip()

    def whole(self) -> Step:
        """The whole pipeline as one step."""
        step = self.step(Span(0, self.tracer.plan.last), self.start)
        flags = shlex.join(self.tracer.flags)
        step.line, step.kind, step.group = name_of(self.tracer.flags), "pass", ""
        step.detail = "" if step.line == flags else flags
        step.verdict = None if step.source else step.verdict
        return step

    def step(self, span: Span, parent: Step) -> Step:
        step = Step("", "pass", parent=parent, depth=parent.depth + 1)
        self.spans[step] = span
        stop = [] if span.end == self.tracer.plan.last else self.tracer.stop_flags(span.end)
        step.flags, step.flags_cover = shlex.join([*self.tracer.flags, *stop]), step.depth - self.start.depth
        visit = self.tracer.visit(span.end, rerun=False) if self.tracer.is_pattern(span) else None
        self._describe(step, visit)
        if failure := self.tracer.state(span.end).failure:
            step.findings = tuple(failure_findings(self.tracer, span, failure))
            step.verdict = Verdict("unknown", "the tool gave no IR")
            label = visit.label(self.tracer.lines) if visit else ""
            step.focus = label if label.startswith("%") else self.tracer.line_blamed(failure)
            return step
        text, plan = self.tracer.state(span.end).text, self.tracer.plan
        if leaves_casts(plan.stretch_of(span.end).name, text):
            step.casts = "warning"
        elif span.end == plan.last and has_casts(text) and not has_casts(self.tracer.text):
            is_told = any(leaves_casts(each.name, text) for each in plan.stretches)
            step.casts = None if is_told else "note"
        if self.tracer.is_unchanged(span):
            step.unchanged = True
        else:
            step.source = partial(self._text, step)
            if self.is_several(span):
                step.verdict = Verdict("unknown", "several rewrites are taken together here")
            elif visit and self.tracer.has_folded_away(span.start, visit.attempt):
                step.verdict = Verdict("unknown", _OVER_FOLDED)
        return step

    def is_several(self, span: Span) -> bool:
        """Whether it could be split into smaller steps."""
        stretch = self.tracer.plan.stretch_of(span.end)
        return span.start < (stretch.first if stretch.whole else span.end) - 1

    def maker(self, span: Span) -> str:
        """As the tracer names it, unless the fault was found to be a fold's."""
        return FOLDING if self.causes.get(span) == "fold" else self.tracer.maker(span)

    def _describe(self, step: Step, visit: Visit | None) -> None:
        span, plan = self.spans[step], self.tracer.plan
        stretch = plan.stretch_of(span.end)
        step.line, step.group = self.tracer.maker(span), stretch.group
        step.maker = step.line
        if stretch.transform and step.line == stretch.name:
            step.line += f" ({self.tracer.where(stretch.transform)})"
        if self.tracer.is_pattern(span):
            lines = [f"Attempt {plan.cuts[span.end].attempt} of {len(plan.patterns)}."]
            if visit:
                label = visit.label(self.tracer.lines)
                step.line += "" if step.line.endswith(f" {label}") else f" {label}"
                lines.append(f"It rewrote {visit.attempt.op_name}.")
                if visit.failed:
                    lines.append(f"Tried on that op first, and failed: {', '.join(visit.failed)}.")
            cause = self.causes.get(span)
            lines.append(_CAUSE_DETAIL[cause] if cause else _PATTERN_DETAIL)
            step.line = f"folding after {step.line}" if cause == "fold" else step.line
            step.kind, step.detail = "rewrite", "\n".join(lines)
        elif self.tracer.is_folding(span):
            step.kind, step.detail = "rewrite", _FOLDING_DETAIL
        elif self.tracer.is_unchanged(span):
            step.detail = "" if stretch.transform else "It changed nothing."
        elif not self.is_several(span):
            step.detail = "" if stretch.transform else stretch.whole
        else:
            attempts = plan.cuts[span.end].attempts - plan.cuts[span.start].attempts
            step.line += f" ({attempts} attempts)"
            step.detail = "Any number of rewrites, taken together."

    def _text(self, step: Step) -> str:
        span = self.spans[step]
        state = self.tracer.state(span.end)
        if state.packed not in self._texts:
            custom_form = self.tracer.custom_form(span.end) if state.invalid else ""
            printed = self.tracer.located(span.end)
            text, self._found_faulty[state.packed] = self._worded(span, printed, custom_form)
            self._texts[state.packed] = zlib.compress(text.encode(), 1)
        if step.kind == "rewrite":
            self.identify_op(step)
        elif step not in self._explained and not state.invalid:
            step.findings += tuple(buffer_notes(self.tracer, span))
            self._explained.add(step)
        if not self._found_faulty[state.packed]:
            self.add_tools_complaint(step)
        return zlib.decompress(self._texts[state.packed]).decode()

    def unfolded(self, step: Step, state: State) -> Step:
        """A pattern's step as far as `state`, which is before the folds that it set off."""
        text, _ = self._worded(self.spans[step], state.text, "")
        return Step(step.line, "rewrite", source=lambda: text, parent=step.parent, depth=step.depth)

    def _worded(self, span: Span, printed: str, custom_form: str) -> tuple[str, bool]:
        """What the tool printed in the user's words, and whether irscope finds an error in it."""
        history = self.session.history
        # Far from the steps seen so far, the input's wording is the nearest known.
        known = self._texts.get(self.tracer.state(span.start).packed)
        before = zlib.decompress(known).decode() if known else history.text_of(self.start)
        real_names = {use: with_weights(use, history.weights) for use in printout.resources_in(before)}
        created = printout.resources_in(printed) - set(real_names.values())
        text, weights, is_faulty = self.session.worker.jobs.trace.in_users_words(
            before,
            printout.with_placeholders(printed, real_names),
            printout.with_placeholders(custom_form, real_names),
            printout.section_of(created, self.tracer.resources(span.end)) if created else "",
            f"the output of {self.tracer.runner.name}",
            self.session.options.opt,
        )
        history.weights.update(weights)
        return text, is_faulty

    def identify_op(self, step: Step) -> Visit | None:
        """Complete a step's description. In a large input that costs runs, so listing leaves it out."""
        span = self.spans[step]
        if not self.tracer.is_pattern(span):
            return None
        visit = self.tracer.visit(span.end, rerun=True)
        self._describe(step, visit)
        return visit

    def add_tools_complaint(self, step: Step) -> None:
        """The tool may know dialects, or rules of its LLVM version, that irscope does not."""
        span = self.spans[step]
        has_one = any(found.kind == "verifier" for found in step.findings)
        if self.tracer.state(span.end).invalid and not has_one:
            message = self.tracer.run_to(span.end).complaint().partition("error: ")
            explanation = f"The verifier of {self.tracer.runner.name} rejects this IR."
            step.findings += (Finding("verifier", "error", NONE, message[2] or message[0], explanation),)

    def command(self, cut: int, file: str) -> str:
        """Runs the pipeline up to a cut, without irscope."""
        tool = self.tracer.runner.tool or self.tracer.runner.name
        return shlex.join([tool, file, *self.tracer.flags, *self.tracer.stop_flags(cut)])


def _lines_in_file(listing: Listing) -> list[int]:
    """A row that a step wrote goes by the line of the op that it replaced."""
    ops, rows = listing.program.ops, listing.rows
    starts = (row.piece != LEAD and ops[row.op].text[row.piece].line for row in rows)
    return [start + row.offset if start else ops[row.op].line for start, row in zip(starts, rows)]
