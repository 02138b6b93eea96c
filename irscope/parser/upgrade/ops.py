"""The rules that need more than a substitution, but for linalg's and the reshapes'."""

import re
from functools import cache
from math import prod

from irscope.bindings.parse import Rejected, is_registered, verified_generic_form
from irscope.bindings.rebuilding import is_inherent
from irscope.ir.attributes import DYNAMIC, entries, integers
from irscope.ir.lexer import VALUE_USE, bracket_end, masked, split_top_level
from irscope.ir.types import Shaped
from irscope.parser.source_map import Edit
from irscope.parser.upgrade.rule import Site, rewrite
from irscope.support.lazy_regex import regex

_SPLIT_INTO = ("arith", "cf", "math", "func")
"""The dialects that the standard dialect was split into, besides tensor and memref."""
_STANDARD_PARENTS = regex(r"(?:(?:builtin|std|func|scf|affine|linalg|tensor|memref)\..*|\w+)")
_FUNCTIONS = ("func", "func.func", "builtin.func", "std.func")
_KEYWORDS = (
    (r"tensor\.pad", "nofold", "nofold"),
    (r"memref\.(alloca?|realloc|global)", "alignment", "alignment = {}"),
    (r"memref\.(load|store)", "alignment", "alignment({})"),
    (r"memref\.(load|store)", "nontemporal", "nontemporal({})"),
    (r"math\.\w+|arith\.\w+f", "fastmath", "fastmath{}"),
    (r"arith\.(addi|subi|muli|shli|trunci)", "overflowFlags", "overflow{}"),
    (r"bufferization\.alloc_tensor", "memory_space", "<{{memory_space = {}}}>"),
)
_TOSA_ENUMS = {"nan_mode": "nan_mode", "rounding_mode": "rounding_mode", "mode": "resize_mode"}
_OPERAND_COUNT = regex(r"operands, but found|requires (a single|zero) operand")


def is_standard(site: Site) -> bool:
    """Whether a bare name here cannot belong to the dialect of an op around it."""
    parent = site.statement.parent
    return not parent or bool(_STANDARD_PARENTS.fullmatch(parent.name))


def bare_op(site: Site) -> str | None:
    parent = site.statement.parent
    in_function = not parent or parent.name in _FUNCTIONS
    names_symbol = site.name != "constant" or site.text.lstrip().startswith("@")
    if not is_standard(site) or (in_function and is_registered(f"func.{site.name}") and names_symbol):
        return None
    return _current_name(site, site.name)


def standard_op(site: Site) -> str | None:
    return _current_name(site, site.name.removeprefix("std."))


def _current_name(site: Site, name: str) -> str | None:
    if name == "constant":
        return "func.constant" if "@" in site.text else "arith.constant"
    if name == "splat":
        return "vector.splat" if "vector<" in site.text else "tensor.splat"
    containers = ("memref", "tensor") if "memref<" in site.text else ("tensor", "memref")
    return next(filter(is_registered, (f"{dialect}.{name}" for dialect in (*_SPLIT_INTO, *containers))), None)


def dim_of_tensor(site: Site) -> str | None:
    return "tensor.dim" if re.search(r":\s*\(?tensor<", site.text) else None


def yield_of_pad(site: Site) -> str | None:
    parent = site.statement.parent
    return "tensor.yield" if parent and parent.name in ("linalg.pad_tensor", "tensor.pad") else None


def pack_of_tensors(site: Site) -> str | None:
    return None if "memref<" in site.text else site.name.replace("iree_linalg_ext", "linalg")


@rewrite("a pack's types are written A -> B", r"linalg\.(un)?pack", r": \((.*)\)\s*->")
def pack_types(site: Site, types: str) -> str | None:
    if site.statement.quoted:
        return None
    return f": {types[: bracket_end(types, 0)]} ->"


def segment_sizes(kind: str, sizes: str, count: str) -> str:
    numbers = split_top_level(sizes.strip("[] "))
    listed = ", ".join(numbers * int(count) if len(numbers) == 1 else numbers)
    return f"{kind}SegmentSizes = {dense_array('i32', listed)}"


def dense_array(element: str, numbers: str) -> str:
    return f"array<{element}: {numbers}>" if numbers else f"array<{element}>"


