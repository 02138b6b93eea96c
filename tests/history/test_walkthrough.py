import random
from pathlib import Path

import pytest

from irscope.history.autosave import Autosave
from irscope.history.journal import resumable
from irscope.history.records import described
from irscope.history.tree import History, Run, Step
from irscope.history.walkthrough import is_walkthrough, read_walkthrough, write_walkthrough
from irscope.ir.finding import Finding
from irscope.ir.ops import NONE
from irscope.ir.verdict import Counterexample, Input, Verdict
from irscope.support.errors import UserError

VERSION_1 = (Path(__file__).parent / "version-1.toml").read_bytes()
AWKWARD = ["\n", "\n", "\r\n", "\r", "'", "'''", '"', '"""', "\\", "\\\n", "\0", "\x7f", "\t", " ", "é", "\u2028", "\ufeff", "😀", "a", "-", "+", "@@ -1,1 +1,1 @@", "[[step]]"]  # fmt: skip


def contents(history):
    steps = [
        (described(step), history.text_of(step), step.followed and step.followed.number)
        for step in history.steps
    ]
    return history.title, history.current.number, history.weights, steps


def test_version_1_opens_whole():
    history = read_walkthrough(VERSION_1, "w.toml")
    root, lowered, edited, broken = history.steps
    assert (history.title, history.current, root.children) == (
        "A pack, taken apart",
        lowered,
        [lowered, edited],
    )
    assert (root.focus, root.view, lowered.verdict.verdict) == ("%packed", "elements", "same")
    assert "linalg.transpose" in history.text_of(lowered)
    assert [line.split()[0] for line in history.text_of(broken).splitlines()[1:4]] == [
        "%zero",
        "%packed",
        "%empty",
    ]
    assert [(found.kind, found.has_op) for found in edited.findings] == [("value", False)]
    assert history.weights == {"unused": "dense<[1, 2]>"}


def test_saving_again_alters_no_byte(tmp_path):
    write_walkthrough(read_walkthrough(VERSION_1, "w.toml"), tmp_path / "w.toml")
    assert (tmp_path / "w.toml").read_bytes() == VERSION_1


@pytest.mark.parametrize(
    "later",
    [
        {"element": "%x[2, 1]"},
        {"sizes": {"%x dim 0": 7, '%"é"': 0, "vscale": 2}},
        {"run": Run("repeat")},
        {"findings": (Finding("hang", "error", NONE, "It ran on."),)},
        {"findings": (Finding("value", "note", NONE, "It has a part."),)},
    ],
)
def test_a_file_says_version_2_only_while_version_1_cannot_hold_it(tmp_path, later):
    path, history = tmp_path / "w.toml", read_walkthrough(VERSION_1, "w.toml")
    step = history.add(history.root, Step("later", **later))
    write_walkthrough(history, path)
    saved = path.read_bytes()
    assert b"\nirscope_walkthrough = 2\n" in saved
    # Whoever adds a key by hand need not know its version.
    for data in (saved, saved.replace(b"walkthrough = 2", b"walkthrough = 1")):
        assert contents(read_walkthrough(data, "w")) == contents(history)
    history.remove(step)
    write_walkthrough(history, path)
    assert path.read_bytes() == VERSION_1


def test_any_text_and_tree_round_trips(tmp_path):
    draw = random.Random(1)

    def text():
        return "".join(draw.choices(draw.sample(AWKWARD, 4), k=draw.randrange(12)))

    def step():
        return Step(text(), note=text(), detail=text(), group=text(), source=lambda ir=text(): ir)  # noqa: B008

    for _ in range(150):
        history = History(step(), text(), {text(): text()})
        for _ in range(draw.randrange(8)):
            history.add(draw.choice(history.steps), step())
            history.move_to(draw.choice(history.steps))
        write_walkthrough(history, tmp_path / "w.toml")
        assert contents(read_walkthrough((tmp_path / "w.toml").read_bytes(), "w")) == contents(history)


def test_windows_line_ends_and_a_byte_order_mark_change_nothing():
    converted = b"\xef\xbb\xbf" + VERSION_1.replace(b"\n", b"\r\n")
    assert contents(read_walkthrough(converted, "w")) == contents(read_walkthrough(VERSION_1, "w"))


