"""The rules for reshapes and slices."""

import re
from collections.abc import Iterator
from math import prod

from irscope.bindings.parse import strides_and_offset
from irscope.ir.aliases import expand_aliases
from irscope.ir.attributes import DYNAMIC, integer_groups
from irscope.ir.lexer import VALUE_USE, bracket_end, split_top_level
from irscope.parser.recovery.outline import Outline
from irscope.parser.source_map import Edit
from irscope.parser.upgrade.ops import dense_array
from irscope.parser.upgrade.rule import Site, rewrite, written_type
from irscope.support.lazy_regex import regex

_TWO_TYPES = regex(r":\s*((?:tensor|memref)<.*|!.*?)\s+into\s+(.*)", re.DOTALL)
_MAP = regex(r"affine_map<\((.*?)\)\s*->\s*\((.*)\)>", re.DOTALL)


def by_rank(site: Site) -> str | None:
    types = _TWO_TYPES.search(site.text)
    source, result = map(site.shaped, types.groups()) if types else (None, None)
    if not source or not result:
        return None
    return f"{source.kind}.{'expand' if result.rank > source.rank else 'collapse'}_shape"


@rewrite(
    "a reassociation lists dims, not maps",
    r"(tensor|memref)\.(expand|collapse)_shape",
    r"\[\s*((?:affine_map|#).*?)\](?=\s*[:{])",
)
def groups(site: Site, maps: str) -> str | None:
    found = []
    for item in split_top_level(expand_aliases(maps, site.outline.alias_bodies)):
        parts = _MAP.fullmatch(item)
        dims, chosen = map(split_top_level, parts.groups()) if parts else ([], [""])
        if not set(chosen) <= set(dims):
            return None
        found.append([dims.index(dim) for dim in chosen])
    return str(found)


@rewrite(
    "expand_shape has an output_shape",
    r"\w+\.expand_shape",
    r"^(\S+\s+)(%[^\s\[]+)(\s*\[[\s\d,\[\]]*\])(\s*(?:\{.*\})?\s*:\s*)(.*?)(\s+into\s+.*)",
)
def output_shape(
    site: Site, name: str, value: str, grouping: str, colon: str, source: str, into: str
) -> str | None:
    """A group's one dynamic size is the source's, divided by the group's other sizes."""
    result = site.shaped(into.strip().removeprefix("into"))
    if not result:
        return None
    sizes = list(map(str, result.shape))
    for dim, group in enumerate(integer_groups(grouping.strip())):
        inside = [position for position in group if position < result.rank]
        dynamic = [position for position in inside if result.shape[position] is None]
        if len(dynamic) > 1:
            return None
        for position in dynamic:
            sizes[position] = site.size(value, source, dim)
            if (rest := prod(result.shape[other] or 1 for other in inside)) > 1:
                divisor = site.add(f"by{rest}", f"arith.constant {rest} : index")
                sizes[position] = site.add("quotient", f"arith.divui {sizes[position]}, {divisor} : index")
    return f"{name}{value}{grouping} output_shape [{', '.join(sizes)}]{colon}{source}{into}"


@rewrite("expand_shape has an output_shape", r"\w+\.expand_shape", r'^(".*?)\b(reassociation\b.*->\s*)(.*)')
def static_output_shape(site: Site, head: str, rest: str, result_type: str) -> str | None:
    result = site.shaped(result_type)
    if "static_output_shape" in head + rest or not result or not result.is_static:
        return None
    sizes = dense_array("i64", ", ".join(map(str, result.shape)))
    return f"{head}static_output_shape = {sizes}, {rest}{result_type}"


@rewrite(
    "a slice lists every dim",
    r"tensor\.(extract|insert)_slice|memref\.subview",
    rf"({VALUE_USE})(\s*)\[([^\]]*)\]\s*\[([^\]]*)\]\s*\[([^\]]*)\](.*)",
)
def whole_slice(
    site: Site, value: str, gap: str, offsets: str, sizes: str, strides: str, tail: str
) -> str | None:
    """Trailing dims could once be left out, and were then taken whole. Since `func.func` it is a mistake."""
    names = {statement.name for statement in site.statement.lineage()}
    if site.name == site.statement.name and names.isdisjoint(("func", "builtin.func")):
        return None
    types = re.search(r":\s*((?:tensor|memref)<.*?|!\S+)\s+(?:to|into)\s+(.*)", tail, re.DOTALL)
    type_text = types[2 if site.name == "tensor.insert_slice" else 1] if types else ""
    whole = site.shaped(type_text)
    lists = [split_top_level(text) for text in (offsets, sizes, strides)]
    given = len(lists[0])
    if not whole or given >= whole.rank or any(len(items) != given for items in lists):
        return None
    for dim, size in list(enumerate(whole.shape))[given:]:
        for items, item in zip(lists, (0, site.size(value, type_text, dim) if size is None else size, 1)):
            items.append(str(item))
    return value + gap + " ".join(f"[{', '.join(items)}]" for items in lists) + tail


def strided_results(outline: Outline) -> Iterator[Edit]:
    """A reshape's result may no longer have an affine map for a layout, and its uses must follow suit."""
    respelled: dict[str, str] = {}
    for statement in outline.statements:
        if statement.name in ("memref.collapse_shape", "memref.expand_shape"):
            types = _TWO_TYPES.search(outline.code, statement.name_end, statement.end)
            if types and (strided := _strided(expand_aliases(types[2], outline.alias_bodies))):
                respelled[types[2]] = strided
    for found in re.finditer(r"\bmemref<", outline.code) if respelled else ():
        end = bracket_end(outline.code, found.start())
        if strided := respelled.get(outline.code[found.start() : end]):
            yield Edit(found.start(), end, strided)


def _strided(type_text: str) -> str | None:
    buffer = written_type(type_text)
    layout = strides_and_offset(type_text) if buffer and buffer.layout.startswith("affine_map") else None
    if not buffer or not layout:
        return None
    *strides, offset = (None if number == DYNAMIC else number for number in (*layout[0], layout[1]))
    plain = written_type(type_text.replace(f", {buffer.layout}", ""))
    if plain and plain.strides_and_offset() == (tuple(strides), offset) and None not in strides:
        return None if re.search(r"\((.*)\) -> \(\1\)", buffer.layout) else str(plain)
    return str(buffer.with_strides(strides, offset))
