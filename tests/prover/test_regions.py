"""Proofs by regions: what is paired, what is proved once, and what must never be proved."""

import os
import random
import re
import time
from pathlib import Path

import pytest

from irscope.equivalence.check import check
from irscope.equivalence.decide import sides_of
from irscope.equivalence.entries import paired
from irscope.jobs.compare import FilePair
from irscope.loading.load import load_text
from irscope.prover.outcome import Proved
from irscope.prover.regions.compose import prove_by_regions
from tests.equivalence.support import edited, optimised

T, PADDED, SPLIT, PACKED = (f"tensor<{shape}xi32>" for shape in ("3x4", "4x4", "2x2x4", "2x4x2"))
MAPS = 'indexing_maps = [#id, #id, #id], iterator_types = ["parallel", "parallel", "parallel"]'


def packed(name, source, is_lowered):
    start = f"%e{name} = tensor.empty() : {PACKED}\n"
    if not is_lowered:
        return f"""{start}%{name} = linalg.pack {source} padding_value(%one : i32) inner_dims_pos = [0] inner_tiles = [2] into %e{name} : {T} -> {PACKED}"""
    return f"""{start}%p{name} = tensor.pad {source} low[0, 0] high[1, 0] {{
        ^bb0(%i: index, %j: index):
          tensor.yield %one : i32
        }} : {T} to {PADDED}
        %s{name} = tensor.expand_shape %p{name} [[0, 1], [2]] output_shape [2, 2, 4] : {PADDED} into {SPLIT}
        %{name} = linalg.transpose ins(%s{name} : {SPLIT}) outs(%e{name} : {PACKED}) permutation = [0, 2, 1]"""


def layer(n, is_lowered):
    """Its slice keeps the padding, so that a wrong padding value shows."""
    return f"""{packed(f"a{n}", f"%x{n}", is_lowered)}
        {packed(f"b{n}", f"%w{n % 2}", is_lowered)}
        %g{n} = linalg.generic {{{MAPS}}} ins(%a{n}, %b{n} : {PACKED}, {PACKED}) outs(%ea{n} : {PACKED}) {{
        ^bb0(%l: i32, %r: i32, %o: i32):
          %m = arith.muli %l, %three : i32
          %d = arith.subi %m, %r : i32
          linalg.yield %d : i32
        }} -> {PACKED}
        %c{n} = tensor.collapse_shape %g{n} [[0], [1, 2]] : {PACKED} into tensor<2x8xi32>
        %f{n} = tensor.collapse_shape %c{n} [[0, 1]] : tensor<2x8xi32> into tensor<16xi32>
        %h{n} = tensor.extract_slice %f{n}[2] [12] [1] : tensor<16xi32> to tensor<12xi32>
        %x{n + 1} = tensor.expand_shape %h{n} [[0, 1]] output_shape [3, 4] : tensor<12xi32> into {T}
        """


def model(layers, is_lowered=False):
    return f"""#id = affine_map<(a, b, c) -> (a, b, c)>
      func.func @model(%x0: {T}, %w0: {T}, %w1: {T}) -> {T} {{
        %one = arith.constant 1 : i32
        %three = arith.constant 3 : i32
        {"".join(layer(n, is_lowered) for n in range(layers))}
        return %x{layers} : {T}
      }}"""


def entries(before, after):
    loaded = load_text(before), load_text(after)
    assert all(each.verified for each in loaded)
    (pair,) = paired(*(each.program for each in loaded)).pairs
    return pair


def composed(before, after, **options):
    return prove_by_regions(*sides_of(*entries(before, after)), 60, **options)


def is_proved(before, after, **options):
    return isinstance(composed(before, after, **options).outcome, Proved)


def verdict_of(before, after):
    pair = FilePair((before.encode(), "before.mlir"), (after.encode(), "after.mlir"), None)
    pair.read(None)
    return pair.verdict()


def test_alike_regions_are_proved_once():
    found = composed(model(6), optimised(model(6, is_lowered=True)))
    assert found.outcome == Proved() and found.regions == 8 and found.proofs == 2


