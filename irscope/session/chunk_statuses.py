"""The exit status of a run in which the user traces chunks one at a time."""

from irscope.parser.pastes.source import Source
from irscope.session.session import Session
from irscope.session.status import Status


class ChunkStatuses:
    def __init__(self) -> None:
        self._found: dict[tuple[str, int], list[Status]] = {}

    def note(self, session: Session, status: Status) -> None:
        """The file's other chunks are unchecked until they are noted too, unless this one was asked for."""
        origin = session.origin
        self._found.setdefault((origin.name, session.chunk), []).append(status)
        if len(origin.chunks) > 1 and not session.options.chunk:
            for number in Source(origin.given_text or "", origin.name).with_code:
                self._found.setdefault((origin.name, number), [])

    @property
    def gravest(self) -> Status:
        chunks = list(self._found.values()) or [[]]
        return Status.gravest(status for found in chunks for status in found or [Status.UNCHECKED])
