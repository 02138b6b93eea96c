"""Has MLIR parse any syntax and print it in generic form, with each op's place in the text."""

import os
import re
import tempfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache, lru_cache

from msgspec import Struct
from msgspec.structs import replace

from irscope.bindings.context import context, ir, new_context, parsing_context
from irscope.bindings.opt_tool import run_opt
from irscope.support.errors import UserError
from irscope.support.lazy_regex import regex

UNDECLARED = "use of undeclared SSA value name"
NO_VERIFIER = ("--mlir-very-unsafe-disable-verifier-on-parsing", "--verify-each=0")
GENERIC_FLAGS = ("--mlir-print-op-generic", "--mlir-print-debuginfo", "--mlir-print-local-scope")
_GENERIC_FORM = dict.fromkeys(
    ("print_generic_op_form", "enable_debug_info", "use_local_scope", "assume_verified"), True
)
_LARGE_TEXT = 200_000
_TOOL_DIAGNOSTIC = regex(r"^<stdin>:(\d+):(\d+): (error|note): (.*)", re.MULTILINE)
_GENERIC_NAME = regex(r'"([\w$.]++)"\s*\(')
_PLACE = regex(r":(\d+):(\d+)")
_MALFORMED_ARRAYS = [
    regex(
        rf"{key}(?<=[\s)]{key})\s*=\s*+(?!array<|dense<|\[\s*(?:-?\d{{1,18}}\s*(?:,\s*-?\d{{1,18}}\s*)*)?\])"
    )
    for key in ("permutation", "dimensions")
]
"""linalg's parsers report these and then crash, so a process of its own meets them first."""
_CRASHED_PARSER = regex(r"MLIR Parser: custom op parser '(.*?)'")
_is_apart = ContextVar("is_apart", default=False)
_ahead: ContextVar[Callable[[str], str | None] | None] = ContextVar("ahead", default=None)


class Diagnostic(Struct, frozen=True):
    line: int
    column: int
    """In bytes, as MLIR counts. Line and column are 0 when MLIR gives no place."""
    message: str
    notes: tuple["Diagnostic", ...] = ()
    crashed: str = ""
    """The op whose parser crashed without a word."""


class Rejected(Exception):
    def __init__(self, diagnostics: list[Diagnostic]) -> None:
        super().__init__(diagnostics[0].message)
        self.diagnostics = diagnostics


@contextmanager
def parsing_apart() -> Iterator[None]:
    """For text that has crashed the parser: iree-opt meets it first, and what it said is kept."""
    before = _is_apart.set(True)
    try:
        yield
    finally:
        _is_apart.reset(before)


def is_valid(text: str) -> bool:
    """Whether MLIR accepts the text, and knows every op, attribute and type in it."""
    shared = parsing_context()
    shared.allow_unregistered_dialects = False
    try:
        _parsed(text, shared)
    except Rejected:
        return False
    finally:
        shared.allow_unregistered_dialects = True
    # A few dialects, such as llvm, take any op in generic form.
    return all(map(is_registered, set(_GENERIC_NAME.findall(text))))


def verified_generic_form(text: str, tool: str | None = None) -> str:
    """Through the user's tool or the bindings. Raises Rejected for a parser or verifier error."""
    if tool:
        return _generic_by_tool(text, tool, ())
    # A context renames a resource that it has met before, so text that names one gets its own.
    module = _parsed(text, new_context() if "dense_resource<" in text else context())
    if len(text) < _LARGE_TEXT:
        return str(module.operation.get_asm(**_GENERIC_FORM))
    # MLIR writes a named file by itself, in half the time that it takes to hand Python millions of pieces.
    with tempfile.TemporaryFile() as form:
        module.operation.print(file=f"/dev/fd/{form.fileno()}", **_GENERIC_FORM)
        form.seek(0)
        return form.read().decode()


def _parsed(text: str, within: ir.Context) -> ir.Module:
    if _is_apart.get() or any(array.search(text) for array in _MALFORMED_ARRAYS):
        tool_output(text.encode(), None, NO_VERIFIER)
    try:
        return ir.Module.parse(text, within)
    except ir.MLIRError as error:
        found = [_diagnostic(item) for item in error.error_diagnostics]
        raise Rejected(found or [Diagnostic(0, 0, str(error))]) from None
    except MemoryError:
        # An op's parser that misreads an attribute may ask for any amount.
        tool_output(text.encode(), None, NO_VERIFIER)
        raise


def attribute_error(text: str) -> str | None:
    """Why the parser refuses an attribute. It is read in a context of its own, which is then freed."""
    try:
        ir.Attribute.parse(text, new_context())
    except ir.MLIRError as error:
        return next((str(item.message) for item in error.error_diagnostics), "invalid attribute")
    return None


