"""Random pads, reshapes and slices of a tensor."""

from math import prod
from operator import lt

from tests.patterns.fuzz.writer import Computed, Tensor, Writer, commas


def start(w: Writer):
    sizes = [w.size() for _ in range(w.random.choice([1, 2, 2, 2, 3, 3, 4]))]
    static, everything = w.staticness(len(sizes)), [True] * len(sizes)
    kind = w.random.choice(
        ["argument"] * 12 + ["fill", "fill", "empty", "constant", "dense", "splat", "elements"]
    )
    if kind == "fill":
        return w.fill(w.empty(sizes, static))
    if kind == "empty":
        return w.empty(sizes, static)
    if kind == "constant":
        splat = w.random.choice(["0.0", "1.0", "5.0", "-0.0", "0x7FC00000"])
        return w.tensor(f"arith.constant dense<{splat}> : TYPE", sizes, everything)
    if kind == "dense" and all(sizes):
        return w.tensor(f"arith.constant dense<{_counting(sizes, 0)}> : TYPE", sizes, everything)
    if kind == "splat":
        dynamic = commas(w.index(size) for size, known in zip(sizes, static) if not known)
        return w.tensor(f"tensor.splat {w.scalar()}{dynamic and f'[{dynamic}]'} : TYPE", sizes, static)
    if kind == "elements" and 0 < prod(sizes) <= 24:
        elements = commas(w.random.choices(w.scalars, k=prod(sizes)))
        return w.tensor(f"tensor.from_elements {elements} : TYPE", sizes, everything)
    return w.argument(sizes, static)


def _counting(sizes, first):
    if not sizes:
        return f"{first}.0"
    return f"[{commas(_counting(sizes[1:], first + row * prod(sizes[1:])) for row in range(sizes[0]))}]"


def _amounts(w: Writer, rank, probability):
    return [w.random.choice([1, 1, 2, 3, 4]) if w.chance(probability) else 0 for _ in range(rank)]


def pad(w: Writer, x: Tensor, low=None, high=None):
    if x.rank == 0:
        return x
    low = low or _amounts(w, x.rank, w.random.choice([0, 0.4]))
    high = high or _amounts(w, x.rank, 0.45)
    literal = [[w.literal(n, w.dynamism * (0.7 if n else 0.1)) for n in side] for side in (low, high)]
    sizes = [sum(parts) for parts in zip(low, x.sizes, high)]
    static = [all(parts) or w.chance(0.2) for parts in zip(x.static, *literal)]
    amounts = f"low[{w.mixed(low, literal[0])}] high[{w.mixed(high, literal[1])}]"
    indices = [w.fresh() for _ in sizes]
    text = (
        f"tensor.pad {x.name}{' nofold' if w.chance(0.08) else ''} {amounts} {{\n"
        f"^bb0({commas(f'{index}: index' for index in indices)}):\n{_pad_body(w, indices, x, low)}\n"
        f"}}{w.tag()} : {x.type} to TYPE"
    )
    padded = w.tensor(text, sizes, static)
    padded.sequels.extend(
        [lambda y: pad(w, y), lambda y: insert(w, y), lambda y: _pad_other_dims(w, y, high)]
    )
    return padded


def _pad_other_dims(w: Writer, x: Tensor, high):
    sizes = [size if amount else _part(w, size) for size, amount in zip(x.sizes, high)]
    return pad(w, extract(w, x, sizes), [0] * x.rank, [0 if amount else 2 for amount in high])


def _part(w: Writer, size):
    return 0 if not size or w.chance(w.emptiness) else w.random.randint(1, size)


def _only_outside(w: Writer, indices, x: Tensor, low, result):
    """Lines that divide by the distance from the source, as an f32 called `result`."""
    lines, total = [], w.index(0)
    for index, start, size in zip(indices, low, x.sizes):
        distance, summed = w.fresh(), w.fresh()
        lines += [
            f"{distance} = affine.max affine_map<(d0) -> (0, {start} - d0, d0 - {start + size} + 1)>({index})",
            f"{summed} = arith.addi {total}, {distance} : index",
        ]
        total = summed
    quotient = w.fresh()
    return [
        *lines,
        f"{quotient} = arith.divui {w.index(12)}, {total} : index",
        *index_code(w, [quotient], result),
    ]


def _pad_body(w: Writer, indices, x: Tensor, low):
    if w.chance(0.75):
        return f"  tensor.yield {w.scalar()} : f32"
    value = w.fresh()
    lines = [f"{value} = arith.constant 0.0 : f32"] if w.chance(0.25) else index_code(w, indices, value)
    lines = _only_outside(w, indices, x, low, value) if w.chance(0.2) else lines
    return "\n".join(f"  {line}" for line in [*lines, f"tensor.yield {value} : f32"])


