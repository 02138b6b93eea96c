"""Tells from text alone where `lints.py` has nothing to say. A new lint needs its op here."""

from irscope.support.lazy_regex import regex

_LINTED_TEXT = regex(
    r'memref\.collapse_shape|\.(?:pad|expand_shape)"|(?:low|high|output_shape)\s*(?://|\[[^\]]*[%/])'
)


def may_warn(text: str) -> bool:
    """False only if valid IR in this text can have no warning. Its literals have been verified already."""
    return bool(_LINTED_TEXT.search(text))
