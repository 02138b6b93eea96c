"""Finds ops that the verifier cannot tell apart. A model repeats its layers, so most ops are like another."""

from collections.abc import Callable

from irscope.ir.operation_equivalence import operation_key
from irscope.ir.ops import Op
from irscope.ir.program import Program

_SCALAR_DIALECTS = ("arith.", "math.")
_LOCAL_DIALECTS = (*_SCALAR_DIALECTS, "linalg.", "tensor.")
"""Their verifiers read only the op, its body and its parent, and the producer of an index operand."""


def equivalent_ops(
    program: Program, has_bad_operand: Callable[[Op], bool]
) -> tuple[list[Op], list[list[Op]]]:
    """The ops that stand alone, each without its body; and sets of ops that are alike, bodies and all."""

    def likeness(op: Op) -> object:
        reads_a_size = "index" in op.operand_types and not op.name.startswith(_SCALAR_DIALECTS)
        if not op.name.startswith(_LOCAL_DIALECTS) or op.opaque or reads_a_size or has_bad_operand(op):
            return None
        if not op.regions:
            return operation_key(op, blocks=True)
        inner = [likeness(child) for child in program.children(op)]
        is_plain = None not in inner and all(len(region) == 1 for region in op.regions)
        return (operation_key(op, blocks=True), *inner) if is_plain else None

    single = [program.root]
    alike: dict[object, list[Op]] = {}
    for parent in single:
        setting = parent.name if parent.name == "func.func" else parent.id
        for block in parent.blocks:
            members = program.ops_in(block.id)
            for op in members:
                if op is not members[-1] and (key := likeness(op)):
                    alike.setdefault((setting, key), []).append(op)
                else:
                    single.append(op)
    return single, list(alike.values())
