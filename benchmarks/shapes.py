"""Generated inputs whose shape is unlike that of the models."""

from collections.abc import Callable, Iterator

T = "tensor<50x64xf32>"
TILED = "tensor<2x4x32x16xf32>"
LAYOUT = "inner_dims_pos = [0, 1] inner_tiles = [32, 16]"
IDENTITY = "affine_map<(a, b, c, d) -> (a, b, c, d)>"
OPS_PER_LAYER = 12


def layer(n: int, source: str) -> str:
    """Pack, compute, unpack, reshape, pad and slice; yields `%out{n}`."""
    return f"""\
  %dest{n} = tensor.empty() : {TILED}
  %pack{n} = linalg.pack {source} padding_value(%zero : f32) {LAYOUT} into %dest{n} : {T} -> {TILED}
  %neg{n} = linalg.generic {{indexing_maps = [#id, #id], iterator_types = ["parallel", "parallel", "parallel", "parallel"]}} \
ins(%pack{n} : {TILED}) outs(%dest{n} : {TILED}) {{
  ^bb0(%in: f32, %out: f32):
    %y = arith.negf %in : f32
    linalg.yield %y : f32
  }} -> {TILED}
  %flat{n} = tensor.empty() : {T}
  %unpack{n} = linalg.unpack %neg{n} {LAYOUT} into %flat{n} : {TILED} -> {T}
  %heads{n} = tensor.expand_shape %unpack{n} [[0], [1, 2]] output_shape [50, 8, 8] : {T} into tensor<50x8x8xf32>
  %joined{n} = tensor.collapse_shape %heads{n} [[0], [1, 2]] : tensor<50x8x8xf32> into {T}
  %pad{n} = tensor.pad %joined{n} low[1, 0] high[0, 0] {{
  ^bb0(%i: index, %j: index):
    tensor.yield %zero : f32
  }} : {T} to tensor<51x64xf32>
  %out{n} = tensor.extract_slice %pad{n}[0, 0] [50, 64] [1, 1] : tensor<51x64xf32> to {T}
"""


def function(name: str, body: str, result: str) -> str:
    head = f"func.func @{name}(%x: {T}, %c: i1) -> {T} {{\n  %zero = arith.constant 0.0 : f32\n"
    return f"{head}{body}  return {result} : {T}\n}}\n"


def chain(ops: int) -> str:
    count = ops // OPS_PER_LAYER
    body = "".join(layer(n, f"%out{n - 1}" if n else "%x") for n in range(count))
    return function("chain", body, f"%out{count - 1}")


def small_functions() -> str:
    return "".join(function(f"f{n}", layer(0, "%x"), "%out0") for n in range(3000))


def deep_nesting() -> str:
    opens = "".join(f"{layer(n, '%x')}  scf.if %c {{\n" for n in range(100))
    return function("deep", opens + "  }\n" * 100, "%out0")


def many_users() -> str:
    uses = "".join(f"  %use{n} = math.absf %pad0 : tensor<51x64xf32>\n" for n in range(5000))
    return function("fan", layer(0, "%x") + uses, "%out0")


def many_blocks() -> str:
    def blocks() -> Iterator[str]:
        yield "  cf.br ^b0\n"
        for n in range(2000):
            work = layer(n, "%x") if n % 20 == 0 else ""
            yield f"^b{n}:\n{work}  cf.cond_br %c, ^b{n + 1}, ^b{min(n + 2, 2000)}\n"
        yield "^b2000:\n"

    return function("cfg", "".join(blocks()), "%x")


def broken() -> str:
    """Three kinds of fault, twenty times each."""
    text = chain(22_000)
    for n in range(30, 1800, 90):
        text = text.replace(
            f"%pad{n} = tensor.pad %joined{n} low[1,", f"%pad{n} = tensor.pad %joined{n} low[2,"
        )
        text = text.replace(f"linalg.pack %out{n + 9} ", f"linalg.pack %out{n + 12} ")
        text = text.replace(f"tensor.extract_slice %pad{n + 20}[", f"tensor.extract_slice %joined{n + 20}[")
    return text


def old_syntax() -> str:
    text = chain(22_000).replace(" output_shape [50, 8, 8]", "").replace("func.func", "func")
    return text.replace("linalg.pack", "tensor.pack").replace("linalg.unpack", "tensor.unpack")


_BODIES: dict[str, Callable[[], str]] = {
    "chain-22k": lambda: chain(22_000),
    "chain-220k": lambda: chain(220_000),
    "3000-functions": small_functions,
    "nested-100": deep_nesting,
    "5000-users": many_users,
    "2000-blocks": many_blocks,
    "broken-22k": broken,
    "old-syntax-22k": old_syntax,
}
NAMES = list(_BODIES)


def with_aliases(body: str) -> str:
    return f"#id = {IDENTITY}\n{body}"


def generated(name: str) -> str:
    return with_aliases(_BODIES[name]())


BODIES_WITH_ERRORS = {
    "func": "{}",
    "loop": "affine.for %i = 0 to 4 {{\n{}}}\n",
    "generic": 'linalg.generic {{indexing_maps = [affine_map<(a) -> (a)>], iterator_types = ["parallel"]}} outs(%m : memref<4xf32>) {{\n^bb0(%out: f32):\n{}linalg.yield %out : f32\n}}\n',
}


def errors_in(body: str, count: int) -> str:
    """Casts that the verifier rejects, each with types of its own."""
    casts = "".join(f"  %cast{n} = arith.trunci %x : i8 to i{n + 9}\n" for n in range(count))
    return (
        f"func.func @f(%x: i8, %m: memref<4xf32>) {{\n{BODIES_WITH_ERRORS[body].format(casts)}  return\n}}\n"
    )
