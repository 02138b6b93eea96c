"""Turns a set of node keys into a scene: boxes, the edges among them, and frames for their blocks."""

from collections import defaultdict
from collections.abc import Collection, Iterable
from itertools import count
from math import inf

from msgspec.structs import replace

from irscope.captions.caption import Caption
from irscope.graph.scene import captions
from irscope.graph.scene.effect_order import effect_order
from irscope.graph.scene.regions import FoldedProgram, Use, is_container, is_foldable
from irscope.graph.scene.scene import GLYPHS, STATES, Cluster, Edge, Line, Node, Scene, State
from irscope.ir.finding import gravest
from irscope.ir.ops import NONE, ROOT, Op, Value

FAN_OUT = 10
"""The most users of one value, or operands of one op, that a neighbourhood starts with."""
_DEEPEST_FRAME = 8
_Place = tuple[tuple[float, ...], ...]


def _gravest(states: list[State]) -> State:
    return STATES[max(map(STATES.index, states), default=0)]


class SceneBuilder:
    def __init__(self, folding: FoldedProgram, keys: Iterable[int], crowded: Collection[int] | None) -> None:
        """`crowded` is None for a whole program; else the values whose other users get a "+n more" node."""
        self.folding, self.program, self.overlay = folding, folding.program, folding.overlay
        self.crowded = crowded
        self.edges: list[Edge] = []
        self.drawn_users: defaultdict[int, set[int]] = defaultdict(set)
        self.clusters: dict[int, Cluster] = {}
        self._depths = {NONE: 0}
        self._block_numbers: dict[int, tuple[int, int]] = {}
        self._block_places: dict[int, _Place] = {NONE: ()}
        self._frames: dict[int, int] = {NONE: NONE}
        self._roles: dict[tuple[object, ...], list[str]] = {}
        self._captions: dict[int, Caption] = {}
        self._unlisted: defaultdict[int, list[int]] = defaultdict(list)
        self._faulty_lines: defaultdict[int, dict[str, list[int]]] = defaultdict(dict)
        """By node: the lines at which it defines or uses a value that does not dominate its use."""
        self._spare_keys = count(NONE - 1, -1)
        self.keys = dict.fromkeys(sorted(keys, key=self._place))

    def scene(self) -> Scene:
        nodes = [
            self._op_node(op) if (op := self.folding.op(key)) else self._argument(self.program.values[key])
            for key in self.keys
        ]
        nodes = [self._with_faulty_lines(node) if node.key in self._faulty_lines else node for node in nodes]
        if self.crowded is None:
            self._connect_effects()
        else:
            nodes = [shown for node in nodes for shown in self._with_other_users(node, self.crowded)]
        return Scene(tuple(nodes), tuple(self.edges), tuple(self.clusters.values()), self.folding.selected)

    def _block_of(self, op: Op) -> int:
        """A removed op's block may have gone with it."""
        while op.block != NONE and op.block not in self.program.blocks:
            op = self.program.ops[op.parent]
        return op.block

    def _place(self, key: int) -> _Place:
        op = self.folding.op(key)
        if op is None:
            value = self.program.values[key]
            return (*self._enter(value.block), (-inf, value.index))
        after_regions = () if is_container(op) else ((inf,),)
        return (*self._enter(self._block_of(op)), op.order, *after_regions, (-inf, op.id in self.program.ops))

    def _enter(self, block: int) -> _Place:
        """Gives a block, and those around it, a place in the text and a frame."""
        unknown, outer = [], block
        while outer not in self._block_places:
            unknown.append(outer)
            outer = self.program.ops[self.program.block_owner[outer]].block
        for inner in reversed(unknown):
            owner = self.program.ops[self.program.block_owner[inner]]
            if inner not in self._block_numbers:
                for region, blocks in enumerate(owner.regions):
                    self._block_numbers.update((b.id, (region, index)) for index, b in enumerate(blocks))
            around = self._block_places[owner.block]
            self._block_places[inner] = (*around, owner.order, self._block_numbers[inner])
            self._frames[inner] = self._frame(owner, inner)
        return self._block_places[block]

    def _frame(self, owner: Op, block: int) -> int:
        parent = self._frames[owner.block]
        if owner.id == ROOT or (owner.name == "builtin.module" and not owner.symbol):
            return parent
        while self._depths[parent] >= _DEEPEST_FRAME:
            parent = self.clusters[parent].parent
        region = self._block_numbers[block][0]
        title, blocks = captions.region_title(owner, region), owner.regions[region]
        if len(blocks) > 1:
            parent = self._add_frame(NONE - 1 - blocks[0].id, parent, owner, title)
            title = captions.clipped(self.program.blocks[block].label or "entry")
        return self._add_frame(block, parent, owner, title)

    def _add_frame(self, key: int, parent: int, owner: Op, title: str) -> int:
        self.clusters[key] = Cluster(key, parent, owner.id, title)
        self._depths[key] = self._depths[parent] + 1
        return key

    def _argument(self, value: Value) -> Node:
        states: list[State] = ["error"] if value.kind == "dangling" else []
        lines = (captions.argument_heading(value, states),)
        outputs = captions.output_labels((value,))
        return Node(
            value.id, "argument", value.op, lines, self._frames[value.block], outputs, _gravest(states)
        )

    def _op_node(self, op: Op) -> Node:
        is_removed, is_open = op.id in self.overlay.removed_ops, self.folding.is_open(op)
        states = self._states(op, is_open)
        caption = self._caption(op)
        lines = captions.heading(op, states)
        lines += captions.described(op.name, caption.title, caption.details, caption.family)
        lines += captions.details(self.program, op)
        roles = dict.fromkeys(found.role for found in self.overlay.findings.get(op.id, ()) if found.role)
        lines += [captions.plain(f"{GLYPHS['note']} {role}", "accent") for role in roles]
        if not is_removed and not is_open and is_foldable(op) and not caption.tells_body:
            lines.append(captions.folded_summary(self.program, op))
        if shade := None if is_removed else self.overlay.shades.get(op.id):
            shade = shade._replace(weight=min(1.0, max(0.0, shade.weight)))
            lines.append(captions.shade_line(shade))
        operand_lines, left_out = ([], 0) if is_removed else self._connect_operands(op)
        if op.id in self.folding.partly_read:
            lines.append(captions.plain("may capture more"))
        unsaid = caption.spelled.union(op.operands[place] for place in caption.overwritten if is_removed)
        for value, source in self.folding.lost_sources(op.id):
            if source in self.keys and source != op.id:
                self.edges.append(Edge(source, op.id, value, GLYPHS["removed"], state="removed"))
            elif is_removed and self.folding.is_inline(source) and value not in unsaid:
                operand_lines.append(captions.inline_operand(self.program, self.program.ops[source], ""))
        if self.crowded is not None and len(operand_lines) > FAN_OUT:
            others = len(operand_lines) - FAN_OUT + 1
            operand_lines[-others:] = [replace(captions.plain(f"◦ +{others:,} more"), stands_for=others)]
        block = self._block_of(op)
        if not is_removed:
            self._connect_control(op, is_open)
        if is_open and is_container(op):
            block = op.blocks[0].id
            self._enter(block)
        state = _gravest(states)
        outputs = captions.output_labels(op.results)
        return Node(
            op.id,
            "op",
            op.id,
            (*lines, *operand_lines),
            self._frames[block],
            outputs,
            state,
            left_out,
            family=caption.family,
            weight=shade.weight if shade else 0,
            unlisted=tuple(self._unlisted.pop(op.id, ())),
        )

    def _caption(self, op: Op) -> Caption:
        if op.id not in self._captions:
            from irscope.captions.registry import caption_of  # Not before the TUI's first frame.

            self._captions[op.id] = caption_of(self.program, op, self.overlay.removed_bodies)
        return self._captions[op.id]

    def _tells_nothing(self, op: Op, use: Use) -> bool:
        """Of an inline operand: the caption gives its value, or its elements make no difference."""
        caption = self._caption(op)
        return use.value in caption.spelled or (use.user is op and use.operand in caption.overwritten)

    def _with_faulty_lines(self, node: Node) -> Node:
        places = [captions.place_line(*entry) for entry in self._faulty_lines[node.key].items()]
        return replace(node, lines=(*node.lines, *places))

    def _states(self, op: Op, is_open: bool) -> list[State]:
        overlay = self.overlay
        hides = not is_open and op.id in overlay.inside
        findings = overlay.findings_within(op.id) if hides else overlay.findings.get(op.id)
        states: list[State] = []
        if findings:
            states.append(gravest(findings).severity)
        if op.id in overlay.marks:
            states.append(overlay.marks[op.id])
        elif hides and not findings and not overlay.marks.keys().isdisjoint(overlay.inside[op.id]):
            states.append("changed")
        return [*states, "unchecked"] if op.opaque and not findings else states

    def _connect_operands(self, op: Op) -> tuple[list[Line], int]:
        """Adds the edges into an op. Gives its inline operands, and how many others are not drawn."""
        lines: dict[int, Line] = {}
        captured: dict[int, Edge] = {}
        left_out = set()
        for use in self.folding.uses(op):
            source = self.folding.source(use.value)
            if self.crowded is not None:
                self.drawn_users[use.value].add(use.user.id)
            if self.folding.is_inline(source):
                if self._tells_nothing(op, use):
                    inline = self.program.ops[source]
                    self._unlisted[op.id] += [source, *(value.op for value in self.program.operands(inline))]
                elif use.value not in lines:
                    role = self._role(use) if use.user is op else ""
                    lines[use.value] = captions.inline_operand(self.program, self.program.ops[source], role)
            elif source == op.id:
                name = self.program.values[use.value].label
                lines[use.value] = captions.plain(
                    f"↻ {name} own result", self._edge(source, op, use).state or "warning"
                )
            elif source not in self.keys:
                left_out.add(use.value)
            elif use.user is op:
                self.edges.append(self._edge(source, op, use))
            elif (edge := self._edge(source, op, use)).state == "error" or use.value not in captured:
                captured[use.value] = edge
        self.edges += captured.values()
        return list(lines.values()), len(left_out)

    def _role(self, use: Use) -> str:
        op, caption = use.user, self._caption(use.user)
        # A model has thousands of ops that differ only in their values.
        key: tuple[object, ...] = (
            op.name,
            op.properties,
            op.attributes,
            op.successors,
            len(op.operands),
            len(op.results),
        )
        key += (caption.roles, caption.overwritten)
        if key not in self._roles:
            from irscope.dialects.roles import short_roles  # Not before the TUI's first frame.

            self._roles[key] = captions.operand_labels(op, short_roles(self.program, op), caption)
        return self._roles[key][use.operand]

    def _edge(self, source: int, op: Op, use: Use) -> Edge:
        value = self.program.values[use.value]
        role = self._role(use) if use.user is op else "captured"
        state: State = ""
        old, is_later = self.overlay.before.get(use.user.id), False
        if fault := self.overlay.fault_at(use.user.id, use.operand):
            state = fault.severity
            if fault.kind == "dominance" and value.kind != "dangling":
                is_later = self._place(source) > self._place(op.id)
                self._note_lines(source, op, use, is_later)
            words = captions.fault_role(fault, value, use.user.operand_types[use.operand], is_later)
            role = f"{GLYPHS[state]} {words}"
        elif use.user.id in self.overlay.marks and (old is None or use.value not in old.operands):
            state = self.overlay.fresh_edges
            role = f"{GLYPHS[state]} {role}".strip() if old else role
        if use.user is op:
            return Edge(source, op.id, use.value, role, "use", state, is_later, use.operand)
        return Edge(source, op.id, use.value, role, "capture", state, is_later)

    def _note_lines(self, source: int, op: Op, use: Use, is_later: bool) -> None:
        """Lines are those of the file as given, as in the findings and the source pane."""
        value = self.program.values[use.value]
        user, definition = map(self.program.written, (use.user, self.program.ops[value.op]))
        if source == op.id:
            return
        uses = captions.place_words(f"uses {captions.abridged(value.label, 12)}", user)
        self._faulty_lines[op.id].setdefault(uses, []).append(user.line)
        if value.kind == "result":
            holds_use = self.program.is_inside(user, definition.id)
            verb = "defined after its body," if holds_use else "defined later," if is_later else "defined"
            has_moved = is_later and not holds_use and definition.line < user.line
            words = captions.place_words(verb, definition, has_moved)
            self._faulty_lines[source][words] = [definition.line]

    def _connect_control(self, op: Op, is_open: bool) -> None:
        starts = [key for block in dict.fromkeys(op.successors) for key in self.folding.entrances(block)]
        edges = [Edge(op.id, key, kind="branch") for key in starts if key != op.id]
        if is_open and is_container(op):
            edges += [Edge(op.id, key, kind="region") for key in self.folding.openers(op, FAN_OUT)]
        elif is_open:
            edges += [Edge(end.id, op.id, kind="region") for end in self.folding.last_ops(op)]
        self.edges += [edge for edge in edges if edge.source in self.keys and edge.target in self.keys]

    def _connect_effects(self) -> None:
        for earlier, later in effect_order(self.folding, filter(None, map(self.program.ops.get, self.keys))):
            if not any(value.id in later.operands for value in earlier.results):
                self.edges.append(Edge(earlier.id, later.id, role="next", kind="order"))

    def _with_other_users(self, node: Node, crowded: Collection[int]) -> list[Node]:
        """A node that counts its users that are not drawn, and a "+n more" for each crowd of them."""
        extras, left_out = [], 0
        for value, _ in node.outputs if node.key not in self.overlay.removed_ops else ():
            others = self.overlay.user_count(value) - len(self.drawn_users[value])
            if others and value in crowded:
                lines = (captions.plain(f"+{others:,} more"),)
                key = next(self._spare_keys)
                extras.append(Node(key, "more", NONE, lines, node.cluster, link=node.key, stands_for=others))
                self.edges.append(Edge(node.key, key, value))
            else:
                left_out += others
        return [replace(node, users_left_out=left_out), *extras]
