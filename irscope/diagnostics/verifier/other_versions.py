"""Tells a complaint that is owed to the version of MLIR, and not to the op."""

from irscope.ir.attributes import entries
from irscope.ir.lexer import bracket_end, masked
from irscope.ir.ops import Op
from irscope.parser.recovery.causes import CORE_DIALECTS
from irscope.parser.spelling import slips

_SEGMENTS = ("operandSegmentSizes", "resultSegmentSizes")


def version_difference(op: Op, message: str) -> str | None:
    """MLIR's parser drops a property that its version of the op lacks, and zeroes absent segments."""
    if op.name.partition(".")[0] in CORE_DIALECTS:
        return None
    if "extension was not loaded" in message:
        return "the bundled MLIR lacks an extension that it needs"
    if "EmitC lvalue type" in message and "!emitc.lvalue" not in message:
        return "it may be of LLVM 19, whose emitc has no lvalue type"
    if (generic := _written_properties(op)) is None:
        return None
    read, written = entries(op.properties), entries(generic)
    for key in _SEGMENTS:
        if f"'{key}'" in message and key not in "".join(piece.text for piece in op.text):
            return f"it is of another version: the bundled MLIR's has {key}"
    for key in written:
        if key not in read and not any(f"'{meant}'" in message for meant in slips(key)):
            return f"it is of another version: the bundled MLIR's has no property '{key}'"
    return None


def _written_properties(op: Op) -> str | None:
    """None unless the op is in generic form."""
    text = op.text[0].text if op.text else ""
    if f'"{op.name}"(' not in text:
        return None
    start = masked(text).find(") <{") + 3
    return text[start + 1 : bracket_end(text, start) - 1] if start >= 3 else ""
