import random

import pytest

from irscope.driver.catalogue import Catalogue
from irscope.driver.step import take_step
from irscope.loading.load import load_text
from irscope.prover.outcome import NoProof, Proved
from tests.patterns.fuzz.chains import chain
from tests.patterns.fuzz.checking import steps_on_offer
from tests.prover.support import outcome


@pytest.mark.parametrize("is_open", [False, True])
def test_the_built_in_steps_are_proved(is_open):
    catalogue, outcomes = Catalogue(), {}
    for seed in range(is_open, 40, 2):
        before = load_text(chain(seed, is_open)).program
        for _, step in steps_on_offer(catalogue, before, random.Random(seed)):
            after = before.copy()
            after.apply(take_step(catalogue, after, step).change)
            outcomes[seed, step] = outcome(before, after)
    assert len(outcomes) > 30
    # A random chain may be defined only where a size is 0.
    others = [found for found in outcomes.values() if not isinstance(found, Proved)]
    assert others == [NoProof("vacuous")] * len(others)
    assert len(others) <= 2
