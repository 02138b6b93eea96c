"""Does the work of two packs, or of two transposes, once."""

from irscope.patterns.api import Pack, Refused, Rewrite, Structured, pattern, producer
from irscope.patterns.pack.layout import Layout, partial_dims
from irscope.patterns.pack.transposes import as_transpose
from irscope.rewrite.matching import users
from irscope.rewrite.pattern import fed_by
from irscope.rewrite.refusal import Unrelated, require
from irscope.rewrite.values import same, with_its_number


@pattern("reuse-equal-pack", upstream="CSE, once the dests are equal")
def reuse_equal_pack(pack: Pack) -> Rewrite:
    """pack(x) -> an earlier pack(x) with the same layout and padding."""
    around = (pack.op, *pack.program.ancestors(pack.op)) if pack.source.use_count > 1 else ()
    refusal: Refused = Unrelated(f"no earlier op packs {pack.source} too")
    for user in users(pack.source):
        is_earlier = any(user.op.block == op.block and user.op.order < op.order for op in around)
        if is_earlier and Pack.fits(user.op) and user.operands[0] == pack.source:
            try:
                _require_equal(producer(user.result, Pack), pack)
            except Refused as refused:
                refusal = refused
            else:
                return lambda b: user.result
    raise refusal


def _require_equal(earlier: Pack, pack: Pack) -> None:
    theirs, ours = Layout.of(earlier), Layout.of(pack)
    require(theirs == ours, f"{earlier} tiles {theirs}, and {pack} tiles {ours}")
    require(earlier.result.type == pack.result.type, f"{earlier} is {earlier.result.type}")
    values = earlier.padding_value, pack.padding_value
    require(
        None in values or same(*values) or not partial_dims(pack),
        f"{earlier} pads with {with_its_number(values[0])}, and {pack} with {with_its_number(values[1])}",
    )


@pattern("merge-transposes", upstream="FoldTransposeWithTranspose", only_if=fed_by(Structured))
def merge_transposes(outer: Structured) -> Rewrite:
    """transpose(transpose(x)) -> transpose(x), or x."""
    middle, second, init = as_transpose(outer)
    source, first, _ = as_transpose(producer(middle, Structured))
    permutation = [first[dim] for dim in second]
    return lambda b: source if permutation == sorted(permutation) else b.transpose(source, permutation, init)
