"""How a memref's type places its elements in a buffer."""

from functools import lru_cache
from typing import Literal

from irscope.interpreter.affine import is_linear, value_of
from irscope.interpreter.faults import UndefinedBehaviour, Unsupported
from irscope.interpreter.values import Data, MemRef, Shape, row_major
from irscope.ir.affine import affine_map
from irscope.ir.types import Extent, Shaped, shaped

Layout = Literal["dense", "gaps", "stepped", "transposed"]
"""`stepped` is contiguous over every second element, and a unit dim's stride is out of line with the rest."""


@lru_cache(maxsize=1024)
def stated_layout(shape: Shaped) -> tuple[tuple[Extent, ...], Extent]:
    """The strides and the offset, also from a map such as `(d0, d1)[s0] -> (d0 * 8 + s0 + d1)`."""
    if layout := shape.strides_and_offset():
        return layout
    mapping = affine_map(shape.layout)
    if len(mapping.results) != 1 or not is_linear(mapping.results[0]):
        raise Unsupported(f"the layout of {shape} is not strided")

    def coefficients(symbol: int) -> list[int]:
        points = [[int(dim == moved) for dim in range(shape.rank)] for moved in range(shape.rank + 1)]
        *steps, offset = (value_of(mapping.results[0], at, [symbol] * mapping.symbols) for at in points)
        return [*(step - offset for step in steps), offset]

    *strides, offset = (one if one == two else None for one, two in zip(coefficients(1), coefficients(2)))
    return tuple(strides), offset


def has_free_strides(shape: Shaped | None) -> bool:
    if not shape or not shape.layout:
        return False
    strides, offset = stated_layout(shape)
    return None in (*strides, offset)


def allocated(data: Data, shape: Shaped, layout: Layout = "dense") -> MemRef:
    """A buffer with the type's layout. `layout` settles what the type leaves open."""
    if not shape.layout:
        return MemRef.holding(data)
    stated, offset = stated_layout(shape)
    strides = [stride or 0 for stride in stated]
    span = 1 + sum(abs(stride) * max(size - 1, 0) for stride, size in zip(strides, data.shape))
    if layout == "stepped" and not any(stated):
        span = 2
    for dim in range(shape.rank) if layout == "transposed" else reversed(range(shape.rank)):
        if stated[dim] is None and layout == "stepped" and data.shape[dim] == 1:
            strides[dim] = 1
        elif stated[dim] is None:
            strides[dim] = span + (layout == "gaps")
            span = strides[dim] * max(data.shape[dim], 1)
    return MemRef.holding(data, tuple(strides), 3 * (layout != "dense") if offset is None else offset)


def held_to(view: MemRef, shape: Shaped) -> MemRef:
    """Checks a view against its type's layout. The stride of a unit dim is free, so the type decides it."""
    strides, offset, moved = _stated(shape, view.shape, view.strides)
    if (moved or offset not in (None, view.offset)) and 0 not in view.shape:
        actual = f"strides {list(view.strides)} and offset {view.offset}"
        raise UndefinedBehaviour(f"it yields {actual}, which is no {shape}")
    return view.viewed(view.offset, view.shape, strides)


@lru_cache(maxsize=1024)
def _stated(shape: Shaped, sizes: Shape, given: Shape) -> tuple[Shape, Extent, bool]:
    """The strides and offset that the type demands, and whether those strides move an element."""
    stated, offset = stated_layout(shape) if shape.layout else (row_major(sizes), 0)
    strides = tuple(got if want is None else want for want, got in zip(stated, given))
    return strides, offset, any(size > 1 and want != got for size, want, got in zip(sizes, strides, given))


def with_lanes(shape: Shaped) -> Shaped:
    """A memref of vectors is held as one of scalars, with the vector's dims last."""
    if not (lanes := shaped(shape.element)):
        return shape
    if shape.layout:
        raise Unsupported(f"the layout of {shape} is not supported")
    scalable = tuple(shape.rank + dim for dim in lanes.scalable)
    return Shaped(shape.kind, shape.shape + lanes.shape, lanes.element, "", shape.annotation, scalable)
