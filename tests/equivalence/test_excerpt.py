import subprocess
import sys
from itertools import islice, pairwise

import pytest

from irscope.driver.catalogue import Catalogue
from irscope.driver.search import matches
from irscope.driver.step import take_step
from irscope.equivalence.compare import compare_excerpt
from irscope.equivalence.slicing.excerpt import SMALL_FUNCTION, excerpt
from irscope.loading.load import load, load_text
from irscope.prover.outcome import NoProof
from tests.equivalence.support import UNREACHED, cut, edited, matmul, optimised

T = "tensor<4xf32>"


@pytest.fixture(autouse=True, params=["with proofs", "runs alone"])
def has_prover(request, monkeypatch):
    if request.param == "runs alone":
        monkeypatch.setattr("irscope.equivalence.decide.prove", lambda *_: NoProof("undecided"))
    return request.param == "with proofs"


def judged(text, old, new, **options):
    return compare_excerpt(cut(text, edited(text, old, new)), **options)


def function(body, length, arguments="", kind=T):
    """`body` turns %x into %y, after a run of `length` ops that no test touches."""
    filler = "\n".join(f"%t{n + 1} = math.sin %t{n} : {kind}" for n in range(length))
    return f"""func.func @f(%t0: {kind}{arguments}) -> {kind} {{
      %zero = arith.constant 0.0 : f32
      %one = arith.constant 1.0 : f32
      {filler}
      %x = math.cos %t{length} : {kind}
      {body}
      return %y : {kind}
    }}"""


@pytest.fixture(params=[1, SMALL_FUNCTION + 100], ids=["small", "large"])
def length(request):
    return request.param


PADDED_THEN_SLICED = f"""%p = tensor.pad %x low[0] high[2] {{
      ^bb0(%i: index):
        tensor.yield %zero : f32
      }} : {T} to tensor<6xf32>
      %y = tensor.extract_slice %p[OFFSET] [4] [1] : tensor<6xf32> to {T}"""


@pytest.mark.parametrize(("offset", "expected"), [("0", "same"), ("1", "different")])
def test_a_difference_counts_only_if_the_users_let_it_through(length, offset, expected):
    text = function(edited(PADDED_THEN_SLICED, "OFFSET", offset), length)
    assert judged(text, "yield %zero", "yield %one").verdict == expected


def test_a_difference_counts_only_if_the_producers_allow_it(length):
    text = function(f"%a = math.absf %x : {T}\n%b = math.sqrt %a : {T}\n%y = math.absf %b : {T}", length)
    assert judged(text, f"%y = math.absf %b : {T}", f"%y = arith.maximumf %b, %b : {T}").verdict == "same"


def test_the_other_operands_of_users_do_not_crowd_out_the_producers(length):
    others = "\n".join(f"%o{n + 1} = math.sin %o{n} : {T}" for n in range(20))
    body = f"%a = math.absf %x : {T}\n%b = math.absf %a : {T}\n%o0 = math.sin %t0 : {T}\n{others}\n%y = arith.addf %b, %o20 : {T}"
    assert judged(function(body, length), "math.absf %a", "arith.maximumf %a, %a").verdict == "same"


def test_a_replaced_value_is_compared_with_its_replacement(length):
    body = f'%a = arith.negf %x : {T}\n%b = arith.negf %a : {T}\n%y = "my.op"(%b) : ({T}) -> {T}'
    text = function(body, length)
    tail = f'%b = arith.negf %a : {T}\n%y = "my.op"(%b)'
    assert judged(text, tail, '%y = "my.op"(%x)').verdict == "same"
    assert judged(text, tail, '%y = "my.op"(%a)').verdict == "different"


@pytest.mark.parametrize("operands", ["%t0, %x", "%x, %x"])
def test_new_operands_of_an_op_that_cannot_be_run_are_not_blamed(length, operands):
    verdict = judged(function(f'%y = "my.op"(%x, %t0) : ({T}, {T}) -> {T}', length), "%x, %t0", operands)
    assert (verdict.verdict, verdict.reason) == ("unknown", "unsupported")
    assert "my.op" in verdict.explanation


def test_swapped_operands_are_judged_by_the_result(length):
    for name, expected in (("addf", "same"), ("subf", "different")):
        text = function(f"%y = arith.{name} %x, %t0 : {T}", length)
        assert judged(text, "%x, %t0", "%t0, %x").verdict == expected


def test_a_dest_that_is_not_read_may_lose_its_contents(length):
    users = "\n".join(
        f"%u{n} = linalg.transpose ins(%x : {T}) outs(%d : {T}) permutation = [0]" for n in range(20)
    )
    fill = f"%d = linalg.fill ins(%zero : f32) outs(%e : {T}) -> {T}"
    text = function(f"%e = tensor.empty() : {T}\n{fill}\n{users}\n%y = arith.addf %u0, %u19 : {T}", length)
    assert judged(text, "ins(%zero", "ins(%one").verdict == "same"


