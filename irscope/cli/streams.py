"""Writes to standard output and standard error. A write that fails is an error, never a lost result."""

import os
import sys
from typing import Literal

from irscope.support.errors import UserError

_NAMES = {"stdout": "standard output", "stderr": "standard error"}


def write(name: Literal["stdout", "stderr"], content: str | bytes) -> None:
    """Raises UserError, or BrokenPipeError if the reader has gone."""
    failure = f"cannot write to {_NAMES[name]}"
    if (stream := getattr(sys, name)) is None:
        raise UserError(f"{failure}: it is closed")
    try:
        data = content.encode(stream.encoding, stream.errors) if isinstance(content, str) else content
        stream.flush()
        # Past Python's buffer, which would try a failed write again at exit, and report it again.
        pending = memoryview(data)
        while pending:
            pending = pending[os.write(stream.fileno(), pending) :]
    except UnicodeEncodeError as error:
        glyph = f"U+{ord(error.object[error.start]):04X}"
        raise UserError(f"{failure}: {stream.encoding} has no {glyph}; set PYTHONIOENCODING=utf-8") from None
    except BrokenPipeError:
        raise
    except OSError as error:
        raise UserError(f"{failure}: {error.strerror}") from None
