import pytest

from irscope.interpreter.faults import TooLarge
from irscope.interpreter.values import reserve


def test_huge_sizes_are_too_large_even_beside_a_zero():
    assert reserve((3, 0)) == (3, 0)
    with pytest.raises(TooLarge):
        reserve((2**62, 2**62, 0))
