"""The element maps and the evaluator were written apart, so each checks the other."""

import random

import numpy as np
import pytest

from irscope.elements.chain import element_chain
from irscope.loading.load import load_text
from tests.interpreter.support import run_function


def gathered(chain, source):
    shape = chain.stages[-1].shape
    origins = (chain.trail(len(chain.moves), index)[0] for index in np.ndindex(shape))
    return np.reshape([-1 if origin is None else source[origin] for origin in origins], shape)


def assert_agree(program, op, chosen=None):
    chain = element_chain(program, op, chosen)
    shape = chain.stages[0].shape
    source = np.arange(np.prod(shape), dtype=np.float32).reshape(shape)
    (result,) = run_function(program, program.function_of(op), [source], chain.free_sizes.get("vscale", 1))
    assert result.values.tolist() == gathered(chain, source).tolist()


@pytest.mark.parametrize("name", ["pack", "lowered", "deep"])
def test_static_chains(moves, name):
    assert_agree(*moves(name))


@pytest.mark.parametrize(("rows", "columns", "vscale"), [(1, 1, 1), (4, 8, 2), (5, 13, 3)])
def test_a_scalable_pack(moves, rows, columns, vscale):
    assert_agree(*moves("dynamic"), {"%x dim 0": rows, "%x dim 1": columns, "vscale": vscale})


def tensor(shape):
    return f"tensor<{'x'.join(map(str, shape))}xf32>"


def test_random_packs_unpacked_with_another_tiling():
    draw = random.Random(3)
    for _ in range(40):
        plain = [draw.randint(1, 5) for _ in range(draw.randint(1, 3))]
        order = draw.sample(range(len(plain)), len(plain))
        tiles = {dim: draw.randint(1, 4) for dim in draw.sample(order, draw.randint(1, len(plain)))}
        counts = [-(-size // tiles.get(dim, 1)) for dim, size in enumerate(plain)]
        packed = [counts[dim] for dim in order] + list(tiles.values())
        other_order = draw.sample(order, len(order))
        other_tiles = dict(zip(draw.sample(order, len(tiles)), tiles.values()))
        unpacked = [packed[other_order.index(dim)] * other_tiles.get(dim, 1) for dim in range(len(plain))]
        unpacked = [size - draw.randrange(other_tiles.get(dim, 1)) for dim, size in enumerate(unpacked)]
        program = load_text(f"""func.func @f(%x: {tensor(plain)}) -> {tensor(unpacked)} {{
  %v = arith.constant -1.0 : f32
  %d = tensor.empty() : {tensor(packed)}
  %p = linalg.pack %x padding_value(%v : f32) outer_dims_perm = {order} inner_dims_pos = {list(tiles)} inner_tiles = {list(tiles.values())} into %d : {tensor(plain)} -> {tensor(packed)}
  %e = tensor.empty() : {tensor(unpacked)}
  %r = linalg.unpack %p outer_dims_perm = {other_order} inner_dims_pos = {list(other_tiles)} inner_tiles = {list(tiles.values())} into %e : {tensor(packed)} -> {tensor(unpacked)}
  return %r : {tensor(unpacked)}
}}
""").program
        assert_agree(program, program.ops[program.values_named("%r")[0].op])
