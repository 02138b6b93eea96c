"""What every graph output starts from: a scene, and the full text of the ops in it."""

from collections.abc import Iterable, Iterator, Mapping
from functools import cached_property
from typing import TypedDict

from msgspec.structs import replace

from irscope.graph.layout.geometry import Layout
from irscope.graph.layout.layout import laid_out
from irscope.graph.overview.panels import Panel, lines_of, overview_of, panels
from irscope.graph.overview.scenes import Overview
from irscope.graph.scene.network import untangled
from irscope.graph.scene.overlay import Overlay, Shade
from irscope.graph.scene.parts import split
from irscope.graph.scene.scene import GLYPHS, Node, Scene, Span, tone_of
from irscope.graph.scene.selection import folding_around, neighbourhood, step_scene, whole_scene
from irscope.ir.change import Change
from irscope.ir.finding import Finding
from irscope.ir.ops import NONE, Op
from irscope.ir.program import Program

_MOST_NODES = 1000
_TOOLTIP_LINES, _TOOLTIP_COLUMNS = 40, 600


class View(TypedDict, total=False):
    """What to draw, as `Picture.of` takes it."""

    at: Op | None
    depth: int | None
    change: Change | None
    findings: Iterable[Finding]
    flat: bool
    shades: Mapping[int, Shade] | None


class Picture:
    def __init__(self, program: Program, overlay: Overlay, scene: Scene) -> None:
        self.program, self.overlay, self.scene = program, overlay, untangled(scene)
        self.overview: Overview | None = None
        self.insides: dict[int, int] = {}
        """In an overview, by the number of a part: the group whose inside it starts."""

    @staticmethod
    def of(
        program: Program,
        at: Op | None = None,
        depth: int | None = None,
        change: Change | None = None,
        findings: Iterable[Finding] = (),
        flat: bool = False,
        shades: Mapping[int, Shade] | None = None,
    ) -> "Picture":
        """The whole program, or the ops within `depth` edges of `at`. `change` is already applied.

        A whole model is an overview, opened `depth` levels deep if that is given, unless it is `flat`.
        """
        overlay = Overlay(program, change, findings, shades)
        if at is None and not flat and (overview := overview_of(program, overlay)):
            return Picture._of_panels(overview, panels(overview, depth))
        if at is None:
            return Picture(program, overlay, whole_scene(program, overlay, flat))
        scene = neighbourhood(folding_around(program, overlay, at), depth, _MOST_NODES)
        return Picture(program, overlay, scene)

    @staticmethod
    def _of_panels(overview: Overview, drawn: list[Panel]) -> "Picture":
        """`scene` then only lists what the panels hold."""
        picture = Picture(overview.program, overview.overlay, Scene((), ()))
        picture.overview, parts = overview, list[Scene]()
        for group, scene in drawn:
            picture.insides[len(parts)] = group.key
            for part in (cut := split(untangled(scene), overview.program)):
                parts.append(replace(part, caption=f"{scene.caption} · {part.caption}") if cut[1:] else part)
        nodes = tuple(node for part in parts for node in part.nodes)
        picture.parts, picture.scene = parts, Scene(nodes, tuple(e for part in parts for e in part.edges))
        return picture

    @staticmethod
    def of_step(program: Program, overlay: Overlay) -> "Picture":
        """What a step touched, with its producers and users."""
        return Picture(program, overlay, step_scene(program, overlay, _MOST_NODES))

    def notes(self) -> list[Span]:
        """A line for each finding on a node that is drawn, or in an overview for each there is."""
        ops = [node.op for node in self.scene.nodes if node.kind == "op" and node.op in self.overlay.findings]
        ops = list(self.overlay.findings) if self.overview else ops
        return [
            (
                f"{GLYPHS[finding.severity]} {self.program.ops[op].label}: {finding.message}",
                tone_of(finding.severity, "text"),
            )
            for op in ops
            for finding in self.overlay.findings[op]
        ]

    @cached_property
    def parts(self) -> list[Scene]:
        return split(self.scene, self.program)

    def layouts(self) -> Iterator[Layout]:
        return map(laid_out, self.parts)

    def tooltip(self, node: Node) -> str:
        """The op as the user wrote it, then what is wrong with it."""
        if node.kind == "argument":
            value = self.program.values[node.key]
            return f"{value.label}: {value.type}"
        if node.kind == "group" and self.overview:
            group = self.overview.hierarchy.groups[node.key]
            return f"{group.name or self.overview.heading(group)}, {lines_of(self.overview, group)}"
        if node.kind != "op":
            return ""
        notes = [f"{GLYPHS[f.severity]} {f.message}" for f in self.overlay.findings.get(node.op, ())]
        return "\n".join([self.op_text(node.op), *notes])

    def op_text(self, key: int) -> str:
        """Cut short where a body or a constant is too long for any tooltip."""
        op = self.program.ops.get(key) or self.overlay.removed_ops[key]
        lines: list[str] = []
        for text in self._pieces(op, _TOOLTIP_LINES):
            lines += text.splitlines()
            if len(lines) > _TOOLTIP_LINES:
                lines[_TOOLTIP_LINES:] = [lines[0][: _indent(lines[0])] + "…"]
                break
        margin = min([_indent(line) for line in lines if line.strip()], default=0)
        lines = [line[margin:_TOOLTIP_COLUMNS] + "…" * (len(line) > _TOOLTIP_COLUMNS) for line in lines]
        return "\n".join(lines) or op.name

    def _pieces(self, op: Op, levels: int) -> Iterator[str]:
        for piece in op.text:
            yield piece.text
            if piece.block != NONE and levels:
                body = self.program.ops_in(piece.block) or self.overlay.removed_bodies.get(piece.block, [])
                for child in body:
                    yield from self._pieces(child, levels - 1)


def _indent(line: str) -> int:
    return len(line) - len(line.lstrip())
