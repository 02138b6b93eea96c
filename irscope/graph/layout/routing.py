"""Chooses the columns and tracks that carry edges from one row of slots to the next."""

from collections import defaultdict

from irscope.graph.layout.layering import Hop, Net, Slot


def role_of(hop: Hop) -> str:
    """An upward edge has its role at its top, where it arrives."""
    return hop.edge.role if hop.edge and not hop.edge.upward else ""


def port_room(hop: Hop) -> int:
    """The columns from a port to the next: the line, its role, and one to step aside in."""
    return len(role_of(hop)) + 4 if role_of(hop) else 3


def start_of(hop: Hop) -> int:
    return hop.upper.outputs[hop.net]


def choose_ports(slot: Slot, left: int, right: int, starts: set[int]) -> None:
    """Lets each hop arrive between `left` and `right`, straight below its start if it can.

    None arrives below another's start, so no two nets ever share a stretch of one column.
    """
    hops = sorted(slot.inputs, key=start_of)
    needed = sum(map(port_room, hops[:-1]))
    for hop in hops:
        start, last = start_of(hop), right - needed
        if left <= start <= last:
            hop.x = start
        else:
            # Stay off the corners while there is room.
            inset = min(2, (last - left) // 3)
            hop.x = left + inset if start < left else last - inset
            if hop.x in starts:
                hop.x += 1 if hop.x < last else -1
        left = hop.x + port_room(hop) - 1
        needed -= port_room(hop)


def assign_tracks(hops: list[Hop]) -> int:
    """Gives each net that moves sideways a track, in the order that crosses least. Returns how many."""
    nets: defaultdict[tuple[Net, int], list[Hop]] = defaultdict(list)
    for hop in hops:
        nets[hop.net, start_of(hop)].append(hop)
    spans = []
    for (_, start), members in nets.items():
        columns = [start, *(hop.x for hop in members)]
        low, high = min(columns), max(columns)
        if low < high:
            goes_right = high - start > start - low
            spans.append((goes_right, -start if goes_right else start, low, high, members))
    taken: list[tuple[int, int, int]] = []
    for _, _, low, high, members in sorted(spans, key=lambda span: span[:2]):
        track = max((used + 1 for a, b, used in taken if a <= high + 1 and low <= b + 1), default=0)
        taken.append((low, high, track))
        for hop in members:
            hop.track = track
    return max((track + 1 for _, _, track in taken), default=0)
