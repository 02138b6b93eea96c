"""A slip in the text is a finding at its line, and what cannot be judged is unchecked."""

import random
import shutil
import subprocess
from pathlib import Path

import pytest

from irscope.bindings.opt_tool import bundled_opt
from irscope.diagnostics.findings import all_findings
from irscope.diagnostics.formatting import place
from irscope.diagnostics.linted_text import may_warn
from irscope.loading.load import load, load_text
from irscope.parser.large_constants import with_weights
from irscope.support.errors import UserError

SAMPLES = Path(__file__).parents[2] / "samples"
WRONG_RETURN = "type of return operand 0"


def tool(version):
    name = f"mlir-opt-{version}"
    return pytest.param(name, marks=pytest.mark.skipif(not shutil.which(name), reason=f"needs {name}"))


def report(text, opt=None):
    """Each finding as `check` gets it: its severity, line, and words."""
    loaded = load(text.encode(), opt=opt, wanted=may_warn)
    findings = all_findings(loaded.program, loaded.verified)
    return [
        (f.severity, place(loaded.program, f, text)[0], f"{f.message}\n{f.explanation}") for f in findings
    ]


def errors(text, opt=None):
    return sorted((line, words) for severity, line, words in report(text, opt) if severity == "error")


def severities(text, opt=None):
    return {severity for severity, _, _ in report(text, opt)}


def with_wrong_return(body, head="func.func", above=""):
    arguments = "%a: f32, %i: index, %m: memref<8xf32>, %t: tensor<2x3xf32>"
    return f"{above}\n{head} @f({arguments}) -> i32 {{\n  {body}\n  return %a : f32\n}}\n"


@pytest.mark.parametrize(
    ("body", "line", "words"),
    [
        ("%b = arith.addf %a, : f32", 3, "expected SSA operand"),
        ("%b = vector.transfer_read %m[%i] %a : memref<8xf32>, vector<4xf32>", 3, "expected ','"),
        ("%b = memref.load %m[%i : memref<8xf32>", 3, "expected ']'"),
        ("%b = memref.load %m[%i]\n    : memref<8f32>", 4, "expected 'x'"),
        ('%b = "arith.negf"(%a) : (f32) f32', 3, "expected '->'"),
        ("%b = arith.adf %a, %a : f32", 3, "Did you mean arith.addf?"),
        ("%b = arth.addf %a, %a : f32", 3, "Did you mean arith.addf?"),
        ("%b = arithaddf %a, %a : f32", 3, "Did you mean arith.addf?"),
        ('%b = "arith.ngf"(%a) : (f32) -> f32', 3, "Did you mean arith.negf?"),
        ("%b = erith.addf %a, %a : f32", 3, "Did you mean arith.addf?"),
        ("%b = arith.cons tant 1 : i8", 3, "'arith.cons' is unknown"),
        ("%b = addf %a, %a : f32", 3, "Did you mean arith.addf?"),
        ("%b = math.abs %a : f32", 3, "Did you mean math.absf?"),
        ("%b = affine.apply #nowhere(%i)", 3, "undefined symbol alias id 'nowhere'"),
        ("%b = arith.negf %a {k = #gpu.thread<sideways>} : f32", 3, "expected"),
        ("%b = arith.negf %a {k = #gpu.tread<x>} : f32", 3, "Did you mean #gpu.thread?"),
        ("%b = arith.negf %a {k = #gpuu.thread<x>} : f32", 3, "Did you mean #gpu.thread?"),
        ("%b = linalg.transpose ins(%t : tensor<2x3xf32>) outs(%t : tensor<2x3xf32>) permutation = [1, , 0]", 3, "expected integer value"),
        ("%b = tensor.generate {\n  ^bb0(%j: indx):\n    tensor.yield %a : f32\n  } : tensor<2xf32>", 4, "expected non-function type"),
    ],
)  # fmt: skip
def test_a_slip_is_one_error_and_hides_no_other(body, line, words):
    slip, behind = errors(with_wrong_return(body))
    assert slip[0] == line and words in slip[1]
    assert WRONG_RETURN in behind[1]


