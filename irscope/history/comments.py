"""Carries a walkthrough's TOML comments through a save, each with the key that it stands by."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator

STEP_HEADER = "[[step]]"
END = "end"
"""Stands for the key below the file's last comments."""

Comments = dict[str, str]
"""By key, for the lines above it; by key and `#`, for the comment after its value."""

_STRING = r'"""(?:[^"\\]++|\\.|"(?!""))*+"{3,5}' r"|'''.*?'{3,5}" r'|"(?:[^"\\\n]++|\\.)*+"' r"|'[^'\n]*+'"
_STATEMENT = re.compile(rf"""((?:{_STRING}|[^#\n"']++)*+)(#[^\n]*)?(?:\n|\Z)""", re.DOTALL)
_KEY = re.compile(r"[^=#\n]*")
_STEP_NUMBER = re.compile(r"^#\s*\d+\s*(?=#|$)")


def comments_by_step(text: str, file_keys: Iterable[str], boilerplate: str) -> dict[int, Comments]:
    """Of valid TOML. Those by `file_keys` go with the first step, which cannot be deleted."""
    found: defaultdict[int, Comments] = defaultdict(dict)
    step, above, of_file = -1, [], set(file_keys)

    def keep(key: str, anchor: str, lines: list[str]) -> None:
        if lines:
            comments = found[0 if key in of_file else max(step, 0)]
            comments[anchor] = "\n".join(filter(None, [comments.get(anchor), *lines]))

    for statement in _STATEMENT.finditer(text):
        key, comment = _key(statement[1]), (statement[2] or "").rstrip()
        if not key:
            above += [comment] if comment and comment != boilerplate else []
            continue
        if key == STEP_HEADER:
            step += 1
            # The writer numbers each step afresh.
            comment = _STEP_NUMBER.sub("", comment)
        keep(key, key, above)
        keep(key, f"{key}#", [comment] if comment else [])
        above = []
    keep(END, END, above)
    return found


def with_comments(statements: Iterable[str], comments: Comments) -> Iterator[str]:
    """Takes each comment that it places out of `comments`."""
    for statement in statements:
        key = _key(statement) if comments else ""
        if key in comments:
            yield comments.pop(key)
        beside = comments.pop(f"{key}#", None)
        yield f"{statement}  {beside}" if beside else statement


def _key(statement: str) -> str:
    key = _KEY.match(statement)
    assert key
    return "".join(key[0].split())
