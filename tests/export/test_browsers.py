"""Every lesson's page, as a reader meets it in Chromium and in Firefox: on a phone, on a laptop and printed."""

import re
from contextlib import closing
from pathlib import Path
from shutil import which

import pypdfium2
import pytest

from irscope.export.document import export_walkthrough
from irscope.history.tree import Step
from irscope.history.walkthrough import read_walkthrough
from irscope.ir.hunks import Hunk
from irscope.session.lessons import lessons
from irscope.session.origin import Options, Origin
from irscope.session.session import Session
from irscope.support.theme import load_theme
from irscope.worker.client import Worker
from tests.export.browser import PROGRAMS, started

# In one process of `pytest -n`, so that each browser starts once.
pytestmark = pytest.mark.xdist_group("browsers")

PHONE, LAPTOP = (390, 720), (1366, 768)
MARKUP = '</title><b id="injected">[x]|"'
CHECKS = (Path(__file__).parent / "page_checks.js").read_text()
SHOWN = "all('section').filter(step => step.offsetHeight).map(step => step.id).join()"


@pytest.fixture(scope="module")
def pages(tmp_path_factory):
    """The address of each lesson's page by its number, and of `stored`, which opens at step 1."""
    histories = {path.name[:2]: read_walkthrough(path.read_bytes(), path.name) for _, path in lessons()}
    stored = read_walkthrough((Path(__file__).parents[1] / "history/version-1.toml").read_bytes(), "w.toml")
    stored.title, hunk = MARKUP, Hunk(0, (), (f"// {MARKUP} ```",))
    note = f"{MARKUP} `%x {MARKUP}`\n\nIn the terminal {MARKUP}"
    stored.add(stored.steps[3], Step(MARKUP, "edit", MARKUP, MARKUP, MARKUP, note, hunks=(hunk,)))
    histories["picks"] = read_walkthrough((Path(__file__).parent / "picks.toml").read_bytes(), "picks.toml")
    folder, found = tmp_path_factory.mktemp("pages"), {}
    with closing(Worker()) as worker:
        for name, history in (histories | {"stored": stored}).items():
            session = Session(Origin(name), Options(), history, worker)
            export_walkthrough(session, folder / f"{name}.html", load_theme("light"))
            found[name] = (folder / f"{name}.html").as_uri()
    return found


@pytest.fixture(scope="module", params=PROGRAMS)
def browser(request, tmp_path_factory):
    if missing := [program for program in PROGRAMS[request.param] if not which(program)]:
        pytest.skip(f"{missing[0]} is not on PATH")
    with started(request.param, tmp_path_factory.mktemp(request.param)) as browser:
        yield browser


def texts(browser, selector):
    return browser.value(
        f"all({selector!r}).filter(each => each.checkVisibility()).map(each => each.textContent.trim())"
    )


def step_with(browser, selector, words=""):
    """Lessons gain steps, so a step is found by what it holds."""
    browser.value(
        f"go(steps.findIndex(step => all({selector!r}, step).some(each => each.textContent.includes({words!r}))))"
    )


def test_in_every_lesson_text_is_readable_and_what_lights_up_is_in_view(browser, pages):
    faults, lit = [], 0
    for name in pages:
        browser.open(pages[name], PHONE)
        for size in (PHONE, LAPTOP):
            browser.resize(size)
            found = browser.value(f"({CHECKS})({int(name.isdigit())})")
            faults += [f"{name} at {size}, {fault}" for fault in found["faults"]]
            lit += found["lit"]
    assert faults == [] and lit > 250


def test_the_marked_element_is_the_notes_and_a_tap_shrinks_nothing(browser, pages):
    browser.open(pages["05"], PHONE)
    step_with(browser, ".note", "Element 9")
    nine, four = (f'section.shown [data-element="%x[{index}]"]' for index in ("2, 1", "1, 0"))
    assert "%x[2, 1] → %t[1, 0, 0, 1]" in texts(browser, ".sentences p")
    place = "(box => [box.x, box.y, box.width].map(Math.round))(all({!r})[0].getBBox())"
    assert browser.value(place.format("section.shown .marked")) == browser.value(place.format(nine))
    look = f"(style => [style.fill, style.stroke])(getComputedStyle(all({four!r} + ' rect')[0]))"
    width = f"all({four!r})[0].getBoundingClientRect().height > 20"
    plain = browser.value(look)
    browser.click(four)
    assert browser.value(width) and texts(browser, "[data-element].lit text") == ["4"] * 4
    assert texts(browser, "output")[0].endswith("%x[1, 0] → %t[0, 0, 1, 0]")
    assert browser.value(look)[0] != plain[0] and browser.value(look)[1] == "none"


