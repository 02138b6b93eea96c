"""The lessons and sample files that come with irscope."""

import shutil
from contextlib import suppress
from pathlib import Path

from irscope.history.walkthrough import is_walkthrough, read_walkthrough
from irscope.support.errors import UserError
from irscope.support.files import read_head
from irscope.support.folders import bundled


def lessons() -> list[tuple[str, Path]]:
    """Each lesson's title and file, in order."""
    paths = walkthroughs_in(bundled("samples"))
    return [(read_walkthrough(path.read_bytes(), path.name).title, path) for path in paths]


def is_lesson(path: Path) -> bool:
    return path.resolve().parent == bundled("samples").resolve()


def sample_files() -> list[Path]:
    return sorted(bundled("samples").glob("*.mlir"))


def copy_samples(folder: Path) -> None:
    try:
        shutil.copytree(bundled("samples"), folder, ignore=shutil.ignore_patterns("__pycache__"))
    except OSError as error:
        raise UserError(f"cannot write {folder}: {error.strerror}") from None


def walkthroughs_in(folder: Path) -> list[Path]:
    """Its TOML files that are walkthroughs, and not a project's settings."""
    found = []
    for path in sorted(folder.glob("*.[tT][oO][mM][lL]")):
        with suppress(UserError):
            if is_walkthrough(None, read_head(path, 4096)):
                found.append(path)
    return found
