"""Random reshapes and casts of a strided buffer."""

from dataclasses import dataclass
from itertools import pairwise
from math import prod

from irscope.ir.types import Shaped
from tests.patterns.fuzz.tensor_ops import grouping, split
from tests.patterns.fuzz.writer import Writer, commas, shown


@dataclass(frozen=True)
class Buffer:
    name: str
    sizes: list[int]
    strides: list[int]
    """Both at run time."""
    shaped: Shaped

    @property
    def static(self):
        return [size is not None for size in self.shaped.shape]

    @property
    def type(self):
        return str(self.shaped)


def _memref(shape):
    return Shaped("memref", tuple(shape), "f32")


def start(w: Writer):
    sizes = [w.size() or 1 for _ in range(w.random.randint(1, 3))]
    if w.chance(0.6):
        whole = _memref(sizes)
        return Buffer(w.parameter(whole), sizes, list(whole.strides_and_offset()[0]), whole)
    offsets = [1] + [w.random.choice([0, 0, 1, 2]) for _ in sizes[1:]]
    whole = _memref(size + offset for size, offset in zip(sizes, offsets))
    strides = whole.strides_and_offset()[0]
    static = w.staticness(len(sizes))
    view = _memref(shown(sizes, static)).with_strides(strides, sum(a * b for a, b in zip(offsets, strides)))
    box = f"{offsets} [{w.mixed(sizes, static)}] {[1] * len(sizes)}"
    return Buffer(
        w.op(f"memref.subview {w.parameter(whole)}{box} : {whole} to {view}"), sizes, list(strides), view
    )


def cast(w: Writer, x: Buffer):
    target = x.shaped.with_shape(shown(x.sizes, [known and w.chance(0.4) for known in x.static]))
    if w.chance(0.4):
        target = target.with_strides([None] * len(x.sizes), None)
    return Buffer(w.op(f"memref.cast {x.name}{w.tag()} : {x.type} to {target}"), x.sizes, x.strides, target)


def _contiguous(x: Buffer, group):
    """At run time, and as far as the verifier can tell."""
    real = [dim for dim in group if x.sizes[dim] != 1]
    strides, shape = x.shaped.strides_and_offset()[0], x.shaped.shape
    expected = strides[group[-1]]
    for outer, inner in reversed(list(pairwise(group))):
        expected = None if expected is None or shape[inner] is None else expected * shape[inner]
        if shape[outer] != 1 and None not in (expected, strides[outer]) and expected != strides[outer]:
            return False
    return all(x.strides[outer] == x.strides[inner] * x.sizes[inner] for outer, inner in pairwise(real))


def _innermost(group, shape):
    return next((dim for dim in reversed(group) if shape[dim] != 1), group[0])


def collapse(w: Writer, x: Buffer, groups=None):
    groups = groups or grouping(w, x.sizes, [False])
    if not all(_contiguous(x, group) for group in groups):
        return x
    sizes = [prod(x.sizes[dim] for dim in group) for group in groups]
    result = _memref(shown(sizes, [all(x.static[dim] for dim in group) for group in groups]))
    if x.shaped.layout:
        strides, offset = x.shaped.strides_and_offset()
        carriers = [_innermost(group, x.shaped.shape) for group in groups]
        sure = [x.static[dim] or dim == group[0] for dim, group in zip(carriers, groups)]
        result = result.with_strides(shown([strides[dim] for dim in carriers], sure), offset)
    name = w.op(f"memref.collapse_shape {x.name} {groups}{w.tag()} : {x.type} into {result}")
    collapsed = Buffer(name, sizes, [x.strides[_innermost(group, x.sizes)] for group in groups], result)
    return expand(w, collapsed, (groups, x.sizes, x.static)) if w.chance(0.2) else collapsed


def _spread(groups, shape, strides):
    for group, stride in zip(groups, strides):
        for dim in group:
            factors = [stride, *shape[dim + 1 : group[-1] + 1]]
            yield None if None in factors else prod(factors)


def expand(w: Writer, x: Buffer, plan=None):
    groups, sizes, static = plan or split(w, x.sizes, x.static)
    result = _memref(shown(sizes, static))
    if x.shaped.layout:
        strides, offset = x.shaped.strides_and_offset()
        result = result.with_strides(_spread(groups, result.shape, strides), offset)
    shape = w.mixed(sizes, static)
    name = w.op(
        f"memref.expand_shape {x.name} {groups} output_shape [{shape}]{w.tag()} : {x.type} into {result}"
    )
    expanded = Buffer(name, list(sizes), list(_spread(groups, sizes, x.strides)), result)
    return collapse(w, expanded, groups) if w.chance(0.2) else expanded


def inspect(w: Writer, x: Buffer):
    """Returns a size of the buffer, and goes on with the buffer itself."""
    rank = len(x.sizes)
    if w.chance(0.5):
        dim = w.op(f"arith.constant {w.random.randrange(rank)} : index")
        w.returned[w.op(f"memref.dim {x.name}, {dim} : {x.type}")] = "index"
        return x
    name, indices = w.fresh(), commas(["index"] * (1 + 2 * rank))
    w.lines.append(
        f"{name}:{2 + 2 * rank} = memref.extract_strided_metadata {x.name} : {x.type} -> memref<f32>, {indices}"
    )
    # A unit dim's stride is never observed, so a rewrite is free to change it.
    observable = [2 + dim for dim in range(rank)] + [
        2 + rank + dim for dim in range(rank) if x.sizes[dim] > 1
    ]
    w.returned.update((f"{name}#{result}", "index") for result in observable)
    return x
