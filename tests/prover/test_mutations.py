"""What the evaluator finds different is never proved. IRSCOPE_PROOF_FUZZ=20 tries more."""

import pytest

from irscope.prover.outcome import Proved
from irscope.prover.regions.compose import prove_by_regions
from tests.prover.concrete import WIDTH
from tests.prover.mutants import trials
from tests.prover.support import sides


@pytest.mark.parametrize("batch", range(WIDTH))
def test_a_mutant_that_differs_is_never_proved(batch):
    made = [trial for seed in range(batch * 20, batch * 20 + 20) for trial in trials(seed)]
    different = [trial for trial in made if trial.verdict.verdict == "different"]
    for trial in different:
        by_regions = prove_by_regions(*sides(trial.before, trial.after), 1).outcome
        for outcome in (trial.outcome, by_regions):
            assert not isinstance(outcome, Proved), (
                f"{trial.verdict.explanation}\n{trial.before}{trial.after}"
            )
    assert different
    assert any(isinstance(trial.outcome, Proved) for trial in made)
