"""Stops a transform schedule after any of its ops, by running a copy of it that ends there.

No flag of MLIR's does that. The copy takes the entry point's name, and is taken out of the output again.
"""

import re
import tempfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from irscope.ir.lexer import indent_of
from irscope.lit.run_lines import libraries_of
from irscope.tracing.printed import GenericOp, generic_ops, without_locations

STOP = "irscope.stop"
"""The location of an op that fails, so that no later pass runs."""
MARK = "irscope.handle."
_WHOLE, _PART = "irscope_whole", "irscope_part"
_INTERPRETER = re.compile(r"transform(?:-dialect)?-interpreter(?![\w-])(=?\{[^}]*|=.*)?")
_ENTRY = re.compile(r"entry-point=([\w$.-]+)")
_RESULTS = re.compile(r"^ *%\S+ = ")
_RESULT_TYPES = re.compile(r"(function_type = \(.*?\) -> ).*?(, sym_name = )\"[^\"]*\"")
_NOT_OPS = re.compile(r"!transform\.(?:any_value|any_param|param|affine_map|type)\b")
_MOST_ITERATIONS = 16
"""A `transform.foreach` with more is one step."""


class Iteration(NamedTuple):
    number: int
    """From 0."""
    total: int


class Entered(NamedTuple):
    """An include, a nested sequence, or one iteration of a `transform.foreach`."""

    op: GenericOp
    iteration: Iteration | None = None


class Schedule:
    """A named sequence, in the input or else in `file`."""

    def __init__(self, entry: str, text: str, file: str, generic: str) -> None:
        self.entry, self.text, self.file = entry, text, file
        ops = generic_ops(generic)
        self.sequences = {op.string("sym_name"): op for op in ops if op.name == "transform.named_sequence"}

    def ops(self, payload_size: Callable[["TransformOp"], int]) -> Iterator["TransformOp"]:
        """In the order that they run, with the ops of an included or nested sequence in its place.

        `payload_size` is asked of each `transform.foreach` when it is reached.
        """

        def within(owner: GenericOp, outer: tuple[Entered, ...]) -> Iterator[TransformOp]:
            for op in owner.children[:-1]:
                inner, whole = self.body_of(op), TransformOp(self, op, outer)
                if not (inner and inner.children[1:]) or any(each.op is op for each in outer):
                    yield whole
                elif op.name != "transform.foreach":
                    yield from within(inner, (*outer, Entered(op)))
                elif 0 < (total := payload_size(whole)) <= _MOST_ITERATIONS:
                    for number in range(total):
                        yield from within(inner, (*outer, Entered(op, Iteration(number, total))))
                else:
                    yield whole

        return within(self.sequences[self.entry], ()) if self.entry in self.sequences else iter(())

    def body_of(self, op: GenericOp) -> GenericOp | None:
        if op.name == "transform.include":
            return self.sequences.get(op.string("target"))
        if op.name == "transform.foreach":
            return op if len(op.operands) == 1 and not _NOT_OPS.match(op.types[0]) else None
        return op if op.name == "transform.sequence" else None

    def restored(self, output: str) -> str:
        """A run's output without the copy."""
        if self.file:
            return output
        is_copy = _definition(f"(?:{re.escape(self.entry)}|{_PART}\\d+)").match
        kept, closing = [], None
        for line in output.split("\n"):
            if closing is not None:
                closing = None if line.startswith(closing) else closing
            elif "named_sequence" in line and is_copy(line):
                closing = indent_of(line) + "}"
            else:
                kept.append(line)
        return "\n".join(kept).replace(_WHOLE, self.entry)


