"""Keeps what a walkthrough's author wrote from becoming markup that runs or loads something."""

import re
from collections.abc import Mapping
from typing import Any

from markdown_it import MarkdownIt
from markupsafe import Markup, escape

from irscope.support.messages import without_controls

_SCHEME = re.compile(r"(?!https?:|mailto:)[^/?#]*:", re.IGNORECASE)
_CODE_OR_ACTIVE = re.compile(r"(\\.|(`+).*?(?<!`)\2(?!`))|<|(?<=!)\[|\](?=[(:] *(?!https?:|mailto:)\w+:)")
_SPECIAL = re.compile(r"[\\`*_\[\]<>&|~#$!]")
NAME = re.compile(r"%[\w$]+(?:[.-][\w$]+)*(?:#\d+)?")
"""A value's name in prose, where a full stop after it is not part of it."""
_FOR_TERMINAL = re.compile(r"In the terminal\b", re.IGNORECASE)
_FOLDED = Markup('<details class="terminal"><summary>Keys for the terminal</summary>{}</details>')
_END = "end of the note"


class _ForPage(MarkdownIt):
    def validateLink(self, url: str) -> bool:
        return not _SCHEME.match(url)


class _Permissive(MarkdownIt):
    """Sees all that somebody else's renderer might."""

    def validateLink(self, url: str) -> bool:
        return True


def _image_as_text(_renderer: object, tokens: Any, index: int, *_: object) -> str:
    return str(escape(f"![{tokens[index].content}]({tokens[index].attrs['src']})"))


def _with_names(_renderer: object, tokens: Any, index: int, _options: object, context: Any) -> str:
    def named(name: re.Match[str]) -> str:
        value = context["names"].get(name[0])
        return name[0] if value is None else f'<span data-values="{value}">{name[0]}</span>'

    html = NAME.sub(named, str(escape(tokens[index].content)))
    return f"<code>{html}</code>" if tokens[index].type == "code_inline" else html


_FOR_PAGE = _ForPage("js-default")
_FOR_PAGE.add_render_rule("text", _with_names)
_FOR_PAGE.add_render_rule("code_inline", _with_names)
_FOR_PAGE.add_render_rule("image", _image_as_text)
_PERMISSIVE = _Permissive("js-default", {"html": True})


def note_html(note: str, names: Mapping[str, int] | None = None) -> Markup:
    """`names` gives the values that its `%names` stand for. A paragraph for the terminal starts folded."""
    context: dict[str, Any] = {"names": names or {}}
    tokens, parts, start = _FOR_PAGE.parse(note, context), [], 0
    for end, token in enumerate(tokens, 1):
        if token.level == 0 and token.nesting <= 0:
            html = Markup(_FOR_PAGE.renderer.render(tokens[start:end], _FOR_PAGE.options, context))
            is_folded = token.type == "paragraph_close" and _FOR_TERMINAL.match(tokens[end - 2].content)
            parts.append(_FOLDED.format(html) if is_folded else html)
            start = end
    return Markup().join(parts)


def note_markdown(note: str) -> str:
    """The note as written if it is inert, else with its active parts escaped, else in a fence."""
    note = re.sub(r"\r\n?", "\n", note).strip("\n")
    fences = [token.map for token in _PERMISSIVE.parse(note) if token.type in ("fence", "code_block")]
    code = {number for span in fences if span for number in range(*span)}
    escaped = "\n".join(
        line if number in code else _CODE_OR_ACTIVE.sub(lambda found: found[1] or f"\\{found[0]}", line)
        for number, line in enumerate(note.split("\n"))
    )
    return next(filter(_is_inert, (note, escaped)), fenced(note, "text"))


def _is_inert(note: str) -> bool:
    """It holds no HTML, image or odd link, and leaves no fence open to swallow what follows."""
    found: dict[str, Any] = {}
    blocks = _PERMISSIVE.parse(f"{note}\n\n{_END}", found)
    tokens = [*blocks, *(token for block in blocks for token in block.children or ())]
    links = [str(token.attrs["href"]) for token in tokens if token.type == "link_open"]
    links += [reference["href"] for reference in found.get("references", {}).values()]
    # An image may name a reference that another note defines.
    prose = [re.sub(r"(`+).*?\1", "", block.content) for block in blocks if block.type == "inline"]
    return (
        blocks[-1].type == "paragraph_close"
        and not any(token.type in ("html_block", "html_inline", "image") for token in tokens)
        and not any("![" in text for text in prose)
        and not any(map(_SCHEME.match, links))
    )


def plain(text: str) -> str:
    """One line of Markdown that reads as the text does."""
    return _SPECIAL.sub(r"\\\g<0>", " ".join(without_controls(text, " ").split()))


def fenced(text: str, language: str) -> str:
    fence = "`" * max(3, 1 + max(map(len, re.findall("`+", text)), default=0))
    return f"{fence}{language}\n{text}\n{fence}"
