import random
import re

import pytest

from irscope.diff.transition import transition
from irscope.ir.change import compose
from irscope.ir.hunks import hunks_between, patch
from irscope.ir.listing import Listing
from irscope.ir.ops import order_between
from irscope.ir.removed_rows import diff_lines
from irscope.loading.load import load_text
from tests.diff.support import random_text

CHAIN = """\
func.func @f(%x: f32, %c: i1) -> f32 {
  %one = arith.constant 1.0 : f32
  // doubled
  %a = arith.addf %x, %x : f32
  %b = arith.mulf %a, %one : f32
  %r = scf.if %c -> f32 {
    %n = arith.negf %b : f32
    scf.yield %n : f32
  } else {
    scf.yield %a : f32
  }
  return %r : f32
}
"""


def program(text):
    return load_text(text).program


def diff(before, after):
    old = program(before)
    change = transition(old, program(after))
    old.apply(change)
    assert old.text() == after
    return [re.sub(r"\s+", " ", line) for line in diff_lines(Listing(old), change)]


def test_renumbering_is_no_difference():
    renumbered = CHAIN.replace("%a", "%0").replace("%b", "%1").replace("%x", "%arg0")
    assert diff(CHAIN, renumbered) == []


def test_a_replaced_op_leaves_its_users_alone():
    assert diff(CHAIN, CHAIN.replace("arith.mulf %a, %one", "math.absf %a").replace("%b", "%z")) == [
        "@@ @f",
        "- %b = arith.mulf %a, %one : f32",
        "+ %z = math.absf %a : f32",
    ]


def test_a_changed_operand_marks_only_its_op():
    assert diff(CHAIN, CHAIN.replace("negf %b", "negf %a")) == [
        "@@ @f",
        "- %n = arith.negf %b : f32",
        "~ %n = arith.negf %a : f32",
    ]


def test_kept_ops_keep_their_line_in_the_file_as_given():
    old = program(CHAIN)
    old.apply(transition(old, program("// one\n// two\n" + CHAIN)))
    assert [op.line for op in old.walk() if op.name == "arith.negf"] == [7]


def marked(before, after):
    old = program(before)
    change = transition(old, program(after))
    ops = {op.id: op for op in (*change.before, *change.after)}
    return {ops[key].label: mark for key, mark in change.marks().items()}


def test_a_merged_op_is_paired_with_the_one_that_has_its_type():
    def pad(name, source, size, high):
        return f"""{name} = tensor.pad {source} low[0] high[{high}] {{
          ^bb0(%i: index):
            tensor.yield %zero : f32
          }} : tensor<{size}xf32> to tensor<{size + high}xf32>
        """

    marks = marked(pad("%inner", "%x", 2, 1) + pad("%outer", "%inner", 3, 1), pad("%outer", "%x", 2, 2))
    assert (marks["%inner"], marks["%outer"]) == ("removed", "changed")


ONE = "  %one = arith.constant 1.0 : f32\n"


@pytest.mark.parametrize(
    ("above", "matters"),
    [("  %b =", False), ("  %r =", True), ("  return", True)],
    ids=["still above its use", "just below it", "far below it"],
)
def test_moving_a_constant_shows_if_it_passes_a_use(above, matters):
    moved = CHAIN.replace(ONE, "").replace(above, ONE + above)
    for texts in ((CHAIN, moved), (moved, CHAIN)):
        marks = marked(*texts)
        assert "%one" in marks if matters else "%one" not in marks


def test_moving_a_call_with_no_operands_shows():
    first, second = "func.call @a() : () -> ()\n", "func.call @b() : () -> ()\n"
    assert marked(first + second, second + first) == {"func.call": "changed"}


def test_ops_that_move_to_another_block_are_kept():
    split = CHAIN.replace("  %b =", "  cf.br ^next\n^next:\n  %b =")
    kept = dict.fromkeys(["@f", "%b", "%r", "func.return"], "changed")
    assert marked(CHAIN, split) == kept | {"cf.br": "added"}
    assert marked(split, CHAIN) == kept | {"cf.br": "removed"}
    assert diff(CHAIN, split)


@pytest.mark.parametrize("seed", range(40))
def test_any_text_is_reached_exactly_and_taken_back(seed):
    rng = random.Random(seed)
    texts = [random_text(rng) for _ in range(4)]
    current = program(texts[0])
    listing, changes, lines = Listing(current), [], texts[0].split("\n")
    for text in texts[1:]:
        changes.append(transition(current, program(text)))
        patch(lines, listing.apply(changes[-1]))
        assert current.text() == "\n".join(lines) == text
        assert listing.rows == Listing(current).rows
        assert all(operand in current.values for op in current.ops.values() for operand in op.operands)
    listing.apply(compose(changes).inverse())
    assert current.text() == texts[0]
    assert listing.rows == Listing(current).rows


def test_hunks_turn_one_text_into_the_other():
    rng = random.Random(0)
    for _ in range(200):
        old, new = ([rng.choice("abc") for _ in range(rng.randrange(8))] for _ in range(2))
        patch(old, hunks_between(old, new))
        assert old == new


def test_there_is_always_room_between_two_orders():
    rng, orders = random.Random(0), []
    for _ in range(2000):
        at = rng.choice([rng.randint(0, len(orders)), min(3, len(orders))])
        orders.insert(
            at, order_between(orders[at - 1] if at else None, orders[at] if at < len(orders) else None)
        )
    assert orders == sorted(set(orders))


def test_a_resource_keeps_its_name_however_often_it_is_read():
    text = "%w = arith.constant dense_resource<weights> : tensor<4xf32>\n"
    assert diff(text, text) == []


def test_following_an_op_is_the_rest_of_the_walk():
    whole = program(random_text(random.Random(3)))
    ops = list(whole.walk())
    assert all(list(whole.following(op)) == ops[index + 1 :] for index, op in enumerate(ops))


def test_a_changed_constant_marks_none_of_its_users():
    nested = CHAIN.replace("negf %b", "negf %one")
    assert diff(nested, nested.replace("constant 1.0", "constant 2.0")) == [
        "@@ @f",
        "- %one = arith.constant 1.0 : f32",
        "~ %one = arith.constant 2.0 : f32",
    ]


def test_a_new_op_at_the_top_of_a_function_does_not_take_the_functions_line():
    text = CHAIN.replace("  %one =", "  %two = math.exp %x : f32\n  %one =")
    made = transition(load_text(CHAIN).program, load_text(text).program).after
    assert [op.line for op in made if op.name == "math.exp"] == [2]
