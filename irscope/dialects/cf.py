"""The branches of the cf dialect, and the llvm dialect's like them."""

from collections.abc import Sequence
from itertools import accumulate, pairwise

from irscope.dialects.view import Attribute, Operand, OpView, T, Variadic
from irscope.ir.attributes import integers


class BranchLike(OpView[T]):
    @property
    def successor_operands(self) -> list[Sequence[T]]:
        """What each successor is passed."""
        return [self.group(group.place) for group in self.groups if isinstance(group, Variadic)]


class Branch(BranchLike[T]):
    names = ("cf.br", "llvm.br")
    passed = Variadic("passed value")


class CondBranch(BranchLike[T]):
    names = ("cf.cond_br", "llvm.cond_br")
    condition = Operand("condition", "if")
    if_true = Variadic("passed value")
    if_false = Variadic("passed value")


class Switch(BranchLike[T]):
    names = ("cf.switch", "llvm.switch")
    flag = Operand("condition", "if")
    default = Variadic("passed value")
    cases = Variadic("passed value")
    case_values = Attribute(integers)
    case_operand_segments = Attribute(integers)

    @property
    def successor_operands(self) -> list[Sequence[T]]:
        if sum(self.case_operand_segments) != len(self.cases):
            return []
        spans = pairwise(accumulate(self.case_operand_segments, initial=0))
        return [self.default, *(self.cases[start:end] for start, end in spans)]
