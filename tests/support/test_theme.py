from itertools import combinations, product
from math import dist

import pytest

from irscope.support.errors import UserError
from irscope.support.folders import user_folder
from irscope.support.theme import SHADES, load_theme, remember, theme_names
from irscope.tui.theming import textual_theme

BUNDLED = ["colour-blind", "dark", "high-contrast", "light", "print"]
GROUNDS = ["background", "surface", "selection", "added_background", "removed_background"]
GROUNDS += ["changed_background", "error_background"]
INKS = ["text", "muted", "accent", "added", "removed", "changed", "error", "warning", "ok"]
INKS += ["value", "op", "type", "attribute", "number", "comment"]
FAMILIES = ["layout", "compute", "memory", "control"]
INKS += FAMILIES


def luminance(colour):
    channels = [byte / 255 for byte in bytes.fromhex(colour[1:])]
    linear = [c / 12.92 if c <= 0.04045 else ((c + 0.055) / 1.055) ** 2.4 for c in channels]
    return 0.2126 * linear[0] + 0.7152 * linear[1] + 0.0722 * linear[2]


def contrast(one, other):
    low, high = sorted(map(luminance, (one, other)))
    return (high + 0.05) / (low + 0.05)


def test_contrast_follows_the_wcag_formula():
    assert contrast("#000000", "#ffffff") == pytest.approx(21)
    assert contrast("#777777", "#ffffff") == pytest.approx(4.48, abs=0.01)


@pytest.mark.parametrize("name", BUNDLED)
def test_every_ink_is_readable_on_every_ground(name):
    theme = load_theme(name)
    pairs = [(getattr(theme, ink), getattr(theme, ground)) for ink, ground in product(INKS, GROUNDS)]
    pairs += [(theme.text, fill) for fill in theme.palette]
    least = 7 if name == "high-contrast" else 4.5
    assert [pair for pair in pairs if contrast(*pair) < least] == []


def test_a_users_theme_states_only_what_differs():
    folder = user_folder("config") / "themes"
    folder.mkdir(parents=True)
    (folder / "mine.toml").write_text('base = "light"\naccent = "#aa00aa"\n')
    theme = load_theme("mine")
    assert theme_names() == [*BUNDLED, "mine"]
    assert (theme.name, theme.accent, theme.text) == ("mine", "#aa00aa", load_theme("light").text)
    assert textual_theme(theme).variables["ir-accent"] == "#aa00aa"


def test_the_choice_is_remembered_while_it_exists(tmp_path):
    assert load_theme(None).name == "dark"
    remember("print")
    assert load_theme(None).name == "print"
    path = tmp_path / "own.toml"
    path.write_text("")
    remember(str(path))
    assert load_theme(None).name == "own"
    path.unlink()
    assert load_theme(None).name == "dark"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('accent = "blue"', 'accent must be a colour such as "#1e90ff"'),
        ('accent = "#112233\\n"', "accent must be a colour"),
        ('palette = ["#112233", 4]', "palette[1] must be a colour"),
        ("palette = []", "palette must be a list of two or more colours"),
        ('dark = "yes"', "dark must be true or false"),
        ('acent = "#112233"', "`acent` is no setting; a theme has base, dark, background"),
        ('base = "sepia"', "base is 'sepia', but must be one of colour-blind, dark"),
        ("accent = #112233", "not TOML: Invalid value (at line 1"),
    ],
)
def test_a_wrong_theme_names_the_file_and_the_fault(tmp_path, text, message):
    path = tmp_path / "wrong.toml"
    path.write_text(text)
    with pytest.raises(UserError) as raised:
        load_theme(str(path))
    assert str(raised.value).startswith(f"{path}: {message}")


def test_an_unknown_name_lists_the_themes():
    with pytest.raises(UserError, match=r"no theme 'sepia'.*dark, high-contrast"):
        load_theme("sepia")


def test_a_suffix_may_be_in_capitals(tmp_path):
    (tmp_path / "PLUM.TOML").write_text('accent = "#aa00aa"')
    assert load_theme(str(tmp_path / "PLUM.TOML")).accent == "#aa00aa"


def assert_families_differ(theme):
    colours = [theme.colour(family) for family in FAMILIES]
    assert all(contrast(colour, theme.background) >= 4.5 for colour in colours)
    assert all(
        dist(*(bytes.fromhex(colour[1:]) for colour in pair)) > 45 for pair in combinations(colours, 2)
    )


@pytest.mark.parametrize("name", BUNDLED)
def test_families_differ_and_text_is_readable_on_every_shade(name):
    assert_families_differ(theme := load_theme(name))
    assert all(contrast(theme.text, theme.colour(shade)) >= 4.5 for shade in SHADES)


@pytest.mark.parametrize(
    "text", ["", 'base = "print"', 'background = "#fffff0"', 'base = "light"\nbackground = "#101010"']
)
def test_a_theme_that_names_no_family_gets_colours_that_suit_its_background(tmp_path, text):
    (path := tmp_path / "older.toml").write_text(text)
    assert_families_differ(load_theme(str(path)))
    path.write_text(text + '\nlayout = "#123456"')
    assert load_theme(str(path)).layout == "#123456"
