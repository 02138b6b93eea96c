"""The rules for linalg's structured ops."""

import re

from irscope.ir.affine import AffineMap
from irscope.ir.attributes import entries
from irscope.ir.lexer import VALUE_NAME, split_top_level
from irscope.ir.types import Shaped, function_signature
from irscope.parser.source_map import Edit
from irscope.parser.upgrade.rule import Site, rewrite
from irscope.support.lazy_regex import regex

SCALAR_OPS: dict[str, tuple[str | None, str | None]] = {
    "add": ("arith.addf", "arith.addi"),
    "sub": ("arith.subf", "arith.subi"),
    "mul": ("arith.mulf", "arith.muli"),
    "div": ("arith.divf", "arith.divsi"),
    "div_unsigned": (None, "arith.divui"),
    "select": ("arith.select", "arith.select"),
    "negf": ("arith.negf", None),
    "abs": ("math.absf", None),
    "square": ("arith.mulf", "arith.muli"),
    "reciprocal": ("arith.divf", None),
    **{
        f"{extreme}{suffix}": (f"arith.{extreme}imumf", f"arith.{extreme}{sign}i")
        for extreme in ("max", "min")
        for suffix, sign in (("", "s"), ("_signed", "s"), ("_unsigned", "u"))
    },
    **{
        name: (f"math.{name}", None)
        for name in ("powf", "exp", "log", "ceil", "floor", "round", "sqrt", "rsqrt", "tanh", "erf")
    },
}
"""What each elementwise op computes on floats and on integers."""

_PARENS = r"\(((?:[^()]|\((?:[^()]|\([^()]*\))*\))*)\)"
_INS_OUTS = rf"\s*(?:\{{(.*?)\}})?\s*ins\s*{_PARENS}\s*outs\s*{_PARENS}"
_ON_BOOLEANS = {"add": "arith.ori", "mul": "arith.andi"}
_ENUM = regex(r"#linalg\.iterator_type<(\w+)>")


@rewrite(
    "an elementwise named op is now a linalg.generic",
    rf"linalg\.(elemwise_unary|elemwise_binary|{'|'.join(SCALAR_OPS)})",
    rf"^linalg\.(\w+){_INS_OUTS}(.*)",
)
def elementwise(site: Site, kind: str, attributes: str, ins: str, outs: str, tail: str) -> str | None:
    """Left alone, and so opaque, if its operands need a cast or it is not on integers or floats."""
    others = {name: entry for entry in split_top_level(attributes) for name in entries(entry)}
    if kind.startswith("elemwise_"):
        kind = re.sub(r".*<|>", "", others.pop("fun", "add" if kind.endswith("binary") else "exp"))
        others.pop("cast", None)
    types = [each for group in (ins, outs) for each in split_top_level(group.partition(":")[2])]
    shapes = [site.shaped(type_text) for type_text in types]
    scalars = [shape.element if shape else type_text for shape, type_text in zip(shapes, types)]
    if not shapes or not shapes[-1] or kind not in SCALAR_OPS or len(set(scalars[kind == "select" :])) > 1:
        return None
    element, rank = scalars[-1], shapes[-1].rank
    op = SCALAR_OPS[kind][element[0] == "i"] if re.fullmatch(r"(i|[bt]?f)\d\w*", element) else None
    if not op:
        return None
    op = _ON_BOOLEANS.get(kind, op) if element == "i1" else op
    names = [site.fresh("in") for _ in types[:-1]] + [site.fresh("out")]
    operands, body = names[:-1] * (2 if kind == "square" else 1), []
    if kind == "reciprocal":
        operands.insert(0, site.fresh("one"))
        body.append(f"{operands[0]} = arith.constant 1.0 : {element}")
    result = site.fresh(kind)
    body += (f"{result} = {op} {', '.join(operands)} : {element}", f"linalg.yield {result} : {element}")
    maps = _elementwise_maps(shapes, rank)
    iterators = ", ".join(['"parallel"'] * rank)
    traits = f"{{indexing_maps = [{maps}], iterator_types = [{iterators}]}}"
    extra = f" attrs = {{{', '.join(others.values())}}}" if others else ""
    lines = [
        f"linalg.generic {traits} ins({ins}) outs({outs}){extra} {{",
        f"^bb0({', '.join(f'{name}: {scalar}' for name, scalar in zip(names, scalars))}):",
        *(f"  {line}" for line in body),
        "}" + tail,
    ]
    return f"\n{site.indent}".join(lines)