def test_it_is_known_by_name_or_by_its_first_lines():
    assert is_walkthrough(None, VERSION_1[:200])
    assert is_walkthrough(Path("damaged.toml"), b"")
    assert not is_walkthrough(Path("a.mlir"), b"// irscope_walkthrough = 1\nfunc.func @f()")


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        (b"walkthrough = 1", b"walkthrough = 3\n<not TOML>", "version 3 .* upgrade"),
        (b"parent = 0", b'element = "x 2"', r"`x 2` should be written as %x\[2, 1\]"),
        (b"parent = 0", b'sizes = {vscale = "2"}', r"step\[2\].sizes"),
        (b"irscope_walkthrough = 1", b"", "not an irscope walkthrough"),
        (b"current = 1", b"current = 9", "current step is 9"),
        (b"parent = 0", b"parent = 2", "not an earlier step"),
        (b"parent = 0", b"parnet = 0", "unknown field `parnet`"),
        (b"parent = 0", b"parent = ", "line 48"),
        (b'kind = "edit"', b"kind = 3", r"step\[2\].kind"),
        (
            b"-  %zero = arith.constant 0.0",
            b"-  %zero = arith.constant 7.0",
            "step 2's diff does not fit the IR at line 2",
        ),
        (b"@@ -4,0 +4,1 @@", b"@@ -40,0 +4,1 @@", "step 3's diff does not fit"),
        (b"@@ -4,1 +4,6 @@", b"@@ -4,1 +4,99999999999 @@", "lines that it counts"),
        (b"@@ -4,1 +4,6 @@", b"@@ -4,1 +4,5 @@", "should be a header"),
        (b"apart", b"\xff", "utf-8"),
    ],
)
def test_damage_gets_a_message(old, new, message):
    with pytest.raises(UserError, match=f"^w.toml .*{message}"):
        read_walkthrough(VERSION_1.replace(old, new), "w.toml")


def test_a_cut_file_is_refused_or_holds_only_whole_steps():
    whole = read_walkthrough(VERSION_1, "w")
    for end in range(0, len(VERSION_1), 3):
        try:
            cut = read_walkthrough(VERSION_1[:end], "w")
        except UserError:
            continue
        assert all(cut.text_of(ours) == whole.text_of(theirs) for ours, theirs in zip(cut.steps, whole.steps))


COMMENTED = """\
# For the Tuesday class.
irscope_walkthrough = 1  # the format
title = "a # in a title"

# Start here.
[[step]]  # 0
line = "zero.mlir"
# Keep this short.
note = \"\"\"
# A heading, and not a comment \\"\"\"
\"\"\"  # reviewed
ir = '''
#map = affine_map<(d0) -> (d0)>
'''

[[step]]  # the trap
line = "edit"
kind = "pattern"  # the default, so it is not written
diff = ""
[step.verdict]  # by hand
verdict = "same"
explanation = ""
# The end.
"""


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_a_save_keeps_each_comment_once_and_in_its_place(tmp_path, newline):
    path = tmp_path / "w.toml"
    history = read_walkthrough(COMMENTED.replace("\n", newline).encode(), "w.toml")
    history.add(history.steps[1], Step("another"))
    write_walkthrough(history, path)
    saved = path.read_text()
    for placed in (
        "# For the Tuesday class.\nirscope_walkthrough = 1  # the format\n",
        "# Start here.\n[[step]]  # 0\n",
        "# Keep this short.\nnote = ",
        "'''  # reviewed\n",
        "[[step]]  # 1  # the trap\n",
        "[step.verdict]  # by hand\n",
        "# the default, so it is not written\n\n[[step]]  # 2\n",
        "# A heading",
        "#map",
    ):
        assert saved.count(placed) == 1
    assert saved.endswith("# The end.\n")
    write_walkthrough(read_walkthrough(saved.encode(), "w.toml"), path)
    assert sorted(path.read_text().split()) == sorted(saved.split())


@pytest.mark.parametrize(
    "line",
    ["irscope_walkthough = 1", "irscope-walkthrough = 1", 'irscope_walkthrough = "1"', "version = 1", "irscope_walkthrough: 1"],
)  # fmt: skip
def test_a_misspelt_version_line_is_named(line):
    data = VERSION_1.replace(b"irscope_walkthrough = 1", line.encode())
    assert is_walkthrough("-", data)
    with pytest.raises(UserError, match=rf"w.toml:\d: .* misspelt: `{line}` should be"):
        read_walkthrough(data, "w.toml")


def test_each_kind_of_verdict_is_stored_whole_and_opens_as_recorded(tmp_path):
    inputs = (Input("%m", (3, 1), (2, 1), 4), Input("%n", number=0))
    verdicts = [
        Verdict("same", "proved", allowances=("sign of zero",), basis="proof"),
        Verdict("same", "ran", runs=3, no_proof="op", unmodelled="scf.for"),
        Verdict(
            "different", "", guard="%n is not 1", counterexample=Counterexample('@"😀"', inputs, 2, "%r", ())
        ),
        Verdict("unknown", "why", "too large"),
    ]
    history = History(Step("in", "input", source=lambda: "ir"))
    autosave = Autosave(history, "in", source := tmp_path / "in.mlir")
    source.write_text("ir")
    for verdict in verdicts:
        history.move_to(history.add(history.current, Step("step", verdict=verdict)))
        autosave.note_change()
    autosave.close(saved=False)
    write_walkthrough(history, tmp_path / "w.toml")
    for stored in (read_walkthrough((tmp_path / "w.toml").read_bytes(), "w"), resumable(source)[0].load()):
        assert [(step.verdict, step.is_recorded) for step in stored.steps[1:]] == [
            (v, True) for v in verdicts
        ]
