import pytest

from irscope.prover.outcome import Candidate, Proved
from tests.prover.programs import padded, reduced, reduction
from tests.prover.support import outcome

SUM, DIFFERENCE = "arith.addf %acc, %in", "arith.subf %in, %acc"


def plain(shape, combiner):
    return reduction(shape, reduced("%x", shape, combiner))


def after_padding(combiner, value, low, high, shape="?xf32", longer="?xf32"):
    pad = f"%v = arith.constant {value} : f32\n" + padded("p", "%x", low, high, "%v", shape, longer)
    return reduction(shape, pad + reduced("%p", longer, combiner))


@pytest.mark.parametrize(("low", "high"), [("0", "3"), ("2", "1")])
@pytest.mark.parametrize(
    ("combiner", "value", "allowances"),
    [
        (SUM, "-0.0", ()),
        (SUM, "0.0", ("sign of zero",)),
        ("arith.mulf %in, %acc", "1.0", ()),
        ("arith.maximumf %acc, %in", "0xFF800000", ()),
        (SUM, "1.0", None),
        ("arith.maximumf %acc, %in", "0.0", None),
        (DIFFERENCE, "0.0", None),
    ],
)
def test_padding_must_be_neutral_whether_it_comes_or_goes(combiner, value, allowances, low, high):
    pair = plain("?xf32", combiner), after_padding(combiner, value, low, high)
    for found in (outcome(*pair), outcome(*reversed(pair))):
        assert isinstance(found, Candidate) if allowances is None else found == Proved(allowances)


def test_a_flag_speaks_of_the_accumulator_only_if_there_is_a_step():
    combiner = "arith.maxnumf %acc, %in fastmath<nnan>"
    longer = after_padding(combiner, "0xFF800000", "0", "1", "3xf32", "4xf32")
    assert outcome(plain("3xf32", combiner), longer) == Proved()
    assert isinstance(
        outcome(plain("?xf32", combiner), after_padding(combiner, "0xFF800000", "0", "1")), Candidate
    )


def test_one_step_may_be_padded():
    assert outcome(plain("1xf32", SUM), after_padding(SUM, "-0.0", "0", "3", "1xf32", "4xf32")) == Proved()


def test_collapsed_loops_keep_the_order_of_any_body():
    collapse = "%flat = tensor.collapse_shape %x [[0, 1, 2]] : tensor<?x?x?xf32> into tensor<?xf32>\n"
    pair = (
        plain("?x?x?xf32", DIFFERENCE),
        reduction("?x?x?xf32", collapse + reduced("%flat", "?xf32", DIFFERENCE)),
    )
    assert outcome(*pair) == outcome(*reversed(pair)) == Proved()


@pytest.mark.parametrize(
    ("element", "combiner", "allowances"),
    [
        ("f32", SUM, ("reordering",)),
        ("i32", "arith.addi %acc, %in", ()),
        ("i32", "arith.addi %acc, %in overflow<nsw>", None),
        ("i32", "arith.subi %in, %acc", None),
    ],
)
def test_only_some_bodies_may_be_reordered(element, combiner, allowances):
    shape, turned = f"3x5x{element}", f"5x3x{element}"
    transpose = f"""%e = tensor.empty() : tensor<{turned}>
      %t = linalg.transpose ins(%x : tensor<{shape}>) outs(%e : tensor<{turned}>) permutation = [1, 0]
    """
    found = outcome(plain(shape, combiner), reduction(shape, transpose + reduced("%t", turned, combiner)))
    assert isinstance(found, Candidate) if allowances is None else found == Proved(allowances)


@pytest.mark.parametrize(("offset", "size"), [(0, 5), (1, 5)])
def test_a_dropped_term_is_found(offset, size):
    cut = f"%s = tensor.extract_slice %x[{offset}] [{size}] [1] : tensor<6xf32> to tensor<{size}xf32>\n"
    pair = plain("6xf32", SUM), reduction("6xf32", cut + reduced("%s", f"{size}xf32", SUM))
    assert outcome(*pair).kind == outcome(*reversed(pair)).kind == "element"


def test_an_undefined_init_or_term_is_found():
    empty = "%e = tensor.empty() : tensor<f32>\n%u = tensor.empty() : tensor<6xf32>\n"
    for source, init in (("%x", "%e"), ("%u", "%init")):
        undefined = reduction("6xf32", empty + reduced(source, "6xf32", SUM, init))
        assert outcome(plain("6xf32", SUM), undefined).kind == "element"
        assert outcome(undefined, plain("6xf32", SUM)) == Proved()
