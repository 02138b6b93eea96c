"""Pass flags: those a user types, and those that a file's RUN lines offer."""

import re
import shlex
from collections.abc import Sequence
from pathlib import Path

from irscope.ir.attributes import unquoted
from irscope.ir.lexer import STRING
from irscope.support.errors import UserError

# Tracing does the tool's input, output and counting itself.
_RESERVED = re.compile(
    r"--?(?:o|split-input-file|output-split-marker|verify-diagnostics|emit-bytecode.*|mlir-debug-counter"
    r"|log-actions-to|log-mlir-actions-filter|profile-actions-to|mlir-print-.*|mlir-elide-.*"
    r"|mlir-disable-threading|mlir-use-nameloc-as-prefix)(?:=.*)?",
    re.DOTALL,
)
# A file is not trusted to name code to load or files to write.
_NOT_FROM_A_FILE = re.compile(r"--?(?:load[\w-]*|[\w-]*(?:reproducer|dump|output-file)[\w-]*)(?:=.*)?")
_PRELOAD, _INTERPRET = "--transform-preload-library=transform-library-paths=", "--transform-interpreter"
_PRELOADED = re.compile(rf"{_PRELOAD}\{{(.*)\}}")
_REPRODUCER = re.compile(rf"mlir_reproducer: *\{{[^\"]*?\bpipeline: *({STRING})")
_RUN = re.compile(r"^[ \t]*//[ \t]*RUN:(.*)", re.MULTILINE)


def pass_flags(flags: Sequence[str]) -> list[str]:
    """The flags without those about input and output. Raises UserError if none is left."""
    kept = _without(flags, _RESERVED)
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
    commands = re.sub(r"\\\s*\n", " ", "\n".join(_RUN.findall(text)))
    offers = [recorded] if (recorded := own_pipeline(text, ())) else []
    for command in commands.splitlines():
        words = _opt_arguments(command)
        words = [re.sub(r"%[Sp]\b", lambda _: str(folder), word) for word in words if word not in ("%s", "-")]
        flags = _without(_without(words, _RESERVED), _NOT_FROM_A_FILE)
        # A response file could bring back the flags just left out.
        flags = [flag for flag in flags if not flag.startswith("@")]
        if flags and flags not in offers:
            offers.append(flags)
    return offers


def _opt_arguments(command: str) -> list[str]:
    lexer = shlex.shlex(command, posix=True, punctuation_chars="|;&<>")
    lexer.whitespace_split, lexer.commenters = True, ""
    try:
        words = list(lexer)
    except ValueError:
        return []
    start = next(
        (index for index, word in enumerate(words) if re.search(r"\w-opt(-\d+)?$", word)), len(words)
    )
    arguments: list[str] = []
    for word in words[start + 1 :]:
        if word and not word.strip("|;&<>"):
            return arguments[:-1] if ">" in word and arguments[-1:] in (["1"], ["2"]) else arguments
        arguments.append(word)
    return arguments


def _without(flags: Sequence[str], unwanted: re.Pattern[str]) -> list[str]:
    kept, after_bare_flag = [], False
    for flag in flags:
        dropped = bool(unwanted.fullmatch(flag))
        if not dropped and not (after_bare_flag and (flag == "-" or not flag.startswith("-"))):
            kept.append(flag)
        after_bare_flag = dropped and "=" not in flag
    return kept
