"""Finds the dumps of a log or a folder by their banners, without reading their IR."""

import mmap
import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from pathlib import Path

from msgspec import Struct

from irscope.dumps.dump import short_name
from irscope.support.errors import UserError

Data = bytes | mmap.mmap

_MARK = b" IR Dump "
_BANNER = re.compile(
    r"(?:(?!//).)*(?:// -----//|// \*\*\*|\*\*\*) IR Dump (Before|After) (.*?)(?: (?://-----|\*\*\*).*|\Z)"
)
_TITLE = re.compile(r"(.*?)(?: Failed)?(?:: ([\w-]+).*| \(([\w-]*)\).*| \('.*)?", re.DOTALL)
_FAILED = re.compile(r" Failed\b")
_COUNTS = re.compile(r"(?:\d+_)+")


class Dump(Struct, frozen=True):
    before: bool
    pass_name: str
    flag: str
    failed: bool
    read: Callable[[], str]
    """Gives what follows the banner, noise and all."""
    preamble: str
    """The end of what came before the banner, where a failing pass leaves its error."""


def find_dumps(source: Path | bytes) -> Iterator[Dump]:
    if isinstance(source, bytes):
        yield from _dumps_in(source)
        return
    try:
        if source.is_dir():
            for path in sorted(source.rglob("[0-9]*_*.mlir"), key=lambda path: _run_order(source, path)):
                yield from _dump_file(path)
            return
        # An empty file cannot be mapped, and is no log.
        with source.open("rb") as file, suppress(ValueError):
            yield from _dumps_in(mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ))
    except OSError as error:
        raise UserError(f"cannot read {error.filename or source}: {error.strerror}") from None


def _dump_file(path: Path) -> Iterator[Dump]:
    with path.open(errors="replace") as file:
        banner = _BANNER.match(file.readline())
    if banner:
        yield _dump(banner, lambda: path.read_text(errors="replace").partition("\n")[2], "")


def _run_order(root: Path, path: Path) -> list[tuple[int, str]]:
    """A file's name starts with the number of the last dump of each op around it, then its own."""
    counts = _COUNTS.match(path.name)
    numbers = [int(count) for count in (counts[0] if counts else "").split("_")[:-1]]
    folders = path.relative_to(root).parts[:-1]
    inner = folders[max(0, len(folders) - len(numbers) + 1) :]
    return list(zip(numbers, (*inner, *[""] * len(numbers))))


def _dumps_in(data: Data) -> Iterator[Dump]:
    found = _next_banner(data, 0)
    previous_end = 0
    while found:
        start, end, banner = found
        preamble = _decoded(data, max(previous_end, start - 8192), start) if _FAILED.search(banner[2]) else ""
        found, previous_end = _next_banner(data, end), end
        yield _dump(banner, partial(_decoded, data, end, found[0] if found else len(data)), preamble)


def _next_banner(data: Data, start: int) -> tuple[int, int, re.Match[str]] | None:
    while (mark := data.find(_MARK, start)) >= 0:
        line_start, line_end = data.rfind(b"\n", 0, mark) + 1, data.find(b"\n", mark)
        start = len(data) if line_end < 0 else line_end + 1
        if banner := _BANNER.match(_decoded(data, line_start, start)):
            return line_start, start, banner
    return None


def _decoded(data: Data, start: int, end: int) -> str:
    return data[start:end].decode(errors="replace")


def _dump(banner: re.Match[str], read: Callable[[], str], preamble: str) -> Dump:
    title = _TITLE.fullmatch(banner[2])
    assert title
    flag, failed = title[2] or title[3] or "", bool(_FAILED.search(banner[2]))
    return Dump(banner[1] == "Before", short_name(title[1]), flag, failed, read, preamble)
