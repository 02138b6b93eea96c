"""Names an operand by what it means to its op."""

from collections.abc import Callable, Iterable
from typing import NamedTuple

from irscope.ir.ops import Op
from irscope.ir.program import Program
from irscope.shapes.static import extents


class Role(NamedTuple):
    prose: str
    short: str = ""


Roles = list[Role]

_ORDINALS = ("first", "second", "third", "fourth", "fifth", "sixth", "seventh", "eighth", "ninth")
_SOURCE = Role("the source")
_CONDITION = Role("the condition", "if")
_DESTINATION = Role("the destination", "dest")
_MEMREF = Role("the memref")
_STORED = Role("the stored value", "value")


def operand_role(program: Program, op: Op, index: int) -> str:
    """Prose such as "the high pad of dim 0"."""
    return _checked_roles(program, op)[index].prose


def short_roles(program: Program, op: Op) -> list[str]:
    """A label for each operand's edge, such as "high 0"; empty where it would not help."""
    return [role.short for role in _checked_roles(program, op)]


def ordinal(index: int) -> str:
    if index < len(_ORDINALS):
        return _ORDINALS[index]
    number = index + 1
    suffix = "th" if number % 100 in (11, 12, 13) else {1: "st", 2: "nd", 3: "rd"}.get(number % 10, "th")
    return f"{number}{suffix}"


def branch_operands(op: Op) -> list[range]:
    """For each successor, the indices of the operands that it is passed. Empty if they are not known."""
    sizes = op.integers("operandSegmentSizes")
    counts: tuple[int, ...]
    match op.name.removeprefix("cf.").removeprefix("llvm."):
        case "br":
            start, counts = 0, (len(op.operands),)
        case "cond_br":
            start, counts = 1, sizes[1:]
        case "switch":
            start, counts = 1, (*sizes[1:2], *op.integers("case_operand_segments"))
        case _:
            return []
    ranges = []
    for count in counts:
        ranges.append(range(start, start + count))
        start += count
    return ranges if start == len(op.operands) and len(ranges) == len(op.successors) else []


def _checked_roles(program: Program, op: Op) -> Roles:
    roles = _roles(program, op)
    # Broken IR can have more or fewer operands than its attributes promise.
    return roles if len(roles) == len(op.operands) else _numbered("operand", len(op.operands))


def _roles(program: Program, op: Op) -> Roles:
    count = len(op.operands)
    if op.opaque:
        return []
    if op.name in _BY_NAME:
        return _BY_NAME[op.name](op)
    if op.successors:
        return _branch(program, op)
    if op.name.endswith(".return"):
        return _numbered("returned value", count)
    if op.name.endswith(".yield"):
        return _numbered("yielded value", count)
    if op.name.endswith(".call"):
        return _numbered("argument", count, "arg")
    if op.name.startswith(("linalg.", "iree_linalg_ext.")) and len(op.operand_groups()) == 2:
        return _ins_and_outs(op, len(op.operand_groups()[1]))
    if count == 2 and op.name.startswith("arith."):
        return [Role("the left operand"), Role("the right operand")]
    return []


def _numbered(noun: str, count: int, short: str = "") -> Roles:
    if count == 1:
        return [Role(f"the {noun}", short)]
    return [Role(f"the {ordinal(index)} {noun}", short and f"{short} {index}") for index in range(count)]


def _per_dim(noun: str, short: str, dims: Iterable[int]) -> Roles:
    return [Role(f"the {noun} of dim {dim}", f"{short} {dim}") for dim in dims]


def _dynamic(op: Op, attribute: str) -> list[int]:
    return [dim for dim, extent in enumerate(extents(op, attribute)) if extent is None]


def _indexed(*leading: Role) -> Callable[[Op], Roles]:
    return lambda op: [*leading, *_per_dim("index", "index", range(len(op.operands) - len(leading)))]


def _sliced(*leading: Role) -> Callable[[Op], Roles]:
    def roles(op: Op) -> Roles:
        parts = (
            _per_dim(noun, noun, _dynamic(op, f"static_{noun}s")) for noun in ("offset", "size", "stride")
        )
        return [*leading, *(role for part in parts for role in part)]

    return roles


