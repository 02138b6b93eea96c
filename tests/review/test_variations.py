import threading

from benchmarks.variations import known_name
from irscope import plan_review
from irscope.bindings.parse import is_valid
from tests.variations.test_explorer import TEXTS


def test_the_wrong_drafts_are_caught_and_the_right_one_is_not_blamed(cases):
    tests, drafts = cases / "review/author_tests.mlir", cases / "review/drafts.py"
    report = plan_review(tests, patterns=drafts, vary=40, shrink=True).run()
    faults = [fault for _, fault in report.faults]
    wrong = {fault.pattern for fault in faults if fault.kind in ("value", "verifier")}
    assert wrong == {fault.pattern for fault in faults} == {"my-drop-padding", "my-pad-of-expand"}
    assert all(fault.variation and is_valid(fault.input) for fault in faults)
    assert all(is_valid(fault.test) and "@reduced" in fault.test for fault in faults)
    missed = {gap.kind for gap in report.uncovered if gap.pattern == "my-merge-pads"}
    assert "a dynamic size" in missed and "low padding" not in missed


def test_a_fault_of_a_pass_is_named_once_and_shrunk():
    twice = "// -----\n".join([TEXTS["insert_pad_into_fill"]] * 2)
    report = plan_review(twice, "--canonicalize", vary=4, shrink=True).run()
    [(case, fault)] = report.faults
    assert (case, fault.variation) == (report.cases[0], "the stride of dim 0 of %r is 2")
    assert known_name(fault) == "a padded value inserted with a stride"
    assert "RUN:" in fault.test and "differs at" in fault.message
    assert [each.tally.tried for case in report.cases for each in case.results if each.tally] == [4, 4]
    assert ("FoldInsertPadIntoFill", "a dynamic size") in {
        (gap.pattern, gap.kind) for gap in report.uncovered
    }


def test_the_nearest_variation_on_which_a_pattern_fires():
    both = f"{TEXTS['pad_of_pad']}// -----\n{TEXTS['pad_of_pad'].replace('%a low', '%a nofold low')}"
    firing, held = plan_review(both, "--canonicalize", why="FoldConsecutive", vary=20).run().cases
    assert "fires on @pad_of_pad as it is" in firing.why_not
    assert [each.variation for each in held.fires_if] == ["%b is not nofold"]


def test_a_search_that_is_stopped_keeps_the_case_and_leaves_its_variations_unchecked():
    stop, report = threading.Event(), plan_review(TEXTS["pad_of_pad"], "--canonicalize", vary=10**6)
    report.run(
        lambda _: any(each.tally for case in report.cases for each in case.results) and stop.set(), stop
    )
    [case] = report.cases
    assert (report.is_finished, case.values.verdict, case.status) == (False, "same", 3)


def test_a_lost_attribute_is_a_warning_that_names_its_pattern():
    report = plan_review(TEXTS["pad_of_pad"], "--canonicalize", vary=16).run()
    assert [(fault.kind, fault.pattern) for _, fault in report.faults] == [
        ("attribute", "FoldConsecutiveConstantPadding")
    ]
    assert report.status == 0
