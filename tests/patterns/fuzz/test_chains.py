"""The property test. benchmarks/pattern_fuzz.py runs the same checks for as long as you like."""

import pytest

from irscope.driver.catalogue import Catalogue
from tests.patterns.fuzz.checking import walk

# The generator writes only valid IR, in which there is nothing to mend.
UNFIRED_GROUPS = ("mends",)
MOST_SEEDS = 6000


def assert_sound(seed, program, outcome):
    assert not outcome.is_fault, f"seed {seed}: {outcome.step}: {outcome.detail}\n{program.text()}"


@pytest.mark.parametrize("seed", range(20))
@pytest.mark.parametrize("is_open", [False, True])
def test_every_step_on_offer_verifies_and_keeps_values_and_attributes(seed, is_open):
    for program, outcome in walk(Catalogue(), seed, is_open=is_open):
        assert_sound(seed, program, outcome)


def test_every_pattern_fires():
    catalogue = Catalogue()
    waiting = {info.name for info in catalogue.infos() if info.group not in UNFIRED_GROUPS}
    for seed in range(MOST_SEEDS):
        for program, outcome in walk(catalogue, seed, set(waiting)):
            assert_sound(seed, program, outcome)
            # A chain may yield only poison or NaN, and then shows nothing.
            if outcome.result == "same":
                waiting.discard(outcome.pattern)
        if not waiting:
            break
    assert waiting == set()


@pytest.mark.parametrize(
    ("rewrite", "result"),
    [
        ("b.pad(pad.source, pad.high, pad.low, value)", "different"),
        ("b.without_cast_back().pad(pad.source, pad.low, pad.low, value)", "invalid"),
        ("b.without_attributes().pad(pad.source, pad.low, pad.high, value)", "attribute lost"),
    ],
)
def test_a_faulty_pattern_is_caught(tmp_path, rewrite, result):
    file = tmp_path / "faulty.py"
    file.write_text(
        "from irscope.patterns.api import Pad, pattern\n"
        "@pattern('faulty')\n"
        "def faulty(pad: Pad):\n"
        "    value = pad.value\n"
        f"    return lambda b: {rewrite}\n"
    )
    catalogue = Catalogue(file)
    assert result in (
        outcome.result for seed in range(100) for _, outcome in walk(catalogue, seed, ["faulty"])
    )
