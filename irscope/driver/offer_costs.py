"""What an offered step would do to the totals."""

from msgspec.structs import replace

from irscope.costs.delta import cost_of_step
from irscope.driver.catalogue import Catalogue
from irscope.driver.step import step_at
from irscope.ir.offers import USER_GROUP, Offer
from irscope.ir.program import Program
from irscope.support.errors import StepRefused


def with_cost(catalogue: Catalogue, program: Program, offer: Offer, is_asked_for: bool) -> Offer:
    """A user's rewrite may hang or crash, so it runs only when it is asked for."""
    if not offer.applies or (catalogue.groups[offer.pattern] == USER_GROUP and not is_asked_for):
        return offer
    try:
        step = step_at(catalogue, catalogue.named(offer.pattern), program, program.ops[offer.op])
    except StepRefused:
        return offer
    return replace(offer, cost=cost_of_step(program, step.change)) if step else offer
