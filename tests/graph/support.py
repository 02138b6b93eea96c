"""Small programs to draw, and what must hold of every layout."""

from itertools import combinations, pairwise

from irscope.diff.transition import transition
from irscope.loading.load import load_text

PADDED = """\
func.func @f(%x: tensor<4x5xf32>) -> tensor<6x7xf32> {
  %zero = arith.constant 0.0 : f32
  %a = math.absf %x : tensor<4x5xf32>
  %p = tensor.pad %a low[1, 1] high[1, 1] {
  ^bb0(%i: index, %j: index):
    tensor.yield %zero : f32
  } : tensor<4x5xf32> to tensor<6x7xf32>
  %r = math.exp %p : tensor<6x7xf32>
  return %r : tensor<6x7xf32>
}
"""
LOWERED = """\
func.func @f(%x: tensor<4x5xf32>) -> tensor<6x7xf32> {
  %zero = arith.constant 0.0 : f32
  %a = math.absf %x : tensor<4x5xf32>
  %e = tensor.empty() : tensor<6x7xf32>
  %f = linalg.fill ins(%zero : f32) outs(%e : tensor<6x7xf32>) -> tensor<6x7xf32>
  %p = tensor.insert_slice %a into %f[1, 1] [4, 5] [1, 1] : tensor<4x5xf32> into tensor<6x7xf32>
  %r = math.exp %p : tensor<6x7xf32>
  return %r : tensor<6x7xf32>
}
"""
LOOP = """\
func.func @f(%n: index, %seed: f32, %gain: f32) -> f32 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %scale = arith.negf %gain : f32
  %sum = scf.for %i = %c0 to %n step %c1 iter_args(%acc = %seed) -> f32 {
    %next = arith.mulf %acc, %scale : f32
    scf.yield %next : f32
  }
  return %sum : f32
}
"""


def program_of(text):
    return load_text(text).program


def op_named(program, name):
    return program.ops[program.values_named(name)[0].op]


def lower(program):
    change = transition(program, program_of(LOWERED))
    program.apply(change)
    return change


def function(lines):
    return "func.func @f(%x: f32) {\n" + "".join(f"  {line}\n" for line in lines) + "  return\n}\n"


def chain(length):
    return function(f"%v{i} = arith.addf {f'%v{i - 1}' if i else '%x'}, %x : f32" for i in range(length))


def fan(users):
    return function(["%hub = arith.negf %x : f32", *(f"%u{i} = math.exp %hub : f32" for i in range(users))])


def _area(shape):
    return {(shape.x + x, shape.y + y) for x in range(shape.width) for y in range(shape.height)}


def _stretches(wire):
    for (x, y), (end_x, end_y) in pairwise(wire.points):
        assert (x == end_x and y < end_y) or y == end_y, "an edge must run down or sideways"
        cells = [(a, b) for a in range(min(x, end_x), max(x, end_x) + 1) for b in range(y, end_y + 1)]
        yield from ((cell, x == end_x) for cell in cells)


def assert_clean(layout):
    """Nothing overlaps, every edge joins its own boxes, and a frame holds exactly its own nodes."""
    areas = {box.node.key: _area(box) for box in layout.boxes}
    boxed = set().union(*areas.values())
    assert len(boxed) == sum(map(len, areas.values())), "boxes overlap"
    assert all(0 <= x < layout.width and 0 <= y < layout.height for x, y in boxed), "a box is outside"
    owners = {}
    for wire in layout.wires:
        start, end = wire.points[0], wire.points[-1]
        if wire.edge:
            assert start in areas[wire.edge.ends[0]] and end in areas[wire.edge.ends[1]], "a loose end"
        for cell, is_upright in _stretches(wire):
            assert cell not in boxed or cell in (start, end), "an edge runs through a box"
            assert 0 <= cell[0] < layout.width, "an edge is outside"
            assert cell in boxed or owners.setdefault((cell, is_upright), start) == start, (
                "two values share a line"
            )
    assert sorted(map(repr, layout.scene.edges)) == sorted(repr(w.edge) for w in layout.wires if w.edge)
    written = set()
    for label in layout.labels:
        cells = {(label.x + x, label.y) for x in range(len(label.text))}
        assert label.x >= 0 and cells.isdisjoint(boxed) and cells.isdisjoint(written), "a label is covered"
        hidden = {owners[cell, way] for cell in cells for way in (True, False) if (cell, way) in owners}
        assert len(hidden) <= label.is_on_line, "a label hides another's edge"
        written |= cells
    parents = {cluster.key: cluster.parent for cluster in layout.scene.clusters}

    def is_within(key, outer):
        while key != outer and key in parents:
            key = parents[key]
        return key == outer

    frames = {frame.cluster.key: _area(frame) for frame in layout.frames}
    for key, area in frames.items():
        for box in layout.boxes:
            own = areas[box.node.key]
            assert own <= area if is_within(box.node.cluster, key) else own.isdisjoint(area), "a frame lies"
    for one, other in combinations(frames, 2):
        if not is_within(one, other) and not is_within(other, one):
            assert frames[one].isdisjoint(frames[other]), "frames overlap"


def random_program(rng, size):
    """Generic ops with several results, nested regions and blocks. Some uses come before their definitions."""
    lines, known, closers = [], ["%x"], []
    for index in range(size):
        pool = known + [
            f"%v{later}" for later in range(index, size) if later % 3 and not closers and rng.random() < 0.03
        ]
        operands = rng.choices(pool[-8:] if rng.random() < 0.7 else pool, k=rng.choice([0, 1, 1, 2, 2, 3, 5]))
        inputs = f"({', '.join(['f32'] * len(operands))})"
        head = f'"toy.{"o" * rng.randint(1, 20)}"({", ".join(operands)})'
        if index % 3:
            lines.append(f"%v{index} = {head} : {inputs} -> f32")
            known.append(f"%v{index}")
        elif rng.random() < 0.5:
            lines.append(f"%v{index}:2 = {head} : {inputs} -> (f32, f32)")
            known += [f"%v{index}#0", f"%v{index}#1"]
        else:
            lines += [f"{head} ({{", f"^bb0(%a{index}: f32):"]
            closers.append((f"}}) : {inputs} -> ()", len(known)))
            known.append(f"%a{index}")
        while closers and (rng.random() < 0.25 or index == size - 1):
            closer, visible = closers.pop()
            lines += [f'"toy.yield"({known[-1]}) : (f32) -> ()', closer]
            del known[visible:]
    return program_of(function(lines))
