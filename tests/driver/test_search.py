import random
import re
from pathlib import Path

import pytest

from irscope.driver.catalogue import Catalogue
from irscope.driver.search import matches, next_match, offers_at
from irscope.driver.step import take_step
from irscope.ir.addressing import find_op
from irscope.jobs.reading import read
from irscope.loading.load import load_text
from irscope.rewrite.pattern import Pattern
from tests.patterns.fuzz.chains import chain

CATALOGUE = Catalogue()
PAD = """%{name} = tensor.pad {source} low[1] high[0] {{
  ^bb0(%i: index):
    tensor.yield {value} : f32
  }} : tensor<{size}xf32> to tensor<{padded}xf32>"""


def pad(name, source, value="%v", size=4):
    return PAD.format(name=name, source=source, value=value, size=size, padded=size + 1)


def function(*lines, name="f"):
    return f"func.func @{name}(%x: tensor<4xf32>, %v: f32, %w: f32, %c: i1) {{\n" + "\n".join(lines) + "\n}\n"


def kept(name, size=5):
    return f"%kept_{name} = util.optimization_barrier %{name} : tensor<{size}xf32>"


def assert_search_agrees_with_each_op(text):
    loaded = read(text, "case", None, None)
    program, written = loaded.program, [op for op in loaded.program.walk() if op.text]
    offers = [offer for op in written for offer in offers_at(CATALOGUE, program, op) if offer.applies]
    found = list(matches(CATALOGUE, program, findings=loaded.findings))
    assert sorted(offer.step for offer in found) == sorted(offer.step for offer in offers)
    assert [offer.op for offer in found] == [offer.op for offer in offers]
    return {offer.step for offer in found}


def test_a_search_skips_no_mend(cases):
    for text in map(Path.read_bytes, (cases / "broken").iterdir()):
        assert_search_agrees_with_each_op(text)


def test_a_search_tells_near_copies_apart():
    """Each function is the one before it after one more step."""
    versions, rng = [], random.Random(0)
    for seed in range(25):
        program = load_text(chain(seed)).program
        for number in range(6):
            versions.append(re.sub(r"func\.func @\w+", rf"\g<0>_{seed}_{number}", program.text()))
            if offers := list(matches(CATALOGUE, program)):
                program.apply(take_step(CATALOGUE, program, rng.choice(offers).step).change)
    assert len(assert_search_agrees_with_each_op("".join(versions))) > 100


def test_ops_that_differ_only_in_which_values_they_share():
    functions = [
        function(pad("a", "%x"), pad("b", "%a", value, 5), kept("b", 6), "return", name=name)
        for name, value in (("alike", "%v"), ("unlike", "%w"), ("again", "%v"))
    ]
    steps = assert_search_agrees_with_each_op("".join(functions))
    assert {step for step in steps if "merge" in step} == {"merge-pads @alike %b", "merge-pads @again %b"}


def test_ops_that_differ_only_in_where_another_user_stands():
    negated = "%n = linalg.map { arith.negf } ins(%x : tensor<4xf32>) outs(%x : tensor<4xf32>)"
    root = "%e = tensor.expand_shape %n [[0, 1]] output_shape [2, 2] : tensor<4xf32> into tensor<2x2xf32>"
    orders = {"after": (root, kept("n", 4)), "before": (kept("n", 4), root), "again": (root, kept("n", 4))}
    text = "".join(function(negated, *lines, "return", name=name) for name, lines in orders.items())
    steps = {step for step in assert_search_agrees_with_each_op(text) if step.startswith("swap")}
    assert steps == {"swap-expand-of-generic @after %e", "swap-expand-of-generic @again %e"}


def test_repeated_layers_are_matched_once(monkeypatch):
    tried, match = [], Pattern.match
    monkeypatch.setattr(Pattern, "match", lambda *arguments: tried.append(1) or match(*arguments))

    def cost(layers):
        lines = [line for n in range(layers) for line in (pad(f"p{n}", "%x"), kept(f"p{n}"))]
        program = load_text(function(*lines, "return")).program
        tried.clear()
        assert len(list(matches(CATALOGUE, program, names=["lower-pad", "merge-pads"]))) == layers
        return len(tried)

    assert cost(2) == cost(50)


def stops(program, count, backwards=False):
    op, steps = program.root, []
    for _ in range(count):
        offer = next_match(CATALOGUE, program, op, backwards)
        op = program.ops[offer.op]
        steps.append(offer.step)
    return steps


def test_next_match_goes_round_in_both_directions():
    text = function(
        pad("a", "%x"),
        "scf.if %c {",
        pad("b", "%x"),
        "} else {",
        pad("d", "%x"),
        "}",
        "cf.br ^next\n^next:",
        pad("e", "%x"),
        "return",
    )
    program = load_text(text + "func.func private @empty()\n").program
    assert stops(program, 5) == [f"lower-pad %{name}" for name in "abdea"]
    assert stops(program, 5, backwards=True) == [f"lower-pad %{name}" for name in "edbae"]


@pytest.mark.parametrize("backwards", [False, True])
def test_clean_ups_in_the_input_come_last(backwards):
    unused = [f"%{name} = arith.constant 7 : index" for name in ("first", "last")]
    program = load_text(function(unused[0], pad("a", "%x"), kept("a"), unused[1], "return")).program
    assert stops(program, 2, backwards) == ["lower-pad %a"] * 2
    program.apply(take_step(CATALOGUE, program, "lower-pad").change)
    assert sorted(stops(program, 2, backwards)) == ["remove-dead-op %first", "remove-dead-op %last"]


def test_a_clean_up_at_an_op_that_a_step_wrote_is_a_stop():
    text = function(
        "%s = tensor.cast %x : tensor<4xf32> to tensor<*xf32>",
        "%t = tensor.cast %s : tensor<*xf32> to tensor<?xf32>",
        pad("a", "%x"),
        "return",
    )
    program = load_text(text).program
    assert stops(program, 1) == ["lower-pad %a"]
    program.apply(take_step(CATALOGUE, program, "merge-casts %t").change)
    assert stops(program, 2) == ["remove-dead-op %t", "lower-pad %a"]


def test_no_match_anywhere():
    program = load_text(function("return")).program
    start = find_op(program, "@f")
    assert [next_match(CATALOGUE, program, start, backwards) for backwards in (False, True)] == [None, None]
