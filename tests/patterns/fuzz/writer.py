"""Writes one function whose every run is defined: each dynamic size has a run-time value known here."""

import random
import re
from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from functools import reduce

from irscope.ir.types import Shaped


@dataclass(frozen=True)
class Tensor:
    name: str
    sizes: tuple[int, ...]
    """At run time."""
    static: tuple[bool, ...]
    """Which sizes the type shows."""
    sequels: list[Callable[["Tensor"], "Tensor"]] = field(default_factory=list)
    """Ops that undo or suit the one that made this value, which chance alone would seldom pick."""

    @property
    def rank(self):
        return len(self.sizes)

    @property
    def type(self):
        return tensor_type(self.sizes, self.static)


class Computed(int):
    """A number that an SSA value holds, which is tied to other values in a way that patterns can see."""

    def __new__(cls, number, name):
        computed = super().__new__(cls, number)
        computed.name = name
        return computed


def shown(sizes, static):
    return tuple(size if known else None for size, known in zip(sizes, static))


def tensor_type(sizes, static):
    return str(Shaped("tensor", shown(sizes, static), "f32"))


def commas(items: Iterable[object]):
    return ", ".join(map(str, items))


class Writer:
    def __init__(self, seed, is_open=False):
        self.is_open = is_open
        """Hidden sizes are arguments, for the evaluator to choose, and some runs are then undefined."""
        self.random = random.Random(seed)
        self.dynamism = 0.6 if is_open else self.random.choice([0, 0, 0.25, 0.6])
        self.emptiness = self.random.choice([0, 0, 0, 0.3])
        self.arguments = ["%v: f32", "%w: f32"]
        self.lines = []
        self.returned = {}
        self.count = 0
        literals = ("0.0", "0.0", "1.0", "-0.0", "0x7FC00000")
        self.scalars = ["%v", "%w", *(self.op(f"arith.constant {literal} : f32") for literal in literals)]
        self.usual_scalar = self.random.choice(self.scalars)
        self.hidden = {}

    def chance(self, probability):
        return self.random.random() < probability

    def fresh(self):
        self.count += 1
        return f"%t{self.count}"

    def op(self, text):
        name = self.fresh()
        self.lines += f"{name} = {text}".split("\n")
        return name

    def tensor(self, text, sizes, static):
        """Writes an op, with `TYPE` in its text standing for the type of its result."""
        return Tensor(self.op(text.replace("TYPE", tensor_type(sizes, static))), tuple(sizes), tuple(static))

    def parameter(self, type_text):
        name = self.fresh()
        self.arguments.append(f"{name}: {type_text}")
        return name

    def tag(self, prefix=""):
        return f" {prefix}{{tag{self.count} = {self.count}}}" if self.chance(0.4) else ""

    def scalar(self):
        return self.usual_scalar if self.chance(0.8) else self.random.choice(self.scalars)

    def size(self):
        return 0 if self.chance(self.emptiness) else self.random.choice([1, 1, 2, 2, 3, 4, 4, 6])

    def staticness(self, count):
        return [not self.chance(self.dynamism) for _ in range(count)]

    def permutation(self, count):
        return self.random.sample(range(count), count)

    def index(self, number):
        """An SSA value: a constant, or one that patterns cannot see through."""
        if self.chance(0.3):
            return self.op(f"arith.constant {number} : index")
        if self.is_open and (number not in self.hidden or self.chance(0.2)):
            self.hidden[number] = self.parameter("index")
        elif number not in self.hidden or (not self.is_open and self.chance(0.2)):
            constant = self.op(f"arith.constant {number} : index")
            self.hidden[number] = self.op(f"arith.ori {constant}, {constant} : index")
        return self.hidden[number]

    def dim(self, x, dim):
        position = self.op(f"arith.constant {dim} : index")
        return self.op(f"tensor.dim {x.name}, {position} : {x.type}")

    def product(self, factors):
        return reduce(lambda left, right: self.op(f"arith.muli {left}, {right} : index"), factors)

    def mixed(self, numbers, static):
        return commas(
            number if known else getattr(number, "name", None) or self.index(number)
            for number, known in zip(numbers, static)
        )

    def literal(self, number, probability):
        """Whether to spell a number as a literal; otherwise an operand gives it."""
        return not isinstance(number, Computed) and not self.chance(probability)

    def empty(self, sizes, static):
        operands = commas(self.index(size) for size, known in zip(sizes, static) if not known)
        return self.tensor(f"tensor.empty({operands}) : TYPE", sizes, static)

    def fill(self, dest, value=None):
        text = f"linalg.fill{self.tag()} ins({value or self.scalar()} : f32) outs({dest.name} : TYPE) -> TYPE"
        return self.tensor(text, dest.sizes, dest.static)

    def cast(self, source, static):
        text = f"tensor.cast {source.name}{self.tag()} : {source.type} to TYPE"
        return self.tensor(text, source.sizes, static)

    def argument(self, sizes, static):
        if self.is_open:
            return Tensor(self.parameter(tensor_type(sizes, static)), tuple(sizes), tuple(static))
        everything = (True,) * len(sizes)
        given = Tensor(self.parameter(tensor_type(sizes, everything)), tuple(sizes), everything)
        if all(static):
            return given
        cast = self.cast(given, static)
        if self.chance(0.3):
            return cast
        return self.tensor(f"arith.negf {cast.name} : TYPE", sizes, static)

    def destination(self, sizes, static):
        if self.chance(0.8):
            return self.empty(sizes, static)
        return self.fill(self.empty(sizes, static)) if self.chance(0.5) else self.argument(sizes, static)

    def keep(self, value):
        self.returned[value.name] = value.type

    def text(self):
        types = commas(self.returned.values())
        # Removing spare constants would otherwise be the commonest step.
        mentions = Counter(re.findall(r"%\w+", " ".join([*self.lines, *self.returned])))
        lines = [line for line in self.lines if "arith.constant" not in line or mentions[line.split()[0]] > 1]
        body = "".join(f"  {line}\n" for line in [*lines, f"return {commas(self.returned)} : {types}"])
        return f"func.func @chain({commas(self.arguments)}) -> ({types}) {{\n{body}}}\n"
