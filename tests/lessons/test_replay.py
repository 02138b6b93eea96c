"""What holds for every lesson and sample."""

import re

import pytest
from rich.console import Console
from rich.markdown import Markdown

from irscope.elements.chain import element_chain
from irscope.history.walkthrough import read_walkthrough
from irscope.session.lessons import lessons
from irscope.support.folders import bundled
from irscope.tui.actions.table import ACTIONS
from irscope.tui.app import IrscopeApp
from irscope.tui.widgets.elements import ElementsView
from irscope.tui.widgets.graph import GraphView
from irscope.tui.widgets.source import SourceView

SAMPLES = bundled("samples")
every_lesson = pytest.mark.parametrize("number", range(1, 12))

NOTE_PANE = (76, 7)
"""Columns and rows in an 80x24 terminal."""
APP_KEYS = {
    "1": "show_patterns",
    "2": "show_findings",
    "4": "show_note",
    "?": "show_help",
    "5": "show_costs",
    "$": "shade_graph",
    "b": "back",
    "H": "find_hint",
    "i": "give_hint",
    "M": "show_outline",
    "d": "definition",
    "D": "shade_dominated",
    "e": "show_elements",
    "E": "edit",
    "enter": "apply_chosen",
    "esc": "cancel",
    "g": "show_graph",
    "L": "pick",
    "O": "compare_orders",
    "P": "toggle_presenting",
    "u": "undo",
    "w": "save_ir",
    "W": "save_walkthrough",
    "x": "export",
    "z": "zoom",
}
WIDGET_KEYS = {
    "space": (IrscopeApp, "space"),
    "backspace": (IrscopeApp, "backspace"),
    "↑": (GraphView, "up"),
    "↓": (GraphView, "down"),
    "→": (SourceView, "right"),
    "←": (SourceView, "left"),
    ".": (ElementsView, "full_stop"),
    "+": (ElementsView, "plus"),
    "-": (ElementsView, "minus"),
}


def test_there_are_eleven_and_each_opens_at_its_start():
    histories = [read_walkthrough(path.read_bytes(), path.name) for _, path in lessons()]
    assert [history.current.number for history in histories] == [0] * 11


@every_lesson
def test_the_record_is_what_the_steps_do_today(lesson, number):
    def outcome(step):
        findings = [(found.kind, found.message, found.explanation) for found in step.findings]
        return step.line, step.hunks, step.verdict, findings

    for scene in lesson(number):
        assert outcome(scene.recorded) == outcome(scene.step), "run scripts/refresh_lessons.py"


@every_lesson
def test_notes_fit_the_pane_and_views_have_something_to_show(lesson, number):
    for scene in lesson(number):
        asked = scene.step.exercise
        words = f"{scene.step.note}\n\n★ {asked.ask}" if asked else scene.step.note
        rows = len(Console(width=NOTE_PANE[0]).render_lines(Markdown(words))) + bool(asked and asked.goal)
        assert scene.step.note and rows <= NOTE_PANE[1], scene.step.line
        if scene.step.view == "elements":
            assert element_chain(scene.program, scene.op()).moves
        elif scene.step.view == "control-flow":
            assert len(scene.program.function_of(scene.op()).blocks) > 1


@every_lesson
def test_what_a_note_quotes_exists(lesson, open_session, number):
    scenes = lesson(number)
    text = "".join(scene.program.text() for scene in scenes)
    patterns = {info.name for info in open_session(scenes[0].program.text(), "lesson").pattern_infos()}
    for scene in scenes:
        note = scene.words
        for quoted in re.findall(r"`([^`]+)`", note):
            if re.fullmatch(r"[%^@]\w+|\w+\.\w+|tensor<.*>", quoted) and not quoted.endswith(".mlir"):
                assert re.search(rf"{re.escape(quoted)}(?!\w)", text) or quoted == "tensor.expand_shape"
            elif re.fullmatch(r"[a-z]+(-[a-z]+)+", quoted):
                assert quoted in patterns
        for name in re.findall(r"samples/([\w.-]+\w)", note):
            assert (SAMPLES / name).is_file()
        for key in re.findall(r"\*\*(.+?)\*\*", note):
            if key in APP_KEYS:
                assert key in ACTIONS[APP_KEYS[key]].shown_keys
            else:
                widget, name = WIDGET_KEYS[key]
                bindings = [binding for kind in widget.__mro__ for binding in vars(kind).get("BINDINGS", ())]
                assert any(name in binding.key.split(",") for binding in bindings)


@pytest.fixture
def sample(open_session):
    return lambda name: open_session((SAMPLES / name).read_text(), name)


@pytest.mark.parametrize(
    ("function", "kind"),
    [("attributes", "attribute"), ("dominance", "dominance"), ("values", "value"), ("type", "type")],
)
def test_each_draft_makes_its_mistake_and_the_built_in_pattern_does_not(sample, function, kind):
    session = sample("mistakes.mlir")
    name = re.search(rf"Try draft-(\S+)\.\nfunc.func @{function}\(", session.program.text())[1]
    given = session.findings
    for prefix, kinds in (("draft-", [kind]), ("", [])):
        step = session.apply(f"{prefix}{name} @{function}")
        verdict = session.value_check(step)
        assert [finding.kind for finding in session.findings if finding not in given] == kinds
        session.undo()
    assert verdict.verdict == "same"


def test_the_steps_that_the_matmul_sample_suggests_keep_the_values(sample):
    session = sample("matmul.mlir")
    lines = re.findall(r"^//   (.*)", session.program.text(), re.MULTILINE)
    assert len(lines) == 2
    for line in lines:
        assert (session.value_check(session.apply(line)).verdict, session.findings) == ("same", ())
        session.undo()


def test_the_broken_sample_can_be_mended(sample):
    session = sample("broken.mlir")
    assert [finding.kind for finding in session.findings] == ["dominance", "type"]
    for _ in range(3):
        session.apply(session.findings[0].mends[0])
    assert session.findings == ()