def test_a_changed_constant_reaches_its_untouched_users(length):
    text = function(edited(PADDED_THEN_SLICED, "OFFSET", "2"), length)
    assert judged(text, "constant 0.0", "constant 5.0").verdict == "different"


def sines(source, name, count=30):
    names = [source, *(f"%{name}{n}" for n in range(1, count)), f"%{name}"]
    return "\n".join(f"{result} = math.sin {operand} : {T}" for operand, result in pairwise(names))


@pytest.mark.parametrize("last", ["{} : " + T, '"my.op"({}) : ' + f"({T}) -> {T}"], ids=["runs", "cannot"])
def test_changes_that_make_up_for_each_other_are_not_different(length, last):
    def text(first, second):
        end = last.format("%z" if "my.op" in last else "math.cos %z")
        body = f"%a = {first} : {T}\n{sines('%a', 'b')}\n%z = {second} : {T}\n%y = {end}"
        return function(body, length)

    # The sine is odd, so the negation may stand at either end.
    before, after = (
        text("arith.negf %x", "arith.maximumf %b, %b"),
        text("arith.minimumf %x, %x", "arith.negf %b"),
    )
    verdict = compare_excerpt(cut(before, after))
    assert verdict.verdict == ("same" if length == 1 and "my.op" not in last else "unknown")
    assert verdict.verdict == "same" or "wrongly paired" in verdict.explanation


def test_a_difference_says_so_if_ops_that_were_not_run_may_hide_it(length):
    text = function(f"%a = arith.negf %x : {T}\n{sines('%a', 'b')}\n%y = math.absf %b : {T}", length)
    verdict = judged(text, "arith.negf %x", "arith.maximumf %x, %x")
    assert verdict.verdict == "same" if length == 1 else "may hide the difference" in verdict.explanation


def test_a_pass_over_a_whole_model_is_not_different(shared):
    text = (shared / "models" / "bert-packed.mlir").read_text()
    part = cut(text, optimised(text, "--linalg-fuse-elementwise-ops"))
    [question] = part.functions
    assert question.near[0].passed_on and not question.near[0].is_one_place
    assert compare_excerpt(part, seconds=1).verdict != "different"


def loop(trips):
    return f"""%c0 = arith.constant 0 : index
      %c1 = arith.constant 1 : index
      %n = arith.constant {trips} : index
      %y = scf.for %i = %c0 to %n step %c1 iter_args(%s = %x) -> {T} {{
        %a = arith.addf %s, %x : {T}
        scf.yield %a : {T}
      }}"""


def test_a_step_inside_a_loop(length):
    text = function(loop(3), length)
    assert judged(text, "addf %s, %x", "addf %x, %s").verdict == "same"
    assert judged(text, "addf %s, %x", "subf %s, %x").verdict == "different"


def test_one_iteration_stands_for_a_loop_too_long_to_run():
    assert judged(function(loop(10**9), 1), "addf %s, %x", "addf %x, %s", seconds=0.6).verdict == "same"


def nest(depth, innermost):
    """Conditionals, each with ten ops of its own."""
    opens = "".join(
        "".join(f"%f{level}_{n} = math.sin %x : {T}\n" for n in range(10))
        + f"%r{level} = scf.if %c -> {T} {{\n"
        for level in range(depth)
    )
    closes = "".join(
        f"scf.yield %r{level + 1} : {T}\n}} else {{\nscf.yield %x : {T}\n}}\n"
        for level in reversed(range(depth))
    )
    inner = innermost.replace("%y", f"%r{depth}")
    return function(f"{opens}{inner}\n{closes}%y = math.cos %r0 : {T}", 1, ", %c: i1")


def test_the_excerpt_does_not_grow_with_the_ops_around_the_step():
    texts = [nest(depth, loop(3)) for depth in (40, 80)]
    excerpts = [cut(text, edited(text, "addf %s, %x", "addf %x, %s")) for text in texts]
    shallow, deep = (
        [[op.name for op in part.after.ops] for part in (*item.near, *item.around)]
        for each in excerpts
        for item in each.functions
    )
    assert shallow == deep
    assert "scf.for" in deep[0]
    assert "scf.if" not in deep[0]
    assert compare_excerpt(excerpts[1]).verdict == "same"


def test_a_difference_names_the_conditional_that_was_not_run():
    verdict = judged(nest(40, loop(3)), "addf %s, %x", "subf %s, %x")
    assert (verdict.verdict, verdict.reason) == ("unknown", "unconfirmed")
    assert "The scf.if around them was not run" in verdict.explanation


def test_a_difference_at_sizes_that_the_program_may_never_have_is_unknown():
    body = """%c0 = arith.constant 0 : index
      %o = "my.op"(%x) : (tensor<?xf32>) -> tensor<?xf32>
      %n = tensor.dim %o, %c0 : tensor<?xf32>
      %y = tensor.splat %one[%n] : tensor<?xf32>"""
    verdict = judged(
        function(body, 1, kind="tensor<?xf32>"),
        "tensor.dim %o, %c0 : tensor<?xf32>",
        "arith.constant 1 : index",
    )
    assert verdict.verdict == "unknown"
    assert "%o that the program may never have" in verdict.explanation


