"""A word for each op or idiom in a group, such as `matmul` or `softmax`, and a list of those that fit."""

from collections import Counter
from enum import IntEnum
from typing import NamedTuple

from irscope.captions.caption import ELEMENTWISE, Caption
from irscope.captions.registry import caption_of, short_name
from irscope.graph.overview.sequence import is_heavy, reduces
from irscope.ir.ops import Op
from irscope.ir.program import Program

_WIDEST, _LONGEST_FORMULA = 40, 16
_FUNCTIONS = ("erf", "tanh", "exp", "cos", "sin")


class Rank(IntEnum):
    """What tells most of a group comes first."""

    HEAVY = 0
    IDIOM = 1
    ARITHMETIC = 2
    MOVE = 3


class Word(NamedTuple):
    rank: Rank
    text: str


_SOFTMAX, _NORM, _RELU = (Word(Rank.IDIOM, text) for text in ("softmax", "norm", "relu"))


class Words:
    def __init__(self, program: Program) -> None:
        self.program = program
        self._captions: dict[int, Caption] = {}

    def caption(self, op: Op) -> Caption:
        if op.id not in self._captions:
            self._captions[op.id] = caption_of(self.program, op)
        return self._captions[op.id]

    def of_op(self, op: Op) -> Word:
        caption = self.caption(op)
        text = caption.idiom or caption.title or short_name(op)
        if is_heavy(op):
            return Word(Rank.HEAVY, text)
        if caption.family in ("layout", "memory", "control") or not (op.results or op.regions):
            return Word(Rank.MOVE, text)
        if caption.idiom or text == _SOFTMAX.text:
            return Word(Rank.IDIOM, text)
        if len(text) > _LONGEST_FORMULA or text == ELEMENTWISE:
            known = (name for name in map(short_name, self.program.children(op)) if name in _FUNCTIONS)
            text = next(known, ELEMENTWISE if caption.is_elementwise else text)
        return Word(Rank.ARITHMETIC, text)

    def of_chain(self, ops: list[Op]) -> list[Word]:
        """A softmax and a norm are known by their ingredients, which are then not listed."""
        if len(ops) > 1 and all(op.name == "tensor.insert_slice" for op in ops):
            return [Word(Rank.MOVE, "concat")]
        words = [self.of_op(op) for op in ops if not op.leaves_region]
        light = [op for op in ops if not is_heavy(op)]
        scalars = {short_name(inner) for op in light for inner in self.program.walk(op)}
        sums = any(map(reduces, light))
        if sums and {"exp", "divf"} <= scalars:
            idiom = _SOFTMAX
        elif {"rsqrt", "sqrt"} & scalars and (sums or {"subf", "mulf", "addf"} <= scalars):
            idiom = _NORM
        else:
            return words
        before = [word for word in words if word.rank <= Rank.IDIOM and word != _RELU]
        return [*before, idiom, *[_RELU] * words.count(_RELU)]


def is_attention(words: list[Word]) -> bool:
    """One softmax, with a contraction before it and after."""
    at = words.index(_SOFTMAX) if words.count(_SOFTMAX) == 1 else 0
    return all(any(word.rank == Rank.HEAVY for word in side) for side in (words[:at], words[at:]))


def listed(words: list[Word], least: Rank = Rank.IDIOM) -> str:
    """As many as fit, chosen by rank and in the order of the ops. Moves are named only if they are all."""
    counts = Counter([word for word in words if word.rank <= least] or words)
    if any(word.rank == Rank.ARITHMETIC for word in counts):
        counts = Counter({word: count for word, count in counts.items() if word.rank != Rank.MOVE})
    # A count before a formula would read as a factor.
    texts = {
        word: f"{count} " * (count > 1 and word.rank != Rank.ARITHMETIC) + word.text
        for word, count in counts.items()
    }
    shown: list[Word] = []
    for word in sorted(texts, key=lambda word: word.rank):
        if shown and len(", ".join(texts[each] for each in (*shown, word))) > _WIDEST:
            break
        shown.append(word)
    return ", ".join(texts[word] for word in texts if word in shown) + ", …" * (len(shown) < len(texts))