def unpacked_bits(literal: str, shape: str) -> str | None:
    count = prod(int(size or 0) for size in shape.split("x"))
    if count <= 8 or not re.fullmatch(rf'"0x[0-9A-Fa-f]{{{2 * -(-count // 8)}}}"', literal):
        return None
    octets = bytes.fromhex(literal[3:-1])
    return f'"0x{bytes(octets[index // 8] >> index % 8 & 1 for index in range(count)).hex()}"'


@rewrite(
    "static sizes are an array<i64>",
    r"(tensor|memref|linalg)\.\w+",
    r"(static_(?<!\wstatic_)\w+)\s*=\s*(\[[^\]]*\]|array<i64[^>]*>)",
)
def static_array(site: Site, name: str, array: str) -> str | None:
    """-1 once marked a dynamic entry. It is taken so only if the op has operands for all of them."""
    numbers = integers(array)
    if -1 in numbers and name not in ("static_offsets", "static_strides") and _has_operands_for_marks(site):
        numbers = tuple(DYNAMIC if number == -1 else number for number in numbers)
    elif array.startswith("array"):
        return None
    return f"{name} = {dense_array('i64', ', '.join(map(str, numbers)))}"


def _has_operands_for_marks(site: Site) -> bool:
    own = site.outline.own_code(site.statement)
    arrays = re.findall(r"\bstatic_(\w+)\s*=\s*(\[[^\]]*\]|array<[^>]*>)", own)
    marks = sum(
        number == DYNAMIC or (number == -1 and name not in ("offsets", "strides"))
        for name, array in arrays
        for number in integers(array)
    )
    operands = own[own.find("(") : own.find(")")].count("%")
    return operands > marks or (operands == marks and site.name == "tensor.empty")


@rewrite("a function's `type` is now `function_type`", r"func\.func", r"(?<=[{ ,])type(?=\s*=\s*\()")
def function_type(site: Site) -> str | None:
    is_generic = site.statement.quoted
    return "function_type" if is_generic and "function_type" not in site.text else None


@rewrite("tensor.empty takes only its dynamic sizes", r"tensor\.empty", r"^tensor\.empty\s*\[(.*?)\]")
def empty(_: Site, sizes: str) -> str:
    return f"tensor.empty({', '.join(re.findall(VALUE_USE, sizes))})"


@rewrite(
    "tensor.from_elements is given its result type",
    r"tensor\.from_elements",
    r"^tensor\.from_elements([^:]*):\s*(\w+)$",
)
def from_elements(_: Site, values: str, element: str) -> str:
    return f"tensor.from_elements{values}: tensor<{values.count('%')}x{element}>"


def _as_tensor(site: Site, memref_type: str) -> str | None:
    buffer = site.shaped(memref_type)
    if buffer:
        return str(Shaped("tensor", buffer.shape, buffer.element))
    unranked = re.match(r"memref(<\*x\w+)", memref_type)
    return f"tensor{unranked[1]}>" if unranked else None


@rewrite(
    "to_buffer and to_tensor spell both types",
    r"bufferization\.to_(buffer|tensor)",
    r"^(bufferization[^:{]*(?:\{.*\})?\s*:\s*)((?:(?!\sto\s).)*)$",
)
def both_buffer_types(site: Site, head: str, memref_type: str) -> str | None:
    tensor = _as_tensor(site, memref_type)
    if not tensor:
        return None
    source, result = (tensor, memref_type) if site.name.endswith("buffer") else (memref_type, tensor)
    return f"{head}{source} to {result}"


@rewrite(
    "memref.tensor_store is now materialize_in_destination",
    r"memref\.tensor_store",
    r"^memref\S+\s+(%.*?),\s*(%.*?)\s*:\s*(.*)",
)
def tensor_store(site: Site, source: str, target: str, memref_type: str) -> str | None:
    tensor = _as_tensor(site, memref_type)
    op = f"bufferization.materialize_in_destination {source} in writable {target}"
    return tensor and f"{op} : ({tensor}, {memref_type}) -> ()"


@rewrite("vector.splat is now vector.broadcast", r"vector\.splat", r"^vector\.splat(.*?):\s*(.*)")
def splat(site: Site, value: str, vector_type: str) -> str | None:
    vector = site.shaped(vector_type)
    return f"vector.broadcast{value}: {vector.element} to {vector_type}" if vector else None


