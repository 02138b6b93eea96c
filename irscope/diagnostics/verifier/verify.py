"""Gets every op's own error from a verifier that stops at the first."""

from collections import Counter
from collections.abc import Callable, Mapping
from functools import partial
from typing import NamedTuple, Self

from irscope.bindings.context import ir
from irscope.diagnostics.explain.passed_values import expected_operands
from irscope.diagnostics.verifier.neighbours import ABOUT_ITSELF, Unchecked, is_cut_out, missing_neighbour
from irscope.diagnostics.verifier.replica import Replica, StandIns, op_at
from irscope.ir.ops import ROOT, Op
from irscope.ir.program import Program
from irscope.support.lazy_regex import regex

_IMPLIED_MAPS = "linalg.memoized_indexing_maps"
_SEGMENTS = "operandSegmentSizes"
_MANY_FAULTS = 8
_MALFORMED = regex(r"[sS]egment|requires (one|zero|a single)|region #\d|expected \d+ \w+$")
_SAFE_TO_READ = regex(
    r"(linalg|tensor|func|affine)\..*|scf\.(for|parallel|if|while|execute_region|index_switch)"
)
"""Ops that those inside them can read without crashing, broken or not, unless they are malformed."""


class VerifierError(NamedTuple):
    message: str
    notes: tuple[str, ...]
    implied_maps: str = ""
    """The indexing maps that the verifier worked out for a named linalg op, if it got so far."""


