"""What a graph of a session's current step shows. `irscope.graph` is imported only once one is drawn."""

from pathlib import Path
from typing import TYPE_CHECKING

from irscope.ir.ops import Op
from irscope.session.saving import title_of
from irscope.session.session import Session
from irscope.support.theme import Theme

if TYPE_CHECKING:
    from irscope.graph.picture import View
    from irscope.graph.scene.shading import CostShades


def view_of(session: Session, at: Op | None, depth: int | None, flat: bool, shade: str | None) -> "View":
    step: View = {"change": session.shown_change, "findings": session.findings}
    return {**step, "at": at, "depth": depth, "flat": flat, "shades": shades(session, shade)}


def save_graph(session: Session, path: Path, theme: Theme, view: "View") -> str:
    from irscope.graph.output import write_graph

    return write_graph(path, session.program, theme, title=title_of(session), **view)


def shades(session: Session, measure: str | None) -> "CostShades | None":
    """By the bytes `moved`, or those of `padding`."""
    if measure is None:
        return None
    from irscope.graph.scene.shading import CostShades

    return CostShades(session.ledger.stats().costs, measure)
