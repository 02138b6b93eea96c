"""The steps that answer a question, which are then all that the history lists."""

from dataclasses import dataclass, field

from irscope.history.tree import Step
from irscope.lineage.follow import Relative, Stage
from irscope.lineage.search import Hit
from irscope.lineage.wording import op_counts, stage_summary
from irscope.support.messages import counted


@dataclass(frozen=True, eq=False)
class Narrowing:
    title: str
    remarks: dict[Step, str]
    """What each of them did about it, in the order of the steps."""
    ops: dict[Step, list[Relative]] = field(default_factory=dict)
    text: str = ""
    """What was searched for."""
    function: str = ""
    outer: "Narrowing | None" = None
    """The narrowing to a function that this one was asked in, and goes back to."""

    @staticmethod
    def of_hits(hits: list[Hit], text: str, function: str, outer: "Narrowing | None") -> "Narrowing":
        def remark(hit: Hit) -> str:
            count = f"{counted(hit.count, 'line')} ({hit.change:+,})" if text else ""
            return ": ".join(filter(None, (count, op_counts(hit.ops)))) or "the same ops, changed"

        title = " in ".join(filter(None, (text, function)))
        return Narrowing(title, {hit.step: remark(hit) for hit in hits}, {}, text, function, outer)

    @staticmethod
    def of_stages(title: str, stages: list[Stage], outer: "Narrowing | None") -> "Narrowing":
        remarks = {stage.step: stage_summary(stage) for stage in stages}
        return Narrowing(title, remarks, {stage.step: stage.ops for stage in stages}, outer=outer)

    @property
    def to_function(self) -> "Narrowing | None":
        return self if self.function and not self.text else self.outer

    def beside(self, step: Step, direction: int) -> Step | None:
        """The next of them after a step, or before it."""
        steps = self.remarks if direction > 0 else reversed(self.remarks)
        return next((each for each in steps if (each.depth - step.depth) * direction > 0), None)
