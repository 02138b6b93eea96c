"""Runs blocks of ops. What each op does is in dialects/."""

import time
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from math import inf
from typing import TYPE_CHECKING, Any, NamedTuple, TypeVar

import numpy as np

from irscope.interpreter.assumptions import Assumption
from irscope.interpreter.faults import Stopped, TooLarge, UndefinedBehaviour, Unsupported
from irscope.interpreter.layouts import held_to, with_lanes
from irscope.interpreter.literals import invented, literal, with_data
from irscope.interpreter.loops import memo
from irscope.interpreter.numbers import Array, Element, element_of, spell_shape
from irscope.interpreter.registry import Handler, handler_of, require_supported_attributes
from irscope.interpreter.values import Buffer, Data, MemRef, Runtime, Shape
from irscope.ir.ops import NONE, Block, Op
from irscope.ir.program import Program
from irscope.ir.types import Shaped, shaped
from irscope.ir.verdict import Allowance

if TYPE_CHECKING:
    from irscope.interpreter.loops.nest import Nest, Plan

MOST_BYTES = 1 << 30
_LARGE_BYTES = 1 << 20
_LONG_BLOCK = 24
_PACING_SECONDS = 0.5
# What a handler raises on an op that the verifier would refuse.
_MALFORMED = (ValueError, IndexError, KeyError, TypeError, AttributeError, OverflowError)


T = TypeVar("T")


class Exit(NamedTuple):
    """How a block ends: with the region's results, or with the arguments of the next block."""

    values: Sequence[Any]
    block: int = NONE


class Workgroup(NamedTuple):
    id: Shape
    counts: Shape


class Event(NamedTuple):
    """Something that the outside sees happen: a print, a call or an operand of that call."""

    type: str
    value: Data | str
    label: str = ""
    """Empty for what is printed."""


@dataclass
class Settings:
    weights: Mapping[str, str] = field(default_factory=dict)
    vscale: int = 1
    wide: bool = False
    """Do all float arithmetic in f64, which tells a rounding error from a real difference."""
    small_integers: bool = False
    """Invented integer data is 0 or 1, and so fit to index with."""
    deadline: float = inf
    is_reference: bool = False
    """This is the earlier IR. Where MLIR allows several results it yields an undefined value, and the
    later IR picks one of them, so that no legal choice is blamed."""
    seed: int = 0
    """For what functions with no body give back."""