def _pad(op: Op) -> Roles:
    low, high = (_per_dim(f"{side} pad", side, _dynamic(op, f"static_{side}")) for side in ("low", "high"))
    return [_SOURCE, *low, *high]


def _pack(op: Op) -> Roles:
    tiled = zip(op.integers("inner_dims_pos"), extents(op, "static_inner_tiles"))
    tiles = _per_dim("tile size", "tile", (dim for dim, tile in tiled if tile is None))
    padding = [Role("the padding value", "padding")] * (len(op.operands) - len(tiles) - 2)
    return [_SOURCE, _DESTINATION, *padding, *tiles]


def _expand(op: Op) -> Roles:
    return [_SOURCE, *_per_dim("output size", "size", _dynamic(op, "static_output_shape"))]


def _sizes(op: Op) -> Roles:
    return _numbered("dynamic size", len(op.operands), "size")


def _ins_and_outs(op: Op, outs: int) -> Roles:
    return [*_numbered("ins value", len(op.operands) - outs, "ins"), *_numbered("outs value", outs, "outs")]


def _loop(op: Op) -> Roles:
    bounds = [Role("the lower bound", "from"), Role("the upper bound", "to"), Role("the step", "step")]
    carried = range(len(op.operands) - len(bounds))
    return [*bounds, *(Role(f"the {ordinal(index)} iter_args value", f"iter {index}") for index in carried)]


def _branch(program: Program, op: Op) -> Roles:
    passed = []
    for successor, indices in zip(op.successors, branch_operands(op)):
        label = program.blocks[successor].label
        passed += _numbered(f"value passed to {label}", len(indices), label)
    return [_CONDITION, *passed] if op.name.endswith((".cond_br", ".switch")) else passed


_BY_NAME: dict[str, Callable[[Op], Roles]] = {
    "arith.select": lambda op: [_CONDITION, Role("the true value", "then"), Role("the false value", "else")],
    "linalg.broadcast": lambda op: _ins_and_outs(op, 1),
    "linalg.fill": lambda op: [Role("the fill value", "value"), _DESTINATION._replace(short="outs")],
    "linalg.map": lambda op: _ins_and_outs(op, 1),
    "linalg.pack": _pack,
    "linalg.reduce": lambda op: _ins_and_outs(op, len(op.operands) // 2),
    "linalg.transpose": lambda op: _ins_and_outs(op, 1),
    "linalg.unpack": _pack,
    "memref.alloc": _sizes,
    "memref.alloca": _sizes,
    "memref.cast": lambda op: [_SOURCE],
    "memref.collapse_shape": lambda op: [_SOURCE],
    "memref.copy": lambda op: [_SOURCE, _DESTINATION],
    "memref.dim": lambda op: [_SOURCE, Role("the dim index", "dim")],
    "memref.expand_shape": _expand,
    "memref.load": _indexed(_MEMREF),
    "memref.reinterpret_cast": _sliced(_SOURCE),
    "memref.store": _indexed(_STORED, _MEMREF),
    "memref.subview": _sliced(_SOURCE),
    "scf.condition": lambda op: [_CONDITION, *_numbered("forwarded value", len(op.operands) - 1)],
    "scf.for": _loop,
    "scf.if": lambda op: [_CONDITION],
    "scf.while": lambda op: _numbered("initial value", len(op.operands), "init"),
    "tensor.cast": lambda op: [_SOURCE],
    "tensor.collapse_shape": lambda op: [_SOURCE],
    "tensor.dim": lambda op: [_SOURCE, Role("the dim index", "dim")],
    "tensor.empty": _sizes,
    "tensor.expand_shape": _expand,
    "tensor.extract": _indexed(Role("the tensor")),
    "tensor.extract_slice": _sliced(_SOURCE),
    "tensor.insert": _indexed(_STORED, _DESTINATION),
    "tensor.insert_slice": _sliced(_SOURCE, _DESTINATION),
    "tensor.pad": _pad,
    "tensor.parallel_insert_slice": _sliced(_SOURCE, _DESTINATION),
    "tensor.reshape": lambda op: [_SOURCE, Role("the shape", "shape")],
}
