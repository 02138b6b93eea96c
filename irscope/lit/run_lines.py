"""What a file's RUN lines ask for. Only flags are taken: never a shell, a tool or a plugin."""

import re
import shlex
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from msgspec import Struct

# irscope does the tool's input, output and counting itself.
_RESERVED = re.compile(
    r"--?(?:o|split-input-file|output-split-marker|verify-diagnostics|emit-bytecode.*|mlir-debug-counter"
    r"|log-actions-to|log-mlir-actions-filter|profile-actions-to|mlir-print-.*|mlir-elide-.*"
    r"|mlir-disable-threading|mlir-use-nameloc-as-prefix)(?:=.*)?",
    re.DOTALL,
)
# A file is not trusted to name code to load or files to write.
_NOT_FROM_A_FILE = re.compile(r"--?(?:load[\w-]*|[\w-]*(?:reproducer|dump|output-file)[\w-]*)(?:=.*)?")
# Options go by their names, also those of a pass inside another flag.
_NAMES_A_PLACE = re.compile(
    r"(?<![\w-])-*((?:\w+-)*(?:(?:file|filename|dir|directory|command|cmd|toolkit|plugin)s?(?:-\w+)*"
    r"|paths?|with|output|location))\s*="
)
_ONLY_READ = re.compile(
    r"transform-library-paths|(?:transform|library)-file-name|(?:irdl|patterns)-file|[\w-]*-spec-path"
)
_LIBRARIES = re.compile(
    r"(?:transform-library-paths|library-file-name|transform-spec-path)=(\{[^}]*|[^\s}]*)"
)
_PRINTING = re.compile(
    r"--?mlir-(?:print-(?:local-scope|op-generic|debuginfo|value-users|unique-ssa-ids|skip-regions"
    r"|elementsattrs-with-hex-if-larger)|elide-[\w-]*|use-nameloc-as-prefix)(?:=.*)?"
)
_VERIFYING = re.compile(r"--?verify-diagnostics(?:=[\w-]+)?")
_SPLITTING = re.compile(r"--?split-input-file")
_HARMLESS = re.compile(r"--?mlir-(?:disable-threading|print-op-on-diagnostic)(?:=.*)?")
_COUNTING = re.compile(r"--mlir-(?:disable-threading|debug-counter=[\w,=-]+)")
_RUN = re.compile(r"[ \t]*//[/#! \t]*RUN:(.*)")
_CONDITION = re.compile(r"^[ \t]*//[ \t]*(XFAIL):", re.MULTILINE)
_OPT = re.compile(r"\w-opt(-\d+)?$")


class Stage(Struct, frozen=True):
    """One *-opt command."""

    passes: tuple[str, ...]
    printing: tuple[str, ...] = ()
    verifying: tuple[str, ...] = ()
    """`--verify-diagnostics`, as it is spelled."""
    splits: bool = False


class RunLine(Struct, frozen=True):
    line: int
    stages: tuple[Stage, ...]
    """Each reads the output of the one before."""
    filecheck: tuple[str, ...] | None = None
    """FileCheck's arguments, if the last stage is piped to it."""
    unsupported: str = ""
    """Why irscope cannot tell whether lit would pass it."""
    is_partial: bool = False
    """A flag was left out that may be a pass, or bear on one."""

    @property
    def passes(self) -> tuple[str, ...]:
        """Of all its stages. An option that each of them needs is given once."""
        flags = [flag for stage in self.stages for flag in stage.passes]
        return tuple(
            flag for at, flag in enumerate(flags) if not (is_for_reading(flag) and flag in flags[:at])
        )

    @property
    def checks(self) -> bool:
        """Whether it needs an answer. One that cannot be run as it is written stays unchecked."""
        asks = self.filecheck is not None or any(stage.verifying for stage in self.stages)
        return asks or self.is_partial or not self.stages

    def runs(self, flags: Sequence[str]) -> bool:
        """Whether these are its pass flags, with one dash or two."""
        return [flag.lstrip("-") for flag in self.passes] == [flag.lstrip("-") for flag in flags]


def is_for_reading(flag: str) -> bool:
    """It is no pass, and the input may not parse without it."""
    return flag.lstrip("-").startswith(("allow-unregistered-dialect", "no-implicit-module", "load-"))


def libraries_of(flags: Sequence[str]) -> dict[str, str]:
    """The text of each file of schedules that the flags name, by its path."""
    texts = {}
    for paths in (paths for flag in flags for paths in _LIBRARIES.findall(flag)):
        for path in filter(None, paths.lstrip("{").split(",")):
            with suppress(OSError, UnicodeError):
                texts[path] = Path(path).read_text()
    return texts


