from irscope.tui.actions.table import ACTIONS, GROUPS
from scripts import keys_page


def test_the_keys_page_is_current():
    assert keys_page.PAGE.read_text(encoding="utf-8") == keys_page.page(), "run scripts/keys_page.py"


async def test_each_action_has_its_own_name_keys_and_function(tui):
    listed = [action for group in GROUPS.values() for action in group]
    keys = [key for action in listed for key in action.shown_keys]
    assert (len(ACTIONS), len(set(keys))) == (len(listed), len(keys))
    async with tui(None) as user:
        assert all(callable(getattr(action.owner(user.app.action_groups), action.name)) for action in listed)
