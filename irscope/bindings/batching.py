"""Has iree-opt print many small broken texts in one run, since starting it costs more than they do."""

from collections.abc import Callable, Iterable
from contextlib import suppress
from typing import TypeVar

from irscope.bindings.parse import GENERIC_FLAGS, NO_VERIFIER, Rejected, printed_ahead, tool_output
from irscope.support.lazy_regex import regex

Item = TypeVar("Item")
Result = TypeVar("Result")

_LARGEST = 20_000
_MARKER = "// irscope: next text"
_PLACE = regex(r'(?<=loc\("<stdin>":)(\d+):(\d+)')


class _Deferred(Exception):
    """Stops a job at the text that it needs printed."""


def batched(job: Callable[[Item], Result], items: Iterable[Item]) -> list[Result]:
    """The job's result for each item. A job that needs iree-opt is stopped there, and run again later."""
    done: dict[int, Result] = {}
    texts: list[str] = []
    seen: list[Item] = []

    def defer(text: str) -> None:
        if len(text) <= _LARGEST and _MARKER not in text and "<stdin>" not in text:
            texts.append(text)
            raise _Deferred

    with printed_ahead(defer):
        for index, item in enumerate(items):
            seen.append(item)
            with suppress(_Deferred):
                done[index] = job(item)
    with printed_ahead(_forms(texts).get):
        return [done[index] if index in done else job(item) for index, item in enumerate(seen)]


def _forms(texts: list[str]) -> dict[str, str]:
    """Empty if iree-opt fails on any, so that each is tried alone."""
    splitting = (f"--split-input-file={_MARKER}", f"--output-split-marker={_MARKER}")
    flags = (*GENERIC_FLAGS, *NO_VERIFIER, *splitting)
    try:
        printed = tool_output(f"\n{_MARKER}\n".join(texts).encode(), None, flags) if texts else ""
    except Rejected:
        return {}
    forms, lines = {}, 0
    for text, form in zip(texts, printed.split(f"{_MARKER}\n")):
        forms[text] = _moved_up(form, lines)
        lines += text.count("\n") + 2
    return forms


def _moved_up(form: str, lines: int) -> str:
    """The module that MLIR puts around a text is placed at its marker, and so comes to have no place."""
    return _PLACE.sub(lambda at: f"{int(at[1]) - lines}:{at[2]}" if int(at[1]) > lines else "0:0", form)
