"""Each state's glyph and colour. No state is told by colour alone."""

from collections import Counter
from collections.abc import Sequence

from rich.text import Text

from irscope.history.tree import Step
from irscope.ir.cost import CostDelta
from irscope.ir.finding import SIGNS, Finding
from irscope.ir.verdict import SIGNS as VERDICTS
from irscope.ir.verdict import Verdict
from irscope.support.theme import Theme
from irscope.tui.text import plain

MARKS = {"added": "+", "removed": "-", "changed": "~"}
ERROR, FINE, MATCH = SIGNS["error"], "✓", "◆"


def finding_glyph(finding: Finding, theme: Theme) -> tuple[str, str]:
    colours = {"error": theme.error, "note": theme.accent}
    return SIGNS[finding.severity], colours.get(finding.severity, theme.warning)


def tally(findings: Sequence[Finding], theme: Theme) -> Text:
    """`✗ 1 dominance, 2 type  ? 3 unchecked  ! 1 attribute`."""
    parts = []
    for severity in SIGNS:
        if alike := [finding for finding in findings if finding.severity == severity]:
            glyph, colour = finding_glyph(alike[0], theme)
            kinds = Counter(finding.heading for finding in alike)
            parts.append(Text(f"{glyph} " + ", ".join(f"{n} {kind}" for kind, n in kinds.items()), colour))
    return Text("  ").join(parts)


def verdict_glyph(verdict: Verdict, theme: Theme) -> tuple[str, str]:
    colours = {"proved": theme.ok, "same": theme.accent, "different": theme.error, "unknown": theme.muted}
    return VERDICTS[verdict.kind], colours[verdict.kind]


def verdict_word(step: Step) -> str:
    """A stored verdict may come from an older check."""
    word = step.verdict.summary if step.verdict else "unchecked"
    return f"{word}, as recorded" if step.is_recorded else word


def verdict_line(step: Step, is_brief: bool = False) -> str:
    """A brief one leaves out what a proof assumes, which is the same at every step."""
    verdict = step.verdict
    assert verdict
    text = verdict.headline if is_brief and verdict.kind == "proved" else verdict.explanation
    return f"{VERDICTS[verdict.kind]} Values {verdict.kind}{', as recorded' * step.is_recorded}: {text}"


def cost_text(text: str, cost: CostDelta, theme: Theme) -> Text:
    """In a colour that tells whether fewer bytes are moved, or more."""
    return plain(text, {-1: theme.ok, 0: theme.muted, 1: theme.warning}[cost.sign])
