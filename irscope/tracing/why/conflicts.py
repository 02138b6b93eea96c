"""Why One-Shot Bufferize allocated or copied, from the conflicts that its analysis prints.

The pass is run again, alone, on the IR before it. There each op has a line of its own for a location, which
the ops that it becomes inherit: in the real run, all ops of a tiled loop have the same one.
"""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator

from irscope.ir.finding import Finding
from irscope.ir.hunks import aligned
from irscope.tracing.attempts import nameless
from irscope.tracing.printed import GenericOp, generic_ops, without_locations
from irscope.tracing.tracer import Span, Tracer
from irscope.tracing.why.naming import described, note

_FLAGS = {
    "OneShotBufferize": "one-shot-bufferize",
    "IREEComprehensiveBufferize": "iree-codegen-iree-comprehensive-bufferize",
    "transform.bufferization.one_shot_bufferize": "one-shot-bufferize",
}
_BOUNDARIES = "bufferize-function-boundaries"
_ANALYSIS = "test-analysis-only print-conflicts"
_SWITCHED_ON = re.compile(r"(\w+) = true")
_ALLOCATIONS, _COPIES = ("memref.alloc", "memref.alloca"), ("memref.copy", "linalg.copy")
_BUFFERS = (*_ALLOCATIONS, *_COPIES)
_MARK = re.compile(r'"([CW]_\d+)\[(DEF|CONFL-WRITE|READ|NOT-WRITABLE): (bbArg |result )?(\d+)\]"')
_IN_PLACE = re.compile(r"__inplace_operands_attr__ = \[(.*?)\]")


def buffer_notes(tracer: Tracer, span: Span) -> list[Finding]:
    """A note at each allocation and copy that the step made, and at the ops of the conflict behind it."""
    if not (bufferize := _pass_of(tracer, span)):
        return []
    old, new = (tracer.state(cut).text for cut in (span.start, span.end))
    if all(new.count(name) <= old.count(name) for name in _BUFFERS):
        return []
    return list(dict.fromkeys(_Replay(tracer, span, *bufferize).notes()))


def _pass_of(tracer: Tracer, span: Span) -> tuple[str, str] | None:
    """The flag and the options that bufferize as the step did."""
    stretch = tracer.plan.stretch_of(span.end)
    if not (flag := _FLAGS.get(stretch.name.removesuffix("Pass"))) or span.start != stretch.first - 1:
        return None
    if stretch.transform:
        on = _SWITCHED_ON.findall(stretch.transform.op.lines[0])
        return flag, " ".join(name.replace("_", "-") for name in on)
    given = [
        found[1] or found[2] or ""
        for each in tracer.flags
        for found in re.finditer(rf"{flag}(?![\w-])(?:=?\{{([^}}]*)|=(.*))?", each)
    ]
    earlier = sum(each.name == stretch.name and each.last <= span.start for each in tracer.plan.stretches)
    return flag, given[min(earlier, len(given) - 1)] if given else ""


class _Mark:
    """An op's part in a conflict, and the value that it concerns."""

    def __init__(self, op: GenericOp, kind: str, index: int) -> None:
        self.op = op
        values = {"bbArg ": list(op.arguments), "result ": op.results}.get(kind, op.operands)
        self.value = values[index] if index < len(values) else ""


