"""Random reductions over several element types, with conversions and the flags that make poison."""

from irscope.ir.affine import AffineMap
from irscope.ir.types import Shaped
from tests.patterns.fuzz.writer import Writer, commas

WIDTHS = {"i1": 1, "i8": 8, "i32": 32, "f16": 16, "f32": 32}
COMBINERS = {
    "i": ["addi", "addi", "muli", "muli", "muli", "ori", "xori", "andi", "maxsi", "minsi", "maxui", "minui"],
    "f": ["addf", "addf", "mulf", "mulf", "maximumf", "minimumf", "maxnumf", "minnumf"],
}


def _flags(w: Writer, name):
    if name in ("addi", "subi", "muli", "trunci") and w.chance(0.35):
        return f" overflow<{w.random.choice(['nsw', 'nuw'])}>"
    if name in COMBINERS["f"] and w.chance(0.5):
        return f" fastmath<{w.random.choice(['fast', 'nnan', 'ninf', 'nsz'])}>"
    return ""


def _conversion(w: Writer, source, target):
    if source[0] == "i" and target[0] == "f":
        return w.random.choice(["sitofp", "uitofp"])
    if source[0] == "f":
        return "extf" if WIDTHS[source] < WIDTHS[target] else "truncf"
    return w.random.choice(["extsi", "extui"]) if WIDTHS[source] < WIDTHS[target] else "trunci"


def typed_reduction(w: Writer):
    """Returns the reduction of one argument, or of the product of two."""
    sizes = [w.size() if w.chance(0.5) else 3 for _ in range(w.random.randint(2, 3))]
    static, total = w.staticness(len(sizes)), w.random.choice(["i8", "i32", "i32", "f16", "f32", "f32"])
    combiner, lines = w.random.choice(COMBINERS[total[0]]), []

    def line(name, operands, types):
        lines.append(f"{(value := w.fresh())} = arith.{name} {commas(operands)}{_flags(w, name)} : {types}")
        return value

    def argument(element, rank):
        full = Shaped("tensor", tuple(sizes[:rank]), element)
        blunt = full.with_shape(size if known else None for size, known in zip(sizes[:rank], static))
        given = w.parameter(full)
        return given if full == blunt else w.op(f"tensor.cast {given} : {full} to {blunt}"), blunt

    sources = [kind for kind in WIDTHS if kind[0] in ("i", total[0])]
    converts = combiner.startswith(("add", "mul")) and w.chance(0.7)
    elements = [
        w.random.choice(sources) if converts else total
        for _ in range(1 + (combiner.startswith("add") and w.chance(0.5)))
    ]
    names = [w.fresh() for _ in range(len(elements) + 1)]
    terms = [
        name if element == total else line(_conversion(w, element, total), [name], f"{element} to {total}")
        for name, element in zip(names, elements)
    ]
    if terms[1:] and total[0] == "i" and w.chance(0.5):
        terms[1] = line("subi", [terms[1], w.op(f"arith.constant 1 : {total}")], total)
    term = line(f"mul{total[0]}", terms, total) if terms[1:] else terms[0]
    result = line(combiner, w.random.sample([names[-1], term], 2), total)

    rank = len(sizes)
    inputs, (init, init_type) = [argument(element, rank) for element in elements], argument(total, 1)
    maps = commas(AffineMap.selecting(rank, loops) for loops in [*[range(rank)] * len(inputs), [0]])
    kinds = commas(['"parallel"', *['"reduction"'] * (rank - 1)])
    block = commas(f"{name}: {element}" for name, element in zip(names, [*elements, total]))
    body = "".join(f"  {text}\n" for text in [*lines, f"linalg.yield {result} : {total}"])
    reduced = w.op(
        f"linalg.generic {{indexing_maps = [{maps}], iterator_types = [{kinds}]}}"
        f" ins({commas(name for name, _ in inputs)} : {commas(kind for _, kind in inputs)})"
        f" outs({init} : {init_type}) {{\n^bb0({block}):\n{body}}} -> {init_type}"
    )
    w.returned[reduced] = str(init_type)
