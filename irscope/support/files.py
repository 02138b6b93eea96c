"""Reading and writing the user's files, with failures as messages."""

import io
import os
import shutil
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import SpooledTemporaryFile
from typing import IO

import webencodings

from irscope.support.errors import UserError

STANDARD_INPUT = "-"
MAX_FILE_BYTES = 2_000_000_000
COMPRESSED_SUFFIXES = (".gz", ".zst", ".xz", ".bz2")

_COMPRESSED_STARTS = (b"\x1f\x8b", b"\x28\xb5\x2f\xfd", b"\xfd7zXZ", b"BZh")
"""To import the decompressors would add a tenth to `check` of a small file."""
_BLOCK = 1 << 20
_HELD_IN_MEMORY = 32 * _BLOCK


def read_input(name: str) -> bytes:
    """A file's bytes, or standard input's for `-`, decompressed and held to the limit."""
    label = "<stdin>" if name == STANDARD_INPUT else name
    with _reading(label), open(_descriptor(name), "rb") as raw:
        size = os.fstat(raw.fileno()).st_size
        check_file_size(size, label)
        if size and not raw.peek().startswith(_COMPRESSED_STARTS):
            return raw.read()
        from xopen import xopen

        # It is given no name, so that it goes by the content.
        with xopen(raw, "rb", threads=0) as stream:
            return read_bounded(stream, label)


def read_head(path: Path, size: int) -> bytes:
    """A file's first bytes, as they are stored."""
    with _reading(str(path)), path.open("rb") as stream:
        return stream.read(size)


def read_bounded(stream: IO[bytes], name: str) -> bytes:
    """All of a stream. A long one waits on disk, so that an endless one cannot fill the memory."""
    with SpooledTemporaryFile(_HELD_IN_MEMORY) as spool:
        while block := stream.read(_BLOCK):
            if spool.tell() + len(block) > MAX_FILE_BYTES:
                raise UserError(f"{name}: it holds more than the limit of {MAX_FILE_BYTES / 1e6:,.0f} MB")
            spool.write(block)
        spool.seek(0)
        return spool.read()


def check_file_size(size: int, name: str) -> None:
    if size > MAX_FILE_BYTES:
        raise UserError(
            f"{name}: the file is {size / 1e6:,.0f} MB; the limit is {MAX_FILE_BYTES / 1e6:,.0f} MB"
        )


def _descriptor(name: str) -> int:
    if name != STANDARD_INPUT:
        return os.open(name, os.O_RDONLY)
    if sys.stdin is None:
        raise UserError("cannot read <stdin>: it is closed")
    return os.dup(sys.stdin.fileno())


@contextmanager
def _reading(name: str) -> Iterator[None]:
    try:
        yield
    except UserError:
        raise
    except MemoryError:
        raise UserError(f"cannot read {name}: it does not fit in memory") from None
    except Exception as error:  # Each decompressor has exceptions of its own.
        cause = getattr(error, "strerror", None) or f"its compressed data is damaged ({error})"
        raise UserError(f"cannot read {name}: {cause}") from None


def without_compression(path: Path) -> Path:
    return path.with_suffix("") if path.suffix.lower() in COMPRESSED_SUFFIXES else path


def is_named_as_ir(path: Path) -> bool:
    return without_compression(path).suffix.lower() in (".mlir", ".mlirbc")


def is_same_file(path: Path, other: Path) -> bool:
    """False if either is missing, or is no regular file."""
    return path.is_file() and other.is_file() and path.samefile(other)


def decode(data: bytes, errors: str = "replace") -> tuple[str, str]:
    """The text and its encoding: UTF-8, unless a byte order mark says UTF-16."""
    text, encoding = webencodings.decode(data, "utf-8", errors)
    return text, encoding.name


def as_text(data: bytes) -> str:
    return with_newlines(decode(data)[0])


def with_newlines(text: str) -> str:
    """With any kind of line ending made a newline."""
    return text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text


def write_atomically(path: Path, content: str | bytes) -> None:
    """Replace a file in one move, so that a failure leaves the old one whole. `.gz` and the like compress."""
    data = content.encode() if isinstance(content, str) else content
    if (suffix := path.suffix.lower()) in COMPRESSED_SUFFIXES:
        data = _compressed(data, suffix[1:])
    try:
        if path.exists() and not path.is_file():
            # A device or a pipe must be written to, not replaced.
            path.write_bytes(data)
        else:
            _replace(path.resolve(), data)
    except OSError as error:
        raise UserError(f"cannot write {path}: {error.strerror}") from None


def _compressed(data: bytes, kind: str) -> bytes:
    from xopen import xopen

    packed = io.BytesIO()
    with xopen(packed, "wb", threads=0, format=kind) as stream:
        stream.write(data)
    return packed.getvalue()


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
