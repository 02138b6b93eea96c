"""Tells a complaint that is owed to the version of MLIR, and not to the op."""

from irscope.analysis.spelling import slips
from irscope.model.attributes import entries, integers
from irscope.model.ir import Op
from irscope.model.syntax import bracket_end, masked
from irscope.reading.repair import CORE_DIALECTS

_SEGMENTS = ("operandSegmentSizes", "resultSegmentSizes")


def version_difference(op: Op, message: str) -> str | None:
    """MLIR's parser silently drops a property that does not fit its own version of the op."""
    if op.name.partition(".")[0] in CORE_DIALECTS:
        return None
    if "extension was not loaded" in message:
        return "the bundled MLIR lacks an extension that it needs"
    read = entries(op.properties)
    for key, value in entries(_written_properties(op)).items():
        if key in _SEGMENTS and key in read and len(integers(value)) != len(integers(read[key])):
            sizes = f"{len(integers(value))} groups, and the bundled MLIR's has {len(integers(read[key]))}"
            return f"it is of another version: its {key} has {sizes}"
        if key not in read and not any(f"'{meant}'" in message for meant in slips(key)):
            return f"it is of another version: the bundled MLIR's has no property '{key}'"
    return None


def _written_properties(op: Op) -> str:
    """Empty unless the op is in generic form."""
    text = op.text[0].text if op.text else ""
    start = masked(text).find(") <{") + 3
    if start < 3 or f'"{op.name}"(' not in text[:start]:
        return ""
    return text[start + 1 : bracket_end(text, start) - 1]
