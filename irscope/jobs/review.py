"""The worker's side of `irscope review`."""

from irscope.ir.verdict import Verdict


def compared(before: str, after: str, names: tuple[str, str], opt: str | None) -> Verdict | None:
    """None if the two are the same ops in the same order, however they are printed."""
    from irscope.jobs.compare import FilePair

    # Reading with the user's tool takes two runs of it, so it is kept for IR that needs it.
    for reader in dict.fromkeys((None, opt)):
        pair = FilePair((before.encode(), names[0]), (after.encode(), names[1]), reader)
        diff, _ = pair.read(None)
        old, new = pair.sides.values()
        if not any(each.is_error or each.is_unchecked for each in (*old.findings, *new.findings)):
            break
    order = [[op.name for op in side.program.walk() if op.name != "builtin.module"] for side in (old, new)]
    return pair.verdict() if diff or order[0] != order[1] else None
