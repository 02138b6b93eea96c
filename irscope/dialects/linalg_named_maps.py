"""The indexing maps of named contractions, convolutions and poolings, as their names spell them."""

import re
from collections.abc import Sequence

from irscope.ir.affine import AffineMap, Binary, Dim, Expr
from irscope.ir.ops import Op

_CONTRACTIONS = {
    "dot": "k,k,",
    "matvec": "mk,k,m",
    "vecmat": "k,kn,n",
    "matmul": "mk,kn,mn",
    "mmt4d": "mkxz,nkyz,mnxy",
    "batch_matvec": "bmk,bk,bm",
    "batch_vecmat": "bk,bkn,bn",
    "batch_matmul": "bmk,bkn,bmn",
    "batch_mmt4d": "bmkxz,bnkyz,bmnxy",
    "batch_reduce_matmul": "bmk,bkn,mn",
}
_WINDOWED = re.compile(
    r"(?:conv_(\d)d)|(?:depthwise_)?conv_\dd_([a-z]+)_([a-z]+)(?:_q)?|pooling_([a-z]+)_\w+"
)
_SPATIAL = "dhw"


def maps_from_name(op: Op) -> tuple[AffineMap, ...] | None:
    """MLIR records a named op's maps only when it verifies it, so IR with an error elsewhere has none."""
    name = op.name.removeprefix("linalg.").removeprefix("quantized_")
    if name in _CONTRACTIONS:
        first, second, output = _CONTRACTIONS[name].split(",")
    elif match := _WINDOWED.fullmatch(name):
        first = match[2] or match[4] or _SPATIAL[-int(match[1]) :]
        kernel = match[3] or "".join(letter for letter in first if letter in _SPATIAL)
        second = "".join(letter.upper() if letter in _SPATIAL else letter for letter in kernel)
        output = first.replace("c", "f") if "f" in kernel else first + "m" * ("m" in kernel)
    else:
        return None
    loops = {letter: Dim(place) for place, letter in enumerate(dict.fromkeys(output + second + first))}
    image: list[Expr] = [loops[letter] for letter in first]
    for place, letter in enumerate(letter for letter in first if letter in _SPATIAL):
        stride, dilation = (_entry(op.integers(key), place) for key in ("strides", "dilations"))
        steps = Binary("*", loops[letter], stride), Binary("*", loops[letter.upper()], dilation)
        image[first.index(letter)] = Binary("+", *steps)
    others = [second, *[""] * (len(op.operands) - 3), output]
    results: list[Sequence[Expr]] = [image, *([loops[letter] for letter in letters] for letters in others)]
    return tuple(AffineMap(len(loops), 0, tuple(items)) for items in results)


def _entry(numbers: Sequence[int], place: int) -> int:
    """A splat lists its number once, and an absent attribute means 1."""
    return numbers[min(place, len(numbers) - 1)] if numbers else 1
