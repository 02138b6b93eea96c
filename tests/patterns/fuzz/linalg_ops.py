"""Random generics and named ops."""

from irscope.ir.affine import AffineMap
from tests.patterns.fuzz.tensor_ops import index_code, pad
from tests.patterns.fuzz.writer import Tensor, Writer, commas


def _operands(tensors):
    return f"{commas(tensor.name for tensor in tensors)} : {commas(tensor.type for tensor in tensors)}"


def generic(w: Writer, inputs, inits, iterators, body):
    """Operands come with the loops that index them. `body` gives lines and yielded values."""
    maps = commas(AffineMap.selecting(len(iterators), loops) for _, loops in [*inputs, *inits])
    arguments = [w.fresh() for _ in [*inputs, *inits]]
    lines, yielded = body(arguments)
    outs, name = [init for init, _ in inits], w.fresh()
    kinds = commas(f'"{kind}"' for kind in iterators)
    w.lines += [
        f"{name}{':2' if len(outs) == 2 else ''} = linalg.generic {{indexing_maps = [{maps}], iterator_types = [{kinds}]}}"
        f" ins({_operands([tensor for tensor, _ in inputs])}) outs({_operands(outs)}){w.tag('attrs = ')} {{",
        f"^bb0({commas(f'{argument}: f32' for argument in arguments)}):",
        *(f"  {line}" for line in lines),
        f"  linalg.yield {commas(yielded)} : {commas('f32' for _ in yielded)}",
        f"}} -> ({commas(init.type for init in outs)})",
    ]
    names = [name] if len(outs) == 1 else [f"{name}#0", f"{name}#1"]
    return [Tensor(result, init.sizes, init.static) for result, init in zip(names, outs)]


def _over(make, x: Tensor, loops):
    return make([x.sizes[loop] for loop in loops], [x.static[loop] for loop in loops]), loops


def _loops(w: Writer, rank):
    return w.permutation(rank) if w.chance(0.3) else list(range(rank))


def elementwise(w: Writer, x: Tensor):
    inputs = [(x, list(range(x.rank)))]
    if w.chance(0.6):
        inputs.append(_over(w.argument, x, [loop for loop in _loops(w, x.rank) if w.chance(0.75)]))
    reads_init = w.chance(0.2)
    written = _loops(w, x.rank)
    if 0 < x.rank < 4 and w.chance(0.15):
        # Only a diagonal is written, and the rest of the init shows through.
        written.insert(w.random.randint(0, x.rank), w.random.choice(written))
    is_seen = reads_init or len(written) > x.rank
    inits = [_over(w.argument if is_seen else w.destination, x, written)]
    if w.chance(0.1):
        inits.append(_over(w.empty, x, _loops(w, x.rank)))

    def body(arguments):
        lines, terms = [], [*arguments[1 : len(inputs) + reads_init], "%w"]
        if x.rank and w.chance(0.2):
            indices = [w.fresh() for _ in range(x.rank)]
            terms.append(w.fresh())
            lines += [f"{index} = linalg.index {loop} : index" for loop, index in enumerate(indices)]
            lines += index_code(w, indices, terms[-1])
        value = arguments[0]
        for term in terms:
            previous, value = value, w.fresh()
            lines.append(f"{value} = arith.{w.random.choice(['addf', 'subf'])} {previous}, {term} : f32")
        return lines, [value, arguments[0]][: len(inits)]

    first, *others = generic(w, inputs, inits, ["parallel"] * x.rank, body)
    for other in others:
        w.keep(other)
    first.sequels.append(lambda y: pad(w, y))
    return first


def reduction(w: Writer, x: Tensor):
    kept = [loop for loop in range(x.rank) if w.chance(0.5)]

    def body(arguments):
        term, total = w.fresh(), w.fresh()
        combiner = w.random.choice(["addf", "addf", "maximumf", "minimumf"])
        # After an addition, no padding of the input is neutral.
        step = w.random.choice(
            [f"arith.addf {arguments[0]}, %v", f"arith.mulf {arguments[0]}, {arguments[0]}", ""]
        )
        lines = [f"{term} = {step} : f32"] if step else []
        return [
            *lines,
            f"{total} = arith.{combiner} {arguments[1]}, {term if step else arguments[0]} : f32",
        ], [total]

    iterators = ["parallel" if loop in kept else "reduction" for loop in range(x.rank)]
    return generic(w, [(x, range(x.rank))], [_over(w.argument, x, kept)], iterators, body)[0]


def _named(w: Writer, name, inputs, init: Tensor):
    text = f"linalg.{name}{w.tag()} ins({_operands(inputs)}) outs({init.name} : TYPE) -> TYPE"
    return w.tensor(text, init.sizes, init.static)


def named(w: Writer, x: Tensor):
    if x.rank == 2 and w.chance(0.7):
        columns = w.size()
        right = w.argument([x.sizes[1], columns], [x.static[1], True])
        return _named(w, "matmul", [x, right], w.fill(w.empty([x.sizes[0], columns], [x.static[0], True])))
    if x.rank == 4 and all(x.sizes) and w.chance(0.7):
        return _windowed(w, x)
    init = w.empty(x.sizes, x.static)
    return (
        _named(w, "copy", [x], init)
        if w.chance(0.4)
        else _named(w, "elementwise <add>", [x, w.argument(x.sizes, x.static)], init)
    )


def _windowed(w: Writer, x: Tensor):
    batch, channels, *image = x.sizes
    window = [w.random.randint(1, min(size, 2)) for size in image]
    image = [size - extent + 1 for size, extent in zip(image, window)]
    if w.chance(0.5):
        init = w.argument([batch, channels, *image], x.static)
        return _named(w, "pooling_nchw_max", [x, w.empty(window, [True, True])], init)
    filters = w.argument([w.size(), channels, *window], [True] * 4)
    init = w.argument([batch, filters.sizes[0], *image], [x.static[0], True, *x.static[2:]])
    return _named(w, "conv_2d_nchw_fchw", [x, filters], init)
