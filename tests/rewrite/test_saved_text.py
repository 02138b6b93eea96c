"""The text that a step leaves means what the step did, however the input was spelled."""

import random
import re

import pytest

from irscope.bindings.parse import verified_generic_form
from irscope.diagnostics.lost_attributes import lost_attributes
from irscope.driver.catalogue import Catalogue
from irscope.driver.step import take_step
from irscope.ir.lexer import bracket_end, renamed, split_top_level
from irscope.loading.load import load_text
from tests.driver.support import after, without_ids
from tests.patterns.fuzz.chains import chain
from tests.patterns.fuzz.checking import steps_on_offer

PAD = """\
func.func @f(%a: tensor<4xf32>, %v: f32) -> tensor<6xf32> attributes {o = distinct[7]<"one">, t = distinct[0]<"zero">} {
  %p = tensor.pad %a low[1] high[1] {
  ^bb0(%i: index):
    tensor.yield %v : f32
  } {ATTRIBUTE} : tensor<4xf32> to tensor<6xf32> LOCATION
  return %p : tensor<6xf32>
}
"""


def pad(attribute="", location=""):
    return PAD.replace("ATTRIBUTE", attribute).replace("LOCATION", location)


def assert_reads_back(program):
    verified_generic_form(program.text())
    assert without_ids(load_text(program.text()).program) == without_ids(program), program.text()


@pytest.mark.parametrize("use", ["%p #0", "%p\n    #0", "%p // Why.\n #00", "%p#0", "%p"])
def test_a_use_is_replaced_whole(use):
    program = after(
        "func.func private @two() -> (tensor<4xf32>, tensor<4xf32>)\n"
        "func.func @f() -> tensor<4xf32> {\n"
        "  %x:2 = call @two() : () -> (tensor<4xf32>, tensor<4xf32>)\n"
        "  %p = tensor.cast %x #1 : tensor<4xf32> to tensor<4xf32>\n"
        f"  return {use} : tensor<4xf32>\n}}\n",
        "drop-identity-cast",
    )
    assert "return %x#1" in program.text()
    assert ("// Why." in program.text()) == ("//" in use)
    assert_reads_back(program)


def test_a_new_name_does_not_run_into_the_next_word():
    assert renamed('%0into %1 "%0"', {"%0": "%x"}) == '%x into %1 "%0"'


def test_an_equals_sign_after_a_closing_bracket_is_no_comparison():
    parts = ["#my.attr<k=<a>=b>", "affine_set<(d0) : (d0 >= 0, d0 <= 3)>", "x"]
    assert split_top_level(", ".join(parts)) == parts
    assert bracket_end(parts[0] + " >", len("#my.attr")) == len(parts[0])


@pytest.mark.parametrize(
    "attribute", ['distinct[7]<"one">', 'distinct[3]<[distinct[0]<"zero">]>', "distinct[9]<>"]
)
def test_a_distinct_attribute_keeps_its_number(attribute):
    program = after(pad(f"d = {attribute}"), "lower-pad")
    assert f"linalg.fill {{d = {attribute}}}" in program.text()
    assert_reads_back(program)


@pytest.mark.parametrize("location", ['loc ("f.py":3:4)', 'loc\n ("f.py":3:4)'])
def test_a_location_may_stand_apart_from_its_keyword(location):
    program = after(pad(location=location), "lower-pad")
    assert program.text().count(location) == 3
    assert_reads_back(program)


def test_a_resource_keeps_its_name():
    text = (
        "func.func @f(%a: tensor<3xf32>) -> tensor<3xf32> {\n"
        "  %r = linalg.copy {k = dense_resource<blob> : tensor<1xi8>} ins(%a : tensor<3xf32>)"
        " outs(%a : tensor<3xf32>) -> tensor<3xf32>\n  return %r : tensor<3xf32>\n}\n"
    )
    for multiple in (2, 5):
        assert "dense_resource<blob>" in after(text, f"pad-operands multiples={multiple}").text()


def test_an_attribute_is_not_handed_to_an_op_that_would_obey_it():
    program = load_text(
        "func.func @f(%a: tensor<4xf32>) -> tensor<2xf32> {\n"
        "  %e = tensor.expand_shape %a [[0, 1]] output_shape [1, 4] {static_offsets = array<i64: 1>}"
        " : tensor<4xf32> into tensor<1x4xf32>\n"
        "  %r = tensor.extract_slice %e[0, 0] [1, 2] [1, 1] {reassociation = 3} : tensor<1x4xf32> to tensor<2xf32>\n"
        "  %p = tensor.cast %r : tensor<2xf32> to tensor<2xf32>\n  return %p : tensor<2xf32>\n}\n"
    ).program
    program.apply(take_step(Catalogue(), program, "swap-slice-of-expand").change)
    assert_reads_back(program)


def test_a_fold_to_an_existing_value_keeps_comments_and_warns_of_attributes():
    program = load_text(pad("kept = 1", "// Tail.").replace("[1]", "[0]").replace("6x", "4x")).program
    change = take_step(Catalogue(), program, "drop-zero-pad").change
    program.apply(change)
    assert "// Tail." in program.text()
    assert "kept = 1" in lost_attributes(program, change)[0].message


@pytest.mark.parametrize("wrong", ["!wrong", "tensor<7x!element>", "tensor<7 x f32>"])
@pytest.mark.parametrize(
    ("step", "line"),
    [
        ("correct-result-type", "%r = tensor.collapse_shape %a [[0, 1]] : !wide into WRONG"),
        ("correct-use-type", "%r = tensor.cast %b : WRONG to tensor<?xf32>"),
    ],
)
def test_a_type_is_corrected_behind_an_alias(step, line, wrong):
    aliases = "!element = f32\n!wrong = tensor<7x!element> // Stale.\n!wide = tensor<2x3xf32>\n"
    text = f"{aliases}func.func @f(%a: !wide, %b: tensor<6xf32>) {{\n  {line}\n  return\n}}\n"
    assert after(text.replace("WRONG", wrong), step).text() == text.replace("WRONG", "tensor<6xf32>")


def respelled(text, chance):
    """With result numbers, locations and attributes in spellings that MLIR reads and never prints."""

    def use(found):
        gap = chance.choice(["", " ", "\n  ", " // A %t1.\n  "])
        return f"{found[1]}{gap}#{found[2] or 0}" if found[2] or chance.random() < 0.5 else found[0]

    def tag(found):
        values = [
            f"distinct[{90 - int(found[2])}]<>",
            f'"%t{found[2]} // loc("',
            "#alias",
            "#my.attr<k=<a>=b>",
        ]
        return f"{found[1]} = {chance.choice(values)}"

    head, body = text.split("\n", 1)
    body = re.sub(r"(%t\d+)(?:#(\d+))?(?![\d#:]| =)", use, body)
    body = re.sub(r"(tag\d+) = (\d+)", tag, body)
    body = re.sub(r"( (?:to|into|->) tensor<\w*>)$", r'\1 loc ("f.py":1:2)', body, flags=re.MULTILINE)
    return f"#alias = distinct[999]<1>\n{head}\n{body}"


@pytest.mark.parametrize("seed", range(25))
def test_every_step_reads_back_as_it_was_taken(seed):
    chance, catalogue = random.Random(seed), Catalogue()
    program = load_text(respelled(chain(seed), chance)).program
    assert_reads_back(program)
    for _, step in steps_on_offer(catalogue, program, chance):
        change = take_step(catalogue, program, step).change
        program.apply(change)
        assert_reads_back(program)
        program.apply(change.inverse())
