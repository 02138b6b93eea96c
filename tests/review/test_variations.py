import threading

import pytest
from msgspec.structs import replace

from benchmarks.variations import ORDINARY, cases_of, known_name
from irscope.bindings.parse import is_valid
from irscope.review.faults import find_faults
from irscope.review.questions import fires_if
from irscope.support.errors import UserError
from irscope.variations.records import Case, Rewriter

CASES = {case.name: replace(case, rewriter=replace(case.rewriter, tool=None)) for case in cases_of(ORDINARY)}


def test_the_wrong_drafts_are_caught_and_the_right_one_is_not_blamed(cases):
    text, drafts = (cases / "review/author_tests.mlir").read_text(), cases / "review/drafts.py"
    found = find_faults([Case("tests", text, Rewriter(patterns=drafts))], vary=120, shrink=True)
    wrong = {fault.pattern for fault in found.faults if fault.kind in ("value", "verifier")}
    assert wrong == {fault.pattern for fault in found.faults} == {"my-drop-padding", "my-pad-of-expand"}
    assert all(fault.variation and is_valid(fault.input) for fault in found.faults)
    assert all(is_valid(fault.test) and "@reduced" in fault.test for fault in found.faults)
    missed = {gap.kind for gap in found.uncovered if gap.pattern == "my-merge-pads"}
    assert "a dynamic size" in missed and "low padding" not in missed


def test_a_fault_of_a_pass_is_named_once_and_shrunk():
    case = CASES["insert_pad_into_fill"]
    found = find_faults([case, replace(case, name="again")], vary=4, shrink=True)
    [fault] = found.faults
    assert (fault.case, fault.variation) == (case.name, "the stride of dim 0 of %r is 2")
    assert known_name(fault) == "a padded value inserted with a stride"
    assert "RUN:" in fault.test and "differs at" in fault.message
    assert [tally.tried for tally in found.tallies] == [4, 4]
    assert ("FoldInsertPadIntoFill", "a dynamic size") in {(gap.pattern, gap.kind) for gap in found.uncovered}


def test_the_nearest_variation_on_which_a_pattern_fires():
    case = CASES["pad_of_pad"]
    with pytest.raises(UserError, match="fires on pad_of_pad as it is"):
        fires_if(case, "FoldConsecutive", vary=0)
    held = replace(case, text=case.text.replace("%a low", "%a nofold low"))
    assert [each.variation for each in fires_if(held, "FoldConsecutive", vary=20)] == ["%b is not nofold"]


def test_a_stopped_search_returns_what_it_has():
    stop = threading.Event()
    found = find_faults([CASES["pad_of_pad"]], vary=10**6, stop=stop, on_progress=lambda _: stop.set())
    assert found.stopped
