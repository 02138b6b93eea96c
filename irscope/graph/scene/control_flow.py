"""The blocks of one region as a scene: a box for each block, and an arrow for each branch."""

from collections.abc import Iterable
from itertools import pairwise

from irscope.analysis.control_flow import ControlFlow, block_name, defining_block, path_text, region_around
from irscope.graph.scene.scene import Edge, Line, Node, Scene, Span, State
from irscope.ir.finding import Finding
from irscope.ir.ops import NONE, Op
from irscope.ir.program import Program

MOST_BLOCKS = 60


def control_flow_scene(program: Program, op: Op, findings: Iterable[Finding]) -> Scene | None:
    """Of the nearest region around `op` that branches, with the path of a dominance error there."""
    flow = ControlFlow(program, region_around(program, op))
    if not 1 < len(flow.blocks) <= MOST_BLOCKS:
        return None
    faults = [found for found in findings if found.path[:1] == (flow.entry,) and found.operand is not None]
    fault = max(faults, key=lambda found: found.op == op.id, default=None)
    path, caption = fault.path if fault else (), "Each box is a block, and each arrow a branch."
    value = op.results[0] if op.results else None
    remarks: dict[int, Span] = {}
    if fault and fault.operand is not None:
        value = program.operands(program.ops[fault.op])[fault.operand]
        remarks[path[-1]] = f"✗ uses {value.label}", "error"
        caption = f"✗ {path_text(program, path, '→')} never defines {value.label}"
    if value:
        remarks[defining_block(program, value)] = f"defines {value.label}", "accent"

    def node(block: int) -> Node:
        arguments = program.blocks[block].arguments if block != flow.entry else ()
        listed = f"({', '.join(each.label for each in arguments)})" * bool(arguments)
        lines = [Line(((block_name(program, block), "text"), (listed, "value")), kind="title")]
        if value and block in remarks:
            lines.append(Line((remarks[block],), value=value.id))
        if (above := flow.immediate_dominators.get(block)) is not None:
            lines.append(Line(((f"dominated by {block_name(program, above)}", "muted"),)))
        elif block != flow.entry:
            lines.append(Line((("unreachable", "warning"),)))
        ops = program.ops_in(block)
        lines.append(Line(((ops[-1].name if ops else "no ops", "op"),)))
        state: State = "error" if block in path else ""
        return Node(block, "op" if ops else "more", ops[-1].id if ops else NONE, tuple(lines), state=state)

    edges = tuple(
        Edge(block, target, kind="branch", state="error" if (block, target) in pairwise(path) else "")
        for block, targets in flow.successors.items()
        for target in dict.fromkeys(targets)
        if target in flow.successors
    )
    return Scene(tuple(node(block.id) for block in flow.blocks), edges, caption=caption)