MUTATIONS = (
    (r"yield %one", "yield %three"),
    (r"low\[0, 0\] high\[1, 0\]", "low[1, 0] high[0, 0]"),
    (r"%l, %three", "%l, %one"),
    (r"%m, %r", "%r, %m"),
    (r"pad %w0", "pad %w1"),
    (r"pad %x\d", "pad %x0"),
    (r"pad %x\d", "pad %w1"),
    (r"ins\((%a\d), (%b\d)", r"ins(\2, \1"),
    (r"(ins\(%a\d), %b\d", r"\1, %b0"),
    (r"\[2\] \[12\]", "[3] [12]"),
    (r"permutation = \[0, 2, 1\]", "permutation = [1, 2, 0]"),
    (r"return %x\d", "return %x3"),
    (r"constant 1 :", "constant 2 :"),
)


def mutated(text, chance):
    for pattern, replacement in chance.sample(MUTATIONS, chance.choice([1, 1, 2])):
        found = chance.choice(list(re.finditer(pattern, text)))
        text = text[: found.start()] + found.expand(replacement) + text[found.end() :]
    return text


def test_what_the_evaluator_finds_different_is_never_proved():
    before, differing = model(4), 0
    for seed in range(24):
        after = mutated(model(4, is_lowered=True), random.Random(seed))
        if check(*entries(before, after), {}, time.monotonic() + 60).verdict == "different":
            differing += 1
            assert not is_proved(before, after), seed
    assert differing > 15


def test_compare_proves_a_model_and_finds_one_changed_op():
    before, after = model(9), model(9, is_lowered=True)
    assert verdict_of(before, after).kind == "proved"
    head, _, tail = after.rpartition("yield %one")
    wrong = verdict_of(before, f"{head}yield %three{tail}")
    assert wrong.kind == "different" and "The first op that is not proved" in wrong.explanation


def test_a_region_that_differs_where_nothing_shows_it_is_only_run():
    ending = f"""%start = arith.constant 0 : index
        %end = arith.constant 1 : index
        %none = scf.for %i = %start to %end step %end iter_args(%x = %x9) -> {T} {{
          %zeros = arith.subi %x, %x : {T}
          scf.yield %zeros : {T}
        }}
        return %none"""
    before = edited(model(9), "return %x9", ending)
    found = verdict_of(before, before.replace("padding_value(%one", "padding_value(%three", 1))
    assert found.kind == "same" and "The proof by regions stopped at" in found.explanation


def function(body, arguments="%a: i32, %b: i32, %c: i1, %n: index, %m: memref<i32>"):
    return f"""func.func private @other(i32) -> i32
      func.func @f({arguments}) -> i32 {{
      %c0 = arith.constant 0 : index
      %c1 = arith.constant 1 : index
      {body}
      return %r : i32
    }}"""


DIVIDE, ASSERT = "%r = arith.divui %a, %b : i32", 'cf.assert %c, "checked"'
STORE, LOAD = "memref.store %a, %m[] : memref<i32>", "%r = memref.load %m[] : memref<i32>"
UNUSED = "%u = arith.divui %a, %b : i32"


def loop(body):
    return f"""%r = scf.for %i = %c0 to %n step %c1 iter_args(%s = %a) -> i32 {{
        {body}
        scf.yield %t : i32
      }}"""


