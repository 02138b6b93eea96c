"""Recognises matmuls, convolutions and poolings by their indexing maps."""

from typing import NamedTuple

from irscope.captions.caption import Caption, by
from irscope.captions.loops import Access, Loops
from irscope.ir.affine import Binary, Dim, Expr
from irscope.ir.types import spell

_PRODUCTS = {(1, 1): "matmul", (1, 0): "matvec", (0, 1): "vecmat", (0, 0): "dot"}
_ROLES = ("lhs", "rhs", "outs")
_USUAL = ("mk,kn→mn", "bmk,bkn→bmn", "mk,k→m", "bmk,bk→bm", "k,kn→n", "bk,bkn→bn", "k,k→", "bk,bk→b")


def contraction(loops: Loops) -> Caption | None:
    """For a body that adds the product of its two inputs to its result."""
    lhs, rhs, out = (access.loops for access in (*loops.ins, *loops.outs))
    if lhs is None or rhs is None or out is None:
        return None
    kinds = {
        "b": (True, True, True),
        "m": (True, False, True),
        "n": (False, True, True),
        "k": (True, True, False),
    }
    order = list(dict.fromkeys((*out, *lhs, *rhs)))
    groups = {
        letter: [loop for loop in order if (loop in lhs, loop in rhs, loop in out) == within]
        for letter, within in kinds.items()
    }
    batch, m, n, k = groups.values()
    if not k or sum(map(len, groups.values())) != loops.total:
        return None
    sizes = "  ".join(
        f"{letter.upper()} {spell(loops.product(group))}" for letter, group in groups.items() if group
    )
    details = [sizes] * any(letter.isdigit() for letter in sizes)
    if len(m) == len(n) == len(k) == 2 and len(tiles := {*lhs[-2:], *rhs[-2:], *out[-2:]}) == 3:
        inner = [loop for group in (m, n, k) for loop in group if loop in tiles]
        if all(len(tiles.intersection(group)) == 1 for group in (m, n, k)):
            details.append(f"tiles {by(map(loops.extent, inner))}")
            return Caption(
                f"packed {'batch ' * bool(batch)}matmul", tuple(details), roles=_ROLES, idiom="matmul"
            )
    product = _PRODUCTS.get((len(m), len(n)), "") if len(k) == 1 else ""
    letters = {
        loop: letter + str(place) * (len(group) > 1)
        for letter, group in groups.items()
        for place, loop in enumerate(group)
    }
    einsum = "{},{}→{}".format(*("".join(letters[loop] for loop in operand) for operand in (lhs, rhs, out)))
    if einsum not in _USUAL:
        details.append(einsum.replace(",", ", ").replace("→", " → "))
    title = "batch " * bool(batch) + product if product else "contraction"
    return Caption(title, tuple(details), roles=_ROLES, idiom=product)


class _Window(NamedTuple):
    """The index `position * stride + offset * dilation`."""

    position: int
    stride: int
    offset: int
    dilation: int


def _scaled(expr: Expr) -> tuple[int, int] | None:
    match expr:
        case Dim(position):
            return position, 1
        case Binary("*", Dim(position), int(factor)) if factor > 0:
            return position, factor
    return None


def _windows(loops: Loops) -> tuple[list[_Window], set[int], set[int], set[int]] | None:
    """The first input's windows, and the other loops of it, of the second input and of the result."""
    (image, kernel), windows, plain = loops.ins, [], []
    if (kernel_loops := kernel.loops) is None or (out := loops.outs[0].loops) is None:
        return None
    for index, size in zip(image.indices, image.shape):
        if isinstance(index, Binary) and index.operator == "+":
            left, right = _scaled(index.left), _scaled(index.right)
            if not (left and right):
                return None
            windows.append(_Window(*left, *right) if left[0] in out else _Window(*right, *left))
        else:
            plain.append((index, size))
    rest = Access(tuple(index for index, _ in plain), tuple(size for _, size in plain)).loops
    positions, offsets = {w.position for w in windows}, {w.offset for w in windows}
    if not windows or rest is None or len({*rest, *positions, *offsets}) != len(rest) + 2 * len(windows):
        return None
    if not (positions <= set(out) - set(kernel_loops) and offsets <= set(kernel_loops) - set(out)):
        return None
    if len({*rest, *kernel_loops, *out}) != loops.total:
        return None
    return windows, set(rest), set(kernel_loops) - offsets, set(out) - positions


def _steps(windows: list[_Window]) -> list[str]:
    steps = {"stride": [w.stride for w in windows], "dilation": [w.dilation for w in windows]}
    return [
        f"{name} {sizes[0] if len(set(sizes)) == 1 else by(sizes)}"
        for name, sizes in steps.items()
        if set(sizes) != {1}
    ]


def convolution(loops: Loops) -> Caption | None:
    """For a body that adds the product of its two inputs to its result."""
    if not (found := _windows(loops)):
        return None
    windows, image, kernel, out = found
    if not (image <= kernel | out and kernel <= image | out and out <= image | kernel):
        return None
    summed, shared = (image & kernel) - out, image & kernel & out
    kind = "" if not shared else "grouped " if summed else "depthwise "
    channels = loops.product(image & kernel), loops.product(kernel & out)
    details = [f"{spell(channels[0])} → {spell(channels[1])} channels"] * bool(kernel and any(channels))
    title = f"{kind}conv {by(loops.extent(window.offset) for window in windows)}"
    return Caption(title, (*details, *_steps(windows)), roles=("input", "filter", "outs"))


def pooling(loops: Loops, reduction: str) -> Caption | None:
    """For a body that reduces its first input, and does not read its second."""
    if not (found := _windows(loops)):
        return None
    windows, image, kernel, out = found
    if kernel or image != out:
        return None
    title = f"{reduction} pool {by(loops.extent(window.offset) for window in windows)}"
    return Caption(title, tuple(_steps(windows)), roles=("input", "window", "outs"), overwritten=(1,))
