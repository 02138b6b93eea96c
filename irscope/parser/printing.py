"""Has MLIR print IR in its usual custom form."""

from textwrap import dedent

from irscope.bindings.parse import NO_VERIFIER, Rejected, can_skip_verifier, tool_output
from irscope.parser.recovery.outline import Outline
from irscope.parser.source_map import Draft
from irscope.parser.upgrade.apply import without_crashes
from irscope.support.errors import UserError


def custom_form(text: str, opt: str | None = None) -> str:
    """The IR as MLIR would print it. Names and comments are lost. Raises UserError.

    MLIR has no custom form for IR that does not verify, and prints that in generic form.
    """
    draft = without_crashes(Draft(text))[0]
    has_module = any(op.name.endswith("module") for op in Outline(draft).top.statements)
    try:
        printed = printed_by_tool(draft.text.encode(), opt)
    except Rejected as rejected:
        first = rejected.diagnostics[0]
        raise UserError(f"MLIR cannot print this IR: line {first.line}: {first.message}") from None
    return printed if has_module else _without_module(printed)


def printed_by_tool(source: bytes, opt: str | None) -> str:
    """From text or bytecode. Raises Rejected."""
    return tool_output(source, opt, NO_VERIFIER if can_skip_verifier(opt) else ()).rstrip("\n") + "\n"


def _without_module(printed: str) -> str:
    module = next(op for op in Outline(Draft(printed)).top.statements if not op.is_alias)
    if not module.regions:
        return printed
    body = printed[module.regions[0].open + 1 : module.regions[0].close].strip("\n")
    return printed[: module.start] + dedent(body) + printed[module.end :]
