"""CPU time to draw a whole program as SVG, and one neighbourhood in cells, on awkward shapes.

Usage: python -m benchmarks.drawing [FILE.mlir]...
"""

import random
import sys
from functools import partial
from pathlib import Path
from statistics import median
from time import process_time

from irscope.graph.layout.fitting import fitted
from irscope.graph.render.cells import painted
from irscope.graph.render.svg import graph_svg
from irscope.graph.scene.network import untangled
from irscope.graph.scene.overlay import Overlay
from irscope.graph.scene.selection import folding_around, neighbourhood
from irscope.ir.ops import NONE
from irscope.loading.load import load_text
from irscope.support.theme import load_theme

SMALLEST_PANE = (34, 12)
"""On a screen of 80 by 24, where fitting takes the most layouts."""


def function(lines, name="f"):
    return f"func.func @{name}(%x: f32, %c: i1) {{\n" + "\n".join(lines) + "\nreturn\n}\n"


def tangle(size):
    rng, names = random.Random(0), ["%x"]
    for index in range(size):
        yield f"%v{index} = arith.addf {rng.choice(names[-3:])}, {rng.choice(names[-50:])} : f32"
        names.append(f"%v{index}")


def shapes():
    yield "20 ops", function(tangle(18))
    yield "2,000 tangled ops", function(tangle(2000))
    yield "5,000 users", function(f"%u{i} = math.exp %x : f32" for i in range(5000))
    producers = [f"%u{i} = math.exp %x : f32" for i in range(1000)]
    operands = ", ".join(f"%u{i}" for i in range(1000))
    yield "1,000 operands", function([*producers, f"tensor.from_elements {operands} : tensor<1000xf32>"])
    yield "2,000 functions", "".join(function(tangle(3), f"f{i}") for i in range(2000))
    blocks = (f"cf.cond_br %c, ^b{i}, ^b{min(i + 3, 1999)}\n^b{i}:" for i in range(2000))
    yield "2,000 blocks", function(blocks)
    yield "150 nested regions", function(["scf.if %c {"] * 150 + ["math.exp %x : f32"] + ["}"] * 150)


def milliseconds(work, *arguments):
    start = process_time()
    work(*arguments)
    return 1000 * (process_time() - start)


def move_to(program, overlay, op):
    scene = untangled(neighbourhood(folding_around(program, overlay, op)))
    painted(fitted(scene, SMALLEST_PANE, origin=NONE, keep_all=False))


def main():
    theme = load_theme("dark")
    graph_svg(load_text(function([])).program, theme)
    print(f"{'ms':24}{'ops':>8}{'flat SVG':>12}{'overview':>12}{'median move':>14}{'worst move':>13}")
    for name, text in [*shapes(), *((Path(path).stem, Path(path).read_text()) for path in sys.argv[1:])]:
        program = load_text(text).program
        ops = [op for op in program.walk() if op.text]
        overlay, visited = Overlay(program), ops[:3] + random.Random(0).choices(ops, k=40)
        moves = [milliseconds(move_to, program, overlay, op) for op in visited]
        whole = milliseconds(partial(graph_svg, flat=True), program, theme)
        overview = milliseconds(graph_svg, program, theme)
        print(
            f"{name:24}{len(ops):8,}{whole:12.0f}{overview:12.0f}{median(moves):14.1f}{max(moves):13.1f}",
            flush=True,
        )


if __name__ == "__main__":
    main()
