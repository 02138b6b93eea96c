"""A fault hides no other, and what it does keep from being verified is said to be unchecked."""

import pytest

from irscope.bindings.rebuilding import is_inherent
from irscope.diagnostics import errors, findings
from irscope.diagnostics.findings import all_findings, updated_findings
from irscope.diff.transition import transition
from irscope.loading.load import load_text
from tests.diagnostics.breaking import mlir_errors
from tests.diagnostics.support import checked, function, only

GENERIC = """\
%r = linalg.generic {{indexing_maps = [affine_map<(d) -> (d)>, affine_map<(d) -> (d)>], iterator_types = ["parallel"]}}
    ins(%a : tensor<4xf32>) outs(%b : tensor<{size}xf32>) {{
^bb0(%x: f32, %y: f32):
  %i = linalg.index 0 : index
  linalg.yield {yielded}
}} -> tensor<{size}xf32>"""
STREAM = """\
%0:2 = "stream.async.execute"(%in, %size, %size) <{operandSegmentSizes = array<i32: 1, 1, 1, 0>, tied_operands = [-1 : index]}> ({
^bb0(%own: !stream.resource<transient>):
  "stream.yield"(%own, %size) : (!stream.resource<transient>, index) -> ()
}) : (!stream.resource<transient>, index, index) -> (!stream.resource<transient>, !stream.timepoint)
"""
SCRIPT = """\
module attributes {{transform.with_named_sequence}} {{
  transform.named_sequence @main(%root: !transform.any_op {{transform.consumed}}) {{
{}
    transform.yield
  }}
}}
"""
TILE = (
    '%t = "transform.structured.tile_using_for"(%root) <{scalable_sizes = array<i1>, static_sizes = array<i64>}>'
    " : (!transform.any_op) -> !transform.any_op"
)


def summary(text):
    program, found = checked(text)
    return [(program.ops[finding.op].name, finding.severity) for finding in found]


def generic(size, yielded):
    return function(f"%a: tensor<4xf32>, %b: tensor<{size}xf32>", GENERIC.format(size=size, yielded=yielded))


@pytest.mark.parametrize(
    ("size", "yielded", "broken"),
    [
        (5, "%x : f32", ["linalg.generic"]),
        (4, "%i : index", ["linalg.yield"]),
        (5, "%i : index", ["linalg.generic", "linalg.yield"]),
        (5, "%x, %y : f32, f32", ["linalg.generic", "linalg.yield"]),
    ],
)
def test_an_op_and_its_terminator_each_get_their_error(size, yielded, broken):
    assert summary(generic(size, yielded)) == [(name, "error") for name in broken]


def test_both_branches_get_their_error():
    branch = "{\naffine.yield %n : index\n}"
    text = function("%n: index", f"%r = affine.if affine_set<() : (0 == 0)>() -> f32 {branch} else {branch}")
    assert summary(text) == [("affine.yield", "error")] * 2


def test_what_a_malformed_op_holds_is_unchecked():
    text = generic(4, "%x : f32").replace("-> tensor<4xf32>", "-> f32")  # fmt: skip
    assert summary(text) == [("linalg.generic", "error"), ("linalg.index", "unchecked"), ("linalg.yield", "unchecked")]  # fmt: skip


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (STREAM, []),
        ("scf.yield %x : f32", [("scf.yield", "unchecked")]),
        ("%i = linalg.index 0 : index", [("linalg.index", "unchecked")]),
        ("%g = memref.get_global @table : memref<4xf32>", [("memref.get_global", "unchecked")]),
        ("%r = func.call @g(%x) : (f32) -> f32", [("func.call", "unchecked")]),
        ("scf.if %c {\nfunc.return\n}", [("scf.if", "unchecked"), ("func.return", "error")]),
    ],
)
def test_a_fragment_is_not_faulted_for_what_was_not_pasted(text, expected):
    assert summary(text) == expected


def test_a_trait_that_an_unknown_op_may_have_is_unchecked():
    text = '"my.func"() ({\n%m = memref.alloca() : memref<f32>\n}) {sym_name = "f"} : () -> ()'
    assert summary(text) == [("my.func", "unchecked"), ("memref.alloca", "unchecked")]


def test_an_op_of_another_version_is_unchecked():
    found = checked(SCRIPT.format(TILE))[1]
    assert all(finding.is_unchecked for finding in found)
    assert any("another version" in finding.message for finding in found)


