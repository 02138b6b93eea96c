"""Opens a `--mlir-print-ir-*` log or folder as a history. Only the first dump is read at once."""

import re
import threading
from collections import Counter
from collections.abc import Callable, Iterator
from functools import cached_property, partial
from itertools import islice
from pathlib import Path

from irscope.diagnostics.surviving_casts import leaves_casts
from irscope.dumps import dump as dumps
from irscope.dumps.banners import Dump, find_dumps
from irscope.dumps.nesting import Module, Printed
from irscope.dumps.parts import NO_MODULE, Part
from irscope.history.tree import History, Step
from irscope.ir.finding import Finding, Kind
from irscope.ir.ops import NONE
from irscope.ir.verdict import Verdict
from irscope.parser.pastes.lines import CRASH_WORDS
from irscope.support.errors import UserError
from irscope.support.messages import without_controls

_ERROR = re.compile(r"^.*error: .*", re.MULTILINE)
_CRASH = re.compile(rf'\n((?!\s)[^\n"@]{{0,2000}}?(?:{CRASH_WORDS}).{{0,300}})')
"""An indented line, a string or a symbol is IR."""
_LAST_WORDS = re.compile(r"\n((?!\s).{0,400}?:\d+\)?: error: (?![A-Z][\w-]*: ).{0,300})")
"""An error at a place, other than FileCheck's. Only the dumps after passes say which has failed."""
_VERIFIER_ERROR = re.compile(r"error: (?:'[\w.]+' op |operand #\d+ does not dominate)")
_CALL = re.compile(r"\bcall (@[^(\s]+)")
_BATCH = 200


def has_dumps(source: Path | bytes) -> bool:
    return next(find_dumps(source), None) is not None


def is_log(source: Path | bytes) -> bool:
    """Whether it holds at least two dumps. One alone is just IR with noise around it."""
    if isinstance(source, Path) and source.is_dir():
        return has_dumps(source)
    return len(list(islice(find_dumps(source), 2))) == 2


class Log:
    """`history` holds the first dump at once, and the others as `index` reaches them."""

    def __init__(self, source: Path | bytes, name: str) -> None:
        self._steps = _steps(source)
        if (root := next(self._steps, None)) is None:
            raise UserError(f"{name}: none of its dumps holds any IR that is whole")
        self.history = History(root, title=name)
        self._dumps = [root]
        self._stopped = threading.Event()
        self._indexed = threading.Event()

    def index(self, on_main: Callable[[Callable[[], None]], object] = lambda action: action()) -> History:
        """Add the other dumps, in batches that `on_main` runs. Blocks: an interface gives it a thread."""
        size = 1
        try:
            while not self._stopped.is_set() and (batch := list(islice(self._steps, size))):
                on_main(partial(self.add, batch))
                size = min(2 * size, _BATCH)
        finally:
            self._indexed.set()
        return self.history

    def all_dumps(self) -> list[Step]:
        """Waits for `index` to end."""
        self._indexed.wait()
        return self._dumps

    def stop(self) -> None:
        self._stopped.set()

    def add(self, batch: list[Step]) -> None:
        for step in batch:
            self._dumps.append(self.history.add(self._dumps[-1], step))


def _steps(source: Path | bytes) -> Iterator[Step]:
    runs = _Runs(source)
    module = Module(NO_MODULE)
    part: Part | None = None
    missing: list[Dump] = []
    for dump, text in _read(find_dumps(source)):
        if isinstance(text, Finding):
            if part:
                line = dump.pass_name if dump.before else f"a pass after {dump.pass_name}"
                yield _without_ir(line, part, text)
            continue
        may_start_a_run = runs.may_start_at(dump)
        if not text:
            missing.append(dump)
            if part:
                line = f"before {dump.pass_name}" if dump.before else dump.pass_name
                yield _without_ir(line, part, *_failure(dump), _lost(dump))
            continue
        previous, printed = part, Printed(text)
        known = module.place_of(printed)
        replaced = module.at(known).text if known else ""
        if known is None:
            place, unchanged = module.append(text), False
        elif place := known:
            unchanged = module.spelled(place, text) == module.at(place).text
            module.replace(place, text)
        else:
            unchanged, module = previous is not None and text == module.root.text, Module(text)
        is_bare = bool(place) and not printed.owner.symbol
        is_bare = is_bare and (previous is None or (previous.is_bare and previous.place == place))
        part = Part(
            dump, printed.owner, previous if place else None, place, known is None, unchanged, is_bare
        )
        follows_its_result = previous and not previous.dump.before
        if not (dump.before and unchanged and follows_its_result):
            step = _step(part, previous, _pass_around(part, previous, runs, replaced, text))
            step.may_start_a_run = may_start_a_run
            step.casts = "warning" if leaves_casts(dump.pass_name, text) else None
            if previous and part.is_first:
                _mark_first(step, part.owner.symbol or part.owner.op)
            if previous is None:
                step.findings += tuple(map(_lost, missing))
            elif missing:
                lost = ", ".join(dict.fromkeys(each.pass_name for each in missing))
                step.detail = f"{step.detail}\nIt may be the work of {lost}, whose dump is not whole.".strip()
            missing = []
            yield step


