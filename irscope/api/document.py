"""`irscope.open`: a document to inspect and rewrite, one checked step at a time."""

import weakref
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING

from msgspec import structs

from irscope.api.sources import Source, read
from irscope.history import tree
from irscope.history.walkthrough import read_walkthrough
from irscope.ir.addressing import find_op
from irscope.ir.change import Change
from irscope.ir.cost import CostDelta
from irscope.ir.offers import Hint, Offer, PatternInfo
from irscope.ir.ops import ROOT
from irscope.ir.verdict import Verdict
from irscope.parser.loaded import Loaded
from irscope.session import graphs, saving
from irscope.session.hints import follow_hints
from irscope.session.origin import Options
from irscope.session.session import Session
from irscope.support.closing import Closing
from irscope.support.errors import StepRefused, UserError, WorkerLost
from irscope.support.messages import counted
from irscope.support.theme import load_theme
from irscope.worker.client import Resident, Worker
from irscope.worker.outcomes import Reported

if TYPE_CHECKING:
    import networkx

    from irscope.api.steps import Lineage
    from irscope.costs.stats import Stats
    from irscope.graph.picture import View


def open(
    source: Source,
    *,
    chunk: int | None = None,
    line: int | None = None,
    step: int | None = None,
    opt: str | None = None,
    patterns: Path | str | None = None,
    worker: Worker | None = None,
) -> "Document":
    """Of several chunks, the one numbered `chunk`, or that holds `line`, or the first. Raises UserError."""
    options, (origin, history) = Options.of(chunk, opt, patterns), read(source, step=step)
    session = Session(origin, options, history, worker)
    holding = max((each.number for each in origin.chunks if line and each.line <= line), default=None)
    if chunk is None and holding not in (None, session.chunk):
        session.close()
        session = Session(origin, replace(options, chunk=holding), None, worker)
        session.options = options
    return Document(session)


def open_walkthrough(
    source: Source, *, step: int | None = None, opt: str | None = None, worker: Worker | None = None
) -> "Document":
    """At `step`, or else where it was saved, or a log at its first dump. Raises UserError for bare IR."""
    origin, history = read(source, at_end=False, step=step)
    if origin.log:
        origin.log.index()
    history = history or read_walkthrough(origin.data, origin.name)
    return Document(Session(origin, Options.of(None, opt), history, worker))


def catalogue(patterns: Path | str | None = None, *, worker: Worker | None = None) -> list[PatternInfo]:
    """The built-in patterns, and those of the file `patterns`. Raises UserError."""
    options = Options.of(None, None, patterns)
    with nullcontext(worker) if worker else Worker() as worker:
        return worker.jobs.workspace(options.patterns).pattern_infos()


def matches_in(source: Source, options: Options, worker: Worker) -> tuple[str, list[str], list[Offer]]:
    """A document's name, notices and matches, without the cost of a copy of its program in this process."""
    origin, history = read(source, step=options.step)
    if history:
        with Document(Session(origin, options, history, worker)) as document:
            return origin.name, document.notices, document.matches()
    workspace = Resident(worker, lambda: worker.jobs.workspace(options.patterns, options.opt))
    offers, loaded = worker.surviving_the_parser(
        lambda: workspace.get().matches_in(origin.data, origin.name, options.chunk)
    )
    return origin.name, _notices(loaded, options), offers


def _notices(loaded: Loaded, options: Options) -> list[str]:
    is_one_of_many = len(loaded.chunks) > 1 and options.chunk is None
    which = f"using chunk {loaded.chunk} of {len(loaded.chunks)}; --chunk N picks another"
    return [*loaded.notices, which] if is_one_of_many else list(loaded.notices)


@dataclass(frozen=True, eq=False)
class Step:
    line: str
    """In full, as `apply` takes it."""
    number: int
    """As the history and a walkthrough number it. Steps on different branches have different numbers."""
    findings: list[Reported]
    """Those that the IR before it did not have."""
    values: Verdict
    cost: CostDelta
    """What it did to the bytes moved and padded."""
    change: Change = field(repr=False)
    _session: Session = field(repr=False)
    _step: tree.Step = field(repr=False)

    def svg(self, theme: str | None = None) -> str:
        """The ops that it touched, before and after."""
        from irscope.graph.render.svg import step_svg

        program, findings = self._session.program_at(self._step), self._session.findings_at(self._step)
        return step_svg(program, self.change, load_theme(theme), findings or (), self.line)

    def _repr_svg_(self) -> str:
        return self.svg()


