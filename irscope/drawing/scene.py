"""What a def-use picture shows, with no positions yet. It holds no reference to the program."""

from typing import Literal

from msgspec import Struct

from irscope.model.ir import NONE

Tone = str
"""The name of one of a theme's colours."""

Span = tuple[str, Tone]
State = Literal["", "unchecked", "changed", "added", "removed", "warning", "error"]

STATES: tuple[State, ...] = ("", "unchecked", "changed", "added", "removed", "warning", "error")
"""From the least urgent to the most."""

GLYPHS: dict[State, str] = dict(zip(STATES, ("", "?", "~", "+", "-", "!", "✗")))


def tone_of(state: State, otherwise: Tone) -> Tone:
    return "warning" if state == "unchecked" else state or otherwise


def fill_of(state: State, otherwise: Tone) -> Tone:
    return f"{state}_background" if state in ("changed", "added", "removed", "error") else otherwise


class Line(Struct, frozen=True):
    """A row of a box. An inline operand's row names its own ops and value."""

    spans: tuple[Span, ...]
    ops: tuple[int, ...] = ()
    value: int = NONE

    @property
    def text(self) -> str:
        return "".join([text for text, _ in self.spans])


class Node(Struct, frozen=True):
    key: int
    """The id of the op or block argument; below NONE for a node that stands for neither."""
    kind: Literal["op", "argument", "more", "connector"]
    op: int
    lines: tuple[Line, ...]
    cluster: int = NONE
    outputs: tuple[tuple[int, str], ...] = ()
    """Each value that it defines, with the label for that value's edges."""
    state: State = ""
    operands_left_out: int = 0
    users_left_out: int = 0
    link: int = NONE
    """The node at a connector's far end."""
    is_chip: bool = False
    """Drawn as its one line, with no border above or below."""


class Edge(Struct, frozen=True):
    source: int
    target: int
    value: int = NONE
    role: str = ""
    kind: Literal["use", "capture", "region", "branch"] = "use"
    """`region` joins a region to its op, and `branch` a terminator to the start of a successor."""
    state: State = ""
    upward: bool = False
    """It closes a cycle, so its target is drawn above its source."""

    @property
    def ends(self) -> tuple[int, int]:
        """The upper node and the lower."""
        return (self.target, self.source) if self.upward else (self.source, self.target)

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
