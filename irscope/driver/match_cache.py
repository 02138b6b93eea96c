"""Spares a search the matches that it has, in effect, already tried: a model repeats its layers.

A match learns about the ops around its root only by asking the program. So the questions asked at
one op are kept with their answers, and another op that gives the same answers has the same matches.
A pattern that reads the program in any other way is not cached, and is tried at every op.
"""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, cast

from msgspec.structs import replace

from irscope.ir.operation_equivalence import numbering, operation_key
from irscope.ir.ops import ROOT, Op
from irscope.ir.program import Program
from irscope.rewrite.pattern import Pattern

_Topic = Literal["producer", "uses"]
_Question = tuple[_Topic, int]
"""About a value, which is given by its place among those met so far."""
_Form = tuple[int, tuple[int, ...]]
"""A number that equal ops share, and the values that this one mentions."""
_Candidates = list[tuple[Pattern, bool]]
"""The patterns that may apply, and whether each is sure to."""


@dataclass(slots=True)
class _Node:
    question: _Question | None = None
    by_answer: dict[Hashable, "_Node"] = field(default_factory=dict)
    candidates: _Candidates | None = None
    """Set after the last answer."""


class MatchCache:
    """For one search of a program that does not change meanwhile."""

    def __init__(self, program: Program) -> None:
        self.program = program
        self._start = _Node()
        self._numbers: dict[Hashable, int] = {}
        self._forms: dict[int, _Form] = {}

    def applying(self, patterns: Sequence[Pattern], op: Op) -> list[Pattern]:
        """Those of the patterns that apply. Equal ops must be given the same patterns."""
        if (candidates := self._known(op)) is None:
            candidates = self._tried(patterns, op)
        return [pattern for pattern, is_sure in candidates if is_sure or pattern.applies(self.program, op)]

    def _known(self, op: Op) -> _Candidates | None:
        surroundings = _Surroundings(self.program, op, self._form)
        node = self._start.by_answer.get(surroundings.opening)
        while node and node.question:
            node = node.by_answer.get(surroundings.answer(node.question))
        return node.candidates if node else None

    def _tried(self, patterns: Sequence[Pattern], op: Op) -> _Candidates:
        surroundings, answers = _Surroundings(self.program, op, self._form), dict[_Question, Hashable]()
        recorder, candidates = _RecordingProgram(surroundings, answers), []
        for pattern in patterns:
            # A user's pattern may look at names, or keep state.
            applies = not pattern.is_watched and pattern.applies(cast(Program, recorder), op)
            if pattern.is_watched or recorder.missed_a_read:
                candidates.append((pattern, False))
                # Views are kept for each program, and the old ones hold what was read unseen.
                recorder = _RecordingProgram(surroundings, answers)
            elif applies:
                candidates.append((pattern, True))
        node = self._start.by_answer.setdefault(surroundings.opening, _Node())
        for question, answer in answers.items():
            if node.candidates is not None or node.question not in (None, question):
                # What was read unseen led to other questions than last time.
                return candidates
            node.question, node = question, node.by_answer.setdefault(answer, _Node())
        if node.question is None:
            node.candidates = candidates
        return candidates

    def _form(self, op: Op) -> _Form:
        if op.id not in self._forms:
            if op.name == "arith.constant" and "dense_resource<" in op.properties:
                # Each layer has weights of its own, whose data no pattern reads.
                op = replace(op, properties="dense_resource")
            values: dict[int, int] = {}
            form = operation_key(op, bodies=self.program, values=numbering(self.program, values))
            key = form, *[self.program.values[value].kind for value in values]
            self._forms[op.id] = self._numbers.setdefault(key, len(self._numbers)), tuple(values)
        return self._forms[op.id]


class _Surroundings:
    """Describes the surroundings of one op, without names or ids."""

    def __init__(self, program: Program, root: Op, form: Callable[[Op], _Form]) -> None:
        self.program, self.root, self._form = program, root, form
        number, values = form(root)
        self.opening = number, root.parent == ROOT
        self.values = list(values)

    def answer(self, question: _Question) -> Hashable:
        topic, value = question[0], self.values[question[1]]
        if topic == "uses":
            return self.program.use_count(value)
        if (producer := self.program.producer(value)) is None:
            return None
        number, values = self._form(producer)
        self.values += values
        return number, *map(self.values.index, values)


class _RecordingProgram:
    """Stands in for the program, and notes what a match asks of it."""

    def __init__(self, surroundings: _Surroundings, answers: dict[_Question, Hashable]) -> None:
        self._surroundings, self._answers, self._program = surroundings, answers, surroundings.program
        self.missed_a_read = False
        # An op's form covers its values and all that it holds.
        self.values, self.ops_in, self.walk = self._program.values, self._program.ops_in, self._program.walk
        self.revision = self._program.revision

    def producer(self, value: int) -> Op | None:
        self._note("producer", value)
        return self._program.producer(value)

    def use_count(self, value: int) -> int:
        self._note("uses", value)
        return self._program.use_count(value)

    def users(self, value: int) -> list[Op]:
        """Any user but the root is an op that no answer describes."""
        self.missed_a_read |= self.use_count(value) != self._surroundings.root.operands.count(value)
        return self._program.users(value)

    def _note(self, topic: _Topic, value: int) -> None:
        if value not in self._surroundings.values:
            self.missed_a_read = True
        elif (question := (topic, self._surroundings.values.index(value))) not in self._answers:
            self._answers[question] = self._surroundings.answer(question)

    def __getattr__(self, name: str) -> Any:
        self.missed_a_read = True
        return getattr(self._program, name)