def test_buttons_change_the_sizes_and_a_lowering_keeps_its_shapes(browser, pages):
    browser.open(pages["05"], LAPTOP)
    for words in ("A scalable tile", "lower-pack @scalable"):
        step_with(browser, "h2", words)
        browser.click("section.shown button[data-view=elements]")
        assert texts(browser, ".tensor")[-1] == "%t : 2x4"
        browser.click('section.shown [aria-label="vscale larger"]')
        assert texts(browser, ".tensor")[-1] == "%t : 1x8"
        browser.press("Enter")
        assert texts(browser, ".tensor")[-1] == "%t : 1x12"
    step_with(browser, "h2", "A scalable tile")
    browser.point("all('section.shown .source span').find(name => name.textContent === '%vscale')")
    assert texts(browser, "button[data-view][aria-pressed=true]") == ["Def-use graph"]
    browser.point("all('section.shown h2')[0]")
    assert texts(browser, "button[data-view][aria-pressed=true]") == ["Elements"]
    browser.open(pages["07"], PHONE)
    browser.click('section.shown [aria-label="%m dim 1 smaller"]')
    assert texts(browser, ".tensor") == ["%m : 3x1", "%flat : 3"]


def test_findings_say_where_and_control_flow_is_drawn(browser, pages):
    browser.open(pages["07"], LAPTOP)
    places = texts(browser, ".remark [data-values]")
    assert len(texts(browser, ".remark")) == 1 and [place.split()[0] for place in places] == [
        "@first",
        "@second",
        "@third",
    ]
    browser.point("all('.remark [data-values]')[2]")
    assert browser.value("all('.source .lit')[0].dataset.sign").split() == [places[2].split()[-1]]
    step_with(browser, "h2", "What dominance means")
    assert "^column → ^join never defines" in " ".join(texts(browser, "figure.shown text"))
    assert [line.split()[:2] for line in texts(browser, ".dominated")] == [["cf.br", "^join(%inner"]]
    browser.open(pages["04"], LAPTOP)
    step_with(browser, ".remark", "%half does not dominate")
    line = re.search(r"at line (\d+)", texts(browser, ".remark")[0])[1]
    assert texts(browser, f'.source [data-sign^="{line:>4} "]')[0].startswith("%half =")
    browser.point("all('section.shown .note [data-values]').find(name => name.textContent === '%half')")
    assert set(texts(browser, ".source .lit")) == {"%half"} and "divui" in texts(browser, ".node.lit")[0]


def test_keys_focus_and_theme(browser, pages):
    def after(*keys):
        browser.press(*keys)
        return int(browser.value(SHOWN).removeprefix("step-"))

    browser.open(pages["stored"], LAPTOP)
    assert browser.value(SHOWN) == "step-1"
    assert browser.value(
        "[document.title, all('#injected').length, performance.getEntriesByType('resource')]"
    ) == [MARKUP, 0, []]
    assert [after(" "), after("Shift", " "), after("Right"), after("Backspace"), after("Home")] == [
        2,
        1,
        2,
        1,
        0,
    ]
    browser.click("#next")
    assert [after("Enter"), after(" "), after("Shift", " ")] == [2, 3, 2]
    assert browser.value("document.activeElement.id") == "next"
    browser.value("new Promise(done => { addEventListener('hashchange', done); history.back(); })")
    assert browser.value(SHOWN) == "step-3"
    browser.value("all('section.shown .enlarge')[0].focus()")
    browser.press("Tab")
    assert browser.value("document.activeElement.matches('figure.shown')")
    browser.press("t")
    browser.open(pages["stored"] + "#step-0", LAPTOP)
    fill = browser.value("getComputedStyle(all('#step-0 [data-element] rect')[0]).fill")
    assert fill == f"rgb{tuple(bytes.fromhex(load_theme('dark').palette[0][1:]))}"
    browser.press("t")


