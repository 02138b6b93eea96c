import random

import pytest

import irscope
from irscope.costs.delta import cost_of_change, cost_of_step
from irscope.costs.ledger import Ledger
from irscope.driver.catalogue import Catalogue
from irscope.driver.search import matches
from irscope.driver.step import take_step
from irscope.ir.cost import spelled_bytes
from irscope.loading.load import load_text
from tests.costs.support import function, pad, stats_of
from tests.patterns.fuzz.chains import chain

PAD = pad("3", "4", "1")
ARGUMENTS = "%x: tensor<3xf32>, %v: f32, %n: index, %go: i1"
NARROW_BOUNDS = "%one = arith.constant 1 : i8\n%most = arith.constant 255 : i8\n"
BOUNDS = (
    "%c0 = arith.constant 0 : index",
    "%c3 = arith.constant 3 : index",
    "%c10 = arith.constant 10 : index",
)


@pytest.mark.parametrize(
    ("element", "moved", "padding"),
    [
        *(("f32", 32, 20), ("bf16", 16, 10), ("index", 64, 40), ("f8E4M3FN", 8, 5), ("i1", 8, 5)),
        *(("i4", 4, 2), ("f4E2M1FN", 4, 2), ("i2", 2, 1), ("i24", 24, 15), ("f6E2M3FN", 8, 5)),
        *(("complex<f64>", 128, 80), ("vector<4xf16>", 64, 40), ("!quant.uniform<u8:f32, 0.5>", 8, 5)),
    ],
)
def test_each_element_type_has_its_size(element, moved, padding):
    stats = stats_of(function(f"%x: tensor<3x{element}>, %v: {element}", pad("3", "8", "5", element)))
    assert (stats.moved_bytes, stats.padding_bytes, stats.not_counted) == (moved, padding, [])


def test_what_has_no_size_is_listed_and_adds_nothing():
    stats = stats_of(
        function(
            "%x: tensor<3x!llvm.ptr>, %v: !llvm.ptr, %m: memref<*xf32>, %t: tensor<2x3xf32>",
            pad("3", "8", "5", "!llvm.ptr"),
            "memref.copy %m, %m : memref<*xf32> to memref<*xf32>",
            '%s = "mine.transpose"(%t) : (tensor<2x3xf32>) -> tensor<3x2xf32>',
        )
    )
    assert [cost.name for cost in stats.not_counted] == ["tensor.pad", "memref.copy", "mine.transpose"]
    assert not stats.moved


@pytest.mark.parametrize(
    ("read", "yielded", "kinds"),
    [
        *(("j, i", "%a", ["transpose"]), ("1 - j, i", "%a", ["transpose"]), ("i, j", "%a", ["copy"])),
        *(("j, i", "%v", []), ("j, i", "%b", []), ("i, i", "%a", [])),
    ],
)
def test_a_generic_counts_if_it_only_moves_its_input(read, yielded, kinds):
    maps = f"affine_map<(i, j) -> ({read})>, affine_map<(i, j) -> (i, j)>"
    generic = (
        f'linalg.generic {{indexing_maps = [{maps}], iterator_types = ["parallel", "parallel"]}}'
        " ins(%x : memref<2x2xf32>) outs(%y : memref<2x2xf32>)"
        f" {{ ^bb0(%a: f32, %b: f32): linalg.yield {yielded} : f32 }}"
    )
    stats = stats_of(function("%x: memref<2x2xf32>, %y: memref<2x2xf32>, %v: f32", generic))
    assert (list(stats.by_kind()), stats.moved_bytes) == (kinds, 16 * len(kinds))


def test_dynamic_sizes_give_formulas_beside_the_static_bytes():
    arguments = f"{ARGUMENTS}, %y: tensor<?x8xf32>"
    stats = stats_of(function(arguments, PAD, pad("?x8", "?x8", "%n, 0", name="%q", of="%y")))
    assert (stats.moved_bytes, stats.padding_bytes) == (16, 4)
    assert (stats.moved.formula, stats.padding.formula) == ("%n * 32 + dim(%y, 0) * 32", "%n * 32")
    assert [cost.label for cost in stats.costs] == ["%q", "%p"]


