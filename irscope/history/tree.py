"""The tree of steps. It knows each step's text, and nothing of MLIR."""

from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import Literal

from irscope.history.exercise import Exercise, Progress
from irscope.ir.cost import CostDelta
from irscope.ir.finding import Finding
from irscope.ir.hunks import Hunk, hunks_between, patch
from irscope.ir.verdict import Verdict
from irscope.support.errors import UserError

StepKind = Literal["input", "pattern", "edit", "pass", "rewrite", "dump"]
_SURENESS = ("different", "unchecked", "unknown", "same", "proved")


@dataclass(eq=False)
class Run:
    """Steps that were taken as one move, each the parent of the next. `History.add` lists them."""

    title: str
    steps: list["Step"] = field(default_factory=list, repr=False)
    is_folded: bool = True
    """Whether it shows as one step, with the change of them all."""

    @property
    def numbers(self) -> str:
        return f"{self.steps[0].number}-{self.steps[-1].number}"

    @property
    def verdicts(self) -> str:
        """`2 unchecked, 40 proved`, the least sure first."""
        kinds = Counter(_kind(step) for step in self.steps if not step.unchanged)
        return ", ".join(f"{kinds[kind]} {kind}" for kind in _SURENESS if kinds[kind])

    @property
    def least_sure(self) -> "Step":
        """The step whose verdict is the run's: it keeps values only as surely as each of its steps."""

        def sureness(step: Step) -> tuple[int, bool]:
            return _SURENESS.index(_kind(step)), not step.is_recorded

        return min((step for step in self.steps if not step.unchanged), key=sureness, default=self.steps[-1])


@dataclass(eq=False)
class Step:
    line: str
    """What was done: `lower-pad %padded`, a C++ pattern's name, or the input's name."""
    kind: StepKind = "pattern"
    group: str = ""
    """The pass that it is part of."""
    maker: str = ""
    """In a trace: the pattern or the pass, without the op that `line` adds."""
    detail: str = ""
    """Plain text about how it was made, such as the patterns that were tried first."""
    flags: str = ""
    """In a trace or a log: the tool's flags that make it, from the IR that is `flags_cover` steps earlier."""
    flags_cover: int = 1
    note: str = ""
    """The author's Markdown."""
    comments: dict[str, str] = field(default_factory=dict)
    """The TOML comments that its walkthrough had."""
    focus: str = ""
    """The address of the op to select."""
    view: str = ""
    """`graph`, `layers`, `elements` or `control-flow`; empty leaves the view as it is."""
    element: str = ""
    """The element that its note is about, such as `%x[2, 1]`."""
    sizes: dict[str, int] = field(default_factory=dict)
    """The dynamic sizes that its note is about, by names such as `%x dim 0` and `vscale`."""
    exercise: Exercise | None = None
    progress: Progress | None = None
    """None unless a student is taking its exercise."""
    is_attempt: bool = False
    """A student took it on the way to a goal, so it is no part of the lesson."""
    is_hidden: bool = False
    """It comes after an exercise that is still open."""
    findings: tuple[Finding, ...] = ()
    """Those about the step itself and not its IR: a changed value, a lost attribute, a crash."""
    verdict: Verdict | None = None
    """None until its values have been checked."""
    cost: CostDelta | None = None
    """What it did to the bytes moved and padded; None until it is visited."""
    is_recorded: bool = False
    """Its verdict was read from a file, and may be that of an older and weaker check."""
    unchanged: bool | None = None
    """Whether it left the IR as it was; None until that is known."""
    may_start_a_run: bool = False
    """In a log: the passes start again here, so it may be a dump of other IR."""
    casts: Literal["warning", "note", None] = None
    """How to tell of the conversion casts that it leaves, when it is first visited."""
    hunks: tuple[Hunk, ...] = ()
    """How its text differs from its parent's, unless it has a `source`."""
    source: Callable[[], str] | None = None
    """Gives its whole text on demand."""
    run: Run | None = field(default=None, repr=False)
    parent: "Step | None" = field(default=None, repr=False)
    children: list["Step"] = field(default_factory=list, repr=False)
    number: int = 0
    """Its index in `History.steps`, and what users call it."""
    depth: int = 0
    followed: "Step | None" = field(default=None, repr=False)
    """The child that redo goes to."""

    @property
    def is_open(self) -> bool:
        """Its exercise waits for an answer."""
        return self.progress is not None and self.progress.outcome == "open"

    @property
    def goal(self) -> tuple[str, ...]:
        return self.exercise.goal if self.exercise else ()

    @property
    def next(self) -> "Step | None":
        """The child that redo goes to, unless that is hidden."""
        return None if self.followed and self.followed.is_hidden else self.followed

    @property
    def is_idle(self) -> bool:
        """A pass that is known to have done nothing. Undo and redo go past it."""
        is_a_pass = self.kind in ("pass", "dump") and self.parent is not None
        return is_a_pass and bool(self.unchanged) and not (self.findings or self.note or self.exercise)

    @property
    def ended_run(self) -> Run | None:
        """The run of several steps of which it is the last."""
        return self.run if self.run and self.run.steps[-1] is self and len(self.run.steps) > 1 else None

    @property
    def folded_run(self) -> Run | None:
        """The run that it stands for."""
        return run if (run := self.ended_run) and run.is_folded else None

    @property
    def shown_steps(self) -> list["Step"]:
        """Itself, or all of the folded run that it stands for."""
        return run.steps if (run := self.folded_run) else [self]

    @property
    def shown_number(self) -> str:
        return run.numbers if (run := self.folded_run) else str(self.number)

    @property
    def shown_line(self) -> str:
        return run.title if (run := self.folded_run) else self.line

    @property
    def place(self) -> str:
        """`step 3`, or `steps 3-9`."""
        return f"step{'s' * bool(self.folded_run)} {self.shown_number}"

    @property
    def judged(self) -> "Step":
        """The step whose verdict it shows."""
        return run.least_sure if (run := self.folded_run) else self

    @property
    def is_folded_away(self) -> bool:
        return self.is_inside_a_run and self.run is not None and self.run.is_folded

    @property
    def is_inside_a_run(self) -> bool:
        return self.run is not None and self.run.steps[-1] is not self

    @property
    def is_traced(self) -> bool:
        """A tool made it, and not the user."""
        return self.kind in ("pass", "rewrite", "dump")

    @property
    def shown_sizes(self) -> dict[str, int]:
        """Its own, or else the last that were stored before it, so that before and after compare."""
        step = self
        while step.parent and not step.sizes:
            step = step.parent
        return step.sizes

    @property
    def title(self) -> str:
        return self.line.partition("\n")[0]


