"""Each lesson's exercises can be solved, and their answers hold."""

import numpy as np
import pytest

from irscope.exercises.goals import shortfall
from irscope.exercises.picks import check_pick
from irscope.history.walkthrough import read_walkthrough
from irscope.session.lessons import lessons
from tests.lessons.test_claims import PAD, SAMPLES, assert_sound, numbered

SOLUTIONS = {
    (1, 3): ["lower-pad %wide"],
    (1, 5): ["move-definition-up %filled"],
    (4, 6): ["move-definition-up %expanded"],
    (6, 0): ["infer-pack-shape @first %t", "fold-unpack-of-pack @first %y"],
    (8, 1): ["correct-result-type @first %flat", "insert-cast 7"],
    (11, 3): ["swap-generic-of-unpack %relu5", "fold-pack-of-unpack %pack6"],
}


@pytest.mark.parametrize("number", range(1, len(lessons()) + 1))
def test_each_lesson_has_one_or_two_that_can_be_solved(lesson, open_session, number):
    asking = [scene for scene in lesson(number) if scene.step.exercise]
    assert len(asking) in (1, 2)
    for scene in asking:
        exercise = scene.step.exercise
        assert exercise.hints and exercise.answer
        assert exercise.pick not in {scene.step.focus, scene.step.element} - {""}
        if exercise.pick:
            check_pick(scene.program, scene.step)
        elif exercise.goal:
            history = read_walkthrough(lessons()[number - 1][1].read_bytes(), "lesson")
            history.current = asked = history.steps[scene.step.number]
            session = open_session("", "lesson", history=history)
            for line in SOLUTIONS[number, asked.number]:
                assert shortfall(session, asked)
                session.apply(line)
            assert shortfall(session, asked) == ""


def test_the_answers_of_the_first_lessons(lesson):
    pool = lesson(2)[5].says("`%floor` is the `outs` of `%pool`")
    assert pool.op().operands[-1] == pool.op(pool.step.exercise.pick).result.id
    size, draft, built_in = lesson(3)[1:4]
    assert len(size.says("1 + the size of `%x` + `%n`").run("@first", numbered(3), 2)) == 6
    assert draft.op(draft.step.exercise.pick).name == built_in.op().name == "linalg.fill"
    follow, padded = lesson(5)[1:3]
    tiles = follow.says("`%t[0, 1, 1, 0]`", "Element 6").run(
        "@matrix", numbered(3, 4), PAD, numbered(2, 2, 2, 2)
    )
    assert follow.step.exercise.pick == "%x[1, 2]" and tiles[0, 1, 1, 0] == numbered(3, 4)[1, 2] == 6
    tiles = padded.says("5 rows", "8 - 5 = 3").run("@both", numbered(5), PAD, numbered(2, 4))
    assert (tiles == PAD).sum() == 3


def test_the_review(lesson, open_session):
    start, _, varied, tested, fault, command = lesson(10)
    assert (SAMPLES / "patch-test.mlir").read_text() == start.program.text()
    assert_sound(tested.says("One pad of 3 is left", "proved the same"))
    assert (tested.op().integers("static_high"), tested.step.verdict.kind) == ((3,), "proved")
    right, wrong = (scene.run("@varied", numbered(3)) for scene in (varied, fault.says("at index 3")))
    assert np.flatnonzero(right != wrong).tolist() == [3] and varied.step.exercise.pick == "%outer[3]"
    assert fault.errors == ["value"] and not varied.offers["merge-pads"].applies
    command.says("irscope review samples/patch-test.mlir --patterns samples/patch.py")


def test_the_model(lesson, open_session):
    start, layer, costs, _, swapped, folded = lesson(11)
    session = open_session(start.says("eight times").program.text(), "model.mlir")
    assert layer.op("%pack3").operands[0] == layer.op(layer.step.exercise.pick).result.id
    stats = session.ledger.stats()
    costs.says("8,192 bytes", "16 of them", "131 kB")
    assert [cost.moved.static for cost in stats.costs] == [8192] * 16 and str(stats.moved) == "131 kB"
    assert not swapped.says("No byte is saved yet").step.cost.moved
    assert str(folded.says("saves 16.4 kB").step.cost.moved) == "-16.4 kB"
    assert session.hint(start.op("%unpack1").id).steps == (swapped.step.line, folded.step.line)
    assert_sound(swapped, folded)