class _Runs:
    """Nothing marks where one run ends in a log of several, but that the same passes start again."""

    def __init__(self, source: Path | bytes) -> None:
        self._source = source
        self._seen: dict[tuple[bool, str], None] = {}
        self._previous: tuple[bool, str] | None = None
        self._count = 0

    @cached_property
    def _banners(self) -> list[tuple[bool, str]]:
        return [(dump.before, dump.pass_name) for dump in find_dumps(self._source)]

    @cached_property
    def _whole_log(self) -> tuple[int, tuple[bool, str]]:
        """How many different banners it has, and its last."""
        return len(set(self._banners)), self._banners[-1]

    def next_to_end(self, name: str) -> str:
        """The next pass of another name that has an After dump, unless one starts first."""
        later = (self._banners[index] for index in range(self._count, len(self._banners)))
        before, found = next((each for each in later if each[1] != name), (True, ""))
        return "" if before else found

    def may_start_at(self, dump: Dump) -> bool:
        """Call it with each dump in turn."""
        banner, so_far = (dump.before, dump.pass_name), (len(self._seen), self._previous)
        restarts = banner == next(iter(self._seen), None) and so_far == self._whole_log
        self._seen[banner], self._previous = None, banner
        self._count += 1
        return restarts


def _read(found: Iterator[Dump]) -> Iterator[tuple[Dump, str | Finding]]:
    """Each dump with its IR, and then with the crash or the last error that follows it, if any."""
    dump, body, crash, only_before = None, "", None, True
    for dump in found:
        body, only_before = "\n" + dump.read(), only_before and dump.before
        yield dump, dumps.without_aliases(dumps.ir_in(body[1:]))
        if crash := _CRASH.search(body):
            yield dump, _ending("crash", "the tool crashed", crash[1])
    if dump and not (crash or dump.failed) and (error := _LAST_WORDS.search(body)):
        yield dump, _ending("refusal", "the tool failed", error[1])
    elif dump and only_before and not crash:
        message = f"the log has only dumps before passes, so it does not show the work of {dump.pass_name}"
        yield dump, Finding("verifier", "unchecked", NONE, message)


def _ending(kind: Kind, message: str, words: str) -> Finding:
    return Finding(kind, "error", NONE, message, without_controls(words.strip()))


def _without_ir(line: str, last: Part, *findings: Finding) -> Step:
    detail = "The log has no whole IR for it, so this is the IR before it."
    return Step(line, "dump", detail=detail, findings=findings, unchanged=True, source=last)


def _lost(dump: Dump) -> Finding:
    message = f"the dump {'before' if dump.before else 'after'} {dump.pass_name} is missing or cut short"
    return Finding("verifier", "unchecked", NONE, message)


def _failure(dump: Dump) -> tuple[Finding, ...]:
    errors = without_controls("\n".join(_ERROR.findall(dump.preamble)[-3:]).replace("\r", ""))
    # The banner is the same for a pass that gives up and for one whose result the verifier rejects.
    kind: Kind = "verifier" if _VERIFIER_ERROR.search(errors) else "refusal"
    return (Finding(kind, "error", NONE, f"{dump.pass_name} failed", errors),) if dump.failed else ()


def _pass_around(part: Part, previous: Part | None, runs: _Runs, old: str, new: str) -> str:
    """A pass that starts others is dumped after them, so its own work first shows in their dumps."""
    name = part.dump.pass_name
    if part.dump.before or part.is_unchanged or not previous or previous.dump.before:
        return ""
    if name.endswith("AdaptorPass") and previous.place == part.place:
        # It does nothing itself, and has run no pass on an op inside this one.
        return runs.next_to_end(name)
    if name.startswith("Canonicalizer") and Counter(_CALL.findall(old)) - Counter(_CALL.findall(new)):
        return around if "Inliner" in (around := runs.next_to_end(name)) else ""
    return ""


def _step(part: Part, previous: Part | None, around: str) -> Step:
    dump = maker = part.dump
    line, detail = dump.pass_name, ""
    if not previous:
        line = f"{'before' if dump.before else 'after'} {line}"
    elif dump.before and previous.dump.before and previous.place == part.place:
        maker = previous.dump
        line, detail = maker.pass_name, f"Dumped before {line}, so it includes any pass that was not dumped."
    elif dump.before:
        line = f"before {line}"
    elif around:
        line = around
        detail = f"Dumped after {dump.pass_name}, which {around} seems to have run: its own dump comes next."
    if part.place:
        line = f"{line} {part.owner.symbol or part.owner.op}"
    step = Step(line, "dump", findings=_failure(dump), unchanged=part.is_unchanged, source=part)
    step.flags = f"--{maker.flag}" if maker.flag and not around else ""
    step.detail = f"{step.flags}\n{detail}".strip()
    return step


def _mark_first(step: Step, name: str) -> None:
    """The op looks new, but only because the log did not show it before."""
    step.line += " (first dump)"
    step.detail = f"{step.detail}\nThe first dump of {name}: the log does not show it any earlier.".strip()
    step.verdict = Verdict("unknown", f"this is the first dump of {name}, with nothing earlier to compare")
