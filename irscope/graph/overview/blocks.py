"""Groups the ops between repeats: into chains, then blocks with one exit, then sections."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import accumulate, pairwise
from math import ceil

from msgspec import Struct

from irscope.graph.overview.groups import Kind
from irscope.graph.overview.sequence import Item

_LONGEST_CHAIN, _DEEPEST_PREPARATION = 24, 6


class Part(Struct, eq=False):
    """A group by its items. A repeat holds its first copy; the others lie `period` places further each."""

    kind: Kind
    members: "list[Part | Item]"
    items: list[Item]
    period: int = 0
    copies: int = 1


Member = Part | Item


def items_of(member: Member) -> list[Item]:
    return member.items if isinstance(member, Part) else [member]


def joined(kind: Kind, members: list[Member]) -> Member:
    if len(members) == 1:
        return members[0]
    return Part(kind, members, [item for member in members for item in items_of(member)])


def chains(items: list[Item]) -> list[Member]:
    """Only a chain's last op has users outside it, so chains form no cycle."""
    inside = set(items)
    end: dict[Item, Item] = {}
    for heavy in (item for item in items if item.is_heavy):
        run = [heavy]
        while len(run[-1].users) == 1 and len(run) < _LONGEST_CHAIN:
            user = run[-1].users[0]
            if user not in inside or user in end or not _is_epilogue(user, run[-1]):
                break
            run.append(user)
        end.update(dict.fromkeys(run, run[-1]))
    with_heavy = set(end.values())
    chained: defaultdict[Item, list[Member]] = defaultdict(list)
    for item in reversed(items):
        if item not in end:
            ends = {end.get(user) for user in item.users}
            last = ends.pop() if len(ends) == 1 else None
            leads_in = item.is_layout or (item.is_preparation and item.depth < _DEEPEST_PREPARATION)
            is_closed = last and (len(chained[last]) >= _LONGEST_CHAIN or _stands_alone(last))
            if not last or is_closed or (last in with_heavy and not leads_in):
                last = item
            end[item] = last
        chained[end[item]].append(item)
    return [joined("chain", members[::-1]) for members in reversed(chained.values())]


def _stands_alone(item: Item) -> bool:
    return item.ops[-1].leaves_region


def _is_epilogue(item: Item, after: Item) -> bool:
    """A bias, an activation or a change of layout."""
    if item.is_heavy or _stands_alone(item) or item.reduces:
        return False
    if len(item.users) > 1 and any(user.reduces for user in item.users):
        return False  # It starts a softmax or a norm.
    return all(producer is after or producer.is_preparation for producer in item.producers)


def _passing(members: list[Member], *, inputs: bool) -> list[int]:
    """How many ops have a result that passes the cut before each member.

    With `inputs`, a value from outside counts between its first use and its last.
    """
    index = {item: at for at, member in enumerate(members) for item in items_of(member)}
    spans: dict[Item | int, tuple[int, int]] = {}
    for item, at in index.items():
        if item.ops[-1].leaves_region:
            continue
        for producer in item.producers if item.ops[-1].results else ():
            if producer in index or inputs:
                spans[producer] = (index.get(producer, spans.get(producer, (at,))[0]), at)
        for value in item.arguments if inputs else ():
            spans[value] = (spans.get(value, (at,))[0], at)
    changes = [0] * (len(members) + 1)
    for first, last in spans.values():
        changes[first + 1] += 1
        changes[last + 1] -= 1
    return list(accumulate(changes))


def blocks(members: list[Member], most: int) -> list[Member]:
    """Folds each stretch that a skip connection or a branch spans, and that holds a heavy op."""
    return sections(
        [block for stretch in _stretches(members, True) for block in _block(stretch, members)], most
    )


def _stretches(members: list[Member], inputs: bool) -> Iterator[list[Member]]:
    passing = _passing(members, inputs=inputs)
    cuts = [at for at in range(1, len(members)) if passing[at] <= 1]
    return (members[first:last] for first, last in pairwise([0, *cuts, len(members)]))


def _block(stretch: list[Member], whole: list[Member]) -> list[Member]:
    is_heavy = any(item.is_heavy for member in stretch for item in items_of(member))
    if len(stretch) in (1, len(whole)) or not is_heavy:
        return stretch
    return [joined(kind_of(stretch, "block"), sections(stretch, 16))]


def kind_of(members: list[Member], otherwise: Kind) -> Kind:
    """`residual` if the last member takes an input of the whole, as an earlier one does.

    It must be a light op that does, since contractions and calls may only share their weights.
    """
    if len(members) < 2 or not any(item.is_heavy for member in members for item in items_of(member)):
        return otherwise
    inside = {item for member in members for item in items_of(member)}

    def inputs(some: list[Member], heavy: bool = True) -> set[Item | int]:
        items = [item for member in some for item in items_of(member) if item.ops[-1].results]
        items = [item for item in items if heavy or not item.is_heavy]
        producers = {each for item in items for each in item.producers} - inside
        return producers | {value for item in items for value in item.arguments}

    if len(list(_stretches(members, True))) > 1 or items_of(members[-1])[-1].is_concatenation:
        return otherwise
    if not inputs(members[-1:], heavy=False).isdisjoint(inputs(members[:-1])):
        return "residual"
    return "block" if otherwise == "section" else otherwise


def sections(members: list[Member], most: int) -> list[Member]:
    """At most `most` members, by cutting a longer run where the fewest values pass."""
    if len(members) <= most:
        return members
    passing = _passing(members, inputs=False)
    length = max(ceil(len(members) / most), min(8, ceil(len(members) / 3)))
    cuts = [0]
    while len(members) - cuts[-1] > length + length // 2:
        choices = range(cuts[-1] + length, cuts[-1] + length + length // 2 + 1)
        cuts.append(min(choices, key=passing.__getitem__))
    return [joined("section", sections(members[a:b], 16)) for a, b in pairwise([*cuts, len(members)])]
