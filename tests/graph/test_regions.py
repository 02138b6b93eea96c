"""Bodies, effects and long names, as tiling, bufferization and IREE make them."""

import pytest

from irscope.graph.layout.layout import laid_out
from irscope.graph.navigation import Walk, producers, users
from irscope.graph.output import graph_text
from irscope.graph.picture import Picture
from irscope.graph.scene.captions import abridged, short_type
from irscope.graph.scene.overlay import Overlay
from irscope.graph.scene.selection import folding_around
from tests.graph.support import assert_clean, fan, function, op_named, program_of

FORALL = """\
func.func @f(%x: tensor<8xf32>) -> tensor<8xf32> {
  %r = scf.forall (%i) in (8) shared_outs(%out = %x) -> tensor<8xf32> {
    %s = tensor.extract_slice %x[%i] [1] [1] : tensor<8xf32> to tensor<1xf32>
    scf.forall.in_parallel {
      tensor.parallel_insert_slice %s into %out[%i] [1] [1] : tensor<1xf32> into tensor<8xf32>
    }
  }
  return %r : tensor<8xf32>
}
"""
BUFFERS = """\
func.func @f(%m: memref<8xf32>, %n: memref<8xf32>, %x: f32, %c: i1) -> memref<8xf32> {
  linalg.fill ins(%x : f32) outs(%m : memref<8xf32>)
  scf.forall (%i) in (8) {
    %v = memref.load %m[%i] : memref<8xf32>
    %w = math.exp %v : f32
    memref.store %w, %n[%i] : memref<8xf32>
  }
  scf.if %c {
    memref.copy %m, %n : memref<8xf32> to memref<8xf32>
  } else {
    vector.print %x : f32
  }
  memref.dealloc %m : memref<8xf32>
  return %n : memref<8xf32>
}
func.func @g(%m: memref<8xf32>) {
  memref.dealloc %m : memref<8xf32>
  return
}
"""


def named_edges(program, scene, kind):
    return [(program.ops[e.source].name, program.ops[e.target].name) for e in scene.edges if e.kind == kind]


def op_called(program, name):
    return next(op for op in program.walk() if op.name == name)


@pytest.mark.parametrize("at", [None, "tensor.parallel_insert_slice", "scf.forall.in_parallel"])
def test_a_forall_is_joined_to_its_body(at):
    program = program_of(FORALL)
    scene = Picture.of(program, at and op_called(program, at)).scene
    assert ("tensor.parallel_insert_slice", "scf.forall") in named_edges(program, scene, "region")


def test_keys_walk_between_a_forall_and_its_body():
    program = program_of(FORALL)
    insert, loop = op_called(program, "tensor.parallel_insert_slice"), op_named(program, "%r")
    folding = folding_around(program, Overlay(program), insert)
    assert [spot.key for spot in users(folding, insert.id)] == [loop.id]
    assert producers(folding, loop.id)[0].key == insert.id


def test_effects_are_joined_in_order_within_each_function_and_branch():
    program = program_of(BUFFERS)
    scene = Picture.of(program).scene
    assert named_edges(program, scene, "order") == [
        ("linalg.fill", "memref.load"),
        ("memref.load", "memref.store"),
        ("memref.store", "memref.copy"),
        ("memref.store", "vector.print"),
        ("scf.if", "memref.dealloc"),
        ("memref.dealloc", "func.return"),
        ("memref.dealloc", "func.return"),
    ]
    assert_clean(laid_out(scene))


def test_tensor_ops_have_no_order():
    program = program_of(FORALL)
    assert named_edges(program, Picture.of(program).scene, "order") == []


def test_a_load_that_is_used_too_early_is_not_called_a_cycle():
    program = program_of(
        function(
            [
                "%m = memref.alloc() : memref<f32>",
                "memref.store %v, %m[] : memref<f32>",
                "%v = memref.load %m[] : memref<f32>",
            ]
        )
    )
    scene = Picture.of(program).scene
    assert [edge.role for edge in scene.edges if edge.upward] == ["value"]


def test_an_implied_terminator_is_not_drawn_and_a_fill_has_outs():
    text = graph_text(program_of(BUFFERS))
    assert "in_parallel" not in text and "outs" in text


def test_a_body_lies_between_its_op_and_that_ops_operands():
    lines = []
    for index, operand in enumerate(["%x", "%r0", "%r1"]):
        lines += [
            f'%r{index} = "toy.run"({operand}) ({{',
            "^bb0(%a: f32):",
            "%b = arith.addf %a, %a : f32",
            '"toy.store"(%b) : (f32) -> ()',
            '"toy.end"() : () -> ()',
            "}, {",
            '"toy.end"() : () -> ()',
            "}) : (f32) -> f32",
        ]
    program = program_of(function(lines))
    layout = laid_out(Picture.of(program).scene)
    boxes = {box.node.key: box for box in layout.boxes}
    frames = [frame for frame in layout.frames if program.ops[frame.cluster.op].name == "toy.run"]
    assert [frame.title.text for frame in frames[:2]] == ["toy.run %r0 region 0", "toy.run %r0 region 1"]
    for frame in frames:
        op = program.ops[frame.cluster.op]
        operand = program.values[op.operands[0]]
        above = boxes[operand.op if operand.kind == "result" else operand.id]
        assert above.y < frame.y and 0 <= boxes[op.id].y - frame.y - frame.height <= 3


def test_a_long_op_name_loses_its_dialect():
    name = "some_long_dialect.dispatch.tensor.store"
    assert " …dispatch.tensor.store " in graph_text(program_of(function([f'"{name}"(%x) : (f32) -> ()'])))


@pytest.mark.parametrize(
    ("full", "short"),
    [
        ("!iree_tensor_ext.dispatch.tensor<readonly:tensor<9x9x3xf32>>", "!…tensor<readonly:9x9x3xf32>"),
        ("!torch.vtensor<[1,1024,768,768],bf16>", "!…vtensor<[1,1024,768,768],bf16>"),
        ("!hal.buffer_view", "!hal.buffer_view"),
    ],
)
def test_a_long_type_keeps_its_shape(full, short):
    assert short_type(full) == short


def test_a_long_value_name_keeps_its_number():
    assert abridged("%extracted_slice_12", 12) == "%extr…ice_12"


def test_a_move_reads_only_the_users_that_it_passes():
    program = program_of(fan(500))
    overlay, walk = Overlay(program), Walk()
    read, all_users = [], overlay.users
    overlay.users = lambda value: (read.append(user) or user for user in all_users(value))

    def at(name):
        return folding_around(program, overlay, op_named(program, name))

    def name_of(spot):
        return program.ops[spot.key].label

    assert name_of(walk.vertically(at("%u400"), up=True)) == "%hub"
    assert name_of(walk.vertically(at("%hub"), up=False)) == "%u400"
    assert len(read) == 1
    assert name_of(walk.sideways(at("%u400"), 1)) == "%u401"
    assert len(read) == 402
    walk = Walk()
    assert name_of(walk.vertically(at("%hub"), up=False)) == "%u0"
    assert name_of(walk.sideways(at("%u0"), -1)) == "%u499"
