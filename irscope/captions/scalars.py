"""Captions of the ops that make, index and compare values, and of loops."""

from collections.abc import Iterable, Sequence

from irscope.captions.caption import Caption, Speller, dims, listed
from irscope.captions.formula import comparison
from irscope.captions.loops import affine_text
from irscope.captions.registry import caption
from irscope.dialects import affine, arith, hal, linalg, memref, scf, tensor, vector
from irscope.ir.affine import AffineMap


def _at(indices: Iterable[str]) -> Caption:
    text = listed(indices)
    return Caption(details=(f"at [{text}]",) * bool(text))


def _results(affine_map: AffineMap, operands: Sequence[int], speller: Speller) -> list[str]:
    if len(operands) != affine_map.dims + affine_map.symbols:
        raise ValueError("the map takes other operands")
    names = tuple(map(speller.value, operands))
    return [affine_text(result, names, affine_map.dims) for result in affine_map.results]


def _bounds(lower: object, upper: object, step: object) -> str:
    return f"{lower} to {upper}" + f" step {step}" * (str(step) != "1")


@caption("memory")
def _empty(view: tensor.Empty[int], speller: Speller) -> Caption:
    return Caption(family="compute" if view.op.regions else "")


@caption("memory")
def _splat(splat: tensor.Splat[int], speller: Speller) -> Caption:
    return Caption(f"fill with {speller.value(splat.value)}")


@caption("layout")
def _dim(view: tensor.Dim[int], speller: Speller) -> Caption:
    return Caption(f"size of dim {speller.value(view.index)}")


@caption("memory")
def _extract(view: tensor.Extract[int], speller: Speller) -> Caption:
    return _at(map(speller.value, view.indices))


@caption("memory")
def _insert(view: tensor.Insert[int], speller: Speller) -> Caption:
    return _at(map(speller.value, view.indices))


@caption("memory")
def _load(view: memref.Load[int], speller: Speller) -> Caption:
    return _at(map(speller.value, view.indices))


@caption("memory")
def _store(view: memref.Store[int], speller: Speller) -> Caption:
    return _at(map(speller.value, view.indices))


@caption("memory")
def _affine_load(view: affine.Load[int], speller: Speller) -> Caption:
    return _at(_results(view.map, view.map_operands, speller))


@caption("memory")
def _affine_store(view: affine.Store[int], speller: Speller) -> Caption:
    return _at(_results(view.map, view.map_operands, speller))


@caption("compute")
def _apply(view: affine.Apply[int], speller: Speller) -> Caption:
    results, name = listed(_results(view.map, view.map_operands, speller)), view.op.name.partition(".")[2]
    return Caption(details=(results if name == "apply" else f"{name}({results})",))


@caption("compute")
def _compare(view: arith.Compare[int], speller: Speller) -> Caption:
    return Caption(details=(f"{speller.value(view.lhs)} {comparison(view.op)} {speller.value(view.rhs)}",))


@caption("compute")
def _index(view: linalg.Index[int], speller: Speller) -> Caption:
    return Caption(f"index d{view.dim}")


@caption("control")
def _for(loop: scf.For[int], speller: Speller) -> Caption:
    bounds = map(speller.unsigned if loop.is_unsigned else speller.size, (loop.lower, loop.upper, loop.step))
    return Caption(details=(_bounds(*bounds) + ", unsigned" * loop.is_unsigned,))


@caption("control")
def _forall(loop: scf.Forall[int], speller: Speller) -> Caption:
    lists = map(speller.sizes, (loop.lower, loop.upper, loop.step))
    return Caption(details=tuple(_bounds(*row) for row in zip(*lists, strict=True)))


@caption("control")
def _parallel(loop: scf.Parallel[int], speller: Speller) -> Caption:
    rows = zip(loop.lower, loop.upper, loop.step, strict=True)
    return Caption(details=tuple(_bounds(*map(speller.value, row)) for row in rows))


@caption("control")
def _affine_for(loop: affine.For[int], speller: Speller) -> Caption:
    def bound(name: str, results: list[str]) -> str:
        return results[0] if len(results) == 1 else f"{name}({listed(results)})"

    lower = bound("max", _results(loop.lower_map, loop.lower_operands, speller))
    upper = bound("min", _results(loop.upper_map, loop.upper_operands, speller))
    return Caption(details=(_bounds(lower, upper, loop.step),))


def _transfer(view: vector.TransferRead[int] | vector.TransferWrite[int], speller: Speller) -> Caption:
    """The usual map, which takes the innermost dims in order, is left out."""
    order = view.permutation_map
    details = list(_at(map(speller.value, view.indices)).details)
    if order.projection() != tuple(range(order.dims - len(order.results), order.dims)):
        details.append(f"lanes along ({listed(map(affine_text, order.results))})")
    if unsure := [dim for dim, is_inside in enumerate(view.in_bounds) if not is_inside]:
        details.append(f"{dims(unsure)} may be out of bounds")
    return Caption(details=tuple(details))


@caption("memory")
def _transfer_read(view: vector.TransferRead[int], speller: Speller) -> Caption:
    return _transfer(view, speller)


@caption("memory")
def _transfer_write(view: vector.TransferWrite[int], speller: Speller) -> Caption:
    return _transfer(view, speller)


@caption("memory")
def _vector_load(view: vector.Load[int], speller: Speller) -> Caption:
    return _at(map(speller.value, view.indices))


@caption("memory")
def _vector_store(view: vector.Store[int], speller: Speller) -> Caption:
    return _at(map(speller.value, view.indices))


@caption("layout")
def _extract_lanes(view: vector.Extract[int], speller: Speller) -> Caption:
    return _at(map(str, speller.sizes(view.position)))


@caption("layout")
def _insert_lanes(view: vector.Insert[int], speller: Speller) -> Caption:
    return _at(map(str, speller.sizes(view.position)))


@caption("memory")
def _subspan(view: hal.Subspan[int], speller: Speller) -> Caption:
    return Caption(f"binding {view.binding}")
