"""A step's verdict against that of `compare` on the same two texts."""

from collections import Counter
from pathlib import Path
from random import Random

import pytest

from irscope.diff.transition import transition
from irscope.driver.catalogue import Catalogue
from irscope.driver.search import matches
from irscope.driver.step import take_step
from irscope.equivalence.compare import compare_excerpt, compare_programs, confirm
from irscope.equivalence.slicing.excerpt import SMALL_FUNCTION, excerpt
from irscope.loading.load import load_text
from tests.equivalence.support import edited, optimised

T = "tensor<4xf32>"
LAYERS = [
    "%out = math.absf %in : T",
    "%out = arith.negf %in : T",
    "%out = arith.maximumf %in, %zeros : T",
    "%out = arith.addf %in, %x : T",
    "%out = arith.mulf %in, %in : T",
    "%out = func.call @helper(%in) : (T) -> T",
    """%out_p = tensor.pad %in low[1] high[1] {
    ^bb0(%i: index):
      tensor.yield %zero : f32
    } : T to tensor<6xf32>
    %out = tensor.extract_slice %out_p[1] [4] [1] : tensor<6xf32> to T""",
    """%out_e = tensor.expand_shape %in [[0, 1]] output_shape [2, 2] : T into tensor<2x2xf32>
    %out = tensor.collapse_shape %out_e [[0, 1]] : tensor<2x2xf32> into T""",
]
EDITS = [
    ("math.absf", "arith.negf"),
    ("arith.negf", "math.absf"),
    ("arith.maximumf", "arith.maxnumf"),
    ("arith.addf", "arith.subf"),
    ("yield %zero", "yield %one"),
    ("_p[1]", "_p[0]"),
    ("arith.minimumf %a, %a", "math.absf %a"),
    ("arith.minimumf %a, %a", "arith.negf %a"),
]


def program_of(layers, filler):
    """`filler` ops that change nothing stand after the first layer."""
    layers = [layers[0], *["%out = tensor.cast %in : T to T"] * filler, *layers[1:]]
    body = "\n".join(
        layer.replace("%in", f"%v{n}" if n else "%x").replace("%out", f"%v{n + 1}")
        for n, layer in enumerate(layers)
    )
    return f"""func.func private @helper(%a: T) -> T {{
      %r = arith.minimumf %a, %a : T
      return %r : T
    }}
    func.func @f(%x: T) -> T {{
      %zero = arith.constant 0.0 : f32
      %one = arith.constant 1.0 : f32
      %zeros = arith.constant dense<0.0> : T
      {body}
      return %v{len(layers)} : T
    }}""".replace("T", T)


def verdicts(program, change):
    """Of the step, as a session gets it, and of `compare`."""
    after = program.copy()
    after.apply(change)
    step = compare_excerpt(excerpt(after, change))
    if step.needs_context:
        step = confirm(after, change, {}, 60)
    return step.verdict, compare_programs(program, after).verdict


def text_step(before, after):
    program = load_text(before).program
    return verdicts(program, transition(program, load_text(after).program))


@pytest.mark.parametrize(("filler", "count"), [(0, 40), (70, 15), (SMALL_FUNCTION, 5)])
def test_a_step_never_contradicts_compare(filler, count):
    random, catalogue, seen = Random(filler), Catalogue(), Counter()
    for _ in range(count):
        text = program_of(random.choices(LAYERS, k=4), filler)
        old, new = random.choice([edit for edit in EDITS if edit[0] in text])
        seen[found := text_step(text, text.replace(old, new, 1))] += 1
        assert set(found) != {"same", "different"}, (text, old, new)
        program = load_text(text).program
        if offers := [offer for offer in matches(catalogue, program) if not offer.needs_options]:
            step = random.choice(offers).step
            assert verdicts(program, take_step(catalogue, program, step).change) == ("same", "same"), step
    assert seen["same", "same"] and seen["different", "different"]


@pytest.mark.parametrize("filler", [30, 100, SMALL_FUNCTION])
@pytest.mark.parametrize(("last", "expected"), [(0, "same"), (3, "different")])
def test_a_distant_user_decides_whether_a_difference_shows(filler, last, expected):
    text = program_of([LAYERS[1], LAYERS[last]], filler)
    assert text_step(text, edited(text, "arith.negf %x", "arith.minimumf %x, %x")) == (expected, expected)


@pytest.mark.parametrize("filler", [0, SMALL_FUNCTION])
@pytest.mark.parametrize(("first", "expected"), [(0, "same"), (1, "different")])
def test_a_private_function_is_judged_through_its_callers(filler, first, expected):
    text = program_of([LAYERS[first], LAYERS[5]], filler)
    assert text_step(text, edited(text, "arith.minimumf %a, %a", "math.absf %a")) == (expected, expected)


def test_strides_that_only_a_caller_gives():
    text = (Path(__file__).parent / "collapse_of_a_column.mlir").read_text()
    before = optimised(text)
    assert text_step(before, optimised(text, "--expand-strided-metadata")) == ("different", "different")


@pytest.mark.parametrize(
    ("outside", "old", "new"),
    [
        ('"acme.table"() {sym_name = "t", size = 1} : () -> ()', "size = 1", "size = 2"),
        ("acme.table @t size 1", "size 1", "size 2"),
        ("#size = 1 : i32\nacme.table @t size #size", "= 1 :", "= 2 :"),
        ("#size = 1 : i32\n#all = [#size]\nacme.table @t sizes #all", "= 1 :", "= 2 :"),
        ("memref.global @g : memref<i32> = dense<1>", "dense<1>", "dense<2>"),
    ],
)
def test_what_no_run_takes_is_not_called_the_same(outside, old, new):
    text = f"{outside}\nfunc.func @f(%x: f32) -> f32 {{\nreturn %x : f32\n}}\n"
    assert text_step(text, edited(text, old, new)) == ("unknown", "unknown")
    assert text_step(text, edited(text, "%x", "%y")) == ("same", "same")
