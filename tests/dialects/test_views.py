from pathlib import Path

import pytest
from msgspec.structs import replace

from irscope.bindings.parse import is_registered
from irscope.dialects import linalg, tensor
from irscope.dialects.registry import DECLARED, declaration_of
from irscope.dialects.roles import short_roles
from irscope.dialects.view import Attribute, OpView
from irscope.loading.load import load_text

TESTS = Path(__file__).parents[1]


@pytest.fixture(scope="module")
def declared_ops():
    """Of valid IR, each with its program."""
    files = [*sorted((TESTS / "interpreter").glob("*.mlir")), TESTS / "diagnostics" / "valid.mlir"]
    programs = [load_text(file.read_text().replace("// -----", "")).program for file in files]
    ops = [(program, op) for program in programs for op in program.walk()]
    return [(program, op) for program, op in ops if op.operands and declaration_of(op) is not OpView]


def test_every_declared_name_is_one_of_mlirs():
    assert [name for name in DECLARED if "*" not in name and not is_registered(name)] == []


def test_valid_ops_fit_their_declarations(declared_ops):
    assert len({op.name for _, op in declared_ops}) > 60
    for _, op in declared_ops:
        view = declaration_of(op)(op, op.operands)
        assert view.is_well_formed, op.name
        for name in dir(view):
            if isinstance(vars(type(view)).get(name), Attribute):
                assert getattr(view, name) is not None


def test_an_op_with_an_operand_too_few_or_too_many_has_a_role_for_each(declared_ops):
    for program, op in declared_ops:
        for operands in (op.operands[:-1], op.operands + op.operands[:1], ()):
            assert len(short_roles(program, replace(op, operands=operands))) == len(operands)


def test_a_view_takes_anything_that_stands_for_the_operands():
    program = load_text("""
    func.func @f(%x: tensor<?x8xf32>, %d: tensor<?x2x?x4xf32>, %n: index, %z: f32) {
      %p = linalg.pack %x padding_value(%z : f32) inner_dims_pos = [0, 1] inner_tiles = [%n, 4] into %d
        : tensor<?x8xf32> -> tensor<?x2x?x4xf32>
      %u = linalg.unpack %p inner_dims_pos = [0, 1] inner_tiles = [%n, 4] into %x
        : tensor<?x2x?x4xf32> -> tensor<?x8xf32>
      %s = tensor.extract_slice %x[%n, 0] [1, 8] [1, 1] : tensor<?x8xf32> to tensor<8xf32>
      return
    }""").program
    pack, unpack, window, _ = program.children(program.functions()[0])
    for op, padding in ((pack, "%z"), (unpack, None)):
        view = linalg.Pack(op, [value.name for value in program.operands(op)])
        assert (view.padding_value, view.inner_tiles.static) == (padding, (None, 4))
        assert view.inner_tiles.merged(str.upper) == ("%N", 4)
    assert tensor.ExtractSlice(window, window.operand_types).offsets.merged(str) == ("index", 0)
    assert tensor.ExtractSlice(window, window.operands).kept_dims == [1]
