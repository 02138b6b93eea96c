"""What a def-use picture shows, with no positions yet. It holds no reference to the program."""

from collections.abc import Iterable
from math import ceil
from typing import Literal, get_args

from msgspec import Struct
from msgspec.structs import replace

from irscope.captions.caption import Family
from irscope.ir.ops import NONE
from irscope.support.theme import SHADES

Tone = str
"""The name of one of a theme's colours."""

Span = tuple[str, Tone]
State = Literal["", "note", "unchecked", "changed", "added", "removed", "warning", "error"]

STATES: tuple[State, ...] = get_args(State)
"""From the least urgent to the most."""

GLYPHS: dict[State, str] = dict(zip(STATES, ("", "»", "?", "~", "+", "-", "!", "✗")))


def tone_of(state: State, otherwise: Tone) -> Tone:
    return {"unchecked": "warning", "note": "accent"}.get(state, state or otherwise)


def fill_of(state: State, otherwise: Tone) -> Tone:
    return f"{state}_background" if state in ("changed", "added", "removed", "error") else otherwise


class Line(Struct, frozen=True):
    """A row of a box. An inline operand's row names its own ops and value."""

    spans: tuple[Span, ...]
    ops: tuple[int, ...] = ()
    value: int = NONE
    stands_for: int = 0
    """How many inline operands."""
    kind: Literal["", "title", "detail", "place"] = ""
    """A smaller box gives up its details. Even a chip keeps its title, and the `place` of a fault."""
    link: int = NONE
    """The node that this row of a connector leads to."""

    @property
    def text(self) -> str:
        return "".join([text for text, _ in self.spans])


class Node(Struct, frozen=True):
    key: int
    """The id of the op or block argument; below NONE for a node that stands for neither."""
    kind: Literal["op", "argument", "more", "connector", "group"]
    op: int
    lines: tuple[Line, ...]
    cluster: int = NONE
    outputs: tuple[tuple[int, str], ...] = ()
    """Each value that it defines, with the label for that value's edges."""
    state: State = ""
    operands_left_out: int = 0
    users_left_out: int = 0
    link: int = NONE
    """The node at a connector's far end; for a group, the one whose inside is drawn for it."""
    is_chip: bool = False
    """Drawn as its one line, with no border above or below."""
    stands_for: int = 1
    """How many users, for "+n more"; how many copies, for a group."""
    family: Family = ""
    weight: float = 0
    """From 0 to 1: how deeply it is shaded."""
    unlisted: tuple[int, ...] = ()
    """The ops of inline operands that get no row: the caption gives their values, or they do not matter."""

    def fill(self, otherwise: Tone) -> Tone:
        return fill_of(self.state, SHADES[ceil(self.weight * len(SHADES)) - 1] if self.weight else otherwise)


class Edge(Struct, frozen=True):
    source: int
    target: int
    value: int = NONE
    role: str = ""
    kind: Literal["use", "capture", "region", "branch", "order"] = "use"
    """`region` joins a region to its op, `branch` a terminator to a successor, and `order` two effects."""
    state: State = ""
    upward: bool = False
    """It closes a cycle, or its value is defined after the use, so its target is drawn above its source."""
    operand: int = NONE
    """Which operand of its target it is."""

    @property
    def ends(self) -> tuple[int, int]:
        """The upper node and the lower."""
        return (self.target, self.source) if self.upward else (self.source, self.target)

    @property
    def is_dependence(self) -> bool:
        """A loop of such edges is a value that depends on itself."""
        return self.state != "removed" and self.kind not in ("branch", "order")

    @property
    def is_dashed(self) -> bool:
        return self.kind != "use" or self.state == "removed"


class Cluster(Struct, frozen=True):
    """A frame: a block, keyed by its id, or a region of several blocks, with a key below NONE."""

    key: int
    parent: int
    op: int
    title: str


class Scene(Struct, frozen=True):
    nodes: tuple[Node, ...]
    """In text order, but with an op after the regions that yield to it."""
    edges: tuple[Edge, ...]
    clusters: tuple[Cluster, ...] = ()
    """Outer before inner."""
    selected: int = NONE
    caption: str = ""
    stacked: tuple[tuple[int, int], ...] = ()
    """Pairs of nodes of which the first must be in a higher row, though no edge says so."""

    def neighbours(self, *, removed: bool = False) -> set[int]:
        """The selection and the nodes joined to it, by edges that a step removed or else by the others."""
        edges = (edge for edge in self.edges if (edge.state == "removed") == removed)
        joined = {key for edge in edges if self.selected in edge.ends for key in edge.ends}
        return {self.selected, *(node.key for node in self.nodes if node.key in joined and node.op != NONE)}


def frames_for(nodes: Iterable[Node], clusters: dict[int, Cluster]) -> tuple[Cluster, ...]:
    needed: dict[int, Cluster] = {}
    for node in nodes:
        chain, key = [], node.cluster
        while key != NONE and key not in needed:
            chain.append(clusters[key])
            key = chain[-1].parent
        needed.update((cluster.key, cluster) for cluster in reversed(chain))
    return tuple(needed.values())


def without_outer_frames(scene: Scene) -> Scene:
    """A frame round the whole picture would take room and separate nothing: it becomes the caption."""
    clusters, nodes = list(scene.clusters), scene.nodes
    titles = [scene.caption] * bool(scene.caption)
    while clusters and all(node.cluster != NONE for node in nodes):
        outermost, *others = [cluster for cluster in clusters if cluster.parent == NONE]
        if others:
            break
        titles.append(outermost.title)
        clusters.remove(outermost)
        clusters = [replace(c, parent=NONE) if c.parent == outermost.key else c for c in clusters]
        nodes = tuple(replace(n, cluster=NONE) if n.cluster == outermost.key else n for n in nodes)
    return replace(scene, nodes=nodes, clusters=tuple(clusters), caption=" › ".join(titles))
