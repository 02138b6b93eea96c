"""Writes a history as one HTML file, as Markdown with SVGs beside it, or its current step as an SVG."""

import re
from base64 import b64encode
from hashlib import sha256
from itertools import count
from pathlib import Path

from jinja2 import Environment, PackageLoader, StrictUndefined, select_autoescape
from markupsafe import Markup
from msgspec.structs import asdict, replace

from irscope.captions.caption import SIGNS
from irscope.elements.svg import chain_svg, chain_svgs, sentences
from irscope.export.lit_test import save_test
from irscope.export.notes import fenced, note_html, note_markdown, plain
from irscope.export.pages import Page, collect_pages, step_picture
from irscope.export.review_comment import diff_fence
from irscope.graph.render.svg_shapes import TINT
from irscope.session.session import Session
from irscope.support.errors import UserError
from irscope.support.files import write_atomically
from irscope.support.messages import without_controls
from irscope.support.theme import Theme, load_theme

TEMPLATES = Environment(
    loader=PackageLoader("irscope.export"),
    autoescape=select_autoescape(["html"]),
    undefined=StrictUndefined,
    trim_blocks=True,
)
_SHADES = 8
_OTHER_SIZES = 150
_WIDTH = re.compile(r'<svg(?=[^<>]* width="(\d+))')
_TAG = re.compile(r"<[^<>]*>")
_STYLE = re.compile(r"<style>[^<]*")
_STAND_IN = re.compile(r"#0000[0-9a-f]{2}")
_TINTED = re.compile(rf"(\.g-box-({'|'.join(SIGNS)})\{{fill:)#\w+")
_ID = re.compile(r'(?<= id=")|(?<=="url\(#)|(?<=href="#)')


def check_format(out: Path) -> str:
    if (suffix := out.suffix.lower()) not in (".html", ".md", ".svg", ".mlir"):
        raise UserError(f"cannot export to {out}: the name must end in .html, .md, .svg or .mlir")
    return suffix


def export_walkthrough(session: Session, out: Path, theme: Theme | None = None) -> None:
    """Leaves the session where it was. With no theme, a page follows the browser; the rest is light."""
    suffix = check_format(out)
    if suffix == ".mlir":
        save_test(session, out)
        return
    title = session.history.title or session.history.root.line
    if suffix == ".html":
        text = _html(session, title, theme)
    elif suffix == ".md":
        text = _markdown(session, title, theme or load_theme("light"), out)
    else:
        text = step_picture(session, theme or load_theme("light"))
    write_atomically(out, without_controls(text))


def _html(session: Session, title: str, theme: Theme | None) -> str:
    themes = {"light": load_theme("light"), "dark": load_theme("dark")}
    mode = "" if theme is None else "dark" if theme.dark else "light"
    themes |= {mode: theme} if theme else {}
    stand_ins, pictures = _stand_ins(themes["light"]), count()
    styles: set[str] = set()
    script = (Path(__file__).parent / "templates" / "page.js").read_text(encoding="utf-8")
    return TEMPLATES.get_template("page.html").render(
        **themes,
        title=title,
        mode=mode,
        pages=collect_pages(session, stand_ins, _OTHER_SIZES),
        current=session.step,
        stand_ins=stand_ins,
        colours=colours,
        note_html=note_html,
        sentences=sentences,
        grids=lambda grids: chain_svgs(grids.chain, grids.followed, stand_ins),
        inlined=lambda svg: _inlined(svg, next(pictures), stand_ins, styles),
        script=Markup(script),
        script_hash=b64encode(sha256(script.encode()).digest()).decode(),
    )


def colours(theme: Theme) -> dict[str, str]:
    roles = {
        role: colour for role, colour in asdict(theme).items() if role not in ("name", "dark", "palette")
    }
    return roles | {f"shade{shade}": theme.palette[shade % len(theme.palette)] for shade in range(_SHADES)}


def _stand_ins(theme: Theme) -> Theme:
    """A distinct colour for each role, so that CSS can paint one drawing both light and dark."""
    marks = {role: f"#0000{number:02x}" for number, role in enumerate(colours(theme), 1)}
    palette = tuple(marks.pop(f"shade{shade}") for shade in range(_SHADES))
    return replace(theme, palette=palette, **marks)


def _inlined(svg: str, number: int, stand_ins: Theme, styles: set[str]) -> Markup:
    """With the page's colours, and ids of its own: a reference into a hidden step would draw nothing.

    A style sheet holds for the whole page, so one that is in `styles` already is left out.
    """
    roles = {stand_in: f"var(--{role})" for role, stand_in in colours(stand_ins).items()}

    def painted(style: re.Match[str]) -> str:
        # A mix of two stand-ins stands for nothing, so the browser mixes the real colours.
        if style[0] in styles:
            return "<style>"
        styles.add(style[0])
        tinted = _TINTED.sub(rf"\1color-mix(in srgb,var(--\2) {TINT:.0%},var(--surface))", style[0])
        return _STAND_IN.sub(lambda colour: roles[colour[0]], tinted)

    svg = _STYLE.sub(painted, svg)
    svg = _WIDTH.sub(r'<svg style="--width: \1px"', svg, 1)
    return Markup(_TAG.sub(lambda tag: _ID.sub(f"p{number}-", tag[0]), svg[svg.index("<svg") :]))


def _markdown(session: Session, title: str, theme: Theme, out: Path) -> str:
    pages = collect_pages(session, theme)
    pictures: dict[int, dict[str, str]] = {page.step.number: {} for page in pages}
    for page in pages:
        grids = next((chain_svg(each.chain, each.followed, theme) for each in page.elements), None)
        for kind, svg in (("graph", page.graph), ("control-flow", page.control_flow), ("elements", grids)):
            if svg:
                name = pictures[page.step.number][kind] = f"{out.stem}-{page.step.number}-{kind}.svg"
                write_atomically(out.with_name(name), without_controls(svg))
    return TEMPLATES.get_template("page.md").render(
        title=title,
        pages=pages,
        pictures=pictures,
        plain=plain,
        fenced=fenced,
        note_markdown=note_markdown,
        source_fence=_source_fence,
    )


def _source_fence(page: Page) -> str:
    if page.step.parent is None:
        lines = [f"// {line.text}" if line.sign == "gap" else line.text for line in page.lines]
        return fenced("\n".join(lines), "mlir")
    return diff_fence(page.lines)