def _kind(step: Step) -> str:
    return step.verdict.kind if step.verdict else "unchecked"


class History:
    def __init__(self, root: Step, title: str = "", weights: dict[str, str] | None = None) -> None:
        """The root must have a `source`. `weights` holds the literals that the texts leave out."""
        self.root = self.current = root
        self.steps = [root]
        self.title = title
        self.weights = weights or {}

    def add(self, parent: Step, step: Step) -> Step:
        if not self.holds(parent):
            raise UserError("Stopped, since the steps that led here have been deleted.")
        step.parent, step.depth, step.number = parent, parent.depth + 1, len(self.steps)
        step.is_attempt |= parent.is_open or parent.is_attempt
        parent.children.append(step)
        parent.followed = parent.followed or step
        self.steps.append(step)
        if step.run:
            assert step.run.steps[-1:] in ([], [parent])
            step.run.steps.append(step)
        return step

    def holds(self, step: Step) -> bool:
        return step.number < len(self.steps) and self.steps[step.number] is step

    def family(self, step: Step) -> list[Step]:
        """A step and all that follow from it."""
        steps = [step]
        for each in steps:
            steps += each.children
        return steps

    def remove(self, step: Step) -> None:
        """With all that follow from it, of which none may be current."""
        assert step.parent
        step.parent.children.remove(step)
        if step.parent.followed is step:
            step.parent.followed = next(reversed(step.parent.children), None)
        removed = set(self.family(step))
        self.steps = [each for each in self.steps if each not in removed]
        if step.run:
            del step.run.steps[step.run.steps.index(step) :]
        for number, each in enumerate(self.steps):
            each.number = number

    def move_to(self, step: Step) -> None:
        """Make a step current, and the way to it the one that redo follows."""
        if step.parent is self.current:
            self.current.followed = step
        elif step is not self.current.parent:
            for earlier in self.path(step)[1:]:
                assert earlier.parent
                earlier.parent.followed = earlier
        self.current = step

    def path(self, step: Step) -> list[Step]:
        """From the root to a step."""
        steps = [step]
        while steps[-1].parent:
            steps.append(steps[-1].parent)
        return steps[::-1]

    @staticmethod
    def cost_of(steps: Iterable[Step]) -> CostDelta | None:
        """What they did together; None unless each has been visited."""
        costs = [step.cost for step in steps]
        return None if None in costs else CostDelta.total(filter(None, costs))

    def line_end(self, step: Step) -> Step:
        """The last step that redo reaches from this one."""
        while step.next:
            step = step.next
        return step

    def undone(self) -> Step | None:
        """Where undo goes. From the end of a run it takes back the whole run."""
        run = self.current.ended_run
        step = (run.steps[0] if run else self.current).parent
        while step and step.is_idle:
            step = step.parent
        return step

    def redone(self) -> Step | None:
        """Where redo goes. It takes the whole of a run that it enters, or as much as leads to a branch."""
        step = self.current.next
        if step and step.run and step.run is not self.current.run:
            while step.next and step.next.run is step.run:
                step = step.next
        while step and step.is_idle and step.next:
            step = step.next
        return step

    def text_of(self, step: Step) -> str:
        patches = []
        while step.source is None:
            assert step.parent
            patches.append(step.hunks)
            step = step.parent
        lines = step.source().split("\n")
        for hunks in reversed(patches):
            patch(lines, hunks)
        return "\n".join(lines)

    def hunks_of(self, step: Step) -> tuple[Hunk, ...]:
        if step.source is None or step.parent is None:
            return step.hunks
        return hunks_between(self.text_of(step.parent).split("\n"), step.source().split("\n"))
