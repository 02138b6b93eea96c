"""Reading and writing the user's files, with failures as messages."""

import io
import os
import shutil
import sys
from pathlib import Path

from irscope.model.errors import UserError

STANDARD_INPUT = "-"


def read_input(name: str) -> bytes:
    """A file's bytes, or standard input's for `-`."""
    try:
        return sys.stdin.buffer.read() if name == STANDARD_INPUT else Path(name).read_bytes()
    except OSError as error:
        raise UserError(f"cannot read {name}: {error.strerror}") from None


def is_same_file(path: Path, other: Path) -> bool:
    """False if either is missing, or is no regular file."""
    return path.is_file() and other.is_file() and path.samefile(other)


def as_text(data: bytes) -> str:
    """With any kind of line ending made a newline."""
    return io.TextIOWrapper(io.BytesIO(data), "utf-8-sig", "replace").read()


def write_atomically(path: Path, content: str | bytes) -> None:
    """Replace a file in one move, so that a failure leaves the old one whole."""
    data = content.encode() if isinstance(content, str) else content
    try:
        if path.exists() and not path.is_file():
            # A device or a pipe must be written to, not replaced.
            path.write_bytes(data)
        else:
            _replace(path.resolve(), data)
    except OSError as error:
        raise UserError(f"cannot write {path}: {error.strerror}") from None


def _replace(target: Path, data: bytes) -> None:
    draft = target.with_name(f".{target.name}.{os.urandom(4).hex()}")
    try:
        with draft.open("xb") as stream:
            if target.exists():
                shutil.copymode(target, draft)
            stream.write(data)
            stream.flush()
            os.fsync(stream.fileno())
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)