@dataclass(frozen=True)
class TransformOp:
    schedule: Schedule
    op: GenericOp
    outer: tuple[Entered, ...]

    @property
    def iterations(self) -> list[Iteration]:
        return [each.iteration for each in self.outer if each.iteration]

    @property
    def unfolds(self) -> bool:
        return self.op.name == "transform.apply_patterns"

    def handles(self, values: Sequence[str]) -> dict[str, str]:
        """Those of its operands and results that are handles to ops, with the user's name for each."""
        op, source = self.op, self.schedule.text.split("\n")
        types = dict(zip((*op.operands, *op.results), op.types))
        owners = {value: op.definer(value) or op for value in values if not _NOT_OPS.match(types[value])}
        return {value: owner.given_names(source).get(value, "a handle") for value, owner in owners.items()}

    @contextmanager
    def as_last(
        self,
        flags: Sequence[str],
        text: str,
        marked: Sequence[str] = (),
        *,
        runs: bool = True,
        stops: bool = False,
    ) -> Iterator[tuple[list[str], str]]:
        """The flags and the input for a schedule that ends with this op, or unless it `runs`, before it.

        The ops of the `marked` handles then get an attribute each. If it `stops`, the pass then fails.
        """
        schedule, op = self.schedule, self.op
        types = dict(zip((*op.operands, *op.results), op.types))
        ending = [*op.lines] if runs else []
        ending += [
            f'"transform.annotate"({value}) <{{name = "{MARK}{index}"}}> : ({types[value]}) -> ()'
            for index, value in enumerate(marked)
        ]
        copy = " ".join(line.strip() for line in self._copy(ending, stops))
        if schedule.file:
            copy = copy.replace('"<stdin>"', f'"{Path(schedule.file).name}"')
        edited = _definition(re.escape(schedule.entry)).sub(
            lambda found: f"{found[1]}{copy} {found[2]}{_WHOLE}", schedule.text if schedule.file else text, 1
        )
        if not schedule.file:
            yield list(flags), edited
            return
        with tempfile.TemporaryDirectory(prefix="irscope-") as folder:
            (file := Path(folder, "schedule.mlir")).write_text(edited)
            path = re.compile(rf"(?<=[={{,]){re.escape(schedule.file)}(?![^\s,}}])")
            yield [path.sub(lambda _: str(file), flag) for flag in flags], text

    def _copy(self, ending: list[str], stops: bool) -> list[str]:
        """From the innermost sequence out. None of them yields anything, since its ops may not have run."""
        schedule, included = self.schedule, []
        entry, end = schedule.sequences[schedule.entry], '"transform.yield"() : () -> ()'

        def up_to(op: GenericOp) -> list[str]:
            assert op.parent
            return op.parent.lines[1 : op.line - op.parent.line]

        def sequence(like: GenericOp, name: str, body: list[str]) -> list[str]:
            return [_RESULT_TYPES.sub(rf'\1()\2"{name}"', like.lines[0]), *body, end, like.lines[-1]]

        body = [*up_to(self.op), *ending]
        for depth, (op, iteration) in enumerate(reversed(self.outer)):
            inner, name = schedule.body_of(op), f"{_PART}{depth}"
            assert inner
            call = [op.lines[0], *body, end, op.lines[-1]] if inner is op else [*op.lines]
            call[0] = _RESULTS.sub("", call[0])
            call[-1] = call[-1].rpartition(") -> ")[0] + ") -> ()"
            if inner is not op:
                included += sequence(inner, name, body)
                call[0] = re.sub(r"target = @[^,}]*", f"target = @{name}", call[0])
            body = [*up_to(op), *(_unrolled(op, iteration, call, name) if iteration else call)]
        if stops:
            root, _, rest = entry.lines[1].partition("(")[2].partition(": ")
            kind = rest.partition(" loc(")[0]
            body.append(
                f'"transform.match.operation_name"({root}) <{{op_names = ["{STOP}"]}}> : ({kind}) -> () '
                f'loc("{STOP}":1:1)'
            )
        return [*included, *sequence(entry, schedule.entry, body)]


def _unrolled(loop: GenericOp, iteration: Iteration, last: list[str], name: str) -> list[str]:
    """A loop of its own for each payload op, up to one that has the `last` lines."""
    (handle,), kind = loop.operands, loop.types[0]
    kinds = ", ".join([kind] * iteration.total)
    lines = [f'%{name}:{iteration.total} = "transform.split_handle"({handle}) : ({kind}) -> ({kinds})']
    for number, (head, *rest) in enumerate((*[loop.lines] * iteration.number, last)):
        lines += [_RESULTS.sub("", head).replace(f"({handle})", f"(%{name}#{number})"), *rest]
    return lines


def entry_points(flags: Sequence[str]) -> list[str]:
    """Of each interpreter pass that the flags name."""
    options = (found[1] or "" for flag in flags for found in _INTERPRETER.finditer(flag))
    return [entry[1] if (entry := _ENTRY.search(each)) else "__transform_main" for each in options]


def find_schedule(
    entry: str, flags: Sequence[str], text: str, generic: Callable[[str], str]
) -> Schedule | None:
    """In the input, where the interpreter looks first, or in a library that the flags name."""
    for file, each in {"": text, **libraries_of(flags)}.items():
        if _definition(re.escape(entry)).search(each):
            return Schedule(entry, each, file, generic(without_locations(each)))
    return None


def _definition(name: str) -> re.Pattern[str]:
    """A line up to a named sequence, then the sequence up to its name, in either syntax."""
    start = r'(?:"?transform\.)?named_sequence(?:\s+(?:\w+ +)?@|"\(.*?sym_name = ")'
    return re.compile(rf'^((?:(?!//).)*?)({start}){name}(?=["(\s])', re.MULTILINE)
