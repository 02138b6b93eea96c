"""Small functions for the prover's tests."""


def function(arguments, body, result):
    return f"""func.func @f({arguments}) -> {result} {{
      %c0 = arith.constant 0 : index
      %c1 = arith.constant 1 : index
      {body}
      return %r : {result}
    }}"""


def padded(name, source, low, high, value, before, after):
    arguments = ", ".join(f"%{name}{dim}: index" for dim in range(low.count(",") + 1))
    return f"""%{name} = tensor.pad {source} low[{low}] high[{high}] {{
      ^bb0({arguments}): tensor.yield {value} : {before.rpartition("x")[2]}
    }} : tensor<{before}> to tensor<{after}>
    """


def reduced(source, shape, combiner, init="%init"):
    """Over all the dims of `source`."""
    *sizes, element = shape.split("x")
    loops = ", ".join(f"d{loop}" for loop in range(len(sizes)))
    return f"""%r = linalg.generic {{
      indexing_maps = [affine_map<({loops}) -> ({loops})>, affine_map<({loops}) -> ()>],
      iterator_types = [{", ".join(['"reduction"'] * len(sizes))}]}}
      ins({source} : tensor<{shape}>) outs({init} : tensor<{element}>) {{
      ^bb0(%in: {element}, %acc: {element}):
        %next = {combiner} : {element}
        linalg.yield %next : {element}
    }} -> tensor<{element}>"""


def reduction(shape, body):
    element = shape.rpartition("x")[2]
    arguments = f"%x: tensor<{shape}>, %init: tensor<{element}>, %n: index"
    return function(arguments, body, f"tensor<{element}>")


def packing(tile, body):
    """Of a matrix whose columns are packed in tiles of `%t`, with `%count` tiles to a row."""
    start = f"""{tile}
      %rows = tensor.dim %x, %c0 : tensor<?x?xf32>
      %columns = tensor.dim %x, %c1 : tensor<?x?xf32>
      %count = affine.apply affine_map<()[s0, s1] -> (s0 ceildiv s1)>()[%columns, %t]
      %dest = tensor.empty(%count, %rows, %t) : tensor<?x?x?xf32>
    """
    return function("%x: tensor<?x?xf32>, %v: f32, %n: index", start + body, "tensor<?x?x?xf32>")


PACK = """%r = linalg.pack %x padding_value(%v : f32) outer_dims_perm = [1, 0] inner_dims_pos = [1]
  inner_tiles = [%t] into %dest : tensor<?x?xf32> -> tensor<?x?x?xf32>"""


def lowered_pack(low, high):
    return f"""%rest = affine.apply affine_map<()[s0, s1, s2] -> (s0 * s1 - s2)>()[%count, %t, %columns]
    {padded("p", "%x", low, high, "%v", "?x?xf32", "?x?xf32")}
    %e = tensor.expand_shape %p [[0], [1, 2]] output_shape [%rows, %count, %t]
      : tensor<?x?xf32> into tensor<?x?x?xf32>
    %r = linalg.transpose ins(%e : tensor<?x?x?xf32>) outs(%dest : tensor<?x?x?xf32>) permutation = [1, 0, 2]"""
