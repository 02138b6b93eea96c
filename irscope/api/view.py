"""`irscope.view`: stops a script to show IR in the TUI."""

import os
import subprocess
import sys
from pathlib import Path

from irscope.api.document import open
from irscope.api.sources import Source, as_bytes
from irscope.support.errors import UserError


def view(source: Source, *, opt: str | None = None, patterns: Path | str | None = None) -> None:
    """Returns when the user quits. A notebook has no terminal, and is shown the graph and the findings."""
    if (ipython := sys.modules.get("IPython")) and hasattr(ipython.get_ipython(), "kernel"):
        with open(source, opt=opt) as document:
            ipython.display.display(document)
            for finding in document.findings:
                print(finding.text)
        return
    if not os.isatty(1):
        raise UserError("irscope.view needs a terminal or a notebook; irscope.open needs neither")
    file, data = (os.fspath(source), None) if isinstance(source, os.PathLike) else ("-", as_bytes(source))
    flags = [f"--{name}={value}" for name, value in (("opt", opt), ("patterns", patterns)) if value]
    # In a process of its own, the TUI leaves the caller's event loop and signal handlers alone.
    command = [sys.executable, "-P", "-m", "irscope", *flags, "--", file]
    if subprocess.run(command, input=data, check=False).returncode == 2:
        raise UserError("irscope.view could not open it, for the reason above")
