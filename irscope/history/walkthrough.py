"""A history as one TOML file. It holds only text, so opening it runs nothing that it names."""

import json
import re
import tomllib
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import msgspec
from msgspec.structs import replace

from irscope.history.comments import END, STEP_HEADER, comments_by_step, with_comments
from irscope.history.records import Damaged, StepRecord, described, encodable, history_from, text_fields
from irscope.history.tree import History, Step
from irscope.support.errors import UserError
from irscope.support.files import as_text, decode, write_atomically
from irscope.support.messages import CONTROL

VERSION = 2
_KEYS_OF_VERSION_1 = {
    *("line", "kind", "parent", "redo", "group", "focus", "view", "unchanged", "detail", "note"),
    *("verdict", "finding"),
}
_FINDING_KEYS_OF_VERSION_1 = {"kind", "severity", "message", "explanation"}
_FINDING_KINDS_OF_VERSION_1 = {"dominance", "type", "verifier", "value", "attribute", "crash"}
_VERSION_KEY = "irscope_walkthrough"
_VERSION_LINE = re.compile(rf"^{_VERSION_KEY}[ \t]*=[ \t]*(\d{{1,9}})\b", re.MULTILINE)
_NEAR_VERSION_LINE = re.compile(r"^[ \t]*[\w\"' -]*(?:scope|walk|version)[\w\"' -]*[=:].*", re.I | re.M)
_STEP_LINE = re.compile(r"^\[\[step\]\]", re.MULTILINE)
_FIRST_LINE = "# Open with `irscope FILE`, or share with `irscope export FILE -o page.html`."
_FILE_KEYS = (_VERSION_KEY, "title", "current", "[weights]", END)


class _Document(msgspec.Struct, forbid_unknown_fields=True):
    irscope_walkthrough: int
    step: list[StepRecord]
    title: str = ""
    current: int = 0
    weights: dict[str, str] = {}


def is_walkthrough(path: Path | str | None, head: bytes) -> bool:
    """By its name or its first bytes, so that a pipe counts and a damaged file gets the right message."""
    text = as_text(head[:4096])
    return str(path).lower().endswith(".toml") or bool(_VERSION_LINE.search(text) or _STEP_LINE.search(text))


def read_walkthrough(data: bytes, name: str) -> History:
    # The version is read first: a later format need not parse as this one.
    head = as_text(data[:65536])
    if not (version := _VERSION_LINE.search(head)):
        first = _STEP_LINE.search(head)
        if first and (near := _NEAR_VERSION_LINE.search(head, 0, first.start())):
            line = head.count("\n", 0, near.start()) + 1
            raise UserError(
                f"{name}:{line}: the walkthrough's version line is misspelt: "
                f"`{near[0].strip()[:80]}` should be `{_VERSION_KEY} = {VERSION}`"
            )
        raise UserError(f"{name} is not an irscope walkthrough: it has no line `{_VERSION_KEY} = {VERSION}`")
    if int(version[1]) > VERSION:
        raise UserError(
            f"{name} is a version {version[1]} walkthrough, and this irscope reads up to version {VERSION}: "
            "upgrade irscope"
        )
    try:
        text = decode(data, "strict")[0]
        document = msgspec.convert(tomllib.loads(text), _Document)
        if any(step.comments for step in document.step):
            raise Damaged("a step has the unknown key `comments`")
        comments = comments_by_step(text, _FILE_KEYS, _FIRST_LINE)
        steps = [replace(step, comments=comments.get(n, {})) for n, step in enumerate(document.step)]
        return history_from(steps, document.title, document.weights, document.current)
    except (ValueError, RecursionError, msgspec.ValidationError, Damaged) as error:
        raise UserError(f"{name} is a damaged walkthrough: {error}") from None


def write_walkthrough(history: History, path: Path) -> None:
    write_atomically(Path(path), "".join(f"{line}\n" for line in _lines(history)))


def _lines(history: History) -> Iterator[str]:
    of_file = {key: text for key, text in history.root.comments.items() if key.rstrip("#") in _FILE_KEYS}
    yield _FIRST_LINE
    steps = [msgspec.to_builtins(replace(described(step), comments={})) for step in history.steps]
    head = {
        _VERSION_KEY: _version(steps),
        "title": encodable(history.title),
        "current": history.current.number,
    }
    yield from with_comments(_pairs(head), of_file)
    for step, fields in zip(history.steps, steps):
        own = {key: text for key, text in step.comments.items() if key.rstrip("#") not in _FILE_KEYS}
        yield ""
        yield from with_comments(_step_lines(history, step, fields), own)
        # The keys that these stood by are no longer written.
        yield from own.values()
    if history.weights:
        literals = {_quoted(key): literal for key, literal in history.weights.items()}
        yield from with_comments(["", "[weights]", *_pairs(literals)], of_file)
    yield from of_file.values()


def _version(steps: list[dict[str, Any]]) -> int:
    """The lowest that holds them, so that an older irscope opens what it can, and says why it cannot."""
    is_version_1 = all(
        finding.keys() <= _FINDING_KEYS_OF_VERSION_1
        and finding["kind"] in _FINDING_KINDS_OF_VERSION_1
        and finding["severity"] in ("error", "warning")
        for step in steps
        for finding in step.get("finding", ())
    ) and all(step.keys() <= _KEYS_OF_VERSION_1 for step in steps)
    return 1 if is_version_1 else VERSION


def _step_lines(history: History, step: Step, fields: dict[str, Any]) -> Iterator[str]:
    tables = {name: fields.pop(name) for name in ("exercise", "verdict") if name in fields}
    findings = fields.pop("finding", ())
    yield f"{STEP_HEADER}  # {step.number}"
    yield from _pairs(fields | text_fields(history, step))
    for name, table in tables.items():
        yield f"[step.{name}]"
        yield from _pairs(table)
    for finding in findings:
        yield "[[step.finding]]"
        yield from _pairs(finding)


def _pairs(table: Mapping[str, object]) -> Iterator[str]:
    for key, value in table.items():
        if key == "hints" and isinstance(value, tuple):
            yield "\n".join(["hints = [", *(f"  {_quoted(hint)}," for hint in value), "]"])
        else:
            yield f"{key} = {_string(value) if isinstance(value, str) else _inline(value)}"


def _key(key: str) -> str:
    return key if re.fullmatch(r"\w+", key, re.ASCII) else _quoted(key)


def _inline(value: object) -> str:
    if isinstance(value, dict):
        return f"{{{', '.join(f'{_key(key)} = {_inline(each)}' for key, each in value.items())}}}"
    if isinstance(value, list | tuple):
        return f"[{', '.join(map(_inline, value))}]"
    return _quoted(value) if isinstance(value, str) else json.dumps(value)


def _string(text: str) -> str:
    """As it is wherever TOML allows. Libraries escape each quote of the IR, and turn CRLF into LF."""
    if "\n" not in text and '"' not in text:
        return _quoted(text)
    if "'''" not in text and not text.endswith("'") and not CONTROL.search(text):
        return f"'''\n{text}'''"
    return '"""\n' + "\n".join(_quoted(line)[1:-1] for line in text.split("\n")) + '"""'


def _quoted(text: str) -> str:
    """JSON's escapes are TOML's, but TOML also forbids a bare DEL."""
    return json.dumps(text, ensure_ascii=False).replace("\x7f", "\\u007f")
