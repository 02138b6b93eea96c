"""The blocks of one region as a graph: what is reachable, what dominates what, and by which path."""

from collections.abc import Iterable, Mapping
from functools import cached_property

from irscope.ir.ops import NONE, Block, Op, Value
from irscope.ir.program import Program
from irscope.support.messages import shortened


class ControlFlow:
    def __init__(self, program: Program, region: tuple[Block, ...]) -> None:
        self.blocks = region
        self.entry = region[0].id
        self.successors = {
            block.id: ops[-1].successors if (ops := program.ops_in(block.id)) else () for block in region
        }

    @cached_property
    def immediate_dominators(self) -> dict[int, int]:
        """For each reachable block but the entry."""
        if len(self.blocks) == 1:
            return {}
        import networkx

        edges: dict[int, Iterable[int]] = dict(self.successors)
        found = networkx.immediate_dominators(networkx.DiGraph(edges), self.entry)
        return {block.id: found[block.id] for block in self.blocks[1:] if block.id in found}

    @cached_property
    def tree(self) -> list[tuple[int, int]]:
        """The dominator tree in preorder, as (block, depth)."""
        children: dict[int, list[int]] = {}
        for block, dominator in self.immediate_dominators.items():
            children.setdefault(dominator, []).append(block)
        rows, pending = [], [(self.entry, 0)]
        while pending:
            block, depth = pending.pop()
            rows.append((block, depth))
            pending += ((child, depth + 1) for child in reversed(children.get(block, ())))
        return rows

    @cached_property
    def _spans(self) -> dict[int, range]:
        """The rows of `tree` that each block's subtree fills, so that a query is one comparison."""
        sizes = dict.fromkeys(self.successors, 1)
        for block, _ in reversed(self.tree[1:]):
            sizes[self.immediate_dominators[block]] += sizes[block]
        return {block: range(row, row + sizes[block]) for row, (block, _) in enumerate(self.tree)}

    def is_reachable(self, block: int) -> bool:
        return block == self.entry or block in self.immediate_dominators

    def dominates(self, upper: int, lower: int) -> bool:
        """As in MLIR, a block dominates itself, and every block dominates an unreachable one."""
        if upper in (lower, self.entry) or not self.is_reachable(lower):
            return True
        return self._spans[lower].start in self._spans.get(upper, ())

    def path_avoiding(self, avoided: int, target: int) -> tuple[int, ...]:
        """A shortest path from the entry to a block that `avoided` does not dominate."""
        return shortest_path({**self.successors, avoided: ()}, self.entry, target)


def shortest_path(successors: Mapping[int, Iterable[int]], start: int, end: int) -> tuple[int, ...]:
    """There must be one. To build a networkx graph for each finding costs many times the search."""
    came_from, queue = {start: NONE}, [start]
    for node in queue:
        if node == end:
            break
        for following in successors.get(node, ()):
            if following not in came_from:
                came_from[following] = node
                queue.append(following)
    path = [end]
    while path[-1] != start:
        path.append(came_from[path[-1]])
    return tuple(reversed(path))


def defining_block(program: Program, value: Value) -> int:
    return program.ops[value.op].block if value.kind == "result" else value.block


def region_of(program: Program, block: int) -> tuple[Block, ...]:
    regions = program.ops[program.block_owner[block]].regions
    if len(regions) == 1:
        return regions[0]
    return next(region for region in regions if any(member.id == block for member in region))


def region_around(program: Program, op: Op) -> tuple[Block, ...]:
    """The nearest region at or around `op` that has branches; failing that, the nearest of all."""
    regions = [region for region in op.regions if len(region) > 1 or (region and op.symbol)]
    regions += (
        region_of(program, inner.block) for inner in (op, *program.ancestors(op)) if inner.block != NONE
    )
    return next((region for region in regions if len(region) > 1), (*regions, program.root.regions[0])[0])


def path_text(program: Program, path: tuple[int, ...], arrow: str = "->") -> str:
    return f" {arrow} ".join(shortened([block_name(program, block) for block in path]))


def block_name(program: Program, block: int) -> str:
    return program.blocks[block].label or "entry"
