"""Lays a scene out in cells.

From the top, a row of slots takes: tracks for edges that move sideways, the tops of frames, the
operands' roles, the boxes, the values' types, and the bottoms of frames.
"""

from collections import defaultdict
from functools import lru_cache
from itertools import pairwise

from irscope.graph.layout.cache import filled_in, outline_of
from irscope.graph.layout.geometry import Box, Frame, Label, Layout, Point, Wire
from irscope.graph.layout.layering import Hop, Net, Slot, layered
from irscope.graph.layout.placement import FRAME_MARGIN, place
from irscope.graph.layout.routing import assign_tracks, choose_ports, port_room, role_of, start_of
from irscope.graph.scene.captions import clipped
from irscope.graph.scene.scene import Cluster, Node, Scene, Span, tone_of
from irscope.ir.ops import NONE

_LAYERS = ("removed", "", "added", "warning", "error")
"""Where the edges of one value share a stretch, the later is drawn on top."""


def laid_out(scene: Scene) -> Layout:
    return filled_in(_built(outline_of(scene)), scene)


@lru_cache(maxsize=256)
def _built(outline: Scene) -> Layout:
    return _Builder(outline).layout()


class _Extent:
    """The columns and rows of slots that a frame spans, and how many frames lie inside each border."""

    def __init__(self) -> None:
        self.left = self.first = 1 << 60
        self.right = self.last = -(1 << 60)
        self.tops_inside = self.bottoms_inside = 0

    def cover(self, left: int, right: int, first: int, last: int) -> None:
        self.left, self.right = min(self.left, left - FRAME_MARGIN), max(self.right, right + FRAME_MARGIN)
        self.first, self.last = min(self.first, first), max(self.last, last)


