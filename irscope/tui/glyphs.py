"""Each state's glyph and colour. No state is told by colour alone."""

from collections import Counter
from collections.abc import Sequence

from rich.text import Text

from irscope.drawing.theme import Theme
from irscope.model.finding import Finding
from irscope.model.verdict import Verdict

MARKS = {"added": "+", "removed": "-", "changed": "~"}
ERROR, WARNING, FINE, UNCHECKED, MATCH = "✗", "!", "✓", "?", "◆"
VERDICTS = {"same": "=", "different": "≠", "unknown": "?"}


def finding_glyph(finding: Finding, theme: Theme) -> tuple[str, str]:
    return (ERROR, theme.error) if finding.is_error else (WARNING, theme.warning)


def worst(findings: Sequence[Finding]) -> Finding:
    return next((finding for finding in findings if finding.is_error), findings[0])


def tally(findings: Sequence[Finding], theme: Theme) -> Text:
    """`✗ 1 dominance, 2 type  ! 1 attribute`."""
    parts = []
    for severity, glyph, colour in (("error", ERROR, theme.error), ("warning", WARNING, theme.warning)):
        if kinds := Counter(finding.kind for finding in findings if finding.severity == severity):
            parts.append(Text(f"{glyph} " + ", ".join(f"{n} {kind}" for kind, n in kinds.items()), colour))
    return Text("  ").join(parts)


def verdict_glyph(verdict: Verdict, theme: Theme) -> tuple[str, str]:
    colours = {"same": theme.ok, "different": theme.error, "unknown": theme.muted}
    return VERDICTS[verdict.verdict], colours[verdict.verdict]
