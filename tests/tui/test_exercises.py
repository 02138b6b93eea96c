"""A student takes an exercise, an author writes one, and a presenter takes a branch."""

from irscope.history.exercise import Exercise
from irscope.history.journal import resumable
from irscope.history.walkthrough import read_walkthrough
from irscope.session.lessons import lessons
from tests.tui.conftest import SAMPLES


def lesson(number):
    return lessons()[number - 1][1]


def listed(user):
    return [step.number for step in user.app.panes.history.listed]


async def test_a_goal_hides_its_solution_until_it_is_reached(tui):
    async with tui(lesson(8), step=1) as user:
        await user.press("r", "G")
        assert user.session.step.number == 1 and listed(user) == [0, 1]
        assert "correct-result-type" not in user.screen
        await user.press("escape", "ctrl+f")
        await user.answer("tensor<6xf32>")
        assert "No step has" in user.told
        await user.press("space")
        assert "Not yet: the IR has 1 error" in user.told
        await user.press("i")
        assert "Mend the collapse first" in user.screen and "for each finding" not in user.screen
        await user.press("escape", "2", "enter", "u", "r")
        assert listed(user) == [0, 1, 5] and user.session.step.number == 5
        user.app.document.autosave.close(saved=False)
        resumed = resumable(lesson(8))[0].load()
        assert [step.is_attempt for step in resumed.steps] == [False] * 5 + [True]
        assert resumed.steps[1].exercise == user.session.history.steps[1].exercise
        await user.press("2", "enter")
        assert "The goal is reached" in user.screen and len(listed(user)) == 7
        await user.press("space")
        assert user.session.step.number == 2


async def test_an_export_is_whole_and_leaves_the_exercise_open(tui, tmp_path):
    async with tui(lesson(8), step=1) as user:
        await user.press("x")
        await user.answer("Markdown")
        await user.answer("notes.md")
        assert listed(user) == [0, 1] and user.session.step.is_open
        await user.press("U", "2", "enter", "2", "enter", "s")
        assert "The goal is reached" in user.told
    steps, answers = (tmp_path / "notes.md").read_text().split("## Hints and answers")
    assert "## 4. " in steps and "★ Make the IR valid" in steps
    assert "Mend the collapse first" in answers and "Mend the collapse first" not in steps


async def test_an_element_is_picked_and_a_question_answered(tui):
    async with tui(lesson(5), size=(80, 24), step=1) as user:
        await user.press("space")
        assert "It is not %x[2, 1]" in user.told and "Element 6" not in user.screen
        await user.press("up", "right", "backslash")
        assert user.app.panes.views.view.index == (0, 1, 1, 0)
        await user.press("space")
        assert "✓ Right" in user.screen and "Element 6" in user.screen
        await user.press("space")
        assert user.session.step.number == 2 and "8 - 5" not in user.screen
        await user.press("space")
        assert user.session.step.number == 2 and "8 - 5" in user.screen


async def test_an_author_writes_what_a_student_then_solves(tui, tmp_path):
    async def choose(words):
        await user.answer(words)

    async def write(text):
        user.app.screen.editor.text = text
        await user.press("escape")

    async with tui(SAMPLES / "patch-test.mlir") as user:
        await user.press("Z")
        await write("Which is last?")
        await choose("Goal")
        await user.answer("no pads")
        assert "`no pads` is no goal" in user.told and user.session.step.exercise is None
        await choose("selected op")
        await choose("Add a hint")
        await write("Look down.")
        await choose("Done")
        await user.press("1", "enter", "u", "W")
        await user.answer("mine.toml")
    saved = read_walkthrough((tmp_path / "mine.toml").read_bytes(), "mine")
    assert saved.root.exercise == Exercise("Which is last?", "%inner", hints=("Look down.",))
    async with tui(tmp_path / "mine.toml") as user:
        user.app.document.select(user.session.program.children(user.session.program.functions()[0])[0])
        await user.press("space")
        assert "It is not %zero" in user.told and listed(user) == [0]
        await user.press("down", "space")
        assert "✓ Right" in user.screen and listed(user) == [0, 1]


async def test_the_presenter_takes_a_branch(tui, tmp_path):
    async with tui(SAMPLES / "patch-test.mlir") as user:
        for line in ("lower-pad %inner", "merge-pads %outer"):
            await user.press("colon")
            await user.answer(line)
            await user.press("u")
        await user.press("P", "space")
        assert "Which branch?" in user.screen
        await user.answer("lower-pad")
        assert user.session.step.number == 1 and "step 1 of 1" in user.screen
        await user.press("x")
        await user.answer("Markdown")
        await user.answer("notes.md")
        await user.press("space")
        assert "Take another?" in user.screen
        await user.press("enter", "space")
        assert user.session.step.number == 2 and "last step" in user.told
    assert (tmp_path / "notes.md").exists()
