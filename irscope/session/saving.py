"""Writes a session's IR and history to files."""

from pathlib import Path

from irscope.history.walkthrough import write_walkthrough
from irscope.parser.large_constants import with_weights
from irscope.parser.pastes.splicing import spliced
from irscope.session.on_disk import holds_more_than_ir
from irscope.session.origin import Origin
from irscope.session.session import Session
from irscope.support.errors import UserError
from irscope.support.files import COMPRESSED_SUFFIXES, is_same_file, read_head, read_input, write_atomically


def whole_text(session: Session) -> str:
    """The current IR, with its weights."""
    return with_weights(session.program.text(), session.history.weights)


def check_outputs(origin: Origin, ir: Path | None, walkthrough: Path | None) -> None:
    """Refuses to replace one kind of file with another."""
    source, ir_file, walkthrough_file = (path and path.resolve() for path in (origin.path, ir, walkthrough))
    if ir and ir_file == walkthrough_file:
        raise UserError(f"the IR and the walkthrough cannot both be saved as {ir}")
    if ir and ir_file == source and not origin.data:
        raise UserError(f"bare IR would replace the history in {ir}: save it under another name")
    if walkthrough and walkthrough_file == source and (origin.data or origin.log):
        raise UserError(f"a walkthrough would replace the input {walkthrough}: save it under another name")


def has_changed(session: Session, path: Path) -> bool:
    """Whether it is the open file, and another program has written to it."""
    on_disk = session.on_disk
    if on_disk and is_same_file(path, on_disk.path):
        return on_disk.read() != on_disk.data
    seen = session.origin.walkthrough
    return bool(seen and is_same_file(path, seen[0]) and read_input(str(path)) != seen[1])


def is_own_walkthrough(session: Session, path: Path) -> bool:
    """Whether it holds the walkthrough as it was last opened or saved, so that saving there loses nothing."""
    seen = session.origin.walkthrough
    return bool(seen and is_same_file(path, seen[0]) and read_input(str(path)) == seen[1])


def save_walkthrough(session: Session, path: Path) -> None:
    write_walkthrough(session.history, path)
    session.origin.walkthrough = (path, read_input(str(path))) if path.is_file() else None


def save_ir(session: Session, path: Path) -> None:
    """Saving over the input replaces only the open chunk, and keeps the text around its IR."""
    text, origin, on_disk = whole_text(session), session.origin, session.on_disk
    if on_disk and is_same_file(path, on_disk.path):
        data = on_disk.read()
        try:
            number = on_disk.number_in(data)
        except UserError as error:
            raise UserError(f"{error}: save it under another name") from None
        try:
            if (read_head(path, 8) != data[:8]) != (path.suffix.lower() in COMPRESSED_SUFFIXES):
                raise UserError("its name does not say how it is compressed")
            whole = spliced(data, number, text)
        except UserError as error:
            raise UserError(
                f"cannot put the IR back into {path}, since {error}: save it under another name"
            ) from None
        write_atomically(path, whole)
        on_disk.note(whole, number)
        return
    is_own_file = origin.path and is_same_file(path, origin.path)
    if is_own_file and (origin.log or origin.diff):
        raise UserError(f"{path} holds other steps too: save the IR under another name")
    if is_own_file and holds_more_than_ir(read_input(str(path))):
        raise UserError(f"{path} has changed, and holds more than this IR: save it under another name")
    write_atomically(path, text)


def title_of(session: Session) -> str:
    name, step = session.origin.short_name, session.step
    return f"{name}, {step.place}: {step.shown_line}" if step.parent else name
