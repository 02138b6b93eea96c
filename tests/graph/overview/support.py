"""Models to fold, and what must hold of every hierarchy."""

from itertools import pairwise

from irscope.graph.scene.overlay import Overlay
from irscope.graph.scene.regions import FoldedProgram


def layer(n, size=8, *, activation="math.tanh", skip=None, swapped=False, scope=None):
    """A residual block of five ops, from %x{n} to %x{n + 1}."""
    kind, weight = f"tensor<4x{size}xf32>", f"tensor<{size}x{size}xf32>"
    operands = f"%x{n if skip is None else skip}, %c{n}"
    lines = [
        (f"%w{n} = arith.constant dense<{n}.0> : {weight}", "mlp/w"),
        (f"%t{n} = math.absf %w{n} : {weight}", "mlp/abs"),
        (
            f"%a{n} = linalg.matmul ins(%x{n}, %t{n} : {kind}, {weight}) outs(%e{size} : {kind}) -> {kind}",
            "mlp/mm",
        ),
        (f"%b{n} = {activation} %a{n} : {kind}", "gate/act"),
        (f"%c{n} = arith.mulf %b{n}, %a{n} : {kind}", "gate/mul"),
        (
            f"%x{n + 1} = arith.subf {', '.join(operands.split(', ')[:: -1 if swapped else 1])} : {kind}",
            "out",
        ),
    ]
    return [f'{text} loc("{scope}/{name}")' if scope else text for text, name in lines]


def model(layers, name="f", results=()):
    kind = "tensor<4x8xf32>"
    results = [f"%x{len(layers)}", *results]
    types = ", ".join([kind] * len(results))
    lines = [f"%e8 = tensor.empty() : {kind}", *(line for each in layers for line in each)]
    lines.append(f"return {', '.join(results)} : {types}")
    return (
        f"func.func @{name}(%x0: {kind}) -> ({types}) {{\n" + "".join(f"  {line}\n" for line in lines) + "}\n"
    )


def stack(count, odd=None, **difference):
    return model([layer(n, **(difference if n == odd else {})) for n in range(count)])


def counts(hierarchy):
    """Of the repeats at the top level, in order."""
    return [group.count for group in hierarchy.top.groups if group.kind == "repeat"]


def assert_sound(hierarchy, overlay=None):
    """Each op is in one place, and copies have the same ops and inner wiring by a plain comparison."""
    program = hierarchy.program
    folding = FoldedProgram(program, overlay or Overlay(program), lambda _: True)
    placed = hierarchy.root.ops()
    assert len(placed) == len(set(placed))
    assert len(hierarchy.groups) == len(list(hierarchy.root.walk()))
    for group in hierarchy.root.walk():
        if group.kind == "region":
            written = {
                op.id
                for op in program.children(program.ops[group.first])
                if op.text and "global" not in op.name
            }
            assert {key for key in written if not folding.is_inline(key)} <= set(group.ops())
        if group.kind == "repeat" and len(group.members) == group.count:
            for one, other in pairwise(group.members):
                assert _wiring(program, one) == _wiring(program, other)


def _wiring(program, copy):
    keys = [key for key in ([copy] if isinstance(copy, int) else copy.ops()) if key in program.ops]
    held = set(keys)
    tops = [program.ops[key] for key in keys if program.ops[key].parent not in held]
    ops = [op for top in tops for op in program.walk(top) if op.name != "tensor.insert_slice"]
    place = {op.id: at for at, op in enumerate(ops)}
    return [
        (
            op.name,
            [(place[v.op], v.index) for v in program.operands(op) if v.op in place],
            op.attribute("predicate"),
        )
        for op in ops
    ]
