"""Writes a function op by op, with shapes such as "8x?", and takes a step at its last op."""

import pytest

from irscope.driver.catalogue import Catalogue
from irscope.driver.step import take_step
from irscope.equivalence.compare import compare_programs
from irscope.ir.types import shaped, spell
from irscope.loading.load import load_text
from irscope.support.errors import StepRefused
from tests.patterns.fuzz.checking import checked

ADD = "%y = arith.addf %x0, %v : f32"


class Sketch:
    """`%v` and `%w` are scalar arguments, `%n` and `%m` indices, and `%zero` a constant."""

    def __init__(self, shape, element="f32"):
        self.element = element
        self.arguments = [f"%v: {element}", f"%w: {element}", "%n: index", "%m: index"]
        self.lines = [f"%zero = arith.constant {'0' if element[0] == 'i' else '0.0'} : {element}"]
        self.returned = {}
        self.shape, self.value = shape, self.argument(shape)

    def tensor(self, shape):
        return f"tensor<{shape}x{self.element}>" if shape else f"tensor<{self.element}>"

    def argument(self, shape):
        name = f"%a{len(self.arguments) - 4}"
        self.arguments.append(f"{name}: {self.tensor(shape)}")
        return name

    def line(self, text):
        self.lines.append(text)
        return self

    def then(self, text, shape):
        """In the text, IN and OUT are the types before and after the op."""
        text = text.replace("IN", self.tensor(self.shape)).replace("OUT", self.tensor(shape))
        self.shape, self.value = shape, f"%t{len(self.lines)}"
        return self.line(f"{self.value} = {text}")

    def keep(self):
        self.returned[self.value] = self.tensor(self.shape)
        return self

    def pack(self, shape, dims, tiles, order=None, value=None):
        padding = f"padding_value({value} : {self.element})" if value else ""
        return self._tiling("pack", padding, shape, dims, tiles, order)

    def unpack(self, shape, dims, tiles, order=None):
        return self._tiling("unpack", "", shape, dims, tiles, order)

    def _tiling(self, name, padding, shape, dims, tiles, order):
        layout = (
            f"{f'outer_dims_perm = {order}' if order else ''} inner_dims_pos = {dims} inner_tiles = {tiles}"
        )
        return self.then(
            f"linalg.{name} {self.value} {padding} {layout} into {self.argument(shape)} : IN -> OUT", shape
        )

    def pad(self, shape, low, high, value="%v", nofold=""):
        indices = ", ".join(f"%p{dim}: index" for dim in range(shape.count("x") + 1))
        code = (
            ""
            if value
            else "%whole = arith.index_cast %p0 : index to i32\n%at = arith.sitofp %whole : i32 to f32\n"
        )
        body = f"^bb0({indices}):\n{code}tensor.yield {value or '%at'} : {self.element}"
        return self.then(
            f"tensor.pad {self.value} {nofold} low{low} high{high} {{\n{body}\n}} : IN to OUT", shape
        )

    def expand(self, shape, groups):
        sizes = shape.replace("x", ", ").replace("?", "%n")
        return self.then(
            f"tensor.expand_shape {self.value} {groups} output_shape [{sizes}] : IN into OUT", shape
        )

    def collapse(self, shape, groups):
        return self.then(f"tensor.collapse_shape {self.value} {groups} : IN into OUT", shape)

    def cast(self, shape):
        return self.then(f"tensor.cast {self.value} : IN to OUT", shape)

    def slice(self, shape, offsets, sizes, strides=None):
        window = f"{offsets} {sizes} {strides or [1] * len(offsets)}"
        return self.then(f"tensor.extract_slice {self.value}{window} : IN to OUT", shape)

    def transpose(self, shape, order):
        operands = f"ins({self.value} : IN) outs({self.argument(shape)} : OUT)"
        return self.then(f"linalg.transpose {operands} permutation = {order}", shape)

    def fill(self, value="%v"):
        return self.then(
            f"linalg.fill ins({value} : {self.element}) outs({self.value} : IN) -> OUT", self.shape
        )

    def constant(self, literal):
        return self.then(f"arith.constant dense<{literal}> : OUT", self.shape)

    def empty(self):
        return self.then("tensor.empty() : OUT", self.shape)

    def _operands(self, others, shape):
        inputs = ", ".join([self.value, *map(self.argument, others)])
        return f"ins({inputs} : {', '.join(['IN', *map(self.tensor, others)])}) outs({self.argument(shape)} : OUT)"

    def named(self, name, shape, *others):
        return self.then(f"linalg.{name} {self._operands(others, shape)} -> OUT", shape)

    def generic(self, shape, indices, body=ADD, others=()):
        """`indices` is as in "i, j | j -> i". The body reads %x0, %x1, ... and %out, and defines %y."""
        parts = indices.replace("->", "|").split("|")
        loops = [loop for loop in "ijkl" if loop in indices.replace("floordiv", "")]
        maps = ", ".join(f"affine_map<({', '.join(loops)}) -> ({part})>" for part in parts)
        kinds = ", ".join('"parallel"' if loop in parts[-1] else '"reduction"' for loop in loops)
        names = [*(f"%x{at}" for at in range(len(parts) - 1)), "%out"]
        block = ", ".join(f"{name}: {self.element}" for name in names)
        code = f"linalg.yield {body}" if "=" not in body else f"{body}\nlinalg.yield %y"
        return self.then(
            f"linalg.generic {{indexing_maps = [{maps}], iterator_types = [{kinds}]}} "
            f"{self._operands(others, shape)} {{\n^bb0({block}):\n{code} : {self.element}\n}} -> OUT",
            shape,
        )

    def text(self):
        self.keep()
        types = ", ".join(self.returned.values())
        body = "\n".join([*self.lines, f"return {', '.join(self.returned)} : {types}"])
        return f"func.func @f({', '.join(self.arguments)}) -> ({types}) {{\n{body}\n}}\n"

    def step(self, step):
        name, *options = step.split()
        return " ".join([name, self.value, *options])

    def program(self):
        loaded = load_text(self.text())
        assert loaded.verified, self.text()
        return loaded.program

    def after(self, *steps):
        return stepped(self.program(), *map(self.step, steps))

    def refusal(self, step):
        return refusal(self.program(), self.step(step))


def stepped(program, *steps):
    """The program after steps that must each verify, and keep the values and attributes."""
    original = program.copy()
    for step in steps:
        outcome = checked(Catalogue(), program, step, lambda _: compare_programs(original, program))
        assert outcome.result == "same", outcome.detail
        program.apply(outcome.change)
    return program


def refusal(program, step):
    with pytest.raises(StepRefused) as refused:
        take_step(Catalogue(), program, step)
    return str(refused.value).partition(": ")[2]


def outline(program):
    """Each op that computes a tensor, with its shape: "pad 8x4, transpose 4x8"."""
    found = (
        (op, shaped(op.result.type)) for op in program.walk() if op.results and op.name != "tensor.empty"
    )
    return ", ".join(
        f"{op.name.partition('.')[2].removesuffix('_shape')} {'x'.join(map(spell, own.shape))}"
        for op, own in found
        if own
    )