class Interpreter:
    def __init__(self, program: Program, settings: Settings, kept: Sequence[int] = ()) -> None:
        """`kept` are values that will be read after the run."""
        self.kept = kept
        self.program = program
        self.settings = settings
        self.values: dict[int, Any] = {}
        self.globals: dict[str, MemRef] = {}
        self.shared_globals: list[Op] | None = None
        """Found at the first call of a function with no body."""
        self.bindings: dict[tuple[int, str], Buffer] = {}
        """A kernel's memory, by the number of the binding and the type of the elements."""
        self.push_constants: dict[int, Data] = {}
        self.workgroup: Workgroup | None = None
        self.events: list[Event] = []
        self.calls: Counter[str] = Counter()
        """Of each function with no body."""
        self.invented: set[str] = set()
        """The constants whose data was elided."""
        self.assumed: set[Assumption] = set()
        self.allowances: set[Allowance] = set()
        """The grounds on which an element was left undefined, and so may differ on the other side."""
        self.entered: set[int] = set()
        """The blocks that have run."""
        self.loop_indices: Sequence[Array] = ()
        self.nest: Nest | None = None
        """The loops around the current op, if some may be running many iterations at once."""
        self.plans: dict[int, Plan] = {}
        self.work = 0
        """Roughly the elements computed: unlike time, the same on every run."""
        self._prepared: dict[int, tuple[Handler, memo.Table | None]] = {}
        self._last_uses: dict[int, dict[int, list[int]]] = {}

    def dtype(self, element: Element) -> np.dtype[Any]:
        return np.dtype(np.float64) if self.settings.wide and element.is_float else element.dtype

    def widened(self, values: Array, element: Element) -> Array:
        return values.astype(self.dtype(element), copy=False)

    def reduced_floats(self, total: Data) -> Data:
        """For a subclass to follow float arithmetic that no op yields, as in a microkernel."""
        return total

    def static_shape(self, shape: Shaped | None) -> Shape:
        if shape is None:
            return ()
        scale = self.settings.vscale
        return tuple(
            (size or 0) * (scale if dim in shape.scalable else 1) for dim, size in enumerate(shape.shape)
        )

    def constant(self, attribute: str, type_text: str) -> Data:
        element, shape = element_of(type_text), self.static_shape(shaped(type_text))
        if stored := with_data(attribute, self.settings.weights):
            values = literal(stored, element, shape)
        else:
            self.invented.add(attribute)
            values = invented(attribute, element, shape, self.settings.small_integers)
        return Data(self.widened(values, element))

    def read(self, value: int) -> Any:
        found = self.values.get(value)
        return self.missing(value) if found is None else found

    def missing(self, value: int) -> Any:
        producer = self.program.producer(value)
        if producer is None or not _is_weight(producer):
            raise Unsupported(f"{self.program.values[value].label} is used before it is defined")
        self.run(producer)
        return self.values[value]

    def run_region(self, region: Sequence[Block], arguments: Sequence[Runtime] = ()) -> Sequence[Any]:
        ending = self.run_block(region[0], arguments)
        while ending.block != NONE:
            ending = self.run_block(self.program.blocks[ending.block], ending.values)
        return ending.values

    def call(self, body: Sequence[Block], arguments: Sequence[Runtime]) -> list[Any]:
        """Runs a region that sees none of the caller's values."""
        caller_values, self.values = self.values, {}
        results = self.run_region(body, arguments)
        self.values = caller_values
        return list(results)

    def run_block(self, block: Block, arguments: Sequence[Runtime]) -> Exit:
        self.bind(block, arguments)
        ops = self.program.ops_in(block.id)
        last_uses = self._last_uses_in(block) if len(ops) > _LONG_BLOCK else {}
        for op in ops:
            # A model lists its weights first. Each is made at its use, so that few are held at once.
            if (op.operands or not _is_weight(op)) and (ending := self.run(op)):
                return ending
            for value in last_uses.get(op.id, ()) if last_uses else ():
                self.values.pop(value, None)
        return Exit(())

    def bind(self, block: Block, arguments: Iterable[Runtime]) -> None:
        if block.id not in self.entered:
            # Here, not in `run`: a fast path may do the work of an op without its handler.
            for op in self.program.ops_in(block.id):
                require_supported_attributes(op)
            self.entered.add(block.id)
        for value, argument in zip(block.arguments, arguments):
            self.values[value.id] = argument

    def run(self, op: Op) -> Exit | None:
        try:
            self.spend(300)
            handler, table = self._prepared.get(op.id) or self._prepare(op)
            known = self.values.get
            operands = [known(operand) or self.missing(operand) for operand in op.operands]
            key = None if table is None else memo.key_of(operands)
            if table and (found := table.get(key)):
                self.values[op.results[0].id] = found
                self.work += found.values.size if op.results[0].type[-1] == ">" else 0
                return None
            outcome = handler(self, op, operands)
            if outcome is None or isinstance(outcome, Exit):
                return outcome
            results = (outcome,) if isinstance(outcome, Runtime) else outcome
            for result, value in zip(op.results, results, strict=True):
                self.values[result.id] = value
                if result.type[-1] == ">" and (shape := shaped(result.type)):
                    self.values[result.id] = self._checked(value, shape)
            if table is not None and key is not None and len(table) < memo.MOST_ENTRIES:
                table[key] = self.values[op.results[0].id]
            return None
        except Stopped as stopped:
            stopped.op = stopped.op or op
            raise
        except ZeroDivisionError as error:
            raise UndefinedBehaviour("it divides by zero", op) from error
        except (RecursionError, MemoryError) as error:
            raise TooLarge("it ran out of stack or memory", op) from error
        except _MALFORMED as error:
            raise Unsupported(f"this form of the op cannot be run ({error})", op) from error

    def _prepare(self, op: Op) -> tuple[Handler, memo.Table | None]:
        if op.opaque:
            raise Unsupported("its syntax is not known")
        mode = self.settings.is_reference, self.settings.wide, self.settings.vscale
        found = self._prepared[op.id] = handler_of(op.name), memo.table_for(op, mode)
        return found

    def spend(self, work: int) -> None:
        self.work += work
        if time.monotonic() > self.settings.deadline:
            raise TooLarge("the time limit ran out")

    def paced(self, iterations: Iterable[T], count: int, at_once: int = 1) -> Iterator[T]:
        """Gives up on a loop as soon as its pace shows that it cannot finish in time."""
        start = time.monotonic()
        for passes, iteration in enumerate(iterations):
            taken, done = time.monotonic() - start, passes * at_once
            if done and taken > _PACING_SECONDS and start + taken * count / done > self.settings.deadline:
                side = "earlier" if self.settings.is_reference else "later"
                raise TooLarge(
                    f"its {count:,} iterations would take about {taken * count / done:,.0f} s; "
                    f"the {side} IR was stopped after {done:,} of them, with no result to compare"
                )
            yield iteration

    def _checked(self, value: Runtime, shape: Shaped) -> Runtime:
        if shape.element[-1] == ">":
            shape = with_lanes(shape)
        if not shape.scalable and value.shape != shape.shape and not fits(value.shape, shape):
            raise UndefinedBehaviour(f"it yields {spell_shape(value.shape)}, which is no {shape}")
        if isinstance(value, MemRef):
            return held_to(value, shape)
        self.work += value.values.size
        if value.values.nbytes > _LARGE_BYTES and self._held_bytes() > MOST_BYTES:
            raise TooLarge(f"it needs more than {MOST_BYTES >> 20} MiB")
        return value

    def _held_bytes(self) -> int:
        arrays = (
            item.buffer.values if isinstance(item, MemRef) else item.values for item in self.values.values()
        )
        owners = (array.base if isinstance(array.base, np.ndarray) else array for array in arrays)
        return sum({id(owner): owner.nbytes for owner in owners}.values())

    def _last_uses_in(self, block: Block) -> dict[int, list[int]]:
        """For each op of a block, the block's values that nothing needs after it."""
        if block.id not in self._last_uses:
            dying: dict[int, list[int]] = {}
            for op in self.program.ops_in(block.id):
                for result in op.results:
                    users = self.program.users(result.id)
                    if users and result.id not in self.kept and all(user.block == block.id for user in users):
                        dying.setdefault(max(users, key=lambda user: user.order).id, []).append(result.id)
            self._last_uses[block.id] = dying
        return self._last_uses[block.id]


def fits(actual: Shape, shape: Shaped) -> bool:
    return len(actual) == shape.rank and all(size in (None, got) for size, got in zip(shape.shape, actual))


def _is_weight(op: Op) -> bool:
    return op.name == "arith.constant" and op.properties.startswith("value = dense_resource<")
