"""Wrong changes that look right by themselves. None is proved: whole, by regions, or as a step."""

import pytest

from irscope.equivalence.compare import compare_excerpt
from tests.equivalence.support import cut, decided, edited
from tests.prover.test_regions import verdict_of

FILLER = "\n".join(f"%z{n + 1} = arith.addi %z{n}, %z{n // 2} : i32" for n in range(410))
GLOBALS = "memref.global @g : memref<i32> = dense<0>\nmemref.global @h : memref<i32> = dense<0>"


def large(arguments, result, body, beside=""):
    return f"""{beside}
    func.func @f({arguments}, %z0: i32) -> ({result}, i32) {{
      {body}
      {FILLER}
      return %r, %z410 : {result}, i32
    }}"""


def kinds(before, after):
    return verdict_of(before, after).kind, compare_excerpt(cut(before, after)).kind


def negated_then(use):
    return large("%x: f32", "f32", f"%k = arith.constant -1.0 : f32\n%y = arith.negf %x : f32\n{use}")


def test_one_nan_passes_for_another_only_if_no_op_reads_its_bits():
    change = "arith.negf %x", "arith.mulf %x, %k"
    before = negated_then("%r = math.copysign %k, %y : f32")
    assert "proved" not in kinds(before, edited(before, *change))
    before = negated_then("%r = arith.addf %k, %y : f32")
    assert kinds(before, edited(before, *change)) == ("proved", "proved")


def test_a_change_that_makes_no_nan_is_proved_before_a_bitcast():
    body = "%y = math.absf %k : f32\n%r = arith.bitcast %y : f32 to i32"
    before = large("%x: f32", "i32", f"%k = arith.constant -1.0 : f32\n{body}")
    assert kinds(before, edited(before, "math.absf", "arith.negf")) == ("proved", "proved")


@pytest.mark.parametrize("stop", ['cf.assert %b, "zero"', "func.call @may_exit(%b) : (i1) -> ()"])
@pytest.mark.parametrize("others", [0, 3])
def test_a_division_stays_below_what_guards_it(stop, others):
    """The longer of the two runs of ops is the one that the diff takes to have stayed."""
    division = "%r = arith.divui %x, %y : i32\n%s = arith.divui %y, %x : i32"
    stops = "\n".join([stop, *(f'cf.assert %b, "{n}"' for n in range(others))])
    before, after = (
        large("%x: i32, %y: i32, %b: i1", "i32", "\n".join(lines), "func.func private @may_exit(i1)")
        for lines in ((stops, division), (division, stops))
    )
    assert "proved" not in kinds(before, after)


def test_a_division_above_the_test_of_its_divisor_is_different():
    test = '%zero = arith.constant 0 : i32\n%b = arith.cmpi ne, %y, %zero : i32\ncf.assert %b, "zero"'
    division = "%r = arith.divui %x, %y : i32"
    before, after = (
        f"func.func @f(%x: i32, %y: i32) -> i32 {{\n{first}\n{second}\nreturn %r : i32\n}}"
        for first, second in ((test, division), (division, test))
    )
    assert decided(before, after).kind == "different"


@pytest.mark.parametrize(
    "change",
    [("get_global @g", "get_global @h"), ("global @g : memref<i32> =", "global constant @g : memref<i32> =")],
)
@pytest.mark.parametrize("visibility", ["", '"private" '])
def test_a_step_that_changes_a_written_global_is_not_the_same(change, visibility):
    body = "%m = memref.get_global @g : memref<i32>\nmemref.store %r, %m[] : memref<i32>"
    before = large("%r: i32", "i32", body, GLOBALS)
    texts = before, edited(before, *change)
    before, after = (text.replace("memref.global ", f"memref.global {visibility}") for text in texts)
    assert compare_excerpt(cut(before, after)).verdict != "same"


def test_functions_of_one_name_pair_by_their_modules():
    def modules(*parts):
        function = "func.func @g(%x: i32) -> i32 {{\n%r = arith.{} %x, %x : i32\nreturn %r : i32\n}}"
        return "\n".join(f"module @{name} {{\n{function.format(op)}\n}}" for name, op in parts)

    before = modules(("a", "addi"), ("b", "muli"))
    assert decided(before, modules(("b", "addi"), ("a", "muli"))).kind == "different"
    assert decided(before, modules(("b", "muli"), ("a", "addi"))).kind == "proved"