def index_code(w: Writer, indices, result):
    """Lines that give each position its own number, as an f32 called `result`."""
    dims = commas(f"d{dim}" for dim in range(len(indices)))
    total = " + ".join(f"d{dim} * {11**dim}" for dim in range(len(indices)))
    flat, whole = w.fresh(), w.fresh()
    return [
        f"{flat} = affine.apply affine_map<({dims}) -> ({total})>({commas(indices)})",
        f"{whole} = arith.index_cast {flat} : index to i32",
        f"{result} = arith.sitofp {whole} : i32 to f32",
    ]


def _factors(w: Writer, size):
    if size == 0:
        factors = [0, *(w.size() for _ in range(w.random.randrange(3)))]
        return w.random.sample(factors, len(factors))
    factors = []
    while w.chance(0.45) and len(factors) < 2:
        factors.append(w.random.choice([n for n in range(1, size + 1) if size % n == 0]))
        size //= factors[-1]
    return w.random.sample([*factors, size], len(factors) + 1)


def split(w: Writer, sizes, static):
    """Groups, sizes and staticness for an expansion."""
    groups, new_sizes, new_static = [], [], []
    for size, known in zip(sizes, static):
        factors = _factors(w, size)
        hidden = -1 if known else w.random.randrange(len(factors))
        groups.append(list(range(len(new_sizes), len(new_sizes) + len(factors))))
        new_sizes += factors
        new_static += [known or (dim != hidden and w.chance(0.75)) for dim in range(len(factors))]
    return (groups, new_sizes, new_static) if sizes else ([], [1], [True])


def grouping(w: Writer, sizes, static):
    if all(static) and prod(sizes) == 1 and w.chance(0.3):
        return []
    groups = []
    for dim in range(len(sizes)):
        if dim and w.chance(0.55):
            groups[-1].append(dim)
        else:
            groups.append([dim])
    return groups


def expand(w: Writer, x: Tensor, plan=None):
    groups, sizes, static = plan or split(w, x.sizes, x.static)
    shape = w.mixed(sizes, static)
    text = f"tensor.expand_shape {x.name} {groups} output_shape [{shape}]{w.tag()} : {x.type} into TYPE"
    expanded = w.tensor(text, sizes, static)
    expanded.sequels.append(lambda y: collapse(w, y, groups))
    return expanded


def collapse(w: Writer, x: Tensor, groups=None):
    if x.rank == 0:
        return x
    groups = grouping(w, x.sizes, x.static) if groups is None else groups
    sizes = [prod(x.sizes[dim] for dim in group) for group in groups]
    static = [all(x.static[dim] for dim in group) for group in groups]
    collapsed = w.tensor(
        f"tensor.collapse_shape {x.name} {groups}{w.tag()} : {x.type} into TYPE", sizes, static
    )
    collapsed.sequels.append(lambda y: expand(w, y, (groups, x.sizes, x.static)))
    return collapsed


def _rows(w: Writer, count, row: Computed):
    """The size of some rows. If they are empty, any count gives the same size."""
    count = count if row else w.random.randint(-2, 5)
    return Computed(count * row, row.name if count == 1 else w.product([w.index(count), row.name]))


def flatten_by_rows(w: Writer, x: Tensor):
    """A collapse, then a slice or a pad that is counted in rows whose length is known only at run time."""
    if x.rank < 2:
        return x
    x = w.argument(x.sizes, [w.chance(0.3) for _ in x.sizes[1:]] + [False])
    first = w.random.randrange(1, x.rank)
    row = Computed(prod(x.sizes[first:]), w.product([w.dim(x, dim) for dim in range(first, x.rank)]))
    flat, rows = collapse(w, x, [list(range(x.rank))]), prod(x.sizes[:first])
    if w.chance(0.4):
        return pad(w, flat, *([_rows(w, w.random.randrange(3), row)] for _ in range(2)))
    count = min(rows, 1) if w.chance(0.6) else _part(w, rows)
    size = row if count == 1 or not row else _rows(w, count, row)
    return _slice(w, flat, [_rows(w, w.random.randint(0, rows - count), row)], [size], [1], [False], True)


def pad_by_rows(w: Writer, _: Tensor):
    """A pad of a flat tensor by whole rows, then an expand into those rows."""
    length, rows, before, after = w.size(), w.size(), w.random.randrange(3), w.random.randrange(3)
    row, flat = Computed(length, w.index(length)), w.argument([rows * length], [False])
    padded = pad(w, flat, [_rows(w, before, row)], [_rows(w, after, row)])
    padded = w.cast(padded, [False]) if all(padded.static) else padded
    return expand(w, padded, ([[0, 1]], [rows + before + after if row else rows, row], [False, False]))