ADD = "%t = arith.addi %s, %b : i32"
NOT_REFINEMENTS = {
    "a division moves above an assertion": (f"{ASSERT}\n{DIVIDE}", f"{DIVIDE}\n{ASSERT}"),
    "a rewritten division moves above an assertion": (
        f"{ASSERT}\n{DIVIDE}",
        f"%same = arith.ori %b, %b : i32\n%r = arith.divui %a, %same : i32\n{ASSERT}",
    ),
    "an assertion goes": (f"{ASSERT}\n{DIVIDE}", DIVIDE),
    "a load moves above a store": (f"{STORE}\n{LOAD}", f"{LOAD}\n{STORE}"),
    "two loads merge across a store": (
        f"%v = memref.load %m[] : memref<i32>\n{STORE}\n{LOAD}",
        f"{LOAD}\n{STORE}\n%v = memref.load %m[] : memref<i32>",
    ),
    "an unused division appears": (LOAD, f"{UNUSED}\n{LOAD}"),
    "a division leaves a loop upwards": (loop(f"{UNUSED}\n{ADD}"), f"{UNUSED}\n{loop(ADD)}"),
    "a division leaves a loop downwards": (loop(f"{UNUSED}\n{ADD}"), f"{loop(ADD)}\n{UNUSED}"),
    "a division changes branches": (
        f"scf.if %c {{\n{UNUSED}\n}} else {{\nscf.yield\n}}\n{LOAD}",
        f"scf.if %c {{\nscf.yield\n}} else {{\n{UNUSED}\n}}\n{LOAD}",
    ),
    "a loop's argument is taken for its start": (loop(ADD), loop(ADD.replace("%s", "%a"))),
    "a loop starts later": (loop(ADD), loop(ADD).replace("%c0 to", "%c1 to")),
    "a callee may have changed": ("%r = call @other(%a) : (i32) -> i32",) * 2,
}


@pytest.mark.parametrize("name", NOT_REFINEMENTS)
def test_effects_and_control_flow_keep_their_order(name):
    assert not is_proved(*map(function, NOT_REFINEMENTS[name]))


def test_a_change_inside_a_loop_and_beside_a_foreign_op_is_proved():
    def text(addition):
        return function(loop(f'{addition}\n"test.use"(%t) : (i32) -> ()\n{STORE}'))

    assert is_proved(text(ADD), text("%t = arith.addi %b, %s : i32"))
    assert not is_proved(text(ADD), text("%t = arith.subi %s, %b : i32"))


def test_views_must_agree_in_the_stride_of_a_unit_dim():
    def text(stride):
        view = "memref<1xi32, strided<[?]>>"
        return function(f"""%v = memref.reinterpret_cast %m to offset: [0], sizes: [1], strides: [{stride}] : memref<i32> to {view}
            %r = "test.use"(%v) : ({view}) -> i32""")

    assert not is_proved(text("%c1"), text("%n"))


@pytest.mark.parametrize(
    ("name", "trusts_names", "expected"),
    [("w", True, True), ("w", False, False), ("__elided__", True, False)],
)
def test_elided_data_pairs_only_by_a_trusted_name(name, trusts_names, expected):
    text = function(f"""%w = arith.constant dense_resource<{name}> : tensor<4xi32>
        %r = tensor.extract %w[%c0] : tensor<4xi32>""")
    assert is_proved(text, text, trusts_names=trusts_names) == expected


def test_an_allowance_reaches_the_outcome():
    def text(source, size):
        return f"""func.func @f(%x: tensor<3xf32>, %init: tensor<f32>) -> tensor<f32> {{
          %zero = arith.constant 0.0 : f32
          %p = tensor.pad %x low[0] high[1] {{
          ^bb0(%i: index):
            tensor.yield %zero : f32
          }} : tensor<3xf32> to tensor<4xf32>
          %s = linalg.reduce {{ arith.addf }} ins({source} : tensor<{size}xf32>) outs(%init : tensor<f32>) dimensions = [0]
          %r = "test.use"(%s) : (tensor<f32>) -> tensor<f32>
          return %r : tensor<f32>
        }}"""

    assert composed(text("%x", 3), text("%p", 4)).outcome == Proved(("sign of zero",))


@pytest.mark.skipif("IRSCOPE_SHARED" not in os.environ, reason="needs the shared models")
def test_bert_is_proved_against_its_canonical_form():
    text = (Path(os.environ["IRSCOPE_SHARED"]) / "models/bert-packed.mlir").read_text()
    found = verdict_of(text, optimised(text, "--canonicalize"))
    assert found.kind == "proved" and "elided" in found.explanation
