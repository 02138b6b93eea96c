"""Draws docs/overview.png, the overview of a transformer that this script writes.

python scripts/overview_picture.py [OUT]
"""

import sys
from pathlib import Path

import irscope
from irscope.graph.output import write_graph
from irscope.support.theme import load_theme

TOKENS, WIDTH, HEADS = 100, 768, 12
Tensor = tuple[str, tuple[int, ...]]


def type_of(shape: tuple[int, ...]) -> str:
    return f"tensor<{'x'.join(map(str, shape))}xf32>"


class Model:
    def __init__(self) -> None:
        self.lines = ["%zero = arith.constant 0.0 : f32", "%scale = arith.constant 0.125 : f32"]

    def op(self, name: str, text: str, shape: tuple[int, ...]) -> Tensor:
        self.lines.append(f"%{name}{len(self.lines)} = {text}")
        return f"%{name}{len(self.lines) - 1}", shape

    def weight(self, *shape: int) -> Tensor:
        return self.op("w", f"arith.constant dense<0.5> : {type_of(shape)}", shape)

    def outs(self, shape: tuple[int, ...], filled: bool = False) -> str:
        kind = type_of(shape)
        name = self.op("e", f"tensor.empty() : {kind}", shape)[0]
        if filled:
            name = self.op("f", f"linalg.fill ins(%zero : f32) outs({name} : {kind}) -> {kind}", shape)[0]
        return f"outs({name} : {kind})"

    def ins(self, *tensors: Tensor) -> str:
        return f"ins({', '.join(name for name, _ in tensors)} : {', '.join(type_of(s) for _, s in tensors)})"

    def generic(self, body: str, *tensors: Tensor, sums: bool = False) -> Tensor:
        """`body` defines %r from %a and %b. An operand of lower rank is broadcast along the last dim."""
        whole = tensors[0][1]
        shape, dims = whole[:-1] if sums else whole, [f"d{dim}" for dim in range(len(whole))]
        ranks = [*(len(each) for _, each in tensors), len(shape)]
        maps = ", ".join(f"affine_map<({', '.join(dims)}) -> ({', '.join(dims[:rank])})>" for rank in ranks)
        kinds = ", ".join(['"parallel"'] * len(shape) + ['"reduction"'] * sums)
        arguments = ", ".join(f"%{name}: f32" for name in "ab"[: len(tensors)] + "o")
        head = f"linalg.generic {{indexing_maps = [{maps}], iterator_types = [{kinds}]}}"
        region = f"{{\n^bb0({arguments}):\n  %r = {body} : f32\n  linalg.yield %r : f32\n}}"
        return self.op(
            "x", f"{head} {self.ins(*tensors)} {self.outs(shape, sums)} {region} -> {type_of(shape)}", shape
        )

    def matmul(self, a: Tensor, b: Tensor) -> Tensor:
        shape, name = (*a[1][:-1], b[1][-1]), "batch_matmul" if len(a[1]) > 2 else "matmul"
        return self.op(
            "x", f"linalg.{name} {self.ins(a, b)} {self.outs(shape, True)} -> {type_of(shape)}", shape
        )

    def transpose(self, x: Tensor, *order: int) -> Tensor:
        shape = tuple(x[1][dim] for dim in order)
        return self.op(
            "x", f"linalg.transpose {self.ins(x)} {self.outs(shape)} permutation = {list(order)}", shape
        )

    def heads(self, x: Tensor, *order: int) -> Tensor:
        x, shape = self.matmul(x, self.weight(WIDTH, WIDTH)), (TOKENS, HEADS, WIDTH // HEADS)
        types = f"{type_of(x[1])} into {type_of(shape)}"
        split = self.op(
            "x", f"tensor.expand_shape {x[0]} [[0], [1, 2]] output_shape {list(shape)} : {types}", shape
        )
        return self.transpose(split, *order)

    def total(self, x: Tensor) -> Tensor:
        return self.generic("arith.addf %a, %o", x, sums=True)

    def norm(self, x: Tensor) -> Tensor:
        squares = self.total(self.generic("arith.mulf %a, %a", x))
        return self.generic("arith.mulf %a, %b", x, self.generic("math.rsqrt %a", squares))

    def layer(self, x: Tensor) -> Tensor:
        normed = self.norm(x)
        scores = self.matmul(self.heads(normed, 1, 0, 2), self.heads(normed, 1, 2, 0))
        powers = self.generic("math.exp %a", self.generic("arith.mulf %a, %scale", scores))
        shares = self.generic("arith.divf %a, %b", powers, self.total(powers))
        mixed = self.transpose(self.matmul(shares, self.heads(normed, 1, 0, 2)), 1, 0, 2)
        types = f"{type_of(mixed[1])} into {type_of(x[1])}"
        mixed = self.op("x", f"tensor.collapse_shape {mixed[0]} [[0], [1, 2]] : {types}", x[1])
        x = self.generic("arith.addf %a, %b", x, self.matmul(mixed, self.weight(WIDTH, WIDTH)))
        wide = self.generic(
            "arith.maximumf %a, %zero", self.matmul(self.norm(x), self.weight(WIDTH, 4 * WIDTH))
        )
        return self.generic("arith.addf %a, %b", x, self.matmul(wide, self.weight(4 * WIDTH, WIDTH)))


def transformer(layers: int) -> str:
    model = Model()
    x = model.matmul(("%patches", (TOKENS, 256)), model.weight(256, WIDTH))
    for _ in range(layers):
        x = model.layer(x)
    name, shape = model.matmul(model.norm(x), model.weight(WIDTH, 1000))
    body = "\n".join([*model.lines, f"return {name} : {type_of(shape)}"]).replace("\n", "\n  ")
    return (
        f"func.func @transformer(%patches: {type_of((TOKENS, 256))}) -> {type_of(shape)} {{\n  {body}\n}}\n"
    )


if __name__ == "__main__":
    with irscope.open(transformer(12)) as document:
        assert not document.findings, document.findings
        path = sys.argv[1] if sys.argv[1:] else Path(__file__).parents[1] / "docs/overview.png"
        write_graph(path, document.session.program, load_theme("dark"))
