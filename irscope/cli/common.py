"""What the commands share: opening a file and writing results."""

import json
from argparse import Namespace
from collections.abc import Iterable
from dataclasses import replace

from irscope.cli.streams import write
from irscope.ir.addressing import line_in
from irscope.ir.finding import Finding
from irscope.parser.loaded import Loaded
from irscope.session.origin import Options
from irscope.session.session import Session
from irscope.support.messages import without_controls
from irscope.worker.client import Engine
from irscope.worker.outcomes import Reported


def open_session(args: Namespace, name: str, engine: Engine | None = None) -> Session:
    """At its last step, with what the reader changed or left out told on standard error."""
    from irscope.session.opening import open_document

    session = open_document(name, Options.of(args), engine, at_end=True)
    if args.chunk is None and (line := line_in(getattr(args, "at", None) or "")):
        chunk = max((each.number for each in session.loaded.chunks if each.line <= line), default=None)
        if chunk and chunk != session.chunk:
            # The first session has only been read from, and the second takes over its worker.
            session = Session(session.origin, replace(session.options, chunk=chunk), None, session.engine)
    tell_notices(args, session.origin.name, session.loaded)
    return session


def tell_notices(args: Namespace, name: str, loaded: Loaded) -> None:
    notices = list(loaded.notices)
    if (count := len(loaded.chunks)) > 1 and args.chunk is None:
        notices.append(f"using chunk {loaded.chunk} of {count}; --chunk N picks another")
    for notice in notices:
        remark(f"{name}: note: {notice}")


def reported(session: Session, findings: Iterable[Finding]) -> list[Reported]:
    program, name, given = session.program, session.origin.name, session.origin.given_text
    return [Reported.of(program, each, name, given) for each in findings]


def say(text: str) -> None:
    """A result. Control characters from the user's file are kept from driving the terminal."""
    write("stdout", without_controls(text) + "\n")


def remark(text: str) -> None:
    write("stderr", without_controls(text) + "\n")


def say_json(result: dict[str, object]) -> None:
    write("stdout", json.dumps(result, indent=2) + "\n")