class _Builder:
    def __init__(self, scene: Scene) -> None:
        self.scene = scene
        self.layers = layered(scene)
        self.boxes: dict[Slot, Box] = {}
        self.port_labels: dict[Net, Span] = {}
        self.labels: list[Label] = []
        self.stubs: list[Wire] = []
        self.rows: defaultdict[int, list[Slot]] = defaultdict(list)
        self.extents: defaultdict[int, _Extent] = defaultdict(_Extent)
        self.channel_y: dict[int, int] = {}
        self.frames: list[Frame] = []

    def layout(self) -> Layout:
        self._measure()
        place(self.layers, self.scene.clusters, narrowest=bool(self.scene.stacked))
        self._span_frames()
        height = 0
        for row in sorted(self.rows):
            height = self._lay_row(row, height)
        routes = sorted(self.layers.routes, key=lambda route: _LAYERS.index(route[0].state))
        wires = self.stubs + [Wire(edge, self._corners(hops)) for edge, hops in routes]
        width = max([0, self.extents[NONE].right - 1, *(label.x + len(label.text) for label in self.labels)])
        return Layout(self.scene, width, height, list(self.boxes.values()), wires, self.labels, self.frames)

    def _measure(self) -> None:
        for edge, hops in self.layers.routes:
            if edge.upward:
                self.port_labels[hops[0].net] = (edge.role, tone_of(edge.state, "muted"))
        titles = {cluster.key: len(cluster.title) + 2 for cluster in self.scene.clusters}
        for slot in self.layers.slots:
            if node := slot.node:
                self._name_outputs(slot, node)
                box = self.boxes[slot] = Box(node, 0, 0, 0, 1 if node.is_chip else len(node.lines) + 2)
                below = sum(self._output_room(net) for net in slot.outputs)
                above = sum(map(port_room, slot.inputs)) + 3 + len(box.note_above)
                text = max(len(line.text) for line in node.lines) + (2 if node.is_chip else 4)
                note = len(box.note_below)
                box.width = max(text, above, below + 2 + note if len(slot.outputs) > 1 else 2 * note + 4)
                slot.width = max(box.width, below - 2, titles.pop(slot.cluster, 0))

    def _name_outputs(self, slot: Slot, node: Node) -> None:
        """A lone result shows its type even if no edge leaves it."""
        for value, label in node.outputs:
            net = (node.key, value, "")
            if len(node.outputs) == 1:
                slot.outputs[net] = 0
            self.port_labels[net] = (label, "muted" if node.state == "removed" else "type")

    def _output_room(self, net: Net) -> int:
        return len(self.port_labels.get(net, ("",))[0]) + 3

    def _span_frames(self) -> None:
        for slot in self.layers.slots:
            self.extents[slot.cluster].cover(slot.x, slot.x + slot.width - 1, slot.row, slot.row)
        for cluster in reversed(self.scene.clusters):
            inner = self.extents[cluster.key]
            self.extents[cluster.parent].cover(inner.left, inner.right, inner.first, inner.last)
        for cluster in reversed(self.scene.clusters):
            inner, outer = self.extents[cluster.key], self.extents[cluster.parent]
            if inner.first == outer.first:
                outer.tops_inside = max(outer.tops_inside, inner.tops_inside + 1)
            if inner.last == outer.last:
                outer.bottoms_inside = max(outer.bottoms_inside, inner.bottoms_inside + 1)
        shift = self.extents[NONE].left + FRAME_MARGIN
        for extent in self.extents.values():
            extent.left, extent.right = extent.left - shift, extent.right - shift
        for slot in self.layers.slots:
            slot.x -= shift
            self.rows[slot.row].append(slot)

    def _lay_row(self, row: int, y: int) -> int:
        """Gives the line below the row."""
        slots = self.rows[row]
        hops = [hop for slot in slots for hop in slot.inputs]
        starts = set(map(start_of, hops))
        for slot in slots:
            self._choose_columns(slot, starts)
        self.channel_y[row] = y
        y += assign_tracks(hops)
        opening = [c for c in self.scene.clusters if self.extents[c.key].first == row]
        y += max((self.extents[cluster.key].tops_inside + 1 for cluster in opening), default=0)
        self.frames += [self._open_frame(cluster, y, [hop.x for hop in hops]) for cluster in opening]
        roles = [(hop.x, hop.edge) for hop in hops if hop.edge and role_of(hop)]
        self.labels += [Label(x + 2, y, edge.role, tone_of(edge.state, "muted")) for x, edge in roles]
        y += bool(roles)
        boxes = [self.boxes[slot] for slot in slots if slot.node]
        for box in boxes:
            box.y = y
        y += max((box.height for box in boxes), default=0)
        if boxes and any(slot.outputs for slot in slots):
            self._label_outputs(row, y)
            y += 1
        closing = [frame for frame in self.frames if self.extents[frame.cluster.key].last == row]
        for frame in closing:
            frame.height = y + self.extents[frame.cluster.key].bottoms_inside + 1 - frame.y
        return max((frame.y + frame.height for frame in closing), default=y)

    def _choose_columns(self, slot: Slot, starts: set[int]) -> None:
        if slot.node is None:
            choose_ports(slot, slot.x - 1, slot.x + 1, starts)
            slot.outputs[slot.inputs[0].net] = slot.inputs[0].x
            return
        box = self.boxes[slot]
        box.x = slot.x + slot.width // 2 - box.width // 2
        if slot.inputs:
            last_role = role_of(max(reversed(slot.inputs), key=start_of))
            choose_ports(
                slot, box.x + 2, box.x + box.width - 3 - max(len(last_role), len(box.note_above)), starts
            )
        column = box.centre if len(slot.outputs) == 1 else box.x + 2
        for net in sorted(slot.outputs, key=lambda net: self._heading(slot, net)):
            slot.outputs[net] = column
            column += self._output_room(net)

    def _heading(self, slot: Slot, net: Net) -> float:
        """Where a net goes next, so that a node's results leave it without crossing."""
        if len(slot.outputs) == 1:
            return 0
        below = self.rows.get(slot.row + 1, ())
        columns = [lower.x + lower.width / 2 for lower in below for hop in lower.inputs if hop.net == net]
        return sum(columns) / len(columns) if columns else 0

    def _label_outputs(self, row: int, y: int) -> None:
        """Each type goes right of its line, or left, or else across it, where there is always room."""
        slots = self.rows[row]
        continued = {hop.net for lower in self.rows.get(row + 1, ()) for hop in lower.inputs}
        taken = {column for slot in slots for column in slot.outputs.values()} | {-2}
        for cluster in self.scene.clusters:
            if (extent := self.extents[cluster.key]).first <= row <= extent.last:
                taken.update((extent.left, extent.right))
        ports = [(x, net, slot) for slot in slots if slot.node for net, x in slot.outputs.items()]
        for index, (x, net, slot) in enumerate(ports := sorted(ports, key=lambda port: port[0])):
            text, tone = self.port_labels.get(net, ("", ""))
            size, box = len(text), self.boxes[slot]
            if net not in continued:
                self.stubs.append(Wire(None, [(x, box.y + box.height - 1), (x, y)]))
            # The next label may need to lie across its own line.
            limit = min(
                (nx - self._output_room(n) // 2 for nx, n, s in ports[index + 1 :] if s is not slot),
                default=1 << 60,
            )
            if box.node.is_chip and len(slot.outputs) == 1 < len(ports):
                # Chips are for narrow panes, where a label beside the last of them would be cut.
                left = x - size // 2
            elif taken.isdisjoint(range(x + 1, x + size + 3)) and (
                x + size + 1 < limit or len(slot.outputs) > 1
            ):
                left = x + 2
            elif taken.isdisjoint(range(x - size - 2, x)):
                left = x - size - 1
            else:
                left = x - size // 2
            if text:
                taken.update(range(left, left + size))
                self.labels.append(Label(left, y, text, tone, left <= x < left + size, left + size < x))

    def _open_frame(self, cluster: Cluster, below: int, crossings: list[int]) -> Frame:
        """The title takes the first stretch of the top border that no edge crosses, or else covers some."""
        extent = self.extents[cluster.key]
        y = below - 1 - extent.tops_inside
        stops = [extent.left, *sorted(x for x in crossings if extent.left < x < extent.right), extent.right]
        text = clipped(cluster.title, extent.right - extent.left - 3)
        start = next((a for a, b in pairwise(stops) if b - a >= len(text) + 3), extent.left)
        title = Label(start + 2, y, text, "muted", is_on_line=True)
        return Frame(cluster, extent.left, y, extent.right - extent.left + 1, 0, title)

    def _corners(self, hops: list[Hop]) -> list[Point]:
        upper, lower = self.boxes[hops[0].upper], self.boxes[hops[-1].lower]
        points = [(start_of(hops[0]), upper.y + upper.height - 1)]
        for hop in hops:
            if hop.x != start_of(hop):
                y = self.channel_y[hop.lower.row] + hop.track
                points += [(start_of(hop), y), (hop.x, y)]
        return [*points, (hops[-1].x, lower.y)]