@rewrite(
    "an elementwise named op is now a linalg.generic",
    rf"linalg\.({'|'.join(SCALAR_OPS)})",
    r'^" *"(\([^)]*\)\s*<\{)',
)
def quoted_elementwise(site: Site, operands: str) -> str | None:
    """Generic form spells out the body already."""
    signature = site.outline.code[slice(*site.statement.own_spans()[-1])].rpartition(" : ")[2]
    shapes = [site.shaped(type_text) for type_text in function_signature(signature)[0]]
    if not shapes or not shapes[-1]:
        return None
    iterators = ", ".join(["#linalg.iterator_type<parallel>"] * shapes[-1].rank)
    maps = _elementwise_maps(shapes, shapes[-1].rank)
    return f'"linalg.generic"{operands}indexing_maps = [{maps}], iterator_types = [{iterators}], '


def _elementwise_maps(shapes: list[Shaped | None], rank: int) -> str:
    return ", ".join(str(AffineMap.selecting(rank, range(rank if s and s.rank else 0))) for s in shapes)


@rewrite("linalg.fill has ins and outs", r"linalg\.fill", r"^linalg\.fill\((%.*?),\s*(%.*?)\)(.*?):(.*)")
def fill(site: Site, first: str, second: str, attributes: str, signature: str) -> str | None:
    """The two operands have stood in both orders."""
    operand_types, arrow, result = re.split(r"(->)(?!\s*\()|$", signature, maxsplit=1)
    types = split_top_level(operand_types)
    if len(types) != 2:
        return None
    value, target = f"{first} : {types[0]}", f"{second} : {types[1]}"
    if site.shaped(types[0]) and not site.shaped(types[1]):
        value, target = target, value
    return f"linalg.fill{attributes.rstrip()} ins({value}) outs({target})" + (f" ->{result}" if arrow else "")


@rewrite("linalg.copy(a, b) is now memref.copy", r"linalg\.copy", r"^linalg\.copy\s*\((.*?)\)\s*:(.*)")
def copy(_: Site, operands: str, types: str) -> str:
    return f"memref.copy {operands} : {' to '.join(split_top_level(types))}"


@rewrite("indexed_generic's indices are linalg.index ops", r"linalg\.generic", r"^linalg\.generic")
def indices(site: Site) -> str | None:
    statement, code = site.statement, site.outline.code
    if statement.name != "linalg.indexed_generic" or not statement.regions or not statement.regions[0].labels:
        return None
    start, end = statement.regions[0].labels[0]
    iterators = re.search(r"iterator_types\s*=\s*\[([^\]]*)\]", site.text + code)
    loops = len(split_top_level(iterators[1])) if iterators else 0
    leading = re.compile(rf"\((\s*{VALUE_NAME}\s*:\s*index\s*,\s*){{{loops}}}").search(code, start, end)
    if leading and loops:
        ops = [
            f"\n{site.indent}  {name} = linalg.index {dim} : index"
            for dim, name in enumerate(re.findall(VALUE_NAME, leading[0]))
        ]
        site.inner_edits += (Edit(leading.start() + 1, leading.end(), ""), Edit(end, end, "".join(ops)))
    return None


@rewrite(
    "a matmul's variants are its attributes",
    r"linalg\.(batch_)?matmul_(transpose_[ab]|unsigned)",
    r"^linalg\.(batch_|)matmul_(\w+)(?:\s*\{(.*?)\})?",
)
def matmul(_: Site, batch: str, variant: str, attributes: str) -> str:
    if variant == "unsigned":
        attributes = ", ".join(filter(None, ("cast = #linalg.type_fn<cast_unsigned>", attributes)))
        return f"linalg.{batch}matmul {{{attributes}}}"
    *lead, m, n, k = range(4 if batch else 3)
    left, right = ((k, m), (k, n)) if variant == "transpose_a" else ((m, k), (n, k))
    maps = ", ".join(str(AffineMap.selecting(k + 1, (*lead, *dims))) for dims in (left, right, (m, n)))
    return f"linalg.{batch}matmul indexing_maps = [{maps}]" + (f" {{{attributes}}}" if attributes else "")


@rewrite("linalg.map's body takes the output too", r"linalg\.map", rf"^(.*?\bouts\s*{_PARENS}[^(]*){_PARENS}")
def map_out(site: Site, head: str, outs: str, arguments: str) -> str | None:
    output = site.shaped(outs.partition(":")[2])
    given = split_top_level(arguments)
    if not output or len(given) != head.count("%") - 1:
        return None
    given.append(f"{site.fresh('out')}: {output.element}")
    return f"{head}({', '.join(given)})"


@rewrite(
    "iterator types are enums in generic form",
    r"linalg\.generic",
    r'\b(iterator_types\s*=\s*)(\[\s*"[^\]]*\])',
)
def iterator_enums(site: Site, key: str, strings: str) -> str | None:
    return key + re.sub(r'"(\w+)"', r"#linalg.iterator_type<\1>", strings) if site.statement.quoted else None


def iterator_strings(head: str, enums: str) -> str:
    return head + _ENUM.sub(r'"\1"', enums)
