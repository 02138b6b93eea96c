import pytest

import irscope
from irscope.costs.ledger import Ledger
from irscope.driver import hints
from irscope.driver.catalogue import Catalogue
from irscope.ir.addressing import find_op
from irscope.loading.load import load_text
from tests.costs.support import between_unpack_and_pack, function, pad
from tests.driver.support import after
from tests.patterns.fuzz.chains import chain


def hint_at(text, at):
    program = load_text(text).program
    written = program.text()
    hint = hints.find_hint(Catalogue(), program, find_op(program, at))
    assert program.text() == written
    return hint


@pytest.mark.parametrize("at", ["%u", "%p"])
def test_a_pair_cancels_across_an_elementwise_op(at):
    hint = hint_at(between_unpack_and_pack(), at)
    assert hint.title.startswith(f"Cancel {at}")
    assert (hint.cost.moved.static, dict(hint.cost.ops)) == (-512, {"pack": -1, "unpack": -1})
    assert Ledger(after(between_unpack_and_pack(), *hint.steps)).stats().moved_bytes == 0


def test_the_op_in_the_way_is_named_with_its_refusal():
    hint = hint_at(between_unpack_and_pack(rows=7), "%p")
    first = hint.obstacles[0]
    assert (hint.steps, hint.is_cut_short) == ((), False)
    assert (first.op, first.line, first.pattern) == ("%n", 4, "swap-pack-of-generic")
    assert "7 is not a multiple of 4" in first.reason


def test_an_op_that_can_be_passed_is_not_in_the_way():
    first = hint_at(between_unpack_and_pack(tiles="2, 4", packed="4x2x2x4"), "%p").obstacles[0]
    assert (first.name, first.pattern) == ("linalg.unpack", "fold-pack-of-unpack")
    assert first.steps == ("swap-pack-of-generic %p",)


def test_reshapes_cancel_though_they_move_nothing():
    text = function(
        "%x: tensor<2x3xf32>",
        "%c = tensor.collapse_shape %x [[0, 1]] : tensor<2x3xf32> into tensor<6xf32>",
        "%e = tensor.expand_shape %c [[0, 1]] output_shape [2, 3] : tensor<6xf32> into tensor<2x3xf32>",
        '"my.use"(%e) : (tensor<2x3xf32>) -> ()',
    )
    assert hint_at(text, "%c").steps == hint_at(text, "%e").steps == ("fold-expand-of-collapse %e",)


def test_dynamic_pads_merge_and_a_lowering_is_no_gain():
    lines = (
        pad("?", "?", "%n"),
        pad("?", "?", "1", name="%q", of="%p"),
        '"my.use"(%q) : (tensor<?xf32>) -> ()',
    )
    text = function("%x: tensor<?xf32>, %v: f32, %n: index", *lines)
    hint = hint_at(text, "%q")
    assert (hint.steps, hint.cost.moved.formula) == (("merge-pads %q",), "-%n * 4 - dim(%x, 0) * 4")
    assert hint_at(after(text, *hint.steps).text(), "%q").steps == ()


def test_work_is_not_moved_into_a_loop():
    lines = pad("30", "32", "2"), "affine.for %k = 0 to TRIPS {", pad("32", "33", "1", name="%q", of="%p")
    text = function("%x: tensor<30xf32>, %v: f32", *lines, '"my.use"(%q) : (tensor<33xf32>) -> ()', "}")
    assert hint_at(text.replace("TRIPS", "9"), "%q").steps == ("merge-pads %q",)
    sliced = function(
        "%x: tensor<30xf32>, %v: f32",
        *lines[:2],
        "%s = tensor.extract_slice %p[24] [8] [1] : tensor<32xf32> to tensor<8xf32>",
        *('"my.use"(%s) : (tensor<8xf32>) -> ()', "}"),
    )
    assert hint_at(sliced.replace("TRIPS", "2"), "%p").steps == ("swap-slice-of-pad %s",)
    assert hint_at(sliced.replace("TRIPS", "9"), "%p").steps == ()


def test_a_search_that_reaches_its_limit_says_so(monkeypatch):
    monkeypatch.setattr(hints, "MOST_PROGRAMS", 1)
    hint = hint_at(between_unpack_and_pack(tiles="2, 4", packed="4x2x2x4"), "%p")
    assert hint.is_cut_short
    assert "among the first" in hint.title


def test_the_steps_of_every_hint_give_what_it_promised(monkeypatch):
    monkeypatch.setattr(hints, "MOST_PROGRAMS", 20)
    catalogue, found = Catalogue(), 0
    for seed in range(60):
        program = load_text(text := chain(seed)).program
        before = Ledger(program).stats()
        for cost in before.costs:
            if (hint := hints.find_hint(catalogue, program, program.ops[cost.op])).steps:
                moved = Ledger(after(text, *hint.steps)).stats().moved_bytes
                assert moved - before.moved_bytes == hint.cost.moved.static, (seed, hint)
                found += 1
    assert found > 15


def test_a_hint_is_one_move_from_python():
    with irscope.open(text := between_unpack_and_pack()) as document:
        steps = document.apply_hint(document.hint("%p"))
        assert {step.values.verdict for step in steps} == {"same"}
        assert document.stats().moved_bytes == 0
        document.undo()
        assert (document.text, document.stats().moved_bytes) == (text, 512)
        with pytest.raises(irscope.StepRefused, match=r"%n is linalg\.map"):
            document.hint("%n")
