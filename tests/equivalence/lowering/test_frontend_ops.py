"""Holds the lowered values against IREE's runtime, and the element maps against those values."""

import time
from functools import cache
from pathlib import Path

import numpy as np
import pytest
from iree.compiler.tools import compile_file

from irscope.captions.registry import caption_of
from irscope.costs.movement import movement_of
from irscope.elements.chain import NoElements, element_chain
from irscope.elements.move import moves_elements
from irscope.equivalence.entries import entry_of
from irscope.equivalence.lowering.inline import inlined
from irscope.equivalence.lowering.pipelines import lowerings
from irscope.equivalence.lowering.verdict import side_of
from irscope.loading.load import load_text
from tests.interpreter.support import run_function
from tests.interpreter.test_independent import assert_agrees, run_on_iree

HERE = Path(__file__).parent
DIALECTS = ["stablehlo", "tosa", "torch"]


@cache
def program_of(dialect):
    return load_text((HERE / f"{dialect}.mlir").read_text()).program


def lowered(program):
    entry, isolated = side_of(entry_of(program, program.functions()[0]))
    found = lowerings({each.text: program.ops[key] for key, each in isolated.items()}, time.monotonic() + 60)
    entry = inlined(entry, isolated, found)
    return entry.program, entry.owner


def op_named(program, name):
    return program.ops[program.values_named(name)[0].op]


@pytest.mark.parametrize("dialect", DIALECTS)
def test_values_agree_with_iree(dialect, tmp_path):
    module = tmp_path / "module.vmfb"
    module.write_bytes(compile_file(str(HERE / f"{dialect}.mlir"), target_backends=["vmvx"]))
    program, function = lowered(program_of(dialect))
    assert_agrees(program, function, run_on_iree(module, function, tmp_path))


@pytest.mark.parametrize(("dialect", "count"), [("stablehlo", 7), ("tosa", 4), ("torch", 8)])
def test_element_maps_agree_with_the_values(dialect, count):
    program, source = program_of(dialect), np.arange(24, dtype=np.float32).reshape(4, 6)
    function = program.functions()[0]
    results = run_function(*lowered(program), [source])
    values = dict(zip(program.children(function)[-1].operands, (each.values for each in results)))
    values[function.blocks[0].arguments[0].id] = source
    ops = list(filter(moves_elements, program.children(function)))
    assert len(ops) == count
    for op in ops:
        chain = element_chain(program, op)
        move, old, new = chain.moves[chain.selected], values[op.operands[0]], values[op.result.id]
        assert move.result == new.shape
        for index in np.ndindex(new.shape):
            assert new[index] == (-9 if move.back(index) is None else old[move.back(index)]), op.label
        for index in np.ndindex(old.shape):
            place = move.forward(index)
            assert old[index] not in new if place is None else new[place] == old[index], op.label
            assert chain.explain(chain.trail(chain.selected, index), chain.selected)


@pytest.mark.parametrize(
    ("dialect", "name", "details"),
    [
        ("stablehlo", "%spread", "dim 0: low 1, high 2, interior 1; dim 1: high 2; with -9, 70% padding"),
        ("stablehlo", "%cut", "dim 0: low -2, high 1, interior 1; dim 1: low -1, high -2; with -9"),
        ("stablehlo", "%part", "[1:3, 1:6:2]"),
        ("stablehlo", "%clamped", "[1:3, 4:6]"),
        ("stablehlo", "%copies", "4x6 → 6x2x4; repeats along dim 1"),
        ("stablehlo", "%twice", "dim 0: 4 + 4"),
        ("tosa", "%padded", "dim 0: low 1, high 2; dim 1: high 1; with -9, 51% padding"),
        ("tosa", "%split", "4x6 → 2x3x4"),
        ("tosa", "%part", "[1:3, 1:4]"),
        ("torch", "%padded", "dim 0: low 2; with -9, 33% padding"),
        ("torch", "%turned", "permutation [2, 0, 1]"),
        ("torch", "%part", "[:, 1::2]"),
        ("torch", "%row", "[-1, :]"),
    ],
)
def test_captions(dialect, name, details):
    program = program_of(dialect)
    said = caption_of(program, op_named(program, name))
    assert ("; ".join(said.details), said.family) == (details, "layout")


@pytest.mark.parametrize(
    ("dialect", "name", "size"),
    [("stablehlo", "%spread", 80), ("tosa", "%padded", 49), ("torch", "%padded", 36)],
)
def test_a_pad_costs_its_bytes(dialect, name, size):
    program = program_of(dialect)
    assert movement_of(program, op_named(program, name))[:3] == ("pad", 4 * size, 4 * (size - 24))


def test_a_dynamic_size_is_carried_through_a_view():
    program = load_text("""func.func @f(%x: !torch.vtensor<[?,?,6],f32>, %list: !torch.list<int>) {
  %c0 = torch.constant.int 0
  %rest = torch.constant.int -1
  %n = torch.aten.size.int %x, %c0 : !torch.vtensor<[?,?,6],f32>, !torch.int -> !torch.int
  %shape = torch.prim.ListConstruct %n, %rest : (!torch.int, !torch.int) -> !torch.list<int>
  %flat = torch.aten.view %x, %shape : !torch.vtensor<[?,?,6],f32>, !torch.list<int> -> !torch.vtensor<[?,?],f32>
  %open = torch.aten.view %x, %list : !torch.vtensor<[?,?,6],f32>, !torch.list<int> -> !torch.vtensor<[?,?],f32>
  return
}""").program
    assert element_chain(program, op_named(program, "%flat"), {"%x dim 0": 3, "%x dim 1": 2}).moves[
        0
    ].result == (3, 12)
    with pytest.raises(NoElements, match="%list is not a constant"):
        element_chain(program, op_named(program, "%open"))
