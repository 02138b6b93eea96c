"""`irscope.plan_review`: a patch on its lit tests, and on the cases that its author did not write."""

import re
import shlex
import threading
from collections.abc import Callable, Sequence
from os import PathLike
from pathlib import Path

from irscope.api.sources import Source, read
from irscope.bindings.opt_tool import find_opt
from irscope.parser.large_constants import with_weights
from irscope.parser.limits import BYTECODE_MAGIC
from irscope.review import summary, wording
from irscope.review.as_written import LitFile
from irscope.review.driver import run_review
from irscope.review.records import Review, Settings
from irscope.review.two_files import pair_cases
from irscope.session.origin import Options
from irscope.support.errors import UserError
from irscope.support.files import write_atomically
from irscope.support.theme import load_theme
from irscope.tracing.pipeline import pass_flags
from irscope.tracing.runner import RUN_SECONDS
from irscope.variations.records import Rewriter

Progress = Callable[[str], None]


class ReviewReport(Review):
    """Empty until `run`, which another thread may watch."""

    work: Callable[[Progress, threading.Event], None]

    def run(
        self, on_progress: Progress = lambda _: None, stop: threading.Event | None = None
    ) -> "ReviewReport":
        """On `stop` or Ctrl-C it keeps what it has found. Raises UserError if no file could be reviewed."""
        self.work(on_progress, stop or threading.Event())
        if self.unreadable and not self.cases:
            raise UserError("\n".join(self.unreadable))
        return self

    @property
    def headline(self) -> str:
        return wording.headline(self).text

    @property
    def text(self) -> str:
        return summary.as_text(self)

    @property
    def markdown(self) -> str:
        from irscope.export.review_report import as_markdown

        return as_markdown(self)

    def as_json(self) -> dict[str, object]:
        return summary.as_json(self)

    def save(self, path: Path | str, theme: str | None = None) -> None:
        """As .html or .md."""
        from irscope.export.review_report import write_report

        write_report(self, Path(path), load_theme(theme) if theme else None)

    def save_tests(self, folder: Path | str) -> list[Path]:
        """A lit test for each fault, if the review was asked to `shrink`. No other file is replaced."""
        written, folder = [], Path(folder)
        folder.mkdir(parents=True, exist_ok=True)
        for _, fault in self.faults:
            if not fault.test:
                continue
            stem = re.sub(r"\W+", "-", f"{fault.pattern[:80]} {fault.kind}", flags=re.ASCII).strip("-")
            path, number = folder / f"{stem}.mlir", 1
            while path.exists() and path.read_bytes() != fault.test.encode():
                path = folder / f"{stem}-{(number := number + 1)}.mlir"
            write_atomically(path, fault.test)
            written.append(path)
        return written


def plan_review(
    sources: Source | list[Source],
    flags: Sequence[str] | str = (),
    *,
    opt: str | None = None,
    base: str | None = None,
    patterns: Path | str | None = None,
    names: Sequence[str] = (),
    vary: int | None = None,
    seed: int = 0,
    shrink: bool = False,
    why: str | None = None,
    timeout: float = RUN_SECONDS,
) -> ReviewReport:
    """Call its `run`. Cases go through `flags`, or the patterns, or their RUN lines. Raises UserError."""
    options = Options.of(None, opt, patterns)
    words = shlex.split(flags) if isinstance(flags, str) else flags
    if base and not words and (patterns or names):
        raise UserError("--base compares two tools, and --patterns runs none: give pass flags or RUN lines")
    if vary is not None and vary < 0:
        raise UserError("vary must be at least 0")
    rewriter = (
        Rewriter(tuple(pass_flags(words)), opt)
        if words
        else Rewriter((), opt, options.patterns, tuple(names))
    )
    given = sources if isinstance(sources, list) else [sources]
    report, files = ReviewReport(""), []
    for source in (file for each in given for file in _files_in(each)):
        try:
            files.append(_lit_file(source))
        except UserError as error:
            report.unreadable.append(str(error))
    if not files:
        raise UserError("\n".join(report.unreadable) or "there is no .mlir file to review")
    report.title = files[0].name + (f" and {len(files) - 1} more" if files[1:] else "")
    if base:
        tools = [Path(find_opt(tool)).name for tool in (base, opt)]
        report.base, report.sides = base, (f"{tools[0]} (base)", tools[1])
    settings = Settings(rewriter, base, vary, seed, shrink, why, timeout)
    report.work = lambda on_progress, stop: run_review(report, files, settings, on_progress, stop)
    return report


def plan_side_by_side(before: Source, after: Source, *, opt: str | None = None) -> ReviewReport:
    """The cases of two files, paired by name. Call its `run`. Raises UserError."""
    Options.of(None, opt)
    old, new = _lit_file(before), _lit_file(after)
    report = ReviewReport(f"{old.name} and {new.name}", (old.name, new.name), is_of_two_files=True)
    report.work = lambda on_progress, stop: pair_cases(report, old, new, opt, on_progress, stop)
    return report


def _files_in(source: Source) -> Sequence[Source]:
    if isinstance(source, PathLike) and Path(source).is_dir():
        return sorted(Path(source).rglob("*.mlir"))
    return [source]


def _lit_file(source: Source) -> LitFile:
    origin, history = read(source)
    if history:
        return LitFile(origin.name, with_weights(history.text_of(history.current), history.weights))
    if origin.data.startswith(BYTECODE_MAGIC):
        raise UserError(f"{origin.name} is bytecode, and a review reads text: print it with your *-opt tool")
    return LitFile(origin.name, origin.given_text or "", origin.path.parent if origin.path else Path())
