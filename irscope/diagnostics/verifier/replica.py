"""Throwaway MLIR built from a program's records. Creating an op, unlike parsing it, verifies nothing."""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Any

from irscope.analysis.control_flow import region_of
from irscope.bindings.context import context, ir
from irscope.bindings.parse import is_missing_from_its_dialect
from irscope.bindings.rebuilding import attributes_of, type_of, unreadable_type
from irscope.ir.lexer import STRING, bracket_end
from irscope.ir.ops import FRAGMENT, NONE, ROOT, Op
from irscope.ir.program import Program
from irscope.ir.traits import Trait
from irscope.support.lazy_regex import regex

_INERT = "irscope.inert"
_OP_HEAD = regex(rf"^ *(?:%\S+ = )?{STRING}\([^)]*\)(?:\[[^\]]*\])?", re.MULTILINE)
_PLACE = regex(r'"op":(\d+)')
_READS_NO_PARENT = regex(r"(?:arith|math)\..*|tensor\.(?!yield|parallel_insert).*|linalg\.(?:un)?pack")

StandIns = Mapping[tuple[int, int], str]
"""The type of a fresh value to use in place of each (op, operand index)."""


class Replica:
    """Each op's location holds its id. An inert op is unregistered, so that MLIR asks nothing of it."""

    def __init__(self, program: Program, chosen: Mapping[int, Op], stand_ins: StandIns) -> None:
        self.program, self.chosen, self.stand_ins = program, chosen, stand_ins
        self.built: dict[int, Any] = {}
        self.inert: set[int] = set()
        self.unreadable: set[int] = set()
        """Inert because the bundled MLIR cannot read one of their types or attributes."""
        self.stand_in_owners: set[int] = set()
        """The ops in whose bodies a stand-in is defined."""
        self._incomplete: set[int] = set()
        self._values: dict[int, Any] = {}
        self._blocks: dict[int, Any] = {}
        self._early: dict[int, Any] = {}
        self._stand_ins: dict[tuple[int, str, int], Any] = {}
        self._members: defaultdict[int, list[Op]] = defaultdict(list)
        self._needed_blocks: set[int] = set()
        self._plan()
        self.module = self.built[ROOT] = ir.Operation.create("builtin.module", regions=1, loc=_location(ROOT))
        self._top = self.module.regions[0].blocks.append()
        if program.root.attributes == FRAGMENT:
            self._wrap_fragment()
        else:
            body = program.root.blocks[0].id
            self._blocks[body] = self._top
            for op in self._members[body]:
                self._build(op)
        for value, early in self._early.items():
            if value in self._values:
                early.replace_all_uses_with(self._values[value])
                early.owner.erase()

    def verify(self) -> None:
        """Raises MLIRError. Properties that could not be set are written into the text, to be parsed."""
        if self._incomplete <= self.inert:
            self.module.verify()
            return
        text = self.module.get_asm(
            print_generic_op_form=True, enable_debug_info=True, use_local_scope=True, assume_verified=True
        )
        owners: list[int] = []

        def note(built: Any) -> Any:
            owners.append(op_at(built.location))
            return ir.WalkResult.ADVANCE

        self.module.walk(note, ir.WalkOrder.PRE_ORDER)
        parts: list[str] = []
        done = 0
        for head, op_id in zip(_OP_HEAD.finditer(text), owners):
            if op_id in self._incomplete and op_id not in self.inert:
                end = head.end()
                parts += (text[done:end], f" <{{{self.chosen[op_id].properties}}}>")
                done = bracket_end(text, end + 1) if text.startswith(" <{", end) else end
        ir.Module.parse("".join(parts) + text[done:], context())

    def verify_alone(self, op: Op) -> None:
        """Raises MLIRError. Neither the ops around it nor its uses of symbols are verified."""
        if op.regions or not _READS_NO_PARENT.fullmatch(op.name):
            self.built[op.id].verify()
            return
        # With an error MLIR prints the op, and to name its values it numbers all of the function around it.
        detached = self.built[op.id].clone(ip=False)
        try:
            detached.verify()
        finally:
            detached.erase()

    def children(self, op: Op) -> list[Op]:
        return [child for block in op.blocks for child in self._members.get(block.id, ())]

    def walk(self, op: Op) -> list[Op]:
        ops = [op]
        for each in ops:
            ops += self.children(each)
        return ops

    def can_verify_alone(self, op: Op) -> bool:
        """An op whose properties must be parsed is verified only with the whole module."""
        return op.id in self.built and all(
            each.id in self.inert or each.id not in self._incomplete for each in self.walk(op)
        )

    def pass_instead(self, terminator: Op, types: Sequence[str]) -> None:
        """Have a terminator hand on fresh values of these types."""
        old = self.built[terminator.id]
        operands = [self._fresh(terminator, kind) for kind in types]
        self.built[terminator.id] = ir.Operation.create(
            terminator.name, [], operands, loc=old.location, ip=ir.InsertionPoint(old)
        )
        old.erase()

    def with_fresh_operands(self, op: Op) -> Any:
        """The built op, changed so that nothing is known of its operands but their types. Verify first."""
        built, start = self.built[op.id], ir.InsertionPoint.at_block_begin(self._top)
        types = [operand.type for operand in built.operands]
        for index, fresh in enumerate(
            ir.Operation.create(_INERT, types, loc=built.location, ip=start).results
        ):
            built.operands[index] = fresh
        return built

    def make_inert(self, op: Op, *, keeps_regions: bool = True) -> None:
        """Make an op inert in place. It keeps its operands and results."""
        old = self.built[op.id]
        new = ir.Operation.create(
            _INERT,
            [result.type for result in old.results],
            list(old.operands),
            regions=_inert_regions(op) if keeps_regions else 0,
            loc=old.location,
            ip=ir.InsertionPoint(old),
        )
        for old_region, new_region in zip(old.regions, new.regions):
            for block in list(old_region.blocks):
                block.append_to(new_region)
        for old_result, new_result in zip(old.results, new.results):
            old_result.replace_all_uses_with(new_result)
        old.erase()
        self.built[op.id] = new
        self.inert.add(op.id)
        for inner in () if keeps_regions else self.walk(op)[1:]:
            self.inert.add(inner.id)
            self.built.pop(inner.id, None)

    def _plan(self) -> None:
        """Producers that were not chosen keep their places, as bare results."""
        program, placed = self.program, dict(self.chosen)
        for op in self.chosen.values():
            self._needed_blocks.update(op.successors)
            for value in program.operands(op):
                if value.kind != "result":
                    self._needed_blocks.add(value.block)
                elif value.op not in placed:
                    placed[value.op] = program.ops[value.op]
        for op in placed.values():
            self._members[op.block].append(op)
        self._needed_blocks.update(self._members)
        for members in self._members.values():
            members.sort(key=lambda op: op.order)

    def _wrap_fragment(self) -> None:
        """A function stands in for the unknown op around a fragment, and may end it."""
        header = {
            "function_type": ir.Attribute.parse("() -> ()", context()),
            "sym_name": ir.StringAttr.get(FRAGMENT, context()),
        }
        function = ir.Operation.create("func.func", attributes=header, regions=1, loc=_location(ROOT))
        self._top.append(function)
        self.inert.add(ROOT)
        self._fill(self.program.root, function, _location(ROOT))
        for block in self.program.root.blocks:
            ops = self.program.ops_in(block.id)
            if block.id in self._blocks and not (ops and ops[-1].successors):
                self._blocks[block.id].append(ir.Operation.create(_INERT, loc=_location(ROOT), ip=False))

    def _build(self, op: Op) -> None:
        location = _location(op.id)
        results = [type_of(value.type) for value in op.results]
        is_chosen = op.id in self.chosen
        is_loose = op.parent == ROOT and ROOT in self.inert
        is_retired = (
            bool(op.regions) and not op.has(Trait.REGISTERED) and is_missing_from_its_dialect(op.name)
        )
        is_known = is_chosen and not op.opaque and not is_retired and not (is_loose and op.leaves_region)
        attributes = attributes_of(op.name, op.properties, op.attributes) if is_known else None
        operands = [self._operand(op, index) for index in range(len(op.operands))] if is_chosen else []
        if (
            attributes is None
            or unreadable_type() in results
            or unreadable_type() in map(type_of, op.operand_types)
        ):
            self.inert.add(op.id)
            if is_known:
                self.unreadable.add(op.id)
            built = ir.Operation.create(
                _INERT, results, operands, None, None, _inert_regions(op), location, False
            )
        else:
            successors = [self._blocks[block] for block in op.successors]
            if not attributes.complete:
                self._incomplete.add(op.id)
            regions = len(op.regions) if op.has(Trait.REGISTERED) else _inert_regions(op)
            built = ir.Operation.create(
                op.name, results, operands, attributes.values, successors, regions, location, False
            )
        (self._top if _is_global(op) else self._blocks[op.block]).append(built)
        self.built[op.id] = built
        for value, result in zip(op.results, built.results):
            self._values[value.id] = result
        if op.regions and is_chosen:
            self._fill(op, built, location)

    def _fill(self, op: Op, built: Any, location: Any) -> None:
        for region, built_region in zip(op.regions, built.regions):
            # An empty block is an error that no op in it could ask about.
            blocks = [
                block
                for block in region
                if block is region[0] or block.id in self._needed_blocks or not self.program.ops_in(block.id)
            ]
            for block in blocks:
                arguments = [value for value in block.arguments if value.kind == "argument"]
                types = [type_of(argument.type) for argument in arguments]
                made = built_region.blocks.append(*types, arg_locs=[location] * len(types))
                self._blocks[block.id] = made
                self._values.update(zip((argument.id for argument in arguments), made.arguments))
            for block in blocks:
                for member in self._members[block.id]:
                    self._build(member)
                ops = self.program.ops_in(block.id)
                if ops and ops[-1].id not in self.built:
                    self._build(ops[-1])

    def _operand(self, op: Op, index: int) -> Any:
        value = op.operands[index]
        if (op.id, index) in self.stand_ins:
            return self._stand_in(op, value, self.stand_ins[op.id, index])
        if value in self._values:
            return self._values[value]
        record = self.program.values[value]
        if record.kind in ("outside", "dangling"):
            return self._stand_in(op, value, op.operand_types[index])
        if record.type == "index" and self.program.ops[record.op].block == op.block:
            # Legal only where order means nothing. It may close a cycle, which affine ops follow for ever.
            return self._stand_in(op, value, record.type)
        if value not in self._early:
            self._early[value] = self._fresh(op, record.type)
        return self._early[value]

    def _stand_in(self, user: Op, value: int, type_text: str) -> Any:
        """One for all uses of a value, since a verifier may ask whether two operands are the same."""
        key = (value, type_text, self._entry_around(user))
        if key not in self._stand_ins:
            self._stand_ins[key] = self._fresh(user, type_text)
        return self._stand_ins[key]

    def _fresh(self, user: Op, type_text: str) -> Any:
        """Defined at the top of the function, it dominates the use and is a valid affine symbol."""
        entry = self._entry_around(user)
        owner = ROOT if entry == NONE else self.program.block_owner[entry]
        self.stand_in_owners.add(owner)
        start = ir.InsertionPoint.at_block_begin(self._top if entry == NONE else self._blocks[entry])
        return ir.Operation.create(_INERT, [type_of(type_text)], loc=_location(owner), ip=start).result

    def _entry_around(self, op: Op) -> int:
        """The entry block of the nearest region that is isolated from above. NONE for the module's."""
        while op.parent != ROOT and not self.program.ops[op.parent].has(Trait.ISOLATED_FROM_ABOVE):
            op = self.program.ops[op.parent]
        return NONE if _is_global(op) else region_of(self.program, op.block)[0].id


def op_at(location: Any) -> int:
    place = _PLACE.search(str(location))
    return int(place[1]) if place else ROOT


def _is_global(op: Op) -> bool:
    """A fragment's symbols stand beside the function around it, where they can be looked up."""
    return op.parent == ROOT and op.symbol is not None and not op.results and op.has(Trait.REGISTERED)


def _inert_regions(op: Op) -> int:
    # MLIR looks up no symbol from inside an unknown op with one region, which might be a symbol table.
    return 2 if len(op.regions) == 1 else len(op.regions)


def _location(op: int) -> Any:
    return ir.Location.file("op", op, 0, context())
