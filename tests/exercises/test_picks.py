import pytest

from irscope.elements.chain import element_chain
from irscope.exercises.picks import is_wanted_element
from irscope.history.exercise import Exercise
from irscope.history.tree import Step
from irscope.ir.addressing import find_op
from irscope.support.errors import UserError
from tests.exercises.test_goals import PADDED
from tests.lessons.conftest import open_session  # noqa: F401


def test_an_element_counts_only_in_the_tensors_and_at_the_sizes_that_were_asked_about(open_session):  # noqa: F811
    dynamic = PADDED.replace("<3x", "<?x").replace("<4x", "<?x")
    program = open_session(dynamic + dynamic.replace("@f", "@g"), "pick.mlir").program
    step = Step("pick", focus="@f %p", sizes={"%x dim 0": 3}, exercise=Exercise("The padding?", "%p[3]"))

    def is_right(op, size, index):
        chain = element_chain(program, find_op(program, op), {"%x dim 0": size})
        return is_wanted_element(program, step, chain, chain.trail(1, (index,)))

    assert is_right("@f %p", 3, 3) and not is_right("@f %p", 3, 2)
    with pytest.raises(UserError, match="the elements of @f %p"):
        is_right("@g %p", 3, 3)
    with pytest.raises(UserError, match="set %x dim 0 = 3"):
        is_right("@f %p", 4, 3)
