"""Whether a value may be used at an op, by the rules of MLIR's parser and verifier."""

from collections.abc import Callable, Iterable, Iterator
from enum import Enum, auto

from irscope.analysis.control_flow import ControlFlow, defining_block, region_of
from irscope.ir.ops import FRAGMENT, NONE, Op, Value
from irscope.ir.program import Program
from irscope.ir.traits import Trait


class Fault(Enum):
    DANGLING = auto()
    LATER = auto()
    """Defined in the same block, but not above the use."""
    SOME_PATHS = auto()
    OUT_OF_SCOPE = auto()
    CAPTURED = auto()


def dominated_by(program: Program, value: int) -> Callable[[Op], bool]:
    """Whether an op could use the value. Good until the program changes."""
    dominance, record = Dominance(program), program.values[value]
    return lambda op: op.parent != NONE and dominance.fault(record, op) is None


class Dominance:
    """Answers for one state of a program."""

    def __init__(self, program: Program) -> None:
        self.program = program
        self._flows: dict[int, ControlFlow] = {}

    def flow(self, block: int) -> ControlFlow:
        """That of the region which holds the block."""
        if block not in self._flows:
            flow = ControlFlow(self.program, region_of(self.program, block))
            self._flows.update(dict.fromkeys(flow.successors, flow))
        return self._flows[block]

    def home(self, value: Value) -> int:
        return defining_block(self.program, value)

    def anchor(self, value: Value, user: Op) -> Op | None:
        """The op at or around `user` in the region that defines the value."""
        return self.holder(user, self.home(value))

    def holder(self, op: Op, block: int) -> Op | None:
        """The op at or around `op` in the region that holds the block."""
        blocks = self.flow(block).successors
        while op.block not in blocks:
            if op.parent == NONE:
                return None
            op = self.program.ops[op.parent]
        return op

    def precedes(self, op: Op, other: Op) -> bool:
        """Whether every path to `other` passes `op` first. Both are in one region."""
        if op.block == other.block:
            return op.order < other.order
        return self.flow(op.block).dominates(op.block, other.block)

    def barrier(self, value: Value, user: Op) -> Op | None:
        """The op isolated from above that holds the use and not the definition."""
        blocks = self.flow(self.home(value)).successors
        while user.block not in blocks and user.parent != NONE:
            user = self.program.ops[user.parent]
            if user.has(Trait.ISOLATED_FROM_ABOVE):
                return user
        return None

    def fault(self, value: Value, user: Op) -> Fault | None:
        if value.kind == "result":
            definition = self.program.ops[value.op]
            if definition.block == user.block and definition.order < user.order:
                return None
        elif value.kind != "argument":
            return Fault.DANGLING if value.kind == "dangling" else None
        elif value.block == user.block:
            return None
        anchor = self.anchor(value, user)
        if anchor is None:
            return None if self._escapes_both_checks(value, user) else Fault.OUT_OF_SCOPE
        if anchor is not user and self.barrier(value, user):
            return Fault.CAPTURED
        fault = self._order_fault(value, anchor)
        return fault if fault and self._is_checked(user) else None

    def bad_operands(self, op: Op) -> Iterator[tuple[int, str]]:
        """The index and the spelled type of each that is undominated, dangling or of another type."""
        values = self.program.values
        for index, (operand, spelled) in enumerate(zip(op.operands, op.operand_types)):
            if values[operand].type != spelled or self.fault(values[operand], op):
                yield index, spelled

    def stand_ins(self, ops: Iterable[Op]) -> dict[tuple[int, int], str]:
        """The type of a sound value to put for each bad operand, so that its op can still be verified."""
        return {(op.id, index): spelled for op in ops for index, spelled in self.bad_operands(op)}

    def _order_fault(self, value: Value, anchor: Op) -> Fault | None:
        home = self.home(value)
        if home != anchor.block:
            return None if self.flow(home).dominates(home, anchor.block) else Fault.SOME_PATHS
        if value.kind == "argument" or self.program.ops[value.op].order < anchor.order:
            return None
        return None if self._is_graph(anchor) else Fault.LATER

    def _is_graph(self, member: Op) -> bool:
        """Order means nothing in a graph region, and a lone block of an unknown op may be one."""
        owner = self.program.ops[member.parent]
        if owner.attributes == FRAGMENT:
            return False
        if len(self.flow(member.block).blocks) > 1:
            return False
        return owner.opaque or not owner.has(Trait.REGISTERED) or owner.has(Trait.GRAPH_REGIONS)

    def _is_checked(self, user: Op) -> bool:
        """The verifier skips the ops of an unreachable block, though not the regions that they hold."""
        return self.flow(user.block).is_reachable(user.block)

    def _escapes_both_checks(self, value: Value, user: Op) -> bool:
        """The parser lets a use bind to a result in a later region, and leaves that to the verifier."""
        if self._is_checked(user) or value.kind != "result":
            return False
        definition = self.program.ops[value.op]
        same_function = self.program.function_of(definition) is self.program.function_of(user)
        return same_function and self.program.position(user) < self.program.position(definition)