def without_input_and_output(flags: Sequence[str]) -> list[str]:
    return _without(flags, _RESERVED)


def from_a_file(flags: Sequence[str]) -> list[str]:
    """Without those that load code, run commands or write files. A response file could bring them back."""
    counters = [flag for flag in flags if _COUNTING.fullmatch(flag)]
    kept: list[str] = []
    for word in _without(_without(flags, _RESERVED), _NOT_FROM_A_FILE):
        is_value = kept and "=" not in kept[-1] and not word.startswith("-")
        if word.startswith("@"):
            continue
        if not _names_a_place(f"{kept[-1]}={word}" if is_value else word):
            kept.append(word)
        elif is_value:
            kept.pop()
    return kept + counters


def _names_a_place(flag: str) -> bool:
    return not all(map(_ONLY_READ.fullmatch, _NAMES_A_PLACE.findall(flag)))


def run_lines(text: str, folder: Path = Path()) -> list[RunLine]:
    """`folder` is the file's, for which `%S` and `%p` stand."""
    expects_failure = "the test is marked XFAIL" if _CONDITION.search(text) else ""
    return [_read(line, command, folder, expects_failure) for line, command in _commands(text)]


def _commands(text: str) -> Iterator[tuple[int, str]]:
    first, command = 0, ""
    for number, line in enumerate(text.split("\n") if "RUN:" in text else (), 1):
        if found := _RUN.match(line):
            first, command = first or number, f"{command} {found[1].strip()}"
            if not command.endswith("\\"):
                yield first, command
                first, command = 0, ""
            command = command.removesuffix("\\")
    if first:
        yield first, command


def _read(line: int, command: str, folder: Path, doubt: str) -> RunLine:
    stages: list[Stage] = []
    filecheck, doubts, is_piped, is_partial = None, [doubt], True, False
    for words, operator in _simple_commands(command):
        tool = next((index for index, word in enumerate(words) if _OPT.search(word)), None)
        if words[:1] and Path(words[0]).name.lower() == "filecheck":
            filecheck, is_piped = tuple(words[1:]), False
        elif tool is not None and (is_piped or not stages):
            stage, left_out = _stage(words[tool + 1 :], folder)
            stages.append(stage)
            is_partial |= bool(without_input_and_output(left_out))
            doubts += [f"irscope does not run `{words[0]}`"] * (tool > 0)
            doubts += [f"irscope does not take {flag} from a file" for flag in left_out]
            if len(stages) == 1 and "%s" not in words:
                doubts.append("its input is not the file")
        elif words:
            doubts.append(f"irscope does not run `{words[0]}`")
            is_piped = False
        if operator not in ("|", ""):
            doubts.append(f"it needs a shell for `{operator}`")
            is_piped = False
    doubts += ["its command cannot be read"] * (not stages)
    return RunLine(line, tuple(stages), filecheck, next(filter(None, doubts), ""), is_partial)


def _simple_commands(command: str) -> Iterator[tuple[list[str], str]]:
    """The words of each, and the shell's operator after them."""
    lexer = shlex.shlex(command, posix=True, punctuation_chars="|;&<>")
    lexer.whitespace_split, lexer.commenters = True, ""
    try:
        tokens = list(lexer)
    except ValueError:
        return
    words: list[str] = []
    for token in tokens:
        if token == "<":
            continue
        if token and not token.strip("|;&<>"):
            stream = words.pop() if ">" in token and words[-1:] in (["1"], ["2"]) else ""
            yield words, stream + token
            words = []
        else:
            words.append(token)
    yield words, ""


def _stage(arguments: list[str], folder: Path) -> tuple[Stage, list[str]]:
    """Also gives the flags that were left out, and may bear on the output."""
    words = [re.sub(r"%[Sp]\b", lambda _: str(folder), word) for word in arguments if word not in ("%s", "-")]
    passes = without_input_and_output(from_a_file(words))
    printing, verifying, splitting, harmless = (
        tuple(filter(kind.fullmatch, words)) for kind in (_PRINTING, _VERIFYING, _SPLITTING, _HARMLESS)
    )
    taken = {*passes, *printing, *verifying, *splitting, *harmless}
    left_out = [word for word in words if word not in taken]
    return Stage(tuple(passes), printing, verifying, bool(splitting)), left_out


def _without(flags: Sequence[str], unwanted: re.Pattern[str]) -> list[str]:
    kept, after_bare_flag = [], False
    for flag in flags:
        dropped = bool(unwanted.fullmatch(flag))
        if not dropped and not (after_bare_flag and (flag == "-" or not flag.startswith("-"))):
            kept.append(flag)
        after_bare_flag = dropped and "=" not in flag
    return kept