def test_a_guard_says_what_it_allows():
    before = """func.func @f(%x: tensor<?xf32>, %o: tensor<f32>) -> tensor<f32> {
      %r = linalg.reduce { arith.addf } ins(%x : tensor<?xf32>) outs(%o : tensor<f32>) dimensions = [0]
      return %r : tensor<f32>
    }"""
    padded = """%c0 = arith.constant 0 : index
      %zero = arith.constant 0.0 : f32
      %first = tensor.extract %x[%c0] : tensor<?xf32>
      %p = tensor.pad %x low[0] high[1] {
      ^bb0(%i: index):
        tensor.yield %zero : f32
      } : tensor<?xf32> to tensor<?xf32>
      %r = linalg.reduce { arith.addf } ins(%p"""
    after = edited(before, "%r = linalg.reduce { arith.addf } ins(%x", padded)
    assert decided(before, after).guard == "dim 0 of %x is at least 1, up to the sign of a zero"


@pytest.mark.parametrize(
    "source, maps, is_overwritten",
    [
        ("4", ("(i) -> (i)", "(i) -> (i, i)"), False),
        ("4", ("(i) -> (i)", "(i) -> (i, 0)"), False),
        ("?", ("(i, j, k) -> (k)", "(i, j, k) -> (i, j)"), False),
        ("4", ("(i, j, k) -> (k)", "(i, j, k) -> (i, j)"), True),
    ],
)
def test_an_init_counts_unless_all_of_it_is_overwritten(source, maps, is_overwritten):
    square, row = "tensor<4x4xi32>", f"tensor<{source}xi32>"
    loops = '"parallel", "parallel", "reduction"' if "k" in maps[0] else '"parallel"'
    body = f"""%init = arith.muli %y, %y : {square}
      %r = linalg.generic {{indexing_maps = [affine_map<{maps[0]}>, affine_map<{maps[1]}>], iterator_types = [{loops}]}} ins(%x : {row}) outs(%init : {square}) {{
      ^bb0(%in: i32, %out: i32):
        linalg.yield %in : i32
      }} -> {square}"""
    before = large(f"%x: {row}, %y: {square}", square, body)
    found = kinds(before, edited(before, "arith.muli", "arith.subi"))
    assert found == ("proved" if is_overwritten else "different",) * 2


def test_a_buffer_that_is_freed_may_not_move_to_the_stack():
    before = large("%r: i32", "i32", "%m = memref.alloc() : memref<i32>\nmemref.dealloc %m : memref<i32>")
    assert kinds(before, edited(before, "memref.alloc()", "memref.alloca()")) == ("different", "unknown")


def test_a_step_may_not_lower_an_alignment_that_a_later_op_assumes():
    body = """%m = memref.alloc() {alignment = 64} : memref<i32>
      %aligned = memref.assume_alignment %m, 64 : memref<i32>
      memref.store %r, %aligned[] : memref<i32>"""
    before = large("%r: i32", "i32", body)
    assert "proved" not in kinds(before, edited(before, "alignment = 64", "alignment = 4"))


def test_two_random_draws_are_not_one():
    tensor = "!torch.vtensor<[4],f32>"
    draw = f"torch.aten.bernoulli %x, %none : {tensor}, !torch.none -> {tensor}"
    product = f"torch.aten.mul.Tensor %p, %q : {tensor}, {tensor} -> {tensor}"
    before = large(
        f"%x: {tensor}", tensor, f"%none = torch.constant.none\n%p = {draw}\n%q = {draw}\n%r = {product}"
    )
    after = edited(edited(before, f"%q = {draw}", ""), "%p, %q", "%p, %p")
    assert "proved" not in kinds(before, after)


def test_a_step_is_not_blamed_for_an_op_that_ran_before_it_too():
    body = """%unused = tensor.cast %x : tensor<?xi32> to tensor<4xi32>
      %c0 = arith.constant 0 : index
      %r = tensor.extract %x[%c0] : tensor<?xi32>"""
    before = large("%x: tensor<?xi32>", "i32", body)
    after = edited(before, "%x[%c0] : tensor<?xi32>", "%unused[%c0] : tensor<4xi32>")
    assert kinds(before, after) == ("proved", "proved")