def test_the_text_keeps_a_near_miss_that_is_read_as_what_was_meant():
    text = with_wrong_return("", head="fuc.func")
    slip, behind = errors(text)
    assert slip[0] == 2 and "Dialect `fuc' not found" in slip[1] and WRONG_RETURN in behind[1]
    assert load_text(text).program.text() == text


def test_a_misspelled_alias_does_not_hide_the_error_of_its_own_op():
    body = "%b = affine.apply #shiftt(%i)\n  %c = affine.load %m[%b, %b] : memref<8xf32>"
    found = errors(with_wrong_return(body, above="#shift = affine_map<(d) -> (d + 1)>"))
    assert [line for line, _ in found] == [3, 4, 5] and "Did you mean #shift?" in found[0][1]


def test_a_broken_alias_is_blamed_once_and_not_its_users():
    text = with_wrong_return("%b = affine.apply #shift(%i)", above="#shift = affine_map<(d) -> (d + 1>")
    assert [line for line, _ in errors(text)] == [1, 4]


def test_a_broken_location_is_an_error():
    assert [line for line, _ in errors('module {\n  func.func private @f() loc("a":1:)\n}\n')] == [2]


@pytest.mark.parametrize(
    "text",
    [
        'func.func @f(%a: f32) {\n  "acme.pad"(%a) : (f32) -> ()\n  return\n}\n',
        "func.func private @f(!acme.handle)\n",
        '"llvm.launder"() : () -> ()\n',
        '%c = "mhlo.constant"() {value = dense<1> : tensor<i32>} : () -> tensor<i32>\n',
        "%a = affine.apply #map(%i)\n",
        "func.func private @f() loc(#loc3)\n",
        "func @old(%v: vector<4xf32>) {\n  %r = vector.reduction \"add\", %v : vector<4xf32> into f32\n  return\n}\n",
        "%0 = transform.tensor.make_loop_independent %h {num_loops = 1} : (!transform.any_op) -> !transform.any_op\n",
    ],
)  # fmt: skip
def test_what_another_tool_may_accept_is_unchecked(text):
    assert severities(text) == {"unchecked"}


def test_uses_of_an_opaque_ops_typed_arguments_are_checked():
    [(line, words)] = errors("my.func @f(%a: f32) {\n  %b = arith.addi %a, %a : i32\n  my.end\n}\n")
    assert line == 2 and "'i32' vs 'f32'" in words


@pytest.mark.parametrize("opt", [tool(19), tool(22)])
@pytest.mark.parametrize(
    ("text", "line", "words"),
    [
        ("func.func @f(%x: i32) {\n  %q = arith.addi %p, %x : i32\n  %p = arith.addi %x, %x : i32\n  return\n}\n", 2, "does not dominate"),
        ("func.func @f(%x: i32) {\n  %q = arith.addi %x %x : i32\n  return\n}\n", 2, "expected ','"),
        ("func.func @f(%x: i32) {\n  util.optimization_barrier %x : i32\n  return\n}\n", 2, "Dialect `util' not found"),
        ("func.func @f() {\n  %e = linalg.init_tensor [4] : tensor<4xf32>\n  return\n}\n", 2, "'linalg.init_tensor' is unknown"),
        ("func.func @f() {\n  cf.br ^gone\n}\n", 2, "undefined block"),
    ],
)  # fmt: skip
def test_what_the_users_tool_rejects_is_an_error(opt, text, line, words):
    [found] = errors(text, opt)
    assert found[0] == line and words in found[1]


@pytest.mark.parametrize("opt", [tool(19), tool(22)])
def test_what_the_users_tool_accepts_is_checked_unless_it_lacks_the_dialect(opt):
    assert (
        report('%g = "async.create_group"(%n) : (index) -> !async.group\n%n = index.constant 1\n', opt) == []
    )
    assert severities('"acme.op"() : () -> ()\n', opt) == {"unchecked"}


