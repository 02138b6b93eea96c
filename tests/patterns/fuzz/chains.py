"""Small valid functions, one for each seed, that chain the ops which the patterns rewrite."""

from math import prod

from tests.patterns.fuzz import linalg_ops, memref_ops, pack_ops, reductions, tensor_ops
from tests.patterns.fuzz.writer import Writer

TENSOR_LINKS = {
    tensor_ops.pad: 5,
    tensor_ops.expand: 5,
    tensor_ops.collapse: 5,
    tensor_ops.extract: 4,
    tensor_ops.insert: 1,
    tensor_ops.add_unit_dim_and_insert: 1,
    tensor_ops.cast: 3,
    tensor_ops.inspect: 2,
    tensor_ops.flatten_by_rows: 1,
    tensor_ops.pad_by_rows: 0.5,
    pack_ops.pack: 5,
    pack_ops.unpack: 5,
    pack_ops.pad_and_pack: 1,
    pack_ops.pack_twice: 0.5,
    pack_ops.transpose: 3,
    linalg_ops.elementwise: 4,
    linalg_ops.reduction: 1,
    linalg_ops.named: 2,
}
MEMREF_LINKS = {memref_ops.cast: 2, memref_ops.collapse: 3, memref_ops.expand: 3, memref_ops.inspect: 1}
MOST_DIMS = 6
MOST_ELEMENTS = 600


def chain(seed, is_open=False):
    w = Writer(seed, is_open)
    if w.chance(0.2):
        reductions.typed_reduction(w)
    else:
        w.keep(_memref_chain(w) if w.chance(0.12) else _tensor_chain(w))
    return w.text()


def _link(w: Writer, links):
    return w.random.choices(list(links), list(links.values()))[0]


def _tensor_chain(w: Writer):
    value = tensor_ops.start(w)
    for _ in range(w.random.randint(2, 5)):
        if value.rank > MOST_DIMS or prod(value.sizes) > MOST_ELEMENTS:
            break
        if w.chance(0.08):
            w.keep(value)
        if w.chance(0.01):
            _link(w, TENSOR_LINKS)(w, value)
        if value.sequels and w.chance(0.35):
            value = w.random.choice(value.sequels)(value)
        else:
            value = _link(w, TENSOR_LINKS)(w, value)
    return value


def _memref_chain(w: Writer):
    value = memref_ops.start(w)
    for _ in range(w.random.randint(2, 3)):
        value = _link(w, MEMREF_LINKS)(w, value)
    return value
