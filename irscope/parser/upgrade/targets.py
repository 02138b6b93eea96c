"""The rules for the dialects at the two ends of a pipeline: tosa and llvm."""

import re
from functools import cache

from irscope.bindings.parse import Rejected, verified_generic_form
from irscope.bindings.rebuilding import is_inherent
from irscope.ir.attributes import entries
from irscope.ir.lexer import split_top_level
from irscope.parser.upgrade.rule import Site, rewrite

_TOSA_ENUMS = {"nan_mode": "nan_mode", "rounding_mode": "rounding_mode", "mode": "resize_mode"}
_OPERAND_COUNT = re.compile(r"operands, but found|requires (a single|zero) operand")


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
