"""Faults in text that MLIR is not shown as it is, and ways around its parser's crashes and start-up."""

import pytest

from irscope.bindings import parse
from irscope.bindings.batching import batched
from irscope.diagnostics.findings import all_findings
from irscope.diagnostics.formatting import place
from irscope.loading.load import load

LITERAL = f"dense<[{'1, ' * 4000}1]>"


def report(text):
    loaded = load(text.encode())
    findings = all_findings(loaded.program, loaded.verified)
    return [(each.severity, place(loaded.program, each, text)[0], each.message) for each in findings]


def verdicts(text):
    return [found[:2] for found in report(text)]


def function(*lines):
    return "\n  ".join(("func.func @f(%i: i32, %t: tensor<4xf32>) {", *lines, "return\n}\n"))


@pytest.mark.parametrize(
    "text",
    [
        '"irscope.foo"() : () -> ()',
        '"irscope.opaque"() : () -> ()',
        "func.func private @f(!irscope.foo)",
        "module attributes {a.b = #irscope_x.y} {}",
    ],
)
def test_a_dialect_named_like_the_stand_ins_is_unchecked(text):
    assert verdicts(text) == [("unchecked", 1)]


@pytest.mark.parametrize("rest", ["(<<NULL TYPE>>)", "() attributes {a.b = <<NULL ATTRIBUTE>>}"])
def test_a_null_type_or_attribute_is_an_error(rest):
    assert verdicts(f"\nfunc.func private @f{rest}\n") == [("error", 2)]


@pytest.mark.parametrize("memref", ["memref<{}xi32>", "memref<{}xi32, 3>", "!m"])
@pytest.mark.parametrize(("size", "expected"), [(4001, []), (4000, [("error", 2)])])
def test_a_large_initial_value_must_fit_its_global(memref, size, expected):
    text = f'!m = memref<{size}xi32>\nmemref.global "private" @"a:b" : {memref.format(size)} = {LITERAL}\n'
    assert verdicts(text) == expected


@pytest.mark.parametrize(
    "blob", ["0400000001000000", "04000000010000zz", "040000000100000", "0300000001", "04"]
)
def test_a_resource_blob_is_judged_as_mlir_does(blob):
    text = function("%c = arith.constant dense_resource<b> : tensor<1xi32>")
    text += f'{{-#\n dialect_resources: {{ builtin: {{ b: "0x{blob}" }} }}\n#-}}\n'
    assert verdicts(text) == [("error", error.line) for error in parse.errors_in(text, None)]


def test_a_use_with_a_space_before_its_number_keeps_that_number():
    text = function("%p:2 = arith.mulsi_extended %i, %i : i32", "%q = arith.addi %p #1, %p #1 : i8")
    assert report(text) == report(text.replace(" #1", "#1"))
    assert "'i8' vs 'i32'" in report(text)[0][2]


def test_an_op_that_its_dialect_lacks_is_reported_once():
    assert verdicts(function('"builtin.foo"() : () -> ()')) == [("error", 2)]


@pytest.mark.parametrize("name", ["arit.haddi", "aritha.ddi"])
def test_a_dot_swapped_with_a_letter_is_a_near_miss(name):
    assert verdicts(function(f"%x = {name} %i, %i : i32")) == [("error", 2)]


def test_emitc_without_lvalues_is_unchecked():
    variable = '%v = "emitc.variable"() <{value = #emitc.opaque<"">}> : () -> '
    assign = "emitc.assign %i : i32 to %v : i32"
    assert verdicts(function(variable + "i32", assign)) == [("unchecked", 2), ("unchecked", 3)]
    assert verdicts(function(variable + "!emitc.lvalue<i32>", assign)) == [("error", 3)]


def test_parsing_apart_keeps_what_mlir_said_before_it_crashed():
    contract = (
        "%r = vector.contract {iterator_types = [1]} %t, %t, %i : vector<4xf32>, vector<4xf32> into i32"
    )
    with parse.parsing_apart():
        assert parse.errors_in(function(contract), None)[0].line == 2
        crashing = "%r = linalg.map { arith.addf } ins(%i : i32) outs(%t : tensor<4xf32>)"
        sound = "%s = linalg.map { math.exp } ins(%t : tensor<4xf32>) outs(%t : tensor<4xf32>)"
        behind = "%x = arith.addf %i, %i : i32"
        assert verdicts(function(sound, crashing, behind)) == [("error", 3), ("error", 4)]


def test_a_batch_gives_the_same_findings_in_one_run(monkeypatch):
    broken = function("%x = arith.addf %i, %i : i32")
    texts = [broken, function(), f"\n\nmodule {{\n{broken}}}", "%a = arith.adi %b, %b : i32", "\n" + broken]
    alone = [report(text) for text in texts]
    runs, run_opt = [], parse.run_opt
    monkeypatch.setattr(parse, "run_opt", lambda *arguments: runs.append(arguments) or run_opt(*arguments))
    assert batched(report, texts) == alone
    assert len(runs) == 1