def test_a_bad_operand_is_not_blamed_on_the_op_around_it():
    assert "%rot" in only(SCRIPT.format("transform.print %rot : !transform.any_op")).message


def test_a_fault_in_the_blocks_of_an_op_does_not_spread():
    text = function("", '"my.op"() ({\n"my.end"() : () -> ()\n^next(%t: token):\n"my.end"() : () -> ()\n}) : () -> ()')  # fmt: skip
    assert [each for each in summary(text) if not each[0].startswith("my.")] == []
    assert only(text).message == mlir_errors(text)[0][1]


@pytest.mark.parametrize("count", [1, 300])
def test_a_verifier_that_reads_a_whole_body_sees_it(count, monkeypatch):
    monkeypatch.setattr(errors, "BATCH_OPS", 5)
    filler = "transform.print\n" * count
    consume = "transform.structured.generalize %own : (!transform.any_op) -> !transform.any_op\n"
    script = "transform.sequence failures(propagate) {{\n^bb0(%own: !transform.any_op):\n{}}}\n"
    assert errors.all_errors(load_text(script.format(consume + filler)).program) == []
    [error] = errors.all_errors(load_text(script.format(consume + filler + consume)).program)
    assert "more than one potential consumer" in error.message


def test_an_error_that_no_op_is_found_to_have_is_reported_until_it_is_mended(monkeypatch):
    monkeypatch.setattr(findings, "all_errors", lambda *_: [])
    monkeypatch.setattr(findings, "errors_of", lambda *_: [])
    text = function("%x: f32", '%a = arith.negf %x : f32 loc("a.py":1:1)\n%b = arith.addi %x, %x : f32')
    program, found = checked(text)
    for edited, expected in (
        (text.replace("arith.negf", "math.exp"), ["%b"]),
        (text.replace("addi", "addf"), []),
    ):
        change = transition(program, load_text(edited).program)
        program.apply(change)
        found = updated_findings(program, change, found)
        assert [program.ops[error.op].label for error in found] == expected


def test_a_call_is_verified_once_its_callee_is_mended():
    callee = "func.func nested @g() attributes {arg_attrs = [{}]}\n"
    text = callee + function("", "func.call @g() : () -> ()")
    program, found = checked(text)
    assert [finding.severity for finding in found] == ["error", "unchecked"]
    change = transition(program, load_text(text.replace(" attributes {arg_attrs = [{}]}", "")).program)
    program.apply(change)
    assert updated_findings(program, change, found) == ()


def test_a_step_leaves_distant_unchecked_ops_alone(monkeypatch):
    body = "".join(f'%v{n} = "my.op"() : () -> f32\n' for n in range(500))
    text = function("%x: f32", f"{body}%a = arith.negf %x : f32")
    program, found = checked(text)
    change = transition(program, load_text(text.replace("%a =", "%renamed =")).program)
    program.apply(change)
    shown, real = [], errors.verifier_errors
    monkeypatch.setattr(errors, "verifier_errors", lambda *given: shown.append(len(given[1])) or real(*given))
    after = updated_findings(program, change, found)
    assert sum(shown) < 10
    assert after == all_findings(program, verified=True)


def test_a_malformed_op_behind_another_error_does_not_crash_the_op_around_it():
    sizes = "static_offsets = array<i64: 0>, static_sizes = array<i64: 4>, static_strides = array<i64: 1>"
    insert = f'"tensor.parallel_insert_slice"() <{{operandSegmentSizes = array<i32: 1, 1, 0, 0, 0>, {sizes}}}> : () -> ()'
    loop = f"%r = scf.forall (%i) in (1) shared_outs(%o = %t) -> tensor<4xf32> {{\n" '"scf.forall.in_parallel"() ({\n' f"{insert}\n}}) : () -> ()\n}}"  # fmt: skip
    found = summary(function("%t: tensor<4xf32>", f"%a = arith.addi %t, %t : tensor<4xf32>\n{loop}"))
    assert [name for name, severity in found if severity == "error"] == [
        "arith.addi",
        "tensor.parallel_insert_slice",
    ]


def test_a_name_that_needs_quotes_is_not_taken_for_inherent():
    assert is_inherent("arith.addf", "fastmath")
    assert not is_inherent("arith.addf", "my-tag")
