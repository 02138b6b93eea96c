"""Small programs that move data."""

from irscope.costs.ledger import Ledger
from irscope.loading.load import load_text


def function(arguments, *lines):
    return f"func.func @f({arguments}) {{\n" + "".join(f"  {line}\n" for line in lines) + "  return\n}\n"


def stats_of(text):
    return Ledger(load_text(text).program).stats()


def pad(source, result, high, element="f32", name="%p", of="%x"):
    indices = ", ".join(f"%i{dim}: index" for dim in range(source.count("x") + 1))
    low = ", ".join("0" * (source.count("x") + 1))
    return (
        f"{name} = tensor.pad {of} low[{low}] high[{high}] {{ ^bb0({indices}): tensor.yield %v : {element} }}"
        f" : tensor<{source}x{element}> to tensor<{result}x{element}>"
    )


def between_unpack_and_pack(rows=8, tiles="4, 4", packed="2x2x4x4"):
    """pack(negf(unpack(x))), in which the two cancel if the tiles are whole and the same."""
    plain = f"tensor<{rows}x8xf32>"
    return f"""\
func.func @f(%x: tensor<2x2x4x4xf32>, %v: f32) -> tensor<{packed}xf32> {{
  %e = tensor.empty() : {plain}
  %u = linalg.unpack %x inner_dims_pos = [0, 1] inner_tiles = [4, 4] into %e : tensor<2x2x4x4xf32> -> {plain}
  %n = linalg.map {{ arith.negf }} ins(%u : {plain}) outs(%e : {plain})
  %d = tensor.empty() : tensor<{packed}xf32>
  %p = linalg.pack %n padding_value(%v : f32) inner_dims_pos = [0, 1] inner_tiles = [{tiles}] into %d
    : {plain} -> tensor<{packed}xf32>
  return %p : tensor<{packed}xf32>
}}
"""
