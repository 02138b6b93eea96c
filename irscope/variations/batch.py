"""Puts many small inputs through one run of a tool. One that crashes or hangs it costs only itself."""

import re
import tempfile
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import NamedTuple

from irscope.bindings.opt_tool import Run, execute, find_opt, run_opt

HANG_SECONDS = 10.0
_MARKER = "// irscope: next variation"
_BY_NAME = "--mlir-use-nameloc-as-prefix"
_NUMBERED = re.compile(r"%_(?=\d+\b)")
_OP_NAME = re.compile(r'= "?(\w+\.[\w.]+)')
_DETAILS = re.compile(r"<.*>|\[.*\]|[%@][\w.#]+|\d+")
_INCIDENTAL = ("arith.", "affine.", "tensor.dim", "tensor.cast", "memref.cast", "tensor.empty")


class Output(NamedTuple):
    text: str = ""
    """Empty if the tool refused the input, or a pass failed."""
    death: Run | None = None
    """The run of this input alone, if it crashed or hung."""

    @property
    def is_invalid(self) -> bool:
        # MLIR's printer verifies, and turns to generic form if that fails.
        return self.text.startswith('"')


def run_all(
    tool: str | None, flags: Sequence[str], texts: Sequence[str], *, leads: bool = False
) -> list[Output]:
    """If the first text `leads`, the others are like it, and are not tried once it has crashed."""
    outputs: list[Output] = []
    size = len(texts)
    while batch := texts[len(outputs) : len(outputs) + size]:
        run, parts = run_together(tool, [*flags, *_printing(tool)], batch)
        if not run.died:
            outputs += (Output(part) for part in (*parts, *[""] * len(batch))[: len(batch)])
        elif len(batch) == 1:
            outputs.append(Output(death=run))
            size = 0 if leads and len(outputs) == 1 else len(texts)
        else:
            # Output is buffered, so the input at fault is among the next few.
            outputs += map(Output, parts[:-1])
            size = 1
    return outputs


def run_together(
    tool: str | None, flags: Sequence[str], texts: Sequence[str], into: str = "-o"
) -> tuple[Run, list[str]]:
    """What was written for each text, as far as the tool came."""
    splitting = (f"--split-input-file={_MARKER}", f"--output-split-marker={_MARKER}")
    source = f"\n{_MARKER}\n".join(texts).encode()
    with tempfile.TemporaryDirectory(prefix="irscope-") as folder:
        file = Path(folder, "output")
        # It is opened beforehand, since a tool that fails removes it.
        with file.open("w+", encoding="utf-8", errors="replace") as written:
            command = [find_opt(tool), *flags, *splitting, "--mlir-disable-threading", f"{into}={file}"]
            run = execute([*command, "--disable-symbolication"], source, HANG_SECONDS + len(texts) / 10, file)
            return run, [part.strip() for part in written.read().split(_MARKER)]


@cache
def _printing(tool: str | None) -> tuple[str, ...]:
    """LLVM 19 cannot print values by their names."""
    names = (_BY_NAME,) if run_opt(tool, [_BY_NAME], b"").returncode == 0 else ()
    return "--verify-each=0", "--mlir-print-local-scope", *names


def notable_ops(printed: str) -> list[str]:
    """The names of the ops with results, apart from those that come and go with any rewrite."""
    return [name for name in _OP_NAME.findall(printed) if not name.startswith(_INCIDENTAL)]


def without_details(message: str) -> str:
    """Without its types, names and numbers."""
    return _DETAILS.sub("", message)


def as_written(printed: str) -> str:
    """Without the module that the tool put around it, or the `_` that it puts before a numbered name."""
    lines = _NUMBERED.sub("%", printed).split("\n")
    if lines[0] == "module {" and not lines[1].lstrip().startswith("module"):
        lines = [line.removeprefix("  ") for line in lines[1:-1]]
    return "\n".join(lines) + "\n"
