import os
import stat
import subprocess
import sys
from pathlib import Path

import pytest

from irscope.history.autosave import Autosave
from irscope.history.journal import resumable
from irscope.history.tree import History, Step
from irscope.ir.hunks import Hunk
from irscope.ir.verdict import Verdict
from irscope.support.folders import user_folder


@pytest.fixture
def source(tmp_path):
    path = tmp_path / "a.mlir"
    path.write_text("a\n")
    return path


def begin(source, text="a\n"):
    history = History(Step("a.mlir", "input", source=lambda: text), weights={"w": "dense<1>"})
    return history, Autosave(history, "a.mlir", source)


def take(history, autosave, line, kind="pattern"):
    history.move_to(history.add(history.current, Step(line, kind, hunks=(Hunk(0, (), (line,)),))))
    return autosave.note_change()


def journal():
    (path,) = (user_folder("state") / "autosave").glob("*.jsonl")
    return path


def test_a_hasty_quit_can_be_resumed(source):
    history, autosave = begin(source)
    take(history, autosave, "one")
    take(history, autosave, "two")
    history.steps[1].verdict, history.steps[1].note, history.title = Verdict("same", "late"), "why", "T"
    history.move_to(history.root)
    take(history, autosave, "branch")
    autosave.close(saved=False)
    (offer,) = resumable(source)
    again = offer.load()
    assert "3 steps, the last branch" in offer.description
    assert [again.text_of(step) for step in again.steps] == [
        "a\n",
        "one\na\n",
        "two\none\na\n",
        "branch\na\n",
    ]
    assert (again.title, again.weights, again.current.line) == ("T", {"w": "dense<1>"}, "branch")
    assert (again.steps[1].note, again.steps[1].verdict.explanation) == ("why", "late")
    assert (offer.source, resumable(None), resumable(source.with_name("b.mlir"))) == (source, [offer], [])
    offer.discard()
    assert list(offer.journal.parent.iterdir()) == []


def test_a_process_that_dies_leaves_its_steps(source):
    script = f"""
import os, pathlib
from tests.history.test_autosave import begin, take
history, autosave = begin(pathlib.Path({str(source)!r}))
take(history, autosave, "one")
autosave.flush()
os._exit(0)
"""
    subprocess.run([sys.executable, "-c", script], check=True)
    assert [offer.load().current.line for offer in resumable(source)] == ["one"]


def test_only_unsaved_work_is_kept(source):
    history, autosave = begin(source)
    take(history, autosave, "from a trace", "rewrite")
    autosave.close(saved=False)
    assert resumable(source) == []
    history, autosave = begin(source)
    take(history, autosave, "one")
    autosave.close(saved=True)
    assert resumable(source) == []


def test_work_after_a_save_is_kept_with_what_came_before(source):
    history, autosave = begin(source)
    take(history, autosave, "one")
    autosave.mark_saved()
    history.current.note = "afterwards"
    autosave.close(saved=False)
    assert [step.note for step in resumable(source)[0].load().steps] == ["", "afterwards"]


def test_two_runs_on_one_file_keep_apart_and_are_not_offered_while_alive(source):
    runs = [begin(source), begin(source)]
    for line, (history, autosave) in zip("xy", runs):
        take(history, autosave, line)
        autosave.flush()
    assert resumable(source) == []
    for _, autosave in runs:
        autosave.close(saved=False)
    assert {offer.load().current.line for offer in resumable(source)} == {"x", "y"}


def test_a_step_appends_only_itself_and_a_torn_write_loses_only_that(source):
    history, autosave = begin(source, "line\n" * 10_000)
    take(history, autosave, "one")
    autosave.flush()
    before = journal().read_bytes()
    take(history, autosave, "two")
    autosave.close(saved=False)
    after = journal().read_bytes()
    assert after.startswith(before) and len(after) - len(before) < 200
    for end in range(len(before), after.index(b"\n", len(before)), 7):
        journal().write_bytes(after[:end])
        assert resumable(source)[0].load().current.line == "one"


def test_the_journal_is_private(source):
    history, autosave = begin(source)
    take(history, autosave, "one")
    autosave.close(saved=False)
    assert [stat.S_IMODE(path.stat().st_mode) for path in (journal(), journal().parent)] == [0o600, 0o700]


def test_resuming_takes_over_the_journal_and_tells_of_a_changed_file(source):
    history, autosave = begin(source)
    take(history, autosave, "one")
    autosave.close(saved=False)
    os.utime(source, (1, 1))
    (offer,) = resumable(source)
    assert "the file has changed since" in offer.description
    Autosave(offer.load(), offer.name, source, resumed=offer).close(saved=False)
    assert [(new.journal == offer.journal, new.load().current.line) for new in resumable(source)] == [
        (False, "one")
    ]


def test_old_journals_go(source):
    history, autosave = begin(source)
    take(history, autosave, "one")
    autosave.close(saved=False)
    os.utime(journal(), (1, 1))
    assert resumable(None) == []


def test_an_unwritable_folder_is_reported_once(source):
    user_folder("state").write_text("not a folder")
    history, autosave = begin(source)
    messages = [take(history, autosave, "one")]
    autosave.flush()
    messages += [take(history, autosave, line) for line in ("two", "three")]
    autosave.close(saved=False)
    assert [message[:20] for message in messages if message] == ["autosave has stopped"]


def test_a_journal_of_the_first_release_opens_whole():
    folder = user_folder("state") / "autosave"
    folder.mkdir(parents=True)
    (folder / "unnamed-0.jsonl").write_bytes(Path(__file__).with_name("journal-1.jsonl").read_bytes())
    (offer,) = resumable(None)
    history = offer.load()
    assert (history.current.line, history.current.note) == ("remove-dead-op %dead", "Nothing used it.")
    assert history.text_of(history.current) == "func.func @f(%x: f32) {\n  return\n}\n"
