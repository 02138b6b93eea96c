"""Writes docs/patterns.md from the catalogue."""

from itertools import groupby
from pathlib import Path

from irscope.driver.catalogue import Catalogue
from irscope.ir.offers import PatternInfo

PAGE = Path(__file__).parents[1] / "docs/patterns.md"
_INTRODUCTION = """\
# The patterns

A step applies one of these at one op: `lower-pad %padded`. `irscope patterns FILE --at OP` tells which
apply there, and why each of the others does not. `f(g(x))` means that `g` yields the operand of `f`; the
step is taken at `f`. An option without a default must be given: `pack-operands %mm tiles=8,4,16`.

[Writing patterns](writing-patterns.md) covers your own, and applying many steps at once.
This page is generated: `python scripts/patterns_page.py`.
"""


def page(infos: list[PatternInfo]) -> str:
    sections = [_INTRODUCTION]
    for group, members in groupby(infos, key=lambda info: info.group):
        rows = "".join(map(_row, members))
        sections.append(f"## {group}\n\n| Step | At | Rule | Upstream |\n|---|---|---|---|\n{rows}")
    return "\n".join(sections)


def _row(info: PatternInfo) -> str:
    options = (f"[{option}]" if "=" in option else f"{option}=..." for option in info.options)
    roots = ", ".join("any op" if root == "*" else f"`{root}`" for root in info.roots)
    cells = (f"`{' '.join((info.name, *options))}`", roots, info.rule, info.upstream)
    return "| " + " | ".join(cell.replace("|", "\\|") for cell in cells) + " |\n"


if __name__ == "__main__":
    PAGE.write_text(page(Catalogue().infos()), encoding="utf-8")
