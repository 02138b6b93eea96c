"""The mend that an explanation advises, fresh and after a step."""

import pytest

from irscope.bindings.parse import verified_generic_form
from irscope.diagnostics.findings import all_findings, updated_findings
from irscope.diagnostics.linted_text import may_warn
from irscope.diagnostics.lints import LINTS
from irscope.diff.transition import transition
from irscope.loading.load import load_text
from irscope.parser.printing import custom_form
from tests.diagnostics.support import checked, function, only

ARGUMENTS = "%c: i1, %n: index, %input: f32, %m: memref<4xindex>"
USE = "%a = arith.addi %b, %n : index\n"
BRANCH = "%v = scf.if %c -> index {\n%e = arith.addi SOURCE, %n : index\nscf.yield %e : index\n} else {\nscf.yield %n : index\n}\n"
LEAK = "%b = arith.addi %e, %n : index\n"
FILLER = "".join(f"%k{n} = arith.constant {n} : index\n" for n in range(4))
LOOP = "%r = scf.for %i = %n to %n step %n iter_args(%x = %n) -> index {\n%u = arith.addi %x, %n : index\nscf.yield GIVEN : index\n}\n%z = arith.addi %u, %n : index"


@pytest.mark.parametrize(
    ("body", "words"),
    [
        (LOOP.replace("GIVEN", "%u"), "already yields it: use its result, %r."),
        (LOOP.replace("GIVEN", "%x"), "Yield it as a result"),
        ("%r = math.exp %inptu : f32", "Did you mean %input?"),
        ("%r = math.exp %lates : f32\n%later = math.exp %input : f32", "Define it above this use"),
        ("%sum1 = math.exp %input : f32\n%r = math.exp %sum12 : f32", "Define it above this use"),
        ("%r = math.exp %input : f32\n%s = math.exp %r#1 : f32", "%r names only 1 value"),
        ("%r = scf.while (%a = %n) : (index) -> index {\nscf.condition(%c) %a : index\n} do {\n^bb0(%b: index):\nscf.yield %a : index\n}", "through the scf.condition"),
        (f"{USE}memref.store %n, %m[%n] : memref<4xindex>\n%b = memref.load %m[%n] : memref<4xindex>", "over the memref.store at line 3"),
        ("affine.for %i = 0 to 4 {\n%j = memref.load %m[%i] : memref<4xindex>\n%v = affine.load %m[%i + %j] : memref<4xindex>\n}", "%j is a result of memref.load"),
        ("%r = memref.cast %m : memref<5xindex> to memref<5xindex>", "Respelling alone is not enough:\nDim 0: the source has 4"),
        ("%r = arith.add %input, %input : f32", "Did you mean arith.addf or arith.addi?"),
    ],
)  # fmt: skip
def test_the_advice_fits_the_case(body, words):
    assert words in only(function(ARGUMENTS, body)).explanation


def test_a_cycle_may_pass_through_a_value_that_is_out_of_scope():
    cycle, _ = checked(function(ARGUMENTS, USE + BRANCH.replace("SOURCE", "%a") + LEAK))[1]
    assert "%a needs %b needs %v needs %a" in cycle.explanation
    assert cycle.mends == ()


@pytest.mark.parametrize(
    "bodies",
    [
        [f"{name} = math.exp %input : f32\n{FILLER}%r = math.exp %totl : f32" for name in ("%other", "%total", "%other")],
        [f"{first}{FILLER}%r = math.exp %totl : f32" for first in ("", "%total = math.exp %input : f32\n", "")],
        [LOOP.replace("GIVEN", given) for given in ("%u", "%x", "%u")],
        [USE + BRANCH.replace("SOURCE", source) + FILLER + LEAK for source in ("%n", "%a", "%n")],
        [before + FILLER + USE + "%y = index.constant 1\n" + after + "%w = index.constant 2\n" + LEAK for before, after in ((BRANCH.replace("SOURCE", "%a"), ""), ("", BRANCH.replace("SOURCE", "%a")), (BRANCH.replace("SOURCE", "%a"), ""))],
    ],
    ids=["renamed", "added", "yielded", "cycle closed", "holder moved"],
)  # fmt: skip
def test_a_distant_step_rewords_the_advice(bodies):
    program, findings = checked(function(ARGUMENTS, bodies[0]))
    for body in bodies[1:]:
        change = transition(program, load_text(function(ARGUMENTS, body)).program)
        program.apply(change)
        earlier, findings = findings, updated_findings(program, change, findings)
        assert findings == all_findings(program, verified=False) != earlier


def test_a_definition_that_an_edit_moved_down_is_not_said_to_be_later_on_an_earlier_line():
    definition = "%b = arith.muli %n, %n : index\n"
    program, _ = checked(function(ARGUMENTS, definition + USE))
    change = transition(program, load_text(function(ARGUMENTS, USE + definition)).program)
    program.apply(change)
    [finding] = updated_findings(program, change, ())
    assert "later in the same block, at line 2" not in finding.explanation
    assert "later in the same block" in finding.explanation


NEGATIVE = "%n = arith.constant -1 : index\n"
PAD = "{\n^bb0(%i: index):\ntensor.yield %z : f32\n} : tensor<?xf32> to tensor<?xf32>"
DOUBTFUL = {
    "memref.collapse_shape": ["%r = memref.collapse_shape %s [[0, 1]] : memref<2x2xf32, strided<[?, 1]>> into memref<4xf32, strided<[1]>>"],
    "memref.expand_shape": [NEGATIVE + "%r = memref.expand_shape %m [[0, 1]] output_shape [%n, 2] : memref<?xf32> into memref<?x2xf32>"],
    "tensor.expand_shape": [NEGATIVE + "%r = tensor.expand_shape %t [[0, 1]] output_shape [2, %n] : tensor<?xf32> into tensor<2x?xf32>"],
    "tensor.pad": [
        f"{NEGATIVE}%r = tensor.pad %t low[%n] high[0] {PAD}",
        f"{NEGATIVE}%r = tensor.pad %t low[0] high // after\n[%n] {PAD}",
    ],
}  # fmt: skip


@pytest.mark.parametrize("name", LINTS)
def test_no_text_with_a_warning_is_skipped_unread(name):
    arguments = "%t: tensor<?xf32>, %m: memref<?xf32>, %s: memref<2x2xf32, strided<[?, 1]>>, %z: f32"
    for body in DOUBTFUL[name]:
        text = function(arguments, body)
        for form in (text, custom_form(text), verified_generic_form(text)):
            program, [warning] = checked(form)
            assert (program.ops[warning.op].name, warning.severity) == (name, "warning")
            assert may_warn(form)