@pytest.mark.parametrize(
    "body",
    [
        "llvm.store %f, %p {alignment = 4 : i64} : f32, !llvm.ptr",
        f'%c = arith.constant dense<"0x{"0B4B" * 8}"> : tensor<128xi1>',
        "%s = vector.extract_strided_slice %v {offsets = [1], sizes = [2], strides = [1]} : vector<4xf32> to vector<2xf32>",
        "%s = vector.insert_strided_slice %v, %v {offsets = [0], strides = [1]} : vector<4xf32> into vector<4xf32>",
        '%s = "vector.shuffle"(%v, %v) <{mask = [0, 5]}> : (vector<4xf32>, vector<4xf32>) -> vector<2xf32>',
        f"%c = spirv.Constant dense<{[n + 0.5 for n in range(1500)]}> : tensor<1500xf32> : !spirv.array<1500 x f32>",
    ],
    ids=lambda body: body[:32],
)  # fmt: skip
def test_what_released_tools_print_is_checked(body):
    assert (
        report(f"func.func @f(%f: f32, %p: !llvm.ptr, %v: vector<4xf32>) {{\n  {body}\n  return\n}}\n") == []
    )


def test_an_inherent_attribute_in_the_dictionary_is_a_property():
    text = "llvm.func @f(%v: f32, %p: !llvm.ptr) {\n  llvm.store %v, %p {alignment = 4 : i64, a} : f32, !llvm.ptr\n  llvm.return\n}\n"
    program = load_text(text).program
    store = next(op for op in program.walk() if op.name == "llvm.store")
    assert "alignment = 4 : i64" in store.properties and store.attributes == "a"
    assert program.text() == text


def test_packed_bits_keep_their_values():
    text = load_text('%c = arith.constant dense<"0x0B01"> : tensor<9xi1>\n').program.text()
    assert '"0x010100010000000001"' in text


def test_an_old_unit_constant_opens():
    assert report("func @f() {\n  %nothing = constant unit\n  return\n}\n") == []


@pytest.mark.parametrize(
    ("literal", "kind", "words"),
    [
        (f'"0x{"00" * 8000}"', "2000xf32", None),
        (f'"0x{"00" * 8000}"', "64000xi1", None),
        (str([7] * 4000), "4000xi8", None),
        (f'"0x{"00" * 8000}"', "2001xf32", "hex data size is invalid"),
        (f'"0x{"00" * 7999}0G"', "2000xf32", "hex digits"),
        (str([7] * 4000), "4001xi8", "does not match type"),
        (str([7] * 4000 + [700]), "4001xi8", "out of range"),
        (str([0.5] * 4000), "4000xi8", "expected integer"),
    ],
    ids=range(8),
)
def test_a_large_literal_is_checked_against_its_type(literal, kind, words):
    text = f"!t = tensor<{kind}>\n%c = arith.constant dense<{literal}> : !t\n"
    assert [(line, words in said) for line, said in errors(text)] == [(2, True)] * bool(words)
    loaded = load_text(text)
    assert loaded.weights and with_weights(loaded.program.text(), loaded.weights) == text


def test_an_attribute_that_ends_in_an_equals_sign_is_read_whole():
    text = "func.func @f(%a: f32) {\n  %b = arith.negf %a {k = #my.attr<k=<a>=b>} : f32\n  my.op %b\n  return\n}\n"
    program = load_text(text).program
    assert [op.attributes for op in program.walk() if op.name == "arith.negf"] == ["k = #my.attr<k=<a>=b>"]


@pytest.mark.parametrize("sample", ["conv.mlir", "matmul.mlir"])
def test_no_deletion_that_iree_opt_rejects_passes(sample):
    text, chance = (SAMPLES / sample).read_text(), random.Random(sample)
    offsets = chance.sample([at for at, mark in enumerate(text) if not mark.isspace()], 200)
    for at in [*offsets, text.rindex("}"), text.index("func.func")]:
        damaged = text[:at] + text[at + 1 :]
        try:
            passes = severities(damaged) <= {"warning"}
        except UserError:
            continue
        if passes:
            run = subprocess.run([bundled_opt()], input=damaged.encode(), capture_output=True, check=False)
            assert run.returncode == 0, damaged[max(at - 40, 0) : at + 40]
