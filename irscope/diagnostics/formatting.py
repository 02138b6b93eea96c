"""Says where a finding is in the user's file, and prints it as a compiler would."""

from functools import lru_cache

from irscope.ir.addressing import address
from irscope.ir.finding import Finding
from irscope.ir.lexer import masked, value_tokens
from irscope.ir.ops import Op
from irscope.ir.program import Program


def place(program: Program, finding: Finding, given_text: str | None) -> tuple[int, int]:
    """The line and column of the operand at fault if the file shows it, else of the op's name."""
    if finding.op not in program.ops:
        return 1, 1
    if finding.origin:
        return finding.origin
    op = program.ops[finding.op]
    if finding.column:
        return op.line + finding.lines_below, finding.column
    written = program.written(op)
    if finding.operand is not None and op is written and op.text and op.text[0].line:
        found = _operand_place(program, op, finding.operand, given_text)
        value = program.values[op.operands[finding.operand]]
        # Where the use itself is sound, the finding stays on the line that MLIR gives.
        use_is_wrong = finding.kind == "dominance" or value.type != op.operand_types[finding.operand]
        if found and (use_is_wrong or found[0] == op.line):
            return found
    return written.line, written.column


def formatted(program: Program, finding: Finding, file_name: str, given_text: str | None) -> str:
    line, column = place(program, finding, given_text)
    where = f"{file_name}:{line}:{column}" if finding.op in program.ops else file_name
    lines = finding.explanation.splitlines()
    if finding.mends:
        at = address(program, program.ops[finding.op])
        lines.append("As a step: " + ", or ".join(f"{mend} {at}" for mend in finding.mends))
    return "\n  ".join((f"{where}: {finding.severity}: {finding.message}", *lines))


@lru_cache(maxsize=1)
def _lines(text: str) -> list[str]:
    """Split once for all of a file's findings."""
    return text.split("\n")


def _operand_place(program: Program, op: Op, operand: int, given_text: str | None) -> tuple[int, int] | None:
    piece = op.text[0]
    first, text = piece.line, piece.text
    if given_text is not None:
        # The kept text may have been upgraded or cleaned, so columns come from the file itself.
        first = op.line
        count = max(piece.line + text.count("\n") - first, 1)
        text = "\n".join(_lines(given_text)[first - 1 : first - 1 + count])
    start = sum(len(line) + 1 for line in text.split("\n")[: op.line - first]) + op.column - 1
    value = program.values[op.operands[operand]]
    spellings = (value.name, value.name.removesuffix("#0"), f"{value.name}#0")
    offsets = [token.start() for token in value_tokens(text, start) if token[0] in spellings]
    occurrence = op.operands[:operand].count(value.id)
    if not offsets and value.kind == "dangling":
        code = masked(text)
        offsets = [at for at in range(start, len(code)) if code.startswith(("<<UNKNOWN", "<<NULL VALUE"), at)]
        occurrence = sum(other.kind == "dangling" for other in program.operands(op)[:operand])
    if not offsets:
        return None
    offset = offsets[min(occurrence, len(offsets) - 1)]
    return first + text.count("\n", 0, offset), offset - text.rfind("\n", 0, offset)
