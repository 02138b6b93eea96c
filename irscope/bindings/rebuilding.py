"""Turns the text of types and attributes back into MLIR's objects, and asks MLIR for an op's traits."""

from functools import cache, lru_cache
from typing import Any, NamedTuple

from irscope.analysis.dominance import Traits
from irscope.bindings.context import context, ir
from irscope.ir.attributes import entries
from irscope.ir.ops import Op


class Attributes(NamedTuple):
    values: dict[str, Any]
    complete: bool
    """False if the bindings cannot set one of the properties, which only MLIR's parser then can."""


def traits(op: Op) -> Traits:
    return _traits(op.name, len(op.regions))[0]


def leaves_region(op: Op) -> bool:
    """Whether it is a terminator that hands control back to the op around it."""
    return _traits(op.name)[1] and not op.successors


@cache
def unreadable_type() -> Any:
    return ir.Type.parse("!irscope.unreadable", context())


@lru_cache(maxsize=8192)
def type_of(text: str) -> Any:
    """The user's own tool may print a type that these bindings cannot read."""
    try:
        return ir.Type.parse(text, context())
    except ir.MLIRError:
        return unreadable_type()


@lru_cache(maxsize=8192)
def attributes_of(name: str, properties: str, discardable: str) -> Attributes | None:
    """None if these bindings cannot read one of them."""
    values = {}
    for key, text in {**entries(discardable), **entries(properties)}.items():
        try:
            values[key] = ir.Attribute.parse(text, context())
        except ir.MLIRError:
            return None
        except TypeError:
            # Valid, but with no Python class: dense complex numbers, for one.
            continue
    return Attributes(values, all(key in values and not _is_native(name, key) for key in entries(properties)))


def is_inherent(name: str, key: str) -> bool:
    """Whether the op defines an attribute of this name."""
    return _traits(name)[0].registered and not _is_native(name, key)


@cache
def _is_native(name: str, key: str) -> bool:
    """A property that is not stored as an attribute: set as one, it lands among the discardable ones."""
    if not _traits(name)[0].registered:
        return False
    printed = _probe(name, {key: ir.UnitAttr.get(context())}).get_asm(
        print_generic_op_form=True, assume_verified=True
    )
    # The printer puts a name in quotes unless it is an identifier.
    return f" {{{key}}} :" in printed or f' {{"{key}"}} :' in printed


@cache
def _traits(name: str, regions: int = 0) -> tuple[Traits, bool]:
    if not context().is_registered_operation(name):
        return Traits(registered=False, isolated=False), False
    probe = _probe(name, {})
    graphs = frozenset(index for index in range(regions) if _is_graph_region(name, index, regions))
    is_isolated = probe.has_trait(ir.IsIsolatedFromAboveTrait)
    return Traits(True, is_isolated, graphs), probe.has_trait(ir.IsTerminatorTrait)


def _is_graph_region(name: str, index: int, regions: int) -> bool:
    """The bindings do not tell, so MLIR is shown a use above its definition.

    Only an op around the use is verified: that asks the region's kind, and nothing else, of the owner.
    """
    with ir.Location.unknown(context()):
        owner = ir.Operation.create(name, regions=regions, ip=False)
        with ir.InsertionPoint(owner.regions[index].blocks.append()):
            holder = ir.Operation.create("irscope.holder", regions=1)
            definition = ir.Operation.create("irscope.definition", [type_of("i1")])
        with ir.InsertionPoint(holder.regions[0].blocks.append()):
            ir.Operation.create("irscope.use", operands=[definition.result])
    try:
        return bool(holder.verify())
    except ir.MLIRError:
        return False


def _probe(name: str, attributes: dict[str, Any]) -> Any:
    return ir.Operation.create(name, attributes=attributes, loc=ir.Location.unknown(context()), ip=False)
