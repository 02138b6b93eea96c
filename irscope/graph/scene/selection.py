"""Chooses what a picture shows: a whole program, or the neighbourhood of one op."""

from collections.abc import Iterator, Mapping
from heapq import heappop, heappush
from itertools import count, islice

from irscope.dialects import tensor
from irscope.graph.scene.builder import FAN_OUT, SceneBuilder
from irscope.graph.scene.overlay import Overlay, text_order
from irscope.graph.scene.regions import FoldedProgram, is_container
from irscope.graph.scene.scene import Scene, without_outer_frames
from irscope.ir.ops import NONE, Op
from irscope.ir.program import Program

DEFAULT_DEPTH = 2
_SMALL_PROGRAM = 60
_SMALL_BODY = 40
_SMALL_CHANGE = 30
_SEARCH_LIMIT = 400
_UP, _DOWN, _EITHER = -1, 1, 0


def whole_scene(program: Program, overlay: Overlay, flat: bool = False) -> Scene:
    """Every op. In a large program, the scalar bodies of ops such as `linalg.generic` are folded.

    So is a pad's lone yield, whose value its caption gives, unless `flat`.
    """
    written = (op for op in program.walk() if op.text)
    is_small = next(islice(written, _SMALL_PROGRAM, None), None) is None

    def wants_open(op: Op) -> bool:
        if op.name in tensor.Pad.names and not (
            flat or op.id in overlay.revealing or program.children(op)[1:]
        ):
            return False
        is_control_flow = op.name.startswith(("scf.", "affine."))
        if is_small or op.id in overlay.revealing or is_container(op) or is_control_flow:
            return True
        body = program.children(op)
        return len(body) > _SMALL_BODY or any(inner.regions for inner in body)

    folding = FoldedProgram(program, overlay, wants_open)
    keys = [key for key, removed in overlay.removed_ops.items() if folding.holder(removed) is removed]
    pending = [program.root]
    while pending:
        op = pending.pop()
        is_open = folding.is_open(op)
        contents = _contents(program, op) if is_open else []
        is_only_a_frame = contents and is_container(op) and op.id not in overlay.findings
        if not (is_only_a_frame and op.id not in overlay.marks) and not folding.is_inline(op.id):
            keys.append(op.id)
        for key in contents:
            pending.append(program.ops[key]) if key in program.ops else keys.append(key)
    return SceneBuilder(folding, keys, crowded=None).scene()


def _contents(program: Program, op: Op) -> list[int]:
    arguments = [value.id for block in op.blocks for value in block.arguments]
    return arguments + [inner.id for inner in program.children(op) if inner.text or program.children(inner)]


def folding_around(
    program: Program,
    overlay: Overlay,
    op: Op,
    value: int | None = None,
    folds: Mapping[int, bool] | None = None,
) -> FoldedProgram:
    """Opens what holds the selection, a change or a finding. `folds` has the user's own choices."""
    op = program.written(op)
    record = program.values.get(NONE if value is None else value)
    selected = record.id if record and record.kind != "result" and record.op == op.id else op.id
    around = {outer.id for outer in program.ancestors(op)} | ({op.id} if selected != op.id else set())

    def wants_open(other: Op) -> bool:
        by_default = other.id in overlay.revealing or (other.id == op.id and is_container(op))
        return other.id in around or (folds or {}).get(other.id, by_default)

    folding = FoldedProgram(program, overlay, wants_open, selected, _SEARCH_LIMIT)
    folding.around = around
    return folding


def neighbourhood(
    folding: FoldedProgram, depth: int | None = None, most: int = 120, via: int = NONE
) -> Scene:
    """At most `most` nodes within `depth` edges of the selection. `via` is where the user came from."""
    depth = DEFAULT_DEPTH if depth is None else depth
    search = _Search(folding, depth, most)
    search.spread(folding.selected, 0)
    if via != NONE:
        search.spread(via, depth - 1)
    marks = folding.overlay.marks
    if len(marks) <= _SMALL_CHANGE and not search.found.isdisjoint(marks):
        for op in filter(None, map(folding.op, marks)):
            search.spread(folding.holder(op).id, max(0, depth - 1))
    return search.scene()


