"""What the worker's jobs return."""

from msgspec import Struct

from irscope.ir.change import Change
from irscope.ir.finding import Finding, Kind, Severity
from irscope.ir.ops import ROOT
from irscope.ir.program import Program


class Outcome(Struct, frozen=True):
    """A step that has been worked out and not yet taken."""

    change: Change
    findings: tuple[Finding, ...]
    """All that the IR has afterwards."""
    step_findings: tuple[Finding, ...] = ()
    line: str = ""
    focus: int | None = None
    weights: dict[str, str] = {}
    notices: tuple[str, ...] = ()


class Reported(Struct, frozen=True):
    """A finding placed in the file as given."""

    kind: Kind
    severity: Severity
    line: int
    column: int
    message: str
    explanation: str
    text: str
    """All of it, laid out for a terminal."""
    op: str = ""
    """The name of the op, such as `tensor.pad`."""
    role: str = ""

    @staticmethod
    def of(program: Program, finding: Finding, name: str, given_text: str | None) -> "Reported":
        from irscope.diagnostics.formatting import formatted, place

        line, column = place(program, finding, given_text)
        text = formatted(program, finding, name, given_text)
        op = program.ops[finding.op].name if finding.op in program.ops and finding.op != ROOT else ""
        return Reported(
            finding.kind,
            finding.severity,
            line,
            column,
            finding.message,
            finding.explanation,
            text,
            op,
            finding.role,
        )

    @staticmethod
    def at(
        name: str,
        place: tuple[int, int],
        severity: Severity,
        message: str,
        why: str = "",
        kind: Kind = "verifier",
    ) -> "Reported":
        """One that belongs to a place in a file, and to no op."""
        line, column = place
        text = "\n  ".join((f"{name}:{line}:{column}: {severity}: {message}", *why.splitlines()))
        return Reported(kind, severity, line, column, message, why, text)

    def as_json(self) -> dict[str, object]:
        return {
            key: getattr(self, key) for key in self.__struct_fields__ if key not in ("text", "op", "role")
        }


Checked = tuple[list[Reported], list[str]]
"""A file's or a chunk's findings and notices."""
