"""A scene with positions, in character cells. The terminal and the SVG draw the same one."""

from msgspec import Struct

from irscope.graph.scene.scene import Cluster, Edge, Node, Scene, Tone

Point = tuple[int, int]


class Box(Struct):
    node: Node
    x: int
    y: int
    width: int
    height: int

    @property
    def centre(self) -> int:
        return self.x + self.width // 2

    @property
    def note_above(self) -> str:
        """For the top border: how many operands the picture leaves out."""
        return f"↑{self.node.operands_left_out}" if self.node.operands_left_out else ""

    @property
    def note_below(self) -> str:
        return f"↓{self.node.users_left_out}" if self.node.users_left_out else ""


class Wire(Struct):
    """The corners of an edge, from the upper box's border to the lower's. A stub has no edge."""

    edge: Edge | None
    points: list[Point]


class Label(Struct):
    x: int
    y: int
    text: str
    tone: Tone
    is_on_line: bool = False
    is_before_line: bool = False


class Frame(Struct):
    cluster: Cluster
    x: int
    y: int
    width: int
    height: int
    title: Label


class Layout(Struct):
    scene: Scene
    width: int
    height: int
    boxes: list[Box]
    wires: list[Wire]
    labels: list[Label]
    frames: list[Frame]
