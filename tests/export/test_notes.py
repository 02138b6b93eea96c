import random
import re

import pytest
from markdown_it import MarkdownIt

from irscope.export.notes import fenced, note_html, note_markdown, plain
from irscope.export.source import MOST_LINES, shown_lines
from irscope.ir.hunks import Hunk, hunks_between

LENIENT = MarkdownIt("js-default", {"html": True})
LENIENT.validateLink = lambda url: True


@pytest.mark.parametrize(
    "note",
    [
        "<script>alert(1)</script>",
        "a <img src=x.png> b",
        "![dot](https://example.invalid/dot.png)",
        "![dot][d]\n\n[d]: https://example.invalid/dot.png",
        "[go](javascript:alert(1))",
        "[go](JaVa&#83;cript:alert(1))",
        "[go]\n\n[go]: data:text/html,x",
        "<javascript:alert(1)>",
        "`a\n\n<img src=x.png> `",
        "```\nnever closed",
        "<!-- never closed",
    ],
)
def test_active_parts_of_a_note_stay_text(note):
    for page in (f"{note_html(note)}<p>after</p>", LENIENT.render(f"{note_markdown(note)}\n\nafter")):
        assert not re.search('<script|<img|<!--|<a href="(?!https:)', page)
        assert page.strip().endswith("<p>after</p>")


def test_names_light_up_and_only_a_paragraph_for_the_terminal_is_folded():
    html = note_html(
        "Use %x. Not `%y` or `%x_1`.\n\nIn the terminal, **e**.\n\n- In the terminal\n", {"%x": 7}
    )
    assert html.count("data-values") == 1 and '<span data-values="7">%x</span>.' in html
    assert html.count("<details") == 1 and "<strong>e</strong>.</p>\n</details><ul>" in html


def test_ordinary_markdown_survives():
    note = "A **bold** `tensor<f32>`, a [link](https://example.invalid).\n\n```mlir\nmemref<f32>\n```"
    assert note_markdown(note) == note
    assert (
        '<strong>bold</strong> <code>tensor&lt;f32&gt;</code>, a <a href="https://example.invalid">'
        in note_html(note)
    )
    assert note_markdown(f"tensor<f32> {note}") == f"tensor\\<f32> {note}"


def test_names_and_ir_read_as_they_are_in_markdown():
    name = "*a* <b> [c](d) `e` &amp; | ~~f~~ \\ #"
    assert [token.content for token in LENIENT.parse(f"## {plain(name)}")[1].children] == [name]
    assert [token.content for token in LENIENT.parse(fenced("````\n<b>", "diff"))] == ["````\n<b>\n"]


def test_shown_lines_account_for_both_texts():
    draw = random.Random(2)
    for _ in range(300):
        old = [str(number) for number in range(draw.randrange(30))]
        new = [draw.choice([line] * 9 + ["new"]) for line in old if draw.random() < 0.9] + [
            "end"
        ] * draw.randrange(2)
        hunks = hunks_between(old, new)
        lines = shown_lines(new.__getitem__, len(new), hunks, [0], draw.choice([1, 3, 99]))
        rebuilt, at = [], 0
        for line in lines:
            count = int(line.text.split()[0]) if line.sign == "gap" else int(line.sign != "-")
            rebuilt += {"gap": new[at : at + count], "+": []}.get(line.sign, [line.text])
            assert line.index in (None, at)
            at += count
        assert (rebuilt, at) == (old, len(new))


def test_a_huge_step_is_cut_short_and_says_so():
    lines = shown_lines(str, 5000, [Hunk(0, ("a",), ("b",) * 5000)], [], 4)
    assert (len(lines), lines[-1].text) == (
        MOST_LINES + 1,
        "cut short: in all, this step adds 5000 lines and removes 1",
    )
