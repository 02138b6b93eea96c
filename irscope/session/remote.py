"""Keeps the worker's copy of the program in step with the session's."""

from pathlib import Path
from typing import Any

from irscope.ir.change import Change
from irscope.ir.finding import Finding
from irscope.ir.program import Program
from irscope.parser.loaded import Loaded
from irscope.worker.client import DEFAULT_SECONDS, Engine


class Remote:
    def __init__(self, engine: Engine, patterns_file: Path | None, opt: str | None = None) -> None:
        self.engine = engine
        self.patterns_file, self.opt = patterns_file, opt
        self.program = Program(())
        self._findings: tuple[Finding, ...] = ()
        self._unsent: list[Change] = []
        self._generation = engine.generation

    def open(
        self, source: bytes | str, name: str, chunk: int | None, opt: str | None, is_dump: bool = False
    ) -> Loaded:
        loaded: Loaded = self.ask("open", source, name, chunk, opt, is_dump)
        self.program, self._findings = loaded.program, loaded.findings
        return loaded

    def moved(self, change: Change, findings: tuple[Finding, ...]) -> None:
        self._unsent.append(change)
        self._findings = findings

    def ask(self, job: str, *arguments: object, seconds: float = DEFAULT_SECONDS) -> Any:
        """Run a method of `engine.jobs.Workspace` on the program as it is now."""
        self.engine.revive()
        updates = self._unsent if self._generation == self.engine.generation else [self.program]
        self._unsent, self._generation = [], self.engine.generation
        findings = self._findings if updates else None
        state = updates, findings, self.patterns_file, self.opt
        return self.engine.call("irscope.jobs.workspace:run", *state, job, *arguments, seconds=seconds)
