"""Finds and runs an *-opt tool. No shell is involved."""

import shutil
import subprocess
from collections.abc import Sequence
from functools import cache
from importlib.util import find_spec
from pathlib import Path

from irscope.model.errors import UserError

TOOL_SECONDS = 300


@cache
def bundled_opt() -> str:
    # The binary itself starts in a tenth of the time of its Python launcher.
    namespace = find_spec("iree")
    for folder in (namespace and namespace.submodule_search_locations) or ():
        if found := shutil.which("iree-opt", path=Path(folder, "compiler", "_mlir_libs")):
            return found
    raise UserError("iree-opt is missing: reinstall iree-base-compiler")


def find_opt(tool: str | None) -> str:
    """The path of the user's tool, or of the bundled one."""
    if tool is None:
        return bundled_opt()
    if found := shutil.which(tool):
        return found
    raise UserError(f"cannot run {tool}: no such program")


def run_opt(
    tool: str | None, flags: Sequence[str], source: bytes, seconds: float = TOOL_SECONDS
) -> subprocess.CompletedProcess[bytes]:
    path = find_opt(tool)
    try:
        return subprocess.run([path, *flags], input=source, capture_output=True, timeout=seconds, check=False)
    except subprocess.TimeoutExpired:
        raise UserError(f"{Path(path).name} did not finish in {seconds:g} s") from None
    except OSError as error:
        raise UserError(f"cannot run {path}: {error.strerror}") from None