class Document(Closing):
    """Its processes end when it is closed or dropped. `text`, `findings` and the graphs outlive them."""

    def __init__(self, session: Session) -> None:
        self.session = session
        self._close = weakref.finalize(self, session.close)

    def close(self) -> None:
        self._close()

    def __repr__(self) -> str:
        session = self.session
        size = f"{counted(len(session.program.ops) - 1, 'op')}, {counted(len(session.findings), 'finding')}"
        return f"<irscope.Document {self.name}, step {session.step.number}: {size}>"

    @property
    def name(self) -> str:
        """What messages call it."""
        return self.session.origin.name

    @property
    def text(self) -> str:
        return saving.whole_text(self.session)

    @property
    def findings(self) -> list[Reported]:
        return [self.session.reported(finding) for finding in self.session.findings]

    @property
    def notices(self) -> list[str]:
        """What was upgraded or left out in reading."""
        return _notices(self.session.loaded, self.session.options)

    def patterns(self) -> list[PatternInfo]:
        """The catalogue, with the user's own. Raises UserError if those cannot be loaded."""
        return self._open_session().pattern_infos()

    def matches(self, costs: bool = False) -> list[Offer]:
        """With `costs`, each step is worked out, to give its `cost`."""
        return self._open_session().all_matches(costs)

    def stats(self) -> "Stats":
        """Of the open chunk, at the current step."""
        from irscope.graph.overview.hierarchy import hierarchy_of

        stats = self.session.ledger.stats(self.session.findings)
        return structs.replace(stats, repeats=hierarchy_of(self.session.program).repeats())

    def hint(self, at: str) -> Hint:
        """The shortest run that cancels a pad, pack or reshape or moves fewer bytes, or what stops it."""
        return self._open_session().hint(find_op(self.session.program, at).id)

    def apply_hint(self, hint: Hint) -> list[Step]:
        """Its steps, as one move."""
        with self._checking() as taken:
            self.session.apply_run(hint.title, hint.steps)
        return taken

    def apply_hints(self) -> list[Step]:
        """Takes the hint of each op that moves data, the worst first, until none has one."""
        with self._checking() as taken:
            follow_hints(self.session)
        return taken

    def offers(self, at: str) -> list[Offer]:
        """Each pattern that starts at an op, with the reason if it does not apply."""
        return self._open_session().offers_at(find_op(self.session.program, at).id)

    def apply(self, step: str) -> Step:
        """Takes one step and checks it. Raises StepRefused, with the reason."""
        with self._checking() as taken:
            self.session.apply(step)
        return taken[0]

    def apply_all(
        self, steps: Iterable[str] | str = (), *, patterns: Sequence[str] | str = ()
    ) -> tuple[list[Step], str | None]:
        """`steps` in order, then `patterns` to a fixed point. Also gives why that was not reached, if so.

        If a step is refused, those before it stay applied.
        """
        lines = [steps] if isinstance(steps, str) else steps
        names = patterns.replace(",", " ").split() if isinstance(patterns, str) else patterns
        with self._checking() as taken:
            for number, line in enumerate(lines, 1):
                try:
                    self.session.apply(line)
                except UserError as error:
                    kind = StepRefused if isinstance(error, StepRefused | WorkerLost) else UserError
                    raise kind(f"step {number}, `{line}`: {error}") from None
            stopped = self.session.apply_to_fixed_point(names)[1] if names else None
        return taken, stopped

    @contextmanager
    def _checking(self) -> Iterator[list[Step]]:
        """A list that ends up with the block's steps. Each is compared while the next is worked out."""
        taken: list[Step] = []
        session = self._open_session()
        values_worker = session.worker.for_values()  # Starts while the first step is worked out.
        start, checks = len(session.history.steps), []
        with ThreadPoolExecutor(1) as checker:
            session.on_value_check = lambda _, check: checks.append(checker.submit(check))
            try:
                yield taken
                for check in checks:
                    check.result()
            except KeyboardInterrupt:
                checker.shutdown(wait=False, cancel_futures=True)
                values_worker.cancel()
                raise
            finally:
                session.on_value_check = None
        end = session.step
        for step in session.history.steps[start:]:
            assert step.verdict
            if new := session.new_findings(step):
                session.go_to(step)
            findings, change = list(map(session.reported, new)), session.change_at(step) or Change()
            cost = step.cost or CostDelta()
            taken.append(Step(step.line, step.number, findings, step.verdict, cost, change, session, step))
        session.go_to(end)

    def follow(self, at: str) -> "Lineage":
        """Where an op of the current step came from, and what it becomes. Raises UserError."""
        from irscope.api.steps import lineage_in

        return lineage_in(self.session.history, self.session.step, at)

    def undo(self) -> None:
        self.session.undo()

    def redo(self) -> None:
        self.session.redo()

    def graph(self) -> "networkx.MultiDiGraph[int]":
        """A node for each op, and an edge for each use. A block argument comes from the op that owns it."""
        import networkx

        program = self.session.program
        graph: networkx.MultiDiGraph[int] = networkx.MultiDiGraph()
        for op in program.walk():
            parent = None if op.parent == ROOT else op.parent
            graph.add_node(
                op.id, name=op.name, label=op.label, line=op.line, parent=parent, implied=not op.text
            )
            for place, value in enumerate(program.operands(op)):
                graph.add_edge(
                    value.op, op.id, operand=place, value=value.label, type=value.type, kind=value.kind
                )
        graph.remove_nodes_from([ROOT])
        return graph

    def svg(
        self,
        at: str | None = None,
        depth: int | None = None,
        theme: str | None = None,
        *,
        flat: bool = False,
        shade: str | None = None,
    ) -> str:
        """The def-use graph within `depth` edges of `at`, or whole: a model's overview, unless `flat`."""
        from irscope.graph.render.svg import graph_svg

        return graph_svg(self.session.program, load_theme(theme), **self._view(at, depth, flat, shade))

    def graph_text(
        self, at: str | None = None, depth: int | None = None, *, flat: bool = False, shade: str | None = None
    ) -> str:
        """The same graph in characters, and then the findings in it."""
        from irscope.graph.output import graph_text

        return graph_text(self.session.program, **self._view(at, depth, flat, shade))

    def save_graph(
        self,
        path: Path | str,
        at: str | None = None,
        depth: int | None = None,
        theme: str | None = None,
        *,
        flat: bool = False,
        shade: str | None = None,
    ) -> str:
        """The suffix chooses the format. Returns what the user should know of the result, if anything."""
        view = self._view(at, depth, flat, shade)
        return graphs.save_graph(self.session, Path(path), load_theme(theme), view)

    def check_outputs(self, ir: Path | None = None, walkthrough: Path | None = None) -> None:
        """Raises UserError, before any work, if saving there would replace one kind of file with another."""
        saving.check_outputs(self.session.origin, ir, walkthrough)

    def save(self, path: Path | str) -> None:
        """The current IR. In the input's own file, it replaces only the open chunk."""
        saving.save_ir(self.session, Path(path))

    def save_walkthrough(self, path: Path | str) -> None:
        self.check_outputs(walkthrough=Path(path))
        saving.save_walkthrough(self.session, Path(path))

    def save_test(self, path: Path | str, flags: Sequence[str] = ()) -> str:
        """The current step as a lit test, run by its own flags or these. Returns a remark if it fails."""
        from irscope.export.lit_test import save_test

        return save_test(self._open_session(), Path(path), flags)

    def export(self, path: Path | str, theme: str | None = None) -> None:
        """The history as .html or .md, or the current step as .svg, or as a lit test in .mlir."""
        from irscope.export.document import export_walkthrough

        export_walkthrough(self._open_session(), Path(path), load_theme(theme) if theme else None)

    def _repr_svg_(self) -> str:
        return self.svg()

    def _view(self, at: str | None, depth: int | None, flat: bool, shade: str | None) -> "View":
        op = find_op(self.session.program, at) if at else None
        return graphs.view_of(self.session, op, depth, flat, shade)

    def _open_session(self) -> Session:
        if self.session.closed.is_set():
            raise UserError("the document is closed")
        return self.session
