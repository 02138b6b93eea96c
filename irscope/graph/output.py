"""Writes a def-use graph to a file, or as text."""

import re
from math import sqrt
from pathlib import Path
from typing import Unpack

from irscope.graph.picture import Picture, View
from irscope.graph.render.cells import as_text
from irscope.graph.render.svg import graph_svg
from irscope.ir.program import Program
from irscope.support.errors import UserError
from irscope.support.files import write_atomically
from irscope.support.theme import Theme

_USUAL_PIXELS, _MOST_PIXELS, _LONGEST_SIDE = 16e6, 60e6, 30_000
_SMALLEST_ZOOM = 0.75
"""Types and roles are then 9 pixels high."""


def write_graph(
    path: Path | str, program: Program, theme: Theme, *, title: str = "", **view: Unpack[View]
) -> str:
    """The suffix chooses the format. Returns what the user should know of the result, if anything."""
    path, notice = Path(path), ""
    suffix = path.suffix.lower()
    if suffix == ".dot":
        from irscope.graph.render.dot import graph_dot

        data = graph_dot(Picture.of(program, **(view | View(flat=True))), theme, title).encode()
    elif suffix == ".html":
        from irscope.graph.render.page import graph_html

        data = graph_html(program, theme, title=title, **view).encode()
    elif suffix in (".svg", ".png"):
        svg = graph_svg(program, theme, title=title, **view)
        data = svg.encode() if suffix == ".svg" else rasterised(svg)
        if suffix == ".png" and (zoom := _png_zoom(svg)) < _SMALLEST_ZOOM:
            notice = f"At {zoom:.0%} of its size, its text is too small to read. Write .svg or .html."
    else:
        raise UserError(f"{path}: a graph is written as .svg, .png, .html or .dot")
    write_atomically(path, data)
    return notice


def _png_zoom(svg: str) -> float:
    width, height = map(int, re.findall(r"\d+", svg[svg.index("viewBox") :][:40])[2:4])
    wanted = min(2, max(1, sqrt(_USUAL_PIXELS / (width * height))))
    return min(wanted, sqrt(_MOST_PIXELS / (width * height)), _LONGEST_SIDE / max(width, height))


def rasterised(svg: str) -> bytes:
    """One of our SVGs as a PNG, at twice its size unless it is large, and such as image viewers can open."""
    import fontpkg_jetbrains_mono
    import resvg_py

    zoom = _png_zoom(svg)
    # The packaged font serves a machine that has none. It lacks three of our signs.
    svg = svg.replace("✗", "×").replace("◦", "•").replace("↻ ", "")
    fonts = [str(fontpkg_jetbrains_mono.ROOT)]
    return bytes(resvg_py.svg_to_bytes(svg_string=svg, zoom=zoom, font_dirs=fonts))


def graph_text(program: Program, **view: Unpack[View]) -> str:
    """The picture that the TUI draws, without colour, and then the findings in it."""
    picture = Picture.of(program, **view)
    sections = []
    for layout in picture.layouts():
        caption = layout.scene.caption
        sections.append(f"{caption}\n" * bool(caption) + as_text(layout))
    notes = "".join(f"{note}\n" for note, _ in picture.notes())
    return "\n".join([*sections, notes] if notes else sections)
