"""Work that is handed to a fill, a loop or a store must not look like a saving."""

import pytest

import irscope
from irscope.costs.delta import cost_of_change
from irscope.history.tree import Step
from tests.costs.support import function, pad

T = "tensor<4x8xf32>"
COPY = "linalg.copy ins(%a : memref<{0}>) outs(%b : memref<{0}>)"


def cost_of_edit(before, after):
    with irscope.open(before) as document:
        session = document.session
        session.ledger.stats()
        session.add_text_step(Step("edit"), after.encode())
        cost = cost_of_change(session.program, session.change)
        assert session.ledger.stats().moved_bytes == irscope.stats(after).moved_bytes
        assert cost.moved.static == irscope.stats(after).moved_bytes - irscope.stats(before).moved_bytes
        return cost


def test_a_lowered_pad_moves_what_the_pad_did():
    with irscope.open(
        function("%x: tensor<3xf32>, %v: f32", pad("3", "8", "5"), '"a.use"(%p) : (tensor<8xf32>) -> ()')
    ) as document:
        cost = document.apply("lower-pad").cost
        assert (document.stats().moved_bytes, cost.sign, cost.brief, cost.filled.static) == (32, 0, "", 32)


def test_an_inserted_slice_is_counted_again_when_its_dest_stops_being_a_fill():
    def inserted(dest):
        insertion = f"%r = tensor.insert_slice %x into %d[0, 0] [1, 8] [1, 1] : tensor<8xf32> into {T}"
        return function("%x: tensor<8xf32>, %v: f32", f"%d = {dest} : {T}", insertion)

    assert cost_of_edit(inserted("tensor.splat %v"), inserted("tensor.empty()")).moved.static == 32 - 128


@pytest.mark.parametrize(
    ("loop", "doubt"),
    [
        (
            "affine.for %i = 0 to 8 { %s = affine.load %x[%i] : memref<8xf32>\naffine.store %s, %y[%i] : memref<8xf32> }",
            "stores",
        ),
        (f"affine.for %i = 0 to 4 {{\n{COPY.format('2xf32')}\n}}", "loop"),
    ],
)
def test_a_copy_that_becomes_a_loop_is_no_saving(loop, doubt):
    arguments = "%x: memref<8xf32>, %y: memref<8xf32>, %a: memref<2xf32>, %b: memref<2xf32>"
    whole = function(arguments, "memref.copy %x, %y : memref<8xf32> to memref<8xf32>")
    cost = cost_of_edit(whole, function(arguments, loop))
    assert (cost.sign, cost.brief) == (0, "±? B") and doubt in str(cost)


def test_a_pack_that_becomes_a_second_fill_is_cancelled_and_saves_nothing():
    packed = "tensor<2x8x2xf32>"
    text = function(
        f"%v: f32, %e: {T}, %d: {packed}",
        f"%f = linalg.fill ins(%v : f32) outs(%e : {T}) -> {T}",
        f"%p = linalg.pack %f inner_dims_pos = [0] inner_tiles = [2] into %d : {T} -> {packed}",
        f'"a.use"(%f, %p) : ({T}, {packed}) -> ()',
    )
    with irscope.open(text) as document:
        hint = document.hint("%p")
    assert hint.title.startswith("Cancel") and (hint.cost.filled.static, hint.cost.sign) == (128, 0)
