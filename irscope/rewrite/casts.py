"""What a cast may join, and when it only hides what its source's type knows."""

from irscope.ir.types import Extent, Shaped, spell
from irscope.rewrite.matched_ops import Cast
from irscope.rewrite.matching import producer
from irscope.rewrite.refusal import require
from irscope.rewrite.values import Val
from irscope.shapes.static_types import compatible


def _facts(shaped: Shaped) -> tuple[Extent, ...]:
    layout = shaped.strides_and_offset() if shaped.kind == "memref" else None
    return (*shaped.shape, *layout[0], layout[1]) if layout else shaped.shape


def require_castable(source: Shaped, target: Shaped) -> None:
    require(compatible(_facts(source), _facts(target)), f"no cast turns {source} into {target}")


def require_no_less_static(sharp: Val, blunt: Val) -> None:
    for known, other in zip(_facts(sharp.shaped), _facts(blunt.shaped)):
        require(
            other is None or known is not None,
            f"{blunt} is {blunt.type}, which has {spell(other)} where {sharp}, {sharp.type}, has ?",
        )
    require(
        sharp.shaped.annotation == blunt.shaped.annotation,
        f"the cast changes the encoding: {sharp} is {sharp.type}, and {blunt} is {blunt.type}",
    )


def before_hiding_cast(value: Val) -> Val:
    """The source of the cast that yields a value. Refuses unless that cast only hides sizes or strides."""
    source = producer(value, Cast).source
    require_no_less_static(source, value)
    return source