class _Replay:
    def __init__(self, tracer: Tracer, span: Span, flag: str, options: str) -> None:
        self.tracer, self.flag, self.options = tracer, flag, options
        self.anchor = tracer.plan.stretch_of(span.end).anchor
        self.before, after = tracer.printed(span.start), tracer.printed(span.end)
        self.text = without_locations("\n".join(self.before[0].lines)) if self.before else ""
        self.by_line = {op.line - self.before[0].line + 1: op for op in self.before}
        self.became: defaultdict[GenericOp, list[GenericOp]] = defaultdict(list)
        for replayed, real in _alike(self._run(options), after):
            if source := self._source(replayed):
                self.became[source].append(real)

    def _source(self, replayed: GenericOp) -> GenericOp | None:
        return self.by_line.get(replayed.place[0]) if replayed.place else None

    def _run(self, options: str) -> list[GenericOp]:
        nested = f"{self.flag}{{{options}}}" if options else self.flag
        nested = nested if self.anchor == "builtin.module" else f"{self.anchor}({nested})"
        return generic_ops(self.tracer.generic(self.text, f"--pass-pipeline=builtin.module({nested})"))

    def _analysis(self, options: str) -> tuple[list[dict[str, _Mark]], dict[GenericOp, list[str]]]:
        """Each conflict's marks by their part, and the operands that are not bufferized in place."""
        marked = self._run(f"{options} {_ANALYSIS}".strip())
        conflicts: defaultdict[str, dict[str, _Mark]] = defaultdict(dict)
        copied = {}
        for each in marked:
            if not (op := self._source(each)):
                continue
            for key, part, kind, index in _MARK.findall(each.own_text):
                conflicts[key][part] = _Mark(op, kind, int(index))
            if in_place := _IN_PLACE.search(each.own_text):
                answers = in_place[1].split(", ")
                copied[op] = [value for value, answer in zip(op.operands, answers) if answer == '"false"']
        return list(conflicts.values()), copied

    def notes(self) -> Iterator[Finding]:
        conflicts, copied = self._analysis(self.options) if self.became else ([], {})
        if not copied:
            return
        read_only = [each["NOT-WRITABLE"] for each in conflicts if "NOT-WRITABLE" in each]
        if any(mark.op.string("sym_name") for mark in read_only) and _BOUNDARIES not in self.options:
            # A function's arguments are then read-only, which hides the conflicts that would remain.
            conflicts += self._analysis(f"{self.options} {_BOUNDARIES}")[0]
        for op, made in self.became.items():
            if not (buffers := [each for each in made if each.name in _BUFFERS]):
                continue
            if op.name in _BUFFERS and not copied.get(op):
                continue
            own = [each for each in conflicts if len(each) == 3 and _is_copied_for(op, copied, each)]
            blocked = [mark for value in copied.get(op, ()) if (mark := _reached(op, value, read_only))]
            yield from self._told(op, buffers, bool(copied.get(op)), own[:1], blocked[:1])

    def _told(
        self,
        op: GenericOp,
        buffers: list[GenericOp],
        is_forced: bool,
        conflicts: list[dict[str, _Mark]],
        read_only: list[_Mark],
    ) -> Iterator[Finding]:
        name, reasons, parts = described(self.tracer, op), [], []
        for mark in read_only:
            hint = f" without {_BOUNDARIES}" * bool(
                mark.op.string("sym_name") and _BOUNDARIES not in self.options
            )
            reasons.append(f"{self._value(mark)} is not writable{hint}")
            parts += [(mark.op, "definition", f"defines {self._value(mark)}, which is not writable")]
        for conflict in conflicts:
            definition, write, read = conflict["DEF"], conflict["CONFL-WRITE"], conflict["READ"]
            value, writer, reader = (
                self._value(definition),
                *(described(self.tracer, m.op) for m in (write, read)),
            )
            its = "its write" if write.op is op else f"the write by {writer}"
            reasons.append(f"{its} would overwrite {value} before the read by {reader}")
            parts = [
                (definition.op, "definition", f"defines {value}"),
                (write.op, "write", f"would overwrite {value}"),
                (read.op, "read", f"reads {value} after {writer}"),
            ]
        if not reasons:
            otherwise = (
                "it cannot be bufferized in place"
                if is_forced
                else "that op always needs one; there is no conflict"
            )
            reasons.append(otherwise)
        more = "".join(f"Even if it were writable, {reason}." for reason in reasons[1:])
        for buffer in buffers:
            role = "copy" if buffer.name in _COPIES else "allocation"
            yield note(self.tracer, "buffer", buffer, role, f"{role} for {name}: {reasons[0]}", more)
        for source, role, words in parts:
            if marked := self._heir(source):
                yield note(
                    self.tracer, "buffer", marked, role, f"{role}: {described(self.tracer, source)} {words}"
                )

    def _heir(self, op: GenericOp) -> GenericOp | None:
        """The op that does its work on buffers."""
        made = self.became.get(op, [])
        working = [
            each
            for each in made
            if not each.name.startswith(("bufferization.", "memref.cast", *_ALLOCATIONS))
        ]
        outer = [each for each in working if each.parent not in working]
        return next((each for each in made if each.name == op.name), None) or next(
            reversed(outer or made), None
        )

    def _value(self, mark: _Mark) -> str:
        if name := mark.op.given_names(self.tracer.lines).get(mark.value):
            return name
        part = "an argument" if mark.value in mark.op.arguments else "the result"
        return f"{part} of {described(self.tracer, mark.op)}"


def _alike(left: list[GenericOp], right: list[GenericOp]) -> Iterable[tuple[GenericOp, GenericOp]]:
    """The ops that are the same on both sides. The real step may have bufferized only one function."""
    if [op.name for op in left] == [op.name for op in right]:
        return zip(left, right)
    pairs = aligned(*([nameless(op.own_text).strip() for op in ops] for ops in (left, right)))
    return ((left[one], right[other]) for one, other in pairs)


def _is_copied_for(op: GenericOp, copied: dict[GenericOp, list[str]], conflict: dict[str, _Mark]) -> bool:
    """The copy is made at the write, or at an op that makes an alias for it or the read, as a slice does."""
    write, read = conflict["CONFL-WRITE"], conflict["READ"]
    if write.op is op:
        return write.value in copied.get(op, ())
    is_elsewhere = write.value not in copied.get(write.op, ())
    sources = (each for mark in (write, read) for each, _ in _sources(mark.op, mark.value))
    return bool(copied.get(op)) and is_elsewhere and op in sources


def _reached(op: GenericOp, value: str, marks: list[_Mark]) -> _Mark | None:
    return next((m for found in _sources(op, value) for m in marks if (m.op, m.value) == found), None)


def _sources(op: GenericOp, value: str) -> Iterator[tuple[GenericOp, str]]:
    """A tensor's definition, then those of the tensors that it comes from, the nearest first."""
    pending, seen = [(op, value)], set()
    for user, used in pending:
        if (definer := user.definer(used)) and (definer, used) not in seen:
            seen.add((definer, used))
            yield definer, used
            operands = zip(definer.operands, definer.types)
            pending += [(definer, each) for each, kind in operands if kind.startswith("tensor")][::-1]
