"""Pass flags: those a user types, and those that a file's RUN lines offer."""

import re
import shlex
from collections.abc import Sequence
from pathlib import Path

from irscope.ir.attributes import unquoted
from irscope.ir.lexer import STRING
from irscope.lit.run_lines import run_lines, without_input_and_output
from irscope.support.errors import UserError

_PRELOAD, _INTERPRET = "--transform-preload-library=transform-library-paths=", "--transform-interpreter"
_PRELOADED = re.compile(rf"{_PRELOAD}\{{(.*)\}}")
_REPRODUCER = re.compile(rf"mlir_reproducer: *\{{[^\"]*?\bpipeline: *({STRING})")


def pass_flags(flags: Sequence[str]) -> list[str]:
    """The flags without those about input and output. Raises UserError if none is left."""
    kept = without_input_and_output(flags)
    if not kept:
        raise UserError("no passes to run: give the tool's flags, such as --canonicalize")
    return kept


def typed_flags(line: str) -> list[str]:
    """Flags from one line of text, quoted as in a shell. A bare `cse` means `--cse`."""
    try:
        words = shlex.split(line)
    except ValueError as error:
        raise UserError(f"cannot read the flags: {error}") from None
    if not any(word.startswith("-") for word in words):
        words = [f"--pass-pipeline={word}" if "(" in word else f"--{word}" for word in words]
    return pass_flags(words)


def transform_flags(script: Path) -> list[str]:
    """The flags that run a file's `@__transform_main` on the input."""
    if not script.is_file():
        raise UserError(f"cannot read {script}: no such file")
    return [f"{_PRELOAD}{{{script}}}", _INTERPRET]


def name_of(flags: Sequence[str]) -> str:
    """What a run is called: its flags, or the transform script that is all they run."""
    script = len(flags) == 2 and flags[1] == _INTERPRET and _PRELOADED.fullmatch(flags[0])
    return Path(script[1]).name if script else shlex.join(flags)


def own_pipeline(text: str, flags: Sequence[str]) -> list[str]:
    """The flags, or if they name no pass, the pipeline that a crash reproducer records."""
    others = [flag for flag in flags if flag.lstrip("-") != "run-reproducer"]
    recorded = _REPRODUCER.search(text) if not flags or len(others) < len(flags) else None
    return [*others, f"--pass-pipeline={unquoted(recorded[1])}"] if recorded else list(flags)


def plugin_flags(flags: Sequence[str]) -> list[str]:
    """Those that another run needs in order to read the same IR."""
    return [
        *(flag for flag in flags if flag.startswith(("--load-", "-load-"))),
        "--allow-unregistered-dialect",
    ]


def offered_pipelines(text: str, folder: Path = Path()) -> list[list[str]]:
    """The pass flags of each RUN line's first *-opt command. The tool that it names is ignored."""
    firsts = (line.stages[0].passes for line in run_lines(text, folder) if line.stages)
    return [list(flags) for flags in dict.fromkeys((tuple(own_pipeline(text, ())), *firsts)) if flags]
