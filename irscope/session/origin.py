"""Where a document came from, and the options that it is read with."""

from dataclasses import dataclass, field
from pathlib import Path

from irscope.dumps.log import Log
from irscope.history.tree import History
from irscope.lit.records import Check
from irscope.parser.loaded import Chunk
from irscope.session.on_disk import OnDisk
from irscope.support.files import as_text, read_input


@dataclass(frozen=True)
class Options:
    chunk: int | None = None
    opt: str | None = None
    patterns: Path | None = None
    step: int | None = None
    """The step of a log or a walkthrough to open at."""
    function: str = ""
    """The function or dispatch that the history is narrowed to at first."""

    @staticmethod
    def of(
        chunk: int | None, opt: str | None, patterns: Path | str | None = None, step: int | None = None
    ) -> "Options":
        """Raises UserError at once if the tool or the patterns are not there."""
        if opt:
            from irscope.bindings.opt_tool import find_opt, reader_for

            find_opt(opt)
            opt = reader_for(opt)
        if path := Path(patterns).absolute() if patterns else None:
            read_input(str(path))
        return Options(chunk, opt, path, step)


@dataclass
class Origin:
    """Where a document came from."""

    name: str
    path: Path | None = None
    data: bytes = field(default=b"", repr=False)
    """The IR file as given; empty for a walkthrough, a log or a diff."""
    diff: bytes = field(default=b"", repr=False)
    on_disk: dict[int, OnDisk] = field(default_factory=dict, repr=False)
    """What was last seen of each chunk that has been open."""
    walkthrough: tuple[Path, bytes] | None = field(default=None, repr=False)
    """The walkthrough file that was last opened or saved, and what it held."""
    chunks: tuple[Chunk, ...] = ()
    chunk_histories: dict[int, History] = field(default_factory=dict)
    """The work on chunks that are not open now."""
    log: Log | None = None
    failing_checks: dict[object, dict[int, Check]] = field(default_factory=dict, repr=False)
    """For each pipeline that was traced and that a RUN line has, the chunks whose check fails."""

    @property
    def short_name(self) -> str:
        return self.path.name if self.path else self.name

    @property
    def given_text(self) -> str | None:
        """What lines and columns count in."""
        return as_text(self.data) if self.data else None
