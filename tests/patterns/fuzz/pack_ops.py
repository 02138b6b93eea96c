"""Random packs, unpacks and transposes."""

from dataclasses import dataclass

from tests.patterns.fuzz import tensor_ops
from tests.patterns.fuzz.linalg_ops import elementwise, generic
from tests.patterns.fuzz.writer import Tensor, Writer


@dataclass(frozen=True)
class Tiling:
    outer: list[int]
    """The plain dim behind each outer dim."""
    tiles: dict[int, int]
    literal: list[bool]
    text: str


def _tiling(w: Writer, outer, tiles, literal):
    permutation = f"outer_dims_perm = {outer} " if outer != sorted(outer) or w.chance(0.2) else ""
    text = f"{permutation}inner_dims_pos = {list(tiles)} inner_tiles = [{w.mixed(tiles.values(), literal)}]"
    return Tiling(outer, tiles, literal, text)


def _dims(w: Writer, rank, count):
    outer = w.permutation(rank) if w.chance(0.4) else list(range(rank))
    return outer, w.random.sample(range(rank), count) if w.chance(0.6) else list(range(rank - count, rank))


def _tile(w: Writer, size):
    if not size or w.chance(0.3):
        return w.random.choice([2, 3, 4])
    return w.random.choice([size, *(n for n in range(1, size + 1) if size % n == 0)])


def random_tiling(w: Writer, x: Tensor):
    outer, positions = _dims(w, x.rank, w.random.randint(1, min(x.rank, 2)))
    literal = [not w.chance(w.dynamism / 2) for _ in positions]
    return _tiling(w, outer, {dim: _tile(w, x.sizes[dim]) for dim in positions}, literal)


def _blurred(w: Writer, static):
    return [known != w.chance(w.dynamism / 3) for known in static]


def pack(w: Writer, x: Tensor, tiling=None):
    if x.rank == 0:
        return x
    tiling = tiling if tiling and len(tiling.outer) == x.rank else random_tiling(w, x)
    tiles, literal = tiling.tiles, dict(zip(tiling.tiles, tiling.literal))
    sizes = [-(-x.sizes[dim] // tiles.get(dim, 1)) for dim in tiling.outer] + list(tiles.values())
    static = _blurred(w, [x.static[dim] and literal.get(dim, True) for dim in tiling.outer]) + tiling.literal
    padded = any(x.sizes[dim] % tile for dim, tile in tiles.items()) or w.chance(0.15)
    # MLIR's verifier would divide by a static count of 0 dynamic tiles.
    for place, dim in enumerate(tiling.outer):
        static[place] &= bool(sizes[place]) or literal.get(dim, True)
    value = f" padding_value({w.scalar()} : f32)" if padded else ""
    dest = w.destination(sizes, static)
    text = f"linalg.pack {x.name}{value} {tiling.text} into {dest.name}{w.tag()} : {x.type} -> TYPE"
    packed = w.tensor(text, sizes, static)
    packed.sequels.extend([lambda y: unpack(w, y, tiling, x.sizes), lambda y: _transpose_tiles(w, y, x.rank)])
    return packed


def unpack(w: Writer, x: Tensor, tiling=None, sizes=None):
    if x.rank < 2:
        return x
    if tiling is None:
        count = w.random.randint(1, min(x.rank // 2, 2))
        if not all(x.sizes[-count:]):
            return x
        outer, positions = _dims(w, x.rank - count, count)
        tiling = _tiling(w, outer, dict(zip(positions, x.sizes[-count:])), list(x.static[-count:]))
    tiles = tiling.tiles
    places = [tiling.outer.index(dim) for dim in range(len(tiling.outer))]
    whole = [x.sizes[place] * tiles.get(dim, 1) for dim, place in enumerate(places)]
    if sizes is None or w.chance(0.15):
        sizes = _within_last_tile(w, whole, tiles, 0.3)
    static = _blurred(w, [x.static[place] for place in places])
    dest = w.destination(sizes, static)
    text = f"linalg.unpack {x.name} {tiling.text} into {dest.name}{w.tag()} : {x.type} -> TYPE"
    plain = w.tensor(text, sizes, static)
    whole_tiles = [tiles.get(dim, 1) * w.random.randint(0, 1) for dim in range(len(sizes))]
    plain.sequels.extend([
        lambda y: pack(w, y, tiling),
        lambda y: pack(w, elementwise(w, y), tiling),
        lambda y: tensor_ops.extract(w, y, list(map(min, sizes, _within_last_tile(w, whole, tiles, 0.8)))),
        lambda y: tensor_ops.pad(w, y, [amount * w.chance(0.5) for amount in whole_tiles], whole_tiles),
    ])  # fmt: skip
    return plain


def _within_last_tile(w: Writer, whole, tiles, probability):
    return [
        size and size - w.random.randrange(tiles.get(dim, 1)) * w.chance(probability)
        for dim, size in enumerate(whole)
    ]


def pad_and_pack(w: Writer, x: Tensor):
    if x.rank == 0:
        return x
    tiling = random_tiling(w, x)
    high = [-size % tiling.tiles.get(dim, 1) for dim, size in enumerate(x.sizes)]
    low = [tiling.tiles.get(dim, 1) * w.chance(0.2) for dim in range(x.rank)]
    return pack(w, tensor_ops.pad(w, x, low, high), tiling)


def pack_twice(w: Writer, x: Tensor):
    if x.rank == 0:
        return x
    tiling = random_tiling(w, x)
    w.keep(pack(w, x, tiling))
    return pack(w, x, tiling if w.chance(0.8) else None)


def _transpose_tiles(w: Writer, x: Tensor, outer_rank):
    tiles = [outer_rank + dim for dim in w.permutation(x.rank - outer_rank)]
    return transpose(w, x, w.permutation(outer_rank) + tiles)


def transpose(w: Writer, x: Tensor, order=None):
    if x.rank == 0:
        return x
    order = order or w.permutation(x.rank)
    init = w.empty([x.sizes[dim] for dim in order], [x.static[dim] for dim in order])
    if w.chance(0.7):
        operands = f"ins({x.name} : {x.type}) outs({init.name} : TYPE)"
        return w.tensor(
            f"linalg.transpose {operands} permutation = {order}{w.tag()}", init.sizes, init.static
        )
    # A generic that yields an outside value only looks like a transpose.
    body = lambda arguments: ([], [arguments[0] if w.chance(0.8) else "%v"])  # noqa: E731
    return generic(w, [(x, range(x.rank))], [(init, order)], ["parallel"] * x.rank, body)[0]