class Verification:
    """An op that ends up neither `rejected` nor `unchecked` was verified, or is opaque."""

    def __init__(self, replica: Replica) -> None:
        self.replica, self.program = replica, replica.program
        self.rejected: dict[int, VerifierError] = {}
        self.unchecked: dict[int, Unchecked] = {}
        self._sound: set[int] = set()
        """Ops that were verified before the broken op around them was made inert."""
        self._faults_in: Counter[int] = Counter()
        self._altered = replica.inert & replica.chosen.keys()
        """Chosen ops that are not as the program has them, with ROOT if some of the program is missing."""
        if is_cut_out(self.program):
            self._altered.add(ROOT)

    def run(self) -> Self:
        """A broken op is made inert, and the verifier is run again."""
        replica = self.replica
        for op in [replica.chosen[op_id] for op_id in sorted(self._altered - {ROOT})]:
            if op.id in replica.unreadable:
                self._skip(op, Unchecked("the bundled MLIR cannot read one of its types or attributes"))
            elif not op.opaque and op.leaves_region:
                self._skip(op, Unchecked("the op that it ends is not in this fragment"))
            self._make_bound_inert(op)
        # The op around one whose operands do not fill its groups may read them first, and crash.
        for op in replica.chosen.values():
            if _SEGMENTS in op.properties and sum(op.integers(_SEGMENTS)) != len(op.operands):
                self._verify_alone(op)
        if not self._exhaust(replica.verify, ROOT):
            for op in (op for op in replica.chosen.values() if op.id != ROOT):
                self._skip(op, Unchecked("MLIR's verifier stopped at a fault of the file as a whole"))
        return self

    def _exhaust(self, verify: Callable[[], object], around: int) -> bool:
        """Verify until no complaint is left. False if one lies with the op `around`, or outside it."""
        program, inert = self.program, self.replica.inert
        while first := _first_error(self.replica, verify):
            blamed, complaint = first
            if blamed.id in inert and self._drop_regions(blamed, complaint):
                continue
            # A complaint at an inert op comes from an op around it.
            op = next((o for o in (blamed, *program.ancestors(blamed)) if o.id not in inert), program.root)
            if not program.is_inside(op, around):
                if around == ROOT and blamed.id not in inert:
                    self.rejected[ROOT] = complaint
                return False
            if op is not blamed:
                self._skip(op, Unchecked.needing("an op in its body", blamed))
            elif why := missing_neighbour(self.replica, self._altered, op, complaint.message):
                self._skip(op, why)
            elif op.id not in self.rejected:
                self.rejected[op.id] = complaint
                if self._stand_in_for_terminator(op):
                    self._resume_after(op)
                    continue
                self._verify_body(op, complaint.message)
            self._make_inert(op)
            self._resume_after(op)
        return True

    def _drop_regions(self, op: Op, complaint: VerifierError) -> bool:
        """A fault that outlives its op's being made inert lies in its blocks, so they have to go."""
        own = self.rejected.get(op.id)
        if not own or own.message != complaint.message or not len(self.replica.built[op.id].regions):
            return False
        for inner in self.replica.walk(op)[1:]:
            self._skip(inner, Unchecked.needing("an op around it", op))
        self.replica.make_inert(op, keeps_regions=False)
        return True

    def _resume_after(self, op: Op) -> None:
        """In a block with many faults, verify the rest op by op, so that each fault does not start over."""
        for place in (op, *self.program.ancestors(op))[:-1]:
            self._faults_in[place.block] += 1
            if self._faults_in[place.block] == _MANY_FAULTS:
                for later in self.replica.children(self.program.ops[place.parent]):
                    if later.block == place.block and later.order > place.order:
                        self._verify_alone(later)

    def _verify_alone(self, op: Op) -> bool:
        """False if some of it may be left unverified."""
        verify = partial(self.replica.verify_alone, op)
        return self.replica.can_verify_alone(op) and self._exhaust(verify, op.parent)

    def _stand_in_for_terminator(self, op: Op) -> bool:
        """With a sound one in its place, the op around it can still be verified."""
        is_plain = op.leaves_region and not (op.regions or op.results or op.properties)
        types = expected_operands(self.program, op) if is_plain else None
        if types is None or tuple(types) == op.operand_types:
            return False
        self.replica.pass_instead(op, types)
        self._altered.add(op.id)
        return True

    def _verify_body(self, op: Op, message: str) -> None:
        """While the broken op is still there for those inside it to read."""
        if not _SAFE_TO_READ.fullmatch(op.name) or ABOUT_ITSELF.search(message) or _MALFORMED.search(message):
            return
        for child in self.replica.children(op):
            if self._verify_alone(child):
                self._sound.update(each.id for each in self.replica.walk(child))

    def _skip(self, op: Op, why: Unchecked) -> None:
        if op.id not in self.rejected and (op.id not in self._sound or why.is_about_symbol):
            self.unchecked.setdefault(op.id, why)

    def _make_inert(self, op: Op) -> None:
        if op.id not in self.replica.inert:
            self.replica.make_inert(op)
            self._altered.add(op.id)
            self._make_bound_inert(op)

    def _make_bound_inert(self, op: Op) -> None:
        """An op and its terminators read each other unchecked: with one side inert, the other could crash."""
        program, replica = self.program, self.replica
        bound = [
            (last, "the op that it ends")
            for region in op.regions
            for block in region
            for last in program.ops_in(block.id)[-1:]
            if region[0].id in last.successors or last.leaves_region
        ]
        parent = program.ops[op.parent]
        if op.leaves_region and parent.id != ROOT and not parent.is_function:
            bound.append((parent, "its terminator"))
        elif parent.name == "transform.foreach":
            # Its effects, which the sequence around it asks for, take each op in it for a transform op.
            bound.append((parent, "an op in its body"))
        for other, role in bound:
            if other.id in replica.built and other.id not in replica.inert:
                self._skip(other, Unchecked.needing(role, op))
                self._make_inert(other)


def verifier_errors(program: Program, chosen: Mapping[int, Op], stand_ins: StandIns) -> Verification:
    return Verification(Replica(program, chosen, stand_ins)).run()


def _first_error(replica: Replica, verify: Callable[[], object]) -> tuple[Op, VerifierError] | None:
    try:
        verify()
    except ir.MLIRError as failure:
        errors = failure.error_diagnostics
        op = op_at(errors[0].location) if errors else ROOT
        said = [
            item.message for error in errors if op_at(error.location) == op for item in (error, *error.notes)
        ]
        lines = [line for text in said if not text.startswith("see ") for line in text.splitlines()]
        message, *notes = lines or ["the verifier failed and gave no reason"]
        # MLIR goes on to print the op, under the replica's names.
        if message.startswith("block with no terminator"):
            message = "block with no terminator"
            notes = ["This op is the last of its block, and is no terminator."]
        attributes = replica.built[op].attributes
        maps = str(attributes[_IMPLIED_MAPS]) if _IMPLIED_MAPS in attributes else ""
        return replica.program.ops[op], VerifierError(message, tuple(notes), maps)
    return None