def _unit_groups(kept):
    """Joins each dropped dim to a kept neighbour."""
    starts = [dim for dim, keep in enumerate(kept) if keep][1:]
    return [list(range(a, b)) for a, b in zip([0, *starts], [*starts, len(kept)])] if any(kept) else []


def extract(w: Writer, x: Tensor, sizes=None):
    """With `sizes`, a plain slice from the origin."""
    if x.rank == 0:
        return x
    plain = sizes is not None
    sizes = sizes or [size if w.chance(0.5) else _part(w, size) for size in x.sizes]
    spare = [whole - size for whole, size in zip(x.sizes, sizes)]
    strides = [
        2 if not plain and room >= size > 0 and w.chance(0.3) else 1 for room, size in zip(spare, sizes)
    ]
    offsets = [
        0 if plain or w.chance(0.4) else w.random.randint(0, room - (size - 1) * (stride - 1))
        for room, size, stride in zip(spare, sizes, strides)
    ]
    static = [known if room == 0 else not w.chance(w.dynamism) for known, room in zip(x.static, spare)]
    return _slice(w, x, offsets, sizes, strides, static, plain)


def _slice(w: Writer, x: Tensor, offsets, sizes, strides, static, plain):
    reducing = not plain and w.chance(0.35)
    kept = [not (reducing and size == 1 and known) for size, known in zip(sizes, static)]
    # The verifier refuses a literal offset at the end of a dim, even for an empty slice.
    literal = [at < end and w.literal(at, at and w.dynamism) for at, end in zip(offsets, x.sizes)]
    box = f"[{w.mixed(offsets, literal)}] [{w.mixed(sizes, static)}] {strides}"
    sliced = w.tensor(
        f"tensor.extract_slice {x.name}{box}{w.tag()} : {x.type} to TYPE",
        [size for size, keep in zip(sizes, kept) if keep],
        [known for known, keep in zip(static, kept) if keep],
    )
    if not all(kept):
        sliced.sequels.append(lambda y: expand(w, y, (_unit_groups(kept), sizes, static)))
    elif 1 in sizes:
        sliced.sequels.append(lambda y: collapse(w, y, _unit_groups([n != 1 for n in sizes]) or None))
    if all(kept):
        sliced.sequels.append(lambda y: pad(w, y, [0] * y.rank))
    return sliced


def insert(w: Writer, x: Tensor):
    sizes, static = list(x.sizes), list(x.static)
    while not sizes or w.chance(0.3):
        dim = w.random.randint(0, len(sizes))
        sizes.insert(dim, 1)
        static.insert(dim, True)
    offsets = _amounts(w, len(sizes), 0.4)
    strides = [2 if w.chance(0.15) else 1 for _ in sizes]
    whole = [
        offset + max(size * stride - w.random.randrange(stride), 0)
        for offset, size, stride in zip(offsets, sizes, strides)
    ]
    known = w.staticness(len(whole))
    dest = w.fill(w.empty(whole, known)) if w.chance(0.7) else w.argument(whole, known)
    box = f"[{w.mixed(offsets, map(lt, offsets, whole))}] [{w.mixed(sizes, static)}] {strides}"
    return w.tensor(
        f"tensor.insert_slice {x.name} into {dest.name}{box}{w.tag()} : {x.type} into TYPE", whole, known
    )


def add_unit_dim_and_insert(w: Writer, x: Tensor):
    dim = w.random.randint(0, x.rank)
    groups = _unit_groups([position != dim for position in range(x.rank + 1)])
    sizes, static = [*x.sizes[:dim], 1, *x.sizes[dim:]], [*x.static[:dim], True, *x.static[dim:]]
    expanded = expand(w, x, (groups, sizes, static))
    return insert(w, expanded if w.chance(0.5) else collapse(w, expanded, groups))


def cast(w: Writer, x: Tensor):
    sharpen = not all(x.static) and w.chance(0.6)
    return w.cast(x, [known or w.chance(0.7) if sharpen else known and w.chance(0.5) for known in x.static])


def inspect(w: Writer, x: Tensor):
    """Returns a size or an element of the value, and goes on with the value itself."""
    if x.rank and w.chance(0.6):
        w.returned[w.dim(x, w.random.randrange(x.rank))] = "index"
    elif all(x.sizes):
        position = commas(w.index(w.random.randrange(size)) for size in x.sizes)
        w.returned[w.op(f"tensor.extract {x.name}[{position}] : {x.type}")] = "f32"
    return x
