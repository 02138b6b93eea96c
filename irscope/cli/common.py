"""What the commands share: opening a file and writing results."""

import sys
import time
from argparse import Namespace

import irscope
from irscope.cli.streams import write
from irscope.ir.addressing import line_in
from irscope.support.messages import without_controls

_QUIET_SECONDS = 30


class Progress:
    """One line that is written over. Where standard error is no terminal, a line now and then."""

    def __init__(self) -> None:
        self._quiet_until = time.monotonic() + _QUIET_SECONDS

    def show(self, message: str = "") -> None:
        if sys.stderr and sys.stderr.isatty():
            write("stderr", f"\r\x1b[K{without_controls(message[:79])}")
        elif message and time.monotonic() >= self._quiet_until:
            self._quiet_until = time.monotonic() + _QUIET_SECONDS
            remark(f"irscope: {message}")

    def remark(self, message: str) -> None:
        self.show()
        remark(message)


class FileName:
    """A path that keeps the user's spelling for messages, and in which `-` is not `./-`."""

    def __init__(self, spelling: str) -> None:
        self._spelling = spelling

    def __fspath__(self) -> str:
        return self._spelling


def open_file(args: Namespace, worker: irscope.Worker) -> "irscope.Document":
    """With what the reader changed or left out told on standard error."""
    file, line = FileName(args.file), line_in(getattr(args, "at", None) or "")
    document = irscope.open(
        file, chunk=args.chunk, line=line, step=args.step, opt=args.opt, patterns=args.patterns, worker=worker
    )
    for notice in document.notices:
        remark(f"{document.name}: note: {notice}")
    return document


def say(text: str) -> None:
    """A result. Control characters from the user's file are kept from driving the terminal."""
    write("stdout", without_controls(text) + "\n")


def remark(text: str) -> None:
    write("stderr", without_controls(text) + "\n")


def say_json(result: dict[str, object]) -> None:
    import json

    write("stdout", json.dumps(result, indent=2) + "\n")