def test_print_fits_the_sheet_in_colour(browser, pages):
    browser.open(pages["07"], LAPTOP)
    browser.click("section.shown figure.shown")
    browser.click("section.shown .enlarge")
    titles = browser.value("all('nav a span').map(title => title.textContent)")
    legends = browser.value("all('figure.shown .legend').length")
    sheets, colours = [], set()
    with closing(pypdfium2.PdfDocument(browser.printed())) as printed:
        for sheet in printed:
            text = sheet.get_textpage()
            sheets.append(text.get_text_range())
            right = max(text.get_rect(each)[2] for each in range(text.count_rects()))
            assert right < sheet.get_width() - 25, sheets[-1]
            pixels = sheet.render(scale=0.2, rev_byteorder=True).to_numpy()
            colours |= {bytes(pixel).hex() for pixel in pixels[:, -12, :3]}
    lines = [sheet.strip().splitlines() for sheet in sheets]
    assert not {"SOURCE", "DEF-USE GRAPH", "ELEMENTS", "CONTROL FLOW"} & {each[-1].strip() for each in lines}
    whole = "".join(sheets)
    assert (
        all(title in " ".join(whole.split()) for title in titles)
        and whole.count("use, with its type") == legends
    )
    light = load_theme("light")
    assert {light.added_background[1:], light.removed_background[1:]} <= colours
    # The file is whole only at the start.
    assert len(re.findall(r"func\.func @first\(", whole)) <= len(titles) // 2 + 1


def test_exercises_hide_their_answers_and_the_steps_after_them(browser, pages):
    def listed():
        return len(texts(browser, "nav a"))

    browser.open(pages["05"], PHONE)
    browser.press("Right")
    assert (browser.value(SHOWN), listed(), texts(browser, ".answer p")) == ("step-1", 2, [])
    browser.click('section.shown [data-element="%x[1, 0]"]')
    assert texts(browser, "[role=status]") == ["Not that one. Try another."] and listed() == 2
    browser.click('section.shown [data-element="%x[1, 2]"]')
    assert texts(browser, "[role=status]") == ["✓ Right."] and listed() == 3
    browser.press("Right")
    browser.press("Right")
    assert browser.value(SHOWN) == "step-2" and "8 - 5 = 3" in texts(browser, ".answer p")[0]
    browser.open(pages["03"] + "#step-2", LAPTOP)
    browser.point(
        "all('section.shown .source .added').find(line => line.textContent.includes('linalg.fill'))", True
    )
    assert texts(browser, "[role=status]") == ["✓ Right."]
    browser.open(pages["06"], LAPTOP)
    assert "fold-unpack-of-pack" not in browser.value("document.body.innerText")
    browser.click(".answer summary")
    assert listed() == 6


def test_a_pick_is_right_only_as_it_was_asked_and_says_if_it_cannot_be_clicked(browser, pages):
    browser.open(pages["picks"], PHONE)
    assert texts(browser, "nav p") == [] and texts(browser, ".exercise pre") == ["low[0]"]
    browser.click("section.shown [aria-label$=larger]")
    cell = (
        "all('.shown .grids:not([hidden]) [data-element]').find(each => each.textContent.includes('%p[3]'))"
    )
    browser.point(cell, click=True)
    assert texts(browser, "[role=status]") == ["Set the sizes back first."]
    browser.click("section.shown .grids:not([hidden]) [aria-label$=smaller]")
    browser.point(cell, click=True)
    assert texts(browser, "[role=status]") == ["✓ Right."]
    browser.press("Right")
    assert "too large" in texts(browser, "[role=status]")[0]
    browser.point("all('h1')[0]")  # Left on a node, the pointer would scroll the source.
    browser.value("go(2)")
    browser.point("all('section.shown .source div').find(line => line.textContent.includes('low[0]'))", True)
    assert texts(browser, "[role=status]") == ["✓ Right."]
    browser.press("Right")
    assert texts(browser, "nav p") == ["From step 1"] and texts(browser, ".source div")
