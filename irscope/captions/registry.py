"""Finds the caption that is attached to an op's declaration."""

from collections.abc import Callable, Mapping
from functools import cache
from importlib import import_module
from typing import Any, TypeVar, get_origin

from msgspec.structs import replace

from irscope.captions.caption import Caption, Family, Speller
from irscope.dialects.effects import is_constant
from irscope.dialects.frontends.common import LIST
from irscope.dialects.registry import declaration_of
from irscope.dialects.view import OpView
from irscope.ir.ops import Op
from irscope.ir.program import Program
from irscope.ir.traits import Trait

Captioner = Callable[[Any, Speller], Caption]
F = TypeVar("F", bound=Captioner)

_captioners: dict[type[OpView[Any]], tuple[Captioner, Family]] = {}
_EFFECTS = Trait.READS | Trait.WRITES | Trait.ALLOCATES | Trait.FREES
_LAYOUT = """reshape transpose broadcast broadcast_in_dim shape_cast slice dynamic_slice pad concat
    concatenate cat flip tile reverse view permute extract_strided_slice insert_strided_slice shuffle"""
_DIALECTS: dict[Family, str] = {
    "compute": "arith math complex index linalg affine vector tosa stablehlo mhlo chlo torch iree_linalg_ext",
    "memory": "memref bufferization",
    "layout": "tensor",
    "control": "scf cf func",
}
_FAMILY_OF_DIALECT = {name: family for family, names in _DIALECTS.items() for name in names.split()}


def caption(family: Family) -> Callable[[F], F]:
    """Registers `(pad: tensor.Pad[int], speller)`, whose annotation chooses the op, or a kind of op.

    It may raise LookupError or ValueError on a broken op, of which nothing is then said.
    """

    def register(function: F) -> F:
        view: Any = get_origin(next(iter(function.__annotations__.values())))
        _captioners[view] = function, family
        for derived in view.__subclasses__():
            _captioners.setdefault(derived, (function, family))
        return function

    return register


def captioner_of(view: type[OpView[Any]]) -> tuple[Captioner, Family] | None:
    _import_captioners()
    return _captioners.get(view)


@cache
def _import_captioners() -> None:
    for module in ("layout", "structured", "scalars", "frontends"):
        import_module(f"irscope.captions.{module}")


def caption_of(program: Program, op: Op, removed: Mapping[int, list[Op]] | None = None) -> Caption:
    """Safe on broken IR. For an op that a step took away, `removed` has the ops of its blocks."""
    declaration = declaration_of(op)
    if not (found := captioner_of(declaration)):
        return Caption(family=_undeclared_family(op))
    captioner, family = found
    view, speller = declaration(op, op.operands), Speller(program, removed or {})
    try:
        said = captioner(view, speller) if view.is_well_formed else Caption()
    except (LookupError, ValueError):
        return Caption(family=family)
    return replace(said, family=said.family or family, spelled=frozenset(speller.spelled))


def title_of(program: Program, op: Op) -> str:
    """`matmul` or `sum over dim 2`, or else the op's name without its dialect."""
    return caption_of(program, op).title or short_name(op)


def short_name(op: Op) -> str:
    return op.name.partition(".")[2] or op.name


def family_of(program: Program, op: Op) -> Family:
    return caption_of(program, op).family


def _undeclared_family(op: Op) -> Family:
    dialect = op.name.partition(".")[0]
    if op.has(Trait.TERMINATOR) or op.successors or op.is_function:
        return "control"
    if is_constant(op) or op.name in (LIST, "tosa.const_shape"):
        return ""
    if op.name.rpartition(".")[2] in _LAYOUT.split():
        return "layout"
    family = _FAMILY_OF_DIALECT.get(dialect, "")
    return "memory" if op.has(_EFFECTS) and family != "control" and dialect != "linalg" else family
