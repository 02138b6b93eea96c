"""The arithmetic of a reshape's groups. Its wide side is the expanded one, its flat side the collapsed."""

from collections.abc import Sequence
from itertools import accumulate, pairwise

from irscope.ir.types import Extent
from irscope.shapes.polynomial import Atom, Size, Sizes, of_atom, product
from irscope.shapes.static_types import Groups


def flat_sizes(wide: Sizes, groups: Groups) -> Sizes:
    return Sizes(product(wide.pick(group)) for group in groups)


def flat_indices(indices: Sizes, wide: Sizes, groups: Groups) -> Sizes:
    """Where an element of the wide side lies on the flat side."""
    return Sizes(sum(indices[dim] * inner_size(wide, group, dim) for dim in group) for group in groups)


def wide_indices(indices: Sizes, wide: Sizes, groups: Groups) -> Sizes:
    """Where an element of the flat side lies on the wide side. It divides by sizes, so none may be 0."""
    found = [Size.of(0)] * len(wide)
    for index, group in zip(indices, groups):
        outermost = first_non_unit(wide, group)
        for dim in group:
            if dim >= outermost:
                whole = index // inner_size(wide, group, dim)
                found[dim] = whole if dim == outermost else whole % wide[dim]
    return Sizes(found)


def as_linear(index: Size) -> Size | None:
    """An index as a sum of multiples of SSA values, if it is one: `i // 8 * 8 + i % 8` is `i`."""
    plain = _by_quotients(index)
    is_linear = all([atom.kind for atom in atoms] in ([], ["value"]) for atoms, _ in plain.terms)
    return Size(plain.terms) if is_linear else None


def _by_quotients(size: Size) -> Size:
    """With `a % n` as `a - a // n * n`, and `a // m // n` as `a // (m * n)`."""

    def spelled(atom: Atom) -> Size:
        if not atom.is_affine or atom.kind == "ceildiv":
            return of_atom(atom)
        top, bottom = _by_quotients(atom.operands[0]), atom.operands[1]
        quotient = top // bottom
        for inner in (inner for atoms, _ in top.terms for inner in atoms):
            if top == of_atom(inner) and inner.is_affine and inner.kind == "floordiv":
                quotient = inner.operands[0] // (inner.operands[1] * bottom)
        return quotient if atom.kind == "floordiv" else top - quotient * bottom

    return sum((product(map(spelled, atoms)) * factor for atoms, factor in size.terms), Size.of(0))


def inner_size(wide: Sizes, group: Sequence[int], dim: int) -> Size:
    """How many flat elements one step along `dim` spans."""
    return product(wide[later] for later in group if later > dim)


def one_unless_empty(size: Size) -> Size:
    """1, or 0 where the size is 0. Any number of empty rows is empty, so a count of rows is scaled by it."""
    return size.min(1)


def first_non_unit(sizes: Sizes, group: Sequence[int]) -> int:
    """A group's outermost dim that is not provably 1, or else its last."""
    return next((dim for dim in group if sizes[dim] != 1), group[-1])


def consecutive_groups(lengths: Sequence[int]) -> Groups:
    return [range(start, end) for start, end in pairwise([0, *accumulate(lengths)])]


def groups_dropping(rank: int, dropped: Sequence[int]) -> Groups:
    """The groups that join each dropped unit dim to a neighbour."""
    starts = [dim for dim in range(rank) if dim not in dropped]
    return [range(start, end) for start, end in pairwise([0, *starts[1:], rank])] if starts else []


def groups_between(wide: Sizes, flat: Sizes) -> Groups | None:
    """The groups that provably collapse one shape to the other."""
    groups, start = [], 0
    for place, size in enumerate(flat):
        ends = [len(wide)] if place == len(flat) - 1 else range(start + 1, len(wide))
        end = next((end for end in ends if end > start and product(wide[start:end]) == size), None)
        if end is None:
            return None
        groups.append(range(start, end))
        start = end
    return groups if flat or wide.all_equal(1) else None


def solved(sizes: Sizes, group: Sequence[int], total: Size) -> Sizes:
    """The sizes, with a group's only dynamic one worked out from its product if that can be done."""
    unknown = [dim for dim in group if not sizes[dim].is_static]
    known = product(sizes[dim] for dim in group if dim not in unknown)
    quotient = total.exact_quotient(known) if len(unknown) == 1 and known != 0 else None
    return sizes if quotient is None else sizes.replaced(unknown[0], quotient)


def fitted(sizes: Sizes, groups: Groups, flat: Sequence[Extent]) -> Sizes:
    """An expand's output sizes, as static as the shape of its source makes them."""
    for group, extent in zip(groups, flat):
        if extent is not None:
            sizes = solved(sizes, group, Size.of(extent))
    return sizes
