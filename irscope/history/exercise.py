"""What a step asks of a student. It is data: a goal is a few fixed phrases, and nothing in it is run."""

import re
from dataclasses import dataclass
from typing import Literal, NamedTuple

from msgspec import Struct

from irscope.ir.addressing import is_address

ELEMENT = re.compile(r"(%[^\[\]]+)\[ *(\d{1,18}(?: *, *\d{1,18})*)? *\]")
PHRASES = ("no error", "fewer bytes moved", "less padding")
GOALS = f"{', '.join(PHRASES)}, or no, at most N or at least N of an op, as in `no linalg.pack in @f`"
_BLOCK = re.compile(r"\s*(?:```|~~~|[>|]|(?:#+|[-+*]|\d+[.)])\s)| {4}")
_COUNT = re.compile(r"(?:no|at (most|least) (\d{1,9})) (\w+(?:\.[\w$]+)+)(?: in (@\S+))?")


class Count(NamedTuple):
    """A goal's bound on the ops of one name."""

    name: str
    bound: int
    is_least: bool
    function: str

    @staticmethod
    def read(phrase: str) -> "Count | None":
        found = _COUNT.fullmatch(phrase)
        return Count(found[3], int(found[2] or 0), found[1] == "least", found[4] or "") if found else None


class Exercise(Struct, frozen=True, forbid_unknown_fields=True, omit_defaults=True):
    ask: str
    pick: str = ""
    """The op or the element that is the answer."""
    goal: tuple[str, ...] = ()
    """Phrases that must all hold."""
    hints: tuple[str, ...] = ()
    answer: str = ""

    @property
    def kind(self) -> Literal["question", "element", "op", "goal"]:
        if self.pick:
            return "element" if self.pick.endswith("]") else "op"
        return "goal" if self.goal else "question"

    @property
    def starred(self) -> str:
        """The question. A fence, a list, a table or a heading is one only at the start of a line."""
        return ("★\n\n" if _BLOCK.match(self.ask) else "★ ") + self.ask

    @property
    def goal_line(self) -> str:
        return f"Goal: {', '.join(self.goal)}, with the same values."

    @property
    def shown_answer(self) -> str:
        return self.answer or "The steps that follow show one way." * bool(self.goal)

    @property
    def fault(self) -> str:
        """What is wrong with it, as far as that shows without the IR."""
        if not self.ask.strip():
            return "its `ask` is empty"
        if self.pick and self.goal:
            return "it has a `pick` and a `goal`, and can have only one"
        if self.pick and not (ELEMENT.fullmatch(self.pick) or is_address(self.pick)):
            return (
                f"its pick `{self.pick[:80]}` is neither an op, as @f %x is, nor an element, as %x[2, 1] is"
            )
        for phrase in self.goal:
            if phrase not in PHRASES and not Count.read(phrase):
                return f"`{phrase[:80]}` is no goal: write {GOALS}"
        if self.kind == "question" and not self.answer.strip():
            return "it needs an `answer`, a `pick` or a `goal`"
        return ""


@dataclass
class Progress:
    """How far a student is with an exercise."""

    hints: int = 0
    outcome: Literal["open", "solved", "shown"] = "open"
