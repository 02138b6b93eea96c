"""What the interface takes for IR: a file, text, bytecode, or a live module of any MLIR bindings."""

import os
from pathlib import Path
from typing import Any, Protocol

from irscope.diff.printout import resource_section
from irscope.history.tree import History
from irscope.ir.attributes import unquoted
from irscope.ir.symbol_table import symbols_in
from irscope.session.identify import identify
from irscope.session.origin import Origin
from irscope.support.errors import UserError
from irscope.support.files import is_named_as_ir


class LiveIR(Protocol):
    """A Module, Operation or OpView. Each project builds its own bindings, so they share no class."""

    @property
    def operation(self) -> Any: ...


Source = os.PathLike[str] | str | bytes | LiveIR


def read(source: Source, at_end: bool = True, step: int | None = None) -> tuple[Origin, History | None]:
    """With `at_end`, a history is whole, and on its last step. With `step` it is whole, and on that one."""
    return identify(
        os.fspath(source) if isinstance(source, os.PathLike) else as_bytes(source), at_end, step=step
    )


def as_bytes(source: str | bytes | LiveIR) -> bytes:
    if isinstance(source, bytes):
        return source
    if isinstance(source, str):
        if "\n" not in source and (is_named_as_ir(Path(source)) or os.path.exists(source)):  # noqa: PTH110
            raise UserError(f"a str is read as IR: for the file, pass Path({source!r})")
        return source.encode(errors="replace")
    if not hasattr(getattr(source, "operation", None), "get_asm"):
        raise TypeError(f"expected a Path, IR, or an MLIR Module or Operation, not {type(source).__name__}")
    op = source.operation
    text: str = op.get_asm(enable_debug_info=True) if op.parent is None else _cut_out(op)
    return text.encode()


def _cut_out(op: Any) -> str:
    """A nested op, with the symbols beside it that it needs, and the resources that only the top prints."""
    beside = (each.operation for region in op.parent.regions for block in region for each in block)
    symbols = {
        unquoted(str(each.attributes["sym_name"])): each
        for each in beside
        if "sym_name" in each.attributes and each != op
    }
    texts = [op.get_asm(enable_debug_info=True)]
    for text in texts:
        needed = (symbols.pop(name, None) for name in symbols_in(text))
        texts += [each.get_asm(enable_debug_info=True) for each in needed if each is not None]
    if any("dense_resource<" in text for text in texts):
        while op.parent is not None:
            op = op.parent
        texts.append(resource_section(op.get_asm()))
    return "\n".join(texts)
