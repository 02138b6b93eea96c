"""Follows the files behind the open document: the IR, a long log, and the user's patterns."""

import threading
from collections.abc import Callable
from functools import partial
from pathlib import Path

from irscope.ir.offers import PatternInfo
from irscope.session.session import Session
from irscope.tui.controller import PaneController


class FileWatcher(PaneController):
    def attached(self) -> None:
        session = self.document.session

        def add_dumps(batch: Callable[[], None]) -> None:
            batch()
            if self.document.holds(session):
                self.document.refresh()

        if log := session.origin.log:
            index = partial(log.index, lambda batch: self.jobs.on_main(add_dumps, batch))
            self.panes.run_worker(index, "log", thread=True, exit_on_error=False)
        if path := session.options.patterns:
            threading.Thread(target=self._watch_patterns, args=(session, path), name="patterns").start()

    def poll_input(self) -> None:
        on_disk = self.document.session.on_disk if self.document.selection else None
        if on_disk and self.jobs.idle and on_disk.has_news():
            self.ui.tell(f"{on_disk.path.name} has changed. I reads it again, as a step.", seconds=12)

    def _watch_patterns(self, session: Session, path: Path) -> None:
        """Reload the user's patterns whenever their file is saved."""
        from watchfiles import watch

        def reloaded(infos: list[PatternInfo]) -> None:
            self.panes.patterns.infos = {info.name: info for info in infos}
            self.panes.source.forget_matches()
            self.ui.tell(f"Reloaded {path.name}")

        def reload() -> None:
            if self.document.holds(session):
                load = partial(session.pattern_infos, reload=True)
                self.jobs.submit(f"Loading {path.name}", load, reloaded, "reload")
                self.panes.list_offers()

        # Editors replace the file rather than write to it, so it is the folder that is watched.
        target = path.resolve()
        for _ in watch(
            target.parent,
            watch_filter=lambda _, name: Path(name) == target,
            stop_event=session.closed,
            recursive=False,
            debounce=200,
        ):
            self.panes.call_later(reload)
