from pkgutil import resolve_name

from irscope.tui.actions.table import ACTIONS, GROUPS
from scripts import keys_page


def test_the_keys_page_is_current():
    assert keys_page.PAGE.read_text(encoding="utf-8") == keys_page.page(), "run scripts/keys_page.py"


def test_each_action_has_its_own_name_keys_and_function():
    listed = [action for group in GROUPS.values() for action in group]
    keys = [key for action in listed for key in action.shown_keys]
    assert (len(ACTIONS), len(set(keys))) == (len(listed), len(keys))
    assert all(callable(resolve_name(f"irscope.tui.{action.function}")) for action in listed)
