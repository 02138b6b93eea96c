import pytest

from irscope.exercises.goals import shortfall
from irscope.history.exercise import Exercise
from irscope.history.tree import Step
from irscope.support.errors import UserError
from tests.lessons.conftest import open_session  # noqa: F401

PADDED = """\
func.func @f(%x: tensor<3xf32>) -> tensor<4xf32> {
  %zero = arith.constant 0.0 : f32
  %p = tensor.pad %x low[0] high[1] {
  ^bb0(%i: index):
    tensor.yield %zero : f32
  } : tensor<3xf32> to tensor<4xf32>
  return %p : tensor<4xf32>
}
"""
LATE = """\
func.func @f(%x: tensor<3xf32>) -> tensor<4xf32> {
  %p = tensor.splat %zero : tensor<4xf32>
  %zero = arith.constant 0.0 : f32
  return %p : tensor<4xf32>
}
"""
GUTTED = "func.func @f(%x: tensor<3xf32>) -> tensor<4xf32> {{\n  %p = {} tensor<4xf32>\n  return %p : tensor<4xf32>\n}}\n"


@pytest.fixture
def attempt(open_session):  # noqa: F811
    def lack(text, goal, *moves):
        """A move is a pattern step, or the text to go on to."""
        session = open_session(text, "goal.mlir")
        asked = session.step
        asked.exercise = Exercise("Do it.", goal=tuple(goal.split(", ")))
        for move in moves:
            if callable(move):
                move = move(session.program.text())
            if "\n" in move:
                session.add_text_step(Step("edit", "edit"), move.encode())
            else:
                session.apply(move)
            session.value_check(session.step)
        return shortfall(session, asked)

    return lack


def swap(old, new):
    return lambda text: text.replace(old, new)


@pytest.mark.parametrize(
    ("goal", "moves", "lack"),
    [
        ("no tensor.pad", [], "the IR has 1 tensor.pad op"),
        ("no tensor.pad in @f, at least 1 linalg.fill", ["lower-pad %p"], ""),
        ("no tensor.pad, at most 0 linalg.fill", ["lower-pad %p"], "the IR has 1 linalg.fill op"),
        ("fewer bytes moved", ["lower-pad %p"], "not fewer bytes moved"),
        ("less padding", ["lower-pad %p"], "not less padding"),
        ("no tensor.pad", [swap("0.0", "1.0"), "lower-pad %p"], "the values have changed"),
        ("no tensor.pad", [swap("0.0", "1.0"), "lower-pad %p", swap("1.0", "0.0")], ""),
        ("no tensor.pad", [GUTTED.format("arith.constant dense<0.0> :")], "the values have changed"),
        ("less padding", [GUTTED.format("tensor.empty() :")], "the values have changed"),
        ("no tensor.pad", [GUTTED.format('"my.pad"(%x) : (tensor<3xf32>) ->')], "could not be checked"),
        ("no tensor.pad", [GUTTED.format("my.pad %x :")], "could not be checked"),
        ("no tensor.pad", ["func.func @g() {\n  return\n}\n"], "could not be checked"),
        ("no tensor.pad", ["lower-pad %p", swap("return %p", "return %x")], "the IR has 1 error"),
    ],
)
def test_the_ends_count_and_not_the_path(attempt, goal, moves, lack):
    found = attempt(PADDED, goal, *moves)
    assert lack in found and bool(found) == bool(lack), found


def test_ir_that_was_never_valid_is_mended_by_patterns_only(attempt):
    assert attempt(LATE, "no error", "move-definition-up %p") == ""
    assert "patterns only" in attempt(LATE, "no error", GUTTED.format("tensor.empty() :"))


@pytest.mark.parametrize(
    ("goal", "cause"),
    [
        ("no linalg.pack", "holds before any step"),
        ("no tensor.pad in @g", "no function @g"),
        ("no tensor.pad, no tensor.pack", "an op tensor.pack"),
        ("at least 1 linalg.fil", "an op linalg.fil"),
    ],
)
def test_a_goal_that_makes_no_sense_here_is_not_reached(attempt, goal, cause):
    with pytest.raises(UserError, match=f"the exercise of step 0 cannot be solved: .*{cause}"):
        attempt(PADDED, goal, "lower-pad %p")


def test_a_private_function_may_go_only_if_it_was_called_or_the_goal_counts_functions(attempt):
    private, other = PADDED.replace("@f", "private @h"), GUTTED.format("arith.constant dense<0.0> :")
    assert "@h is gone" in attempt(private + other, "no tensor.pad", other)
    namesake = other + "func.func private @h() {\n  return\n}\n"
    assert "could not be checked" in attempt(private + other, "no tensor.pad", other, namesake)
    assert attempt(private + other, "at most 1 func.func", other) == ""
    caller = GUTTED.format("func.call @h(%x) : (tensor<3xf32>) ->")
    assert attempt(private + caller, "no func.call", PADDED) == ""


def test_an_unknown_op_that_is_left_alone_does_not_bar_a_goal(attempt):
    beside = GUTTED.format('"my.pad"(%x) : (tensor<3xf32>) ->').replace("@f", "@g")
    assert attempt(PADDED + beside, "no tensor.pad", "lower-pad @f %p") == ""
    changed = attempt(PADDED + beside, "no tensor.pad", "lower-pad @f %p", swap("my.pad", "my.other"))
    assert "could not be checked" in changed
