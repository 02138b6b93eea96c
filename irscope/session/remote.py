"""Keeps the worker's copy of the program in step with the session's."""

from typing import TYPE_CHECKING

from irscope.ir.change import Change
from irscope.ir.finding import Finding
from irscope.ir.program import Program
from irscope.parser.loaded import Loaded
from irscope.session.origin import Options
from irscope.worker.client import DEFAULT_SECONDS, Resident, Worker, blaming_the_file, within

if TYPE_CHECKING:
    from irscope.jobs.workspace import Workspace


class Remote:
    def __init__(self, worker: Worker, options: Options) -> None:
        self._worker, self._options = worker, options
        self._program = Program(())
        self._findings: tuple[Finding, ...] = ()
        self._unsent: list[Change] = []
        self._workspace = Resident(worker, self._new_workspace)

    def _new_workspace(self) -> "Workspace":
        workspace = self._worker.jobs.workspace(self._options.patterns, self._options.opt)
        workspace.restore(self._program, self._findings)
        self._unsent = []
        return workspace

    def open(self, source: bytes | str, name: str, is_dump: bool = False) -> Loaded:
        with blaming_the_file(name):
            loaded = self._worker.surviving_the_parser(
                lambda: self.workspace().open(source, name, self._options.chunk, is_dump)
            )
        self._program, self._findings = loaded.program, loaded.findings
        return loaded

    def moved(self, change: Change, findings: tuple[Finding, ...]) -> None:
        self._unsent.append(change)
        self._findings = findings

    def workspace(self, seconds: float = DEFAULT_SECONDS) -> "Workspace":
        """Brought up to the program as it is now, even if the worker was lost meanwhile."""
        workspace = self._workspace.get()
        if self._unsent:
            changes, self._unsent = self._unsent, []
            workspace.catch_up(changes, self._findings)
        return within(seconds, workspace)
