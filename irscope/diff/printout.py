"""Makes a tool's printout say of resources and locations what the user's text said."""

import re
from collections.abc import Mapping, Set

from irscope.ir.lexer import map_locations

_RESOURCE = re.compile(r"dense_resource<[^<>\n]*>")
_ENTRY = re.compile(r'^ +(\S+|"[^"\n]*"): "0x\w*"', re.MULTILINE)
_SECTION = re.compile(r"^\{-#.*?#-\}\n", re.MULTILINE | re.DOTALL)


def with_placeholders(printed: str, real_names: Mapping[str, str]) -> str:
    """A printout names its resources without their data. `real_names` maps each placeholder to its name."""
    placeholders = {real: placeholder for placeholder, real in real_names.items()}
    return _RESOURCE.sub(lambda use: placeholders.get(use[0], use[0]), printed)


def resources_in(text: str) -> set[str]:
    return set(_RESOURCE.findall(text))


def resource_section(text: str) -> str:
    return "".join(_SECTION.findall(text)) if "{-#" in text else ""


def with_resources_of(other: str, text: str) -> str:
    """With those of another text's sections that it lacks."""
    return text + "".join(f"\n{section}" for section in _SECTION.findall(other) if section not in text)


def section_of(uses: Set[str], printed: str) -> str:
    """A section with the data of just these resources, from a printout that has it."""
    entries = _ENTRY.finditer(printed, max(printed.rfind("\n{-#"), 0))
    kept = ",\n".join(entry[0] for entry in entries if f"dense_resource<{entry[1]}>" in uses)
    return kept and f"\n{{-#\n  dialect_resources: {{\n    builtin: {{\n{kept}\n    }}\n  }}\n#-}}\n"


def has_locations(text: str) -> bool:
    return " loc(" in text


def with_given_locations(printed: str) -> str:
    """Without those that the tool made up, for ops that had none."""
    return map_locations(printed, lambda own: "" if '"<stdin>"' in own or own == " loc(unknown)" else own)
