"""Reads a file's bytes as a program."""

from irscope.mlir.parse import Rejected, unverified_generic_form, verified_generic_form
from irscope.model.errors import UserError
from irscope.model.program import Program
from irscope.reading.assemble import assemble
from irscope.reading.dissolve import dissolved
from irscope.reading.draft import Draft
from irscope.reading.generic import read_generic
from irscope.reading.loaded import Loaded
from irscope.reading.patches import location_blanks
from irscope.reading.repair import Repair, Unparsable


def load(data: bytes, name: str = "<input>", *, chunk: int | None = None, opt: str | None = None) -> Loaded:
    """`name` is for messages; `opt` is the user's own *-opt tool. Raises UserError."""
    return load_text(data.decode("utf-8-sig"), name, opt=opt)


def load_text(text: str, name: str = "<input>", *, opt: str | None = None) -> Loaded:
    """Reads IR that is one chunk, such as the text of a step."""
    kept = Draft(text)
    parsed = kept.edited(location_blanks(text))
    try:
        return Loaded(
            Program(assemble(read_generic(verified_generic_form(parsed.text, opt)), parsed, kept)), True
        )
    except Rejected:
        pass
    repair = Repair(kept, opt, allow_opaque=True)
    try:
        parsed = repair.run()
    except Unparsable as error:
        raise UserError(f"{name}:{error.place[0]}:{error.place[1]}: {error}") from None
    wrapped = repair.patches.wrapped
    ops = assemble(read_generic(unverified_generic_form(parsed.text, opt)), parsed, kept, wrapped=wrapped)
    return Loaded(Program(dissolved(ops, wrapped=wrapped)), False)