@rewrite("vector.extract spells its result type", r"vector\.extract", r"\[([^\]]*)\]\s*:\s*(vector<[^>]*>)$")
def vector_extract(site: Site, position: str, vector_type: str) -> str | None:
    vector = site.shaped(vector_type)
    if not vector:
        return None
    rest = vector.shape[len(split_top_level(position)) :]
    result = Shaped("vector", rest, vector.element) if rest else vector.element
    return f"[{position}] : {result} from {vector_type}"


@rewrite(
    "transform.structured.match spells its types", r"transform\.structured\.match", rf"(\bin\s+{VALUE_USE})$"
)
def typed_match(site: Site, target: str) -> str:
    handle = "!pdl.operation" if "!pdl.operation" in site.outline.code else "!transform.any_op"
    return f"{target} : ({handle}) -> {handle}"


@rewrite(
    "an inherent attribute has a keyword",
    r"tensor\.pad|memref\.\w+|arith\.\w+|math\.\w+|bufferization\.alloc_tensor",
    r"^((?:[a-z]|\}(?!\))).*\{.*)",
)
def inherent_attributes(site: Site, text: str) -> str | None:
    """Moves `{alignment = 64}` and its like out of the attribute dictionary."""
    opener = masked(text).rfind("{")
    end = bracket_end(text, opener)
    if opener < 1 or text[opener - 1] == "<" or text[end - 1] != "}":
        return None
    others = {name: entry for entry in split_top_level(text[opener + 1 : end - 1]) for name in entries(entry)}
    keywords = [
        form.format(re.sub(r"^#arith\.\w+|\s*:\s*i64$", "", entries(others.pop(name))[name]))
        for ops, name, form in _KEYWORDS
        if name in others and re.fullmatch(ops, site.name)
    ]
    if not keywords:
        return None
    if site.name == "tensor.pad":
        low = site.statement.name_end + len(re.split(r"\blow\s*\[", site.text)[0])
        site.inner_edits.append(Edit(low, low, f"{keywords.pop()} "))
    dictionary = f" {{{', '.join(others.values())}}}" if others else ""
    return " ".join((text[:opener].rstrip(), *keywords)) + dictionary + text[end:]


@rewrite(
    "a tosa op with its attributes in braces is written in generic form",
    r"tosa\.\w+",
    r"^tosa\.\w+([^{:]*)\{(.*)\}(?=\s*:\s*\()",
)
def tosa_in_generic_form(site: Site, operands: str, attributes: str) -> str | None:
    """Generic form takes the dictionary as it is. An op from before its operands changed stays opaque."""
    names = split_top_level(operands)
    if not any(is_inherent(site.name, key) for key in entries(attributes)):
        return None
    return f'"{site.name}"({", ".join(names)}) {{{attributes}}}' if _takes(site.name, len(names)) else None


@cache
def _takes(op_name: str, count: int) -> bool:
    tensor = "tensor<1xf32>"  # Some of tosa's verifiers crash on a scalar.
    operands, types = ", ".join(["%x"] * count), ", ".join([tensor] * count)
    try:
        verified_generic_form(f'%x = ub.poison : {tensor}\n"{op_name}"({operands}) : ({types}) -> {tensor}')
    except Rejected as rejected:
        return not _OPERAND_COUNT.search(str(rejected))
    return True


@rewrite(
    "a tosa mode is an enum", r"tosa\.\w+", r'^(".*[{ ,])(nan_mode|rounding_mode|mode)\s*=\s*([A-Z_]+\b|" *")'
)
def tosa_enum(site: Site, head: str, key: str, case: str) -> str | None:
    case = case.strip('"')
    return f"{head}{key} = #tosa.{_TOSA_ENUMS[key]}<{case}>" if is_inherent(site.name, key) else None


@rewrite(
    "an llvm.mlir.constant's value has the result's type, not index",
    r"llvm\.mlir\.constant",
    r"(:\s*(?:vector<[\d\[\]x]+)?)index\b(.*)",
)
def constant_of_its_result_type(site: Site, head: str, rest: str) -> str | None:
    widths = re.findall(r"(?<![a-wyz])i\d+\b", rest)
    return f"{head}{widths[-1]}{rest}" if widths else None


@rewrite("llvm.call has operand bundles", r"llvm\.call", r'^(" *"\(([^)]*)\)\s*<\{)(?!.*op_bundle_sizes)')
def call_without_bundles(_: Site, head: str, operands: str) -> str:
    return f"{head}op_bundle_sizes = array<i32>, operandSegmentSizes = array<i32: {operands.count('%')}, 0>, "