def test_a_forwarded_store_is_not_different(length):
    body = f"memref.store %one, %m[] : memref<f32>\n%v = memref.load %m[] : memref<f32>\n%y = tensor.splat %v : {T}"
    text = function(body, length, ", %m: memref<f32>")
    verdict = judged(
        text, "%v = memref.load %m[] : memref<f32>\n%y = tensor.splat %v", "%y = tensor.splat %one"
    )
    assert verdict.verdict == ("same" if length == 1 else "unknown")


def test_callees_and_globals_come_along():
    text = """memref.global "private" constant @g : memref<f32> = dense<2.0>
    func.func private @get() -> f32 {
      %g = memref.get_global @g : memref<f32>
      %v = memref.load %g[] : memref<f32>
      return %v : f32
    }
    func.func @f() -> f32 {
      %r = call @get() : () -> f32
      return %r : f32
    }"""
    assert judged(text, "call @get() : () -> f32", "arith.constant 2.0 : f32").verdict == "same"
    assert judged(text, "call @get() : () -> f32", "arith.constant 3.0 : f32").verdict == "different"
    assert judged(text, "dense<2.0>", "dense<3.0>").verdict == "different"


def test_the_result_of_a_fragment_is_what_nothing_uses():
    assert judged("%r = arith.addf %a, %b : f32", "%a, %b", "%b, %a").verdict == "same"
    assert judged("%r = arith.addf %a, %b : f32", "%r = arith.addf", "%q = arith.subf").verdict == "different"


def test_renaming_runs_nothing():
    text = function(f"%y = arith.negf %x : {T}", 1)
    assert cut(text, edited(text, "%x", "%renamed")).functions == ()
    assert judged(text, "%x", "%renamed").explanation == "the step changes no op that runs"


def test_the_excerpt_does_not_grow_with_the_function():
    texts = (function(f"%y = arith.negf %x : {T}", length) for length in (500, 1500))
    excerpts = [cut(text, edited(text, "arith.negf", "math.absf")) for text in texts]
    short, long = (
        [len(part.after.ops) for item in each.functions for part in item.near + item.around]
        for each in excerpts
    )
    assert short == long
    assert max(long) < 20


def test_block_packing_a_matmul():
    text = matmul(100, 256, 70)
    assert (
        compare_excerpt(
            cut(text, optimised(text, "--linalg-block-pack-matmul=block-factors=32,16,64"))
        ).verdict
        == "same"
    )


def test_only_the_literals_in_the_excerpt_are_picked():
    def text(operation):
        digits = "0000803F" * 2047 + "00000040"
        body = f'%w = arith.constant dense<"0x{digits}"> : tensor<2048xf32>\n%y = arith.{operation} %x, %w : tensor<2048xf32>'
        return function(body, 1, kind="tensor<2048xf32>")

    weights = load_text(text("mulf")).weights
    part = cut(text("mulf"), text("divf"))
    assert part.literals(weights | {"dense_resource<irscope_0>": "dense<0>"}) == weights
    assert "differs at [2047]" in compare_excerpt(part, weights).explanation


def test_cutting_needs_no_numpy():
    code = "import sys, irscope.equivalence.slicing.excerpt; sys.exit('numpy' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0


@pytest.mark.parametrize("model", ["resnet50", "bert-packed"])
def test_steps_on_a_model_get_a_verdict(shared, model):
    program, catalogue = load((shared / "models" / f"{model}.mlir").read_bytes()).program, Catalogue()
    offers = list(islice((offer for offer in matches(catalogue, program) if not offer.needs_options), 8))
    assert offers
    for offer in offers:
        change = take_step(catalogue, program, offer.step).change
        program.apply(change)
        assert compare_excerpt(excerpt(program, change)).verdict == "same", offer.step
        program.apply(change.inverse())


def test_a_step_in_a_branch_that_no_run_takes():
    verdict = judged(UNREACHED, "%x = math.exp", "%x = math.sin")
    assert verdict.verdict == "unknown"
    assert verdict.explanation.startswith("@f: no run reached the math.exp on line 8")
    twice_negated = "%n = arith.negf %a : f32\n%m = arith.negf %n : f32\n%x = math.exp %m"
    assert judged(UNREACHED, "%x = math.exp %a", twice_negated).verdict == "same"


def test_a_dead_op_that_is_run_alone_says_nothing_of_what_its_function_returns(has_prover):
    program = load_text("""func.func private @h(f32) -> f32 attributes {llvm.readnone}
    func.func @f(%x: f32) -> f32 {
      %d = arith.negf %x : f32
      %r = func.call @h(%x) : (f32) -> f32
      return %r : f32
    }""").program
    change = take_step(Catalogue(), program, "remove-dead-op %d").change
    program.apply(change)
    verdict = compare_excerpt(excerpt(program, change))
    assert verdict.kind == ("proved" if has_prover else "same")
    assert has_prover or "The ops that were run return, print and write no defined" in verdict.explanation
