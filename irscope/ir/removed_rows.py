"""The rows that a change removed, and where they would stand among those that are left."""

from irscope.ir.change import Change
from irscope.ir.listing import LEAD, Listing, Row, piece_key, piece_rows
from irscope.ir.ops import ROOT


def removed_rows(listing: Listing, change: Change) -> list[tuple[int, Row]]:
    """Each old row with the index of the row that it goes above, in order. The change is already applied."""
    program, marks = listing.program, change.marks()
    old = {op.id: op for op in change.before}
    keyed = []
    for op in change.before:
        if op.id not in marks or not op.text:
            continue
        now = program.ops.get(op.id)
        position = program.position(op, old)
        has_stayed = now and (now.block, now.order) == (op.block, op.order)
        kept = {piece.text for piece in now.text} if now and has_stayed else ()
        keyed += [
            (piece_key(position, number), piece_rows(op, number))
            for number, piece in enumerate(op.text)
            if piece.text not in kept
        ]
    keyed.sort(key=lambda item: item[0])
    placed: list[tuple[int, Row]] = []
    place = reached = 0
    for key, rows in keyed:
        index = top = listing.index_at(key)
        # As in any diff, what was removed stands above what was added in its place.
        while (
            top > reached
            and marks.get(listing.rows[top - 1].op) == "added"
            and listing.rows[top - 1].piece != LEAD
        ):
            top -= 1
        place, reached = place if top == reached else top, index
        placed += [(place, row) for row in rows]
    return placed


def diff_lines(listing: Listing, change: Change) -> list[str]:
    """The rows of the ops that a change touched, each run headed by its function."""
    program, marks = listing.program, change.marks()
    rows = [(index, "-", row) for index, row in removed_rows(listing, change)]
    for op in change.after:
        if op.id in marks:
            sign = "+" if marks[op.id] == "added" else "~"
            own = (index for index in listing.indexes_of(op) if listing.rows[index].piece != LEAD)
            rows += [(index, sign, listing.rows[index]) for index in own]
    lines, expected = [], -1
    for index, sign, row in sorted(rows, key=lambda item: (item[0], item[1] != "-")):
        if index != expected:
            near = listing.rows[min(index, len(listing.rows) - 1)].op if listing.rows else ROOT
            function = program.function_of(program.ops[near])
            lines.append(f"@@ {function.label}" if function else "@@")
        lines.append(f"{sign} {row.text}")
        expected = index + (sign != "-")
    return lines
