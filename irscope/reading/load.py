"""Reads a file's bytes as a program."""

from irscope.mlir.parse import Rejected, unverified_generic_form, verified_generic_form
from irscope.model.errors import UserError
from irscope.model.program import Program
from irscope.reading.assemble import assemble
from irscope.reading.draft import Draft
from irscope.reading.generic import read_generic
from irscope.reading.loaded import Loaded


def load(data: bytes, name: str = "<input>", *, chunk: int | None = None, opt: str | None = None) -> Loaded:
    """`name` is for messages; `opt` is the user's own *-opt tool. Raises UserError."""
    return load_text(data.decode("utf-8-sig"), name, opt=opt)


def load_text(text: str, name: str = "<input>", *, opt: str | None = None) -> Loaded:
    """Reads IR that is one chunk, such as the text of a step."""
    kept = Draft(text)
    try:
        form, verified = verified_generic_form(text), True
    except Rejected:
        try:
            form, verified = unverified_generic_form(text, opt), False
        except Rejected as rejected:
            first = rejected.diagnostics[0]
            raise UserError(f"{name}:{first.line}:{first.column}: {first.message}") from None
    return Loaded(Program(assemble(read_generic(form), kept, kept)), verified)