def strides_and_offset(memref_type: str) -> tuple[list[int], int] | None:
    """None if it is not a memref whose layout has strides."""
    try:
        strides, offset = ir.MemRefType(ir.Type.parse(memref_type, context())).get_strides_and_offset()
    except (ir.MLIRError, ValueError, RuntimeError):
        return None
    return strides, offset


def errors_in(text: str, tool: str | None) -> list[Diagnostic]:
    """What the parser refuses, or else the verifier."""
    try:
        if tool:
            tool_output(text.encode(), tool, ("-o", os.devnull))
        else:
            _parsed(text, context())
    except Rejected as rejected:
        return rejected.diagnostics
    return []


def parser_errors(text: str, tool: str | None = None) -> list[Diagnostic]:
    """What the parser alone refuses. It stops at the first fault, but lists all undefined names."""
    # One more undefined name makes the parser fail at its very end, so the verifier never runs.
    stopped = f'"irscope.stop"(%irscope_stop) : (i1) -> ()\n{text}'
    return [_line_up(d) for d in errors_in(stopped, tool) if d.line != 1 or d.message != UNDECLARED]


def _line_up(found: Diagnostic) -> Diagnostic:
    return replace(found, line=max(found.line - 1, 0), notes=tuple(map(_line_up, found.notes)))


@cache
def has_dialect(name: str) -> bool:
    try:
        # Unlike `dialects[name]`, this does not import the dialect's Python module, which is slow.
        parsing_context().get_dialect_descriptor(name)
    except ValueError:
        return False
    return True


@cache
def dialects_of(tool: str) -> frozenset[str]:
    """Empty if the tool does not say."""
    listing = run_opt(tool, ("--show-dialects",), b"").stdout.decode(errors="replace")
    return frozenset(re.findall(r"\w+", listing.partition("Available Dialects:")[2]))


@cache
def can_skip_verifier(tool: str | None) -> bool:
    """LLVM 19 cannot."""
    return not tool or run_opt(tool, NO_VERIFIER, b"").returncode == 0


@lru_cache(maxsize=4096)
def is_registered(op_name: str) -> bool:
    return has_dialect(op_name.partition(".")[0]) and bool(context().is_registered_operation(op_name))


def is_missing_from_its_dialect(op_name: str) -> bool:
    """It is misspelled, or belongs to another version of MLIR."""
    return has_dialect(op_name.partition(".")[0]) and not is_registered(op_name)


@contextmanager
def printed_ahead(form_of: Callable[[str], str | None]) -> Iterator[None]:
    """`form_of` is asked for a text's unverified generic form before iree-opt is."""
    before = _ahead.set(form_of)
    try:
        yield
    finally:
        _ahead.reset(before)


def unverified_generic_form(text: str, tool: str | None = None) -> str:
    """Through a tool, whose verifier can be switched off. Raises Rejected for a parser error."""
    ahead = None if tool else _ahead.get()
    return (ahead and ahead(text)) or _generic_by_tool(text, tool, NO_VERIFIER)


def _generic_by_tool(text: str, tool: str | None, flags: Sequence[str]) -> str:
    form = tool_output(text.encode(), tool, (*GENERIC_FLAGS, *flags))
    if '"builtin.module"(' not in form:
        raise UserError(f"{tool} printed no IR in generic form: is it an MLIR *-opt tool?")
    return form


def tool_output(source: bytes, tool: str | None, flags: Sequence[str]) -> str:
    """What a tool prints for the IR. Raises Rejected."""
    run = run_opt(tool, ("--allow-unregistered-dialect", "--mlir-disable-threading", *flags), source)
    if run.returncode == 0:
        return run.stdout.decode(errors="replace")
    log = run.stderr.decode(errors="replace")
    errors: list[Diagnostic] = []
    for line, column, severity, message in _TOOL_DIAGNOSTIC.findall(log):
        found = Diagnostic(int(line), int(column), message)
        if severity == "error":
            errors.append(found)
        elif errors:
            errors[-1] = replace(errors[-1], notes=(*errors[-1].notes, found))
    if not errors and (parsers := _CRASHED_PARSER.findall(log)):
        name = parsers[-1]
        raise Rejected([Diagnostic(0, 0, f"MLIR's parser crashes on this {name}", crashed=name)])
    cause = "it crashed" if run.died else log.strip().partition("\n")[0]
    raise Rejected(errors or [Diagnostic(0, 0, f"{tool or 'iree-opt'} could not read the IR: {cause}")])


def _diagnostic(item: ir.DiagnosticInfo) -> Diagnostic:
    place = _PLACE.search(str(item.location))
    line, column = (int(place[1]), int(place[2])) if place else (0, 0)
    return Diagnostic(line, column, item.message, tuple(_diagnostic(note) for note in item.notes))
