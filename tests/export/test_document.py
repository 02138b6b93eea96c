import re
from html import unescape
from pathlib import Path
from xml.etree import ElementTree

import pytest

from irscope.cli.main import main
from irscope.export.document import export_walkthrough
from irscope.history.tree import History, Step
from irscope.history.walkthrough import read_walkthrough
from irscope.ir.hunks import Hunk
from irscope.ir.verdict import Verdict
from irscope.session.values import record_verdict
from tests.session.support import open_history, open_text

VERSION_1 = Path(__file__).parents[1] / "history/version-1.toml"
MARKUP = '</title><b id="injected">[x]|"'


@pytest.fixture(scope="module")
def session():
    history = read_walkthrough(VERSION_1.read_bytes(), "w.toml")
    history.title = MARKUP
    hunk = Hunk(0, (), (f"// {MARKUP} ```",))
    history.add(history.steps[3], Step(MARKUP, "edit", MARKUP, MARKUP, MARKUP, hunks=(hunk,)))
    history.add(history.root, Step("unreadable", "dump", hunks=(Hunk(0, (), ("\0 {{{",)),)))
    with open_history(history, "w.toml") as opened:
        yield opened


def test_markdown_has_diff_fences_findings_and_pictures(session, tmp_path):
    export_walkthrough(session, tmp_path / "my notes.md")
    text = (tmp_path / "my notes.md").read_text()
    assert "\n-  %zero = arith.constant 0.0 : f32\n+  %zero = arith.constant 1.0 : f32\n" in text
    assert all(
        part in text
        for part in (
            "```diff",
            "= Same values on some runs, as recorded",
            "✗ dominance",
            "✗ value",
            "Values not checked",
            "another branch from step 0",
        )
    )
    named = {name.replace("%20", " ") for name in re.findall(r"!\[.*\]\((.*)\)", text)}
    assert (
        named
        == {path.name for path in tmp_path.glob("*.svg")}
        >= {"my notes-0-elements.svg", "my notes-3-graph.svg"}
    )
    assert all(ElementTree.parse(tmp_path / name).getroot().tag.endswith("svg") for name in named)


def test_a_folded_run_is_one_page_that_hides_no_fault(tmp_path):
    dead = "".join(f"  %d{n} = arith.addi %x, %x : i32\n" for n in range(4))

    def exported():
        export_walkthrough(session, tmp_path / "run.md")
        text = (tmp_path / "run.md").read_text()
        return re.findall(r"^## ([\d-]+)", text, re.MULTILINE), text.rpartition("\n## ")[2]

    with open_text(f"func.func @f(%x: i32) -> i32 {{\n{dead}  return %x : i32\n}}\n") as session:
        session.apply_to_fixed_point(["remove-dead-op"])
        numbers, last = exported()
        assert numbers == ["0", "1-4"] and "4 × remove" in last and "another branch" not in last
        assert all(
            f"-  %d{n} = " in last and f"%d{n}" in (tmp_path / "run-4-graph.svg").read_text()
            for n in range(4)
        )
        record_verdict(session.history.steps[2], Verdict("different", "at [0]"), session.program.root.id)
        numbers, last = exported()
        assert numbers == ["0", "2", "1-4"] and "1 different" in last and "another branch" not in last
        session.step.run.is_folded = False
        assert exported()[0] == list("01234")


def test_export_leaves_the_session_where_it_was(session, tmp_path):
    def state():
        return session.step, session.program.text(), [step.followed for step in session.history.steps]

    before = state()
    export_walkthrough(session, tmp_path / "page.html")
    assert state() == before
    page = (tmp_path / "page.html").read_text()
    assert not re.search(r'\bsrc=|href="(?!#)|url\((?!#)|@import|<b id', page)
    ids = re.findall(r'<[^<>]* id="([^"]*)"', page)
    assert len(ids) == len(set(ids)) and set(re.findall(r"url\(#(.*?)\)", page)) <= set(ids)


def test_a_long_history_of_a_large_file_shows_only_what_changed(tmp_path):
    body = "".join(f"  %v{n + 1} = arith.addi %v{n}, %v0 : i32\n" for n in range(300))
    history = History(Step("big", "input", source=lambda: f"func.func @f(%v0: i32) {{\n{body}  return\n}}\n"))
    old = "  %v200 = arith.addi %v199, %v0 : i32"
    history.add(
        history.root, Step("edit", "edit", hunks=(Hunk(200, (old,), (old.replace("addi", "muli"),)),))
    )
    with open_history(history, "big") as opened:
        export_walkthrough(opened, tmp_path / "big.md")
    step = (tmp_path / "big.md").read_text().partition("## 1.")[2]
    assert "@@ 196 lines not shown @@" in step and step.count("arith.") == 10
    graph = (tmp_path / "big-1-graph.svg").read_text()
    assert "%v200" in graph and len(re.findall("data-op=", graph)) < 100


def test_the_command_writes_one_step_and_refuses_other_formats(tmp_path, capfd):
    assert main(["export", str(VERSION_1), "-o", str(tmp_path / "step.svg")]) == 0
    drawn = "".join(ElementTree.parse(tmp_path / "step.svg").getroot().itertext())
    assert "linalg.pack" in drawn and "linalg.transpose" in drawn
    assert main(["export", str(VERSION_1), "-o", str(tmp_path / "page.pdf")]) == 2
    assert "must end in .html" in capfd.readouterr().err


@pytest.mark.parametrize("name", ["page.md", "page.html"])
def test_terminal_escapes_stay_text(name, tmp_path):
    escape = "\x1b]0;title\x07\x9b2J"
    history = read_walkthrough(VERSION_1.read_bytes(), "w.toml")
    history.title = escape
    hunk = Hunk(0, (), (f"// {escape}",))
    history.add(history.root, Step(escape, "edit", escape, escape, f"{escape} `{escape}`", hunks=(hunk,)))
    with open_history(history, "w.toml") as opened:
        export_walkthrough(opened, tmp_path / name)
    assert "\ufffd]0;title" in (tmp_path / name).read_text()
    assert not any(re.search("[\x1b\x07\x9b]", path.read_text()) for path in tmp_path.iterdir())


def test_a_proof_runs_and_a_difference_look_distinct(tmp_path):
    lesson = Path(__file__).parents[2] / "samples/07-memref-collapse.toml"
    history = read_walkthrough(lesson.read_bytes(), lesson.name)
    for step, basis in zip(history.steps[-2:], ("runs", "proof")):
        step.verdict = Verdict("same", "why", basis=basis)
    with open_history(history, lesson.name) as opened:
        export_walkthrough(opened, tmp_path / "page.html")
    page = unescape((tmp_path / "page.html").read_text())
    assert 'class="remark proved">∀ Same values, proved, as recorded' in page
    assert 'class="remark same">= Same values on some runs, as recorded' in page
    assert "right only if dim 1 of %m is not 1" in page
