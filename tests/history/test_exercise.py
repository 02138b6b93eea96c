import pytest

from irscope.history.exercise import Exercise
from irscope.history.walkthrough import read_walkthrough, write_walkthrough
from irscope.support.errors import UserError

HEAD = 'irscope_walkthrough = 2\n[[step]]\nline = "in"\nir = ""\n[step.exercise]\n'


def test_it_survives_a_save_with_its_comments(tmp_path):
    text = (
        HEAD + 'ask = "Why \\"so\\"?"\n# Gentle first.\nhints = ["a\\nb", "# \'c\'"]\ngoal = ["no error"]\n'
    )
    write_walkthrough(read_walkthrough(text.encode(), "w"), path := tmp_path / "w.toml")
    saved = read_walkthrough(path.read_bytes(), "w").root.exercise
    assert saved == Exercise('Why "so"?', goal=("no error",), hints=("a\nb", "# 'c'"))
    assert "irscope_walkthrough = 2" in path.read_text() and "# Gentle first.\nhints" in path.read_text()


@pytest.mark.parametrize(
    ("table", "cause"),
    [
        ('answer = "a"', "missing required field `ask`"),
        ('ask = " "\nanswer = "a"', "step 0, its `ask` is empty"),
        ('ask = "q"', "needs an `answer`"),
        ('ask = "q"\nanswr = "a"', "unknown field `answr`"),
        ('ask = "q"\ngoal = "no error"', "Expected `array`"),
        ('ask = "q"\ngoal = ["__import__(\'os\')"]', "is no goal: write no error"),
        ('ask = "q"\ngoal = ["no pack"]', "`no pack` is no goal"),
        ('ask = "q"\npick = "%x[a]"', "neither an op"),
        ('ask = "q"\npick = "%x"\ngoal = ["no error"]', "only one"),
    ],
)
def test_bad_data_gets_one_message(table, cause):
    with pytest.raises(UserError, match=cause) as raised:
        read_walkthrough((HEAD + table).encode(), "w.toml")
    assert "\n" not in str(raised.value)