def step_scene(program: Program, overlay: Overlay, most: int) -> Scene:
    """The marked ops and their neighbours. Where none is marked, the values that lost a user."""
    folding = FoldedProgram(
        program, overlay, lambda op: op.id in overlay.revealing, search_limit=_SEARCH_LIMIT
    )
    search = _Search(folding, DEFAULT_DEPTH if len(overlay.marks) <= _SMALL_CHANGE else 1, most)
    for op in sorted((program.ops[key] for key in overlay.marks), key=text_order):
        search.spread(folding.holder(op).id, 0)
    for value in overlay.lost_users if not search.found else ():
        if value in program.values:
            folding.draw_as_node(folding.source(value))
            search.spread(folding.source(value), 0)
    if not search.found:
        return whole_scene(program, overlay) if len(program.ops) <= most else Scene((), ())
    return search.scene()


class _Search:
    """Nearest first. Turning round, from a producer to its other users, counts as one more edge."""

    def __init__(self, folding: FoldedProgram, depth: int, most: int) -> None:
        self.folding, self.program, self.depth, self.most = folding, folding.program, depth, most
        self.found: set[int] = set()
        self.crowded: set[int] = set()

    def scene(self) -> Scene:
        return without_outer_frames(SceneBuilder(self.folding, self.found, self.crowded).scene())

    def spread(self, start: int, distance: int) -> None:
        arrival = count()
        queue = [(distance, next(arrival), start, _EITHER)]
        visited = set()
        while queue and len(self.found) < self.most:
            distance, _, key, heading = heappop(queue)
            if key in visited or self.folding.is_inline(key):
                continue
            visited.add(key)
            self.found.add(key)
            fan_out = FAN_OUT * max(1, self.depth - 1) if key == self.folding.selected else 2 + self.depth
            for direction, neighbours in ((_UP, self._above), (_DOWN, self._below)):
                further = distance + (2 if heading == -direction else 1)
                for other in neighbours(key, fan_out) if further <= self.depth else ():
                    heappush(queue, (further, next(arrival), other, direction))
            for inner in self._body(key):
                heappush(queue, (max(distance, self.depth - 1), next(arrival), inner, _UP))

    def _body(self, key: int) -> list[int]:
        """An unfolded region comes with its op, unless it is open only because the selection is inside."""
        op = self.program.ops.get(key)
        if op is None or key in self.folding.around or is_container(op) or not self.folding.is_open(op):
            return []
        keys: list[int] = []
        for block in op.blocks[:_SMALL_BODY]:
            keys += [value.id for value in block.arguments]
            keys += [inner.id for inner in self.program.ops_in(block.id)[-_SMALL_BODY:] if inner.text]
        return keys[-_SMALL_BODY:] + [end.id for end in self.folding.last_ops(op)[:_SMALL_BODY]]

    def _above(self, key: int, most: int) -> list[int]:
        folding, op = self.folding, self.program.ops.get(key)
        uses = folding.uses(op) if op else []
        faulty_first = sorted(uses, key=lambda use: use.value not in folding.overlay.faulty_values)
        sources = [folding.source(use.value) for use in faulty_first]
        sources += [source for _, source in folding.lost_sources(key)]
        return [source for source in dict.fromkeys(sources) if not folding.is_inline(source)][:most]

    def _below(self, key: int, most: int) -> Iterator[int]:
        folding, overlay = self.folding, self.folding.overlay
        for value in folding.defined(key):
            users = list(islice(overlay.users(value.id), most))
            if overlay.user_count(value.id) > most:
                self.crowded.add(value.id)
                marked = map(self.program.ops.get, overlay.findings.keys() | overlay.marks.keys())
                notable = sorted((op for op in marked if op and value.id in op.operands), key=text_order)
                users = (notable + users)[:most]
            lost = filter(None, map(folding.op, overlay.lost_users.get(value.id, ())[:most]))
            for user in (*users, *lost):
                holder = folding.holder(user)
                if folding.is_inline(holder.id):
                    folding.draw_as_node(holder.id)
                yield holder.id
        op = self.program.ops.get(key)
        if op and folding.is_open(op) and is_container(op):
            yield from folding.openers(op, FAN_OUT)
        for block in op.successors[:most] if op else ():
            yield from folding.entrances(block)[:most]
        if op and (parent := folding.yields_to(op)):
            yield parent.id