@pytest.mark.parametrize(
    ("opening", "closing", "runs", "moved"),
    [
        ("scf.for %k = %c0 to %c10 step %c3 {", "}", "4", "64 B"),
        ("scf.for %k = %c10 to %c0 step %c3 {", "}", "0", "0 B"),
        ("affine.for %k = 0 to 5 { scf.forall (%a, %b) in (2, 3) {", "}}", "30", "480 B"),
        ("scf.forall (%a) in (%n) {", "}", "max(%n, 0)", "(max(%n, 0) * 16) B"),
        (f"{NARROW_BOUNDS} scf.for unsigned %k = %one to %most step %one : i8 {{", "}", "254", "4.06 kB"),
        ("scf.if %go {", "}", "1", "16 B"),
        ("scf.for %k = %c0 to %c10 step %c3 { scf.for %j = %c0 to %k step %c3 {", "}}", None, "16 B"),
        ("scf.while : () -> () { scf.condition(%go) } do {", "scf.yield }", None, "16 B"),
        ("cf.br ^loop\n^loop:", "cf.cond_br %go, ^loop, ^end\n^end:", None, "16 B"),
    ],
)
def test_an_op_in_a_loop_counts_once_and_also_with_its_trip_count(opening, closing, runs, moved):
    stats = stats_of(function(ARGUMENTS, *BOUNDS, opening, PAD, closing))
    assert (stats.moved_bytes, stats.costs[0].runs, str(stats.moved_with_loops)) == (16, runs, moved)


def test_a_size_that_varies_with_the_loop_is_not_multiplied():
    text = function(ARGUMENTS, *BOUNDS, "scf.for %k = %c0 to %c10 step %c3 {", pad("3", "?", "%k"), "}")
    assert stats_of(text).costs[0].runs is None


def test_chunks_add_up_and_their_formulas_stay_apart():
    chunk = function(ARGUMENTS, PAD, pad("3", "?", "%n", name="%q"))
    text = f"{chunk}// -----\n{chunk}"
    both, second = irscope.stats(text), irscope.stats(text, chunk=2)
    assert (both.padding_bytes, both.ops["tensor.pad"], second.padding_bytes) == (8, 4, 4)
    assert both.padding.formula == "chunk 1 @f: (%n * 4) + chunk 2 @f: (%n * 4)"
    assert str(both.padding) == "8 B + formulas in 2 functions"
    assert second.costs[0].line == 9


@pytest.mark.parametrize(
    ("count", "text"),
    [(999, "999 B"), (1000, "1 kB"), (999_500, "1 MB"), (-2_359_296, "-2.36 MB"), (0, "0 B")],
)
def test_bytes_have_three_digits(count, text):
    assert spelled_bytes(count) == text


def test_totals_kept_from_changes_are_those_of_a_fresh_count():
    catalogue, changed = Catalogue(), 0
    for seed in range(60):
        program, rng = load_text(chain(seed)).program, random.Random(seed)
        ledger = Ledger(program)
        for _ in range(3):
            if not (offers := list(matches(catalogue, program))):
                break
            before, change = ledger.stats(), take_step(catalogue, program, rng.choice(offers).step).change
            offered = cost_of_step(program, change)
            program.apply(change)
            ledger.update(change)
            after, cost = Ledger(program).stats(), cost_of_change(program, change)
            assert (ledger.stats(), offered) == (after, cost)
            assert cost.moved.static == after.moved_bytes - before.moved_bytes
            assert cost.padding.static == after.padding_bytes - before.padding_bytes
            changed += bool(cost.moved)
    assert changed > 30


def test_bert(shared):
    stats = irscope.stats(shared / "models/bert-packed.mlir")
    assert (stats.ops["linalg.pack"], stats.moved_bytes) == (288, 857_760_768)
    assert (stats.repeats[0]["count"], stats.repeats[0]["ops"]) == (12, 113)
