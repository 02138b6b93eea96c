"""A lowering keeps the shapes that the view gave the op."""

import pytest

from irscope.elements.chain import element_chain
from irscope.elements.move import moves_elements
from tests.session.support import open_text

CASES = [
    # The plain shape, the dims and their tiles, the packed shape, and the sizes to try.
    ("5", "[0]", "[%n]", "?x?", [{"%n": 1}, {"%n": 9}]),
    ("5", "[0]", "[%scaled]", "?x?", [{"vscale": 2}]),
    ("4090", "[0]", "[%scaled]", "?x?", [{"vscale": 16}]),
    ("?", "[0]", "[4]", "?x4", [{"%x dim 0": 1}, {"%x dim 0": 8}, {"%x dim 0": 41}]),
    ("?x?", "[1]", "[4]", "?x?x4", [{"%x dim 0": 2}]),
    ("?x?", "[1, 0]", "[%n, 3]", "?x?x?x3", [{"%x dim 0": 30, "%x dim 1": 50}]),
]


@pytest.mark.parametrize("kind", ["pack", "unpack"])
def test_the_source_and_the_result_keep_their_shapes(kind):
    text = ""
    for number, (plain, dims, tiles, packed, _) in enumerate(CASES):
        source, dest = (f"tensor<{shape}xf32>" for shape in (plain, packed)[:: 1 if kind == "pack" else -1])
        text += f"""func.func @f{number}(%x: {source}, %v: f32, %n: index, %dest: {dest}) -> {dest} {{
  %c4 = arith.constant 4 : index
  %vscale = vector.vscale
  %scaled = arith.muli %vscale, %c4 : index
  %t = linalg.{kind} %x {"padding_value(%v : f32)" * (kind == "pack")} inner_dims_pos = {dims}
      inner_tiles = {tiles} into %dest : {source} -> {dest}
  return %t : {dest}
}}
"""

    def ends(number, chosen):
        program = session.program
        op = [op for op in program.children(program.functions()[number]) if moves_elements(op)][-1]
        chain = element_chain(program, op, chosen)
        return chain.stages[0].shape, chain.stages[-1].shape, kind == "pack" and chain.free_sizes

    with open_text(text) as session:
        for number, case in enumerate(CASES):
            if kind == "unpack" and "%scaled" in case[2]:
                continue  # Once lowered, nothing ties its source's tiles to vscale.
            choices = [{}, *case[-1]] if kind == "pack" else [{}]
            before = [ends(number, chosen) for chosen in choices]
            session.apply(f"lower-{kind} @f{number}")
            assert [ends(number, chosen) for chosen in choices] == before, case
